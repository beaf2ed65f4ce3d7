import type { ErrorInfo } from "../journal/errors.js";
import type { RunStatus, Usage } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import type { StoredRequest, StoredRun } from "../journal/store.js";

export interface Spent {
  turns: number;
  tokens: number;
  /** An estimate. */
  usd: number;
}

/** A run as it stands. Times are in milliseconds since 1970. */
export interface Run {
  id: string;
  task: string;
  status: RunStatus;
  /** A code, for every status but `queued`, `running` and `done`. */
  reason: string | null;
  /** The reason in words. */
  detail: string | null;
  error: ErrorInfo | null;
  /** The output of a finished run, else what it last reported, else null. */
  result: Json;
  /** Null unless an undo has begun; then the tools whose calls it has undone, newest first. `result` stays as it was. */
  undone: string[] | null;
  /** Its history was deleted by `prune`. */
  pruned: boolean;
  /** The round that its latest loop reached. */
  rounds: number;
  usage: Spent;
  /** When a timer will next wake it. */
  wakeAt: number | null;
  createdAt: number;
  updatedAt: number;
}

/** Something that a person is asked. */
export type Request = StoredRequest;

/** Where a run has got to when nothing more will happen soon without news from outside. */
export type RunOutcome<Output> = Run & { requests: Request[] } & (
    | { status: "done"; output: Output }
    | { status: Exclude<RunStatus, "done">; output?: undefined }
  );

export interface Stats {
  task: string;
  status: RunStatus;
  reason: string | null;
  runs: number;
  rounds: number;
  usage: Spent;
}

export function toSpent({ turns, tokens, microUsd }: Usage): Spent {
  return { turns, tokens, usd: microUsd / 1e6 };
}

export function toView(run: StoredRun): Run {
  const { id, task, status, reason, detail, error, undone, pruned, rounds, createdAt, updatedAt } = run;
  const wakeAt = status === "waiting" || status === "escalated" ? run.wakeAt : null;
  const result = run.result ?? null;
  return {
    id,
    task,
    status,
    reason,
    detail,
    error,
    result,
    undone,
    pruned,
    rounds,
    usage: toSpent(run.usage),
    wakeAt,
    createdAt,
    updatedAt,
  };
}

export interface RunQuery {
  task?: string;
  status?: RunStatus;
  newestFirst?: boolean;
  /** The id of the last run of the page before. */
  after?: string;
  /** Default: all. */
  limit?: number;
}
