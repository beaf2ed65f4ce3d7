import { refusal } from "./refusal.js";

const MAX_KEYS = 10_000;

/** A bucket for each key, which holds two seconds' worth of requests. */
export class Rates {
  readonly #buckets = new Map<string, { left: number; at: number }>();
  readonly #now: () => number;

  constructor(now: () => number = () => performance.now()) {
    this.#now = now;
  }

  /** Counts one request, or refuses it. */
  take(key: string, perSecond: number): void {
    const now = this.#now();
    const { left, at } = this.#buckets.get(key) ?? { left: 2 * perSecond, at: now };
    const filled = Math.min(2 * perSecond, left + ((now - at) / 1000) * perSecond);
    if (filled < 1)
      throw refusal("TOO_MANY_REQUESTS", `More than ${perSecond} requests a second. Wait, and try again.`);
    // The key goes to the end, so that the one forgotten is the one unused for longest.
    this.#buckets.delete(key);
    this.#buckets.set(key, { left: filled - 1, at: now });
    if (this.#buckets.size > MAX_KEYS) this.#buckets.delete(this.#buckets.keys().next().value as string);
  }
}
