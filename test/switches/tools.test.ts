import { agent, ToolFailure, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { rig } from "../support/rig.js";
import { applied, payer } from "./rig.js";

const name = { kind: "tool", target: "pay" };
const [off, toFallback] = [
  { ...name, to: "off", why: "audit" },
  { ...name, to: "fallback" },
];

/** A loop whose tool `pay` has the fallback `cheap`, switched in. */
async function withFallback(own = {}, others = {}, options = {}) {
  const cheap = payer({ name: "cheap", ...others });
  const first = payer({ fallback: cheap.pay, ...own });
  const { deploy, clock } = rig(options);
  const runtime = await deploy([first.loop]);
  await runtime.switches.set(toFallback);
  const run = (input, id = input) => runtime.run(first.loop, input, { id });
  return { runtime, deploy, clock, run, loop: first.loop, first: first.gateway, cheap: cheap.gateway };
}

test("code that calls a tool which is off waits, and goes on as soon as it is on, even after a restart", async () => {
  const [{ deploy }, { loop, gateway }] = [rig(), payer()];
  let runtime = await deploy([loop]);
  await runtime.switches.set({ ...off, by: "ada" });
  const waiting = {
    status: "waiting",
    reason: "switched_off",
    detail: "pay is switched off by ada: audit",
    requests: [],
  };
  expect(await runtime.run(loop, "a", { id: "a" })).toMatchObject(waiting);
  await runtime.switches.release(name);
  expect((await runtime.result("a")).status).toBe("done");

  await runtime.switches.set(off);
  await runtime.run(loop, "b", { id: "b" });
  await (await deploy([])).switches.release(name);
  runtime = await deploy([loop]);
  await runtime.drain();
  expect(gateway.paid).toEqual(["a", "b"]);
});

test("one waiting call goes through as a probe in each interval", async () => {
  const [{ deploy, clock }, { loop, gateway }] = [rig(), payer()];
  const runtime = await deploy([loop]);
  await runtime.switches.set({ ...off, probe: { every: "1m" } });
  for (const id of "abc") await runtime.run(loop, id);
  for (const paid of [1, 2]) {
    clock.advance("1m");
    await runtime.drain();
    expect(gateway.paid).toHaveLength(paid);
  }
});

test("an agent is told that a tool is off, and nobody is asked to approve the call", async () => {
  const { pay, gateway } = payer({ approval: true });
  const model = scriptedModel([
    { calls: [{ name: "pay", input: { id: "a" } }] },
    { expect: "pay is switched off for now, and was not called.", text: "I cannot pay." },
  ]);
  const runtime = await rig().deploy();
  await runtime.switches.set(off);
  expect((await runtime.run(agent({ name: "clerk", model, tools: [pay] }), "pay a")).output).toBe("I cannot pay.");
  expect(gateway.calls).toBe(0);
});

test.each([off, toFallback])("an effect whose intent is on record is seen through under $to", async (change) => {
  const { runtime, clock, run, first, cheap } = await withFallback({}, {}, { patience: "0ms" });
  await runtime.switches.release(name);
  first.down = true;
  expect((await run("a")).reason).toBe("timer");
  first.down = false;
  await runtime.switches.set(change);
  clock.advance("1m");
  expect([(await run("a")).status, first.paid, cheap.paid]).toEqual(["done", ["a"], []]);
});

test("a fallback keeps a call that it began, and shares the tool's key, so nothing is paid by both", async () => {
  const { runtime, clock, run, first, cheap } = await withFallback({}, {}, { patience: "0ms" });
  await run("a");
  cheap.down = true;
  await run("b");
  cheap.down = false;
  await runtime.switches.release(name);
  clock.advance("1m");
  for (const [input, id] of [["b"], ["a", "a again"], ["c"]]) await run(input, id);
  await runtime.switches.set(toFallback);
  expect((await run("c", "c again")).status).toBe("done");
  expect([first.paid, cheap.paid]).toEqual([["c"], ["a", "b"]]);
  expect(await applied(runtime, "a")).toMatchObject([toFallback]);
  expect(await runtime.observations("a")).toMatchObject([{ source: "cheap", status: "success" }]);
});

const losesItsReply = { effect: "unrepeatable", run: () => Promise.reject(new Error("lost")) };

test("what the fallback left in doubt is not looked up at the tool, which knows nothing of it", async () => {
  const { runtime, run, first } = await withFallback({ confirm: () => ({ status: "absent" }) }, losesItsReply);
  await runtime.reject((await run("a")).requests[0].id);
  await runtime.switches.release(name);
  await runtime.drain();
  expect([(await run("a", "again")).reason, first.calls]).toEqual(["in_doubt", 0]);
});

test("what the tool left in doubt is not given to the fallback", async () => {
  const { runtime, run, cheap } = await withFallback(losesItsReply, { confirm: () => ({ status: "absent" }) });
  await runtime.switches.release(name);
  await runtime.reject((await run("a")).requests[0].id);
  await runtime.switches.set(toFallback);
  await runtime.drain();
  expect([(await run("a", "again")).reason, cheap.calls]).toEqual(["in_doubt", 0]);
});

test.each([
  ["the tool", { approval: true }, { approval: () => false }],
  ["the fallback", {}, { approval: true }],
])("an approval that only %s asks for is asked, and names the fallback", async (_, own, others) => {
  const { runtime, run, first, cheap } = await withFallback(own, others);
  const { reason, requests } = await run("a");
  expect([reason, requests[0].summary, cheap.calls]).toEqual(["approval", 'cheap, in place of pay: {"id":"a"}', 0]);
  await runtime.switches.release(name);
  await runtime.approve(requests[0].id, { set: { id: "edited" } });
  expect([(await run("a")).status, first.paid, cheap.paid]).toEqual(["done", [], ["edited"]]);
});

test("a call that a person was asked about is made by the tool that they saw", async () => {
  const { runtime, run, first, cheap } = await withFallback({ approval: true }, { approval: true });
  await runtime.switches.release(name);
  const { requests } = await run("a");
  await runtime.switches.set(toFallback);
  await runtime.approve(requests[0].id);
  expect([(await run("a")).status, first.paid, cheap.paid]).toEqual(["done", ["a"], []]);
});

const only = (...tools) => ({ permissions: { tasks: { payer: { tools } } } });
const never = { never: () => false };

test.each([
  ["the tool's permission", {}, {}, only("cheap"), "forbidden"],
  ["the fallback's permission", {}, {}, only("pay"), "forbidden"],
  ["the production mark", { production: true }, {}, { environment: "production" }, "forbidden"],
  ["the tool's input", { input: z.object({ id: z.literal("x") }) }, {}, {}, "invalid_input"],
  ["the fallback's input", {}, { input: z.object({ id: z.literal("x") }) }, {}, "invalid_input"],
  ["the tool's precondition", { preconditions: never }, {}, {}, "precondition"],
  ["the fallback's precondition", {}, { preconditions: never }, {}, "precondition"],
  ["the tool's output", { output: z.string() }, {}, {}, "invalid_output"],
  ["the tool's postcondition", { postconditions: never }, {}, {}, "postcondition"],
  ["the fallback's postcondition", {}, { postconditions: never }, {}, "postcondition"],
])("a fallback is held to %s", async (what, own, others, options, reason) => {
  const { run, first, cheap } = await withFallback(own, others, options);
  expect([(await run("a")).reason, first.calls, cheap.calls]).toEqual([reason, 0, /output|post/.test(what) ? 1 : 0]);
});

test.each([
  ["the tool has an undo", { undo: () => {} }, {}],
  ["the fallback only reads", {}, { effect: "read", key: undefined }],
  ["there is none", { fallback: undefined }, {}],
])("the tool is used in spite of the switch where %s", async (_, own, others) => {
  const { runtime, run, first } = await withFallback(own, others);
  expect([(await run("a")).status, first.paid, await applied(runtime, "a")]).toEqual(["done", ["a"], []]);
});

test("a tool that is off is still undone", async () => {
  const undone = [];
  const { pay } = payer({ undo: ({ input }) => undone.push(input.id) });
  const fails = tool({ name: "fails", effect: "read", run: () => Promise.reject(new ToolFailure("no")) });
  const loop = task({
    name: "loop",
    async run(_, ctx) {
      await ctx.call("pay", pay, { id: "a" });
      await ctx.step("switch", () => runtime.switches.set(off));
      await ctx.call("fail", fails, undefined);
    },
  });
  const runtime = await rig().deploy([loop]);
  expect([(await runtime.run(loop, undefined)).status, undone]).toEqual(["failed", ["a"]]);
});
