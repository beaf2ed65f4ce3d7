import type { Clock } from "../runtime/clock.js";
import type { Environment } from "../runtime/environment.js";

/** Limits on the calls to one provider, shared by every model at that address. Where they differ, the lowest holds. */
export interface Limits {
  /** Calls at once. Default: 10. */
  concurrency?: number;
  /** Default: no limit. */
  requestsPerMinute?: number;
  /** A call counts its input and its maximum output until its real usage is known. Default: no limit. */
  tokensPerMinute?: number;
}

export const DEFAULT_CONCURRENCY = 10;
const MINUTE_MS = 60_000;

/** Gives a call's place back, with the tokens that it really used if that is known. */
export type Release = (tokens?: number) => void;

/** Lets calls through to one provider, first come first served, over a sliding minute. */
export class Limiter {
  readonly #clock: Clock;
  readonly #limits: Limits = {};
  readonly #queue = new Set<{ tokens: number; admit: (release: Release) => void }>();
  #recent: { at: number; tokens: number }[] = [];
  #active = 0;
  #callOff: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Resolves when the call may go. If the signal aborts first, it leaves the queue and never resolves. */
  acquire(limits: Limits, tokens: number, signal: () => AbortSignal): Promise<Release> {
    for (const [name, limit] of Object.entries(limits) as [keyof Limits, number][]) {
      this.#limits[name] = Math.min(limit, this.#limits[name] ?? limit);
    }
    return new Promise((admit) => {
      const waiter = { tokens, admit };
      this.#queue.add(waiter);
      this.#admit();
      if (this.#queue.has(waiter))
        signal().addEventListener("abort", () => this.#queue.delete(waiter) && this.#admit());
    });
  }

  #admit(): void {
    const { concurrency = DEFAULT_CONCURRENCY, requestsPerMinute, tokensPerMinute } = this.#limits;
    this.#callOff?.();
    for (const waiter of this.#queue) {
      if (this.#active >= concurrency) return;
      const now = this.#clock.now();
      const call = { at: now, tokens: waiter.tokens };
      if (requestsPerMinute !== undefined || tokensPerMinute !== undefined) {
        this.#recent = this.#recent.filter(({ at }) => at > now - MINUTE_MS);
        const [oldest] = this.#recent;
        const tokens = this.#recent.reduce((sum, earlier) => sum + earlier.tokens, call.tokens);
        const full =
          this.#recent.length >= (requestsPerMinute ?? Number.POSITIVE_INFINITY) ||
          tokens > (tokensPerMinute ?? tokens);
        // A call that is larger than a whole minute's allowance goes alone, rather than never.
        if (oldest && full) {
          this.#waitUntil(oldest.at + MINUTE_MS);
          return;
        }
        this.#recent.push(call);
      }
      this.#queue.delete(waiter);
      this.#active++;
      waiter.admit((used = call.tokens) => {
        call.tokens = used;
        this.#active--;
        this.#admit();
      });
    }
  }

  #waitUntil(time: number): void {
    const clock = this.#clock;
    this.#callOff = clock.timer(time - clock.now(), () => this.#admit());
    if (clock.skipTo && this.#active === 0) clock.skipTo(time);
  }
}

const FAILURES_TO_OPEN = 5;
const REST_MS = 30_000;

/** Stops sending to a model that keeps failing, and lets one call through after each rest to see if it is back. */
export class Breaker {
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
  readonly #clock: Clock;
  readonly #limiters = new Map<string, Limiter>();
  readonly #breakers = new Map<string, Breaker>();
  /** Endpoints that answered a request for structured output with an error. */
  readonly noJsonMode = new Set<string>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  limiter(endpoint: string): Limiter {
    if (!this.#limiters.has(endpoint)) this.#limiters.set(endpoint, new Limiter(this.#clock));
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
  if (!byRuntime.has(env)) byRuntime.set(env, new Traffic(env.clock));
  return byRuntime.get(env) as Traffic;
}
