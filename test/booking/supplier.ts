import { join } from "node:path";
import { bookingTask, serveStandIn } from "loopwright/recipes/booking";
import { expect, onTestFinished } from "vitest";
import { sendJson, serve } from "../support/http.js";
import { rig, scratch } from "../support/rig.js";

export const STEPS = ["offers", "holds", "payments", "tickets", "emails"];
export const UNDOS = ["voids", "refunds", "releases"];

/** A trip that can be booked as it is. A search names no trip, so each number gets an airport of its own. */
export function trip(number = 0, more = {}) {
  const letter = (place) => String.fromCharCode(65 + (Math.floor(number / 26 ** place) % 26));
  const passengers = [{ name: "Sample Traveller", birth_date: "1990-01-31", document: "X00000001" }];
  const id = `Q${letter(1)}${letter(0)}`;
  return { id, from: "PEK", to: id, date: "in 14 days", passengers, email: "a@example.com", ...more };
}

/**
 * The stand-in behind a gate. `gate.meddle(call)` sees each request as `{ trip, kind, lookup, body, forward, reply, drop }`,
 * and deals with it by returning something true.
 */
export async function supplier(options = {}) {
  const standIn = await serveStandIn({ file: join(scratch(), "books.sqlite"), ...options });
  onTestFinished(() => standIn.close());
  const owners = new Map();
  const gate = {
    calls: [],
    meddle: (_call) => undefined,
    books: async () => (await fetch(`${standIn.url}/books`)).json(),
  };
  const url = await serve(async (request, body, response) => {
    const { pathname, searchParams } = new URL(request.url, standIn.url);
    const [, kind, sought] = pathname.split("/");
    const key = sought ?? request.headers["idempotency-key"];
    if (body) owners.set(key, body.trip_id);
    const call = {
      trip: searchParams.get("to") ?? owners.get(key),
      kind,
      key,
      lookup: sought !== undefined,
      body,
      headers: request.headers,
      async forward() {
        const headers = { "content-type": "application/json", "idempotency-key": key ?? "" };
        const answer = await fetch(standIn.url + request.url, {
          method: request.method,
          headers,
          body: JSON.stringify(body),
        });
        return [answer.status, await answer.json()];
      },
      reply: (status, json, headers) => sendJson(response, status, json, headers) ?? true,
      drop: () => response.destroy(),
    };
    gate.calls.push(call);
    if (!(await gate.meddle(call))) call.reply(...(await call.forward()));
  });
  /** The writes that reached the gate for one trip, in order. */
  const posts = (id) => gate.calls.filter((call) => call.body && call.trip === id).map(({ kind }) => kind);
  return Object.assign(gate, { url, posts });
}

/**
 * Reads the supplier's own books, and gives for each trip `booked` or `clear`. Anything between the two fails: a seat held
 * or money kept with no ticket, or something done twice.
 */
export function audit(books, ids) {
  const states = ids.map((id) => {
    const made = (kind) => books[kind].filter((line) => line.trip_id === id && line.status === "succeeded");
    const live = ["holds", "payments", "tickets"].map((kind) => made(kind).filter((line) => line.live).length);
    const released = made("releases").map(({ hold_id }) => hold_id);
    const twice = ["payments", "tickets", "emails", "refunds", "voids"].filter((kind) => made(kind).length > 1);
    expect({ id, twice, released: released.length }).toEqual({ id, twice: [], released: new Set(released).size });
    expect(["0,0,0", "1,1,1"], `${id}: live holds, payments and tickets`).toContain(live.join());
    for (const { amount_minor } of made("refunds")) expect(amount_minor).toBe(made("payments")[0].amount_minor);
    return [id, live[0] === 1 ? "booked" : "clear"];
  });
  return Object.fromEntries(states);
}

/** A runtime and a supplier on one test clock. */
export async function agency(options = {}, openOptions = {}) {
  const { deploy, clock } = rig(openOptions);
  const gate = await supplier({ now: clock.now });
  const booking = bookingTask({ supplier: gate.url, ...options });
  const runtime = await deploy([booking]);
  const settle = (id) => runtime.result(id);
  return {
    gate,
    runtime,
    clock,
    deploy,
    settle,
    start: (input) => runtime.run(booking, input, { id: input.id }),
    /** Gives the run's one request a decision, and goes on. */
    async decide(id, decision, how = {}) {
      const [request] = await runtime.requests({ run: id });
      await runtime[decision](request.id, how);
      return settle(id);
    },
    state: async (id) => audit(await gate.books(), [id])[id],
  };
}
