import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { agency, audit, STEPS, trip, UNDOS } from "./supplier.js";

const firstTime = (call, gate) =>
  gate.calls.find((each) => each.trip === call.trip && each.kind === call.kind) === call;
const actAnd = (then) => async (call) => !call.lookup && (await call.forward()) && then(call);

/** Ways in which a request goes wrong. With `through`, it takes effect all the same. With `doubt`, nobody can tell. */
const FAULTS = {
  "a refusal": { meddle: (call) => !call.lookup && call.reply(200, { status: "failed", reason: "nope" }) },
  "a 422": { meddle: (call) => !call.lookup && call.reply(422, { reason: "nope", message: "No." }) },
  "a 503 every time": { meddle: (call) => !call.lookup && call.reply(503, {}) },
  "a request that is always lost": { meddle: (call) => !call.lookup && call.drop() },
  "pending, then refused": { meddle: (call) => call.reply(200, { status: call.lookup ? "failed" : "pending" }) },
  "one 500": { through: true, meddle: (call, gate) => firstTime(call, gate) && call.reply(500, {}) },
  "one 429": {
    through: true,
    meddle: (call, gate) => firstTime(call, gate) && call.reply(429, {}, { "retry-after": "2" }),
  },
  "a 500 after acting": { through: true, meddle: actAnd((call) => call.reply(500, {})) },
  "a lost reply": { through: true, meddle: actAnd((call) => call.drop()) },
  "a garbled reply": { through: true, meddle: actAnd((call) => call.reply(200, "<html>")) },
  "pending, then done": { through: true, meddle: actAnd((call) => call.reply(202, { status: "pending" })) },
  "a lost reply and no lookup": { doubt: true, meddle: async (call) => (await call.forward()) && call.drop() },
};

/** Runs trips side by side, each with faults of its own by kind, and approves whatever asks for it. */
async function runAll(plans) {
  const office = await agency();
  const { gate, runtime } = office;
  const trips = plans.map((plan, number) => ({ ...plan, input: trip(number), id: trip(number).id }));
  gate.meddle = (call) => FAULTS[trips.find(({ id }) => id === call.trip)?.faults[call.kind]]?.meddle(call, gate);
  const rest = async () => {
    await runtime.drain();
    while ((await runtime.runs({ status: "waiting" })).some(({ wakeAt }) => wakeAt !== null)) {
      office.clock.advance("30s");
      await runtime.drain();
    }
  };
  await Promise.all(trips.map(({ input }) => office.start(input)));
  await rest();
  for (const { id, reason } of await runtime.requests()) if (reason === "approval") await runtime.approve(id);
  await rest();
  return { ...office, trips, ids: trips.map(({ id }) => id), rest };
}

const endings = async ({ runtime }) => (await runtime.runs()).sort((a, b) => a.id.localeCompare(b.id));

describe.each(Object.entries(FAULTS).filter(([, { doubt }]) => !doubt))("with %s", (fault, { through }) => {
  test("each step either goes through once, or undoes all before it; the e-mail undoes nothing", async () => {
    const office = await runAll(STEPS.map((kind) => ({ faults: { [kind]: fault } })));
    // A search has no lookup, so only a fault that passes lets it through.
    const searched = fault.startsWith("one ");
    const booked = [searched, !!through, !!through, !!through, true];
    expect(Object.values(audit(await office.gate.books(), office.ids))).toEqual(
      booked.map((is) => (is ? "booked" : "clear")),
    );
    const runs = await endings(office);
    expect(runs.map(({ status }) => status)).toEqual(booked.map((is) => (is ? "done" : "failed")));
    expect(runs[4].result.email).toBe(fault.startsWith("pending") ? "queued" : through ? "sent" : "failed");
    const undone = office.ids.map((id) => office.gate.posts(id).filter((kind) => UNDOS.includes(kind)));
    expect(undone).toEqual(through ? [[], [], [], [], []] : [[], [], ["releases"], ["refunds", "releases"], []]);
  });
});

test.each(Object.entries(FAULTS))(
  "an undo that meets %s goes through, or waits for a person with the older undos",
  async (fault, how) => {
    const office = await runAll([
      ...UNDOS.map((kind) => ({ faults: { [kind]: fault } })),
      ...UNDOS.slice(1).map((kind) => ({ faults: { tickets: "a refusal", [kind]: fault } })),
    ]);
    const { gate, runtime, ids, trips } = office;
    for (const id of ids.slice(0, 3)) await runtime.rollback(id);
    await office.rest();
    const requests = await runtime.requests();
    const expected = how.through ? [] : ids.map(() => [how.doubt ? "in_doubt" : "undo_failed", "high"]);
    expect(requests.map(({ reason, priority }) => [reason, priority])).toEqual(expected);
    for (const { id, faults } of how.through ? [] : trips)
      expect(gate.posts(id).at(-1)).toBe(Object.keys(faults).at(-1));

    gate.meddle = () => false;
    for (const { run } of requests) await runtime.retry(run);
    await office.rest();
    expect(Object.values(audit(await gate.books(), ids))).toEqual(ids.map(() => "clear"));
    expect((await endings(office)).map(({ status }) => status)).toEqual([
      ...Array(3).fill("cancelled"),
      "failed",
      "failed",
    ]);
  },
);

describe("when a reply is lost and the lookup fails too", () => {
  const inDoubt = () => runAll(STEPS.slice(1).map((kind) => ({ faults: { [kind]: "a lost reply and no lookup" } })));

  test("nothing is undone or repeated, a person is asked, and only the e-mail does not wait", async () => {
    const office = await inDoubt();
    const runs = await endings(office);
    expect(runs.map(({ reason }) => reason)).toEqual(["in_doubt", "in_doubt", "in_doubt", null]);
    expect(runs[3]).toMatchObject({ status: "done", result: { email: "unknown" } });
    expect(office.ids.map(office.gate.posts)).toEqual([2, 3, 4, 5].map((end) => STEPS.slice(1, end)));

    office.gate.meddle = () => false;
    for (const id of office.ids.slice(0, 3)) await office.runtime.retry(id);
    await office.rest();
    await office.decide(office.ids[0], "approve");
    expect(Object.values(audit(await office.gate.books(), office.ids))).toEqual(Array(4).fill("booked"));
  });

  test("a person may say that it happened, but only with the supplier's receipt", async () => {
    const { decide, gate, ids, state } = await inDoubt();
    const answer = (output) => decide(ids[1], "answer", { value: { happened: true, output } });
    expect((await answer(undefined)).reason).toBe("in_doubt");
    const { id, amount_minor, currency } = (await gate.books()).payments.find(({ trip_id }) => trip_id === ids[1]);
    expect([(await answer({ id, amount_minor, currency })).status, await state(ids[1])]).toEqual(["done", "booked"]);
  });

  test.each(["reject", "rollback"])("%s finds what did happen, and leaves no half of a booking", async (action) => {
    const office = await inDoubt();
    const { gate, runtime, ids } = office;
    gate.meddle = () => false;
    for (const { id, run } of await runtime.requests()) await runtime[action](action === "reject" ? id : run);
    await office.rest();
    expect(await runtime.requests()).toEqual([]);
    expect(Object.values(audit(await gate.books(), ids))).toEqual(["clear", "clear", "clear", "booked"]);
  });
});

test.each([
  ["payments", "releases"],
  ["tickets", "refunds"],
])(
  "a request to /%s that lands after it was given up is refused, or stops the undo for a person",
  async (kind, undo) => {
    const { start, decide, gate, state } = await agency();
    const [early, late] = [trip(0), trip(1)];
    const delayed = (id) => gate.calls.find((call) => call.trip === id && call.kind === kind);
    gate.meddle = async (call) => {
      if (call.kind === undo && call.trip === early.id) await delayed(early.id).forward();
      return call.kind === kind && !call.lookup && call.drop();
    };
    await Promise.all([start(early), start(late)]);
    expect((await decide(late.id, "approve")).status).toBe("failed");
    expect([(await delayed(late.id).forward())[1].status, await state(late.id)]).toEqual(["failed", "clear"]);
    expect(await decide(early.id, "approve")).toMatchObject({
      reason: "undo_failed",
      detail: expect.stringContaining("in_use"),
    });
  },
);

test("any mix of faults ends, once the supplier is well, as a whole booking that is done or as none", async () => {
  const fault = fc.option(fc.constantFrom(...Object.keys(FAULTS)), { freq: 2, nil: undefined });
  const faults = fc.record(Object.fromEntries([...STEPS.slice(1), ...UNDOS].map((kind) => [kind, fault])));
  const office = await runAll(fc.sample(fc.record({ faults, rollback: fc.boolean() }), { seed: 6, numRuns: 60 }));
  const { gate, runtime, ids, trips } = office;
  for (const { id, rollback } of trips)
    if (rollback && (await runtime.get(id)).status !== "failed") await runtime.rollback(id);
  await office.rest();
  gate.meddle = () => false;
  for (let round = 0; round < 3; round++) {
    for (const { id, run, reason } of await runtime.requests())
      await (reason === "approval" ? runtime.approve(id) : runtime.retry(run));
    await office.rest();
  }
  const runs = await endings(office);
  expect(new Set(runs.map(({ status }) => status))).toEqual(new Set(["done", "failed", "cancelled"]));
  const expected = runs.map(({ id, status }) => [id, status === "done" ? "booked" : "clear"]);
  expect(audit(await gate.books(), ids)).toEqual(Object.fromEntries(expected));
});
