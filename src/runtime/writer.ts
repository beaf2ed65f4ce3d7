import type { JournalEvent, NewEvent } from "../journal/events.js";
import type { Vault } from "../journal/secrets.js";
import type { Fence, Store, Write } from "../journal/store.js";

export interface WriterHooks {
  /** Events from outside, which the slice has not seen. */
  onNews(events: readonly JournalEvent[]): void;
  /** The slice's own events, once stored. */
  onStored(event: NewEvent, seq: number): void;
  onIdle(): void;
  onError(error: unknown): void;
}

interface Entry {
  write: Write;
  settle?: (accepted: boolean) => void;
}

/** Collects a slice's events, and appends them in order, one batch at a time. */
export class Writer {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #fence: Fence;
  readonly #hooks: WriterHooks;
  #entries: Entry[] = [];
  #flushed: (() => void)[] = [];
  #sync = false;
  #lookForNews = false;
  #busy: "no" | "reading" | "writing" = "no";

  constructor(store: Store, vault: Vault, fence: Fence, hooks: WriterHooks) {
    this.#store = store;
    this.#vault = vault;
    this.#fence = fence;
    this.#hooks = hooks;
  }

  get idle(): boolean {
    return this.#busy === "no" && this.#entries.length === 0 && this.#flushed.length === 0;
  }

  add(write: Write, sync = false, settle?: Entry["settle"]): void {
    this.#entries.push({ write, settle });
    this.#sync ||= sync;
  }

  /** Resolves when everything added so far would survive the death of this process. */
  flush(): Promise<void> | undefined {
    if (this.#entries.length === 0 && this.#busy !== "writing") return undefined;
    return new Promise((resolve) => this.#flushed.push(resolve));
  }

  lookForNews(): void {
    this.#lookForNews = true;
  }

  /** Sends what has gathered. The slice calls it when its code pauses, so that neighbours share one commit. */
  send(): void {
    if (this.#busy !== "no" || (this.idle && !this.#lookForNews)) return;
    this.#busy = this.#entries.length > 0 ? "writing" : "reading";
    this.#exchange().then(() => {
      this.#busy = "no";
      this.#hooks.onIdle();
    }, this.#hooks.onError);
  }

  async #exchange(): Promise<void> {
    const [entries, flushed, sync] = [this.#entries, this.#flushed, this.#sync];
    [this.#entries, this.#flushed, this.#sync, this.#lookForNews] = [[], [], false, false];
    const fence = this.#fence;
    if (entries.length === 0) this.#takeNews(await this.#store.events(fence.run, fence.seen, 1000));
    else {
      await this.#vault.save();
      const writes = entries.map((entry) => entry.write);
      const { news, seqs } = await this.#store.append({ ...fence }, writes, sync);
      this.#takeNews(news);
      for (const [index, { write, settle }] of entries.entries()) {
        const seq = seqs[index] ?? null;
        if (seq !== null) {
          fence.seen = seq;
          this.#hooks.onStored(write.event, seq);
        }
        settle?.(seq !== null);
      }
    }
    for (const resolve of flushed) resolve();
  }

  #takeNews(news: readonly JournalEvent[]): void {
    const last = news.at(-1);
    if (!last) return;
    this.#fence.seen = last.seq;
    this.#hooks.onNews(news);
  }
}
