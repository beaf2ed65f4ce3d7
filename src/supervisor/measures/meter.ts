import type { ErrorInfo } from "../../journal/errors.js";
import { isDryTask } from "../../journal/forks.js";
import { SUPERVISOR } from "../../journal/summary.js";
import { checkTimeZone, endOfDay } from "../../runtime/days.js";
import { checkKeys, type Duration, positiveMs } from "../../runtime/definition.js";
import { ENVIRONMENT, type Journal } from "../../runtime/environment.js";
import { type CheckedGoals, checkGoalsByLoop, type Goals } from "../../sources/goals.js";
import { Grid } from "./buckets.js";
import { Follower } from "./follower.js";
import { judgeEnded, judgeWaiting, rewardedRun } from "./judging.js";
import { loadOf } from "./load.js";
import type { Ending, Listener, Reading, Span } from "./reading.js";
import type { Call, EndedCall, Failure, Load, MeasureQuery, Measures, Subject } from "./shapes.js";
import { keepNewest, MAX_FAILURES, Subjects } from "./subjects.js";

export interface MeterOptions {
  /** How far back it can be asked. Default: `"1h"`. */
  keep?: Duration;
  /** The one loop that is read. Default: all but the supervisor. */
  only?: string;
  /** Where the day of `spentToday` begins. With it, the first `refresh` reaches back to midnight. */
  timeZone?: string;
  /** By loop. */
  goals?: Readonly<Record<string, Goals>>;
  /** Hears of each attempt during `refresh`, in the order of time within each page that is read. */
  onCall?(call: Call): void;
}

export const isMeasured = (task: string): boolean => task !== SUPERVISOR && !isDryTask(task);

const MAX_TOOL_CALLS = 100;
const AGE_EVERY_MS = 5000;
const JUDGED_AT_ONCE = 20;
const HOUR_MS = 3_600_000;

/** A provider's error has no code of its own, and its status is what tells an outage from a refused key. */
function codeFor(error: ErrorInfo | undefined): string {
  const status = error?.code === "ERROR" ? /^HTTP (\d{3})\b/.exec(error.message)?.[1] : undefined;
  return status ? `HTTP_${status}` : (error?.code ?? "ERROR");
}

function startOfDay(now: number, timeZone: string): number {
  let start = endOfDay(now - 26 * HOUR_MS, timeZone);
  for (let end = endOfDay(start, timeZone); end <= now; end = endOfDay(end, timeZone)) start = end;
  return start;
}

/** Measures of a whole store over sliding windows. It reads each event once, has no timers, and keeps a bounded amount. */
export class Meter {
  readonly #journal: Journal;
  readonly #options: MeterOptions;
  readonly #keepMs: number;
  readonly #goals: Map<string, CheckedGoals>;
  readonly #grid: Grid;
  readonly #subjects: Subjects;
  readonly #toolCalls: EndedCall[] = [];
  readonly #heard: Call[] = [];
  readonly #toJudge: { reading: Reading; span: Span; ending: Ending; goals: CheckedGoals }[] = [];
  #day = { from: 0, until: 0, spent: new Map<string, number>(), next: new Map<string, number>() };
  #follower: Follower | undefined;
  #agedAt = 0;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(source: { readonly [ENVIRONMENT]: Journal } | Journal, options: MeterOptions = {}) {
    checkKeys(options, ["keep", "only", "timeZone", "goals", "onCall"], "A meter");
    if (options.timeZone !== undefined) checkTimeZone(options.timeZone, "timeZone");
    this.#journal = ENVIRONMENT in source ? source[ENVIRONMENT] : source;
    this.#options = options;
    this.#keepMs = positiveMs(options.keep ?? "1h", "A window");
    this.#goals = checkGoalsByLoop(options.goals);
    this.#grid = new Grid(this.#keepMs, this.#journal.clock.now());
    this.#subjects = new Subjects(this.#grid);
  }

  /** The time up to which it has read. */
  get now(): number {
    return this.#grid.now;
  }

  /** The earliest time that it has whole. */
  get since(): number {
    return this.#grid.since;
  }

  /** Takes in what is new. The first call reads the runs that moved within `keep`, and no others. */
  refresh(): Promise<void> {
    const done = this.#turn.then(() => this.#refresh());
    this.#turn = done.catch(() => {});
    return done;
  }

  async #refresh(): Promise<void> {
    const now = this.#journal.clock.now();
    const { timeZone } = this.#options;
    if (timeZone !== undefined && now >= this.#day.until) {
      const [from, until] = [startOfDay(now, timeZone), endOfDay(now, timeZone)];
      this.#day = { from, until, spent: from === this.#day.until ? this.#day.next : new Map(), next: new Map() };
    }
    const since = Math.min(now - this.#keepMs, timeZone === undefined ? now : this.#day.from);
    // After a long rest, the window is less to read than all that has happened since.
    if (!this.#follower || this.#grid.now < since)
      this.#follower = new Follower(this.#journal.store, since, (task) => this.#wants(task), this.#listener());
    this.#grid.moveTo(now);
    if (now - this.#agedAt >= AGE_EVERY_MS) {
      this.#agedAt = now;
      this.#subjects.age();
    }
    await this.#follower.catchUp(() => this.#afterPage());
  }

  #wants(task: string): boolean {
    const { only } = this.#options;
    return only === undefined ? isMeasured(task) : task === only;
  }

  #listener(): Listener {
    const sums: Listener["sums"] = (kind, name, loop, at) => this.#subjects.of(kind, name, loop).buckets.at(at);
    const fail = ({ kind, name }: Subject, failure: Failure): void =>
      keepNewest(this.#subjects.of(kind, name, failure.loop).failures, failure, MAX_FAILURES);
    return {
      sums,
      called: (call) => {
        const { run, loop, path: step, at, error } = call;
        if (!call.ok) fail(call, { run, loop, step, at, code: codeFor(error) });
        if (this.#options.onCall) this.#heard.push(call);
      },
      toolEnded: (call) => keepNewest(this.#toolCalls, call, MAX_TOOL_CALLS),
      spent: (loop, microUsd, at) => {
        // Midnight may pass while it reads.
        const day = at >= this.#day.until ? this.#day.next : this.#day.spent;
        if (this.#options.timeZone !== undefined && at >= this.#day.from)
          day.set(loop, (day.get(loop) ?? 0) + microUsd);
      },
      ended: (reading, span, ending) => {
        const [{ run, loop }, { status, error, path, at }] = [reading, ending];
        if (status === "failed") fail(span, { run, loop, step: error?.step ?? path, at, code: codeFor(error) });
        const goals = span.kind === "loop" && !span.partial ? this.#goals.get(loop) : undefined;
        if (goals) this.#toJudge.push({ reading, span, ending, goals });
      },
      suspended: (loop, span, at, isNew) => {
        const goals = this.#goals.get(loop);
        if (goals) judgeWaiting(span, at, goals, isNew ? sums("loop", loop, loop, at) : undefined);
      },
    };
  }

  async #afterPage(): Promise<void> {
    for (const call of this.#heard.splice(0).sort((a, b) => a.at - b.at)) this.#options.onCall?.(call);
    while (this.#toJudge.length > 0) {
      const batch = this.#toJudge.slice(-JUDGED_AT_ONCE);
      const runs = await Promise.all(
        batch.map(({ reading, span, ending, goals }) =>
          goals.rewards.size > 0 ? rewardedRun(this.#journal.store, reading.run, span, ending) : undefined,
        ),
      );
      this.#toJudge.length -= batch.length;
      for (const [index, { span, ending, goals }] of batch.entries()) {
        const sums = this.#subjects.of("loop", span.name, span.name).buckets.at(ending.at);
        judgeEnded(span, ending, goals, sums, runs[index]);
      }
    }
  }

  /** As of the last `refresh`. A bucket counts if it begins in the window, so adjacent windows never overlap. */
  measures(query: MeasureQuery = {}): Measures[] {
    const { since = this.since, until = Number.POSITIVE_INFINITY } = query;
    return this.#subjects.total(query, Math.max(since, this.since), until).map(({ subject, sums }) => {
      const goals = subject.kind === "loop" ? this.#goals.get(subject.name) : undefined;
      return sums.toMeasures(subject, [...(goals?.rewards.keys() ?? [])], goals?.objectives ?? []);
    });
  }

  /** The last 10, newest first. */
  failures({ kind, name, loop }: Subject, since = this.since): Failure[] {
    const all = [...this.#subjects.matching({ kind, name, loop })].flatMap(({ failures }) => failures);
    const recent = all.filter(({ at }) => at >= since).sort((a, b) => a.at - b.at);
    return recent.slice(-MAX_FAILURES).reverse();
  }

  /** The last 100, newest first. */
  toolCalls(): EndedCall[] {
    return this.#toolCalls.toReversed();
  }

  /** By loop, in millionths of a dollar. It is empty without `timeZone`. */
  spentToday(): Record<string, number> {
    return Object.fromEntries(this.#day.spent);
  }

  /** Default: of every loop that is served or has moved. */
  load(loops?: readonly string[]): Promise<Load[]> {
    return loadOf(
      this.#journal,
      (served) => loops ?? [...served, ...this.#subjects.loops].filter((loop) => this.#wants(loop)).sort(),
    );
  }
}
