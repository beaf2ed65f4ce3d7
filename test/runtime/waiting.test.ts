import { open, task, tool } from "loopwright";
import { expect, test } from "vitest";
import { z } from "zod";
import { gate, payments, rig, runOnce, scratch } from "../support/rig.js";

const job = (run, more = {}) => task({ name: "job", run, ...more });

test("a long sleep holds nothing, survives a restart and ends on time", async () => {
  const sleeper = job((_, ctx) => ctx.sleep("nap", "2d"));
  const { outcome, clock, deploy } = await runOnce(sleeper);
  expect(outcome).toMatchObject({ status: "waiting", reason: "timer", wakeAt: clock.now() + 2 * 86_400_000 });
  clock.advance("47h");
  const runtime = await deploy([sleeper]);
  expect((await runtime.result("run")).status).toBe("waiting");
  clock.advance("1h");
  expect((await runtime.result("run")).status).toBe("done");
});

test("short sleeps are sat out on the real clock, and a long history is not replayed for each", async () => {
  let slices = 0;
  const sleeper = job(async (_, ctx) => {
    slices++;
    for (let index = 0; index < 120; index++) await ctx.sleep(`nap ${index}`, "3ms");
  });
  const runtime = await open({ store: scratch() });
  expect((await runtime.run(sleeper, null)).status).toBe("done");
  await runtime.close();
  expect(slices).toBeLessThanOrEqual(51);
});

test("A6: a wait inside try and catch still waits", async () => {
  const { pay } = payments({ approval: true });
  const reached = [];
  const guarded = job(async (_, ctx) => {
    try {
      await ctx.call("pay", pay, { id: "A", cents: 1 });
    } catch {
      reached.push("catch");
    } finally {
      reached.push("finally");
    }
  });
  expect((await runOnce(guarded)).outcome).toMatchObject({ status: "waiting", reason: "approval" });
  expect(reached).toEqual([]);
});

test("early signals are kept, each goes to one waiter, and a repeated key is ignored", async () => {
  const two = job((_, ctx) => Promise.all(["a", "b"].map((name) => ctx.waitFor(name, { signal: "n" }))));
  const runtime = await rig().deploy([two], { paused: true });
  await runtime.start(two, null, { id: "run" });
  const sent = [];
  for (const [value, key] of [
    [1, "x"],
    [9, "x"],
    [2, "y"],
  ])
    sent.push(await runtime.signal("run", "n", value, { key }));
  expect(sent).toEqual([true, false, true]);
  expect((await runtime.result("run")).output).toEqual([1, 2]);
});

test("a signal that does not fit is dropped on the record, and a timeout gives undefined", async () => {
  const picky = job(async (_, ctx) => (await ctx.waitFor("n", { schema: z.number(), timeout: "1h" })) ?? "timed out");
  const { runtime, clock } = await runOnce(picky);
  await runtime.signal("run", "n", "seven");
  expect((await runtime.result("run")).reason).toBe("signal");
  expect((await runtime.events("run")).find(({ type }) => type === "signal.dropped").why).toContain("expected number");
  clock.advance("1h");
  expect((await runtime.result("run")).output).toBe("timed out");
});

const Age = z.object({ age: z.number().int() }).refine(({ age }) => age !== 13, "not 13");
const asking = (more = {}) => job((_, ctx) => ctx.ask("age", { summary: "How old?", schema: Age, ...more }));

test("an answer is checked at the door without the code, and again by the code", async () => {
  const { outcome, deploy } = await runOnce(asking());
  expect(outcome).toMatchObject({ status: "escalated", reason: "needs_input", requests: [{ kind: "question" }] });
  const door = await deploy([]);
  const { id } = outcome.requests[0];
  await expect(door.answer(id, { value: { age: "x" } })).rejects.toThrow(/age: .*expected number/);
  await expect(door.answer(id, { value: { age: 1, agee: 2 } })).rejects.toThrow(/no field "agee"/);
  await door.answer(id, { value: { age: 13 } });
  const runtime = await deploy([asking()]);
  const [again] = (await runtime.result("run")).requests;
  expect(again.summary).toContain("not 13");
  await runtime.answer(again.id, { value: { age: 14 }, by: "clerk", note: "checked" });
  expect((await runtime.result("run")).output).toEqual({
    status: "answered",
    value: { age: 14 },
    by: "clerk",
    note: "checked",
  });
});

test("a question that loses to a signal or to time is withdrawn", async () => {
  const raced = await runOnce(asking({ unless: "news" }));
  await raced.runtime.signal("run", "news", 5);
  await expect(raced.runtime.answer(raced.outcome.requests[0].id, { value: { age: 1 } })).rejects.toMatchObject({
    code: "REQUEST_WITHDRAWN",
  });
  expect((await raced.runtime.result("run")).output).toEqual({ status: "signal", signal: { name: "news", value: 5 } });

  const timed = await runOnce(asking({ timeout: "1d" }));
  timed.clock.advance("1d");
  expect((await timed.runtime.result("run")).output).toEqual({ status: "timeout" });
  expect(await timed.runtime.requests()).toEqual([]);
});

test("a signal beats an approval that was given but not yet acted on, through nested tasks", async () => {
  const { pay, paid } = payments({ approval: true });
  const child = task({ name: "child", run: (_, ctx) => ctx.call("pay", pay, { id: "A", cents: 1 }) });
  const outer = job((_, ctx) => ctx.try("child", child, null, { unless: "news" }));
  const { outcome, deploy } = await runOnce(outer);
  const runtime = await deploy([outer], { paused: true });
  await runtime.approve(outcome.requests[0].id);
  await runtime.signal("run", "news", "refunded by hand");
  expect((await runtime.result("run")).output).toMatchObject({
    status: "cancelled",
    signal: { value: "refunded by hand" },
  });
  expect(paid).toEqual([]);
});

test("the loser of a race has its request withdrawn when its task ends", async () => {
  const racing = job((_, ctx) => Promise.race([ctx.ask("q", { summary: "?" }), ctx.sleep("nap", "1h")]));
  const { runtime, clock } = await runOnce(racing);
  clock.advance("1h");
  expect((await runtime.result("run")).status).toBe("done");
  expect(await runtime.requests()).toEqual([]);
});

test("cancel ends a waiting run and withdraws its requests", async () => {
  const { runtime, outcome } = await runOnce(asking());
  await runtime.cancel("run", { by: "ops", note: "duplicate" });
  expect(await runtime.get("run")).toMatchObject({ status: "cancelled", detail: "Cancelled by ops: duplicate" });
  await expect(runtime.approve(outcome.requests[0].id)).rejects.toThrow("the run was cancelled");
  await expect(runtime.cancel("run")).rejects.toMatchObject({ code: "RUN_ENDED" });
});

test("cancel from another process aborts a tool, records what it did and begins nothing more", async () => {
  const began = gate();
  const { pay, paid } = payments();
  const slow = tool({
    name: "slow",
    effect: "unrepeatable",
    run: (_, { signal }) =>
      new Promise((resolve) => {
        signal.addEventListener("abort", () => resolve("finished anyway"));
        began.open();
      }),
  });
  const both = job(async (_, ctx) => [
    await ctx.call("slow", slow, null),
    await ctx.call("pay", pay, { id: "A", cents: 1 }),
  ]);
  const { deploy, store } = rig();
  const runtime = await deploy([both]);
  const running = runtime.run(both, null, { id: "run" });
  await began.opened;
  const other = await open({ store });
  await other.cancel("run");
  await other.close();
  expect((await running).status).toBe("cancelled");
  expect(await runtime.observations("run")).toMatchObject([{ payload: "finished anyway" }]);
  expect(paid).toEqual([]);
});

test("close lets an effect in flight finish, and leaves the run resumable", async () => {
  const [began, finish] = [gate(), gate()];
  const effects = [];
  const act = tool({
    name: "act",
    effect: "unrepeatable",
    async run(n) {
      began.open();
      await finish.opened;
      return effects.push(n);
    },
  });
  const both = job(async (_, ctx) => [await ctx.call("one", act, 1), await ctx.call("two", act, 2)]);
  const { deploy } = rig();
  const first = await deploy([both]);
  const running = first.run(both, null, { id: "run" });
  await began.opened;
  const closing = first.close();
  setTimeout(finish.open, 20);
  await closing;
  expect((await running).status).toBe("queued");
  expect(effects).toEqual([1]);
  await expect(first.runs()).rejects.toMatchObject({ code: "CLOSED" });
  expect((await (await deploy([both])).result("run")).output).toEqual([1, 2]);
});

test("one process executes a task; another enqueues, follows, and takes over", async () => {
  const store = scratch();
  const version = (name) => job((_, ctx) => ctx.step("who", () => name));
  const [a, b] = [version("a"), version("b")];
  const first = await open({ store, tasks: [a] });
  await first.drain();
  const second = await open({ store, tasks: [b] });
  expect((await second.run(b, null)).output).toBe("a");
  await first.close();
  expect((await second.run(b, null)).output).toBe("b");
  await second.close();
});

test("a dry run stops at an effect or takes its preview, and leaves the store alone", async () => {
  const { pay, paid } = payments();
  const { pay: previewed } = payments({ name: "previewed", preview: () => ({ receipt: "none" }) });
  const both = job(async (_, ctx) => {
    ctx.report(await ctx.call("a", previewed, { id: "A", cents: 1 }));
    await ctx.call("b", pay, { id: "B", cents: 2 });
  });
  const { outcome, deploy } = await runOnce(both, null, { dryRun: true });
  expect(outcome).toMatchObject({
    reason: "dry_run",
    result: { receipt: "none" },
    detail: expect.stringContaining('"cents":2'),
  });
  expect(paid).toEqual([]);
  expect(await (await deploy([], { dryRun: false })).runs()).toEqual([]);
});

test("a short timer is sat out while another branch waits for a person, whose answer may have any letters", async () => {
  const schema = z.string().regex(/^\p{L}+$/u);
  const both = task({
    name: "both",
    run: (_, ctx) =>
      Promise.all([
        ctx.ask("ask", { summary: "Name?", schema }),
        ctx.sleep("nap", "2s").then(() => ctx.report("woke")),
      ]),
  });
  const { runtime, outcome } = await runOnce(both);
  expect([outcome.reason, outcome.result]).toEqual(["needs_input", "woke"]);
  await runtime.answer(outcome.requests[0].id, { value: "名字" });
  expect((await runtime.result("run")).output[0].value).toBe("名字");
});
