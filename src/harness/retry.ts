import { checkKeys, count, type Duration, positiveMs } from "../runtime/definition.js";

export interface Retry {
  /** In all, the first included. Default: 3. An attempt cut off by a crash does not count. */
  attempts?: number;
  /** Before the second attempt; it doubles after that. Default: `"250ms"`. */
  delay?: Duration;
  /** Default: `"30s"`. */
  maxDelay?: Duration;
}

export interface RetryPolicy {
  attempts: number;
  delayMs: number;
  maxDelayMs: number;
}

export function toRetryPolicy(retry: Retry = {}, what: string): RetryPolicy {
  checkKeys(retry, ["attempts", "delay", "maxDelay"], `${what}: retry`);
  return {
    attempts: count(retry.attempts ?? 3, `${what}: retry.attempts`),
    delayMs: positiveMs(retry.delay ?? "250ms", `${what}: retry.delay`),
    maxDelayMs: positiveMs(retry.maxDelay ?? "30s", `${what}: retry.maxDelay`),
  };
}

/** The wait after a failure: between half and all of the doubled delay, so that runs which failed together part. */
export function backoffMs(policy: RetryPolicy, failuresBefore: number, random: number): number {
  const ceiling = Math.min(policy.maxDelayMs, policy.delayMs * 2 ** failuresBefore);
  return Math.ceil(ceiling * (0.5 + random / 2));
}

const LONGEST_RETRY_AFTER_MS = 86_400_000;

/** Reads a `Retry-After` header, which holds seconds or a date. */
export function retryAfterMs(header: string | null | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const ms = /^\s*\d+(\.\d+)?\s*$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(ms) ? undefined : Math.min(LONGEST_RETRY_AFTER_MS, Math.max(0, Math.ceil(ms)));
}
