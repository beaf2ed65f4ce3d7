import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { desk, sample, until } from "../support/command.js";
import { sendJson, serve } from "../support/http.js";
import { testPostgres } from "../support/postgres.js";
import { serving } from "../support/service.js";
import { receiver, treeOf } from "../telemetry/watching.js";

const postgres = testPostgres();

test("a run that a server takes in and a worker executes is one trace, and its request is announced once", async () => {
  const [at, { spans, env: otlp }, notices] = [desk(), await receiver(), []];
  const url = await serve((_, body, response) => sendJson(response, 200, { got: notices.push(body) }));
  const env = { ...otlp, LOOPWRIGHT_STORE: await postgres.database(), LOOPWRIGHT_SECRET_KEY: "k".repeat(64) };
  at.write("loopwright.yaml", JSON.stringify({ serve: { notify: { url, publicUrl: "https://loops.example.com" } } }));
  const loop = ["refunds", "--today", "2026-06-16"];
  const { admin } = await serving(at, [...loop, "--no-worker"], env);
  await serving(at, [...loop, "--no-worker"], env);
  const [head, ...rows] = readFileSync(sample("orders.csv"), "utf8").split("\n");
  const form = new FormData();
  form.set("file", new File([`${head}\n${rows[12]}\n`], "one.csv"));
  await admin.post("/api/loops/refunds/files", form);
  expect((await admin.get("/metrics")).body).toContain('loopwright_backlog{task="refunds"} 1');

  at.start(["worker", ...loop, "--detail", "business"], env);
  await until(() => notices.length > 0);
  expect((await admin.post(`/api/requests/${notices[0].request}/approve`, {})).status).toBe(200);
  await until(() => spans.some(({ parentSpanId }) => !parentSpanId));
  expect(treeOf(spans)).toContain("invoke_workflow refunds > execute_tool pay_refund");
  expect(spans.at(-1).attributes["loopwright.result.decision"]).toBe("refund");
  expect(notices).toHaveLength(1);
});
