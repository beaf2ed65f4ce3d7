import type { ErrorInfo } from "../journal/errors.js";
import { RUN_STATUSES, type RunStatus, type Usage } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import { foldCase } from "../journal/search-text.js";
import type { Interval, RunFilter, StoredRequest, StoredRun, TrendFilter } from "../journal/store.js";
import { checkKeys, checkOneOf, type Duration, misuse, positiveMs } from "./definition.js";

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
  reason?: string;
  /** Text in the run's id, or in the first 80 characters of a value of its input. */
  search?: string;
  /** Created at or after this time, and before that one. */
  since?: number;
  until?: number;
  newestFirst?: boolean;
  /** The id of the last run of the page before. */
  after?: string;
  /** Default: all. */
  limit?: number;
}

export function toRunFilter(query: RunQuery): RunFilter {
  const keys = ["task", "status", "reason", "search", "since", "until", "newestFirst", "after", "limit"];
  checkKeys(query, keys, "A query for runs");
  if (query.status !== undefined) checkOneOf(query.status, RUN_STATUSES, "status");
  const search = foldCase(query.search ?? "").trim() || undefined;
  return { ...query, search, limit: query.limit ?? Number.MAX_SAFE_INTEGER };
}

export interface RequestQuery {
  run?: string;
  task?: string;
  /** Opened at or after this time. */
  since?: number;
  /** The id of the last request of the page before. */
  after?: string;
  /** Default: all. */
  limit?: number;
}

export type Trend = Omit<Interval, "usage"> & { usage: Spent };

export interface TrendQuery {
  task?: string;
  /** Where the first interval begins. Default: 24 intervals before `until`. */
  since?: number;
  /** Default: now. */
  until?: number;
  /** The length of an interval. Default: `"1h"`. */
  step?: Duration;
}

const MAX_INTERVALS = 1000;

export function toTrendFilter(query: TrendQuery, now: number): TrendFilter {
  checkKeys(query, ["task", "since", "until", "step"], "A query for a trend");
  const stepMs = positiveMs(query.step ?? "1h", "step");
  const { task, until = now + 1, since = until - 24 * stepMs } = query;
  if (since <= until && until - since <= MAX_INTERVALS * stepMs) return { task, since, until, stepMs };
  throw misuse(`A trend has at most ${MAX_INTERVALS} intervals, and since must come before until.`);
}
