import fc from "fast-check";
import { graph, task, tool, versioned } from "loopwright";
import { approval, diff, fanOut } from "loopwright/graph";
import { expect, test } from "vitest";
import { z } from "zod";
import { Price } from "../../examples/versions.js";
import { runOnce } from "../support/rig.js";

const Old = z.object({ yuan: z.number() });
const NOW = { fen: 150, currency: "CNY" };

test("a run that waited through a release reads its input, steps, tasks, tools, signals and answers in the new shape", async () => {
  const release = (schema, made) => {
    const [read, inner] = [
      tool({ name: "read", effect: "read", output: schema, run: () => made }),
      task({ name: "inner", output: schema, run: () => made }),
    ];
    return task({
      name: "main",
      input: schema,
      run: async (input, ctx) => [
        input,
        await ctx.step("step", () => made, { schema }),
        await ctx.call("tool", read, null),
        await ctx.call("task", inner, null),
        (await ctx.call("each", fanOut(inner), [0])).outputs[0],
        await ctx.waitFor("used", { schema }),
        (await ctx.ask("answered before", { summary: "?", schema })).value,
        (await ctx.ask("asked before", { summary: "?", schema })).value,
        await ctx.waitFor("kept", { schema }),
        await ctx.waitFor("sent after", { schema }),
      ],
    });
  };
  const old = { yuan: 1.5 };
  let { runtime, deploy } = await runOnce(release(Old, old), old);
  for (const name of ["used", "kept"]) await runtime.signal("run", name, old);
  await runtime.answer((await runtime.result("run")).requests[0].id, { value: old });
  const [open] = (await runtime.result("run")).requests;
  const main = release(Price, "never asked for");
  runtime = await deploy([main]);
  await runtime.answer(open.id, { value: old });
  await runtime.signal("run", "sent after", NOW);
  expect((await runtime.run(main, NOW, { id: "run" })).output).toEqual(Array(10).fill(NOW));
  expect((await runtime.events("run"))[0].payload).toEqual(old);
});

test("a call that awaits approval is the same call in the new shape, with its edit, its key and its undo", async () => {
  const log = [];
  const release = (schema) =>
    graph({
      name: "main",
      input: schema,
      nodes: {
        pay: tool({
          name: "pay",
          input: schema,
          output: schema,
          effect: "idempotent",
          key: () => "order",
          approval: true,
          run: (price) => log.push(price) && price,
          undo: ({ input, output }) => log.push(["undo", input, output]),
        }),
      },
    });
  const edited = { fen: 200, currency: "CNY" };
  for (const paysBefore of [false, true]) {
    log.length = 0;
    let { runtime, outcome, deploy } = await runOnce(release(Old), { yuan: 1.5 });
    if (!paysBefore) runtime = await deploy([]);
    await runtime.approve(outcome.requests[0].id, { set: { yuan: 2 } });
    if (paysBefore) await runtime.result("run");
    const main = release(Price);
    runtime = await deploy([main]);
    await runtime.result("run");
    expect((await runtime.run(main, edited)).output).toEqual(edited);
    await runtime.rollback("run");
    await runtime.result("run");
    expect(log).toEqual([paysBefore ? { yuan: 2 } : edited, ["undo", edited, edited]]);
  }
});

test("what an approval passed on, and the calls that an invariant reads, are in the new shape", async () => {
  const release = (schema, invariants) =>
    graph({
      name: "main",
      nodes: {
        price: tool({ name: "price", effect: "read", output: schema, run: () => ({ yuan: 1.5 }) }),
        first: approval({ name: "first", input: schema, summary: "?" }),
        second: approval({ name: "second", summary: "?" }),
      },
      edges: [
        { from: "price", to: "first" },
        { from: "first", to: "second" },
      ],
      invariants,
    });
  let { runtime, outcome, deploy } = await runOnce(release(Old));
  await runtime.approve(outcome.requests[0].id);
  outcome = await runtime.result("run");
  runtime = await deploy([
    release(Price, { "in fen": ({ calls }) => calls.every(({ output }) => output.fen === 150) }),
  ]);
  await runtime.approve(outcome.requests[0].id);
  expect((await runtime.result("run")).output).toEqual(NOW);
});

test("a value is migrated once, also across laps", async () => {
  const Count = versioned(z.number(), { version: 2, migrate: { 2: (n) => n * 100 } });
  const release = (input) =>
    task({ name: "main", input, run: async (n, ctx) => ((await ctx.waitFor("go")) ? ctx.continueWith(n + 1) : n) });
  const runtime = await (await runOnce(release(z.number()), 1)).deploy([release(Count)]);
  for (const go of [true, true, false]) await runtime.signal("run", "go", go);
  expect((await runtime.result("run")).output).toBe(102);
});

test("a migration that fails, or code older than the value, escalates and loses nothing", async () => {
  const release = (schema) =>
    task({ name: "main", run: async (_, ctx) => [await ctx.step("n", () => 1, { schema }), await ctx.waitFor("go")] });
  const at = (version, third) =>
    versioned(z.number(), { version, migrate: { 2: (n) => n, ...(third && { 3: third }) } });
  const { deploy } = await runOnce(release(at(2)));
  await (await deploy([])).signal("run", "go", "went");
  for (const [schema, why] of [
    [z.number(), "it has version 2, and its schema only version 1"],
    [at(3, () => {}), "the migration to version 3 failed: It returned nothing."],
  ])
    expect(await (await deploy([release(schema)])).result("run")).toMatchObject({
      reason: "changed_code",
      detail: expect.stringContaining(why),
    });
  expect((await (await deploy([release(at(3, (n) => n + 1))])).result("run")).output).toEqual([2, "went"]);
});

test("a version needs every migration up to it, and no other", () => {
  expect(() => versioned(Old, { version: 3, migrate: { 3: (x) => x } })).toThrow("migrate[2] must be a function");
  expect(() => versioned(Old, { version: 2, migrate: { 1: (x) => x, 2: (x) => x } })).toThrow(
    "migrate[1] would never run",
  );
});

test("each change to a run's state has a lasting id and a diff against the node's visit before", async () => {
  const flow = graph({
    name: "flow",
    nodes: { draft: ({ n }) => ({ n: n + 1, title: "same" }) },
    edges: [{ from: "draft", to: "draft", when: ({ visits }) => visits.draft < 2, max: 1 }],
    result: () => "over",
  });
  const { runtime, deploy } = await runOnce(flow, { n: 0 });
  const changes = await runtime.changes("run");
  expect(changes.map(({ name, step, diff }) => [name, step, diff])).toEqual([
    ["$input", "", [{ path: "", after: { n: 0 } }]],
    ["draft", "draft", [{ path: "", after: { n: 1, title: "same" } }]],
    ["draft", "draft 2", [{ path: "/n", before: 1, after: 2 }]],
    ["$result", "", [{ path: "", after: "over" }]],
  ]);
  expect([new Set(changes.map(({ id }) => id)).size, await (await deploy([])).changes("run")]).toEqual([4, changes]);
});

test("applying a diff to one value gives the other", () => {
  const json = fc
    .jsonValue({ maxDepth: 3, stringUnit: fc.constantFrom("a", "/", "~", "0") })
    .map((value) => JSON.parse(JSON.stringify(value)));
  const property = fc.property(json, json, (before, after) => {
    const box = { root: structuredClone(before) };
    for (const difference of diff(before, after)) {
      const keys = `root${difference.path}`.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
      const last = keys.pop();
      const holder = keys.reduce((inner, key) => inner[key], box);
      if ("after" in difference) holder[last] = difference.after;
      else if (Array.isArray(holder)) holder.length = Math.min(holder.length, Number(last));
      else delete holder[last];
    }
    expect(box.root).toEqual(after);
  });
  fc.assert(property, { seed: 2026, numRuns: 500 });
});
