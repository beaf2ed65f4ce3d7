import { agent, task, tool } from "loopwright";
import { telemetry } from "loopwright/telemetry";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { runExample } from "../support/command.js";
import { rig, scratch } from "../support/rig.js";
import { served, TOKENS } from "../support/service.js";
import { watched } from "./watching.js";

const SECRET = "sk-live-0123456789";
const MARKS = ["the-summary", "the-note", "the-error", "the-field", "the-prompt", "the-reply", "the-arguments"];

/** A run with a mark in each kind of text, and a secret in its input, arguments, result and error. */
async function told(detail) {
  const got = [];
  const call = tool({
    name: "call",
    input: z.object({ api_key: z.string(), text: z.string() }),
    effect: "read",
    run({ api_key }) {
      if (got.push(api_key) === 1) throw new Error(`the-error ${api_key}`);
      return { echo: api_key, long: "x".repeat(100_000) };
    },
  });
  const writer = agent({ name: "writer", model: scriptedModel([`the-reply ${SECRET}`]) });
  const work = task({
    name: "work",
    async run({ api_key }, ctx) {
      await ctx.call("call", call, { api_key, text: "the-arguments" });
      await ctx.call("write", writer, "the-prompt");
      await ctx.ask("check", { kind: "approval", summary: "the-summary" });
      return { product: "the-field" };
    },
  });
  const loops = [{ name: "work", views: { result: [{ field: "product", label: "Product" }] } }];
  const { restart, spans, logged, metrics } = watched([work], { detail, loops });
  const runtime = await restart();
  const { requests } = await runtime.run(work, { api_key: SECRET }, { id: "run" });
  await runtime.approve(requests[0].id, { by: "mei", note: `the-note ${SECRET}` });
  expect([(await runtime.result("run")).status, got]).toEqual(["done", [SECRET, SECRET]]);
  return { logged, page: await metrics(), spans: await spans(), events: await runtime.events("run") };
}

test.each([
  ["basic", 0],
  ["business", 4],
  ["debug", 7],
])("at %s, logs and spans say what that level allows, the journal says all, and G4 holds", async (detail, shown) => {
  const { logged, spans, page, events } = await told(detail);
  const marksIn = (value) => [...MARKS, SECRET].filter((mark) => JSON.stringify(value).includes(mark));
  expect([logged, spans, page, events].map(marksIn)).toEqual([MARKS.slice(0, shown), MARKS.slice(0, shown), [], MARKS]);
  expect(JSON.stringify(events)).toContain("x".repeat(100_000));
  expect(JSON.stringify([logged, spans])).not.toContain("x".repeat(4001));
  expect(logged.find(({ message }) => message === "request answered")).toMatchObject({
    run: "run",
    task: "work",
    by: "mei",
    decision: "approve",
    span_id: spans.find(({ name }) => name === "request approval").spanId,
  });
  const sent = spans.map(({ traceId, spanId }) => traceId + spanId);
  expect(logged.filter(({ trace_id, span_id }) => !sent.includes(trace_id + span_id))).toEqual([]);
});

test("no token is logged, even at debug and pasted into an input", async () => {
  const echo = task({ name: "echo", run: async (input) => input });
  const { admin, as, logged, runtime } = await served([echo], { detail: "debug" });
  await runtime.run(echo, { text: `${TOKENS.viewer} Bearer abcdefgh.12345678 lw_${"k".repeat(32)}` });
  await Promise.all([admin.get("/api/runs"), as("a-wrong-token").get("/api/runs")]);
  const answers = logged.filter(({ message }) => message === "http answered");
  expect(answers.map(({ status, by }) => `${status} ${by}`).sort()).toEqual(["200 the admin", "401 undefined"]);
  expect(JSON.stringify(logged)).toContain("[[secret]] Bearer [[secret]] [[secret]]");
  expect(JSON.stringify(logged)).not.toMatch(/token-of|wrong-token/);
});

test("basic logs no successful HTTP answer, and quiet keeps only what went wrong", async () => {
  const moody = task({ name: "moody", run: async (fails) => (fails ? Promise.reject(new Error("No.")) : 1) });
  for (const quiet of [false, true]) {
    const { admin, logged, runtime } = await served([moody], { quiet });
    for (const fails of [false, true]) await runtime.run(moody, fails);
    await admin.get("/api/runs");
    const lines = ["info run created", "info run ended", "info run created", "error run ended"];
    expect(logged.map(({ level, message }) => `${level} ${message}`)).toEqual(lines.slice(quiet ? 3 : 0));
  }
});

test.each([
  [{ detail: "all" }, /detail.*basic/],
  [{ log: console.log }, /log must have/],
  [{ spans: "otlp" }, /span exporter or span processor/],
  [{ details: "debug" }, /details/],
])("the options %j are refused", async (options, message) => {
  await expect(telemetry(await rig().deploy(), options)).rejects.toThrow(message);
});

test("the example logs its business field, prints its metrics and exits by itself", async () => {
  const { code, stdout, stderr } = await runExample("observed.ts", scratch());
  expect([code, stdout]).toEqual([0, expect.stringContaining('loopwright_runs_started_total{task="quote"} 1')]);
  expect(JSON.parse(stderr.trim().split("\n").at(-1))).toMatchObject({ msg: "run ended", fields: { cents: 360 } });
});
