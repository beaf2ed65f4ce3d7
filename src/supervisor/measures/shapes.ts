import type { ErrorInfo } from "../../journal/errors.js";
import type { EndStatus } from "../../journal/events.js";

export const SUBJECT_KINDS = ["loop", "node", "tool", "model"] as const;
export type SubjectKind = (typeof SUBJECT_KINDS)[number];

/** What is measured. A `loop` is a top-level task; a `node` is a graph's node, or an agent, loop or graph inside a run. */
export interface Subject {
  kind: SubjectKind;
  name: string;
  /** The top-level task. Tools and models have it only when the query names one, and are otherwise summed over all. */
  loop?: string;
}

export interface MeasureQuery {
  /** Nothing that ended before this time is counted. Default: as far back as the meter keeps. */
  since?: number;
  /** Default: no end. */
  until?: number;
  kind?: SubjectKind;
  name?: string;
  loop?: string;
}

/** How values were spread. Percentiles are exact up to 64, and within 2% above. */
export interface Spread {
  count: number;
  mean: number;
  deviation: number;
  p50: number;
  p95: number;
  max: number;
}

/** One subject over one window. A rate or spread with nothing to count is null. */
export interface Measures extends Subject {
  /** What ended: runs of a loop, visits to a node, attempts at a tool or model. */
  calls: number;
  failures: number;
  failureRate: number | null;
  /** The failures that were HTTP 429. */
  rateLimited: number;
  /** The failures that no retry could change: the other side answered and said no. */
  refused: number;
  /** The share of `calls` that were done. */
  completionRate: number | null;
  latencyMs: Spread | null;
  tokens: number;
  usd: number;
  /** This and what follows are for loops and nodes. The runs or visits that began. */
  started: number;
  /** For each run or visit that ended: its model calls, tool calls and `ctx.step`s. */
  steps: Spread | null;
  /** For each that had a check. */
  rounds: Spread | null;
  firstRoundPassRate: number | null;
  /** The share of steps that neither failed nor repeated an earlier call. */
  stepEfficiency: number | null;
  /** Requests opened that were not approvals. */
  escalations: number;
  /** The runs or visits that opened their first. */
  escalated: number;
  approvals: number;
  /** Of the runs or visits that ended or turned to a person, the share that needed one. */
  interventionRate: number | null;
  rewards: Record<string, { runs: number; mean: number | null; errors: number; error?: string }>;
  objectives: ObjectiveStanding[];
}

export interface ObjectiveStanding {
  name: string;
  /** The share of runs that should meet it. */
  target: number;
  runs: number;
  met: number;
  share: number | null;
  /** `unproven`: none missed it, but there are too few runs for the target to allow one miss. */
  status: "met" | "missed" | "unproven";
}

/** One attempt at a tool or model, or one lookup of an effect that could not reach the other side or found it done. */
export interface Call {
  kind: "tool" | "model";
  name: string;
  loop: string;
  run: string;
  path: string;
  at: number;
  /** Of the attempt; for a lookup, the same as `at`. */
  startedAt: number;
  ok: boolean;
  error?: ErrorInfo;
  final?: boolean;
  /** Of a model that failed: there is another behind it. */
  fallback?: true;
  /** The tool has an outside effect. */
  effect?: boolean;
}

/** A failing observation. */
export interface Failure {
  run: string;
  loop: string;
  /** The step's path. */
  step: string;
  at: number;
  code: string;
}

/** A tool call that ended. Its arguments and output are in the run's events at `step`. */
export interface EndedCall {
  run: string;
  loop: string;
  step: string;
  /** Of its `step.ended`. */
  seq: number;
  at: number;
  tool: string;
  status: EndStatus;
}

/** What waits and what works, now. CPU and memory belong to processes, so a loop has those of the workers that serve it. */
export interface Load {
  loop: string;
  /** Runs that are due and wait for a worker, and for how long the first has. */
  backlog: number;
  backlogMs: number;
  workers: number;
  slots: number;
  busy: number;
  /** In cores, summed over the workers. Null with no worker. */
  cpu: number | null;
  memoryBytes: number | null;
  /** The highest share that any of them uses of its heap's limit or of the memory that it may have. */
  memoryShare: number | null;
}
