import { existsSync, writeFileSync } from "node:fs";
import { agent, graph, loop, pass, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { payments, runOnce } from "../support/rig.js";

const KINDS = {
  task: (more) => task({ name: "it", run: () => "out", ...more }),
  tool: (more) => tool({ name: "it", effect: "read", run: () => "out", ...more }),
  agent: (more) => agent({ name: "it", model: scriptedModel([{ text: "out" }]), ...more }),
  loop: (more) => loop({ name: "it", maker: () => "out", checkers: [() => pass()], ...more }),
  graph: (more) => graph({ name: "it", nodes: { only: () => "out" }, ...more }),
};

describe.each(Object.entries(KINDS))("on a %s", (_, make) => {
  test("a precondition or postcondition that does not hold fails it by name", async () => {
    const conditions = {
      preconditions: { "it is asked nicely": ({ input }) => input !== "rude" },
      postconditions: { "it echoes": ({ input, output }) => input === output },
    };
    const detailFor = async (input) => (await runOnce(make(conditions), input)).outcome.detail;
    expect(await detailFor("rude")).toBe('A precondition of it does not hold: "it is asked nicely".');
    expect(await detailFor("in")).toBe('A postcondition of it does not hold: "it echoes".');
    expect(await detailFor("out")).toBeNull();
  });

  test("a broken invariant keeps it from ending until a person has ruled, across a restart", async () => {
    const it = make({ invariants: { "it is long": ({ output }) => output.length > 3 } });
    const { outcome, deploy } = await runOnce(it, "in");
    expect([outcome.status, outcome.reason, outcome.requests[0].data.read]).toEqual([
      "escalated",
      "invariant",
      { output: "out" },
    ]);
    const runtime = await deploy([it]);
    await runtime.signal("run", "anything");
    expect((await runtime.result("run")).requests.map(({ id }) => id)).toEqual([outcome.requests[0].id]);
    await runtime.answer(outcome.requests[0].id);
    expect((await runtime.result("run")).output).toBe("out");
  });

  test("rejecting it ends the run, though its work was finished", async () => {
    const { outcome, runtime } = await runOnce(
      make({ invariants: { never: ({ output }) => output === undefined } }),
      "in",
    );
    await runtime.reject(outcome.requests[0].id);
    expect(await runtime.result("run")).toMatchObject({ status: "rejected", reason: "invariant" });
  });
});

test("only true is a yes", async () => {
  const { outcome } = await runOnce(
    KINDS.task({ preconditions: { late: async () => true, broken: ({ input }) => input.a.b } }),
    {},
  );
  expect(outcome.detail).toMatch(/"late" \(it gave a promise.*"broken" \(it threw: /);
  expect(() => KINDS.task({ invariants: [() => true] })).toThrow("a function for each sentence");
});

test("a tool's precondition binds an approver's edit, and an effect that breaks its postcondition is undone", async () => {
  const undone = [];
  const { pay, paid } = payments({
    approval: true,
    preconditions: { small: ({ input }) => input.cents < 10 },
    postconditions: { never: () => false },
    undo: ({ output }) => undone.push(output.receipt),
  });
  for (const [cents, reason] of [
    [50, "precondition"],
    [5, "postcondition"],
  ]) {
    const { outcome, runtime } = await runOnce(pay, { id: "a", cents: 1 });
    await runtime.approve(outcome.requests[0].id, { set: { cents } });
    expect((await runtime.result("run")).reason).toBe(reason);
  }
  expect([paid.length, undone]).toEqual([1, ["receipt 1"]]);
});

test("a precondition that a deploy tightens does not stop a task that has begun", async () => {
  const release = (ok) => task({ name: "main", preconditions: { ok: () => ok }, run: (_, ctx) => ctx.waitFor("go") });
  const runtime = await (await runOnce(release(true))).deploy([release(false)]);
  await runtime.signal("run", "go", 1);
  expect((await runtime.result("run")).output).toBe(1);
});

test("in safe mode no branch writes, by a tool, a shared value or a new run, while reads go on", async () => {
  const { pay, paid } = payments();
  const reads = [];
  const side = task({ name: "side", run: () => 0 });
  const guarded = task({
    name: "guarded",
    invariants: { "the balance is not negative": ({ outputs }) => outputs.balance.cents >= 0 },
    run: (_, ctx) => ctx.step("balance", () => ({ cents: -1 })),
  });
  const main = task({
    name: "main",
    starts: [side],
    run: (_, ctx) =>
      Promise.all([
        ctx.call("guarded", guarded, null),
        ctx
          .sleep("later", "1s")
          .then(() =>
            Promise.all([
              ctx.call("pay", pay, { id: "a", cents: 1 }),
              ctx.shared.set("set", "k", 1),
              ctx.start("start", side, null),
              ctx.step("read", () => reads.push(1)),
            ]),
          ),
      ]),
  });
  const { runtime, outcome } = await runOnce(main);
  const writes = async () => [paid.length, (await runtime.shared.get("k")).version, (await runtime.runs()).length - 1];
  expect([outcome.reason, reads, await writes()]).toEqual(["invariant", [1], [0, 0, 0]]);
  await runtime.answer(outcome.requests[0].id);
  expect([(await runtime.result("run")).status, await writes()]).toEqual(["done", [1, 1, 1]]);
});

test("an invariant sees calls at any depth, a go-ahead covers only the values shown, and a rejection undoes", async () => {
  const undone = [];
  const { pay, paid } = payments({ undo: ({ input }) => undone.push(input.id) });
  const inner = task({
    name: "inner",
    async run(_, ctx) {
      for (const id of "abcd") {
        await ctx.call(id, pay, { id, cents: 60 });
        await ctx.step(`after ${id}`, () => id);
      }
    },
  });
  const invariants = {
    "at most 100 is paid": ({ calls }) => calls.reduce((sum, { input }) => sum + input.cents, 0) <= 100,
  };
  let { runtime, outcome } = await runOnce(graph({ name: "main", nodes: { inner }, invariants }));
  expect(paid).toHaveLength(2);
  await runtime.answer(outcome.requests[0].id);
  outcome = await runtime.result("run");
  expect([outcome.reason, paid.length]).toEqual(["invariant", 3]);
  await runtime.reject(outcome.requests[0].id);
  expect([(await runtime.result("run")).status, paid.length, undone]).toEqual(["rejected", 3, ["c", "b", "a"]]);
});

test("a retry checks again, so it helps only once the code is mended", async () => {
  const release = (most) => KINDS.graph({ invariants: { short: ({ outputs }) => outputs.only.length <= most } });
  let { runtime, deploy } = await runOnce(release(1));
  await runtime.retry("run");
  expect((await runtime.result("run")).reason).toBe("invariant");
  runtime = await deploy([release(9)]);
  await runtime.retry("run");
  expect((await runtime.result("run")).output).toBe("out");
});

test("safe mode lasts until a person rules, even if later steps make the invariant hold again", async () => {
  const main = task({
    name: "main",
    invariants: { balanced: ({ outputs }) => (outputs.debit ?? 0) === (outputs.credit ?? 0) },
    run: async (_, ctx) => [await ctx.step("debit", () => 5), await ctx.step("credit", () => 5)],
  });
  const runtime = await (await runOnce(main)).deploy([main]);
  await runtime.signal("run", "anything");
  expect((await runtime.result("run")).reason).toBe("invariant");
});

test("an invariant gets the input as the code does: with defaults, dates and an approver's edit", async () => {
  const input = z.object({ cents: z.number(), day: z.coerce.date().default(new Date(0)) });
  const invariants = { small: ({ input }) => input.day.getTime() === 0 && input.cents <= 100 };
  expect((await runOnce(KINDS.task({ input, invariants }), { cents: 1 })).outcome.status).toBe("done");
  for (const [cents, status] of [
    [60, "done"],
    [5000, "escalated"],
  ]) {
    const { runtime, outcome } = await runOnce(KINDS.tool({ input, invariants, approval: true }), { cents: 50 });
    await runtime.approve(outcome.requests[0].id, { set: { cents } });
    expect((await runtime.result("run")).status).toBe(status);
  }
});

test("rejecting one of two broken invariants ends the run", async () => {
  const { runtime, outcome } = await runOnce(KINDS.task({ invariants: { a: () => false, b: () => false } }));
  await runtime.reject(outcome.requests[1].id);
  expect([(await runtime.result("run")).status, await runtime.requests()]).toEqual(["rejected", []]);
});

test("a retry after a broken postcondition checks the effect's result again, and does not repeat it", async () => {
  let holds = false;
  const { pay, paid } = payments({ postconditions: { holds: () => holds } });
  const { runtime } = await runOnce(pay, { id: "a", cents: 1 });
  holds = true;
  await runtime.retry("run");
  expect([(await runtime.result("run")).output, paid.length]).toEqual([{ receipt: "receipt 1" }, 1]);
});

test("a change to the workspace that breaks its postcondition is not kept", async () => {
  const path = ({ workspace }) => workspace.resolve("note.txt");
  const postconditions = { never: () => false };
  const write = tool({
    name: "write",
    effect: "workspace",
    postconditions,
    run: (_, call) => writeFileSync(path(call), "bad"),
  });
  const look = tool({ name: "look", effect: "read", workspace: "read", run: (_, call) => existsSync(path(call)) });
  const main = task({
    name: "main",
    run: (_, ctx) => ctx.try("write", write, null).then(() => ctx.call("look", look, null)),
  });
  expect((await runOnce(main)).outcome.output).toBe(false);
});
