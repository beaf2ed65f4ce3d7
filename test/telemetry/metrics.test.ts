import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { agent, loop, model, pass, task } from "loopwright";
import { folder } from "loopwright/sources";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { until } from "../support/command.js";
import { payments, scratch } from "../support/rig.js";
import { served } from "../support/service.js";
import { samplesOf, watched } from "./watching.js";

test("the counts of a loop agree with its journal, with a model that fails once", async () => {
  const refused = Object.assign(new Error("Busy."), { statusCode: 503 });
  const script = scriptedModel([{ error: refused }, { text: "500", usage: { input: 70, output: 9 } }]);
  const maker = agent({ name: "maker", model: model(script, { price: { input: 1, output: 2 } }) });
  const { pay } = payments({ approval: () => true });
  const act = (_, ctx) => ctx.call("pay", pay, { id: "A1", cents: 500 });
  const refund = loop({ name: "refund", maker, checkers: [() => pass()], act });
  const { restart, metrics } = watched([refund]);
  const runtime = await restart();
  const { requests } = await runtime.run(refund, "A1", { id: "run" });
  expect(samplesOf(await metrics())['loopwright_requests_open{task="refund"}']).toBe(1);
  await runtime.approve(requests[0].id);
  const { usage } = await runtime.result("run");
  const chat = `gen_ai_operation_name="chat",gen_ai_provider_name="scripted",gen_ai_request_model="${script.modelId}"`;
  expect(samplesOf(await metrics())).toMatchObject({
    'loopwright_runs_ended_total{task="refund",status="done",reason="none"}': 1,
    'loopwright_run_duration_seconds_count{task="refund",status="done"}': 1,
    'loopwright_step_duration_seconds_count{task="refund",kind="tool"}': 1,
    'loopwright_rounds_total{task="refund"}': 1,
    'loopwright_tokens_total{task="refund"}': usage.tokens,
    'loopwright_spend_usd_total{task="refund"}': usage.usd,
    'loopwright_tool_calls_total{task="refund",tool="pay",status="done"}': 1,
    [`loopwright_model_calls_total{task="refund",model="scripted:${script.modelId}",status="failed"}`]: 1,
    [`gen_ai_client_token_usage_sum{${chat},gen_ai_token_type="input"}`]: 70,
    [`gen_ai_client_token_usage_sum{${chat},gen_ai_token_type="output"}`]: 9,
    [`gen_ai_client_operation_duration_seconds_count{${chat}}`]: 1,
    'loopwright_requests_open{task="refund"}': 0,
  });
});

test("/metrics gives the backlog that no worker has taken, HTTP answers by route, and the process", async () => {
  const idle = task({ name: "idle", run: async () => 1 });
  const { runtime, viewer } = await served([idle], { worker: false });
  for (const id of ["a", "b"]) await runtime.start(idle, null, { id });
  for (const id of ["a", "b"]) await viewer.get(`/api/runs/${id}`);
  const samples = samplesOf((await viewer.get("/metrics")).body);
  expect(samples).toMatchObject({
    'loopwright_backlog{task="idle"}': 2,
    'http_server_request_duration_seconds_count{http_request_method="GET",http_route="/api/runs/{run}",http_response_status_code="200"}': 2,
  });
  const rising = [
    'loopwright_backlog_age_seconds{task="idle"}',
    'process_cpu_time_seconds_total{cpu_mode="user"}',
    "process_memory_usage_bytes",
  ];
  expect(rising.filter((name) => !(samples[name] > 0))).toEqual([]);
});

test("reasons that code makes up stay text, and cannot make series without end", async () => {
  const ender = task({ name: "ender", run: (n, ctx) => ctx.end({ status: "rejected", reason: `"}\\ ${n}` }) });
  const { restart, metrics } = watched([ender]);
  const runtime = await restart();
  await Promise.all(Array.from({ length: 130 }, (_, n) => runtime.run(ender, n)));
  const ended = Object.entries(samplesOf(await metrics())).filter(([name]) => name.includes("runs_ended"));
  expect(ended).toHaveLength(101);
  expect(ended[0][0]).toMatch(/reason="\\"}\\\\ \d+"}$/);
  expect(ended.at(-1)).toEqual([expect.stringContaining('reason="other"'), 30]);
});

test("/metrics gives each source's state and the dead letters, whose text is logged only from business up", async () => {
  const idle = task({ name: "idle", run: async () => 1 });
  for (const detail of ["basic", "business"]) {
    const path = scratch();
    writeFileSync(join(path, "a.jsonl"), '{"id":"A"}\n{"id":\n');
    const { viewer, logged } = await served([{ loop: idle, sources: [folder({ name: "drop", path })] }], { detail });
    const letter = () => logged.find(({ message }) => message === "dead letter");
    await until(letter);
    expect(letter().error).toEqual(detail === "basic" ? undefined : expect.stringContaining("not valid JSON"));
    expect(samplesOf((await viewer.get("/metrics")).body)).toMatchObject({
      'loopwright_dead_letters{task="idle"}': 1,
      'loopwright_source_state{task="idle",source="drop",state="ok"}': 1,
      'loopwright_source_state{task="idle",source="drop",state="failing"}': 0,
    });
  }
});
