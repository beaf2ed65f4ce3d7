import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import type { Json } from "../journal/json.js";
import type { Store } from "../journal/store.js";

interface Stored<State> {
  state: State;
  /** The last writes. A store that lost the reply to a commit and tried again reports a conflict with that very write. */
  writes: string[];
}

interface Change<State> {
  apply(state: State): unknown;
  resolve(result: never): void;
  reject(error: unknown): void;
}

const WRITES_KEPT = 16;
const LONGEST_BACKOFF_MS = 100;

/**
 * A value that every process changes. All the changes that one process has gathered share a compare-and-set, so
 * processes contend for the cell, and calls do not: the busier it is, the more each write carries.
 */
export class Counter<State extends object> {
  readonly #store: Store;
  readonly #key: string;
  readonly #initial: State;
  #gathered: Change<State>[] = [];
  #flushing: Promise<void> | undefined;

  constructor(store: Store, key: string, initial: State) {
    this.#store = store;
    this.#key = key;
    this.#initial = initial;
  }

  /** `apply` edits the latest state in place, and is called again after a conflict. If it edits nothing, nothing is written. */
  change<Result>(apply: (state: State) => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#gathered.push({ apply, resolve, reject });
      this.#flushing ??= this.#flush();
    });
  }

  /** Resolves once every change so far is stored or has failed. */
  async close(): Promise<void> {
    await this.#flushing;
  }

  async #flush(): Promise<void> {
    while (this.#gathered.length > 0) {
      const batch = this.#gathered.splice(0);
      try {
        const results = await this.#commit(batch);
        for (const [place, { resolve }] of batch.entries()) resolve(results[place] as never);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#flushing = undefined;
  }

  async #commit(batch: Change<State>[]): Promise<unknown[]> {
    const write = randomUUID().slice(0, 8);
    let results: unknown[] = [];
    for (let conflicts = 0; ; conflicts++) {
      const { key, version, value } = await this.#store.cell("caps", this.#key);
      const { state = structuredClone(this.#initial), writes = [] } = (value ?? {}) as Partial<Stored<State>>;
      if (writes.includes(write)) return results;
      batch.push(...this.#gathered.splice(0));
      const before = JSON.stringify(state);
      results = batch.map(({ apply }) => apply(state));
      if (JSON.stringify(state) === before) return results;
      const next = { state, writes: [write, ...writes].slice(0, WRITES_KEPT) } as unknown as Json;
      if (await this.#store.setCells("caps", [{ key, version, value: next }])) return results;
      await delay(Math.random() * Math.min(2 ** conflicts, LONGEST_BACKOFF_MS));
    }
  }
}
