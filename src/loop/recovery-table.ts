import { checkFunction, checkKeys, checkOneOf, misuse } from "../runtime/definition.js";
import type { Action, Disagreement } from "./trail.js";

/**
 * `feedback` tells the model the problem. `regenerate` asks again as if the reply had not come. `backoff` waits.
 * `fallback` switches a tool to its fallback. `diagnose` and `replan` make a separate model call. `summarise` shortens
 * older turns. `escalate` asks a person. `stop` fails the agent.
 */
const REMEDIES = [
  "feedback",
  "regenerate",
  "backoff",
  "fallback",
  "diagnose",
  "replan",
  "summarise",
  "escalate",
  "stop",
] as const;
export type Remedy = (typeof REMEDIES)[number];

/** How things stand after a turn. */
export interface Situation {
  turn: number;
  /** This turn's calls. */
  actions: readonly Action[];
  /** Every call so far, this turn's included. */
  trail: readonly Action[];
  /** The scores of the latest turns, from 0 to 1, this one's last. */
  progress: readonly number[];
  /** Set when the reply had no calls and could not be used. */
  unusable?: { kind: "empty" | "refusal" | "malformed"; problem: string };
  disagreements: readonly Disagreement[];
  /** Tools whose output has now been malformed twice, and which have a fallback. */
  broken: readonly string[];
  contextFull: boolean;
}

export interface RecoveryRule {
  /** Gives the problem in words, if there is one. */
  when: (situation: Situation) => string | false | undefined;
  /** What to do the first time, the second time in a row, and so on. The last repeats. */
  remedies: readonly Remedy[];
}

interface Row extends RecoveryRule {
  /** Its count is cleared only by progress, and not by any turn without it. */
  persists?: boolean;
}

const unusable =
  (kind: string): RecoveryRule["when"] =>
  (situation) =>
    situation.unusable?.kind === kind && situation.unusable.problem;
const STALLED_TURNS = 3;

/** The first row that applies is used. */
const TABLE = {
  empty_reply: { when: unusable("empty"), remedies: ["regenerate", "escalate"] },
  refusal: { when: unusable("refusal"), remedies: ["escalate"] },
  unusable_reply: { when: unusable("malformed"), remedies: ["feedback", "feedback", "escalate"] },
  malformed_output: {
    when: ({ broken }) => broken.length > 0 && `The output of ${broken.join(", ")} was malformed twice.`,
    remedies: ["fallback"],
  },
  disagreement: {
    when: ({ disagreements }) =>
      disagreements
        .map(
          ({ fact, claims }) =>
            `Sources disagree about ${fact}: ${claims.map(({ tool, value }) => `${tool} says ${JSON.stringify(value)}`).join(", and ")}.`,
        )
        .join(" "),
    remedies: ["diagnose", "escalate"],
  },
  repeated_action: {
    when: ({ actions }) =>
      actions.some(({ status }) => status === "refused") &&
      !actions.some(({ novel }) => novel) &&
      "The same call is being repeated with no progress.",
    remedies: ["feedback", "replan", "escalate"],
    persists: true,
  },
  failure: {
    when: ({ actions }) =>
      actions.length > 0 && actions.every(({ status }) => status === "failure") && "Every call of the turn failed.",
    remedies: ["backoff", "backoff", "escalate"],
  },
  no_progress: {
    when: ({ progress }) =>
      progress.length >= STALLED_TURNS &&
      progress.slice(-STALLED_TURNS).every((score) => score < 0.2) &&
      `The last ${STALLED_TURNS} turns made no progress.`,
    remedies: ["replan", "feedback", "escalate"],
    persists: true,
  },
  context_full: { when: ({ contextFull }) => contextFull && "The context is over its limit.", remedies: ["summarise"] },
} satisfies Record<string, Row>;

/** For a built-in row, other remedies or `false`. Any other name adds a rule, which is tried before the built-in ones. */
export type Recovery = Readonly<
  Partial<Record<keyof typeof TABLE, readonly Remedy[] | false>> &
    Record<string, RecoveryRule | readonly Remedy[] | false>
>;

export type RecoveryTable = ReadonlyMap<string, Row>;

export function toTable(recovery: Recovery = {}, what: string): RecoveryTable {
  const own = Object.keys(recovery).filter((name) => !Object.hasOwn(TABLE, name));
  const table = new Map<string, Row>();
  for (const name of [...own, ...Object.keys(TABLE)]) {
    const [given, builtIn] = [recovery[name], (TABLE as Record<string, Row>)[name]];
    const place = `${what}: recovery.${name}`;
    if (!builtIn && (given === false || Array.isArray(given)))
      throw misuse(
        `${place} is not built in, so it needs { when, remedies }. Built in: ${Object.keys(TABLE).join(", ")}.`,
      );
    if (given === false) continue;
    if (given !== undefined && !Array.isArray(given)) checkKeys(given, ["when", "remedies"], place);
    const row = { ...builtIn, ...(Array.isArray(given) ? { remedies: given } : given) } as Row;
    checkFunction(row.when, `${place}.when`);
    if (!Array.isArray(row.remedies) || row.remedies.length === 0) throw misuse(`${place} needs at least one remedy.`);
    for (const remedy of row.remedies) checkOneOf(remedy, REMEDIES, `Each remedy of ${place}`);
    table.set(name, row);
  }
  return table;
}

export interface Trouble {
  rule: string;
  problem: string;
  remedy: Remedy;
  /** How many times in a row this rule has applied, from 1. */
  times: number;
}

/** Looks a situation up in the table. `streaks` holds how often each rule has just applied. */
export function diagnose(
  table: RecoveryTable,
  situation: Situation,
  streaks: ReadonlyMap<string, number>,
): Trouble | undefined {
  for (const [rule, { when, remedies }] of table) {
    const problem = when(situation);
    if (!problem) continue;
    const times = (streaks.get(rule) ?? 0) + 1;
    return { rule, problem: String(problem), remedy: remedies[Math.min(times, remedies.length) - 1] as Remedy, times };
  }
  return undefined;
}

/** Carries the streaks past one turn. */
export function advance(
  table: RecoveryTable,
  streaks: Map<string, number>,
  trouble: Trouble | undefined,
  progress: number,
): void {
  for (const rule of streaks.keys()) if (progress >= 0.2 || !table.get(rule)?.persists) streaks.delete(rule);
  if (trouble) streaks.set(trouble.rule, trouble.times);
}
