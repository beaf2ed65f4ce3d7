import { recipe } from "loopwright";
import refunds from "loopwright/recipes/refunds";
import { poll } from "loopwright/sources";
import { testClock } from "loopwright/testing";
import { expect, test, vi } from "vitest";
import { until } from "../support/command.js";
import { gate, scratch } from "../support/rig.js";
import { served } from "../support/service.js";
import { anything, checkout, idsIn, lettersOf, orders, refundRow, stateOf, when, withEnv } from "./rig.js";

const feed = Array.from({ length: 25 }, (_, n) => ({ id: `O${n}`, cents: n }));

/** Pages of the feed. The cursor's field has a name that the journal would mask. */
function paging(asked = [], size = () => 10) {
  return poll({
    every: "20ms",
    fetch(cursor: { token: string } | undefined) {
      asked.push(cursor);
      const from = Number(cursor?.token ?? 0);
      const items = feed.slice(from, from + size());
      return { items, cursor: { token: String(from + items.length) }, more: true };
    },
  });
}

test("a poll goes page by page, and after a restart from where it was", async () => {
  const asked = [];
  const first = await served([recipe({ task: orders, sources: [paging(asked)] })]);
  await until(() => asked.length > 3);
  await first.service.close();
  asked.length = 0;
  const second = await served([recipe({ task: orders, sources: () => [paging(asked)] })], { store: first.store });
  await until(() => asked.length > 0);
  expect([asked[0], await idsIn(second)]).toEqual([{ token: "25" }, feed.map(({ id }) => `orders/${id}`)]);
});

test("two servers that poll one feed start each item once", async () => {
  const [store, asked] = [scratch(), []];
  const open = (size) => served([{ loop: orders, sources: [paging(asked, () => size)] }], { store });
  const [one] = await Promise.all([open(2), open(3)]);
  await until(() => asked.some((cursor) => cursor?.token === "25"));
  expect([(await idsIn(one)).length, await lettersOf(one)]).toEqual([25, []]);
});

test("the cursor stays where it is while the items cannot be recorded", async () => {
  const [clock, again, hold] = [testClock(), [], gate()];
  const source = poll({
    async fetch(cursor) {
      again.push(cursor);
      await hold.opened;
      return { items: feed, cursor: "end" };
    },
  });
  const next = await served([{ loop: orders, sources: [source] }], { clock });
  const full = Object.assign(new Error("database or disk is full"), { code: "SQLITE_FULL" });
  vi.spyOn(next.runtime, "start").mockRejectedValueOnce(full);
  hold.open();
  await when(
    () => stateOf(next),
    ({ state }) => state === "failing",
  );
  clock.advance("1s");
  await when(
    () => stateOf(next),
    ({ state }) => state === "ok",
  );
  expect([again, (await idsIn(next)).length, await lettersOf(next)]).toEqual([[undefined, undefined], 25, []]);
});

test("a poll that throws backs off, shows as failing without its secret, is logged once, and recovers", async () => {
  withEnv({ SHOP_KEY: "the-key-of-the-shop" });
  const [clock, calls] = [testClock(0), []];
  const source = poll({
    fetch() {
      if (calls.push(clock.now()) <= 8) throw new Error("refused the-key-of-the-shop");
      return { items: [feed[0]] };
    },
  });
  const it = await served([{ loop: orders, sources: [source] }], { clock, secrets: { env: ["SHOP_KEY"] } });
  for (let failures = 1; failures <= 8; failures++) {
    const { nextAt, ...state } = await when(
      () => stateOf(it),
      (now) => now.nextAt > clock.now(),
    );
    expect(state).toMatchObject({ state: "failing", detail: expect.stringMatching(/^refused \[\[secret/) });
    clock.skipTo(nextAt);
  }
  await when(
    () => stateOf(it),
    ({ state }) => state === "ok",
  );
  expect(calls.map((time) => time / 1000)).toEqual([0, 1, 3, 7, 15, 31, 63, 123, 183]);
  const lines = it.logged.map(({ message }) => message).filter((message) => message.startsWith("source"));
  expect(lines).toEqual(["source failed", "source recovered"]);
});

test("a poll that never answers fails at its timeout, and does not keep the service from closing", async () => {
  const never = () => new Promise<never>(() => {});
  const sources = [poll({ fetch: never, timeout: "20ms" }), poll({ name: "slow", fetch: never, timeout: "1h" })];
  const it = await served([{ loop: orders, sources }]);
  expect(
    (
      await when(
        () => stateOf(it),
        ({ detail }) => detail,
      )
    ).detail,
  ).toContain("no answer within 20 ms");
  await it.service.close();
});

test("a poll is held back while the backlog is at its bound, and goes on as it drains", async () => {
  const rooms = [];
  const source = poll({
    backlog: 10,
    fetch(cursor = 0, { room }) {
      rooms.push(room);
      const items = feed.slice(cursor as number, (cursor as number) + Math.min(room, 4));
      return { items, cursor: (cursor as number) + items.length, more: true };
    },
  });
  const it = await served([{ loop: orders, sources: [source] }], { worker: false });
  await when(
    () => stateOf(it),
    ({ state }) => state === "holding_back",
  );
  expect([rooms, (await idsIn(it)).length]).toEqual([[10, 6, 2], 10]);
  void it.runtime.work();
  await it.admin.when("orders/O24", "done");
});

test("items without an id are told apart by what they hold, and a polled signal is delivered once", async () => {
  const polls = [];
  const same = poll({ every: "5ms", fetch: () => ({ items: ["a", "b", "a"] }) });
  const paid = poll({
    every: "5ms",
    fetch: () => ({ items: polls.push(1) ? [{ order: "A" }, { order: "A", paid: 5 }] : [] }),
    map: ({ order, paid }) =>
      paid ? { signal: "paid", run: `checkout/${order}`, value: paid } : { item: { id: order } },
  });
  const it = await served([
    { loop: anything, sources: [same] },
    { loop: checkout, sources: [paid] },
  ]);
  expect((await it.admin.when("checkout/A", "done")).result).toBe(5);
  polls.length = 0;
  await until(() => polls.length > 2);
  const signals = (await it.runtime.events("checkout/A")).filter(({ type }) => type === "signal.received");
  expect([(await idsIn(it)).length, signals.length, await lettersOf(it)]).toEqual([3, 1, []]);
});

test("polled refund rows go through the recipe's reader as one export, and a bad row is one letter wherever it stands", async () => {
  const [bad, pages] = [refundRow("1.23457E+17"), []];
  const source = poll({
    every: "5ms",
    fetch() {
      const first = [bad, refundRow("R1"), refundRow("R1", { 商品名称: "袜子", 实付金额: "20.00" })];
      return { items: pages.push(1) === 1 ? first : [refundRow("R2"), bad] };
    },
  });
  const it = await served([{ loop: refunds, options: { today: "2026-06-16" }, sources: [source] }]);
  await it.admin.when("refunds/R2", "done");
  expect((await it.admin.when("refunds/R1", "done")).result).toMatchObject({
    decision: "refund",
    amount_minor: 11_900,
  });
  expect(await lettersOf(it)).toMatchObject([{ what: "poll, row 1", excerpt: expect.stringContaining("1.23457E+17") }]);
});

test("a cursor with a secret in it is refused, and neither stored nor mangled", async () => {
  withEnv({ SHOP_KEY: "the-key-of-the-shop" });
  const source = poll({ fetch: () => ({ items: [], cursor: "/orders?page=2&k=the-key-of-the-shop" }) });
  const it = await served([{ loop: orders, sources: [source] }], { secrets: { env: ["SHOP_KEY"] } });
  expect(
    (
      await when(
        () => stateOf(it),
        ({ detail }) => detail,
      )
    ).detail,
  ).toContain("The cursor has a secret in it");
});
