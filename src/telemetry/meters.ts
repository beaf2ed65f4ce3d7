import type { Meter } from "@opentelemetry/api";
import type { Resource } from "@opentelemetry/resources";
import {
  MeterProvider,
  type MetricData,
  MetricReader,
  PeriodicExportingMetricReader,
  type PushMetricExporter,
} from "@opentelemetry/sdk-metrics";
import { misuse } from "../runtime/definition.js";
import { VERSION } from "../runtime/release.js";
import { otlpMetrics, variable } from "./otlp.js";

export interface Meters {
  meter: Meter;
  /** In Prometheus's text format. */
  text(): Promise<string>;
  close(): Promise<void>;
}

class Scraped extends MetricReader {
  protected async onForceFlush(): Promise<void> {}
  protected async onShutdown(): Promise<void> {}
}

const SUFFIXES: Record<string, string> = { s: ".seconds", By: ".bytes" };

/** With its unit in its name, as a collector would hand it to Prometheus. The serializer leaves that out. */
function withUnit(metric: MetricData): MetricData {
  const { name, unit } = metric.descriptor;
  return { ...metric, descriptor: { ...metric.descriptor, name: name + (SUFFIXES[unit] ?? ""), unit: "" } };
}

function pushing(exporter: PushMetricExporter, lost: (error: unknown) => void): MetricReader {
  const exportIntervalMillis = Number(variable("METRIC_EXPORT_INTERVAL") ?? 60_000);
  if (!(exportIntervalMillis >= 1 && exportIntervalMillis < 2 ** 31))
    throw misuse("OTEL_METRIC_EXPORT_INTERVAL must be a number of milliseconds above 0.");
  // The reader tells of failures only through the global handler, which is the host's.
  const send = exporter.export.bind(exporter);
  exporter.export = (metrics, done) =>
    send(metrics, (result) => {
      if (result.code !== 0) lost(result.error);
      done({ code: 0 });
    });
  return new PeriodicExportingMetricReader({ exporter, exportIntervalMillis });
}

/** One set of instruments for both ways out, in a provider that is never made the global one. */
export async function metersOf(resource: Resource, lost: (error: unknown) => void): Promise<Meters> {
  const [scraped, exporter] = [new Scraped(), await otlpMetrics()];
  const provider = new MeterProvider({ resource, readers: exporter ? [scraped, pushing(exporter, lost)] : [scraped] });
  return {
    meter: provider.getMeter("loopwright", VERSION),
    async text() {
      const { PrometheusSerializer } = await import("@opentelemetry/exporter-prometheus");
      const { resourceMetrics, errors } = await scraped.collect();
      // An autoscaler must not take an old backlog for today's.
      if (errors.length > 0) throw errors[0];
      const scopeMetrics = resourceMetrics.scopeMetrics.map(({ scope, metrics }) => ({
        scope,
        metrics: metrics.map(withUnit),
      }));
      return new PrometheusSerializer(undefined, false, undefined, false, true).serialize({ resource, scopeMetrics });
    },
    close: () => provider.shutdown().catch(lost),
  };
}
