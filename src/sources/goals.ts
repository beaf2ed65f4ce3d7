import type { EndStatus } from "../journal/events.js";
import { isObject, type Json } from "../journal/json.js";
import {
  checkFunction,
  checkKeys,
  checkName,
  count,
  type Duration,
  misuse,
  positiveMs,
  shown,
  toMicroUsd,
} from "../runtime/definition.js";

/** A run that has ended, as a reward sees it. */
export interface RewardedRun {
  id: string;
  status: EndStatus;
  reason: string | null;
  input: Json;
  /** Null unless it is done. */
  output: Json;
  steps: number;
  rounds: number;
  turns: number;
  tokens: number;
  usd: number;
  /** From its creation to its end, waits included. */
  ms: number;
  escalations: number;
  approvals: number;
}

/** Scores a run. True is 1 and false is 0; with nothing, the run is left out. It may be called many times for one run. */
export type Reward = (run: RewardedRun) => number | boolean | null | undefined;

/** A share of runs should be done within all of these limits. */
export interface Objective {
  /** Such as `"99.9%"` or `0.999`. */
  target: number | `${number}%`;
  steps?: number;
  rounds?: number;
  turns?: number;
  tokens?: number;
  usd?: number;
  time?: Duration;
  /** The name of a reward, which must give `atLeast`. */
  reward?: string;
  /** Default: 1. */
  atLeast?: number;
}

/** What one loop's runs are judged by. */
export interface Goals {
  rewards?: Readonly<Record<string, Reward>>;
  objectives?: Readonly<Record<string, Objective>>;
}

export interface CheckedObjective {
  name: string;
  target: number;
  /** A limit that was not set is infinite. */
  limits: Record<"steps" | "rounds" | "turns" | "tokens" | "microUsd" | "ms", number>;
  reward: string | undefined;
  atLeast: number;
}

export interface CheckedGoals {
  rewards: Map<string, Reward>;
  objectives: CheckedObjective[];
}

const OBJECTIVE_KEYS = ["target", "steps", "rounds", "turns", "tokens", "usd", "time", "reward", "atLeast"];

function toShare(target: unknown, what: string): number {
  const percent = typeof target === "string" ? /^(\d+(?:\.\d+)?) ?%$/.exec(target)?.[1] : undefined;
  const share = percent === undefined ? target : Number(`${percent}e-2`);
  if (typeof share === "number" && share > 0 && share <= 1) return share;
  throw misuse(`${what} must be a share of runs such as "99.9%" or 0.999, not ${shown(target)}.`);
}

function named<Each>(group: Readonly<Record<string, Each>> | undefined, what: string): [string, Each][] {
  if (group !== undefined && !isObject(group)) throw misuse(`${what} must be an object, with each under its name.`);
  const entries = Object.entries<Each>(group ?? {});
  for (const [name] of entries) checkName(name, `${what}: a name`);
  return entries;
}

function checkObjective(name: string, given: Objective, rewards: string[], what: string): CheckedObjective {
  checkKeys(given, OBJECTIVE_KEYS, what);
  const { reward, atLeast = 1 } = given;
  if (reward !== undefined && !rewards.includes(reward))
    throw misuse(`${what}: there is no reward ${shown(reward)}. There are: ${rewards.join(", ") || "none"}.`);
  if (!Number.isFinite(atLeast) || (reward === undefined && given.atLeast !== undefined))
    throw misuse(`${what}: atLeast must be a number, beside the name of a reward.`);
  const limit = (key: keyof Objective, read: (value: unknown, what: string) => number = count): number =>
    given[key] === undefined ? Number.POSITIVE_INFINITY : read(given[key], `${what}: ${key}`);
  const limits = {
    steps: limit("steps"),
    rounds: limit("rounds"),
    turns: limit("turns"),
    tokens: limit("tokens"),
    microUsd: limit("usd", toMicroUsd),
    ms: limit("time", positiveMs),
  };
  return { name, target: toShare(given.target, `${what}: target`), limits, reward, atLeast };
}

export function checkGoals(goals: Goals, what: string): CheckedGoals {
  checkKeys(goals, ["rewards", "objectives"], what);
  const rewards = new Map(named(goals.rewards, `${what}: rewards`));
  for (const [name, reward] of rewards) checkFunction(reward, `${what}: the reward "${name}"`);
  const objectives = named(goals.objectives, `${what}: objectives`).map(([name, objective]) =>
    checkObjective(name, objective, [...rewards.keys()], `${what}: the objective "${name}"`),
  );
  return { rewards, objectives };
}

export function checkGoalsByLoop(goals: Readonly<Record<string, Goals>> | undefined): Map<string, CheckedGoals> {
  return new Map(named(goals, "goals").map(([loop, each]) => [loop, checkGoals(each, `The goals of ${loop}`)]));
}

/** Recipes' own goals with those that were given for them, which win where a name is the same. */
export function goalsOf(
  recipes: readonly { name: string; goals?: Goals }[],
  given: Readonly<Record<string, Goals>> = {},
): Record<string, Goals> {
  const all = new Map(recipes.flatMap(({ name, goals }) => (goals ? [[name, goals]] : [])));
  for (const [loop, more] of named(given, "goals")) {
    checkKeys(more, ["rewards", "objectives"], `The goals of ${loop}`);
    const both = <Each>(own?: Record<string, Each>, added?: Record<string, Each>): Record<string, Each> => ({
      ...own,
      ...Object.fromEntries(named(added, `The goals of ${loop}: rewards or objectives`)),
    });
    const { rewards, objectives } = all.get(loop) ?? {};
    all.set(loop, { rewards: both(rewards, more.rewards), objectives: both(objectives, more.objectives) });
  }
  const goals = Object.fromEntries(all);
  checkGoalsByLoop(goals);
  return goals;
}
