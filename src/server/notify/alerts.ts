import { SUPERVISOR } from "../../journal/summary.js";
import type { Runtime } from "../../runtime/runtime.js";
import { DOOR_VALUES } from "../../runtime/storage.js";
import { decisionsIn, lastEventOf } from "../../supervisor/history.js";
import { HOUR_MS, type StoredDecision } from "../../supervisor/shapes.js";
import { summaryOf } from "../../supervisor/wording.js";
import type { DoorTelemetry } from "../../telemetry/telemetry.js";
import type { Variables } from "./formats.js";
import type { Hook } from "./hook.js";
import { inertFor, MAX_QUOTED, messageWith, QUOTED } from "./message.js";
import { type Pace, sendOnce } from "./sending.js";

interface Place extends Pace {
  /** The last event of the supervisor's run that is dealt with. */
  seq: number;
  /** A webhook that is new is not told of what is long past. */
  since: number;
}

const PAGE = 200;
const WORDS = {
  en: { alert: "Alert", switch: "The supervisor acted", over: "Over", action: "Open the alerts" },
  zh: { alert: "告警", switch: "监督程序已采取措施", over: "告警已解除", action: "查看告警" },
};

/** One look's news is one message, which is named after the first of it. */
function variablesOf(hook: Hook, news: readonly StoredDecision[]): Variables {
  const [first, words, inert] = [news[0] as StoredDecision, WORDS[hook.lang], inertFor(hook)];
  const { action, incident, topic, loops, rule, evidence } = first;
  const lines = news.slice(0, QUOTED).map((each) => inert(summaryOf(each, hook.lang), MAX_QUOTED / QUOTED));
  return {
    title: [`${words[action as "alert"]} #${incident}`, inert(topic.name)].filter(Boolean).join(" · "),
    summary: [...lines, ...(news.length > QUOTED ? [`+${news.length - QUOTED}`] : [])].join("\n"),
    link: `${hook.publicUrl}#/alerts`,
    action: words.action,
    count: news.length,
    request: "",
    run: inert(evidence.failures[0]?.run ?? "", 400),
    loop: inert(loops[0] ?? ""),
    kind: action,
    reason: rule,
    priority: action === "over" ? "normal" : "high",
  };
}

/** Sends at most one message about the supervisor's decisions, in the order in which they were made. */
export async function alertOnce(runtime: Runtime, hook: Hook, telemetry: DoorTelemetry): Promise<void> {
  const [values, key, now] = [runtime[DOOR_VALUES], `notify-alerts/${hook.id}`, Date.now()];
  const [{ value, version }, last] = [await values.get<Place>(key), await lastEventOf(runtime)];
  const place = value ?? { seq: Math.max(0, last - PAGE), since: now - HOUR_MS, notBefore: 0, failures: 0 };
  if (last <= place.seq || now < place.notBefore) return;
  const keep = (next: Place, at: number): Promise<boolean> => values.commit([{ key, value: next, version: at }]);
  const isNews = ({ notable, at, loops, topic }: StoredDecision): boolean =>
    notable === true &&
    at >= place.since &&
    (!hook.loops || topic.kind === "all" || loops.some((loop) => hook.loops?.includes(loop)));
  const events = await runtime.events(SUPERVISOR, { after: place.seq, limit: PAGE });
  const event = events.find((each) => decisionsIn(each).some(isNews));
  if (!event) {
    await keep({ ...place, seq: events.at(-1)?.seq ?? last }, version);
    return;
  }
  const news = decisionsIn(event).filter(isNews);
  if (!(await sendOnce(hook, messageWith(hook, variablesOf(hook, news)), { place, version, keep }, telemetry))) return;
  await keep({ ...place, seq: event.seq, notBefore: Date.now() + 1000, failures: 0 }, version + 1);
  telemetry.log.info({ incident: news[0]?.incident }, "notice sent");
}
