import { once } from "node:events";
import type { Meter } from "@opentelemetry/api";
import type { SpanExporter, SpanProcessor } from "@opentelemetry/sdk-trace-base";
import { codeOf, messageOf } from "../journal/errors.js";
import type { AnyTask } from "../runtime/context.js";
import { checkFunction, checkKeys, checkOneOf, misuse } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import { DOOR_VALUES } from "../runtime/storage.js";
import type { Views } from "../sources/views/declared.js";
import { Counts, type HttpAnswer } from "./counts.js";
import { type BusinessFields, Disclosure } from "./disclosure.js";
import { observeProcess, observeStore } from "./gauges.js";
import { logEvent } from "./lines.js";
import { DETAILS, type Detail, isLog, jsonLines, type Log, logOf } from "./log.js";
import { metersOf } from "./meters.js";
import { otlpSpans, resourceOf } from "./otlp.js";
import { Tracing } from "./tracing.js";

export interface TelemetryOptions {
  /** Default: `"basic"`. */
  detail?: Detail;
  /** Default: JSON lines on standard error. */
  log?: Log;
  /** Keeps only warnings and errors in the log. */
  quiet?: boolean;
  /** Adds business fields to a run's last span and line. It is not called at `basic`. */
  fields?: BusinessFields;
  /** Where spans go in place of the `OTEL_*` endpoint. It is flushed at the close, and not shut down. */
  spans?: SpanExporter | SpanProcessor;
}

export const TELEMETRY_KEYS = ["detail", "log", "quiet", "fields", "spans"] as const;

/** A task or a recipe. */
export interface WatchedLoop extends Pick<AnyTask, "name"> {
  readonly views?: Views;
}

export interface Telemetry {
  /** The metrics in Prometheus's text format. */
  metrics(): Promise<string>;
  /** Sends what is left, for at most 8 seconds, and stops. Call it before the runtime's `close`. */
  close(): Promise<void>;
}

/** What the doors use besides. */
export interface DoorTelemetry extends Telemetry {
  /** A line's `error` may quote users' data, so it is left out at `basic`. */
  readonly log: Log;
  readonly meter: Meter;
  answered(http: HttpAnswer): void;
  /** Counts something that could not be sent, and warns of it at most once a minute. */
  lost(what: "spans" | "metrics" | "notice", error: unknown): void;
}

const CLOSE_MS = 8000;
const WARN_EVERY_MS = 60_000;

function check({ detail = "basic", log, fields, spans }: TelemetryOptions): void {
  checkOneOf(detail, DETAILS, "detail");
  if (log !== undefined && !isLog(log)) throw misuse("log must have the methods debug, info, warn and error.");
  if (fields !== undefined) checkFunction(fields, "fields");
  if (spans !== undefined && !("onEnd" in Object(spans) || "export" in Object(spans)))
    throw misuse("spans must be an OpenTelemetry span exporter or span processor.");
}

async function logFor({ log, quiet, detail }: TelemetryOptions): Promise<Log & { flush(): void }> {
  if (!log) return jsonLines(quiet ? "warn" : detail === "debug" ? "debug" : "info");
  const given = logOf((level) =>
    quiet && (level === "debug" || level === "info") ? () => {} : (fields, message) => log[level](fields, message),
  );
  return { ...given, flush() {} };
}

function guarded(log: Log, shown: Disclosure): Log {
  return logOf((level) => ({ error, ...fields }, message) => {
    const text = error === undefined ? undefined : typeof error === "string" ? error : messageOf(error);
    // The code that a system error begins with names the cause, and quotes nobody.
    const code = codeOf(error) ?? /^(E[A-Z]+|[A-Z]+(?:_[A-Z]+)+): /.exec(text ?? "")?.[1];
    log[level]({ code, ...fields, error: shown.text(text) }, message);
  });
}

function lossesTo(log: Log, count: (what: string) => void): DoorTelemetry["lost"] {
  const warnedAt = new Map<string, number>();
  return (what, error) => {
    count(what);
    if (performance.now() - (warnedAt.get(what) ?? -WARN_EVERY_MS) < WARN_EVERY_MS) return;
    warnedAt.set(what, performance.now());
    const { code, message } = (error ?? {}) as { code?: unknown; message?: string };
    log.warn({ code, cause: message || undefined }, `${what} could not be sent`);
  };
}

/** `withheld` are values to blank beside the runtime's secrets. */
export async function doorTelemetry(
  runtime: Runtime,
  options: TelemetryOptions,
  loops: readonly WatchedLoop[],
  withheld: readonly string[] = [],
): Promise<DoorTelemetry> {
  check(options);
  const { detail = "basic", fields } = options;
  const columns = new Map(loops.map(({ name, views }) => [name, views?.result ?? []]));
  const shown = new Disclosure(detail, { scrub: runtime[DOOR_VALUES].scrubbed, withheld, columns, fields });
  const [lines, resource, spans] = await Promise.all([logFor(options), resourceOf(), options.spans ?? otlpSpans()]);
  const lost = lossesTo(lines, (what) => counts.failed(what));
  const sink = spans && new (await import("./span-sink.js")).SpanSink(spans, resource);
  const tracing = sink && new Tracing(runtime, sink, shown, (error) => lost("spans", error));
  const { meter, ...meters } = await metersOf(resource, (error) => lost("metrics", error));
  const counts = new Counts(runtime, meter);
  observeStore(meter, runtime, [...columns.keys()]);
  observeProcess(meter);
  const traceIdOf = (run: string): string => runtime.traceId(run);
  const unwatch = runtime.watch((event) => {
    if (event.type === "text") return;
    tracing?.hear(event);
    counts.hear(event);
    logEvent(lines, event, shown, traceIdOf);
  });
  const close = async (): Promise<void> => {
    unwatch();
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), CLOSE_MS);
    const sent = Promise.all([tracing?.close(late.signal), counts.settled().then(meters.close)]);
    await Promise.race([
      sent,
      once(late.signal, "abort").then(() => lost("spans", new Error("The time to close ran out."))),
    ]);
    clearTimeout(timer);
    lines.flush();
  };
  let closed: Promise<void> | undefined;
  return {
    log: guarded(lines, shown),
    meter,
    lost,
    answered(http) {
      counts.answered(http);
      const level = http.status === 401 || http.status === 403 ? "info" : "debug";
      if (level === "info" || detail === "debug") lines[level]({ ...http, ms: Math.round(http.ms) }, "http answered");
    },
    metrics: () => counts.settled().then(meters.text),
    close() {
      closed ??= close();
      return closed;
    },
  };
}

/** Turns what a runtime does from now on into logs, metrics and traces. `loops` have their backlogs and columns reported. */
export async function telemetry(
  runtime: Runtime,
  options: TelemetryOptions & { loops?: readonly WatchedLoop[] } = {},
): Promise<Telemetry> {
  checkKeys(options, [...TELEMETRY_KEYS, "loops"], "telemetry");
  const { metrics, close } = await doorTelemetry(runtime, options, options.loops ?? []);
  return { metrics, close };
}
