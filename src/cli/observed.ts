import type { Runtime } from "../runtime/runtime.js";
import { logOf } from "../telemetry/log.js";
import { protocolOf } from "../telemetry/otlp.js";
import type { DoorTelemetry, WatchedLoop } from "../telemetry/telemetry.js";
import type { Config } from "./config.js";
import { warn } from "./terminal.js";

/** Traces and metrics for a command that speaks to a person, and so has no log. With no endpoint, nothing is loaded. */
export async function observed(
  runtime: Runtime,
  { detail, dryRun }: Config,
  loops: readonly WatchedLoop[] = [],
): Promise<DoorTelemetry | undefined> {
  if (dryRun || !(protocolOf("TRACES") ?? protocolOf("METRICS"))) return undefined;
  const log = logOf(() => ({ run, code, cause }, message) => {
    if (run === undefined) warn(`OTLP: ${message}: ${cause ?? code}`);
  });
  return (await import("../telemetry/telemetry.js")).doorTelemetry(runtime, { detail, log, quiet: true }, loops);
}
