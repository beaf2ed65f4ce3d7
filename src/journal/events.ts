import type { ErrorInfo } from "./errors.js";
import type { Draft, Drafts, Fork, Inheritance } from "./forks.js";
import type { Json, JsonObject } from "./json.js";
import type { SwitchApplied } from "./switch-terms.js";

/** The format of the events that this code writes. Every stored event carries its own. */
export const EVENT_FORMAT = 1;

export const RUN_STATUSES = [
  "queued",
  "running",
  "waiting",
  "escalated",
  "done",
  "rejected",
  "cancelled",
  "failed",
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];
export type EndStatus = "done" | "rejected" | "cancelled" | "failed";

export function hasEnded(status: RunStatus): status is EndStatus {
  return status === "done" || status === "rejected" || status === "cancelled" || status === "failed";
}

export type StepKind =
  | "step"
  | "task"
  | "agent"
  | "loop"
  | "graph"
  | "transition"
  | "tool"
  | "model"
  | "verdict"
  | "observe"
  | "reflect"
  | "sleep"
  | "waitFor"
  | "ask"
  | "start"
  | "shared"
  | "undo";

/** What was spent. Money is in millionths of a dollar, so that sums are exact. */
export interface Usage {
  turns: number;
  tokens: number;
  microUsd: number;
}

/** More budget, added to a task's limits. */
export interface Granted extends Partial<Usage> {
  timeMs?: number;
  deadlineMs?: number;
  rounds?: number;
}

export type RequestKind = "approval" | "question" | "escalation";
export const PRIORITIES = ["high", "normal", "low"] as const;
export type Priority = (typeof PRIORITIES)[number];

/** What a person is asked. */
export interface Asked {
  kind: RequestKind;
  reason: string;
  priority: Priority;
  summary: string;
  /** The summary in other languages than English, by their codes. */
  translations?: Record<string, string>;
  /** JSON Schema of the answer's value; for the approval of a tool call, of its arguments. */
  schema?: JsonObject;
  /** The tool whose call awaits approval. The request's data are then its arguments. */
  tool?: string;
  /** The arguments that a person may edit while approving. Default: all. */
  editable?: string[];
  /** Signals that withdraw it. */
  unless?: string[];
  /** Trying again is an answer to it. */
  retry?: boolean;
  /** The limit that must be raised for the run to go on. */
  needs?: string;
  /** Of the schema. */
  version?: number;
}

export interface Answered {
  decision: "approve" | "reject" | "answer" | "retry";
  by: string;
  note?: string;
  grant?: Granted;
  stop?: boolean;
}

/** How a step or a run ended. */
export interface Ended {
  status: EndStatus;
  reason?: string;
  detail?: string;
  error?: ErrorInfo;
}

export type ObservationStatus = "success" | "failure" | "timeout" | "partial";

/** Where a run's input came from. */
export interface Origin {
  file: string;
  row?: number;
  /** The hash under which the store keeps the file. */
  blob?: string;
}

export interface CarriedSignal {
  seq: number;
  name: string;
  at: number;
  value: Json;
}

export interface StepEnded extends Ended {
  type: "step.ended";
  kind: StepKind;
  /** The tool, model or task. */
  source?: string;
  /** Left out if it is that of the step's start. */
  hash?: string;
  ms?: number;
  /** The signal that ended the step, and is thereby used up. */
  signal?: { seq: number; name: string };
  observed?: ObservationStatus;
  metrics?: Record<string, number>;
  /** The result is that of an earlier call with the same key. */
  reused?: boolean;
  /** The arguments that ran, where a person edited them. */
  edited?: Json;
  editedVersion?: number;
  version?: number;
  /** A failure that came after its task had ended, or the transition from one that no edge took up. A retry forgets it. */
  unhandled?: true;
  /** In an undo: the effect that is now dealt with, and whether it had happened. */
  settles?: { path: string; undone: boolean };
  round?: number;
  /** With `round`: the work passed its checks. */
  passed?: true;
  spent?: Usage;
  /** The step changed the run's files. This is the hash of the blob that says what they now are. */
  checkpoint?: string;
  /** For a model: the blob with its instructions and tools, if they are new in this turn. */
  briefing?: string;
  /** Of what the step was given, where no event holds that: a turn's new messages, a shared value, another run's input. */
  likeness?: Likeness;
  /** What a dry fork would have made of the shared value. */
  draft?: Draft;
  /** A fork took it over from the original. With `optional`, the code may no longer reach it. */
  inherited?: true | "optional";
}

/** What the journal keeps of a value that it does not hold, so that a replay can tell whether it has changed. */
export interface Likeness {
  exact?: string;
  /** It survives masking, and so is blind to a change of digits alone. */
  rough?: string;
}

export interface AttemptEnded {
  type: "attempt.ended";
  /** `failed` means that nothing happened outside; `unusable`, that it did but its result cannot be used. */
  result: "failed" | "unknown" | "pending" | "unusable";
  error?: ErrorInfo;
  /** No further attempt could change it. */
  final?: boolean;
  /** With `pending`: what the outside system calls the work. */
  ticket?: string;
  /** For a model: its chain has another after it. */
  fallback?: true;
  /** Its loop was paused, so it uses up no attempt. */
  excused?: true;
  retryAt?: number;
  spent?: Usage;
}

export interface AttemptChecked {
  type: "attempt.checked";
  finding: "absent" | "pending" | "unknown" | "unreachable" | "failed" | "again";
  error?: ErrorInfo;
  excused?: true;
  retryAt?: number;
  /** The person who said so; otherwise the tool's `confirm` did. */
  by?: string;
}

/**
 * `place` says which of a model's fallbacks was tried. `spent` is always a difference: a reservation, or the correction that
 * settles one. `version` is that of the payload's schema, where it is above 1.
 */
export type EventBody =
  | {
      type: "run.created";
      task: string;
      role?: string;
      parent?: string;
      origin?: Origin;
      version?: number;
      fork?: Fork;
      inherits?: Inheritance;
    }
  | { type: "run.resumed"; epoch: number }
  | {
      type: "run.suspended";
      status: "queued" | "waiting" | "escalated";
      reason?: string;
      detail?: string;
      wakeAt?: number;
      /** The reason of the wait that ends at `wakeAt`, if the run shows another. */
      wakeFor?: string;
    }
  | { type: "run.reported" }
  | {
      type: "run.continued";
      lap: number;
      role?: string;
      signals: CarriedSignal[];
      checkpoint?: string;
      version?: number;
      fork?: Fork;
      drafts?: Drafts;
    }
  | ({ type: "run.ended"; reopenOn?: string } & Ended)
  | { type: "run.undoing"; ending: Ended; rollback?: true }
  | { type: "run.pruned" }
  | { type: "run.retried"; by: string }
  | { type: "run.cancelling"; by: string; note?: string; rollback?: true }
  | {
      type: "step.started";
      kind: StepKind;
      source?: string;
      hash?: string;
      until?: number;
      node?: string;
      version?: number;
      undoable?: true;
      pivot?: true;
      inherited?: StepEnded["inherited"];
    }
  | StepEnded
  | { type: "attempt.started"; key?: string; cell?: string; source?: string; place?: number; spent?: Usage }
  | AttemptEnded
  | AttemptChecked
  | { type: "attempt.late"; key: string }
  | { type: "budget.charged"; spent: Usage }
  | ({ type: "request.opened"; request: string } & Asked)
  | ({ type: "request.answered"; request: string } & Answered)
  | { type: "request.withdrawn"; request: string; why: string }
  | { type: "signal.received"; name: string; origin?: Origin }
  | { type: "signal.dropped"; signal: number; why: string }
  | SwitchApplied
  | { type: "patch.applied"; name: string };

/** An event before it is stored. `payload` is the user's data: an input, an output, a signal's value. */
export type NewEvent = EventBody & { path: string; at: number; payload?: Json };

/** A stored event. `seq` counts from 1 within its run. */
export type JournalEvent = NewEvent & { seq: number };

export type EventOf<Type extends EventBody["type"]> = Extract<NewEvent, { type: Type }>;
