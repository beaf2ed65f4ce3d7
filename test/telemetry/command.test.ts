import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { desk, inRepo, sample, until } from "../support/command.js";
import { sendJson, serve } from "../support/http.js";
import { serving } from "../support/service.js";
import { receiver, treeOf } from "./watching.js";

const REFUNDS = ["run", "refunds", sample("orders.csv"), "--today", "2026-06-16", "--json"];

const LOOP = `
import { task, tool } from ${JSON.stringify(inRepo("dist/index.js"))};
const pay = tool({
  name: "pay", effect: "idempotent", approval: () => true,
  run: async () => (await fetch(process.env.BANK)).json(),
});
const settle = task({
  name: "settle",
  run: async (_, ctx) => [await ctx.step("look", () => 1), await ctx.call("pay", pay, null)],
});
export default task({ name: "claim", run: (_, ctx) => ctx.call("settle", settle, null) });
`;

test("spans reach a receiver as one trace with no orphan, across a restart, an approval and a SIGKILL", async () => {
  const [at, { spans, metrics, env }] = [desk(), await receiver()];
  let calls = 0;
  const BANK = await serve((_, __, response) => ++calls > 1 && sendJson(response, 200, { paid: true }));
  const start = (more = {}) => serving(at, [at.write("claim.mjs", LOOP)], { ...env, BANK, ...more });
  at.write("claim.mjs", LOOP);
  const first = await at.start(["run", "claim.mjs", at.write("a.json", '{"id":"A1"}')], env).ended;
  expect([first.code, spans.map(({ name }) => name)]).toEqual([0, ["step look"]]);

  const second = await start();
  const [{ request }] = (await at.run("requests", "--json")).lines;
  expect((await at.run("approve", request, "--by", "mei")).code).toBe(0);
  await until(() => calls === 1);
  second.child.kill("SIGKILL");
  await second.ended;

  const third = await start({ OTEL_SERVICE_NAME: "claims", OTEL_EXPORTER_OTLP_HEADERS: "x-tenant=shop" });
  await third.admin.when("claim/A1", "done");
  third.child.kill("SIGTERM");
  const { code, stderr } = await third.ended;
  expect(treeOf(spans).map((line) => line.replace("invoke_workflow claim", "root"))).toEqual([
    "root > task settle > step look",
    "root > task settle > request approval",
    "root > task settle > execute_tool pay",
    "root > task settle",
    "root",
  ]);
  expect(spans[1].attributes["loopwright.request.by"]).toBe("mei");
  expect(spans[2]).toMatchObject({
    attributes: { "loopwright.attempts": 2 },
    resource: { "service.name": "claims" },
    headers: { "x-tenant": "shop" },
  });
  expect(metrics.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["loopwright.runs.ended", "loopwright.backlog"]),
  );
  const ended = stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .find(({ msg }) => msg === "run ended");
  expect([code, ended]).toMatchObject([0, { level: "info", trace_id: spans[4].traceId, span_id: spans[4].spanId }]);
});

test("the command that cancels a waiting run sends its root", async () => {
  const [at, { spans, env }] = [desk(), await receiver()];
  await at.start(["run", at.write("claim.mjs", LOOP), at.write("a.json", '{"id":"A1"}')], env).ended;
  await at.start(["cancel", "claim/A1"], env).ended;
  expect(treeOf(spans)).toHaveLength(5);
});

test("run sends protobuf by default, with the recipe's columns only from business up", async () => {
  const bodies = { "/v1/traces": [], "/v1/metrics": [] };
  const server = createServer(async (request, response) => {
    bodies[request.url].push(`${request.headers["content-type"]} ${await buffer(request)}`);
    response.end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.address().port}` };
  await desk().start(REFUNDS, env).ended;
  const basic = bodies["/v1/traces"].splice(0).join();
  expect(basic).toMatch(/^application\/x-protobuf .*execute_tool pay_refund/s);
  expect(basic.match(/iPhone|促销装|客户|ORD-/)?.[0]).toBeUndefined();
  await desk().start(REFUNDS, { ...env, LOOPWRIGHT_DETAIL: "business" }).ended;
  expect(bodies["/v1/traces"].join()).toMatch(/loopwright\.result\.details\.product.*促销装/s);
  expect(bodies["/v1/metrics"][0]).toContain("loopwright.tool.calls");
});

test("a collector that refuses everything costs a warning, and not the work", async () => {
  const url = await serve((_, __, response) => sendJson(response, 500, {}));
  const env = { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" };
  const [traced, plain] = await Promise.all([desk().start(REFUNDS, env).ended, desk().run(...REFUNDS)]);
  const endings = ({ lines }) => lines.map(({ run, status }) => [run, status]);
  expect([traced.code, endings(traced)]).toEqual([0, endings(plain)]);
  expect(traced.stderr.match(/spans could not be sent/g)).toHaveLength(1);
});

test("with no endpoint, serve loads no exporter; its log is JSON lines with control codes escaped", async () => {
  const at = desk();
  const spy = `process.on("exit", () => require("fs").writeFileSync("loaded", Object.keys(require.cache).join()));`;
  at.write("loopwright.yaml", "detail: debug\n");
  const env = { NODE_OPTIONS: `--require ./${at.write("spy.cjs", spy)}` };
  const { admin, child, ended } = await serving(at, [at.write("claim.mjs", LOOP)], env);
  const text = "\u001b[2J\u009b2J\u202e\u2028\n{";
  await admin.post("/api/runs", { task: "claim", input: { id: "A1", text } });
  await admin.when("claim/A1", "waiting");
  child.kill("SIGTERM");
  const [{ stderr }, loaded] = [await ended, readFileSync(join(at.cwd, "loaded"), "utf8")];
  expect([loaded.includes("sdk-metrics"), /otlp|sdk-trace/.test(loaded)]).toEqual([true, false]);
  expect(stderr).toMatch(/^[ -~\n]+$/);
  const created = stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .find(({ msg }) => msg === "run created");
  expect(JSON.parse(created.payload).text).toBe(text);
});

test("a level, an endpoint or a protocol that cannot be used is refused before any work", async () => {
  const { env } = await receiver();
  const bare = env.OTEL_EXPORTER_OTLP_ENDPOINT.replace("http://", "");
  for (const [wrong, message] of [
    [{ LOOPWRIGHT_DETAIL: "all" }, '--detail must be basic, business or debug, not "all"'],
    [{ OTEL_EXPORTER_OTLP_ENDPOINT: bare }, "OTEL_EXPORTER_OTLP_ENDPOINT must be a URL"],
    [{ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" }, "must be http/protobuf or http/json"],
  ]) {
    const { code, stdout, stderr } = await desk().start(REFUNDS, { ...env, ...wrong }).ended;
    expect([code, stdout, stderr]).toEqual([2, "", expect.stringContaining(message)]);
  }
});

test("run --watch exports the metrics of its sources", async () => {
  const [at, { metrics, env }] = [desk(), await receiver()];
  const watch = at.start([...REFUNDS, "--watch"], env);
  await until(() => watch.output.stdout.includes("REF-001"));
  watch.child.kill("SIGTERM");
  await watch.ended;
  expect(metrics.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["loopwright.source.state", "loopwright.source.taken", "loopwright.dead_letters"]),
  );
});
