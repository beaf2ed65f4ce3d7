import { isObject, type Json, mapStrings } from "../journal/json.js";
import type { Runtime } from "../runtime/runtime.js";
import type { NotifyOptions } from "../server/notify/hook.js";
import { logOf } from "../telemetry/log.js";
import { protocolOf } from "../telemetry/otlp.js";
import type { DoorTelemetry, Watched } from "../telemetry/telemetry.js";
import { CONFIG_FILE, type Config } from "./config.js";
import { camel } from "./flags.js";
import { warn } from "./terminal.js";
import { usageError } from "./usage.js";

/** Traces and metrics for a command that speaks to a person, and so has no log. With no endpoint, nothing is loaded. */
export async function observed(
  runtime: Runtime,
  { detail, dryRun }: Config,
  loops: readonly Watched[] = [],
): Promise<DoorTelemetry | undefined> {
  if (dryRun || !(protocolOf("TRACES") ?? protocolOf("METRICS"))) return undefined;
  const log = logOf(() => ({ run, code, cause }, message) => {
    if (run === undefined) warn(`OTLP: ${message}: ${cause ?? code}`);
  });
  return (await import("../telemetry/telemetry.js")).doorTelemetry(runtime, { detail, log, quiet: true }, loops);
}

function filled(value: unknown): unknown {
  return mapStrings(value as Json, (text) =>
    text.replace(/\$\{(\w+)\}/g, (_, name: string) => {
      const found = process.env[name]?.trim();
      if (found) return found;
      throw usageError(`${CONFIG_FILE}: serve.notify needs the variable ${name}, which is not set.`);
    }),
  );
}

/** The config file's `notify`, with `${NAME}` filled in from the environment. */
export function notifyIn(section: unknown): NotifyOptions[] {
  return [section ?? []].flat().map((hook) => {
    if (!isObject(hook)) return hook;
    return Object.fromEntries(Object.entries(hook).map(([key, value]) => [camel(key), filled(value) ?? undefined]));
  }) as NotifyOptions[];
}
