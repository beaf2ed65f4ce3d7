import { join } from "node:path";
import { serveStandIn } from "loopwright/recipes/booking";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/rig.js";
import { trip } from "./supplier.js";

async function counter() {
  const clock = { time: 0 };
  const { url, close } = await serveStandIn({ file: join(scratch(), "books.sqlite"), now: () => clock.time });
  onTestFinished(close);
  const ask = async (path, init = {}) => {
    const response = await fetch(`${url}/${path}`, init);
    return { http: response.status, ...(await response.json()) };
  };
  const post = (kind, key, body) =>
    ask(kind, {
      method: "POST",
      headers: { "idempotency-key": key, "content-type": "application/json" },
      body: JSON.stringify({ trip_id: "A", ...body }),
    });
  const [{ id, amount_minor, currency }] = (
    await ask("offers?from=PEK&to=SHA&date=2030-04-13&passengers=1&cabin=economy")
  ).offers;
  const price = { amount_minor, currency };
  return { ask, post, clock, price, holding: { offer_id: id, passengers: trip().passengers, ...price } };
}

test("one key is one request: a repeat and a lookup get the first reply, and another body is refused", async () => {
  const { ask, post, holding } = await counter();
  expect(await ask("holds/k")).toMatchObject({ http: 404, stand_in: true });
  const first = await post("holds", "k", holding);
  expect([await post("holds", "k", holding), await ask("holds/k")]).toEqual([first, first]);
  expect(await post("holds", "k", { ...holding, amount_minor: 1 })).toMatchObject({ http: 422, reason: "key_reused" });
  expect(await post("holds", "", holding)).toMatchObject({
    http: 400,
    message: expect.stringContaining("Idempotency-Key"),
  });
  expect((await ask("books")).holds).toHaveLength(1);
});

test("it keeps the order of the protocol, so a request that comes late cannot leave half a booking", async () => {
  const { post, holding, price, clock } = await counter();
  const reasonOf = async (...request) => (await post(...request)).reason ?? "ok";
  const { id: hold_id } = await post("holds", "1", holding);
  expect(await reasonOf("payments", "2", { hold_id, ...price, amount_minor: 1 })).toBe("wrong_amount");
  const { id: payment_id } = await post("payments", "3", { hold_id, ...price });
  clock.time += 86_400_000;
  const { id: ticket_id } = await post("tickets", "4", { hold_id, payment_id });
  expect([
    await reasonOf("payments", "5", { hold_id, ...price }),
    await reasonOf("releases", "6", { hold_id }),
    await reasonOf("refunds", "7", { payment_id, ...price }),
    await reasonOf("voids", "8", { ticket_id }),
    await reasonOf("refunds", "9", { payment_id, ...price }),
    await reasonOf("tickets", "10", { hold_id, payment_id }),
    await reasonOf("releases", "11", { hold_id }),
    await reasonOf("payments", "12", { hold_id, ...price }),
  ]).toEqual(["already_paid", "in_use", "in_use", "ok", "ok", "not_paid", "ok", "hold_expired"]);
});

test("it refuses an e-mail whose address or subject could add a header", async () => {
  const { post } = await counter();
  const mail = { to: "a@example.com", subject: "Hello", text: "One\nTwo" };
  const tries = [{}, { to: "a@example.com\nBcc: b@example.com" }, { subject: "Hello\r\nBcc: b@example.com" }];
  const replies = await Promise.all(tries.map((change, key) => post("emails", `k${key}`, { ...mail, ...change })));
  expect(replies.map(({ http }) => http)).toEqual([200, 400, 400]);
});
