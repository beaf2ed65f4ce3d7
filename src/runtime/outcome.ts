import { type ErrorInfo, errorInfo } from "../journal/errors.js";
import type { Ended, EventOf, ObservationStatus } from "../journal/events.js";
import { copyOf, type Json, sha256 } from "../journal/json.js";

export interface Signal<Value = Json> {
  name: string;
  value: Value;
}

/** What every tool call leaves, in the same shape. */
export interface Observation {
  id: string;
  /** The tool's name. */
  source: string;
  /** When it ended, in ISO form. */
  time: string;
  type: "result" | "error" | "refusal";
  status: ObservationStatus;
  /** From the call to its end, with retries and waits. */
  durationMs: number;
  /** The output, or else `{ code, message }`. */
  payload: Json;
  /** `attempts`, and whatever the tool measured. */
  metrics: Record<string, number>;
  /** The result is that of an earlier call with the same key. */
  reused?: boolean;
  /** The arguments that ran, where a person edited them. */
  edited?: Json;
}

export interface Stopped {
  status: "rejected" | "cancelled" | "failed";
  reason: string;
  detail: string;
  error?: ErrorInfo;
  /** With `unless`: the signal that came first. */
  signal?: Signal;
}

/** How a nested task ended. A tool's outcome also holds its observation. */
export type Outcome<Output> = ({ status: "done"; output: Output } | Stopped) & { observation?: Observation };

export function failure(thrown: unknown, step: string): Ended {
  const error = errorInfo(thrown, step);
  return { status: "failed", reason: error.code.toLowerCase(), detail: error.message, error };
}

export function observationOf(run: string, event: EventOf<"step.ended">): Observation {
  const done = event.status === "done";
  const problem = { code: event.error?.code ?? (event.reason ?? "").toUpperCase(), message: event.detail ?? "" };
  return {
    id: sha256(`${run}\n${event.path}\n${event.at}`).slice(0, 16),
    source: event.source ?? "",
    time: new Date(event.at).toISOString(),
    type: done ? "result" : event.status === "failed" ? "error" : "refusal",
    status: event.observed ?? (done ? "success" : "failure"),
    durationMs: event.ms ?? 0,
    payload: done ? (event.payload ?? null) : problem,
    metrics: event.metrics ?? {},
    ...(event.reused ? { reused: true } : {}),
    ...(event.edited === undefined ? {} : { edited: event.edited }),
  };
}

/** The same event gives the same outcome, live or on replay. */
export function outcomeOf(run: string, recorded: EventOf<"step.ended">): Outcome<unknown> {
  // The event may not be written yet, so the code gets a copy that it is free to change.
  const { payload } = recorded;
  const event = typeof payload === "object" ? { ...recorded, payload: copyOf(payload) } : recorded;
  const observed = event.kind === "tool" ? { observation: observationOf(run, event) } : {};
  if (event.status === "done") return { status: "done", output: event.payload, ...observed };
  return {
    status: event.status,
    reason: event.reason ?? event.status,
    detail: event.detail ?? "",
    ...(event.error ? { error: event.error } : {}),
    ...(event.signal ? { signal: { name: event.signal.name, value: event.payload ?? null } } : {}),
    ...observed,
  };
}
