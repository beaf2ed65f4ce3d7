import type { Resource } from "@opentelemetry/resources";
import type { PushMetricExporter } from "@opentelemetry/sdk-metrics";
import type { SpanExporter } from "@opentelemetry/sdk-trace-base";
import { misuse } from "../runtime/definition.js";
import { VERSION } from "../runtime/release.js";

type Signal = "TRACES" | "METRICS";

/** Less than the exporters' own 10 s, so that one export fits into a shutdown. */
const TIMEOUT_MS = 5000;

export const variable = (name: string): string | undefined => process.env[`OTEL_${name}`]?.trim() || undefined;

/** The name of the variable that gives a signal a setting: its own, or else the common one. */
const nameOf = (signal: Signal, setting: string): string =>
  variable(`EXPORTER_OTLP_${signal}_${setting}`) ? `EXPORTER_OTLP_${signal}_${setting}` : `EXPORTER_OTLP_${setting}`;

/** How a signal is to be sent. With no endpoint it is not sent, where the SDK would try localhost. */
export function protocolOf(signal: Signal): "http/protobuf" | "http/json" | undefined {
  const [where, how] = [nameOf(signal, "ENDPOINT"), nameOf(signal, "PROTOCOL")];
  const [endpoint, protocol = "http/protobuf"] = [variable(where), variable(how)];
  const exporters = (variable(`${signal}_EXPORTER`) ?? "otlp").toLowerCase().split(/\s*,\s*/);
  if (!endpoint || !exporters.includes("otlp") || variable("SDK_DISABLED")?.toLowerCase() === "true") return undefined;
  // The value is not repeated, since a URL may hold a key.
  if (!URL.canParse(endpoint) || !/^https?:\/\//i.test(endpoint))
    throw misuse(`OTEL_${where} must be a URL that begins with http:// or https://.`);
  if (protocol === "http/protobuf" || protocol === "http/json") return protocol;
  throw misuse(
    `OTEL_${how} must be http/protobuf or http/json, not "${protocol}". A collector takes both on port 4318.`,
  );
}

const timeoutOf = (signal: Signal): { timeoutMillis?: number } =>
  variable(nameOf(signal, "TIMEOUT")) ? {} : { timeoutMillis: TIMEOUT_MS };

export async function otlpSpans(): Promise<SpanExporter | undefined> {
  const protocol = protocolOf("TRACES");
  if (!protocol) return undefined;
  const { OTLPTraceExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-trace-otlp-http")
    : import("@opentelemetry/exporter-trace-otlp-proto"));
  return new OTLPTraceExporter(timeoutOf("TRACES"));
}

export async function otlpMetrics(): Promise<PushMetricExporter | undefined> {
  const protocol = protocolOf("METRICS");
  if (!protocol) return undefined;
  const { OTLPMetricExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-metrics-otlp-http")
    : import("@opentelemetry/exporter-metrics-otlp-proto"));
  return new OTLPMetricExporter(timeoutOf("METRICS"));
}

/** The instance tells apart the counters of processes that share a store. */
export async function resourceOf(): Promise<Resource> {
  const { defaultResource, detectResources, envDetector, resourceFromAttributes } = await import(
    "@opentelemetry/resources"
  );
  const own = { "service.name": "loopwright", "service.version": VERSION, "service.instance.id": crypto.randomUUID() };
  return defaultResource()
    .merge(resourceFromAttributes(own))
    .merge(detectResources({ detectors: [envDetector] }));
}
