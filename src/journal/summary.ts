import type { ErrorInfo } from "./errors.js";
import { hasEnded, type NewEvent, type RunStatus, type Usage } from "./events.js";
import { addUsage, NO_USAGE } from "./fold.js";

/** The supervisor's task, and its one run. Lists and counts leave it out unless it is asked for by name. */
export const SUPERVISOR = "supervisor";

/** One row per run, kept in step with its events, so that lists and the engine need not read journals. */
export interface RunSummary {
  id: string;
  task: string;
  status: RunStatus;
  reason: string | null;
  detail: string | null;
  error: ErrorInfo | null;
  /** Goes up with each claim. An append under an older epoch is refused. */
  epoch: number;
  /** The last event. */
  seq: number;
  /** The first event of the current lap. */
  lapSeq: number;
  /** The event whose payload is the run's result so far. */
  resultSeq: number | null;
  /** When the run should next execute; null while only news from outside can move it. */
  wakeAt: number | null;
  /** The reason of the wait that ends then. With parallel branches it need not be the one that the run shows. */
  wakeFor: string | null;
  /** The signal that reopens a run which is done. */
  reopenOn: string | null;
  /** Once an undo has begun: the tools whose calls it has undone, newest first. */
  undone: string[] | null;
  /** Its history is gone, so it can be neither retried nor rolled back. */
  pruned: boolean;
  /** The round that its latest loop reached. */
  rounds: number;
  /** How often it has asked a person for anything but an approval. */
  escalations: number;
  usage: Usage;
  createdAt: number;
  updatedAt: number;
}

export function newSummary(id: string, task: string, at: number): RunSummary {
  return {
    id,
    task,
    status: "queued",
    reason: null,
    detail: null,
    error: null,
    epoch: 0,
    seq: 0,
    lapSeq: 1,
    resultSeq: null,
    wakeAt: at,
    wakeFor: null,
    reopenOn: null,
    undone: null,
    pruned: false,
    rounds: 0,
    escalations: 0,
    usage: NO_USAGE,
    createdAt: at,
    updatedAt: at,
  };
}

function move(run: RunSummary, status: RunStatus, wakeAt: number | null, why: Partial<RunSummary> = {}): void {
  run.status = status;
  run.wakeAt = wakeAt;
  run.wakeFor = why.wakeFor ?? why.reason ?? null;
  run.reason = why.reason ?? null;
  run.detail = why.detail ?? null;
  run.error = why.error ?? null;
  run.reopenOn = why.reopenOn ?? null;
}

/** Brings a summary up to date with one more event, in place. Every store uses it. */
export function summarise(run: RunSummary, event: NewEvent, seq: number): void {
  run.seq = seq;
  run.pruned = event.type === "run.pruned";
  if (!run.pruned) run.updatedAt = event.at;
  if ("spent" in event && event.spent) run.usage = addUsage(run.usage, event.spent);
  switch (event.type) {
    case "run.resumed":
      run.epoch = event.epoch;
      // It stays due while it runs, so that whoever takes over after a crash finds it.
      move(run, "running", 0);
      break;
    case "run.suspended":
      move(run, event.status, event.status === "queued" ? event.at : (event.wakeAt ?? null), event);
      break;
    case "run.continued":
      run.lapSeq = seq;
      move(run, "queued", event.at);
      break;
    case "run.undoing":
      run.undone ??= [];
      move(run, "queued", event.at);
      break;
    case "run.ended":
      move(run, event.status, null, event);
      if (event.status === "done") run.resultSeq = seq;
      break;
    case "run.reported":
      run.resultSeq = seq;
      break;
    case "step.ended":
      run.rounds = event.round ?? run.rounds;
      if (event.settles?.undone) run.undone = [...new Set(run.undone).add(event.source ?? "")];
      break;
    case "request.opened":
      if (event.kind !== "approval") run.escalations++;
      break;
    case "signal.received":
    case "request.answered":
    case "attempt.late":
    case "run.retried":
      if (run.status !== "running" && run.status !== "queued") move(run, "queued", event.at);
      break;
  }
}

/** Whether an event changes nothing in a summary but `seq`, `updatedAt` and `usage`. */
export function onlyCounts(event: NewEvent): boolean {
  if (event.type === "step.ended") return event.round === undefined && event.settles === undefined;
  return event.type === "step.started" || event.type === "attempt.started" || event.type === "attempt.ended";
}

/** Whether a run can take this event from outside. */
export function accepts(run: RunSummary, event: { type: string; name?: string; rollback?: true }): boolean {
  if (!hasEnded(run.status)) return true;
  if (event.rollback) return !run.pruned;
  if (event.type === "run.retried") return run.status === "failed" && run.undone === null && !run.pruned;
  return event.type === "signal.received" && event.name === run.reopenOn;
}
