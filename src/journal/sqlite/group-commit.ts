import type { Database } from "better-sqlite3";
import { codeOf, LoopwrightError, messageOf } from "../errors.js";

interface Job {
  work: () => unknown;
  sync: boolean;
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
}

/** Faults of the storage rather than of one write: another process holds it, the disk is full or gone. */
function isOutage(error: unknown): boolean {
  return /^SQLITE_(BUSY|LOCKED|FULL|IOERR|CANTOPEN|PROTOCOL|NOMEM)/.test(codeOf(error) ?? "");
}

function unavailable(file: string, cause: unknown): LoopwrightError {
  const hint = "Free some disk space, or stop whatever holds it. Every run goes on from where it stopped.";
  return new LoopwrightError("STORE_UNAVAILABLE", `Cannot write to ${file}: ${messageOf(cause)}. ${hint}`, { cause });
}

/** Puts all the writes of one turn of the event loop into one transaction, and so one sync to disk. */
export class GroupCommit {
  readonly #db: Database;
  readonly #patienceMs: number;
  readonly #transact: (jobs: readonly Job[]) => unknown[];
  #queue: Job[] = [];
  #scheduled = false;
  #syncing: boolean | undefined;
  #failingSince: number | undefined;

  constructor(db: Database, patienceMs: number) {
    this.#db = db;
    this.#patienceMs = patienceMs;
    this.#transact = db.transaction((jobs: readonly Job[]) => jobs.map((job) => job.work())).immediate;
  }

  /** `work` may run more than once, because an outage rolls the whole group back. */
  write<T>(sync: boolean, work: () => T): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#queue.push({ work, sync, resolve: resolve as Job["resolve"], reject });
      if (this.#scheduled) return;
      this.#scheduled = true;
      setImmediate(() => this.#flush());
    });
  }

  /** Resolves once every write asked for so far has been committed or refused. */
  async idle(): Promise<void> {
    if (this.#queue.length > 0) await this.write(false, () => {}).catch(() => {});
  }

  #flush(): void {
    const jobs = this.#queue;
    try {
      this.#commit(jobs);
    } catch (error) {
      this.#failingSince ??= performance.now();
      const failingMs = performance.now() - this.#failingSince;
      if (failingMs < this.#patienceMs) {
        setTimeout(() => this.#flush(), Math.min(250, 2 + failingMs / 4));
        return;
      }
      for (const job of jobs) job.reject(unavailable(this.#db.name, error));
    }
    this.#queue = [];
    this.#failingSince = undefined;
    this.#scheduled = false;
  }

  /** Settles the jobs, and throws only for an outage, leaving the unsettled ones in the list. */
  #commit(jobs: Job[]): void {
    try {
      this.#setSync(jobs.some((job) => job.sync));
      const results = this.#transact(jobs);
      for (const [index, job] of jobs.entries()) job.resolve(results[index]);
    } catch (error) {
      if (isOutage(error)) throw error;
      if (jobs.length === 1) jobs[0]?.reject(error);
      // One bad write must not take its neighbours with it, so each is tried alone.
      else for (; jobs.length > 0; jobs.shift()) this.#commit(jobs.slice(0, 1));
    }
  }

  /** In WAL mode a synced commit also makes the unsynced ones before it durable. */
  #setSync(sync: boolean): void {
    if (sync !== this.#syncing) this.#db.exec(`PRAGMA synchronous = ${sync ? "FULL" : "NORMAL"}`);
    this.#syncing = sync;
  }
}
