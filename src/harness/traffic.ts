import type { Environment } from "../runtime/environment.js";

const DEFAULT_CONCURRENCY = 10;

/** Keeps down how many calls one process has at a provider at once, first come first served. */
class Limiter {
  readonly #queue = new Set<(leave: () => void) => void>();
  #most: number | undefined;
  #active = 0;

  /** Resolves when the call may go, or with nothing once the signal aborts. Of the models' limits, the lowest holds. */
  acquire(most: number | undefined, signal: () => AbortSignal): Promise<(() => void) | undefined> {
    if (most !== undefined) this.#most = Math.min(most, this.#most ?? most);
    return new Promise((admit) => {
      this.#queue.add(admit);
      this.#admit();
      if (this.#queue.has(admit))
        signal().addEventListener("abort", () => this.#queue.delete(admit) && admit(undefined));
    });
  }

  #admit(): void {
    for (const admit of this.#queue) {
      if (this.#active >= (this.#most ?? DEFAULT_CONCURRENCY)) return;
      this.#queue.delete(admit);
      this.#active++;
      admit(() => {
        this.#active--;
        this.#admit();
      });
    }
  }
}

export const FAILURES_TO_OPEN = 5;
const REST_MS = 30_000;

/** Stops sending to a model that keeps failing, and lets one call through after each rest to see if it is back. */
class Breaker {
  #failures = 0;
  #restUntil = 0;

  allows(now: number): boolean {
    if (this.#failures < FAILURES_TO_OPEN) return true;
    if (now < this.#restUntil) return false;
    this.#restUntil = now + REST_MS;
    return true;
  }

  record(succeeded: boolean, now: number): void {
    this.#failures = succeeded ? 0 : this.#failures + 1;
    this.#restUntil = now + REST_MS;
  }
}

/** What one runtime has learnt about the models that it calls. */
class Traffic {
  readonly #limiters = new Map<string, Limiter>();
  readonly #breakers = new Map<string, Breaker>();
  /** Endpoints that answered a request for structured output with an error. */
  readonly noJsonMode = new Set<string>();

  limiter(endpoint: string): Limiter {
    if (!this.#limiters.has(endpoint)) this.#limiters.set(endpoint, new Limiter());
    return this.#limiters.get(endpoint) as Limiter;
  }

  breaker({ endpoint, name }: { endpoint: string; name: string }): Breaker {
    const key = `${endpoint} ${name}`;
    if (!this.#breakers.has(key)) this.#breakers.set(key, new Breaker());
    return this.#breakers.get(key) as Breaker;
  }
}

const byRuntime = new WeakMap<Environment, Traffic>();

export function trafficOf(env: Environment): Traffic {
  if (!byRuntime.has(env)) byRuntime.set(env, new Traffic());
  return byRuntime.get(env) as Traffic;
}
