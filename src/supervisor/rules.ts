import { FAILURES_TO_OPEN } from "../harness/traffic.js";
import { isObject } from "../journal/json.js";
import {
  checkKeys,
  checkName,
  checkOneOf,
  count,
  type Duration,
  misuse,
  positiveMs,
  shown,
  toMicroUsd,
} from "../runtime/definition.js";

const WITHOUT_MODEL = ["pause", "rules-only", "alert"] as const;
const WITHOUT_TOOL = ["pause", "alert"] as const;
const MODEL_DOWN = ["fallback", "alert"] as const;
const TOOL_DOWN = ["pause", "off", "fallback", "alert"] as const;

/** The last `window` is set against the `baseline` before it, once each has `runs` runs. */
interface Comparison {
  factor?: number;
  /** Default: `"5m"`. */
  window?: Duration;
  /** Default: `"1h"`. */
  baseline?: Duration;
  /** Default: 20. */
  runs?: number;
}

/** What the supervisor looks for, and what it may do. `false` turns a rule off. */
export interface SupervisorRules {
  /** Between two looks for an outage. The other rules are applied at every fifth. Default: `"1s"`. */
  every?: Duration;
  /** With false, it only raises alerts. */
  act?: boolean;
  /** Default: above 0.05 of more than 10 calls in `"5m"`. */
  failures?: false | { above?: number; calls?: number; window?: Duration };
  /** Default: 10 failures in a row, in at least 3 runs. A model gives way to its fallback after 5, in any runs. */
  outage?: false | { failures?: number; runs?: number; withFallback?: number };
  recovery?: {
    /** In a row, to switch back. Default: 3. */
    successes?: number;
    /** Until the first probe. It doubles up to `maxProbe`. Default: `"5s"` and `"1m"`. */
    probe?: Duration;
    maxProbe?: Duration;
    /** Without trouble, until an incident is over. Default: `"1m"`. */
    calm?: Duration;
    /** Whether runs that escalated as `model_unavailable` in the outage are retried. Default: true. */
    retry?: boolean;
  };
  /** In steps per run. Default factor: 1.5, up or down. */
  drift?: false | Comparison;
  /** Default factor: 2. */
  escalations?: false | Comparison;
  /** Default: `"1h"`. */
  objectives?: false | { window?: Duration };
  /** Default: the last 100 tool calls, every `"10m"`. */
  audit?: false | { calls?: number; every?: Duration };
  /** Halved at this share of calls answered 429, or of a worker's memory. Default: 0.05 and 0.9, at most every `"10s"`. */
  concurrency?: false | { rateLimited?: number; memory?: number; every?: Duration };
  /** Over all loops. From the share `cheaperFrom` (0.8) of it, the tools in `cheaper` give way to their fallbacks. */
  spend?: { usdPerDay: number; cheaper?: readonly string[]; cheaperFrom?: number };
  /** Default: `"fallback"`. */
  models?: Readonly<Record<string, { whenDown: (typeof MODEL_DOWN)[number] }>>;
  /** Default: `"pause"`; for a tool that only reads, once its runs fail or escalate. */
  tools?: Readonly<Record<string, { whenDown: (typeof TOOL_DOWN)[number] }>>;
  loops?: Readonly<
    Record<
      string,
      {
        /** When a model with no fallback is down. Default: `"pause"`. */
        withoutModel?: (typeof WITHOUT_MODEL)[number];
        /** Default: `"pause"`. */
        withoutTool?: (typeof WITHOUT_TOOL)[number];
        /** It rests at `min`, and rises with a backlog. Default: it has all the places that it may have. */
        concurrency?: { min: number; max?: number };
      }
    >
  >;
}

type Reader<Value> = (value: unknown, what: string) => Value;
type Read<Fields> = { [Name in keyof Fields]: Fields[Name] extends Reader<infer Value> ? Value : never };

const DAY_MS = 86_400_000;

const or =
  <Value>(read: Reader<Value>, usual: unknown): Reader<Value> =>
  (value, what) =>
    read(value ?? usual, what);

const optional =
  <Value>(read: Reader<Value>): Reader<Value | undefined> =>
  (value, what) =>
    value === undefined || value === null ? undefined : read(value, what);

const unlessOff =
  <Value>(read: Reader<Value>): Reader<Value | undefined> =>
  (value, what) =>
    value === false ? undefined : read(value === true ? {} : value, what);

const number =
  (fits: (value: number) => boolean, wanted: string): Reader<number> =>
  (value, what) => {
    if (typeof value === "number" && Number.isFinite(value) && fits(value)) return value;
    throw misuse(`${what} must be ${wanted}, not ${shown(value)}.`);
  };

const share = number((value) => value > 0 && value < 1, "a share between 0 and 1, such as 0.05 for 5%");
const factor = number((value) => value > 1, "a number above 1");

const span =
  (least: Duration, usual: Duration): Reader<number> =>
  (value, what) => {
    const ms = positiveMs(value ?? usual, what);
    if (ms >= positiveMs(least, what) && ms <= DAY_MS) return ms;
    throw misuse(`${what} must be from ${least} to 1d, not ${shown(value)}.`);
  };

const yes: Reader<boolean> = (value, what) => {
  if (typeof (value ?? true) === "boolean") return value !== false;
  throw misuse(`${what} must be true or false, not ${shown(value)}.`);
};

const oneOf =
  <Choice extends string>(choices: readonly Choice[]): Reader<Choice> =>
  (value, what) => {
    checkOneOf(value, choices, what);
    return value as Choice;
  };

const names: Reader<string[]> = (value, what) => {
  if (!Array.isArray(value)) throw misuse(`${what} must be a list of names, not ${shown(value)}.`);
  for (const name of value) checkName(name, `Each of ${what}`);
  return [...value];
};

const section =
  <Fields extends Record<string, Reader<unknown>>>(fields: Fields): Reader<Read<Fields>> =>
  (value, what) => {
    const given = (value ?? {}) as Record<string, unknown>;
    checkKeys(given, Object.keys(fields), what);
    const read = Object.entries(fields).map(([name, reader]) => [name, reader(given[name], `${what}.${name}`)]);
    return Object.fromEntries(read);
  };

const byName =
  <Value>(read: Reader<Value>): Reader<ReadonlyMap<string, Value>> =>
  (value, what) => {
    if (!isObject(value ?? {})) throw misuse(`${what} must hold names with their settings, not ${shown(value)}.`);
    return new Map(
      Object.entries(value ?? {}).map(([name, each]) => {
        checkName(name, `A name in ${what}`);
        return [name, read(each, `${what}.${name}`)];
      }),
    );
  };

const comparison = (usual: number) =>
  unlessOff(
    section({ factor: or(factor, usual), window: span("5s", "5m"), baseline: span("5s", "1h"), runs: or(count, 20) }),
  );

const read = section({
  every: span("10ms", "1s"),
  act: yes,
  failures: unlessOff(section({ above: or(share, 0.05), calls: or(count, 10), window: span("5s", "5m") })),
  outage: unlessOff(
    section({ failures: or(count, 10), runs: or(count, 3), withFallback: or(count, FAILURES_TO_OPEN) }),
  ),
  recovery: section({
    successes: or(count, 3),
    probe: span("10ms", "5s"),
    maxProbe: optional(span("10ms", "1m")),
    calm: span("10ms", "1m"),
    retry: yes,
  }),
  drift: comparison(1.5),
  escalations: comparison(2),
  objectives: unlessOff(section({ window: span("5s", "1h") })),
  audit: unlessOff(
    section({
      calls: or(
        number((value) => Number.isInteger(value) && value >= 1 && value <= 100, "a whole number from 1 to 100"),
        100,
      ),
      every: span("10ms", "10m"),
    }),
  ),
  concurrency: unlessOff(section({ rateLimited: or(share, 0.05), memory: or(share, 0.9), every: span("1s", "10s") })),
  spend: optional(section({ usdPerDay: toMicroUsd, cheaper: or(names, []), cheaperFrom: or(share, 0.8) })),
  models: byName(section({ whenDown: oneOf(MODEL_DOWN) })),
  tools: byName(section({ whenDown: oneOf(TOOL_DOWN) })),
  loops: byName(
    section({
      withoutModel: optional(oneOf(WITHOUT_MODEL)),
      withoutTool: optional(oneOf(WITHOUT_TOOL)),
      concurrency: optional(section({ min: count, max: optional(count) })),
    }),
  ),
});

/** The rules with their defaults. Durations are milliseconds, and money is millionths of a dollar. */
export type Rules = ReturnType<typeof read> & { recovery: { maxProbe: number } };

export function rulesOf(given: SupervisorRules = {}): Rules {
  const rules = read(given, "supervisor");
  const { probe, maxProbe = Math.max(probe, 60_000) } = rules.recovery;
  if (maxProbe < probe) throw misuse("supervisor.recovery.maxProbe must not be shorter than its probe.");
  if (rules.outage && rules.outage.runs > rules.outage.failures)
    throw misuse(`supervisor.outage.runs, ${rules.outage.runs}, must not be more than its failures.`);
  for (const [name, { concurrency }] of rules.loops) {
    const what = `supervisor.loops.${name}.concurrency`;
    if (concurrency && !rules.concurrency) throw misuse(`${what} has no use while supervisor.concurrency is false.`);
    if (concurrency?.max !== undefined && concurrency.max < concurrency.min)
      throw misuse(`${what}.max must not be below its min.`);
  }
  return { ...rules, recovery: { ...rules.recovery, maxProbe } };
}

/** How far back the rules look. */
export function reachOf({ failures, drift, escalations, objectives }: Rules): number {
  const compared = [drift, escalations].map((rule) => (rule ? rule.window + rule.baseline : 0));
  return Math.max(600_000, failures?.window ?? 0, objectives?.window ?? 0, ...compared);
}
