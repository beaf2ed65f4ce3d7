import type { Ended, JournalEvent } from "../journal/events.js";
import type { Disclosure } from "./disclosure.js";
import { leafId, nests, rootId, spanId } from "./ids.js";
import type { Level, Log } from "./log.js";

export type Heard = JournalEvent & { run: string; task: string };
type Line = [level: Level, message: string, fields?: Record<string, unknown>];

function ending({ status, reason, detail, error }: Ended, shown: Disclosure): Record<string, unknown> {
  return { status, reason, code: error?.code, detail: shown.text(detail ?? error?.message) };
}

function aboutRun(event: Heard, shown: Disclosure): Line | undefined {
  switch (event.type) {
    case "run.created":
      return ["info", "run created", { parent: event.parent, file: shown.text(event.origin?.file) }];
    case "run.suspended": {
      const { status, reason, detail } = event;
      if (status === "queued" || reason === "timer") return undefined;
      return [status === "escalated" ? "warn" : "info", `run ${status}`, { reason, detail: shown.text(detail) }];
    }
    case "run.ended": {
      const fields = { ...ending(event, shown), fields: shown.fields(event.task, event.payload) };
      return [event.status === "failed" ? "error" : "info", "run ended", fields];
    }
    case "run.undoing":
      return ["warn", "run undoing", ending(event.ending, shown)];
    case "run.retried":
      return ["info", "run retried", { by: event.by }];
    case "run.cancelling":
      return [
        "info",
        event.rollback ? "rollback asked" : "cancel asked",
        { by: event.by, note: shown.text(event.note) },
      ];
    case "signal.received":
      return ["info", "signal received", { signal: event.name }];
    default:
      return undefined;
  }
}

function aboutRequest(event: Heard, shown: Disclosure): Line | undefined {
  switch (event.type) {
    case "request.opened": {
      const { request, kind, reason, priority, tool, summary } = event;
      return ["info", "request opened", { request, kind, reason, priority, tool, summary: shown.text(summary) }];
    }
    case "request.answered": {
      const { request, decision, by, grant, stop, note } = event;
      return ["info", "request answered", { request, decision, by, grant, stop, note: shown.text(note) }];
    }
    case "request.withdrawn":
      return ["info", "request withdrawn", { request: event.request, why: shown.text(event.why) }];
    default:
      return undefined;
  }
}

function aboutStep(event: Heard, shown: Disclosure): Line | undefined {
  if (event.type === "attempt.ended" && event.result !== "pending") {
    const { result, error } = event;
    return ["warn", "attempt failed", { result, code: error?.code, detail: shown.text(error?.message) }];
  }
  if (event.type !== "step.ended") return undefined;
  const { kind, source, ms, status, round, payload } = event;
  const fields = (): Record<string, unknown> => ({
    kind,
    source: kind === "shared" ? shown.text(source) : source,
    ms,
    ...ending(event, shown),
  });
  if (status === "failed" && !nests(kind)) return ["warn", "step failed", fields()];
  if (shown.detail === "basic") return undefined;
  if (kind === "verdict") return ["info", "round checked", { round, status, ...shown.verdict(payload) }];
  if (kind === "tool") return ["info", "tool called", fields()];
  return shown.detail === "debug" ? ["debug", event.type, fields()] : undefined;
}

function spanOf(event: Heard, traceId: string): string {
  if ("request" in event) return spanId(traceId, event.request);
  return event.type === "step.ended" && !nests(event.kind) ? leafId(traceId, event.seq) : rootId(traceId);
}

/** Writes an event's line, if it has one at this level of detail. */
export function logEvent(log: Log, event: Heard, shown: Disclosure, traceIdOf: (run: string) => string): void {
  const line = aboutStep(event, shown) ?? aboutRun(event, shown) ?? aboutRequest(event, shown);
  if (!line && shown.detail !== "debug") return;
  const [level, message, fields] = line ?? ["debug", event.type];
  const { run, task, path, seq } = event;
  const traceId = traceIdOf(run);
  const place = { run, task, step: path || undefined, seq, trace_id: traceId, span_id: spanOf(event, traceId) };
  log[level]({ ...place, ...fields, payload: shown.payload(event.payload) }, message);
}
