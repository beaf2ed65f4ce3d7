import { backoffMs, retryAfterMs } from "../../harness/retry.js";
import { codeOf, LoopwrightError } from "../../journal/errors.js";
import type { JsonObject } from "../../journal/json.js";
import { readUpTo } from "../../sources/http.js";
import type { DoorTelemetry } from "../../telemetry/telemetry.js";
import type { Hook } from "./hook.js";

export interface Pace {
  /** Nobody sends before this: a server is sending, or the webhook has asked for a pause. */
  notBefore: number;
  failures: number;
}

/** A place that the servers of one store share, as it was read, and the compare-and-set that changes it. */
interface Shared<Place> {
  place: Place;
  version: number;
  keep(place: Place, version: number): Promise<boolean>;
}

const MINUTE = 60_000;
const TIMEOUT_MS = 10_000;
const LEASE_MS = 3 * TIMEOUT_MS;
const RETRY = { attempts: Number.POSITIVE_INFINITY, delayMs: 1000, maxDelayMs: 5 * MINUTE };

/** Gives what went wrong, if anything did, in words that hold neither the URL nor what was sent. */
async function post(hook: Hook, message: JsonObject): Promise<{ error: Error; pauseMs?: number } | undefined> {
  const failure = (why: string): Error => new LoopwrightError("WEBHOOK_FAILED", `${new URL(hook.url).host}: ${why}`);
  try {
    const [{ url, headers, format }, signal] = [hook, AbortSignal.timeout(TIMEOUT_MS)];
    const response = await fetch(url, {
      method: "POST",
      headers,
      body: JSON.stringify(message),
      redirect: "manual",
      signal,
    });
    const answer = (await readUpTo(response, 4096)).bytes.toString();
    // Slack names its errors with one word, such as `channel_is_archived`.
    const why = response.ok
      ? format.refusal?.(answer)
      : `HTTP ${response.status} ${/^[a-z_]{1,60}$/.exec(answer) ?? ""}`;
    if (why === undefined) return undefined;
    return {
      error: failure(why.trim().slice(0, 200)),
      pauseMs: retryAfterMs(response.headers.get("retry-after"), Date.now()),
    };
  } catch (error) {
    return { error: failure(codeOf((error as Error).cause) ?? (error as Error).name) };
  }
}

/** Gives whether this server sent the message. If so, the caller moves the place on, at its next version. */
export async function sendOnce<Place extends Pace>(
  hook: Hook,
  message: JsonObject,
  { place, version, keep }: Shared<Place>,
  telemetry: DoorTelemetry,
): Promise<boolean> {
  // Of two servers, the one whose change holds sends. If it dies meanwhile, the message goes again when its lease ends.
  if (!(await keep({ ...place, notBefore: Date.now() + LEASE_MS }, version))) return false;
  const failed = await post(hook, message);
  if (!failed) return true;
  telemetry.lost("notice", failed.error);
  const pauseMs = Math.max(Math.min(failed.pauseMs ?? 0, 60 * MINUTE), backoffMs(RETRY, place.failures, Math.random()));
  await keep({ ...place, failures: place.failures + 1, notBefore: Date.now() + pauseMs }, version + 1);
  return false;
}
