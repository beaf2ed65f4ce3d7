import type { Claim } from "../journal/store.js";
import type { Move } from "./hearsay.js";
import type { Switchboard } from "./switchboard.js";

/** A claimed run while the runtime executes it. */
export interface Execution {
  readonly done: Promise<void>;
  /** Something may have been delivered to the run. */
  lookForNews(): void;
  /** Lets effects in flight finish, and leaves the run resumable. */
  stop(): void;
}

export interface EngineHooks {
  /** The engine keeps them fresh, and obeys those of intake and concurrency. */
  switches: Switchboard;
  execute(claim: Claim): Execution;
  /** The reasons for which a task's waiting runs are woken when this process begins to execute it. */
  worthAnotherLook(task: string): Promise<string[]>;
  /** A slice of this run is over. */
  onSliceEnd(run: string): void;
  /** The store failed. The engine keeps trying. */
  onError(error: unknown, run?: string): void;
  /** The store has gone out of reach; or, with no error, it is back. */
  onOutage(error: unknown): void;
  /** A process, which may be another, has added to this run; or, with no move, perhaps to any. */
  onMove(move?: Move): void;
}

/** The port to dispatch: it decides which process executes which run, and when. */
export interface Engine {
  /** How long a caller may wait before it looks again for a change that it was not told of. */
  readonly pollMs: number;
  /** Executes this task's runs from now on, whenever they are due. */
  work(task: string): void;
  /** Says that a run was created or has news. Resolves once the engine has looked for work. */
  wake(run?: string): Promise<void>;
  /** Keeps every process from beginning this task's runs, until the function that it gives is called or this process dies. */
  hold(task: string): Promise<() => void>;
  /** Whether this process is the only one that executes a task. */
  owns(task: string): boolean;
  /** The number of runs that are executing here. */
  readonly active: number;
  /** Claims nothing more, and waits for the slices in hand to stop. */
  close(): Promise<void>;
}
