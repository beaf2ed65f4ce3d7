import { agent, graph, ToolFailure, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import orderFlow, { shop } from "../../examples/order-flow.js";
import { gate, runOnce } from "../support/rig.js";

/** Tools that write what they do, and what they undo, in one log. */
function world() {
  const log = [];
  const make = (name, more = {}) =>
    tool({
      name,
      effect: "idempotent",
      retry: { attempts: 1 },
      run: (input) => `${name} #${log.push(`${name} ${input}`)}`,
      undo: ({ input, output }) => void log.push(`undo ${input}: ${output}`),
      ...more,
    });
  return { log, make };
}
const refuse = () => Promise.reject(new ToolFailure("Refused."));
const inTurn = (tools, last = () => "end") =>
  task({
    name: "main",
    async run(_, ctx) {
      for (const each of tools) await ctx.call(each.name, each, each.name);
      return last(ctx);
    },
  });
const fail = () => {
  throw new Error("Broke.");
};

test("a failed run undoes its effects newest first, and cannot be retried", async () => {
  const { log, make } = world();
  const tools = [make("a"), make("mail", { undo: undefined }), make("b"), make("c", { run: refuse })];
  const { runtime, outcome } = await runOnce(inTurn(tools));
  expect(log).toEqual(["a a", "mail mail", "b b", "undo b: b #3", "undo a: a #1"]);
  expect(outcome).toMatchObject({
    status: "failed",
    reason: "tool_failed",
    undone: ["b", "a"],
    detail: "Refused. Undone: b, a. Not undone: mail.",
  });
  await expect(runtime.retry("run")).rejects.toThrow("was undone");
  await expect(runtime.rollback("run")).rejects.toThrow("It was undone already");
});

test("a failure that is caught, or that has nothing to undo, undoes nothing", async () => {
  const { log, make } = world();
  const caught = await runOnce(inTurn([make("a")], (ctx) => ctx.try("b", make("b", { run: refuse }), 0)));
  expect([caught.outcome.status, log]).toEqual(["done", ["a a"]]);
  const { runtime, outcome } = await runOnce(inTurn([make("b", { run: refuse })]));
  expect(outcome.undone).toBeNull();
  await runtime.retry("run");
});

test("after a restart, a rejection undoes what tools made inside tasks that had ended did, with the arguments as edited", async () => {
  const undone = [];
  const release = () =>
    task({
      name: "main",
      async run(_, ctx) {
        for (const shop of ["north", "south"]) {
          const input = z.object({ n: z.number() });
          const hold = () =>
            tool({
              name: "hold",
              input,
              effect: "idempotent",
              approval: shop === "north",
              run: () => 1,
              undo: (done) => undone.push([shop, done.input.n]),
            });
          await ctx.call(shop, task({ name: "inner", run: (_, inner) => inner.call("hold", hold(), { n: 1 }) }), null);
        }
        await ctx.call("pay", tool({ name: "pay", effect: "idempotent", approval: true, run: fail }), null);
      },
    });
  let { runtime, outcome, deploy } = await runOnce(release());
  await runtime.approve(outcome.requests[0].id, { set: { n: 7 } });
  await runtime.reject((await runtime.result("run")).requests[0].id, { by: "ann" });
  runtime = await deploy([release()]);
  expect(await runtime.result("run")).toMatchObject({
    status: "rejected",
    detail: "Rejected by ann. Undone: hold (2).",
  });
  expect(undone).toEqual([
    ["south", 1],
    ["north", 7],
  ]);
});

test("what an agent called is undone too, without another model call", async () => {
  const { log, make } = world();
  const model = scriptedModel([{ calls: [{ name: "a", input: {} }] }, { text: "Held." }]);
  const helper = agent({ name: "helper", model, tools: [make("a", { undo: () => log.push("undone") })] });
  const { outcome } = await runOnce(inTurn([helper], fail));
  expect([outcome.undone, log.at(-1)]).toEqual([["a"], "undone"]);
});

test("an undo that fails escalates and holds up the older ones, until it works or a person has done it", async () => {
  const { log, make } = world();
  let tries = 0;
  const tools = [
    make("a"),
    make("b", { undo: refuse }),
    make("c", { undo: () => (++tries < 2 ? refuse() : log.push("undo c")) }),
  ];
  let { runtime, outcome, deploy } = await runOnce(inTurn(tools, fail));
  expect([outcome.reason, outcome.requests[0].priority, outcome.requests[0].data.output, log.length]).toEqual([
    "undo_failed",
    "high",
    "c #3",
    3,
  ]);
  runtime = await deploy([inTurn(tools, fail)]);
  await runtime.retry("run");
  outcome = await runtime.result("run");
  expect([outcome.requests[0].data.tool, outcome.undone, (await runtime.check()).changed]).toEqual(["b", ["c"], []]);
  await runtime.answer(outcome.requests[0].id, { value: { undone: true } });
  expect([(await runtime.result("run")).undone, log.slice(3)]).toEqual([
    ["c", "b", "a"],
    ["undo c", "undo a: a #1"],
  ]);
});

test("rejecting that request stops the undo and says what is left, and a rollback takes it up again", async () => {
  const { log, make } = world();
  let works = false;
  const { runtime, outcome } = await runOnce(
    inTurn([make("a"), make("b", { undo: () => works || refuse() }), make("c")], fail),
  );
  await runtime.reject(outcome.requests[0].id, { by: "ann" });
  expect((await runtime.result("run")).detail).toBe(
    "Broke. The undo was stopped. Rejected by ann. Undone: c. Not undone: b, a.",
  );
  works = true;
  await runtime.rollback("run");
  await runtime.result("run");
  await runtime.retry("run");
  expect([(await runtime.result("run")).undone, log.slice(3)]).toEqual([
    ["c", "b", "a"],
    ["undo c: c #3", "undo a: a #1"],
  ]);
});

test("an undo of an unrepeatable effect whose reply is lost is not repeated", async () => {
  let tries = 0;
  const a = world().make("a", { effect: "unrepeatable", retry: { attempts: 3 }, undo: () => fail(tries++) });
  const { runtime, outcome } = await runOnce(inTurn([a], fail));
  expect([outcome.reason, tries]).toEqual(["in_doubt", 1]);
  await runtime.answer(outcome.requests[0].id, { value: { happened: true } });
  expect([(await runtime.result("run")).undone, tries]).toEqual([["a"], 1]);
});

test("a pivot shields itself and what came before from a failure, and not from a rollback", async () => {
  const { log, make } = world();
  const { runtime, outcome } = await runOnce(inTurn([make("a"), make("b", { pivot: true }), make("c")], fail));
  expect(outcome.undone).toEqual(["c"]);
  await runtime.rollback("run", { by: "ann", note: "wrong day" });
  expect(await runtime.result("run")).toMatchObject({
    status: "cancelled",
    reason: "rolled_back",
    detail: "Rolled back by ann: wrong day Undone: c, b, a.",
  });
  expect(log).toHaveLength(6);
});

test.each(["done", "waiting", "cancelled"])(
  "a run that is %s can be rolled back by a process without its code",
  async (status) => {
    const { log, make } = world();
    const main = inTurn(
      [make("a")],
      (ctx) => status === "done" || ctx.ask("ask", { kind: "approval", summary: "OK?" }),
    );
    const { deploy } = await runOnce(main);
    const door = await deploy([]);
    if (status === "cancelled") await door.cancel("run");
    expect([(await door.get("run")).status, log.length]).toEqual([status, 1]);
    await door.rollback("run");
    await door.rollback("run");
    expect(await door.requests()).toEqual([]);
    expect([(await (await deploy([main])).result("run")).reason, log]).toEqual([
      "rolled_back",
      ["a a", "undo a: a #1"],
    ]);
  },
);

test("a rollback lets an effect in flight be recorded, and then undoes it", async () => {
  const { log, make } = world();
  const [began, held] = [gate(), gate()];
  const main = inTurn([make("a", { run: () => held.opened.then(() => "late", began.open()) }), make("b")]);
  const { runtime } = await runOnce(task({ name: "other", run: () => 0 }));
  const running = runtime.run(main, null, { id: "main" });
  await began.opened;
  await runtime.rollback("main");
  held.open();
  expect([(await running).reason, log]).toEqual(["rolled_back", ["undo a: late"]]);
});

test.each([
  ["happened", ["undo b: found", "undo a: a #1"], "rejected"],
  ["absent", ["undo a: a #1"], "rejected"],
  ["unknown", [], "escalated"],
])("an effect left in doubt is looked up first: %s", async (finding, undone, status) => {
  const { log, make } = world();
  let known = "unknown";
  const b = make("b", { run: fail, confirm: () => ({ status: known, output: "found" }) });
  const { runtime, outcome } = await runOnce(inTurn([make("a"), b]));
  known = finding;
  await runtime.reject(outcome.requests[0].id);
  expect([(await runtime.result("run")).status, log.slice(1)]).toEqual([status, undone]);
});

test("a call that lands after it was given up is found when the undo that it blocks is retried", async () => {
  const { log, make } = world();
  let landed = false;
  const pay = make("pay", {
    run: fail,
    confirm: () => (landed ? { status: "happened", output: "late" } : { status: "absent" }),
  });
  expect((await runOnce(inTurn([pay]))).outcome).toMatchObject({ status: "failed", undone: null });
  const hold = make("hold", { undo: () => (log.includes("undo pay: late") ? log.push("released") : refuse()) });
  const { runtime, outcome } = await runOnce(inTurn([hold, pay]));
  landed = true;
  await runtime.retry("run");
  expect([outcome.reason, (await runtime.result("run")).undone]).toEqual(["undo_failed", ["pay", "hold"]]);
});

test("an effect that was not found is named, and a rollback looks for it again", async () => {
  const { log, make } = world();
  let found = { status: "absent" };
  const { runtime, outcome } = await runOnce(inTurn([make("a"), make("b", { run: fail, confirm: () => found })]));
  expect(outcome.detail).toBe("Broke. Undone: a. Not found, and might yet land: b.");
  found = { status: "happened", output: "late" };
  await runtime.rollback("run");
  expect([(await runtime.result("run")).undone, log.at(-1)]).toEqual([["a", "b"], "undo b: late"]);
});

test("a pivot that another run made shields what came before it too", async () => {
  const { make } = world();
  const ship = make("ship", { pivot: true, key: () => "order" });
  const { runtime } = await runOnce(ship, "ship");
  expect(await runtime.run(inTurn([make("charge"), ship], fail), null)).toMatchObject({
    status: "failed",
    undone: null,
  });
});

test("a rollback says that it does not reach an earlier lap", async () => {
  const a = world().make("a");
  const main = task({
    name: "main",
    run: (lap, ctx) => (lap ? ctx.waitFor("x") : ctx.call("a", a, 0).then(() => ctx.continueWith(1))),
  });
  const { runtime } = await runOnce(main, 0);
  await runtime.rollback("run");
  expect((await runtime.result("run")).detail).toContain("continueWith, is not undone");
});

test("a dry run shows the whole undo, and does none of it", async () => {
  const { log, make } = world();
  const main = inTurn([make("a"), make("b")]);
  const { deploy } = await runOnce(main);
  const dry = await deploy([main], { dryRun: true });
  await dry.rollback("run");
  expect([(await dry.result("run")).undone, log.length, (await (await deploy([])).get("run")).status]).toEqual([
    ["b", "a"],
    2,
    "done",
  ]);
});

test("an undo frees its key under a new generation, a run that wants it meanwhile waits, and a reuse is not undone", async () => {
  const keys = [];
  const [began, held] = [gate(), gate()];
  const pay = tool({
    name: "pay",
    effect: "idempotent",
    key: () => "order",
    run: (_, { key }) => keys.push(key),
    undo: () => held.opened.then(() => new Response(), began.open()),
  });
  const main = task({ name: "main", run: (fails, ctx) => ctx.call("pay", pay, 1).then((n) => (fails ? fail() : n)) });
  const { runtime } = await runOnce(main, false);
  expect((await runtime.run(main, true)).undone).toBeNull();
  await runtime.rollback("run");
  await began.opened;
  const waited = gate();
  runtime.watch((event) => event.reason === "pending" && waited.open());
  const second = runtime.run(main, false);
  await waited.opened;
  held.open();
  expect([(await second).output, new Set(keys).size, (await runtime.result("run")).undone]).toEqual([2, 2, ["pay"]]);
});

test("code that has changed still finds an undo by its tool's name in a graph, and otherwise a person is asked", async () => {
  const { log, make } = world();
  const { deploy } = await runOnce(graph({ name: "main", nodes: { a: make("a") } }), "x");
  let runtime = await deploy([task({ name: "main", run: (_, ctx) => ctx.sleep("new", "1d") })]);
  await runtime.rollback("run");
  expect((await runtime.result("run")).detail).toContain("The code of its undo was not found");
  runtime = await deploy([
    graph({ name: "main", nodes: { first: fail, renamed: make("a") }, edges: [{ from: "first", to: "renamed" }] }),
  ]);
  await runtime.retry("run");
  expect([(await runtime.result("run")).reason, log]).toEqual(["rolled_back", ["a x", "undo x: a #1"]]);
});

test("an undo gets the secrets that its call had", async () => {
  const seen = [];
  const a = world().make("a", { run: () => ({ token: "output-secret" }), undo: (done) => seen.push(done) });
  const { runtime } = await runOnce(task({ name: "main", run: (input, ctx) => ctx.call("a", a, input).then(fail) }), {
    password: "input-secret",
  });
  expect(seen[0]).toMatchObject({ input: { password: "input-secret" }, output: { token: "output-secret" } });
  expect(JSON.stringify(await runtime.events("run"))).not.toContain("put-secret");
});

test("an undo on a read, and a rollback with nothing to undo, are refused", async () => {
  expect(() => world().make("a", { effect: "read" })).toThrow("no use for undo");
  await expect((await runOnce(inTurn([]))).runtime.rollback("run")).rejects.toThrow("made no call that has an undo");
});

test("the order example leaves nothing reserved or charged when shipping fails", async () => {
  const order = {
    id: "A",
    address: "",
    lines: [
      { sku: "x", cents: 5 },
      { sku: "y", cents: 6 },
    ],
  };
  expect((await runOnce(orderFlow, order)).outcome.detail).toBe(
    "The carrier needs an address. Undone: charge, reserve (2).",
  );
  expect([shop.reserved.size, shop.charged.size]).toEqual([0, 0]);
  expect((await runOnce(orderFlow, { ...order, address: "here" })).outcome.output).toBe("to here");
  expect([shop.reserved.size, [...shop.charged.values()]]).toEqual([2, [11]]);
});
