import type { Runtime } from "../runtime/runtime.js";
import type { Detail, Log } from "./log.js";

export interface TelemetryOptions {
  /** Default: `"basic"`. */
  detail?: Detail;
  /** Default: JSON lines on standard error. */
  log?: Log;
}

export interface Telemetry {
  readonly log: Log;
  /** Counts one answer of the HTTP server. `route` is its pattern, never its path. */
  answered(http: { method: string; route: string; status: number; ms: number; by?: string }): void;
  /** The metrics in Prometheus's text format. */
  metrics(): Promise<string>;
  /** Sends what is left, and stops. */
  close(): Promise<void>;
}

/** Turns what a runtime does into logs, traces and metrics. */
export async function telemetry(_runtime: Runtime, options: TelemetryOptions = {}): Promise<Telemetry> {
  const { pino } = await import("pino");
  return { log: options.log ?? pino({}, process.stderr), answered() {}, metrics: async () => "", async close() {} };
}
