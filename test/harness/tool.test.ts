import { setTimeout as delay } from "node:timers/promises";
import { open, ToolFailure, task, tool } from "loopwright";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { gate, payments, rig, runOnce, scratch } from "../support/rig.js";

const A = { id: "A", cents: 100 };
const lostReply = () => Promise.reject(new Error("socket hang up"));

test("every call leaves a standard observation", async () => {
  const search = tool({
    name: "search",
    effect: "read",
    category: "web",
    run(_, call) {
      call.metric("hits", 2);
      return call.partial(["a", "b"]);
    },
  });
  const { runtime, outcome } = await runOnce(search);
  expect(outcome.output).toEqual(["a", "b"]);
  expect(await runtime.observations("run")).toEqual([
    {
      id: expect.any(String),
      source: "search",
      time: "2026-01-01T00:00:00.000Z",
      type: "result",
      status: "partial",
      durationMs: 0,
      payload: ["a", "b"],
      metrics: { attempts: 1, hits: 2 },
    },
  ]);
});

test("a tool must say what its effect is", () => {
  expect(() => tool({ name: "t", run: () => 1 })).toThrow(/effect, which decides recovery/);
  expect(() => tool({ name: "t", effect: "read", retry: { tries: 2 }, run: () => 1 })).toThrow('no option "tries"');
});

test("arguments that do not fit never reach the tool", async () => {
  const { pay, paid } = payments();
  const { outcome } = await runOnce(task({ name: "t", run: (_, ctx) => ctx.call("pay", pay, { id: "A", cents: -1 }) }));
  expect(outcome).toMatchObject({
    status: "failed",
    reason: "invalid_input",
    detail: expect.stringContaining("cents"),
  });
  expect(paid).toEqual([]);
});

test("retries back off with jitter, keep one key, and honour retryAfter", async () => {
  const { deploy, clock } = rig({ random: () => 0.5 });
  const tries = [];
  const { pay } = payments({
    effect: "idempotent",
    retry: { attempts: 4, delay: "1s" },
    run(_, { key, attempt }) {
      tries.push({ key, at: clock.now() });
      if (attempt === 3) throw new ToolFailure("slow down", { retryAfter: "9" });
      return attempt < 4 ? lostReply() : { receipt: "r" };
    },
  });
  expect((await (await deploy()).run(pay, A)).status).toBe("done");
  expect(tries.slice(1).map(({ at }, index) => at - tries[index].at)).toEqual([750, 1500, 9000]);
  expect(new Set(tries.map(({ key }) => key)).size).toBe(1);
  expect(tries[0].key).toMatch(/^[a-z0-9]{64}$/);
});

test("a read that keeps failing fails the run", async () => {
  const { outcome, runtime } = await runOnce(tool({ name: "r", effect: "read", run: lostReply }));
  expect(outcome).toMatchObject({ status: "failed", detail: "socket hang up" });
  expect(await runtime.observations("run")).toMatchObject([
    { type: "error", status: "failure", metrics: { attempts: 3 } },
  ]);
});

test("one key is one effect across runs, even at the same moment", async () => {
  const { pay, paid } = payments({ key: ({ id }) => id });
  const runtime = await rig().deploy([pay]);
  const outcomes = await Promise.all([1, 2, 3, 4].map((n) => runtime.run(pay, A, { id: `run ${n}` })));
  expect(outcomes.map(({ output }) => output)).toEqual(Array(4).fill({ receipt: "receipt 1" }));
  expect(
    (await Promise.all(outcomes.map(({ id }) => runtime.observations(id)))).flat().filter(({ reused }) => reused),
  ).toHaveLength(3);
  expect(await runtime.run(pay, { id: "A", cents: 5 })).toMatchObject({ status: "failed", reason: "key_conflict" });
  expect(paid).toHaveLength(1);
});

test("a definite failure frees the key under a new generation", async () => {
  const keys = [];
  const { pay } = payments({
    key: ({ id }) => id,
    run(_, { key }) {
      if (keys.push(key) === 1) throw new ToolFailure("card declined", { code: "DECLINED" });
      return { receipt: "r" };
    },
  });
  const { runtime, outcome } = await runOnce(pay, A);
  expect(outcome).toMatchObject({ status: "failed", reason: "declined" });
  expect((await runtime.run(pay, { id: "A", cents: 7 })).status).toBe("done");
  expect(new Set(keys).size).toBe(2);
});

test("an unrepeatable effect with a lost reply is in doubt until a person says, and no signal clears it", async () => {
  let runs = 0;
  const { pay } = payments({ run: () => (++runs === 1 ? lostReply() : { receipt: "second" }) });
  const racing = task({ name: "t", run: (_, ctx) => ctx.call("pay", pay, A, { unless: "news" }) });
  const { runtime, outcome } = await runOnce(racing);
  expect(outcome).toMatchObject({
    status: "escalated",
    reason: "in_doubt",
    requests: [{ priority: "high", data: { arguments: A } }],
  });
  await runtime.signal("run", "news");
  await runtime.retry("run");
  const still = await runtime.result("run");
  expect([still.reason, runs]).toEqual(["in_doubt", 1]);
  await runtime.answer(still.requests[0].id, { value: { happened: true, output: { receipt: "from the bank" } } });
  expect((await runtime.result("run")).output).toEqual({ receipt: "from the bank" });
  expect(runs).toBe(1);
});

test("a person who says that it did not happen has it run again", async () => {
  let runs = 0;
  const { pay } = payments({
    confirm: () => ({ status: "absent" }),
    run: () => (++runs === 1 ? lostReply() : { receipt: "second" }),
  });
  const { runtime, outcome } = await runOnce(pay, A);
  expect([outcome.reason, runs]).toEqual(["in_doubt", 1]);
  await runtime.answer(outcome.requests[0].id, { value: { happened: false } });
  expect((await runtime.result("run")).output).toEqual({ receipt: "second" });
});

test("a key left in doubt by a cancelled run is not run blindly by the next", async () => {
  let runs = 0;
  const { pay } = payments({ key: ({ id }) => id, run: () => ++runs && lostReply() });
  const { runtime } = await runOnce(pay, A);
  await runtime.cancel("run");
  expect((await runtime.get("run")).detail).toContain("may have happened");
  expect((await runtime.run(pay, A)).reason).toBe("in_doubt");
  expect(runs).toBe(1);
});

test.each([
  [[{ status: "happened", output: { receipt: "found" } }], { status: "done", output: { receipt: "found" } }, 1],
  [[{ status: "absent" }], { status: "done", output: { receipt: "again" } }, 2],
  [[{ status: "unknown" }], { reason: "in_doubt" }, 1],
  [[{ status: "failed", message: "no funds" }], { status: "failed", detail: "no funds" }, 1],
  [[{ status: "pending" }, { status: "happened", output: { receipt: "found" } }], { status: "done" }, 1],
  [[{ status: "pending" }, { status: "absent" }], { reason: "in_doubt" }, 1],
  [[new Error("down"), { status: "absent" }], { status: "done" }, 2],
  [Array(3).fill(new Error("down")), { reason: "in_doubt" }, 1],
])("after a lost reply, an idempotent tool whose confirm says %j ends as %j", async (answers, expected, sends) => {
  let runs = 0;
  const left = [...answers];
  const { pay } = payments({
    effect: "idempotent",
    run: () => (++runs === 1 ? lostReply() : { receipt: "again" }),
    confirm: async () => (left[0] instanceof Error ? Promise.reject(left.shift()) : left.shift()),
  });
  expect((await runOnce(pay, A)).outcome).toMatchObject(expected);
  expect([runs, left.length]).toEqual([sends, 0]);
});

test("pending is polled durably and is not success", async () => {
  let finished = false;
  const { pay } = payments({
    effect: "idempotent",
    run: (_, call) => call.pending(),
    confirm: () => (finished ? { status: "happened", output: { receipt: "r" } } : { status: "pending" }),
  });
  const { outcome, deploy } = await runOnce(pay, A);
  expect(outcome).toMatchObject({ status: "waiting", reason: "pending" });
  finished = true;
  expect((await (await deploy([pay])).result("run")).output).toEqual({ receipt: "r" });
});

test("E4: an effect that times out is unknown, not failed, and its late result settles it", async () => {
  const late = gate();
  let runs = 0;
  const { pay } = payments({ timeout: "20ms", run: () => ++runs && late.opened });
  const runtime = await open({ store: scratch() });
  onTestFinished(() => runtime.close());
  expect(await runtime.run(pay, A, { id: "run" })).toMatchObject({ status: "escalated", reason: "in_doubt" });
  late.open({ receipt: "late" });
  while ((await runtime.result("run")).status !== "done") await delay(10);
  expect((await runtime.result("run")).output).toEqual({ receipt: "late" });
  expect([runs, await runtime.requests()]).toEqual([1, []]);
});

test("a read that times out is aborted and observed as a timeout", async () => {
  const signals = [];
  const stuck = tool({
    name: "stuck",
    effect: "read",
    timeout: "10ms",
    retry: { attempts: 1 },
    run: (_, { signal }) => new Promise(() => signals.push(signal)),
  });
  const runtime = await open({ store: scratch() });
  onTestFinished(() => runtime.close());
  expect((await runtime.run(stuck, null, { id: "run" })).reason).toBe("timeout");
  expect((await runtime.observations("run"))[0].status).toBe("timeout");
  expect(signals[0].aborted).toBe(true);
});

test("an effect whose output does not fit is not run again, not even by retry", async () => {
  let runs = 0;
  const { pay } = payments({ run: () => ({ receipt: ++runs }) });
  const { runtime, outcome } = await runOnce(pay, A);
  expect(outcome).toMatchObject({ status: "failed", detail: expect.stringContaining("pay ran, but") });
  expect((await runtime.observations("run"))[0].status).toBe("partial");
  await runtime.retry("run");
  expect([(await runtime.result("run")).reason, runs]).toEqual(["in_doubt", 1]);
});

const circular = { name: "loop" };
circular.self = circular;

test.each([
  ["a circular object", circular, /circular reference at self/],
  ["a BigInt", { n: 1n }, /BigInt at n/],
  ["a Map", new Map(), /type Map/],
  ["50 MB", "x".repeat(50e6), /over 16 MB/],
])("C7: a tool that returns %s gets a clear error, and the store stays sound", async (_, value, message) => {
  const odd = tool({ name: "odd", effect: "read", run: (kind) => (kind === "odd" ? value : "a\u0000b\ud800") });
  const { runtime, outcome } = await runOnce(odd, "odd");
  expect(outcome.detail).toMatch(message);
  expect((await runtime.run(odd, "NUL")).output).toBe("a\u0000b\ud800");
});

test("an approval records who, when and why, and a rejection ends a run whose code made the call", async () => {
  const { pay, paid } = payments({ approval: ({ cents }) => cents > 50 && `Pay ${cents}?` });
  const { runtime, outcome, clock } = await runOnce(pay, A);
  const [{ id, summary, data }] = outcome.requests;
  expect([summary, data]).toEqual(["Pay 100?", A]);
  await runtime.reject(id, { by: "auditor", note: "too much" });
  expect(await runtime.result("run")).toMatchObject({
    status: "rejected",
    reason: "approval",
    detail: "Rejected by auditor: too much",
  });
  expect((await runtime.request(id)).answer).toMatchObject({ by: "auditor", note: "too much", at: clock.now() });
  expect((await runtime.run(pay, { id: "B", cents: 50 })).status).toBe("done");
  expect(paid).toMatchObject([{ id: "B" }]);
});

test("an edit is held to the schema, its refinements and the editable fields", async () => {
  const input = z
    .object({ id: z.string(), cents: z.number().int() })
    .refine(({ cents }) => cents <= 100, "at most 100");
  const { pay, paid } = payments({ input, approval: true, editable: ["cents"] });
  const { runtime, outcome } = await runOnce(pay, A);
  const { id } = outcome.requests[0];
  await expect(runtime.approve(id, { set: { cents: "fifty" } })).rejects.toMatchObject({ code: "INVALID_ANSWER" });
  await expect(runtime.approve(id, { set: { id: "B" } })).rejects.toThrow("cannot be edited");
  await runtime.approve(id, { set: { cents: 500 } });
  const [again] = (await runtime.result("run")).requests;
  expect(again.summary).toContain("at most 100");
  await runtime.approve(again.id, { set: { cents: 50 } });
  await runtime.result("run");
  expect(paid).toMatchObject([{ id: "A", cents: 50 }]);
});

test("E3: effect, approval, effect in a nested task, with restarts, is each effect once and one request", async () => {
  const { pay, paid } = payments({ approval: ({ id }) => id === "second" });
  const child = task({
    name: "child",
    async run(_, ctx) {
      for (const id of ["first", "second"]) await ctx.call(id, pay, { id, cents: 1 });
    },
  });
  const parent = task({ name: "parent", run: (_, ctx) => ctx.call("child", child, null) });
  const { deploy, outcome } = await runOnce(parent);
  const between = await deploy([parent]);
  await between.signal("run", "unrelated");
  expect((await between.result("run")).requests).toEqual(outcome.requests);
  await (await deploy([])).approve(outcome.requests[0].id);
  const runtime = await deploy([parent]);
  expect((await runtime.result("run")).status).toBe("done");
  expect(paid.map(({ id }) => id)).toEqual(["first", "second"]);
  expect((await runtime.events("run")).filter(({ type }) => type === "request.opened")).toHaveLength(1);
});

test("a refusal of the repeat after a lost reply leaves the effect in doubt, under the same key", async () => {
  const keys = [];
  const run = (_, { key }) => {
    if (keys.push(key) === 1) throw new Error("The reply was lost.");
    if (keys.length === 2) throw new ToolFailure("The token has expired.");
    return "sent";
  };
  const { runtime, outcome } = await runOnce(tool({ name: "send", effect: "idempotent", run }));
  expect(outcome.reason).toBe("in_doubt");
  await runtime.retry("run");
  expect([(await runtime.result("run")).output, new Set(keys).size]).toEqual(["sent", 1]);
});
