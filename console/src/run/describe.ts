import { type Event, isRecord, own } from "../api/shapes.js";
import { TONES, type Tone, whyOf } from "../parts/labels.js";
import type { Wording } from "../words/language.js";
import { type Entry, nameOf, verdictOf } from "./entries.js";

/** How an entry reads. */
export interface Described {
  title: string;
  text: string;
  tone: Tone;
  badge?: string;
}

const VERDICTS: Record<string, Tone> = { pass: "good", revise: "warn", escalate: "warn", unchanged: "warn" };
const join = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" · ");

function payloadOf(event: Event | undefined): string {
  const payload = event?.payload ?? "";
  const text = (typeof payload === "string" ? payload : JSON.stringify(payload)).slice(0, 300);
  if (typeof payload === "string" && !event?.clipped) return text;
  // It is only glanced at, and reads better without JSON's quotation marks.
  return text
    .replace(/^\{|\}$/g, "")
    .replace(/(,?)"([\w$-]+)":/g, (_, comma, name) => `${comma && ", "}${name}: `)
    .replace(/\\n|\\?"/g, (found) => (found === "\\n" ? " " : ""));
}

/** What a person would look for first in a step's result. */
function gistOf({ kind, started, ended }: Entry): string {
  const result = ended?.payload;
  const listed = (name: string): Record<string, unknown>[] =>
    isRecord(result) && Array.isArray(result[name]) ? (result[name] as unknown[]).filter(isRecord) : [];
  if (kind === "transition" && listed("edges").length > 0)
    return join(...listed("edges").map(({ taken, to }) => taken === true && `→ ${[to].flat().join(", ")}`));
  if (kind === "verdict" && isRecord(result))
    return join(
      ...listed("findings").map(({ fix }) => String(fix)),
      typeof result.reason === "string" && result.reason,
    );
  if (kind === "verdict") return "";
  if (kind === "model" && listed("content").length > 0)
    return join(
      ...listed("content").map(({ type, text, name }) =>
        type === "tool-call" ? `→ ${name}` : type === "text" && String(text),
      ),
    );
  if (kind === "tool") return [payloadOf(started), payloadOf(ended)].filter(Boolean).join(" → ");
  return payloadOf(ended) || payloadOf(started);
}

function describeStep(entry: Entry, words: Wording): Described {
  const { first, kind, source, ended, open } = entry;
  const [name, verdict] = [nameOf(first.path), verdictOf(entry)];
  const title = ended?.round === undefined ? name : words.timeline.round(ended.round);
  const text = join(
    kind !== "verdict" && source !== name && source,
    ended?.error?.message ?? ended?.detail ?? gistOf(entry),
  );
  if (verdict)
    return { title, text, tone: own(VERDICTS, verdict) ?? "plain", badge: own(words.timeline.verdict, verdict) };
  if (open) return { title, text, tone: "busy", badge: words.timeline.open };
  if (ended && ended.status !== "done")
    return { title, text, tone: TONES[ended.status], badge: words.status[ended.status] };
  return { title, text, tone: "plain", badge: ended?.reused ? words.timeline.reused : undefined };
}

function describeEvent(event: Event, words: Wording, lang: string): Partial<Described> {
  switch (event.type) {
    case "run.created":
      return {
        text:
          join(event.origin?.file, event.origin?.row !== undefined && words.runs.row(event.origin.row)) ||
          payloadOf(event),
      };
    case "run.suspended":
    case "run.ended": {
      const why = whyOf(words, { status: event.status, reason: event.reason ?? null });
      const text = event.type === "run.ended" ? join(why, event.detail, payloadOf(event)) : why;
      return { text, tone: TONES[event.status], badge: words.status[event.status] };
    }
    case "run.retried":
      return { text: event.by };
    case "run.cancelling":
      return { text: join(event.by, event.note) };
    case "attempt.ended":
      return {
        text: event.error?.message ?? "",
        tone: event.result === "pending" ? "busy" : "bad",
        badge: own(words.timeline.finding, event.result),
      };
    case "attempt.checked":
      return {
        text: join(event.by, event.error?.message),
        tone: "warn",
        badge: own(words.timeline.finding, event.finding),
      };
    case "budget.charged":
      return { text: words.show.usd(event.spent.microUsd / 1e6) };
    case "request.opened":
      return { text: event.translations?.[lang] ?? event.summary, tone: "warn" };
    case "request.answered":
      return {
        title: own(words.inbox.decided, event.decision)?.(event.by),
        text: join(event.note, event.grant && JSON.stringify(event.grant), payloadOf(event)),
        tone: event.decision === "reject" ? "plain" : "good",
      };
    case "request.withdrawn":
    case "signal.dropped":
      return { text: event.why };
    case "switch.applied":
      return {
        text: join(event.probe ? event.target : words.switches.applied(event), event.by, event.why),
        tone: "warn",
        badge: event.probe && words.switches.probe,
      };
    case "signal.received":
    case "patch.applied":
      return { text: join(event.name, payloadOf(event)) };
    default:
      return {};
  }
}

export function describe(entry: Entry, words: Wording, lang: string): Described {
  if (entry.kind) return describeStep(entry, words);
  const { first } = entry;
  const title = own(words.timeline.event, first.type) ?? first.type;
  return { title, text: payloadOf(first), tone: "plain", ...describeEvent(first, words, lang) };
}
