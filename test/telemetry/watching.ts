import { InMemorySpanExporter } from "@opentelemetry/sdk-trace-base";
import { telemetry } from "loopwright/telemetry";
import { expect, onTestFinished } from "vitest";
import { sendJson, serve } from "../support/http.js";
import { rig } from "../support/rig.js";

/** A store whose every deployment has telemetry of its own, as each process would. */
export function watched(tasks, options = {}, opening = {}) {
  const [{ deploy }, exporter, logged] = [rig(opening), new InMemorySpanExporter(), []];
  const write = (level) => (fields, message) => logged.push({ level, message, ...fields });
  const log = Object.fromEntries(["debug", "info", "warn", "error"].map((level) => [level, write(level)]));
  let watching: Awaited<ReturnType<typeof telemetry>> | undefined;
  onTestFinished(() => watching?.close());
  return {
    logged,
    metrics: () => watching.metrics(),
    async restart() {
      await watching?.close();
      const runtime = await deploy(tasks);
      watching = await telemetry(runtime, { log, spans: exporter, loops: tasks, ...options });
      return runtime;
    },
    async spans() {
      await watching.close();
      return exporter.getFinishedSpans().map((span) => ({
        ...span.spanContext(),
        ...Object.fromEntries(
          ["name", "kind", "attributes", "events", "links", "status", "duration"].map((key) => [key, span[key]]),
        ),
        parentSpanId: span.parentSpanContext?.spanId,
      }));
    },
  };
}

/** Checks that spans are one trace, with one root, no span twice and no orphan. Gives each as its line of descent. */
export function treeOf(spans) {
  const byId = new Map(spans.map((span) => [span.spanId, span]));
  expect([new Set(spans.map(({ traceId }) => traceId)).size, byId.size]).toEqual([1, spans.length]);
  expect(spans.filter(({ parentSpanId }) => !parentSpanId)).toHaveLength(1);
  expect(spans.filter(({ parentSpanId }) => parentSpanId && !byId.has(parentSpanId))).toEqual([]);
  const lineOf = ({ name, parentSpanId }) => (parentSpanId ? `${lineOf(byId.get(parentSpanId))} > ${name}` : name);
  return spans.map(lineOf);
}

const flat = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** An OTLP receiver for JSON, with the variables that lead to it. */
export async function receiver() {
  const [spans, metrics] = [[], []];
  const url = await serve(({ headers }, { resourceSpans = [], resourceMetrics = [] }, response) => {
    for (const { resource, scopeSpans } of resourceSpans)
      for (const span of scopeSpans.flatMap((scope) => scope.spans))
        spans.push({ ...span, attributes: flat(span.attributes), resource: flat(resource.attributes), headers });
    metrics.push(...resourceMetrics.flatMap(({ scopeMetrics }) => scopeMetrics.flatMap((scope) => scope.metrics)));
    sendJson(response, 200, {});
  });
  return { spans, metrics, env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" } };
}

/** The samples of a page of metrics, by name and labels as they are written. */
export function samplesOf(text) {
  const lines = text.split("\n").filter((line) => line && !line.startsWith("#"));
  return Object.fromEntries(lines.map((line) => [line.replace(/ \S+$/, ""), Number(line.split(" ").at(-1))]));
}
