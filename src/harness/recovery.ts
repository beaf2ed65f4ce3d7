import type { ErrorInfo } from "../journal/errors.js";
import type { Json } from "../journal/json.js";
import type { AttemptEvent, StepRecord } from "../journal/state.js";
import { actsOutside, type Effect } from "./tool-contract.js";

export type Move =
  | { do: "run" | "confirm"; notBefore?: number }
  | { do: "await" }
  | { do: "doubt"; why: string }
  /** `definite`: nothing happened outside, so the key is free for another effect. */
  | { do: "fail"; error: ErrorInfo; definite: boolean }
  | { do: "take"; output: Json | undefined };

export interface Terms {
  effect: Effect;
  canConfirm: boolean;
  awaitsCallback: boolean;
  attempts: number;
}

/** What the attempts at one call add up to. Counts start again whenever a person steps in. */
export interface History {
  last: AttemptEvent | undefined;
  /** The key of the last attempt. */
  key: string | undefined;
  started: number;
  failures: number;
  crashes: number;
  /** Lookups in a row that could not reach the outside system. */
  unreachable: number;
  /** Final refusals. Each gives the next attempt a new key. */
  refusals: number;
  /** An attempt may have happened, and nothing has shown otherwise. */
  open: boolean;
  /** An attempt's reply was lost at some point, so it might still land. */
  everOpen: boolean;
  /** The outside system has acknowledged the effect, so "absent" can only mean that it forgot. */
  acknowledged: boolean;
  pendingSince: number | undefined;
  ticket: string | undefined;
  error: ErrorInfo | undefined;
  late: { output: Json | undefined } | undefined;
  /** A person retried the run after the last event. */
  retried: boolean;
}

const MAX_CRASHES = 10;
const MIN_LOOKUPS = 3;
const CRASHED: ErrorInfo = { code: "INTERRUPTED", message: "The process stopped while the call was in flight." };

function note(history: History, event: AttemptEvent): void {
  const inFlight = history.last?.type === "attempt.started";
  if (event.type === "attempt.late") {
    if (event.key === history.key) history.late = { output: event.payload };
    return;
  }
  history.last = event;
  if (inFlight && event.type !== "attempt.ended")
    Object.assign(history, { crashes: history.crashes + 1, open: true, everOpen: true });
  if (event.type === "attempt.started") {
    history.started++;
    history.key = event.key;
    history.ticket = undefined;
    history.pendingSince = undefined;
    return;
  }
  const said = event.type === "attempt.ended" ? event.result : event.finding;
  const counts = event.excused ? 0 : 1;
  history.unreachable = said === "unreachable" ? history.unreachable + counts : 0;
  history.error = event.error ?? history.error;
  if (event.type === "attempt.ended") history.ticket = event.ticket ?? history.ticket;
  // Work that was pending and is then lost has failed too, or a read could start it again for ever.
  if (
    event.type === "attempt.ended"
      ? said !== "pending"
      : history.pendingSince !== undefined &&
        said !== "pending" &&
        (said !== "unreachable" || history.unreachable === MIN_LOOKUPS)
  )
    history.failures += counts;
  if (event.type === "attempt.checked" && event.by !== undefined) {
    Object.assign(history, { failures: 0, crashes: 0, pendingSince: undefined });
    if (said === "absent") history.acknowledged = false;
  }
  if (said === "unknown" || said === "pending" || said === "unusable") history.open = history.everOpen = true;
  if (said === "pending" || said === "unusable") history.acknowledged = true;
  if (said === "pending") history.pendingSince ??= event.at;
  if (said === "absent") history.open = false;
  // A refusal speaks of its own attempt, and not of an earlier one whose reply was lost.
  if (said === "failed" && (event.type === "attempt.checked" || (event.final && !history.open))) {
    history.refusals++;
    Object.assign(history, { open: false, everOpen: false, acknowledged: false, pendingSince: undefined });
  }
}

export function historyOf({ attempts, forgiven }: Pick<StepRecord, "attempts" | "forgiven">): History {
  const history: History = {
    last: undefined,
    key: undefined,
    started: 0,
    failures: 0,
    crashes: 0,
    unreachable: 0,
    refusals: 0,
    open: false,
    everOpen: false,
    acknowledged: false,
    pendingSince: undefined,
    ticket: undefined,
    error: undefined,
    late: undefined,
    retried: false,
  };
  for (const [index, event] of attempts.entries()) {
    note(history, event);
    if (index === forgiven - 1) Object.assign(history, { failures: 0, crashes: 0, unreachable: 0 });
  }
  history.retried = forgiven > 0 && forgiven === attempts.length;
  // An intent with nothing after it is what a crash leaves.
  if (history.last?.type === "attempt.started") Object.assign(history, { open: true, everOpen: true, error: CRASHED });
  return history;
}

/** What to do next about a call, from its history alone. This is the whole of the recovery table. */
export function nextMove(history: History, { effect, canConfirm, awaitsCallback, attempts }: Terms): Move {
  const { last, error = CRASHED, retried } = history;
  if (history.late) return { do: "take", output: history.late.output };
  if (!last) return { do: "run" };
  const notBefore = "retryAt" in last && !retried ? last.retryAt : undefined;
  const spent = history.failures >= attempts || history.crashes >= MAX_CRASHES;
  const said = last.type === "attempt.ended" ? last.result : last.type === "attempt.checked" ? last.finding : "unknown";
  const final = said === "failed" && (last.type === "attempt.checked" || ("final" in last && last.final === true));
  const fail: Move = { do: "fail", error, definite: !history.everOpen };
  const doubt: Move = { do: "doubt", why: error.message };

  if (final && history.open && actsOutside(effect) && !canConfirm)
    return { do: "doubt", why: `An earlier attempt's reply was lost, and the next was refused: ${error.message}` };
  if (final && history.open && actsOutside(effect)) return { do: "confirm" };
  if (final) return retried ? { do: "run" } : fail;
  if (said === "unusable" && !retried) return fail;
  if (said === "pending" && last.type === "attempt.ended" && awaitsCallback) return { do: "await" };
  if (
    effect === "read" &&
    canConfirm &&
    !spent &&
    (said === "pending" || (said === "unreachable" && history.unreachable < MIN_LOOKUPS))
  ) {
    return { do: "confirm", notBefore };
  }
  if (!actsOutside(effect)) return spent ? fail : { do: "run", notBefore };
  if (said === "failed" && !history.open) return spent ? fail : { do: "run", notBefore };
  if (last.type === "attempt.checked") {
    if (said === "unknown") return doubt;
    if (said === "unreachable" && history.unreachable >= Math.max(MIN_LOOKUPS, attempts)) return doubt;
    if (said === "absent" && last.by !== undefined) return { do: "run" };
    if (said === "absent" && !retried) {
      if (history.acknowledged)
        return { do: "doubt", why: "The outside system accepted it, and now has no record of it." };
      if (effect === "unrepeatable") return { do: "doubt", why: `${error.message} No trace of it was found so far.` };
      return spent ? fail : { do: "run" };
    }
  }
  if (canConfirm) return { do: "confirm", notBefore };
  return effect === "idempotent" && !spent ? { do: "run", notBefore } : doubt;
}
