// What a switch did to a run, as replay, fork and eval see it.
import { agent, task, tool } from "loopwright";
import { corrections, evaluate, exportRun, fork } from "loopwright/evals";
import { assertReplays, scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { rig } from "../support/rig.js";
import { payer, speaker } from "./rig.js";

test("a run that waits for a tool that is off replays without calling it, and so it does afterwards", async () => {
  const { loop, gateway } = payer();
  const runtime = await rig().deploy([loop]);
  await runtime.switches.set({ kind: "tool", target: "pay", to: "off", by: "Mei", why: "Call 13812345678" });
  expect((await runtime.run(loop, "A", { id: "run" })).reason).toBe("switched_off");
  const waiting = await exportRun(runtime, "run", { hide: ["by"] });
  await assertReplays(loop, waiting);
  expect([gateway.calls, /Mei|13812345678/.test(waiting)]).toEqual([0, false]);
  await runtime.switches.release({ kind: "tool", target: "pay" });
  expect((await runtime.result("run")).status).toBe("done");
  await assertReplays(loop, await exportRun(runtime, "run"));
  expect(gateway.calls).toBe(1);
});

test("a run that stood back in a pause replays, then and afterwards", async () => {
  const { deploy, clock } = rig({ patience: "0s" });
  const { loop, gateway } = payer({
    async run({ id }) {
      if (gateway.paid.push(id) > 1) return "paid";
      await runtime.switches.set({ kind: "intake", target: "payer", to: "paused" });
      throw new Error("The gateway is down.");
    },
  });
  const runtime = await deploy([loop]);
  expect((await runtime.run(loop, "A", { id: "run" })).reason).toBe("paused");
  await assertReplays(loop, await exportRun(runtime, "run"));
  await runtime.switches.release({ kind: "intake", target: "payer" });
  clock.advance("1m");
  expect((await runtime.result("run")).status).toBe("done");
  await assertReplays(loop, await exportRun(runtime, "run"));
  expect(gateway.paid).toHaveLength(2);
});

test("an agent that was told of a tool that is off replays, and its fork may use the tool again", async () => {
  const look = tool({ name: "look", effect: "read", run: () => "seen" });
  const model = scriptedModel([{ calls: [{ name: "look", input: {} }] }, "Blind.", "Seeing."]);
  const looker = agent({ name: "looker", model, tools: [look] });
  const runtime = await rig().deploy([looker]);
  await runtime.switches.set({ kind: "tool", target: "look", to: "off" });
  await runtime.run(looker, "Go.", { id: "run" });
  await assertReplays(looker, await exportRun(runtime, "run"));
  await runtime.switches.release({ kind: "tool", target: "look" });
  const { path } = (await runtime.events("run")).find(({ kind }) => kind === "tool");
  await runtime.result((await fork(runtime, looker, "run", { at: path })).id);
  expect(JSON.stringify(model.requests.at(-1))).toContain("seen");
});

test("a run whose spending was stopped replays without a model", async () => {
  const { model, calls } = speaker("dear", { price: { input: 1, output: 1 } });
  const asker = agent({ name: "asker", model });
  const runtime = await rig().deploy([asker]);
  await runtime.switches.set({ kind: "spend", target: "asker", to: "stopped" });
  expect((await runtime.run(asker, "Go.", { id: "run" })).reason).toBe("switched_off");
  await assertReplays(asker, await exportRun(runtime, "run"));
  expect(calls).toEqual([]);
});

test("a fork at the first step by rules only chooses afresh, and the fork replays", async () => {
  const desk = task({
    name: "desk",
    async run(_, ctx) {
      await ctx.step("read", () => 1);
      return ctx.rulesOnly("mode") ? ctx.step("rules", () => "rules") : ctx.step("model", () => "model");
    },
  });
  const runtime = await rig().deploy([desk]);
  await runtime.switches.set({ kind: "mode", target: "desk", to: "rules-only" });
  await runtime.run(desk, null, { id: "run" });
  const { id, output } = await runtime.result((await fork(runtime, desk, "run", { at: "rules" })).id);
  expect(output).toBe("model");
  await assertReplays(desk, await exportRun(runtime, id));
});

test.each([
  ["its key", {}],
  ["no key", { key: undefined }],
])("a live fork does not repeat what a tool's fallback did, with %s", async (_, overrides) => {
  const spared = [];
  const spare = tool({ name: "spare", effect: "idempotent", run: ({ id }) => spared.push(id) });
  const { loop, gateway } = payer({ fallback: spare, ...overrides });
  const runtime = await rig().deploy([loop]);
  await runtime.switches.set({ kind: "tool", target: "pay", to: "fallback" });
  await runtime.run(loop, "A", { id: "run" });
  const forked = async (live) => runtime.result((await fork(runtime, loop, "run", { at: "pay", live })).id);
  expect((await forked(true)).status).toBe("done");
  await runtime.switches.release({ kind: "tool", target: "pay" });
  expect([(await forked(true)).status, spared, gateway.paid]).toEqual(["done", ["A"], []]);
});

test("the time that a switch held a run does not pass in its corrected case", async () => {
  const look = tool({ name: "look", effect: "read", run: () => "seen" });
  const desk = task({
    name: "desk",
    async run(_, ctx) {
      await ctx.call("look", look, {});
      const asked = await ctx.ask("size", { summary: "Which size?", timeout: "1d" });
      return { answered: asked?.note === "Large." };
    },
  });
  const { deploy, clock } = rig();
  const runtime = await deploy([desk]);
  await runtime.switches.set({ kind: "tool", target: "look", to: "off" });
  await runtime.run(desk, null, { id: "run" });
  clock.advance("3d");
  await runtime.switches.release({ kind: "tool", target: "look" });
  await runtime.answer((await runtime.result("run")).requests[0].id, { note: "Large." });
  await runtime.result("run");
  const cases = [];
  for await (const found of corrections(runtime, { task: "desk" })) cases.push(found.case);
  expect(cases[0].script).toMatchObject([{ answer: { note: "Large." } }]);
  expect((await evaluate(desk, cases, { trials: 1 })).cases).toMatchObject([{ passed: 1 }]);
});
