/** How many executions of something may be at work at once, over all the runs of one runtime. */
class Quota {
  #free: number;
  readonly #queue = new Set<() => void>();

  constructor(limit: number) {
    this.#free = limit;
  }

  /** Calls `grant` when a place is free, first come first served. Gives the function that leaves the place or the queue. */
  join(grant: () => void): () => void {
    if (this.#free > 0) {
      this.#free--;
      grant();
    } else this.#queue.add(grant);
    return () => {
      if (this.#queue.delete(grant)) return;
      const [next] = this.#queue;
      if (!next) this.#free++;
      else if (this.#queue.delete(next)) next();
    };
  }
}

/** One execution's claim on a quota. It is kept from step to step, and given up whenever none of them is at work. */
export class Permit {
  /** Its steps that are neither parked nor over. */
  working = 0;
  readonly #quota: Quota;
  #granted: Promise<void> | undefined;
  #leave: (() => void) | undefined;

  constructor(quota: Quota) {
    this.#quota = quota;
  }

  take(): Promise<void> {
    this.#granted ??= new Promise((grant) => {
      this.#leave = this.#quota.join(grant);
    });
    return this.#granted;
  }

  release(): void {
    this.#leave?.();
    [this.#granted, this.#leave] = [undefined, undefined];
  }
}

const quotas = new WeakMap<object, WeakMap<object, Quota>>();

/** A new claim on the quota that something has in one runtime. */
export function permitFor(runtime: object, owner: object, limit: number): Permit {
  const own = quotas.get(runtime) ?? new WeakMap<object, Quota>();
  const quota = own.get(owner) ?? new Quota(limit);
  quotas.set(runtime, own.set(owner, quota));
  return new Permit(quota);
}
