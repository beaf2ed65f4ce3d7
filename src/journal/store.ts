import type { Answered, Asked, EventOf, JournalEvent, NewEvent, RunStatus, Usage } from "./events.js";
import type { Json } from "./json.js";
import type { RunSummary } from "./summary.js";

/** A value that spans runs. Version 0 means that it was never set. */
export interface Cell {
  key: string;
  version: number;
  value: Json | undefined;
}

/** Sets a cell if its version is still this one. `undefined` empties it; its version keeps counting. */
export type CellChange = Cell;

/**
 * `shared` holds users' values, `effects` the keys of tools, `secrets` the sealed values behind references, and `doors` what
 * the server and the sources keep, out of the reach of task code. `caps` holds what counts against the caps,
 * `switches` the switches and their history, and `workers` the processes that execute runs.
 */
export type Space = "shared" | "effects" | "secrets" | "doors" | "caps" | "switches" | "workers";

/** One event of a slice. If a condition fails, this write alone is refused. */
export interface Write {
  event: NewEvent;
  /** Only if the slice has seen every event from outside. */
  quiet?: boolean;
  /** Only together with this change. */
  set?: CellChange & { space: Space };
  /** Only if the write before it was accepted. */
  chained?: boolean;
}

/** A slice's right to append, and the last event that it has seen. */
export interface Fence {
  run: string;
  epoch: number;
  seen: number;
}

export interface Appended {
  /** Events from outside that came after `seen`. They precede the writes. */
  news: JournalEvent[];
  /** For each write, its `seq`, or null if it was refused. */
  seqs: (number | null)[];
}

export interface Claim {
  run: RunSummary;
  /** The current lap, ending with this claim's `run.resumed`. */
  events: JournalEvent[];
}

export interface StoredRun extends RunSummary {
  result: Json | undefined;
}

export interface StoredRequest extends Asked {
  id: string;
  run: string;
  step: string;
  status: "open" | "answered" | "withdrawn";
  /** What the person needs in order to decide; for the approval of a tool call, its arguments. */
  data: Json | undefined;
  openedAt: number;
  answer?: Answered & { at: number; value?: Json };
  /** Why it was withdrawn. */
  why?: string;
}

export interface RunFilter {
  task?: string;
  status?: RunStatus;
  reason?: string;
  /** Text that `searchText` has in it, as `foldCase` gives it. */
  search?: string;
  /** Created at or after this time, and before that one. */
  since?: number;
  until?: number;
  /** The id of the last run of the page before. */
  after?: string;
  /** Default: oldest first. */
  newestFirst?: boolean;
  limit: number;
}

export interface RequestFilter {
  run?: string;
  task?: string;
  /** Opened at or after this time. */
  since?: number;
  /** The id of the last request of the page before. */
  after?: string;
  limit: number;
}

export interface Tally {
  task: string;
  status: RunStatus;
  reason: string | null;
  runs: number;
  rounds: number;
  usage: Usage;
}

/** What waits for a worker or a person. */
export interface Backlog {
  /** Runs that are due and not executing. */
  runs: number;
  /** When the first of them fell due. */
  since: number | null;
}

export interface TrendFilter {
  task?: string;
  since: number;
  until: number;
  stepMs: number;
}

/** One task in one interval. */
export interface Interval {
  task: string;
  from: number;
  /** The runs created in it, how many of those have escalated, and what they have spent. */
  started: number;
  escalated: number;
  usage: Usage;
  /** The runs that ended in it, how many of those are done, their rounds, and their time from creation to end. */
  ended: number;
  done: number;
  rounds: number;
  p50Ms: number | null;
  p95Ms: number | null;
}

/** Some events of one run, in order, without their payloads. */
export interface Stretch {
  run: string;
  task: string;
  events: JournalEvent[];
}

/** What was stored since a cursor, and the cursor to go on from. */
export interface Tail {
  stretches: Stretch[];
  cursor: string;
  /** The page was full. Until one is not, a run's earlier events may be still to come. */
  more: boolean;
}

export interface Pruned {
  runs: number;
  events: number;
  files: number;
}

export type OutsideEvent = EventOf<
  "signal.received" | "request.answered" | "run.retried" | "run.cancelling" | "attempt.late"
>;

/** `closed`: the run has ended, or the request is no longer open. */
export type Delivery = "delivered" | "duplicate" | "closed" | "unknown";

/** What became of an event from outside, and the events that it added. */
export interface Delivered {
  as: Delivery;
  task?: string;
  events: JournalEvent[];
}

/**
 * The port to storage. Each write is atomic and applied in the order of the calls; unless it says otherwise it is on
 * disk when its promise resolves. A store that stays out of reach rejects with `STORE_UNAVAILABLE`.
 */
export interface Store {
  /** Made when the store is, and never changed. */
  readonly id: string;
  /** A folder on this machine for the runs' workspaces. What is in it can be made again from the store. */
  readonly workspaces: string;

  /** Creates a run. If the id is taken, changes nothing and gives that run's first event. */
  create(run: string, event: EventOf<"run.created">, dedupe?: string): Promise<EventOf<"run.created"> | undefined>;
  /** Raises the epoch of a run that is due, and gives its history. It need not be synced. */
  claim(run: string, now: number): Promise<Claim | undefined>;
  /** Rejects with `FENCED` if the run was claimed again or is no longer running. */
  append(fence: Fence, writes: readonly Write[], sync: boolean): Promise<Appended>;
  /**
   * Appends an event from outside and wakes the run. In the same commit, a signal withdraws the requests that race it,
   * and a cancellation ends a run that is not executing.
   */
  deliver(run: string, event: OutsideEvent, dedupe?: string): Promise<Delivered>;
  /** Makes a task's runs that wait for one of these reasons due now. */
  wake(task: string, reasons: readonly string[], now: number): Promise<void>;

  /** The runs of a task that are next to execute, soonest first. */
  upcoming(task: string, until: number, limit: number): Promise<Pick<RunSummary, "id" | "wakeAt" | "wakeFor">[]>;
  run(id: string): Promise<StoredRun | undefined>;
  runs(filter: RunFilter): Promise<StoredRun[]>;
  events(run: string, after: number, limit: number): Promise<JournalEvent[]>;
  request(id: string): Promise<StoredRequest | undefined>;
  /** Open requests, by priority and then by age. */
  requests(filter: RequestFilter): Promise<StoredRequest[]>;
  /** How many requests are open, by task. */
  requestCounts(): Promise<{ task: string; requests: number }[]>;
  tally(task?: string): Promise<Tally[]>;
  backlog(task: string, now: number): Promise<Backlog>;
  /** The intervals in which anything started or ended, by task and then by time. */
  trend(filter: TrendFilter): Promise<Interval[]>;
  /** About `limit` of the events stored since a cursor, each once, however late it committed. With no cursor: none, and the end. */
  tail(cursor: string | undefined, limit: number): Promise<Tail>;
  /** The runs that have an event at or after this time. It looks at no run that ended before. */
  moved(since: number): Promise<{ run: string; task: string }[]>;
  /** All the events of these runs. */
  histories(runs: readonly string[]): Promise<Stretch[]>;

  cell(space: Space, key: string): Promise<Cell>;
  /** Cells that hold a value and whose key has this prefix, in the order of their keys' bytes. */
  cells(space: Space, prefix: string, page: { after?: string; limit: number }): Promise<Cell[]>;
  /** Makes all of the changes, or none. */
  setCells(space: Space, changes: readonly CellChange[]): Promise<boolean>;

  /** Stores bytes once, and gives their SHA-256. */
  putBlob(bytes: Uint8Array): Promise<string>;
  blob(hash: string): Promise<Uint8Array | undefined>;

  /**
   * Deletes the history of runs that ended before a time, and blobs as old that nothing names. A run keeps its row, its
   * input, result and ending, the intents of its effects, and what a signal needs to reopen it. Cells are not touched.
   */
  prune(before: number, now: number, task?: string): Promise<Pruned>;
  /** Copies the store, as it stands at one moment, into a new folder that can be opened as a store. */
  backup(folder: string): Promise<void>;

  /** Looks the storage over for damage, and gives what it finds. */
  check(): Promise<string[]>;

  /** Finishes the writes that were asked for, then lets go of the storage. */
  close(): Promise<void>;
}

/** All the events of a run's current lap. */
export function lapOf(store: Store, { id, lapSeq }: RunSummary): Promise<JournalEvent[]> {
  return store.events(id, lapSeq - 1, Number.MAX_SAFE_INTEGER);
}
