import { setTimeout as delay } from "node:timers/promises";
import { backoffMs, retryAfterMs } from "../../harness/retry.js";
import { codeOf, LoopwrightError } from "../../journal/errors.js";
import { PRIORITIES } from "../../journal/events.js";
import type { JsonObject } from "../../journal/json.js";
import type { Runtime } from "../../runtime/runtime.js";
import { DOOR_VALUES } from "../../runtime/storage.js";
import type { Request } from "../../runtime/views.js";
import type { DoorTelemetry } from "../../telemetry/telemetry.js";
import type { Hook } from "./hook.js";
import { messageAbout, QUOTED } from "./message.js";

/** A webhook's place, which the servers of one store share. */
interface Place {
  /** Requests opened before this are dealt with. */
  since: number;
  /** So are these, each with the time at which it opened. */
  told: [id: string, openedAt: number][];
  /** When the last few messages went. */
  sentAt: number[];
  /** Nobody sends before this: a server is sending, or the webhook has asked for a pause. */
  notBefore: number;
  failures: number;
}

type Seen = Pick<Request, "id" | "openedAt" | "priority">;

const POLL_MS = 1100;
const MINUTE = 60_000;
/** A request may become visible this long after its own time, and so after later ones. */
const OVERLAP_MS = MINUTE;
const MAX_REMEMBERED = 2000;
const MESSAGES_A_MINUTE = 5;
const TIMEOUT_MS = 10_000;
const LEASE_MS = 3 * TIMEOUT_MS;
const RETRY = { attempts: Number.POSITIVE_INFINITY, delayMs: 1000, maxDelayMs: 5 * MINUTE };
const PAGE = 500;

async function openSince(runtime: Runtime, { loops, priorities }: Hook, since: number): Promise<Seen[]> {
  const found: Seen[] = [];
  for (const task of loops ?? [undefined]) {
    for (let after: string | undefined, more = true; more; ) {
      const page = await runtime.requests({ task, since, after, limit: PAGE });
      const wanted = page.filter(({ priority }) => priorities.includes(priority));
      found.push(...wanted.map(({ id, openedAt, priority }) => ({ id, openedAt, priority })));
      [after, more] = [page.at(-1)?.id, wanted.length === PAGE];
      if (more) await delay(0);
    }
  }
  return found.sort(
    (a, b) => PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) || a.openedAt - b.openedAt,
  );
}

/** The place after these were told of. It moves no further than `upTo`, unless there is too much to remember. */
function moved(place: Place, told: readonly Seen[], upTo: number): Place {
  const all = [...place.told, ...told.map(({ id, openedAt }): Place["told"][0] => [id, openedAt])].sort(
    (a, b) => b[1] - a[1],
  );
  const since = Math.max(place.since, upTo, Math.min((all[MAX_REMEMBERED]?.[1] ?? 0) + 1, Date.now()));
  return { ...place, since, told: all.filter(([, openedAt]) => openedAt >= since) };
}

/** The start of an answer, however long it is. */
async function startOf(response: Response): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of response.body ?? []) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > 4096) break;
  }
  return bytes.toString();
}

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
    const answer = await startOf(response);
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

/** Sends at most one message. */
async function notifyOnce(runtime: Runtime, hook: Hook, telemetry: DoorTelemetry): Promise<void> {
  const [values, key, now] = [runtime[DOOR_VALUES], `notify/${hook.id}`, Date.now()];
  const stored = await values.get<Place>(key);
  const place = stored.value ?? { since: 0, told: [], sentAt: [], notBefore: 0, failures: 0 };
  const keep = (value: Place, version: number): Promise<boolean> => values.commit([{ key, value, version }]);
  const sentAt = place.sentAt.filter((at) => at > now - MINUTE);
  const room = MESSAGES_A_MINUTE - sentAt.length;
  if (now < place.notBefore || room <= 0) return;
  const told = new Set(place.told.map(([id]) => id));
  const fresh = (await openSince(runtime, hook, place.since)).filter(({ id }) => !told.has(id));
  if (fresh.length === 0) {
    if (place.told[0] && place.told[0][1] < now - OVERLAP_MS)
      await keep(moved(place, [], now - OVERLAP_MS), stored.version);
    return;
  }
  const batch = fresh.length > Math.min(room, QUOTED) ? fresh : fresh.slice(0, 1);
  const quoted = await Promise.all(
    batch.slice(0, QUOTED).map(async ({ id }) => {
      const request = (await runtime.request(id)) as Request;
      return { ...request, task: (await runtime.get(request.run))?.task ?? "" };
    }),
  );
  // Of two servers, the one whose change holds sends. If it dies meanwhile, the message goes again when its lease ends.
  if (!(await keep({ ...place, notBefore: Date.now() + LEASE_MS }, stored.version))) return;
  const failed = await post(hook, messageAbout(hook, quoted, batch.length));
  if (failed) {
    telemetry.lost("notice", failed.error);
    const pauseMs = Math.max(
      Math.min(failed.pauseMs ?? 0, 60 * MINUTE),
      backoffMs(RETRY, place.failures, Math.random()),
    );
    await keep({ ...place, failures: place.failures + 1, notBefore: Date.now() + pauseMs }, stored.version + 1);
    return;
  }
  const upTo = Math.min(now - OVERLAP_MS, ...fresh.slice(batch.length).map(({ openedAt }) => openedAt));
  const pace = { sentAt: [...sentAt, Date.now()], notBefore: Date.now() + 1000, failures: 0 };
  await keep({ ...moved(place, batch, upTo), ...pace }, stored.version + 1);
  telemetry.log.info({ requests: batch.length, request: batch[0]?.id }, "notice sent");
}

/** Tells a webhook of new requests, whichever process opened them, until the signal aborts. A message in flight finishes. */
export async function keepNotifying(
  runtime: Runtime,
  hook: Hook,
  telemetry: DoorTelemetry,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    await notifyOnce(runtime, hook, telemetry).catch((error) => telemetry.lost("notice", error));
    await delay(POLL_MS, undefined, { signal }).catch(() => {});
  }
}
