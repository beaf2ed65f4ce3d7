import { setTimeout as delay } from "node:timers/promises";
import { agent, model, open, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { until } from "../support/command.js";
import { serve } from "../support/http.js";
import { modelServer } from "../support/model-server.js";
import { payments, rig, runOnce, scratch } from "../support/rig.js";

const PAY = '{"id":"A","cents":1}';
const USAGE = { prompt_tokens: 100, completion_tokens: 10 };
const chunk = (delta, finish_reason = null, more = {}) => ({ choices: [{ index: 0, delta, finish_reason }], ...more });
const calling = (more = {}) => ({
  tool_calls: [{ index: 0, id: "c", type: "function", function: { name: "pay", arguments: PAY }, ...more }],
});
const says = (content, usage = USAGE) => [chunk({ content }, "stop", { usage })];
const Total = z.object({ total: z.number() });

/** A server that sends these events for each request in turn. Text goes out as it is, and a number is a pause. */
async function wire(spec, scripts, options = {}) {
  const requests = [];
  const url = await serve(async (_, body, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of scripts[requests.push(body) - 1]) {
      if (typeof event === "number") await delay(event);
      else response.write(typeof event === "string" ? event : `data: ${JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  return { requests, model: model(spec, { url, key: "none", ...options }) };
}

async function realTime(options = {}) {
  const runtime = await open({ store: scratch(), ...options });
  onTestFinished(() => runtime.close());
  return runtime;
}

const block = (index, content_block, ...deltas) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];
const claude = (stop_reason, ...blocks) => [
  { type: "message_start", message: { id: "m", model: "m", usage: { input_tokens: 5 } } },
  ...blocks.flat(),
  { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: 5 } },
  { type: "message_stop" },
];
const thinksThenPays = claude(
  "tool_use",
  block(
    0,
    { type: "thinking", thinking: "" },
    { type: "thinking_delta", thinking: "hm" },
    { type: "signature_delta", signature: "OPAQUE" },
  ),
  block(1, { type: "tool_use", id: "t", name: "pay", input: {} }, { type: "input_json_delta", partial_json: PAY }),
);

const OPAQUE = [
  [
    "anthropic:claude-sonnet-4-5",
    thinksThenPays,
    claude("end_turn", block(0, { type: "text", text: "" }, { type: "text_delta", text: "ok" })),
    '"signature":"OPAQUE"',
  ],
  [
    "deepseek:my-alias",
    [chunk({ reasoning_content: "OPAQUE" }), chunk(calling(), "tool_calls")],
    says("ok"),
    '"reasoning_content":"OPAQUE"',
  ],
  [
    "openai-compatible:gemini",
    [chunk(calling({ extra_content: { google: { thought_signature: "OPAQUE" } } }), "tool_calls")],
    says("ok"),
    '"thought_signature":"OPAQUE"',
  ],
  ["openai-compatible:vllm", [chunk({ reasoning: "OPAQUE" }), chunk(calling(), "tool_calls")], says("ok"), '"OPAQUE"'],
];

async function throughApproval(define) {
  const { outcome, deploy } = await runOnce(define(), "go");
  const runtime = await deploy([define()]);
  await runtime.approve(outcome.requests[0].id);
  const short = await runtime.result("run");
  // Guidance adds a later message from the user, after which some providers would drop earlier reasoning.
  await runtime.answer(short.requests[0].id, { grant: { turns: 1 }, note: "Go on." });
  return runtime.result("run");
}

test.each(OPAQUE)(
  "%s gets its opaque fields back unchanged, after an approval and a restart",
  async (spec, first, second, field) => {
    const { model, requests } = await wire(spec, [first, second]);
    const { pay } = payments({ approval: true });
    expect((await throughApproval(() => agent({ name: "a", model, tools: [pay], budget: { turns: 1 } }))).output).toBe(
      "ok",
    );
    expect([requests[1].model, JSON.stringify(requests[1].messages)]).toEqual([
      spec.split(":")[1],
      expect.stringContaining(field),
    ]);
  },
);

test.each(OPAQUE)("the opaque fields of %s never go to a fallback", async (spec, first) => {
  const spare = await wire("openai-compatible:spare", [says("ok")]);
  const { model } = await wire(spec, [first, []], { fallback: spare.model, retry: { attempts: 1 } });
  expect((await runOnce(agent({ name: "a", model, tools: [payments().pay] }), "go")).outcome.output).toBe("ok");
  expect(JSON.stringify(spare.requests)).toMatch(/receipt 1/);
  expect(JSON.stringify(spare.requests)).not.toContain("OPAQUE");
});

test("DeepSeek: no tool is forced, JSON mode is json_object with the word json, options pass, and cached input is priced apart", async () => {
  const cached = {
    prompt_tokens: 1000,
    completion_tokens: 0,
    prompt_cache_hit_tokens: 900,
    prompt_cache_miss_tokens: 100,
  };
  const options = {
    providerOptions: { deepseek: { thinking: { type: "disabled" } } },
    price: { input: 10, cachedInput: 1, output: 0 },
  };
  const { model, requests } = await wire(
    "deepseek:deepseek-flash",
    [says("five", cached), says("", cached), says('{"total":5}', cached)],
    options,
  );
  const { outcome } = await runOnce(agent({ name: "a", model, tools: [payments().pay], output: Total }), "go");
  expect([outcome.output, outcome.usage.usd]).toEqual([{ total: 5 }, 3 * 0.0019]);
  expect(requests.map(({ response_format, tool_choice }) => [response_format?.type, tool_choice])).toEqual([
    [undefined, undefined],
    ["json_object", undefined],
    ["json_object", undefined],
  ]);
  expect([requests[0].thinking, JSON.stringify(requests[1].messages)]).toEqual([
    { type: "disabled" },
    expect.stringContaining("json"),
  ]);
});

test("a server that refuses JSON mode is asked again without it", async () => {
  const { url, requests } = await modelServer((body, count) =>
    body.response_format ? { status: 400 } : { text: count < 4 ? "five" : '{"total":5}' },
  );
  const { outcome } = await runOnce(
    agent({ name: "a", model: model("openai-compatible:m", { url }), output: Total }),
    "go",
  );
  expect([outcome.output, requests.map(({ response_format }) => response_format?.type)]).toEqual([
    { total: 5 },
    [undefined, "json_schema", undefined, undefined],
  ]);
});

test("keep-alive comments keep a queued call from timing out as idle, but not past the total", async () => {
  const queued = [...Array(12).fill([": keep-alive\n\n", 200]).flat(), ...says("ok")];
  const runtime = await realTime();
  const patient = await wire("deepseek:deepseek-flash", [queued], { idleTimeout: "1500ms", retry: { attempts: 1 } });
  const hasty = await wire("deepseek:deepseek-flash", [queued], { timeout: "500ms", retry: { attempts: 1 } });
  const outcomes = await Promise.all(
    [patient, hasty].map(({ model }, n) => runtime.run(agent({ name: `a${n}`, model }), "go")),
  );
  expect(outcomes).toMatchObject([{ output: "ok" }, { detail: expect.stringContaining("took over 500 ms") }]);
});

test("S6: a stream that stalls after two chunks is tried again, and cancel works meanwhile", async () => {
  const { url, requests } = await modelServer((_, count) => ({ text: "x".repeat(80), stall: count !== 2 }));
  const runtime = await realTime();
  const stalling = (name, idleTimeout) =>
    agent({ name, model: model("openai-compatible:m", { url, idleTimeout, retry: { delay: "1ms" } }) });
  expect((await runtime.run(stalling("a", "1s"), "go")).status).toBe("done");
  const running = runtime.run(stalling("b", "1h"), "go", { id: "run" });
  await until(() => requests.length === 3);
  await runtime.cancel("run");
  expect((await running).status).toBe("cancelled");
});

test.each(
  Object.entries({
    "later deltas with an empty id, no finish reason, and usage with no choices": [
      chunk(calling({ function: { name: "pay", arguments: PAY.slice(0, 5) } })),
      chunk({ tool_calls: [{ index: 0, id: "", function: { arguments: PAY.slice(5) } }] }),
      { choices: [], usage: USAGE },
    ],
    "no index": [chunk(calling({ index: undefined }), "tool_calls")],
    "stop while calling, and no usage": [chunk(calling(), "stop")],
    "neither a finish reason nor usage": [chunk(calling())],
    "the call as text in tags": says(`<tool_call>\n{"name":"pay","arguments":${PAY}}\n</tool_call>`),
    "the call as a bare list": says(`[{"name":"pay","arguments":${JSON.stringify(PAY)}}]`),
  }),
)("a tool call with %s is made once", async (_, first) => {
  const { model } = await wire("openai-compatible:m", [
    first,
    [chunk({ content: "ok" }), { choices: [], usage: USAGE }],
  ]);
  const { pay, paid } = payments();
  expect([(await runOnce(agent({ name: "a", model, tools: [pay] }), "go")).outcome.output, paid.length]).toEqual([
    "ok",
    1,
  ]);
});

test.each(
  Object.entries({
    "a call quoted in prose": says(
      `I could say <tool_call>{"name":"pay","arguments":${PAY}}</tool_call> but will not.`,
    ),
    "a call in a reply that hit its limit": [chunk(calling(), "length")],
    "a call whose arguments were cut": [
      chunk(calling({ function: { name: "pay", arguments: '{"id":"A","cents":89' } }), "tool_calls"),
    ],
    "output that was cut": [chunk({ content: '{"total":89' }, "length")],
    "a stream that just ends": [chunk({ content: '{"total":89}' })],
  }),
)("%s is never repaired or acted on", async (_, first) => {
  const { model } = await wire("openai-compatible:m", [first, says('{"total":8999}')]);
  const { pay, paid } = payments();
  expect([
    (await runOnce(agent({ name: "a", model, tools: [pay], output: Total }), "go")).outcome.output,
    paid,
  ]).toEqual([{ total: 8999 }, []]);
});

test("Ollama: prompts are kept within 4,096 tokens, and one that it cut short is not trusted", async () => {
  const big = tool({ name: "pay", effect: "read", run: () => "word ".repeat(9000) });
  const fitting = await wire("ollama:m", [[chunk(calling(), "tool_calls")], says("ok")]);
  await runOnce(agent({ name: "a", model: fitting.model, tools: [big] }), "go");
  expect(JSON.stringify(fitting.requests[1]).length / 3).toBeLessThan(3072);
  const cut = await wire("ollama:m", [says("a guess", { prompt_tokens: 4096, completion_tokens: 2 })]);
  const { outcome } = await runOnce(agent({ name: "a", model: cut.model }), "word ".repeat(9000));
  expect(outcome).toMatchObject({ reason: "model_unavailable", detail: expect.stringContaining("read 4096 tokens") });
});

test("a 500 for a template error is retried, and then shown to a person", async () => {
  const { url, requests } = await modelServer(() => ({ status: 500 }));
  const { outcome } = await runOnce(agent({ name: "a", model: model("openai-compatible:m", { url }) }), "go");
  expect([outcome.detail, requests.length, outcome.usage.turns]).toEqual([
    expect.stringContaining("HTTP 500: scripted 500"),
    3,
    0,
  ]);
});

test("a connection that the server has closed costs no turn", async () => {
  let requests = 0;
  const url = await serve((request, _, response) =>
    ++requests === 1 ? request.socket.destroy() : response.end(`data: ${JSON.stringify(says("ok")[0])}\n\n`),
  );
  expect(
    (await runOnce(agent({ name: "a", model: model("openai-compatible:m", { url }) }), "go")).outcome,
  ).toMatchObject({ output: "ok", usage: { turns: 1 } });
});

test("each prompt begins, byte for byte, with the one before", async () => {
  const { url, requests } = await modelServer((_, n) =>
    n < 5 ? { calls: [{ name: "pay", input: { id: "A", cents: n } }], reasoning: "hm" } : { text: "ok" },
  );
  await runOnce(
    agent({ name: "a", model: model("openai-compatible:m", { url }), instructions: "Pay.", tools: [payments().pay] }),
    "go",
  );
  const texts = requests.map(({ tools, messages }) => JSON.stringify([tools, messages]).slice(0, -2));
  expect(texts.slice(1).map((text, n) => text.startsWith(texts[n]))).toEqual([true, true, true, true]);
});

test("a failing model gives way to its fallback, is passed over for a while, and is used again once it is back", async () => {
  let down = true;
  const primary = await modelServer(() => (down ? { status: 503 } : { text: "primary" }));
  const chain = model("openai-compatible:m", { url: primary.url, fallback: scriptedModel(Array(9).fill("spare")) });
  const asker = agent({ name: "a", model: chain });
  const { deploy, clock } = rig();
  const runtime = await deploy([asker]);
  const ask = async () => [(await runtime.run(asker, "go")).output, primary.requests.length];
  expect([await ask(), await ask(), await ask()]).toEqual([
    ["spare", 3],
    ["spare", 5],
    ["spare", 5],
  ]);
  clock.advance("30s");
  expect(await ask()).toEqual(["spare", 6]);
  down = false;
  clock.advance("30s");
  expect([await ask(), await ask()]).toEqual([
    ["primary", 7],
    ["primary", 8],
  ]);
});

test.each([
  [undefined, 10],
  [3, 3],
])("with concurrency %j, at most %i calls are at one provider at once", async (concurrency, most) => {
  let [now, peak] = [0, 0];
  const { url } = await modelServer(async () => {
    peak = Math.max(peak, ++now);
    await until(() => peak >= most);
    await delay(30);
    now--;
    return { text: "ok" };
  });
  const agents = ["one", "two"].map((name) =>
    agent({ name, model: model(`openai-compatible:${name}`, { url, concurrency }) }),
  );
  const runtime = await realTime({ concurrency: 50 });
  await Promise.all(Array.from({ length: 30 }, (_, n) => runtime.run(agents[n % 2], "go")));
  expect(peak).toBe(most);
});

test.each([
  [{ requestsPerMinute: 2 }, [0, 0, 1, 1, 2]],
  [{ tokensPerMinute: 3500 }, [0, 0, 0, 1, 1]],
])("with %j, calls go in the minutes %j", async (limits, minutes) => {
  const { deploy, clock } = rig();
  const [began, times] = [clock.now(), []];
  const reply = () => times.push((clock.now() - began) / 60_000) && { text: "ok", usage: { input: 500, output: 500 } };
  const asker = agent({
    name: "a",
    model: model(scriptedModel(Array(5).fill(reply)), { maxOutputTokens: 1000 }),
  });
  const runtime = await deploy([asker], { caps: { providers: { scripted: limits } } });
  for (const _ of minutes) await runtime.run(asker, "go");
  expect(times).toEqual(minutes);
});

test("a model of specification v4 is accepted, and a dollar budget needs a price for every fallback", async () => {
  const v4 = { ...scriptedModel(["ok"]), specificationVersion: "v4" };
  expect((await runOnce(agent({ name: "a", model: v4 }), "go")).outcome.output).toBe("ok");
  expect(() => agent({ name: "a", model: model("openai:gpt-4o", { fallback: v4 }), budget: { usd: 1 } })).toThrow(
    "scripted:script has no known price",
  );
});

test("a deadline that passes in the provider's queue escalates then, and the call is not made", async () => {
  const script = scriptedModel(["ok"]);
  const asker = agent({
    name: "a",
    model: script,
    budget: { deadline: "1s" },
  });
  const runtime = await realTime({ caps: { providers: { scripted: { requestsPerMinute: 1 } } } });
  await runtime.run(agent({ name: "first", model: script }), "go");
  const { reason, createdAt, updatedAt } = await runtime.run(asker, "go");
  expect([reason, script.requests.length, updatedAt - createdAt < 59_000]).toEqual(["deadline", 1, true]);
});
