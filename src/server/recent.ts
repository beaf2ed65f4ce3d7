/** An answer is given again for this many times as long as it took to work out. */
const KEPT_PER_COST = 30;
/** One that is this cheap is always worked out afresh. */
const CHEAP_MS = 20;
const MAX_KEPT = 100;

/** Answers that read many runs. Callers share them, so that open consoles cannot keep a large store busy. */
export class Recent {
  readonly #kept = new Map<string, { answer: Promise<unknown>; until: number }>();

  of<T>(key: string, work: () => Promise<T>): Promise<T> {
    const began = performance.now();
    const known = this.#kept.get(key);
    if (known && known.until > began) return known.answer as Promise<T>;
    if (this.#kept.size >= MAX_KEPT) this.#kept.clear();
    const entry = { answer: work(), until: Number.POSITIVE_INFINITY };
    this.#kept.set(key, entry);
    const keep = (): void => {
      const ms = performance.now() - began;
      entry.until = ms < CHEAP_MS ? 0 : began + KEPT_PER_COST * ms;
    };
    entry.answer.then(keep, () => this.#kept.delete(key));
    return entry.answer;
  }
}
