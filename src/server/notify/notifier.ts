import { setTimeout as delay } from "node:timers/promises";
import { PRIORITIES } from "../../journal/events.js";
import type { Runtime } from "../../runtime/runtime.js";
import { DOOR_VALUES } from "../../runtime/storage.js";
import type { Request } from "../../runtime/views.js";
import type { DoorTelemetry } from "../../telemetry/telemetry.js";
import { alertOnce } from "./alerts.js";
import type { Hook } from "./hook.js";
import { messageAbout, QUOTED } from "./message.js";
import { type Pace, sendOnce } from "./sending.js";

/** A webhook's place, which the servers of one store share. */
interface Place extends Pace {
  /** Requests opened before this are dealt with. */
  since: number;
  /** So are these, each with the time at which it opened. */
  told: [id: string, openedAt: number][];
  /** When the last few messages went. */
  sentAt: number[];
}

type Seen = Pick<Request, "id" | "openedAt" | "priority">;

const POLL_MS = 1100;
const MINUTE = 60_000;
/** A request may become visible this long after its own time, and so after later ones. */
const OVERLAP_MS = MINUTE;
const MAX_REMEMBERED = 2000;
const MESSAGES_A_MINUTE = 5;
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
  if (
    !(await sendOnce(
      hook,
      messageAbout(hook, quoted, batch.length),
      { place, version: stored.version, keep },
      telemetry,
    ))
  )
    return;
  const upTo = Math.min(now - OVERLAP_MS, ...fresh.slice(batch.length).map(({ openedAt }) => openedAt));
  const pace = { sentAt: [...sentAt, Date.now()], notBefore: Date.now() + 1000, failures: 0 };
  await keep({ ...moved(place, batch, upTo), ...pace }, stored.version + 1);
  telemetry.log.info({ requests: batch.length, request: batch[0]?.id }, "notice sent");
}

/** Tells a webhook of new requests and alerts, whichever process raised them, until the signal aborts. A message in flight finishes. */
export async function keepNotifying(
  runtime: Runtime,
  hook: Hook,
  telemetry: DoorTelemetry,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    await notifyOnce(runtime, hook, telemetry).catch((error) => telemetry.lost("notice", error));
    if (hook.alerts) await alertOnce(runtime, hook, telemetry).catch((error) => telemetry.lost("notice", error));
    await delay(POLL_MS, undefined, { signal }).catch(() => {});
  }
}
