import type { JournalEvent } from "../journal/events.js";
import { SUPERVISOR } from "../journal/summary.js";
import { checkKeys, checkOneOf, count } from "../runtime/definition.js";
import { ENVIRONMENT } from "../runtime/environment.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Language } from "../runtime/wording.js";
import type { ACTIONS, Cause, Move, StoredDecision } from "./shapes.js";
import { WATCH, type Watched } from "./watch.js";
import { summaryOf } from "./wording.js";

/** Something that the supervisor decided, and why. */
export interface Decision extends Cause {
  /**
   * `alert` opens an incident, and `over` closes it. `probe` changes only the pace of a switch's probes. `retry` resumes
   * the runs that escalated for want of a model.
   */
  action: (typeof ACTIONS)[number];
  at: number;
  /** With `switch` and `probe`. */
  move?: Move;
  /** The person whose own setting of that switch holds. */
  overriddenBy?: string;
  summary: string;
}

export interface DecisionQuery {
  /** The `next` of the page before. */
  after?: number;
  /** The decisions of one look stay together, so a page may have a few more. Default: 50. */
  limit?: number;
  /** Default: `"en"`. */
  lang?: Language;
}

const PAGE = 200;

export function worded(decision: StoredDecision, lang: Language): Decision {
  const { requests, since: _, notable: __, ...rest } = decision;
  const evidence = requests
    ? { ...rest.evidence, figures: { ...rest.evidence.figures, runs: requests.length } }
    : rest.evidence;
  return { ...rest, evidence, summary: summaryOf(decision, lang) };
}

/** What an event of the supervisor's run says was decided. Renewals are left out. */
export function decisionsIn(event: JournalEvent): StoredDecision[] {
  if (event.type !== "step.ended" || !event.path.startsWith(WATCH) || event.status !== "done") return [];
  return (event.payload as unknown as Watched).decisions.filter(({ action }) => action !== "renew");
}

/** What the supervisor has decided, newest first, whichever process it was in. */
export async function decisions(
  runtime: Runtime,
  query: DecisionQuery = {},
): Promise<{ decisions: Decision[]; next: number | null }> {
  checkKeys(query, ["after", "limit", "lang"], "A query for decisions");
  const [{ lang = "en" }, limit, found] = [query, count(query.limit ?? 50, "limit"), [] as Decision[]];
  checkOneOf(lang, ["zh", "en"], "lang");
  const last = await lastEventOf(runtime);
  let upTo = query.after === undefined ? last : Math.min(last, count(query.after, "after") - 1);
  for (; upTo > 0; upTo -= PAGE) {
    const page = await runtime.events(SUPERVISOR, { after: Math.max(0, upTo - PAGE), limit: Math.min(upTo, PAGE) });
    for (const event of page.reverse()) {
      const own = decisionsIn(event);
      if (own.length > 0 && found.length >= limit) return { decisions: found, next: event.seq + 1 };
      found.push(...own.toReversed().map((decision) => worded(decision, lang)));
    }
  }
  return { decisions: found, next: null };
}

export async function lastEventOf(runtime: Runtime): Promise<number> {
  return (await runtime[ENVIRONMENT].store.run(SUPERVISOR))?.seq ?? 0;
}

/** The alerts of the incidents that are not over, newest first. */
export async function alerts(runtime: Runtime, options: { lang?: Language } = {}): Promise<Decision[]> {
  checkKeys(options, ["lang"], "alerts");
  checkOneOf(options.lang ?? "en", ["zh", "en"], "lang");
  const open = ((await runtime.get(SUPERVISOR))?.result ?? []) as unknown as StoredDecision[];
  return open.toReversed().map((alert) => worded(alert, options.lang ?? "en"));
}

/** Whether some process seems to be at it. One that was killed is believed for 15 seconds. */
export async function isSupervised(runtime: Runtime): Promise<boolean> {
  const run = await runtime.get(SUPERVISOR);
  const now = runtime[ENVIRONMENT].clock.now();
  const isAtWork = run?.status === "running" || (run?.status === "queued" && now - run.updatedAt < 5000);
  return isAtWork && (await runtime.workers()).some(({ state }) => state === "working");
}
