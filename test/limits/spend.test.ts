import fc from "fast-check";
import { agent, model, open, task, tool } from "loopwright";
import { scriptedModel, testClock } from "loopwright/testing";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { openSqliteStore } from "../../src/journal/sqlite/store.js";
import { CapsInForce } from "../../src/runtime/caps.js";
import { Counter } from "../../src/runtime/counter.js";
import { endOfDay } from "../../src/runtime/days.js";
import { Ledger } from "../../src/runtime/ledger.js";
import { desk, until } from "../support/command.js";
import { modelServer } from "../support/model-server.js";
import { zoneAtNoon } from "../support/noon.js";
import { gate, rig, scratch } from "../support/rig.js";

// A call reserves $0.10, and the scripted server's reply costs $0.02.
const PRICED = { price: { input: 0, output: 1000 }, maxOutputTokens: 100 };
const capped = (usdPerDay, more = {}) => ({ caps: { loops: { asker: { usdPerDay } }, ...more } });
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));

async function asking(reply = () => ({ text: "ok" }), options = {}) {
  const { url, requests } = await modelServer(reply);
  const asker = agent({ name: "asker", model: model("openai-compatible:m", { url, ...PRICED, ...options }) });
  return { asker, requests, url };
}

test("runs share a day's cap, wait without asking anyone, and go on at midnight in the time zone", async () => {
  const { asker, requests } = await asking();
  const { deploy, clock } = rig();
  const runtime = await deploy([asker], capped(0.3, { timeZone: "Asia/Shanghai" }));
  await times(15, () => runtime.run(asker, "go"));
  // The eleventh call is the last whose reservation fits.
  expect(requests).toHaveLength(11);
  expect(await runtime.stats()).toMatchObject([
    { status: "done", runs: 11, usage: { usd: 0.22 } },
    { status: "waiting", reason: "daily_spend", runs: 4, usage: { usd: 0 } },
  ]);
  expect((await runtime.runs({ status: "waiting" }))[0].detail).toContain("goes on at 2026-01-01T16:00:00.000Z");
  expect(await runtime.requests()).toEqual([]);
  clock.advance("959m");
  await runtime.drain();
  expect(requests).toHaveLength(11);
  clock.advance("1m");
  await runtime.drain();
  expect(await runtime.stats()).toMatchObject([{ status: "done", runs: 15 }]);
});

test("a restart keeps the day's count, and one with a higher cap, or none, lets waiting runs go on", async () => {
  const { asker, requests } = await asking();
  const { deploy } = rig();
  const runtime = await deploy([asker], capped(0.1));
  await times(6, () => runtime.run(asker, "go"));
  const [made, lengths] = [[], []];
  const [{ id }] = await runtime.runs({ status: "waiting" });
  const before = (await runtime.events(id)).length;
  for (const options of [capped(0.1), capped(0.14), {}]) {
    const restarted = await deploy([asker], options);
    await restarted.drain();
    lengths.push((await restarted.events(id)).length);
    made.push(requests.length);
  }
  expect(made).toEqual([1, 3, 6]);
  // Or else each worker that an autoscaler added would turn them all into backlog.
  expect(lengths[0]).toBe(before);
});

test("a call that was turned away costs nothing, and its fallback is counted at its own price", async () => {
  const { url, requests } = await modelServer(() => ({ text: "ok" }));
  const fallback = model("openai-compatible:dear", { url, price: { input: 0, output: 5000 }, maxOutputTokens: 20 });
  const { asker } = await asking(() => ({ status: 400 }), { fallback });
  const runtime = await rig().deploy([asker], capped(0.3));
  await times(5, () => runtime.run(asker, "go"));
  expect(requests).toHaveLength(3);
});

test("a tool's cost counts, and a loop with no cap is not counted at all", async () => {
  let calls = 0;
  const search = tool({ name: "search", input: z.object({}), effect: "read", cost: 0.4, run: () => ++calls });
  const [asker, free] = ["asker", "free"].map((name) => task({ name, run: (_, ctx) => ctx.call("s", search, {}) }));
  const { deploy, store } = rig();
  const runtime = await deploy([asker, free], capped(1));
  const outcomes = [...(await times(4, () => runtime.run(asker))), ...(await times(4, () => runtime.run(free)))];
  expect([calls, outcomes.filter(({ reason }) => reason === "daily_spend").length]).toEqual([6, 2]);
  const raw = await openSqliteStore(store);
  onTestFinished(() => raw.close());
  expect((await raw.cells("caps", "", { limit: 9 })).map(({ key }) => key)).toEqual(["spend/asker"]);
});

test("a model with no price fails the run with a clear error, before any call", async () => {
  const script = scriptedModel(["ok"]);
  const asker = agent({ name: "asker", model: script });
  const outcome = await (await rig().deploy([asker], capped(1))).run(asker, "go");
  expect([outcome.reason, script.requests]).toEqual(["no_price", []]);
  expect(outcome.detail).toContain(
    "scripted:script has no known price, so it cannot be held to the usdPerDay of asker",
  );
});

test("a call dearer than the whole cap asks a person, and goes on by itself once the cap is raised", async () => {
  const { asker } = await asking();
  const { deploy } = rig();
  const runtime = await deploy([asker], capped(0.05));
  const [kept, dropped] = await times(2, () => runtime.run(asker, "go"));
  expect(kept).toMatchObject({ status: "escalated", reason: "daily_spend" });
  expect(kept.requests[0]).toMatchObject({
    summary: expect.stringContaining("One call may cost $0.1, and asker may spend only $0.05"),
    translations: { zh: expect.stringContaining("每日的花费上限只有 0.05 美元") },
  });
  await runtime.retry(kept.id);
  expect((await runtime.result(kept.id)).requests).toHaveLength(1);
  await runtime.reject(dropped.requests[0].id);
  expect((await runtime.result(dropped.id)).status).toBe("rejected");
  const raised = await deploy([asker], capped(1));
  expect([(await raised.result(kept.id)).output, await raised.requests()]).toEqual(["ok", []]);
});

test("a run that waits for calls in flight can be cancelled, and a deadline cuts the wait for tomorrow short", async () => {
  const reply = gate();
  const { asker, requests, url } = await asking(() => reply.opened);
  const { deploy, clock } = rig();
  const runtime = await deploy([asker], capped(0.1));
  const first = runtime.run(asker, "go");
  await until(() => requests.length === 1);
  const { id } = await runtime.start(asker, "go");
  await until(async () => (await runtime.events(id)).some(({ kind }) => kind === "model"));
  await runtime.cancel(id);
  expect((await runtime.result(id)).status).toBe("cancelled");
  reply.open({ text: "ok" });
  await first;
  const hasty = agent({
    name: "asker",
    model: model("openai-compatible:m", { url, ...PRICED }),
    budget: { deadline: "1h" },
  });
  const again = await deploy([hasty], capped(0.1));
  const late = await again.run(hasty, "go");
  clock.advance("1h");
  expect([late.reason, (await again.result(late.id)).reason]).toEqual(["daily_spend", "deadline"]);
});

test("after a SIGKILL in mid-call the reservation stands, and the call that replaces it is counted too", async () => {
  const { asker, requests, url } = await asking((_, n) => (n === 1 ? { stall: true } : { text: "ok" }));
  const at = desk();
  const timeZone = zoneAtNoon();
  at.write("loopwright.yaml", `caps: { time_zone: ${timeZone}, loops: { asker: { usd_per_day: 0.22 } } }`);
  at.write(
    "asker.mjs",
    `import { agent, model } from "loopwright";
     export default agent({ name: "asker", model: model("openai-compatible:m", ${JSON.stringify({ url, ...PRICED })}) });`,
  );
  const { child, ended } = at.start(["run", "asker.mjs", at.write("one.json", '"go"')]);
  await until(() => requests.length === 1);
  child.kill("SIGKILL");
  await ended;
  const clock = testClock(Date.now());
  const runtime = await open({ store: `${at.cwd}/.loopwright`, tasks: [asker], clock, ...capped(0.22, { timeZone }) });
  onTestFinished(() => runtime.close());
  await runtime.drain();
  await runtime.run(asker, "second");
  // Until then, the dead process might still settle.
  clock.advance("30s");
  const third = await runtime.run(asker, "third");
  expect([requests.length, third.reason]).toEqual([3, "daily_spend"]);
});

test("a run set aside for another process's slow call goes on once that is settled for less", async () => {
  const { asker } = await asking();
  const { deploy, clock, store } = rig();
  const runtime = await deploy([asker], capped(0.15));
  const elsewhere = await openSqliteStore(store);
  onTestFinished(() => elsewhere.close());
  const ledger = new Ledger({ store: elsewhere, clock, caps: new CapsInForce(capped(0.15).caps) }, "asker");
  const settle = await ledger.reserve(100_000);
  clock.advance("30s");
  const { id, reason } = await runtime.run(asker, "go");
  expect(reason).toBe("daily_spend");
  settle(20_000);
  await until(async () => (await runtime.get(id)).status === "done");
});

test("changes from several processes to one counter all count once, even if the reply to a commit is lost", async () => {
  const folder = scratch();
  const stores = await times(4, () => openSqliteStore(folder));
  onTestFinished(() => Promise.all(stores.map((store) => store.close())));
  const forgetful = { ...stores[0], setCells: (...args) => stores[0].setCells(...args).then(() => false) };
  const counters = [forgetful, ...stores.slice(1)].map((store) => new Counter(store, "n", { n: 0 }));
  const seen = await times(400, (n) => counters[n % 4].change((state) => ++state.n));
  expect(seen.sort((a, b) => a - b)).toEqual(Array.from({ length: 400 }, (_, n) => n + 1));
  expect((await stores[0].cell("caps", "n")).version).toBeLessThan(10);
});

test("a day ends when the date changes, in any time zone and across changes of the clocks", () => {
  const zone = fc.constantFrom("UTC", "Asia/Kathmandu", "America/Santiago", "America/Havana", "Australia/Lord_Howe");
  fc.assert(
    fc.property(zone, fc.integer({ min: 0, max: 730 * 24 }), (timeZone, hours) => {
      const now = Date.UTC(2026, 0, 1) + hours * 3_600_000;
      const date = (time) => new Date(time).toLocaleDateString("sv", { timeZone });
      const end = endOfDay(now, timeZone);
      expect([date(end - 1), date(end) > date(now)]).toEqual([date(now), true]);
    }),
    { seed: 8, numRuns: 200 },
  );
  // Chile's clocks go from 23:59:59 to 01:00.
  expect(endOfDay(Date.UTC(2026, 8, 5, 12), "America/Santiago")).toBe(Date.UTC(2026, 8, 6, 4));
});
