import { model } from "loopwright";
import { bookingTask } from "loopwright/recipes/booking";
import { scriptedModel } from "loopwright/testing";
import { describe, expect, test } from "vitest";
import { modelServer } from "../support/model-server.js";
import { agency, trip } from "./supplier.js";

const ID = trip().id;
const asked = ({ requests: [request] }) => request.summary;
const paid = async (gate) => (await gate.books()).payments.filter(({ live }) => live).map((line) => line.amount_minor);

/** Changes the offers on their way from the supplier. */
const listing = (change) => async (call) =>
  call.kind === "offers" && call.reply(200, { offers: change((await call.forward())[1].offers) });

/** Holds seats on the flight that a trip was offered, as other customers would. */
async function takeSeats(gate, offer, seats) {
  const passengers = Array(seats).fill(trip().passengers[0]);
  const body = {
    trip_id: "other",
    offer_id: offer.id,
    passengers,
    amount_minor: offer.amount_minor * seats,
    currency: "CNY",
  };
  const headers = { "idempotency-key": `other${seats}` };
  const reply = await fetch(`${gate.url}/holds`, { method: "POST", headers, body: JSON.stringify(body) });
  expect((await reply.json()).status).toBe("succeeded");
}

describe("approval", () => {
  test("shows the flight, the passengers and the price; nothing is paid before it, and just that after it", async () => {
    const { start, decide, gate, state } = await agency();
    const waiting = await start(
      trip(0, { date: "2026-02-01", max_stops: 0, depart_after: "08:00", arrive_before: "23:00" }),
    );
    const { offer, price } = waiting.result;
    expect(asked(waiting)).toBe(
      `[Stand-in: books nothing real] ${ID}: Pay ${price} in all for ZZ417 PEK 2026-02-01 15:05 → ${ID} 2026-02-01 17:25, ` +
        "nonstop, economy? Passengers: Sample Traveller (…0001).",
    );
    expect(waiting.requests[0].translations.zh).toMatch(new RegExp(`模拟供应商.*${price}.*ZZ417.*Sample Traveller`));
    expect([price, gate.posts(ID)]).toEqual([`CNY ${offer.amount_minor / 100}.00`, ["holds"]]);
    await expect(decide(ID, "approve", { set: { amount_minor: 1 } })).rejects.toThrow(/no fields/);

    const { output } = await decide(ID, "approve");
    expect(output).toMatchObject({ stand_in: true, email: "sent", payment: { amount_minor: offer.amount_minor } });
    expect([await state(ID), await paid(gate)]).toEqual(["booked", [offer.amount_minor]]);
    const [mail] = (await gate.books()).emails;
    expect(mail.subject).toContain(`[Stand-in: books nothing real] Booking confirmed: ${output.ticket.reference}`);
    expect(mail.text).toContain(output.ticket.numbers[0]);
  });

  test.each(["reject", "rollback"])("%s at the approval releases the hold", async (action) => {
    const { start, runtime, settle, gate, state } = await agency();
    const { requests } = await start(trip());
    await runtime[action](action === "reject" ? requests[0].id : ID);
    expect((await settle(ID)).status).toBe(action === "reject" ? "rejected" : "cancelled");
    expect([gate.posts(ID), await state(ID)]).toEqual([["holds", "releases"], "clear"]);
  });

  test("a declined card releases the hold, and says why", async () => {
    const { start, decide, state } = await agency();
    await start(trip(0, { payment_method: "declined" }));
    const detail = expect.stringContaining("The card was declined.");
    expect(await decide(ID, "approve")).toMatchObject({ status: "failed", reason: "declined", detail });
    expect(await state(ID)).toBe("clear");
  });

  test("a supplier that takes another amount gets no ticket order, and a rejection refunds what it took", async () => {
    const { start, decide, gate } = await agency();
    gate.meddle = async (call) =>
      call.kind === "payments" && call.reply(200, { ...(await call.forward())[1], amount_minor: 999_900 });
    await start(trip());
    const stopped = await decide(ID, "approve");
    expect([stopped.reason, gate.posts(ID)]).toEqual(["invariant", ["holds", "payments"]]);
    expect(asked(stopped)).toContain("the amount paid is the one approved");
    expect((await decide(ID, "reject")).status).toBe("rejected");
    expect((await gate.books()).refunds).toMatchObject([{ amount_minor: 999_900 }]);
    expect(gate.posts(ID).slice(2)).toEqual(["refunds", "releases"]);
  });
});

describe("a hold that runs out while the approval waits", () => {
  test("is made again and paid with no second approval, if the offer still stands", async () => {
    const { start, decide, clock, gate, state } = await agency();
    const { result } = await start(trip());
    clock.advance("2h");
    expect((await decide(ID, "approve")).status).toBe("done");
    expect(gate.posts(ID)).toEqual(["holds", "payments", "holds", "payments", "tickets", "emails"]);
    expect([await state(ID), await paid(gate)]).toEqual(["booked", [result.offer.amount_minor]]);
  });

  test.each([
    ["the price has risen", 6],
    ["the flight is full", 9],
  ])("needs a new approval if %s", async (_, seats) => {
    const { start, decide, clock, gate, state } = await agency();
    const first = (await start(trip(0, { prefer: "earliest" }))).result;
    clock.advance("2h");
    await takeSeats(gate, first.offer, seats);
    const again = await decide(ID, "approve");
    expect([again.reason, await paid(gate)]).toEqual(["approval", []]);
    expect(again.result.offer.flight).toBe(seats === 9 ? "ZZ205" : "ZZ101");
    expect(again.result.offer.amount_minor).toBeGreaterThan(first.offer.amount_minor);
    expect(asked(again)).toContain(again.result.price);
    await decide(ID, "approve");
    expect([await state(ID), await paid(gate)]).toEqual(["booked", [again.result.offer.amount_minor]]);
  });

  test("again and again goes to a person, with nothing paid", async () => {
    const { start, decide, gate } = await agency();
    gate.meddle = (call) => call.kind === "payments" && call.reply(422, { reason: "hold_expired" });
    await start(trip());
    expect((await decide(ID, "approve")).status).toBe("escalated");
    expect([gate.posts(ID).filter((kind) => kind === "holds").length, await paid(gate)]).toEqual([6, []]);
    await decide(ID, "reject");
    expect((await gate.books()).holds.filter(({ live }) => live)).toEqual([]);
  });

  test("asks for a new date once the day has passed, and a rejection leaves nothing", async () => {
    const { start, decide, clock, state } = await agency();
    await start(trip());
    clock.advance("20d");
    expect(asked(await decide(ID, "approve"))).toContain("that day has passed");
    expect([(await decide(ID, "reject")).status, await state(ID)]).toEqual(["rejected", "clear"]);
  });
});

describe("offers", () => {
  test.each([
    [{}, "ZZ311+ZZ312"],
    [{ max_stops: 0 }, "ZZ523"],
    [{ max_stops: 0, arrive_before: "23:59" }, "ZZ101"],
    [{ prefer: "fastest" }, "ZZ205"],
    [{ prefer: "fastest", currency: "JPY", max_price_minor: 1000 }, "ZZ523"],
    [{ prefer: "earliest", depart_after: "09:31" }, "ZZ311+ZZ312"],
  ])("%j chooses %s", async (wishes, flight) => {
    const { start } = await agency();
    expect((await start(trip(0, wishes))).result).toMatchObject({ offer: { flight }, chosen_by: "rules" });
  });

  test("that are malformed, or for another route, day, cabin or currency, are never taken, however cheap", async () => {
    const { start, gate } = await agency();
    const others = [
      { to: "AAA" },
      { departs: "2031-01-01T10:00" },
      { cabin: "first" },
      { currency: "USD" },
      { flight: "A\nB" },
    ];
    gate.meddle = listing(([real]) => [
      ...[...others, { amount_minor: 0.5 }].map((other) => ({ ...real, amount_minor: 1, ...other })),
      real,
    ]);
    const { result } = await start(trip(0, { currency: "CNY" }));
    expect(result.offer.amount_minor).toBeGreaterThan(1);
    expect(result).toMatchObject({ stand_in: false, notice: null });
  });

  test.each(["sold_out", "price_changed"])(
    "one refused as %s gives way to the next, even if the refusal is lost",
    async (reason) => {
      const { start, gate } = await agency();
      gate.meddle = (call) => {
        const first = gate.calls.find(({ kind }) => kind === "holds");
        return (
          first && call.key === first.key && (call.lookup ? call.reply(200, { status: "failed", reason }) : call.drop())
        );
      };
      expect(await start(trip())).toMatchObject({ reason: "approval", result: { offer: { flight: "ZZ523" } } });
    },
  );

  test("when one after another is gone, a person is asked after six", async () => {
    const { start, gate } = await agency();
    const many = listing(([real]) => Array.from({ length: 50 }, (_, n) => ({ ...real, flight: `ZZ${n}` })));
    gate.meddle = (call) => (call.kind === "holds" ? call.reply(422, { reason: "sold_out" }) : many(call));
    expect(asked(await start(trip()))).toContain("offer after offer was gone");
    expect(gate.posts(ID)).toEqual(Array(6).fill("holds"));
  });

  test("trips that race for the last seats each get a seat or a question, and no flight is oversold", async () => {
    const { start, gate } = await agency();
    const passengers = [1, 2, 3, 4].map((n) => ({ ...trip().passengers[0], document: `X0000000${n}` }));
    const runs = await Promise.all(Array.from({ length: 11 }, (_, n) => start(trip(n, { to: "SHA", passengers }))));
    expect(runs.map(({ reason }) => reason).sort()).toEqual([...Array(10).fill("approval"), "needs_input"]);
    expect((await gate.books()).holds.filter(({ live }) => live)).toHaveLength(10);
  });
});

describe("questions", () => {
  test("with no offer within the limits, it says why, refuses a bad answer, and goes on from a good one", async () => {
    const { start, decide, gate } = await agency();
    const stuck = await start(trip(0, { max_price_minor: 100, currency: "CNY", max_stops: 0 }));
    expect(asked(stuck)).toMatch(/4 over the price limit, 1 too many stops.*is CNY \d{3}\.00/);
    expect(stuck.requests[0].translations.zh).toContain("4 个超出价格上限");
    expect(asked(await decide(ID, "answer", { value: { max_price: "lots" } }))).toContain(
      "max_price must be an amount",
    );
    expect(asked(await decide(ID, "answer", { value: { currency: "USD" } }))).toContain("needs a new max_price");
    expect(gate.posts(ID)).toEqual([]);
    const { result } = await decide(ID, "answer", {
      value: { max_price: "1,000", max_stops: "不限", date: "2026/3/5" },
    });
    expect(result.offer).toMatchObject({ flight: "ZZ311+ZZ312", departs: "2026-03-05T11:15" });
  });

  test("with no offers at all, retry searches again", async () => {
    const { start, gate, runtime, settle } = await agency();
    gate.meddle = listing(() => []);
    expect(asked(await start(trip()))).toContain("the supplier has no offers");
    gate.meddle = () => false;
    await runtime.retry(ID);
    expect((await settle(ID)).reason).toBe("approval");
  });

  test("missing and wrong details are named, and nothing is held until all are right", async () => {
    const { start, decide, gate } = await agency();
    // The second number is the example in the national standard, with a wrong check digit.
    const passengers = [
      { name: "Sample One", birth_date: "03/04/1990" },
      { name: "示例乙", document: "110105194912310021" },
    ];
    const first = await start(trip(0, { passengers, email: "a@example.com\r\nBcc: b@example.com" }));
    expect(asked(first)).toMatch(/document_1 is missing; birth_date_1 is not.*document_2 is not.*email is not one/);
    expect(first.requests[0].translations.zh).toContain("document_1 未填写");
    const value = { document_1: "x 0000001", birth_date_1: "1990年4月3日", document_2: "11010519491231002x" };
    expect(asked(await decide(ID, "answer", { value }))).toMatch(/needed: email is not one e-mail address\.$/);
    expect(gate.posts(ID)).toEqual([]);
    await decide(ID, "answer", { value: { email: "a@example.com" } });
    expect((await gate.books()).holds[0].passengers).toEqual([
      { name: "Sample One", birth_date: "1990-04-03", document: "X0000001" },
      { name: "示例乙", birth_date: "1949-12-31", document: "11010519491231002X" },
    ]);
  });

  test.each([
    "a@example.com, b@example.com",
    "A <a@example.com>",
    "a@example.com\u2028x",
    "a@example.com%0ABcc:b",
    "a@b",
  ])("%j is never mailed", async (email) => {
    const { start } = await agency();
    expect(asked(await start(trip(0, { email })))).toContain("email is not one e-mail address");
  });

  test("details that the supplier refuses go back to a person with its words", async () => {
    const { start, decide, gate } = await agency();
    gate.meddle = (call) =>
      call.body?.passengers?.[0].document === "X00000001" &&
      call.reply(422, { reason: "invalid_passenger", message: "Expired." });
    expect(asked(await start(trip()))).toContain("Expired.");
    expect(asked(await decide(ID, "answer", { value: { document_1: "X00000777" } }))).toContain("(…0777)");
  });
});

describe("after the ticket", () => {
  test("rollback voids it, refunds and releases, in that order and once", async () => {
    const { start, decide, runtime, settle, gate, state } = await agency();
    await start(trip());
    await decide(ID, "approve");
    await runtime.rollback(ID);
    expect(await settle(ID)).toMatchObject({ status: "cancelled", reason: "rolled_back", result: { stand_in: true } });
    expect([gate.posts(ID).slice(4), await state(ID)]).toEqual([["voids", "refunds", "releases"], "clear"]);
    await expect(runtime.rollback(ID)).rejects.toThrow(/nothing to undo/);
  });

  test("an e-mail that is not permitted leaves the booking done, and the result says so", async () => {
    const allowed = ["search_offers", "hold_seats", "pay_for_seats", "issue_ticket"];
    const { start, decide, state } = await agency({}, { permissions: { tasks: { booking: { tools: allowed } } } });
    await start(trip());
    const { output } = await decide(ID, "approve");
    expect([output.email, await state(ID)]).toEqual(["failed", "booked"]);
    expect(output.email_error).toContain("send_confirmation");
  });
});

describe("with a model", () => {
  const picking = (...options) =>
    scriptedModel(options.map((option) => ({ text: JSON.stringify({ option, why: "It suits." }) })));

  test("it sees only offers that fit and no passenger, is corrected, and its choice is the one approved", async () => {
    const model = picking(9, 2);
    const { start, runtime } = await agency({ model });
    const waiting = await start(trip(0, { max_stops: 0, notes: "Not at night." }));
    expect(waiting.result).toMatchObject({ offer: { flight: "ZZ101" }, chosen_by: "model", why: "It suits." });
    expect(asked(waiting)).toContain("ZZ101");
    const prompts = JSON.stringify(model.requests);
    expect(
      ["Not at night.", "Choose from 1 to 4", "ZZ311", "Sample", "X0000", "@"].map((text) => prompts.includes(text)),
    ).toEqual([...[true, true], ...[false, false, false, false]]);
    expect((await runtime.get(ID)).usage.turns).toBe(2);
  });

  test("if it never names a real offer, the rules choose", async () => {
    const { start } = await agency({ model: picking(0, 77, -1) });
    expect((await start(trip())).result).toMatchObject({ offer: { flight: "ZZ311+ZZ312" }, chosen_by: "rules" });
  });

  test("if it is down a person is asked, and a rejection lets the rules choose", async () => {
    const { url } = await modelServer(() => ({ status: 401 }));
    const { start, decide } = await agency({ model: model("openai-compatible:any", { url }) });
    expect((await start(trip())).reason).toBe("model_unavailable");
    expect(await decide(ID, "reject")).toMatchObject({ reason: "approval", result: { chosen_by: "rules" } });
  });

  test("a run keeps its choice when it is resumed with no model and its hold has run out", async () => {
    const { start, deploy, gate, clock } = await agency({ model: picking(3) });
    const { requests } = await start(trip());
    clock.advance("1h");
    const runtime = await deploy([bookingTask({ supplier: gate.url })]);
    await runtime.approve(requests[0].id);
    expect((await runtime.result(ID)).output).toMatchObject({ offer: { flight: "ZZ101" }, chosen_by: "model" });
  });
});
