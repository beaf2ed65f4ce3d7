import type { Spread } from "./shapes.js";

const EXACT_UP_TO = 64;
const GROWTH = Math.log(1.04);

const binOf = (value: number): number =>
  value <= EXACT_UP_TO ? Math.round(value) : EXACT_UP_TO + Math.ceil(Math.log(value / EXACT_UP_TO) / GROWTH);

const middleOf = (bin: number): number =>
  bin <= EXACT_UP_TO ? bin : Math.round(EXACT_UP_TO * Math.exp((bin - EXACT_UP_TO - 0.5) * GROWTH));

/** Counts whole numbers in bins that widen with them, so that a year in milliseconds needs under 600. */
export class Histogram {
  readonly #bins = new Map<number, number>();
  #count = 0;
  #sum = 0;
  #squares = 0;
  #min = Number.POSITIVE_INFINITY;
  #max = 0;

  /** Machines' clocks differ, so a time may come out below zero. It counts as zero. */
  note(given: number): void {
    const value = Math.max(0, given);
    const bin = binOf(value);
    this.#bins.set(bin, (this.#bins.get(bin) ?? 0) + 1);
    this.#count++;
    this.#sum += value;
    this.#squares += value * value;
    this.#min = Math.min(this.#min, value);
    this.#max = Math.max(this.#max, value);
  }

  add(other: Histogram): void {
    for (const [bin, count] of other.#bins) this.#bins.set(bin, (this.#bins.get(bin) ?? 0) + count);
    this.#count += other.#count;
    this.#sum += other.#sum;
    this.#squares += other.#squares;
    this.#min = Math.min(this.#min, other.#min);
    this.#max = Math.max(this.#max, other.#max);
  }

  get spread(): Spread | null {
    const [count, max] = [this.#count, this.#max];
    if (count === 0) return null;
    const bins = [...this.#bins].sort(([a], [b]) => a - b);
    const percentile = (percent: number): number => {
      let left = Math.ceil((percent * count) / 100);
      for (const [bin, inBin] of bins) {
        left -= inBin;
        if (left <= 0) return Math.min(max, Math.max(this.#min, middleOf(bin)));
      }
      return max;
    };
    const mean = this.#sum / count;
    const deviation = Math.sqrt(Math.max(0, this.#squares / count - mean * mean));
    return { count, mean, deviation, p50: percentile(50), p95: percentile(95), max };
  }
}
