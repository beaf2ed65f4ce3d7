import { join } from "node:path";
import fc from "fast-check";
import { graph, ToolFailure, tool } from "loopwright";
import { fanOut } from "loopwright/graph";
import { expect, test } from "vitest";
import { boot, newWorld } from "../support/crashes.js";
import { scratch } from "../support/rig.js";

const KINDS = ["effect", "effect", "function", "approval", "fan-out", "cycle", "failure"];
const nodeShape = fc.record({
  kind: fc.constantFrom(...KINDS),
  // Each is an edge from an earlier node, with whether its condition holds.
  from: fc.array(
    fc.record({ node: fc.nat(), holds: fc.constantFrom(true, true, true, false), catches: fc.boolean() }),
    { minLength: 1, maxLength: 3 },
  ),
  join: fc.constantFrom("all", "all", "any", { atLeast: 1, wait: true }),
  back: fc.option(fc.nat(), { freq: 2 }),
});
const shapes = fc.array(nodeShape, { minLength: 2, maxLength: 7, size: "max" });
const crashes = fc.uniqueArray(fc.integer({ min: 1, max: 70 }), { minLength: 1, maxLength: 6 });

const edgesInto = (shape, index) =>
  index === 0 ? [] : shape[index].from.map((edge) => ({ ...edge, node: edge.node % index }));

/** With `races`, it also has joins that drop branches and edges back across joins, whose results depend on timing. */
function definition(shape, races, outage = undefined) {
  return (world, perform) => {
    const look = (key) =>
      world.effects.some((effect) => effect.key === key) ? { status: "happened", output: 1 } : { status: "absent" };
    const effect = (more = {}) =>
      tool({
        name: "effect",
        effect: "idempotent",
        async run(name, { key }) {
          for (let pause = world.random() * 3; pause > 1; pause--) await new Promise(setImmediate);
          return perform(name, key).then(() => 1);
        },
        confirm: (_, { key }) => look(key),
        undo: { run: ({ key }, call) => perform(`undo ${key}`, call.key), confirm: (_, { key }) => look(key) },
        ...(outage && { undo: undefined }),
        ...more,
      });
    const refuse = () => Promise.reject(new ToolFailure("refused"));
    const flaky = tool({
      name: "flaky",
      effect: "read",
      run: () => new Promise(setImmediate).then(() => outage.over || refuse()),
    });
    const works = {
      effect: () => effect(),
      function: () => () => 1,
      approval: () => effect({ approval: true }),
      failure: () => (outage ? fanOut(flaky, { concurrency: 2, join: { atLeast: 2 } }) : effect({ run: refuse })),
      "fan-out": () => fanOut(effect(), { concurrency: 2 }),
      cycle: () =>
        graph({
          name: "cycle",
          nodes: { again: { task: effect(), input: ({ input, visits }) => `${input}.${visits.again}` } },
          edges: [{ from: "again", to: "again", when: ({ visits }) => visits.again < 2, max: 1 }],
        }),
    };
    const nodes = shape.map(({ kind, join }, index) => {
      const input = () =>
        kind === "fan-out" || (outage && kind === "failure")
          ? [1, 2, 3].map((item) => `n${index}.${item}`)
          : `n${index}`;
      return [`n${index}`, { task: works[kind](), input, join: races && index > 0 ? join : undefined, concurrency: 1 }];
    });
    const edges = shape.flatMap(({ back }, index) => [
      ...edgesInto(shape, index).map(({ node, holds, catches }) => ({
        from: `n${node}`,
        to: `n${index}`,
        on: catches ? ["done", "failed"] : "done",
        when: () => holds,
      })),
      ...(races && back !== null
        ? [{ from: `n${index}`, to: `n${back % (index + 1)}`, when: ({ visits }) => visits[`n${index}`] < 2, max: 1 }]
        : []),
    ]);
    return [graph({ name: "main", nodes: Object.fromEntries(nodes), edges, result: ({ visits }) => visits })];
  };
}

async function simulate(folder, define, crashAt, outage = undefined) {
  const world = newWorld(crashAt.length);
  const attend = async ({ runtime, main }) => {
    await runtime.start(main, null, { id: "main" });
    for (;;) {
      const run = await runtime.result("main");
      if (run.status === "failed" && outage && !outage.over) {
        outage.over = true;
        await runtime.retry("main");
      } else if (run.requests.length === 0) return run;
      else {
        expect(
          run.requests.map(({ reason }) => reason),
          run.detail,
        ).not.toContain("changed_code");
        await runtime.approve(run.requests[0].id);
      }
    }
  };
  for (;;) {
    const life = await boot(world, folder, crashAt, define);
    const run = await Promise.race([attend(life), life.crashed]);
    const events = run === "crashed" ? [] : await life.runtime.events("main");
    await life.bury();
    if (run === "crashed") continue;
    const done = world.effects.filter(({ name }) => !name.startsWith("undo"));
    const undone = world.effects.filter(({ name }) => name.startsWith("undo")).map(({ name }) => name.slice(5));
    const keys = new Map(events.filter(({ key }) => key).map(({ path, key }) => [path, key]));
    const recorded = events.filter(
      ({ type, source, status }) => type === "step.ended" && source === "effect" && status === "done",
    );
    const order = recorded.filter(({ kind }) => kind === "tool").map(({ path }) => keys.get(path));
    expect([world.faults, new Set(world.effects.map(({ key }) => key)).size]).toEqual([[], world.effects.length]);
    expect(done.map(({ key }) => key).sort()).toEqual(order.toSorted());
    expect(undone).toEqual(run.status === "done" || outage ? [] : order.toReversed());
    return {
      status: run.status,
      reason: run.reason,
      result: run.result,
      effects: run.status === "done" ? done.map(({ name }) => name).sort() : [],
    };
  }
}

/** What must come of a graph with no races, worked out one node at a time. */
function expected(shape) {
  const ran = [];
  const taken = (index) =>
    edgesInto(shape, index).filter(
      ({ node, holds, catches }) => ran[node] && holds && (catches || shape[node].kind !== "failure"),
    );
  for (const index of shape.keys()) ran[index] = index === 0 || taken(index).length > 0;
  const isCaught = (index) => shape.some((_, to) => taken(to).some(({ node }) => node === index));
  if (shape.some(({ kind }, index) => ran[index] && kind === "failure" && !isCaught(index)))
    return { status: "failed", reason: "tool_failed", result: null, effects: [] };
  const tails = { effect: [""], approval: [""], "fan-out": [".1", ".2", ".3"], cycle: [".1", ".2"] };
  return {
    status: "done",
    reason: null,
    result: Object.fromEntries(shape.map((_, index) => [`n${index}`, Number(ran[index])])),
    effects: shape.flatMap(({ kind }, index) =>
      ran[index] ? (tails[kind] ?? []).map((tail) => `n${index}${tail}`) : [],
    ),
  };
}

const runs = { seed: 2026, numRuns: 80, endOnFailure: true };

test("a random graph that crashes at random boundaries ends as one that does not, with each effect and undo once", async () => {
  const root = scratch();
  let count = 0;
  const property = fc.asyncProperty(shapes, crashes, async (shape, crashAt) => {
    const whole = await simulate(join(root, String(count++)), definition(shape, false), []);
    expect(whole).toEqual(expected(shape));
    expect(await simulate(join(root, String(count++)), definition(shape, false), crashAt)).toEqual(whole);
  });
  await fc.assert(property, runs);
});

test("with races and tangled cycles it still ends, matches its history, and has each effect and undo once", async () => {
  const root = scratch();
  let count = 0;
  const property = fc.asyncProperty(shapes, crashes, async (shape, crashAt) => {
    const { reason } = await simulate(join(root, String(count++)), definition(shape, true), crashAt);
    expect([null, "tool_failed", "join_short"]).toContain(reason);
  });
  await fc.assert(property, runs);
});

test("a retry after an outage matches its history through later waits and crashes, and repeats no effect", async () => {
  const root = scratch();
  let [count, retried] = [0, 0];
  const property = fc.asyncProperty(shapes, crashes, async (shape, crashAt) => {
    const outage = { over: false };
    const { reason } = await simulate(join(root, String(count++)), definition(shape, true, outage), crashAt, outage);
    expect([null, "join_short"]).toContain(reason);
    if (outage.over) retried++;
  });
  await fc.assert(property, runs);
  expect(retried).toBeGreaterThan(5);
});
