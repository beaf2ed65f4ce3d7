import { agent, model, open, pass, revise, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { modelServer } from "../support/model-server.js";
import { payments, runOnce, scratch } from "../support/rig.js";

const payCall = (cents, id = "A") => ({ calls: [{ name: "pay", input: { id, cents } }] });
const Total = z.object({ total: z.number() });

async function served(replies, options = {}, provider = "openai-compatible:test") {
  const server = await modelServer((_, count) => replies[count - 1]);
  return { ...server, model: model(provider, { url: server.url, key: "none", ...options }) };
}

const toolResults = (request) => request.messages.filter(({ role }) => role === "tool").map(({ content }) => content);

test("calls tools over HTTP, streams its text and gives a typed output", async () => {
  const { pay, paid } = payments({ description: "Pays." });
  const { model, requests } = await served([payCall(5), { text: '<think>hm</think>\n```json\n{"total": 5}\n```' }]);
  const clerk = agent({ name: "clerk", model, instructions: "Pay.", tools: [pay], output: Total });
  const runtime = await open({ store: scratch() });
  onTestFinished(() => runtime.close());
  let streamed = "";
  runtime.watch((activity) => {
    if (activity.type === "text") streamed += activity.text;
  });
  expect(await runtime.run(clerk, "Pay A.")).toMatchObject({ output: { total: 5 }, usage: { turns: 2, tokens: 240 } });
  expect(paid).toHaveLength(1);
  expect(requests[0].tools).toMatchObject([
    { function: { name: "pay", description: "Pays.", parameters: { required: ["id", "cents"] } } },
  ]);
  expect(toolResults(requests[1])).toEqual(['{"receipt":"receipt 1"}']);
  expect(streamed).toContain('"total": 5');
});

test("E2: the same keyed effect under a new call id happens once", async () => {
  const { pay, paid } = payments({ key: ({ id }) => id });
  const again = { calls: [{ ...payCall(5).calls[0], id: "call_other" }] };
  const { model, requests } = await served([payCall(5), again, { text: "done" }]);
  await runOnce(agent({ name: "a", model, tools: [pay] }), "go");
  expect(paid).toHaveLength(1);
  expect(toolResults(requests[2])[1]).toMatch(/already done[\s\S]*receipt 1/);
});

test("A2, C5: calls that share an id are approved apart, and an approval of a rejected one is an error", async () => {
  const { pay, paid } = payments({ approval: true });
  const { model, requests } = await served([payCall(1, "A"), payCall(2, "B"), { text: "done" }]);
  const { runtime, outcome } = await runOnce(agent({ name: "a", model, tools: [pay] }), "go");
  const [a] = outcome.requests;
  await runtime.reject(a.id, { by: "auditor", note: "wrong customer" });
  const [b] = (await runtime.result("run")).requests;
  await expect(runtime.approve(a.id)).rejects.toThrow("already rejected by auditor");
  expect(await runtime.result("run")).toMatchObject({ status: "waiting", requests: [{ id: b.id, data: { id: "B" } }] });
  await runtime.approve(b.id);
  expect((await runtime.result("run")).output).toBe("done");
  expect(paid).toMatchObject([{ id: "B" }]);
  expect(toolResults(requests[2])).toEqual([expect.stringContaining("wrong customer"), '{"receipt":"receipt 1"}']);
  expect(new Set(requests[2].messages.flatMap((message) => message.tool_call_id ?? [])).size).toBe(2);
});

test("A3: three gated calls in one turn, a restart, two approved and one rejected", async () => {
  const { pay, paid } = payments({ approval: true });
  const calls = ["A", "B", "C"].map((id) => ({ name: "pay", id, input: { id, cents: 1 } }));
  const { model, requests } = await served(
    [{ calls, reasoning: "opaque thought" }, { text: "done" }],
    {},
    "deepseek:deepseek-v4-pro",
  );
  const define = (instructions) => agent({ name: "a", model, instructions, tools: [pay] });
  const { outcome, deploy } = await runOnce(define("old prompt"), "go");
  expect(outcome.requests).toHaveLength(3);
  const runtime = await deploy([define("new prompt")]);
  for (const { id, data } of outcome.requests) await (data.id === "B" ? runtime.reject(id) : runtime.approve(id));
  expect((await runtime.result("run")).status).toBe("done");
  expect(paid.map(({ id }) => id)).toEqual(["A", "C"]);
  expect(toolResults(requests[1])).toEqual([
    expect.stringContaining("receipt"),
    expect.stringContaining("REJECTED"),
    expect.stringContaining("receipt"),
  ]);
  expect(requests[1].messages.slice(0, 3)).toMatchObject([
    { content: "new prompt" },
    {},
    { reasoning_content: "opaque thought" },
  ]);
});

test("A4: an edit from 100 to 50 is executed and told to the model, and a new 100 is gated again", async () => {
  const { pay, paid } = payments({ approval: ({ cents }) => cents >= 100 });
  const script = scriptedModel([
    payCall(100),
    { ...payCall(100), expect: 'changed the arguments to {"id":"A","cents":50}' },
  ]);
  const { runtime, outcome } = await runOnce(agent({ name: "a", model: script, tools: [pay] }), "go");
  await runtime.approve(outcome.requests[0].id, { set: { cents: 50 } });
  const again = await runtime.result("run");
  expect(again.requests).toMatchObject([{ data: { cents: 100 } }]);
  await runtime.reject(again.requests[0].id, { stop: true });
  expect((await runtime.result("run")).status).toBe("rejected");
  expect(paid).toMatchObject([{ cents: 50 }]);
  script.verify();
});

test("mistakes go back to the model: an unknown tool, bad arguments, a bad output, a truncated one", async () => {
  const { pay, paid } = payments();
  const script = scriptedModel([
    { calls: [{ name: "steal" }, { name: "pay", input: { id: 1 } }] },
    { expect: /UNKNOWN_TOOL[\s\S]*INVALID_INPUT/, json: { total: "five" } },
    { expect: "total: Invalid input", text: '{"total":89}', truncated: true },
    { expect: "cut off", json: { total: 8999 } },
  ]);
  const { outcome } = await runOnce(agent({ name: "a", model: script, tools: [pay], output: Total }), "go");
  expect([outcome.output, paid]).toEqual([{ total: 8999 }, []]);
  script.verify();
});

test("three unusable replies escalate as stuck, and guidance reaches the model", async () => {
  const script = scriptedModel(["Passed", "no", '{"total":', { expect: "Use the invoice.", json: { total: 1 } }]);
  const { runtime, outcome } = await runOnce(agent({ name: "a", model: script, output: Total }), "go");
  expect(outcome).toMatchObject({ status: "escalated", reason: "stuck" });
  await runtime.answer(outcome.requests[0].id, { note: "Use the invoice." });
  expect((await runtime.result("run")).output).toEqual({ total: 1 });
});

test("S2, S3: only the check ends an agent, whatever it says, and it may pass on the last turn", async () => {
  const script = scriptedModel(["Passed. 审查通过", { expect: "1. Say 42.", text: "42" }]);
  const check = ({ work }) => (work === "42" ? pass() : revise("Say 42."));
  const { outcome } = await runOnce(agent({ name: "a", model: script, check, budget: { turns: 2 } }), "go");
  expect(outcome).toMatchObject({ status: "done", output: "42" });
});

test("an agent can be another's tool", async () => {
  const inner = agent({ name: "expert", model: scriptedModel([{ expect: "why?", text: "because" }]) });
  const script = scriptedModel([
    { calls: [{ name: "expert", input: { input: "why?" } }] },
    { expect: "because", text: "ok" },
  ]);
  expect((await runOnce(agent({ name: "a", model: script, tools: [inner] }), "go")).outcome).toMatchObject({
    output: "ok",
    usage: { turns: 3 },
  });
});

test("a 429 is retried after its Retry-After; a 402 escalates at once and resumes on retry", async () => {
  const { model, requests } = await served([
    { status: 429, headers: { "retry-after": "7" } },
    { status: 402 },
    { text: "ok" },
  ]);
  const { runtime, outcome, clock } = await runOnce(agent({ name: "a", model }), "go");
  expect(outcome).toMatchObject({
    reason: "model_unavailable",
    detail: expect.stringContaining("HTTP 402"),
    usage: { tokens: 0 },
  });
  expect([requests.length, clock.now() - outcome.createdAt]).toEqual([2, 7000]);
  await runtime.retry("run");
  expect((await runtime.result("run")).output).toBe("ok");
});

test.each([
  ["C3: 100 tool turns", 100, 1],
  ["C2: compaction among ten parallel calls", 12, 10],
])(
  "%s in an 8k window: every request fits, holds the goal, and parts no result from its call",
  async (_, turns, width) => {
    const calls = (turn) =>
      Array.from({ length: width }, (_, n) => ({ name: "read", id: `c${n}`, input: { n: turn * 100 + n } }));
    const { model, requests } = await served([
      ...Array.from({ length: turns }, (_, turn) => ({ calls: calls(turn) })),
      { text: "done" },
    ]);
    const wide = tool({
      name: "read",
      effect: "read",
      run: ({ n }) => `${n} ${"退x".repeat(n % 7 === 0 ? 9000 : 300)}`,
    });
    const { outcome } = await runOnce(
      agent({ name: "a", model, tools: [wide], budget: { turns: 101 }, context: { tokens: 8000 } }),
      "the goal",
    );
    expect([outcome.output, requests.length]).toEqual(["done", turns + 1]);
    for (const { messages, tools } of requests) {
      expect(Buffer.byteLength(JSON.stringify([messages, tools])) / 3).toBeLessThan(8000);
      expect(messages[0].content).toBe("the goal");
      expect(toolResults({ messages })).toHaveLength(messages.flatMap((message) => message.tool_calls ?? []).length);
    }
    expect(JSON.stringify(requests.at(-1))).toContain("Earlier turns, shortened");
  },
);

test("C7: the model sees a bounded part of a large result, and the journal keeps it whole", async () => {
  const large = tool({ name: "large", effect: "read", run: () => "x".repeat(5e6) });
  const script = scriptedModel([{ calls: [{ name: "large" }] }, { expect: "[Cut off", text: "ok" }]);
  const { runtime } = await runOnce(agent({ name: "a", model: script, tools: [large] }), "go");
  expect(script.requests[1].text.length).toBeLessThan(20_000);
  expect((await runtime.observations("run"))[0].payload).toHaveLength(5e6);
});

test("the scripted model is strict about unexpected calls and unused replies", async () => {
  const short = scriptedModel([]);
  expect((await runOnce(agent({ name: "a", model: short }), "go")).outcome.reason).toBe("script_mismatch");
  expect(() => short.verify()).toThrow("call 1 was made");
  const long = scriptedModel(["one", "two"]);
  await runOnce(agent({ name: "a", model: long }), "go");
  expect(() => long.verify()).toThrow("only 1 were used");
});
