import { Sums } from "./sums.js";

const COARSE_BUCKETS = 120;

/** Sums by the time at which their bucket begins. */
type Row = Map<number, Sums>;

interface Tier {
  widthMs: number;
  /** The age at which a bucket is merged into the next tier, or dropped. */
  keepMs: number;
}

/** The widths and ages that all of a meter's buckets have. Each width is a multiple of the one before. */
export class Grid {
  readonly tiers: readonly Tier[];
  readonly #keepMs: number;
  #origin: number | undefined;
  #now: number;

  constructor(keepMs: number, now: number) {
    const coarseMs = 10_000 * Math.ceil(keepMs / COARSE_BUCKETS / 10_000);
    const finer = [
      { widthMs: 1000, keepMs: 120_000 },
      { widthMs: 10_000, keepMs: 1_200_000 },
    ];
    const last = { widthMs: keepMs <= 120_000 ? 1000 : coarseMs, keepMs };
    this.tiers = [...finer.filter((tier) => tier.keepMs < keepMs), last];
    this.#keepMs = keepMs;
    this.#now = now;
  }

  get now(): number {
    return this.#now;
  }

  /** The first bucket that is kept whole begins here. */
  get since(): number {
    const [edge, last] = [this.#now - this.#keepMs, this.tiers.length - 1];
    const start = this.startOf(edge, last);
    return start < edge ? start + (this.tiers[last] as Tier).widthMs : start;
  }

  /** Buckets are counted from the first window's first moment, so that a meter which is read once is exact. */
  moveTo(now: number): void {
    this.#origin ??= now - this.#keepMs;
    this.#now = now;
  }

  /** -1 for a time that is no longer kept. */
  tierOf(time: number): number {
    return this.tiers.findIndex(({ keepMs }) => this.#now - time <= keepMs);
  }

  startOf(time: number, tier: number): number {
    const { widthMs } = this.tiers[tier] as Tier;
    const origin = this.#origin ?? 0;
    return origin + Math.floor((time - origin) / widthMs) * widthMs;
  }
}

/** One subject's sums over time, in at most 350 buckets that widen with age. */
export class Buckets {
  readonly #grid: Grid;
  readonly #rows: Row[];

  constructor(grid: Grid) {
    this.#grid = grid;
    this.#rows = grid.tiers.map(() => new Map());
  }

  get isEmpty(): boolean {
    return this.#rows.every((row) => row.size === 0);
  }

  /** The sums that something which happened at this time belongs in. */
  at(time: number): Sums {
    const tier = this.#grid.tierOf(time);
    const row = this.#rows[tier];
    if (!row) return new Sums();
    const start = this.#grid.startOf(time, tier);
    return row.get(start) ?? (row.set(start, new Sums()).get(start) as Sums);
  }

  age(): void {
    for (const [tier, row] of this.#rows.entries())
      for (const [start, sums] of row) {
        const due = this.#grid.tierOf(start);
        if (due >= 0 && due <= tier) continue;
        row.delete(start);
        if (due >= 0) this.at(start).add(sums);
      }
  }

  /** Adds the buckets that begin in a window, and gives whether there were any. */
  addTo(total: Sums, since: number, until: number): boolean {
    let found = false;
    for (const row of this.#rows)
      for (const [start, sums] of row) {
        if (start < since || start >= until) continue;
        total.add(sums);
        found = true;
      }
    return found;
  }
}
