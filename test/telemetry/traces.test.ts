import { SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import fc from "fast-check";
import { agent, loop, model, pass, revise, task } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { payments } from "../support/rig.js";
import { treeOf, watched } from "./watching.js";

const CLAIM = { id: "A1", cents: 500 };
const named = (spans, name) => spans.find((span) => span.name === name);

test("an agent's run is one trace in the GenAI conventions, across a restart and an approval", async () => {
  const { pay } = payments({ approval: () => true });
  const script = scriptedModel([
    { calls: [{ name: "pay", input: CLAIM }], usage: { input: 70, output: 9 } },
    { text: "Paid." },
  ]);
  const clerk = agent({ name: "clerk", model: model(script, { price: { input: 1, output: 2 } }), tools: [pay] });
  const { restart, spans } = watched([clerk]);
  const { requests } = await (await restart()).run(clerk, "Pay A1.", { id: "run" });
  const runtime = await restart();
  await runtime.approve(requests[0].id, { by: "mei" });
  await runtime.result("run");
  const all = await spans();
  const chat = `chat ${script.modelId}`;
  expect(treeOf(all)).toEqual(
    expect.arrayContaining(
      [chat, "request approval", "execute_tool pay"].map((name) => `invoke_agent clerk > ${name}`),
    ),
  );
  expect(named(all, chat)).toMatchObject({
    kind: SpanKind.CLIENT,
    traceId: (await runtime.changes("run"))[0].traceId,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "scripted",
      "gen_ai.usage.input_tokens": 70,
      "gen_ai.usage.output_tokens": 9,
      "gen_ai.response.finish_reasons": ["tool_call"],
      "loopwright.usd": 0.000088,
    },
  });
  expect(named(all, "request approval").attributes).toMatchObject({
    "loopwright.request.by": "mei",
    "loopwright.request.decision": "approve",
  });
});

test("each round's verdict is on its span, and a wait of days is within the root", async () => {
  const checkers = [({ work }) => (work === 2 ? pass() : revise("Make it 2."))];
  const act = (_, ctx) => ctx.sleep("cool off", "3d");
  const counting = loop({ name: "count", maker: ({ previous = 0 }) => previous + 1, checkers, act });
  const { restart, spans } = watched([counting], { detail: "business" }, { patience: "4d" });
  await (await restart()).run(counting, null);
  const all = await spans();
  expect(treeOf(all).at(-1)).toBe("invoke_workflow count");
  expect(all.filter(({ name }) => name === "check").map(({ attributes }) => attributes)).toMatchObject([
    { "loopwright.round": 1, "loopwright.verdict": "revise", "loopwright.findings": "Make it 2." },
    { "loopwright.round": 2, "loopwright.verdict": "pass" },
  ]);
  expect(all.at(-1).duration[0]).toBe(3 * 86_400);
});

test("a run that is cancelled while it waits closes the tasks that never ended", async () => {
  const inner = task({
    name: "inner",
    run: async (_, ctx) => [await ctx.step("look", () => 1), await ctx.waitFor("news")],
  });
  const outer = task({ name: "outer", run: (_, ctx) => ctx.call("inner", inner, null) });
  const { restart, spans } = watched([outer]);
  await (await restart()).run(outer, null, { id: "run" });
  await (await restart()).cancel("run");
  const all = await spans();
  expect(treeOf(all)).toContain("invoke_workflow outer > task inner > step look");
  expect(named(all, "task inner").attributes["loopwright.reason"]).toBe("unfinished");
  expect(all.at(-1).attributes["loopwright.status"]).toBe("cancelled");
});

test("a failure is an error on its span, and the retry and the rollback go under the same root", async () => {
  let broken = true;
  const { pay } = payments({ undo: () => {} });
  const look = () => (broken ? Promise.reject(new Error("No rate for Zhang San.")) : 1);
  const inner = task({ name: "inner", run: (_, ctx) => ctx.step("look", look) });
  const outer = task({
    name: "outer",
    run: async (_, ctx) => [await ctx.call("inner", inner, null), await ctx.call("pay", pay, CLAIM)],
  });
  const { restart, spans } = watched([outer]);
  await (await restart()).run(outer, null, { id: "run" });
  broken = false;
  const runtime = await restart();
  await runtime.retry("run");
  await runtime.result("run");
  await runtime.rollback("run");
  await runtime.result("run");
  const all = await spans();
  expect(treeOf(all)).toContain("invoke_workflow outer > invoke_workflow outer > task inner > step look");
  expect(all[0]).toMatchObject({ status: { code: SpanStatusCode.ERROR }, attributes: { "error.type": "ERROR" } });
  const stretches = all.filter(({ name }) => name === "invoke_workflow outer").map(({ attributes }) => attributes);
  expect(stretches.map((each) => [each["loopwright.stretch"], each["loopwright.status"]])).toEqual([
    [undefined, "failed"],
    ["retry", "done"],
    ["undo", "cancelled"],
  ]);
});

test("a run that is reopened, lap after lap, has each lap once", async () => {
  const watcher = task({
    name: "watcher",
    run: async (lap, ctx) => {
      if (lap > 0) await ctx.waitFor("change");
      for (let index = 0; index < 200; index++) await ctx.step(`look ${index}`, () => index);
      return ctx.continueWith(lap + 1, { on: "change", output: { lap } });
    },
  });
  const { restart, spans } = watched([watcher], { detail: "business", fields: ({ result }) => result });
  await (await restart()).run(watcher, 0, { id: "run" });
  for (const _ of [1, 2]) {
    const runtime = await restart();
    await runtime.signal("run", "change");
    await runtime.result("run");
  }
  const all = await spans();
  expect(treeOf(all).filter((line) => line.endsWith("step look"))).toHaveLength(600);
  const laps = all.filter(({ name }) => name === "invoke_workflow watcher");
  expect(laps.map(({ attributes }) => [attributes["loopwright.lap"], attributes["loopwright.result.lap"]])).toEqual([
    [0, 0],
    [1, 1],
    [2, 2],
  ]);
});

test("a run and the run that it starts are two traces, linked both ways", async () => {
  const child = task({ name: "child", run: async () => 1 });
  const parent = task({ name: "parent", run: (_, ctx) => ctx.start("go", child, null) });
  const { restart, spans } = watched([parent, child]);
  const runtime = await restart();
  await runtime.run(parent, null);
  await runtime.drain();
  const all = await spans();
  const idsOf = ({ traceId, spanId }) => ({ traceId, spanId });
  expect(named(all, "start child").links[0].context).toMatchObject(idsOf(named(all, "invoke_workflow child")));
  expect(named(all, "invoke_workflow child").links[0].context).toMatchObject(
    idsOf(named(all, "invoke_workflow parent")),
  );
});

test("a span processor of the host's gets the spans, and its global provider is left alone", async () => {
  const exporter = new InMemorySpanExporter();
  const one = task({ name: "one", run: async () => 1 });
  const { restart, spans } = watched([one], { spans: new SimpleSpanProcessor(exporter) });
  await (await restart()).run(one, null);
  await spans();
  expect(exporter.getFinishedSpans().map(({ name }) => name)).toEqual(["invoke_workflow one"]);
  expect(trace.getTracer("host").startSpan("own").isRecording()).toBe(false);
});

test("a sampled run is traced whole, and the others not at all", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("OTEL_TRACES_SAMPLER", "parentbased_traceidratio").stubEnv("OTEL_TRACES_SAMPLER_ARG", "0.5");
  const napper = task({ name: "napper", run: (_, ctx) => ctx.sleep("nap", "1s") });
  const { restart, spans } = watched([napper]);
  const runtime = await restart();
  await Promise.all(Array.from({ length: 60 }, () => runtime.run(napper, null)));
  const all = await spans();
  const traces = new Set(all.map(({ traceId }) => traceId));
  expect([traces.size > 0, traces.size < 60, all.length]).toEqual([true, true, 2 * traces.size]);
});

test("work ends while an exporter never answers, and closing gives up on it", async () => {
  const one = task({ name: "one", run: (_, ctx) => ctx.step("look", () => 1) });
  const { restart, spans, logged } = watched([one], { spans: { export() {}, async shutdown() {} } });
  const runtime = await restart();
  const outcomes = await Promise.all(Array.from({ length: 300 }, () => runtime.run(one, null)));
  expect(outcomes.every(({ status }) => status === "done")).toBe(true);
  await spans();
  expect(logged.at(-1)).toMatchObject({ level: "warn", message: "spans could not be sent" });
});

test("whatever a run does, and wherever it is restarted or cancelled, its spans make one tree", async () => {
  const { plan } = fc.letrec((tie) => ({
    move: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("step", "fail", "wait", "approve"),
      fc.record({ how: fc.constantFrom("series", "all", "race"), moves: tie("plan") }),
    ),
    plan: fc.array(tie("move"), { minLength: 1, maxLength: 3 }),
  }));
  const { pay } = payments({ approval: () => true, undo: () => {} });
  const make = (move, name, ctx) => {
    if (move === "wait") return ctx.waitFor(name, { signal: "go" });
    if (move === "approve") return ctx.call(name, pay, CLAIM);
    if (typeof move !== "string") return ctx.call(name, player, move);
    return ctx.step(name, () => (move === "fail" ? Promise.reject(new Error("No.")) : 1));
  };
  const player = task({
    name: "player",
    async run({ how, moves, laps = 0 }, ctx) {
      if (how === "series") for (const [index, move] of moves.entries()) await make(move, `move ${index}`, ctx);
      else await Promise[how](moves.map((move, index) => make(move, `move ${index}`, ctx)));
      return laps > 0 ? ctx.continueWith({ how, moves, laps: laps - 1 }) : null;
    },
  });
  const property = fc.asyncProperty(plan, fc.nat(1), fc.nat(4), async (moves, laps, turns) => {
    const { restart, spans } = watched([player]);
    let runtime = await restart();
    let outcome = await runtime.run(player, { how: "series", moves, laps }, { id: "run" });
    for (let turn = 0; turn < turns; turn++) {
      runtime = await restart();
      if (outcome.requests[0]) await runtime.approve(outcome.requests[0].id);
      else if (outcome.status === "waiting") await runtime.signal("run", "go");
      else if (outcome.status === "failed" && !outcome.undone) await runtime.retry("run");
      outcome = await runtime.result("run");
    }
    if (outcome.status === "waiting") await runtime.cancel("run");
    const all = await spans();
    treeOf(all);
    const ended = (await runtime.events("run")).filter(({ type }) => type === "step.ended");
    const steps = all.filter(
      ({ name, attributes }) =>
        attributes["loopwright.step"] &&
        !name.startsWith("request") &&
        attributes["loopwright.reason"] !== "unfinished",
    );
    expect(steps.map(({ attributes }) => attributes["loopwright.step"])).toEqual(ended.map(({ path }) => path));
  });
  await fc.assert(property, { seed: 7, numRuns: 40 });
});
