import type { Cron } from "croner";
import { messageOf } from "../journal/errors.js";
import { hasEnded } from "../journal/events.js";
import { checkKeys, checkOneOf, misuse, shown } from "../runtime/definition.js";
import type { OwnFeed } from "./feeding.js";
import type { DataMessage } from "./messages.js";
import { baseOf, type Inlet, SOURCE_KEYS, type Source, type SourceOptions } from "./source.js";

export interface Tick {
  /** When it was due, in UTC: `2026-06-16T01:00:00Z`. */
  at: string;
  /** Its date in the schedule's time zone: `2026-06-16`. */
  date: string;
}

export interface CronOptions extends SourceOptions<Tick> {
  /** Five fields, or six with seconds first: `"0 9 * * MON-FRI"`. */
  schedule: string;
  /** Such as `"Asia/Shanghai"`. It is required, since two servers may be in different zones. */
  timeZone: string;
  /** The input of every run. Default: the tick, or what `map` makes of it. */
  input?: unknown;
  /** How many of the latest ticks that were missed are made up for, from 0 to 1,000. Default: 1. */
  catchUp?: number;
  /** With `"skip"`, a tick is left out while the run of the last has not ended. Default: `"allow"`. */
  overlap?: "allow" | "skip";
}

interface Memory {
  schedule: string;
  /** Every tick up to this time has been dealt with. */
  until: number;
  runs: string[];
}

/** A tick that is no later than this was not missed. */
const ON_TIME_MS = 60_000;
/** Timers do not notice a clock that is set, so it is read again at least this often. */
const LONGEST_WAIT_MS = 10_000;
const MAX_CATCH_UP = 1000;

const isoOf = (time: number): string => `${new Date(time).toISOString().slice(0, 19)}Z`;

/** The ticks after one time and up to another: all that are on time, and at least the last `wanted`. */
function ticksIn(schedule: Cron, after: number, until: number, wanted: number): number[] {
  // The span grows backwards, so that a year without a server is not walked second by second.
  for (let span = 2 * ON_TIME_MS; ; span *= 4) {
    const from = Math.max(after, until - span);
    const ticks: number[] = [];
    for (let at = nextAfter(schedule, from); at <= until; at = nextAfter(schedule, at)) ticks.push(at);
    if (from === after || ticks.filter((at) => until - at > ON_TIME_MS).length >= wanted) return ticks;
  }
}

function nextAfter(schedule: Cron, time: number): number {
  return schedule.nextRun(new Date(time))?.getTime() ?? Number.POSITIVE_INFINITY;
}

class Ticker implements OwnFeed {
  nextAt: number | null = null;
  readonly #inlet: Inlet;
  readonly #schedule: Cron;
  readonly #options: CronOptions & { name: string; catchUp: number };
  #lookedAt: number | undefined;
  #wasSound = true;

  constructor(inlet: Inlet, schedule: Cron, options: CronOptions & { name: string; catchUp: number }) {
    this.#inlet = inlet;
    this.#schedule = schedule;
    this.#options = options;
  }

  async #isUnderWay(ids: readonly string[]): Promise<boolean> {
    const runs = await Promise.all(ids.map((id) => this.#inlet.runtime.get(id)));
    return runs.some((run) => run && !hasEnded(run.status));
  }

  /** The tick's time names its run, which is what makes it fire once whoever sees it and however often. */
  async #fire(time: number, before: string[]): Promise<string[]> {
    const [inlet, { name, timeZone, overlap }, at] = [this.#inlet, this.#options, isoOf(time)];
    const id = `${inlet.task}/${name}/${at}`;
    if (await inlet.runtime.get(id)) return [id];
    if (overlap === "skip" && (await this.#isUnderWay(before))) {
      inlet.warn(`The tick of ${at} was skipped, since ${before[0]} has not ended.`);
      return before;
    }
    const date = new Date(time).toLocaleDateString("sv", { timeZone });
    const tick: DataMessage = { key: at, data: { at, date } satisfies Tick, namesRun: true };
    const { runs } = await inlet.take(tick);
    return runs.slice(0, 100).map((run) => run.id);
  }

  async look(): Promise<number> {
    const [inlet, { catchUp, timeZone }] = [this.#inlet, this.#options];
    const schedule = `${this.#options.schedule} ${timeZone}`;
    const { value, keep } = await inlet.recall<Memory>();
    const now = inlet.now();
    // What is remembered says nothing if the schedule is new, or if the clock has been set back since.
    const isSound = value?.schedule === schedule && value.until <= now;
    const own = isSound && this.#wasSound ? now : (this.#lookedAt ?? now);
    const after = Math.min(isSound ? value.until : now, own);
    const due = ticksIn(this.#schedule, after, now, catchUp);
    const late = due.filter((at) => now - at > ON_TIME_MS);
    const firing = due.slice(Math.max(0, late.length - catchUp));
    const first = nextAfter(this.#schedule, after);
    const missed = first <= now && first !== firing[0];
    if (missed)
      inlet.warn(`Ticks from ${isoOf(first)} until ${isoOf(firing[0] ?? now)} were missed, and are left out.`);
    let runs = value?.runs ?? [];
    for (const time of firing) {
      inlet.signal.throwIfAborted();
      runs = await this.#fire(time, runs);
    }
    if (first <= now || (!isSound && this.#lookedAt === undefined)) await keep({ schedule, until: now, runs });
    [this.#lookedAt, this.#wasSound] = [now, isSound];
    const next = nextAfter(this.#schedule, now);
    this.nextAt = Number.isFinite(next) ? next : null;
    return Math.min(next, now + LONGEST_WAIT_MS);
  }
}

function checkZone(timeZone: unknown): void {
  try {
    new Intl.DateTimeFormat("en", { timeZone: String(timeZone) }).format();
  } catch {
    throw misuse(`cron needs a timeZone such as "UTC" or "Asia/Shanghai", not ${shown(timeZone)}.`);
  }
}

/** Starts a run at each tick of a schedule, once across restarts, servers and changes of the clock. */
export function cron(options: CronOptions): Source {
  checkKeys(options, [...SOURCE_KEYS, "schedule", "timeZone", "input", "catchUp", "overlap"], "cron");
  const { schedule, timeZone, input, catchUp = 1, overlap = "allow" } = options;
  const wrong = (why: string): Error => misuse(`cron: ${shown(schedule)} is not a schedule like "0 9 * * *". ${why}`);
  if (typeof schedule !== "string" || schedule.includes(":")) throw wrong("It has five fields, minutes first.");
  checkZone(timeZone);
  checkOneOf(overlap, ["allow", "skip"], "cron: overlap");
  if (!Number.isInteger(catchUp) || catchUp < 0 || catchUp > MAX_CATCH_UP)
    throw misuse(`cron: catchUp must be a whole number from 0 to ${MAX_CATCH_UP}, not ${shown(catchUp)}.`);
  if (input !== undefined && options.map) throw misuse("cron has both input and map. Give one.");
  const base = baseOf("cron", input === undefined ? options : { ...options, map: () => ({ item: input }) });
  return {
    ...base,
    async open(inlet) {
      const { Cron } = await import("croner");
      let parsed: Cron;
      try {
        // Under this rule "30 2,14 * * *" too fires once on the days when 02:30 comes twice or not at all.
        parsed = new Cron(schedule, { timezone: timeZone, fixedTimeRule: "no-wildcard" });
      } catch (error) {
        throw wrong(messageOf(error));
      }
      if (!parsed.nextRun(new Date(0))) throw wrong("It never comes.");
      return new Ticker(inlet, parsed, { ...options, name: base.name, catchUp });
    },
  };
}
