import fc from "fast-check";
import { agent, model, open, ToolFailure, task, tool } from "loopwright";
import { alerts, decisions, supervise } from "loopwright/supervisor";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { until } from "../support/command.js";
import { caller, flakyModel, supervised } from "../support/outages.js";
import { gate, rig, scratch } from "../support/rig.js";

const dice = fc.sample(fc.noBias(fc.nat(999)), { seed: 9, numRuns: 10_007 });
const look = tool({
  name: "look",
  effect: "read",
  input: z.object({ fails: z.boolean() }),
  output: z.string().transform((text) => text.length),
  run: ({ fails }, { attempt }) =>
    fails && attempt === 1 ? Promise.reject(new ToolFailure("Busy.", { retry: true })) : "found",
});
const work = task({
  name: "work",
  async run({ steps = 1, fails = false, asks = false }, ctx) {
    for (let step = 0; step < steps; step++) await ctx.step(`step ${step}`, () => step);
    await ctx.call("look", look, { fails });
    if (asks) await ctx.ask("help", { kind: "escalation", summary: "Help." });
  },
});

test("an hour of healthy traffic triggers nothing, and stores nothing", async () => {
  const goals = { work: { objectives: { short: { target: "80%", steps: 8 } } } };
  const it = await supervised([work], { goals });
  // One call in a hundred fails once, and one run in twenty needs a person.
  const input = (n) => ({ steps: dice[n] % 5, fails: dice[n + 3000] < 10, asks: dice[n + 6000] < 50 });
  await it.pass(370, work, { each: 3, seconds: 10, input });
  expect((await it.statuses()).done).toBeGreaterThan(1000);
  expect([await it.decided(), await it.runtime.switches.history()]).toEqual([[], []]);
  expect((await it.runtime.events("supervisor")).map(({ type }) => type)).toEqual(["run.created", "run.resumed"]);
});

test("more than 5% failures in more than 10 calls raises one alert, which links the last 10", async () => {
  const it = await supervised([work]);
  await it.pass(1, work, { each: 5, input: () => ({ fails: true }) });
  await it.pass(1);
  expect(await it.story()).toEqual([]);
  await it.pass(1, undefined, { seconds: 400 });
  await it.pass(1, work, { each: 228, input: () => ({}) });
  await it.pass(12, work, { each: 1, input: () => ({ fails: true }) });
  expect(await it.story()).toEqual([]);
  await it.pass(8, work, { each: 1, input: () => ({ fails: true }) });
  const [alert, ...others] = await alerts(it.runtime);
  expect([alert.summary, others]).toEqual([
    expect.stringMatching(/^The tool look failed in 1\d of 2\d\d calls \(5.\d+%\) within 5 min/),
    [],
  ]);
  const last = 232 + alert.evidence.figures.failures;
  expect(alert.evidence.failures.map(({ run }) => run)).toEqual(
    Array.from({ length: 10 }, (_, n) => `run/${last - n}`),
  );
  expect((await alerts(it.runtime, { lang: "zh" }))[0].summary).toContain("工具 look 在 5 分钟内");
  await it.pass(45, work, { seconds: 10, input: () => ({}) });
  expect(await it.story()).toEqual(["alert failures", "over failures"]);
});

test.each([
  ["drift", { steps: 6 }, /now takes [\d.]+ steps a run, and took 2/],
  ["escalations", { asks: true }, /escalated \d+ times in \d+ runs, against 0% before/],
])("it notices %s against the hour before", async (rule, changed, summary) => {
  const it = await supervised([work]);
  await it.pass(30, work, { each: 4, seconds: 30, input: () => ({}) });
  await it.pass(10, work, { each: 4, seconds: 30, input: () => changed });
  expect(await alerts(it.runtime)).toMatchObject([{ rule, summary: expect.stringMatching(summary) }]);
  await it.pass(16, work, { each: 4, seconds: 30, input: () => ({}) });
  expect(await it.story()).toEqual([`alert ${rule}`, `over ${rule}`]);
});

test("it alerts on a missed objective", async () => {
  const it = await supervised([work], { goals: { work: { objectives: { brief: { target: "90%", steps: 5 } } } } });
  await it.pass(1, work, { each: 20, input: (n) => ({ steps: n < 5 ? 9 : 1 }) });
  expect((await alerts(it.runtime)).map(({ summary }) => summary)).toEqual([
    "The objective brief of work is missed: 15 of 20 runs met it, and 90% should.",
  ]);
});

test("near the day's limit it takes the cheaper tool, at the limit it stops, and the next day it goes on", async () => {
  const cheap = tool({ name: "cheap", effect: "read", cost: 0.05, run: () => "cheap" });
  const { post } = caller({ effect: "read", cost: 0.2, fallback: cheap });
  const it = await supervised([post], { rules: { spend: { usdPerDay: 1, cheaper: ["send"] } } });
  await it.pass(10, post, { each: 1 });
  expect(await it.story()).toEqual(["alert cheaper", "tool send fallback", "alert spend", "spend post stopped"]);
  expect((await it.runtime.get("run/4")).result).toBe("cheap");
  await it.restart();
  await it.pass(2, undefined, { seconds: 7200 });
  expect(await it.statuses()).toEqual({ done: 8, waiting: 2 });
  it.clock.advance("20h");
  await it.pass(3, undefined, { seconds: 60 });
  expect([await it.statuses(), await alerts(it.runtime)]).toEqual([{ done: 10 }, []]);
});

test("it alerts when a loop meets its own daily cap", async () => {
  const { post } = caller({ cost: 0.6 });
  const it = await supervised([post], {}, { caps: { loops: { post: { usdPerDay: 1 } } } });
  await it.pass(3, post, { each: 1 });
  expect(await it.story()).toEqual(["alert cap"]);
});

test("the audit finds calls that today's schemas and permissions would refuse", async () => {
  const version = (input, output) => {
    const send = tool({
      name: "send",
      effect: "read",
      input,
      output,
      scope: ({ region }) => ({ region }),
      run: ({ n }) => n,
    });
    return task({ name: "post", run: (given, ctx) => ctx.call("send", send, given) });
  };
  const shape = z.object({ n: z.number(), region: z.string() });
  const [old, strict] = [
    version(shape, z.number()),
    version(shape.extend({ n: z.number().max(50) }), z.number().min(0)),
  ];
  const it = await supervised([old]);
  const inputs = [
    [99, "north"],
    [-1, "north"],
    [1, "south"],
    [1, "north"],
  ].map(([n, region]) => ({ n, region }));
  await it.pass(3, old, { each: 1, seconds: 60, input: (n) => inputs[n] });
  expect(await it.story()).toEqual([]);
  const permissions = { tasks: { post: { tools: ["send"], scope: { send: { region: ["north"] } } } } };
  await it.restart([strict], { permissions });
  await it.pass(2, strict, { each: 1, seconds: 60, input: () => inputs[3] });
  const [{ rule, evidence }] = await alerts(it.runtime);
  expect([rule, evidence.failures.map(({ run, code }) => `${run} ${code}`)]).toEqual([
    "audit",
    ["run/2 FORBIDDEN", "run/1 INVALID_OUTPUT", "run/0 INVALID_INPUT"],
  ]);
  await it.restart([strict], { permissions });
  await it.pass(3, strict, { each: 1, seconds: 40, input: () => inputs[3] });
  expect(await it.story()).toEqual(["alert audit"]);
});

test("429s lower a loop's concurrency, though every slot is busy", async () => {
  const [{ source, health }, held] = [flakyModel("busy"), gate()];
  Object.assign(health, { down: true, status: 429 });
  const ask = agent({ name: "ask", instructions: "Answer.", model: model(source, { retry: { attempts: 1 } }) });
  const hog = task({ name: "hog", run: (_, ctx) => ctx.step("wait", () => held.opened) });
  const runtime = await open({ store: scratch(), tasks: [ask, hog], concurrency: 4 });
  onTestFinished(() => runtime.close());
  void runtime.work();
  for (let n = 0; n < 5; n++) await runtime.run(ask, "Hello");
  for (let n = 0; n < 6; n++) await runtime.start(hog, n);
  await supervise(runtime, { rules: { every: "20ms" } });
  await until(async () => (await runtime.switches.list()).length > 0);
  expect(await runtime.switches.list()).toMatchObject([{ kind: "concurrency", target: "ask", to: 2 }]);
  expect((await decisions(runtime)).decisions[0].summary).toBe(
    "Set the concurrency of ask to 2. 5 of 5 calls were answered 429.",
  );
});

test("it is in no list or count, keeps no drain waiting, and cannot be cancelled or paused", async () => {
  const { post, health } = caller();
  const it = await supervised([post]);
  const { runtime } = it;
  const heard = new Set();
  runtime.watch(({ task }) => heard.add(task));
  await runtime.switches.set({ kind: "intake", target: "supervisor", to: "paused" });
  health.down = true;
  await it.pass(2, post, { each: 10 });
  expect(await it.story()).toEqual(["alert outage", "intake post paused"]);
  const lists = await Promise.all([
    runtime.runs(),
    runtime.runs({ status: "running" }),
    runtime.stats(),
    runtime.trend(),
  ]);
  expect([new Set(lists.flat().map(({ task }) => task)), heard]).toEqual([new Set(["post"]), new Set(["post"])]);
  expect((await runtime.check()).unknown).toEqual({});
  expect(await runtime.runs({ task: "supervisor" })).toHaveLength(1);
  await expect(runtime.cancel("supervisor")).rejects.toThrow("--no-supervisor");
  await expect(runtime.start(task({ name: "supervisor", run() {} }), null)).rejects.toThrow("is taken");
  await expect(runtime.start(post, null, { id: "supervisor" })).rejects.toThrow("is taken");
});

test("of two processes one supervises, and the other goes on from where it stopped", async () => {
  const { post, health } = caller();
  const it = await supervised([post]);
  health.down = true;
  await it.pass(2, post, { each: 10 });
  const other = await open({ store: it.store, clock: it.clock });
  onTestFinished(() => other.close());
  const [first, second] = [it.supervisor, await supervise(other)];
  expect(await second.look()).toBe(false);
  await first.close();
  it.supervisor = second;
  health.down = false;
  await it.pass(45, post, { seconds: 2 });
  expect(await it.story()).toEqual(["alert outage", "intake post paused", "intake post normal", "over outage"]);
  const page = await decisions(other, { limit: 1 });
  expect([...page.decisions, ...(await decisions(other, { after: page.next })).decisions].reverse()).toEqual(
    await it.decided(),
  );
});

test.each([
  [{ failure: {} }, 'supervisor has no option "failure"'],
  [{ failures: { above: 5 } }, "supervisor.failures.above must be a share between 0 and 1"],
  [{ failures: { window: 300 } }, "supervisor.failures.window must be a duration"],
  [{ drift: { baseline: "7d" } }, "supervisor.drift.baseline must be from 5s to 1d"],
  [{ act: "no" }, "supervisor.act must be true or false"],
  [{ outage: { failures: 2, runs: 5 } }, "must not be more than its failures"],
  [{ spend: {} }, "supervisor.spend.usdPerDay must be a number of dollars"],
  [{ tools: { pay: { whenDown: "ignore" } } }, "supervisor.tools.pay.whenDown must be one of"],
  [{ loops: ["refunds"] }, "supervisor.loops must hold names"],
  [{ loops: { a: { concurrency: { min: 4, max: 2 } } } }, "max must not be below its min"],
])("the rules %j are refused", async (rules, message) => {
  await expect(supervise(await rig().deploy(), { rules } as never)).rejects.toThrow(message);
});

test("its history is bounded: after 50 decisions it goes on in a new lap, with its alert still open", async () => {
  const { post, health } = caller();
  const it = await supervised([post]);
  health.down = true;
  await it.pass(1, post, { each: 12 });
  await it.pass(56, undefined, { seconds: 1260 });
  expect((await it.runtime.events("supervisor")).filter(({ type }) => type === "run.continued")).toHaveLength(1);
  expect([await it.story(), await alerts(it.runtime)]).toMatchObject([
    ["alert outage", "intake post paused"],
    [{ incident: 1 }],
  ]);
});
