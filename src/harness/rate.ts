import type { Rate } from "../runtime/caps.js";
import { Counter } from "../runtime/counter.js";
import type { Environment } from "../runtime/environment.js";
import { heldBy } from "../runtime/held.js";
import type { Model } from "./model.js";

/** The calls of one second. They all leave the minute when the last of them does. */
type Second = [lastAt: number, requests: number, tokens: number];

export interface Minute {
  seconds: Second[];
}

/** Ends a call's turn, with the tokens that it really used if that is known. An unsent call does not count at all. */
export type Release = (used: number | "unsent" | undefined) => void;

interface Waiter {
  tokens: number;
  admit(release: Release): void;
  fail(error: unknown): void;
}

const MINUTE_MS = 60_000;
/** The provider counts a call when it arrives. So it is dated this long after it is let through, or at its end if sooner. */
const ARRIVES_WITHIN_MS = 5000;
/** Another process may give tokens back at any time. */
const LOOK_AGAIN_MS = 1000;

const secondOf = ({ seconds }: Minute, time: number): Second | undefined =>
  seconds.find(([lastAt]) => Math.floor(lastAt / 1000) === Math.floor(time / 1000));

function add(minute: Minute, time: number, tokens: number): void {
  const second = secondOf(minute, time);
  if (second) second.splice(0, 3, Math.max(second[0], time), second[1] + 1, second[2] + tokens);
  else minute.seconds.push([time, 1, tokens]);
}

/** Counts as many of these calls as the sliding minute has room for, in their order, and gives how many that is. */
export function admit(minute: Minute, rate: Rate, calls: readonly number[], now: number): number {
  const { requestsPerMinute = Number.POSITIVE_INFINITY, tokensPerMinute = Number.POSITIVE_INFINITY } = rate;
  // What lies far ahead was counted by a wrong clock, and would stop every call until then.
  minute.seconds = minute.seconds.filter(([lastAt]) => lastAt > now - MINUTE_MS && lastAt < now + MINUTE_MS);
  let requests = minute.seconds.reduce((sum, second) => sum + second[1], 0);
  let tokens = minute.seconds.reduce((sum, second) => sum + second[2], 0);
  for (const [place, size] of calls.entries()) {
    // A call that is larger than a whole minute's allowance goes alone, rather than never.
    if (requests > 0 && (requests >= requestsPerMinute || tokens + size > tokensPerMinute)) return place;
    add(minute, now + ARRIVES_WITHIN_MS, size);
    requests++;
    tokens += size;
  }
  return calls.length;
}

/** Lets this process's calls through to one provider, first come first served, within a rate that all processes share. */
class SharedRate {
  readonly #env: Environment;
  readonly #provider: string;
  readonly #counter: Counter<Minute>;
  readonly #queue = new Set<Waiter>();
  #active = 0;
  #asking = false;
  #callOff: (() => void) | undefined;

  constructor(env: Environment, provider: string) {
    this.#env = env;
    this.#provider = provider;
    this.#counter = new Counter<Minute>(env.store, `rate/${provider}`, { seconds: [] });
  }

  get #rate(): Rate {
    return this.#env.caps?.rate(this.#provider) ?? {};
  }

  /** Resolves when the call may go, or with nothing once the signal aborts. */
  acquire(tokens: number, signal: AbortSignal): Promise<Release | undefined> {
    return new Promise((resolve, fail) => {
      if (signal.aborted) return resolve(undefined);
      const waiter = { tokens, admit: resolve, fail };
      signal.addEventListener("abort", () => {
        if (!this.#queue.delete(waiter)) return;
        resolve(undefined);
        if (this.#queue.size === 0) this.#callOff?.();
      });
      this.#queue.add(waiter);
      // Behind others, it has nothing to ask that they have not.
      if (this.#queue.size === 1) void this.#ask();
    });
  }

  async #ask(): Promise<void> {
    if (this.#asking) return;
    this.#callOff?.();
    this.#asking = true;
    let freeAt: number | undefined;
    try {
      while (this.#queue.size > 0 && freeAt === undefined) freeAt = await this.#admitQueue();
    } catch (error) {
      for (const waiter of this.#queue) waiter.fail(error);
      this.#queue.clear();
    }
    this.#asking = false;
    if (freeAt === undefined || this.#queue.size === 0) return;
    const { clock } = this.#env;
    const time = Math.min(freeAt, clock.now() + LOOK_AGAIN_MS);
    this.#callOff = clock.timer(time - clock.now(), () => void this.#ask());
    if (clock.skipTo && this.#active === 0) clock.skipTo(time);
  }

  /** If some must go on waiting, gives the time when the minute next has more room. */
  async #admitQueue(): Promise<number | undefined> {
    const { admitted, now, freeAt } = await this.#counter.change((minute) => {
      const [waiters, now] = [[...this.#queue], this.#env.clock.now()];
      const sizes = waiters.map(({ tokens }) => tokens);
      const admitted = waiters.splice(0, admit(minute, this.#rate, sizes, now));
      const oldest = Math.min(...minute.seconds.map(([lastAt]) => lastAt));
      return { admitted, now, freeAt: waiters.length > 0 ? oldest + MINUTE_MS : undefined };
    });
    for (const waiter of admitted) {
      this.#active++;
      const release: Release = (used) => void this.#release(now + ARRIVES_WITHIN_MS, waiter.tokens, used);
      if (this.#queue.delete(waiter)) waiter.admit(release);
      else release("unsent");
    }
    return freeAt;
  }

  async #release(at: number, reserved: number, used: Parameters<Release>[0]): Promise<void> {
    const now = this.#env.clock.now();
    const corrects = used === "unsent" || now < at || (used !== undefined && this.#rate.tokensPerMinute !== undefined);
    const correct = (minute: Minute): void => {
      const second = secondOf(minute, at);
      if (!second) return;
      second.splice(1, 2, second[1] - 1, second[2] - reserved);
      minute.seconds = minute.seconds.filter(([, requests]) => requests > 0);
      if (used !== "unsent") add(minute, Math.min(at, now), used ?? reserved);
    };
    // If the store is out of reach, the call stays counted in full.
    if (corrects) await this.#counter.change(correct).catch(() => {});
    this.#active--;
    if (corrects || this.#env.clock.skipTo) await this.#ask();
  }

  close(): Promise<void> {
    this.#callOff?.();
    return this.#counter.close();
  }
}

/** The rate that a model's calls count against, if there is one. */
export function rateOf(env: Environment, { origin, provider }: Model): SharedRate | undefined {
  const key = [origin, provider].find((name) => name !== undefined && env.caps?.rate(name));
  return key === undefined ? undefined : heldBy(env, `rate\n${key}`, () => new SharedRate(env, key));
}
