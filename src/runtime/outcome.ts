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
  /** The output, or else `{ code, message, cause, hint }`. */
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

export type Cause = "arguments" | "permission" | "system";

const BLAME: readonly [codes: RegExp, Cause, hint: string][] = [
  [
    /^(INVALID_INPUT|PRECONDITION|INVALID_KEY|UNKNOWN_TOOL|TOO_MANY_CALLS|NOT_FOUND)$/,
    "arguments",
    "Correct the call before making it again.",
  ],
  [/^KEY_CONFLICT$/, "arguments", "It was already done with other arguments, and cannot be done twice."],
  [/^REPEATED$/, "arguments", "Use the result that you have, or do something else."],
  [/^SWITCHED_OFF$/, "permission", "Do not call it again. Go on without it, or say that you cannot."],
  [/^CANCELLED$/, "system", "It was interrupted. Find out how things stand before calling it again."],
  [
    /^(FORBIDDEN|REJECTED)$/,
    "permission",
    "Do not try it again or work around it. Go on without it, or say that you cannot.",
  ],
];

/** Whose fault an error is, and what to do about it. A tool chooses by the `code` of its `ToolFailure`. */
export function blameFor(code: string, observed: ObservationStatus | undefined): { cause: Cause; hint: string } {
  if (observed === "partial") return { cause: "system", hint: "The effect did happen, so do not repeat it." };
  const [, cause = "system", hint = "The call itself may be right. Try another source, or again later."] =
    BLAME.find(([codes]) => codes.test(code)) ?? [];
  return { cause, hint };
}

export function observationOf(run: string, event: EventOf<"step.ended">): Observation {
  const done = event.status === "done";
  const code = event.error?.code ?? event.status.toUpperCase();
  return {
    id: sha256(`${run}\n${event.path}\n${event.at}`).slice(0, 16),
    source: event.source ?? "",
    time: new Date(event.at).toISOString(),
    type: done ? "result" : event.status === "failed" ? "error" : "refusal",
    status: event.observed ?? (done ? "success" : "failure"),
    durationMs: event.ms ?? 0,
    payload: done ? (event.payload ?? null) : { code, message: event.detail ?? "", ...blameFor(code, event.observed) },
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

/** The ending of a task whose request a person has rejected. */
export function rejection(
  answer: { by: string; note?: string },
  reason: string,
): { status: "rejected"; reason: string; detail: string } {
  return { status: "rejected", reason, detail: `Rejected by ${answer.by}${answer.note ? `: ${answer.note}` : "."}` };
}
