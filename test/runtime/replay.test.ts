import { setTimeout as delay } from "node:timers/promises";
import { loop, pass, ToolFailure, task, tool } from "loopwright";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { gate, payments, rig, runOnce } from "../support/rig.js";

const job = (run, more = {}) => task({ name: "job", run, ...more });

test("a recorded step does not run again, and gives the same plain data live and on replay", async () => {
  let runs = 0;
  const seen = [];
  const define = () =>
    job(async (_, ctx) => {
      const value = await ctx.step("read", () => ({ at: new Date(0), gone: undefined, n: ++runs }));
      seen.push({ ...value, now: ctx.now().getTime() });
      value.n = "changed by the code";
      await ctx.waitFor("go");
    });
  const { deploy, clock } = await runOnce(define());
  clock.advance("1d");
  const runtime = await deploy([define()]);
  await runtime.signal("run", "go");
  expect((await runtime.result("run")).status).toBe("done");
  expect(seen[0]).toStrictEqual({ at: "1970-01-01T00:00:00.000Z", n: 1, now: Date.parse("2026-01-01") });
  expect(seen[1]).toStrictEqual(seen[0]);
});

test("a race has the same winner on replay", async () => {
  const winners = [];
  const deep = async (promise) => {
    for (let hop = 0; hop < 20; hop++) await promise;
    return promise;
  };
  const racing = job(async (_, ctx) => {
    const slow = ctx.step("slow", () => delay(30, "slow"));
    winners.push(await Promise.race([slow, deep(ctx.step("fast", () => "fast"))]));
    await slow;
    await ctx.waitFor("go");
  });
  const { runtime } = await runOnce(racing);
  await runtime.signal("run", "go");
  await runtime.result("run");
  expect(winners).toEqual(["fast", "fast"]);
});

test("the same id resumes, and the same id with other input is an error", async () => {
  let runs = 0;
  const counted = job((_, ctx) => ctx.step("count", () => ++runs));
  const { runtime } = await runOnce(counted, { a: 1, b: 2 });
  expect((await runtime.run(counted, { b: 2, a: 1 }, { id: "run" })).output).toBe(1);
  await expect(runtime.run(counted, { a: 2 }, { id: "run" })).rejects.toMatchObject({ code: "RUN_CONFLICT" });
});

test("bad input names its field and stores nothing", async () => {
  const typed = job(() => 1, { input: z.object({ cents: z.number() }) });
  const runtime = await rig().deploy([typed]);
  await expect(runtime.run(typed, { cents: "5" })).rejects.toThrow(/input of job.*cents/);
  expect(await runtime.runs()).toEqual([]);
});

test("a name used twice under one parent is an error, and a slash in a name makes no level", async () => {
  const child = task({ name: "child", run: (_, ctx) => ctx.step("b", () => "inner") });
  const fine = job(async (_, ctx) => [await ctx.call("a", child, null), await ctx.step("a/b", () => "outer")]);
  expect((await runOnce(fine)).outcome.output).toEqual(["inner", "outer"]);
  const twice = job((_, ctx) => Promise.all([ctx.step("a", () => 1), ctx.step("a", () => 2)]));
  expect((await runOnce(twice)).outcome).toMatchObject({ status: "failed", error: { code: "DUPLICATE_STEP" } });
});

test("awaiting something other than ctx fails with advice, rather than hanging", async () => {
  const { outcome } = await runOnce(job(() => delay(20)));
  expect(outcome).toMatchObject({
    status: "failed",
    reason: "foreign_await",
    detail: expect.stringContaining("ctx.step"),
  });
});

test("call ends the caller as the child ended, and try gives that as a value", async () => {
  const child = task({
    name: "child",
    run: (_, ctx) => ctx.end({ status: "rejected", reason: "policy", detail: "No." }),
  });
  const tried = await runOnce(job((_, ctx) => ctx.try("c", child, null)));
  expect(tried.outcome.output).toEqual({ status: "rejected", reason: "policy", detail: "No." });
  const called = await runOnce(job((_, ctx) => ctx.call("c", child, null).catch(() => "swallowed")));
  expect(called.outcome).toMatchObject({ status: "rejected", reason: "policy" });
});

test("retry resumes a failed run at the step that failed", async () => {
  const calls = [];
  let broken = true;
  const child = task({
    name: "child",
    async run(_, ctx) {
      await ctx.step("first", () => calls.push("first"));
      try {
        return await ctx.step("second", () => (broken ? Promise.reject(new Error("down")) : "fine"));
      } catch (error) {
        await ctx.step("clean up", () => calls.push("clean up"));
        throw error;
      }
    },
  });
  const { runtime, outcome } = await runOnce(job((_, ctx) => ctx.call("child", child, null)));
  expect(outcome).toMatchObject({ status: "failed", error: { message: "down", step: "child/second" } });
  broken = false;
  await runtime.retry("run");
  expect((await runtime.result("run")).output).toBe("fine");
  expect(calls).toEqual(["first", "clean up"]);
  await expect(runtime.retry("run")).rejects.toMatchObject({ code: "NOT_RETRIABLE" });
});

function versions() {
  const { pay, paid } = payments({ approval: true });
  const version = ({ first = "tests", cents = 5, before = async () => {}, after = async () => {} } = {}) =>
    job(async (_, ctx) => {
      await ctx.step(first, () => 1);
      await before(ctx);
      await ctx.call("pay", pay, { id: "A", cents });
      return after(ctx);
    });
  return { version, paid };
}

async function redeploy(change) {
  const { version, paid } = versions();
  const { outcome, deploy } = await runOnce(version());
  const runtime = await deploy([version(change)]);
  await runtime.approve(outcome.requests[0].id);
  return { outcome: await runtime.result("run"), runtime, deploy, version, paid };
}

test("E5: a later step can be deployed while a run waits", async () => {
  const { outcome } = await redeploy({ after: (ctx) => ctx.step("new", () => "new") });
  expect(outcome.output).toBe("new");
});

test("E5: a renamed step escalates as changed_code, and the run goes on once it is restored", async () => {
  const { outcome, deploy, version, paid } = await redeploy({ first: "lint" });
  expect(outcome).toMatchObject({ status: "escalated", reason: "changed_code" });
  expect(outcome.detail).toContain('recorded "tests" here, but the code asked for "lint"');
  expect(paid).toEqual([]);
  const restored = await deploy([version()]);
  expect((await restored.result("run")).status).toBe("done");
  expect(paid).toHaveLength(1);
  expect(await restored.requests()).toEqual([]);
});

test("an approval does not carry over to other arguments", async () => {
  const { outcome, paid } = await redeploy({ cents: 500 });
  expect(outcome.reason).toBe("changed_code");
  expect(paid).toEqual([]);
});

test("patched lets an old run keep its path while new runs take the new one", async () => {
  const audited = [];
  const before = async (ctx) => ctx.patched("audit") && (await ctx.step("audit", () => audited.push(ctx.run.id)));
  const { outcome, deploy, version } = await redeploy({ before });
  expect(outcome.status).toBe("done");
  const next = version({ before });
  const runtime = await deploy([next]);
  await runtime.approve((await runtime.run(next, null, { id: "new" })).requests[0].id);
  expect((await runtime.result("new")).status).toBe("done");
  expect(audited).toEqual(["new"]);
});

test("report publishes the result so far, once, whatever is replayed", async () => {
  const child = task({ name: "child", run: (_, ctx) => ctx.report("inner") });
  const reporting = job(async (_, ctx) => {
    ctx.report("outer");
    await ctx.call("child", child, null);
    await ctx.waitFor("go");
  });
  const { runtime } = await runOnce(reporting);
  await runtime.signal("run", "other");
  expect((await runtime.result("run")).result).toBe("inner");
  expect((await runtime.events("run")).filter(({ type }) => type === "run.reported")).toHaveLength(2);
});

test("start begins a separate run once", async () => {
  let runs = 0;
  const other = task({ name: "other", run: (_, ctx) => ctx.step("s", () => ++runs) });
  const { runtime } = await runOnce(
    job(async (_, ctx) => [await ctx.start("kid", other, null), await ctx.waitFor("go")]),
  );
  await runtime.signal("run", "go");
  await runtime.drain();
  expect((await runtime.runs()).map(({ id, status }) => [id, status])).toEqual([
    ["run", "done"],
    ["run/kid", "done"],
  ]);
  expect(runs).toBe(1);
});

test("shared values lose no update among many runs, and set respects a version", async () => {
  const adding = job((_, ctx) => ctx.shared.update("add", "total", (total = 0) => total + 1));
  const runtime = await rig().deploy([adding]);
  const outcomes = await Promise.all(Array.from({ length: 40 }, () => runtime.run(adding, null)));
  expect(new Set(outcomes.map(({ output }) => output)).size).toBe(40);
  const stale = task({
    name: "stale",
    async run(_, ctx) {
      const { value, version } = await ctx.shared.get("read", "total");
      return [
        value,
        await ctx.shared.set("a", "total", 0, { version }),
        await ctx.shared.set("b", "total", 1, { version }),
      ];
    },
  });
  expect((await runtime.run(stale, null)).output).toEqual([40, true, false]);
});

test("continueWith starts a fresh history, and keeps signals that were not used", async () => {
  const summing = job(async (sum, ctx) => {
    const more = await ctx.waitFor("add");
    return more === null ? sum : ctx.continueWith(sum + more);
  });
  const runtime = await rig().deploy([summing], { paused: true });
  await runtime.start(summing, 0, { id: "run" });
  for (const value of [1, 2, 3, null]) await runtime.signal("run", "add", value);
  expect((await runtime.result("run")).output).toBe(6);
});

test("a run that continues on a signal is done until that signal comes", async () => {
  const resting = job(async (seen, ctx) => {
    const next = seen === null ? [] : [...seen, await ctx.waitFor("news")];
    return ctx.continueWith(next, { on: "news", output: next });
  });
  const { runtime, outcome } = await runOnce(resting, null);
  expect(outcome).toMatchObject({ status: "done", output: [] });
  await expect(runtime.signal("run", "other")).rejects.toMatchObject({ code: "RUN_ENDED" });
  await Promise.all([runtime.signal("run", "news", "a"), runtime.signal("run", "news", "b")]);
  expect(await runtime.result("run")).toMatchObject({ status: "done", output: ["a", "b"] });
});

test("a task does not end while an effect that it began is in flight", async () => {
  const [began, finish] = [gate(), gate()];
  const { pay } = payments({
    async run() {
      began.open();
      await finish.opened;
      return { receipt: "r" };
    },
  });
  const racing = job((_, ctx) =>
    Promise.race([ctx.call("pay", pay, { id: "A", cents: 1 }), ctx.step("quick", () => began.opened)]),
  );
  const runtime = await rig().deploy([racing]);
  const running = runtime.run(racing, null, { id: "run" });
  await began.opened;
  await delay(30);
  expect((await runtime.get("run")).status).toBe("running");
  finish.open();
  expect((await running).status).toBe("done");
  expect(await runtime.observations("run")).toMatchObject([{ source: "pay", status: "success" }]);
});

test("follow gives every event once, across a wait", async () => {
  const { runtime } = await runOnce(job((_, ctx) => ctx.waitFor("go")));
  const seen = [];
  for await (const event of runtime.follow("run")) {
    seen.push(event.seq);
    if (event.type === "run.suspended") await runtime.signal("run", "go");
  }
  expect(seen).toEqual((await runtime.events("run")).map(({ seq }) => seq));
});

test("a step that fails before it is awaited can still be caught", async () => {
  const both = job(async (_, ctx) => {
    const [a, b] = [ctx.step("a", () => delay(20)), ctx.step("b", () => Promise.reject(new Error("no")))];
    await a;
    return b.catch(({ message }) => message);
  });
  expect((await runOnce(both)).outcome.output).toBe("no");
});

test.each([0, 5])("ctx is refused inside a step, %i ms into it", async (ms) => {
  const inner = (ctx) => ctx.ask("q", { summary: "?" });
  const { outcome } = await runOnce(
    job((_, ctx) => ctx.step("outer", () => (ms ? delay(ms).then(() => inner(ctx)) : inner(ctx)))),
  );
  expect(outcome).toMatchObject({ status: "failed", detail: expect.stringContaining("inside a step") });
});

const child = task({ name: "child", run: (_, ctx) => ctx.waitFor("go") });
const startChild = (_, ctx) => ctx.start("kid", child, null);

test.each([
  job(startChild, { starts: [child] }),
  loop({ name: "job", maker: () => 1, checkers: [pass], starts: [child], act: startChild }),
])("the runs that a $kind starts resume with it after a restart", async (parent) => {
  const runtime = await (await runOnce(parent)).deploy([parent]);
  await runtime.signal("run/kid", "go", "went");
  await runtime.drain();
  expect((await runtime.get("run/kid")).result).toBe("went");
});

test.each([
  ["1h", "answered"],
  ["3h", "slept"],
])(
  "a race that was settled while nothing executed goes by the clock: an answer after %s is %s",
  async (after, winner) => {
    const racing = job((_, ctx) =>
      Promise.race([
        ctx.sleep("nap", "2h").then(() => "slept"),
        ctx.ask("q", { summary: "?" }).then(({ status }) => status),
      ]),
    );
    const { outcome, deploy, clock } = await runOnce(racing);
    const door = await deploy([]);
    clock.advance(after);
    await door.answer(outcome.requests[0].id, { note: "here" });
    clock.advance("1d");
    expect((await (await deploy([racing])).result("run")).output).toBe(winner);
  },
);

describe("a retry does not go back past a failure that led to an effect", () => {
  const flaky = (name, log, more = {}) =>
    tool({
      name,
      effect: "idempotent",
      run: (input) => (log.down ? Promise.reject(new ToolFailure("Down.")) : log.push([name, input])),
      ...more,
    });

  test("so a fallback that paid is not joined by the first choice", async () => {
    const log = Object.assign([], { down: true });
    const wallet = flaky("wallet", log, { run: () => log.push("wallet"), postconditions: { sound: () => !log.down } });
    const main = task({
      name: "main",
      run: (_, ctx) =>
        ctx.try("card", flaky("card", log), 1).then(({ output }) => output ?? ctx.call("wallet", wallet, 1)),
    });
    const { runtime } = await runOnce(main);
    log.down = false;
    await runtime.retry("run");
    expect([(await runtime.result("run")).status, [...log]]).toEqual(["done", ["wallet"]]);
  });

  test("so a call keeps the default that it was given", async () => {
    const log = Object.assign([], { down: true });
    const main = task({
      name: "main",
      run: async (_, ctx) =>
        ctx.call(
          "pay",
          flaky("pay", log),
          (await ctx.try("rate", flaky("rate", log, { effect: "read" }), 0)).output ?? "default",
        ),
    });
    const { runtime } = await runOnce(main);
    log.down = false;
    await runtime.retry("run");
    expect([(await runtime.result("run")).status, [...log]]).toEqual(["done", [["pay", "default"]]]);
  });
});

test("a call whose arguments were refused can be retried with mended code", async () => {
  const { pay, paid } = payments();
  const release = (cents) => task({ name: "main", run: (_, ctx) => ctx.call("pay", pay, { id: "a", cents }) });
  const runtime = await (await runOnce(release(-1))).deploy([release(1)]);
  await runtime.retry("run");
  expect([(await runtime.result("run")).status, paid.length]).toEqual(["done", 1]);
});
