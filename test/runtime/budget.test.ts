import { agent, model, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { gate, rig, runOnce } from "../support/rig.js";

let looks = 0;
const look = tool({ name: "look", effect: "read", run: () => `nothing ${++looks}` });
const endless = (count = 100, turn = {}) => scriptedModel(Array(count).fill({ calls: [{ name: "look" }], ...turn }));

test("S1: an agent that never finishes is stopped by a default, and a grant lets it go on", async () => {
  const script = endless();
  const { runtime, outcome } = await runOnce(agent({ name: "a", model: script, tools: [look] }), "go");
  expect(outcome).toMatchObject({ status: "escalated", reason: "max_turns", usage: { turns: 20 } });
  const { id } = outcome.requests[0];
  await expect(runtime.answer(id, { note: "go on" })).rejects.toThrow("grant turns");
  await runtime.answer(id, { grant: { turns: 3 } });
  const again = await runtime.result("run");
  expect(script.requests).toHaveLength(23);
  await runtime.reject(again.requests[0].id);
  expect(await runtime.result("run")).toMatchObject({ status: "rejected", reason: "max_turns" });
});

test.each([
  [{ budget: { turn: 5 } }, 'no option "turn"'],
  [{ maxTurns: 5 }, 'no option "maxTurns"'],
  [{ budget: { turns: 0 } }, "above zero"],
  [{ budget: { time: 500 } }, "must be a duration"],
  [{ budget: { usd: 1 } }, "no known price"],
])("S1: the limit %j is refused when it is defined", (options, message) => {
  expect(() => agent({ name: "a", model: endless(), ...options })).toThrow(message);
});

test("S5: parallel children share five calls across a restart, and the parent stops with budget", async () => {
  let calls = 0;
  const midway = gate();
  const reply = async () => {
    if (++calls === 4) midway.open();
    if (calls === 4) await new Promise(() => {});
    return { calls: [{ name: "look" }] };
  };
  const child = agent({ name: "child", model: scriptedModel(Array(50).fill(reply)), tools: [look] });
  const parent = task({
    name: "parent",
    budget: { turns: 5 },
    run: (_, ctx) => Promise.all(["a", "b", "c"].map((name) => ctx.call(name, child, name))),
  });
  const { deploy } = rig();
  await (await deploy([parent])).start(parent, null, { id: "run" });
  await midway.opened;
  const outcome = await (await deploy([parent])).result("run");
  expect(outcome).toMatchObject({ status: "escalated", reason: "budget", usage: { turns: 5 } });
  expect(outcome.requests).toHaveLength(1);
  expect(calls).toBeLessThanOrEqual(5);
});

test("tokens are reserved before a call and settled after it; with no usage the reservation stands", async () => {
  const settled = await runOnce(
    agent({ name: "a", model: scriptedModel([{ text: "hi", usage: { input: 7, output: 3 } }]) }),
    "go",
  );
  expect(settled.outcome.usage.tokens).toBe(10);
  const silent = await runOnce(agent({ name: "a", model: scriptedModel([{ text: "hi", usage: null }]) }), "go");
  expect(silent.outcome.usage.tokens).toBeGreaterThan(4096);
});

test("a token budget is never overdrawn", async () => {
  const script = endless(100, { usage: { input: 100, output: 200 } });
  const { outcome } = await runOnce(agent({ name: "a", model: script, tools: [look], budget: { tokens: 2000 } }), "go");
  expect(outcome).toMatchObject({ reason: "budget", requests: [{ needs: "tokens" }] });
  expect(outcome.usage.tokens).toBeGreaterThan(1000);
  expect(outcome.usage.tokens).toBeLessThanOrEqual(2000);
});

test("dollars count models and tools", async () => {
  const priced = model(endless(100, { usage: { input: 1000, output: 1000 } }), {
    price: { input: 1, output: 2 },
    maxOutputTokens: 1000,
  });
  const costly = tool({ name: "look", effect: "read", cost: 0.01, run: () => ++looks });
  const { outcome } = await runOnce(agent({ name: "a", model: priced, tools: [costly], budget: { usd: 0.03 } }), "go");
  expect(outcome).toMatchObject({ reason: "budget", requests: [{ needs: "usd" }], usage: { turns: 3, usd: 0.029 } });
});

test("a listed model has a price, so it can have a dollar budget", () => {
  expect(model("openai:gpt-4o").pricing()({ input: 1_000_000, output: 0 })).toBe(2_500_000);
  expect(model("openai:no-such-model").pricing()).toBeUndefined();
});

test("working time leaves out waiting and survives a restart", async () => {
  const { deploy, clock } = rig();
  const slow = task({
    name: "slow",
    budget: { time: "5m" },
    async run(_, ctx) {
      await ctx.step("a", () => clock.advance("3m"));
      await ctx.waitFor("go");
      await ctx.step("b", () => clock.advance("3m"));
      return ctx.step("c", () => "finished");
    },
  });
  await (await deploy([slow])).run(slow, null, { id: "run" });
  clock.advance("9d");
  const runtime = await deploy([slow]);
  await runtime.signal("run", "go");
  const outcome = await runtime.result("run");
  expect(outcome).toMatchObject({ reason: "budget", requests: [{ needs: "time" }] });
  expect((await runtime.events("run")).filter(({ type }) => type === "step.ended").map(({ path }) => path)).toEqual([
    "a",
    "go",
    "b",
  ]);
  await runtime.answer(outcome.requests[0].id, { grant: { time: "2m" } });
  expect((await runtime.result("run")).output).toBe("finished");
});

test("a deadline counts waiting, and more of it counts from the grant", async () => {
  const waiting = task({ name: "w", budget: { deadline: "1d" }, run: (_, ctx) => ctx.waitFor("go") });
  const { runtime, clock } = await runOnce(waiting);
  clock.advance("5d");
  const late = await runtime.result("run");
  expect(late).toMatchObject({ status: "escalated", reason: "deadline" });
  await runtime.answer(late.requests[0].id, { grant: { deadline: "1h" } });
  expect(await runtime.result("run")).toMatchObject({ reason: "signal", wakeAt: clock.now() + 3_600_000 });
  await runtime.signal("run", "go", "in time");
  expect((await runtime.result("run")).output).toBe("in time");
});
