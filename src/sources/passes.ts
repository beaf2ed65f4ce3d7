import { messageOf } from "../journal/errors.js";
import type { Runtime } from "../runtime/runtime.js";
import { type Offered, type Prepared, type Taken, takeFile } from "./intake.js";
import type { Intake, Pass, Report } from "./recipe.js";
import { logSettings } from "./settings-log.js";

export type Place = Pick<Pass, "folder" | "dryRun" | "inputs" | "watched">;

/** The names of a task and of those that it starts, however far down. */
export function familyOf(task: Prepared["task"]): string[] {
  const all = new Set([task as NonNullable<typeof task.starts>[number]]);
  for (const each of all) for (const started of each.starts ?? []) all.add(started);
  return [...new Set([...all].map(({ name }) => name))];
}

/** A recipe's passes. Each takes files in, sees runs move, and closes with the recipe's report. */
export class Passes {
  readonly #runtime: Runtime;
  readonly #prepared: Prepared;
  readonly #place: Place;
  #runs = new Set<string>();
  #taken: Intake[] = [];
  #attached = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(runtime: Runtime, prepared: Prepared, place: Place) {
    this.#runtime = runtime;
    this.#prepared = prepared;
    this.#place = place;
  }

  get #pass(): Pass {
    const task = this.#prepared.recipe.name;
    return { runtime: this.#runtime, task, ...this.#place, taken: this.#taken, runs: [...this.#runs] };
  }

  /** Whether anything has happened since the last report. */
  get eventful(): boolean {
    return this.#runs.size > 0;
  }

  /** Counts a run as one that this pass moved. */
  note(run: string): void {
    this.#runs.add(run);
  }

  /** A recipe's hooks never overlap, so whoever calls one beside others does it through this. */
  inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  async prepare(): Promise<void> {
    const { recipe, setup, task, settings } = this.#prepared;
    if (!this.#attached) {
      await recipe.attach?.({ runtime: this.#runtime, worker: false }, setup);
      if (settings) await logSettings(this.#runtime, familyOf(task), settings);
    }
    this.#attached = true;
    await recipe.prepare?.(this.#pass, setup);
  }

  /** A later file may overrule an earlier one, so nothing executes until all are in. */
  async takeIn(files: readonly Offered[]): Promise<Taken[]> {
    if (files.length === 0) return [];
    return this.#runtime.holding(this.#prepared.task.name, async () => {
      const all: Taken[] = [];
      for (const file of files) {
        const taken = await takeFile(this.#runtime, this.#prepared, file);
        const runs = taken.runs.map(({ id }) => id);
        // Only a file on disk can be moved or cleared away afterwards.
        if (taken.hash && typeof file === "string") this.#taken.push({ path: file, hash: taken.hash, runs });
        for (const id of runs) this.#runs.add(id);
        all.push(taken);
      }
      return all;
    });
  }

  /** Has the recipe write its files, and begins the next pass. A report that throws gives its error. */
  async close(): Promise<{ runs: readonly string[]; report: Report | undefined }> {
    const { recipe, setup } = this.#prepared;
    const pass = this.#pass;
    [this.#runs, this.#taken] = [new Set(), []];
    const report = await (async () => recipe.report?.(pass, setup))().catch((error) => ({
      errors: [messageOf(error)],
    }));
    return { runs: pass.runs, report };
  }
}
