import type { Problem } from "../sources/recipe.js";
import { allPass, type Estimate, mean, meanOf, percentile, shareOf, sum } from "./intervals.js";
import type { Fault, TrialResult, Trouble } from "./scoring.js";
import type { Entry } from "./set.js";
import type { Trial } from "./trial.js";

/** What is kept of a case in a baseline. Rounds, tokens, cost and time are means over its scored trials. */
export interface CaseFigures {
  id: string;
  hash: string;
  /** The trials that were scored, and how many of them passed. */
  scored: number;
  passed: number;
  rounds: number;
  tokens: number;
  usd: number;
  ms: number;
  /** A judge had a say in it. */
  judged?: true;
}

export interface CaseResult extends CaseFigures {
  /** Each different way in which it failed, the most frequent first. */
  failures: { times: number; faults: Fault[]; ended: Pick<TrialResult, "status" | "reason" | "detail"> }[];
  unscored: (Trouble & { times: number })[];
}

/** Each figure is a mean over cases, so every case weighs the same. */
export interface Figures {
  passRate: Estimate;
  /** pass^k, the chance that k trials of a case all pass, for each k up to the number of trials. */
  passAll: (Estimate & { k: number })[];
  rounds: Estimate;
  tokens: Estimate;
  usd: Estimate;
  ms: Estimate & { p50: number; p95: number };
}

export interface Evaluation {
  loop: string;
  /** For each case. */
  trials: number;
  /** Every case was read, and every trial scored. Figures of an eval that is not complete prove nothing. */
  complete: boolean;
  /** Why it ended early. */
  stopped: "signal" | "spend" | "outage" | null;
  /** Null if no trial was scored. */
  figures: Figures | null;
  /** An estimate of all that it cost, with the judge and the trials that were not scored. */
  spentUsd: number;
  /** The trials in which a fallback model answered. */
  fellBack: number;
  cases: CaseResult[];
  /** Lines that could not be read, or that the loop refused. */
  problems: Problem[];
}

function counted<Item extends object>(
  items: readonly Item[],
  keyOf: (item: Item) => unknown,
): (Item & { times: number })[] {
  const found = new Map<string, Item & { times: number }>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    found.set(key, { ...item, ...found.get(key), times: (found.get(key)?.times ?? 0) + 1 });
  }
  return [...found.values()].sort((a, b) => b.times - a.times);
}

const scoredIn = (trials: readonly Trial[]): TrialResult[] =>
  trials.flatMap(({ outcome, seen }) => (outcome !== "unscored" && seen ? [seen] : []));

function resultOf({ case: { id }, hash }: Entry, trials: readonly Trial[]): CaseResult {
  const scored = scoredIn(trials);
  const average = (of: (seen: TrialResult) => number): number => (scored.length === 0 ? 0 : mean(scored.map(of)));
  const failures = trials.flatMap(({ outcome, faults, seen }) =>
    outcome === "fail" && seen
      ? [{ faults, ended: { status: seen.status, reason: seen.reason, detail: seen.detail } }]
      : [],
  );
  return {
    id,
    hash,
    scored: scored.length,
    passed: scored.length - failures.length,
    rounds: average(({ rounds }) => rounds),
    tokens: average(({ usage }) => usage.tokens),
    usd: average(({ usage }) => usage.usd),
    ms: average(({ ms }) => ms),
    ...(trials.some(({ judged }) => judged) && { judged: true }),
    failures: counted(failures, ({ faults }) => faults),
    unscored: counted(
      trials.flatMap(({ trouble }) => trouble ?? []),
      (trouble) => trouble,
    ),
  };
}

function figuresOf(all: readonly CaseResult[], trials: readonly Trial[]): Figures | null {
  const cases = all.filter(({ scored }) => scored > 0);
  if (cases.length === 0) return null;
  const most = cases.reduce((highest, { scored }) => Math.max(highest, scored), 0);
  const passAll = Array.from({ length: most }, (_, place) => {
    const k = place + 1;
    const enough = cases.filter(({ scored }) => scored >= k);
    return { k, ...shareOf(enough.map(({ passed, scored }) => allPass(passed, scored, k))) };
  });
  const over = (field: "rounds" | "tokens" | "usd" | "ms"): Estimate =>
    meanOf(
      cases.map((each) => each[field]),
      0,
    );
  const times = scoredIn(trials).map(({ ms }) => ms);
  return {
    passRate: shareOf(cases.map(({ passed, scored }) => passed / scored)),
    passAll,
    rounds: over("rounds"),
    tokens: over("tokens"),
    usd: over("usd"),
    ms: { ...over("ms"), p50: percentile(times, 0.5), p95: percentile(times, 0.95) },
  };
}

export function summarise(
  about: Pick<Evaluation, "loop" | "trials" | "stopped" | "problems">,
  played: readonly { entry: Entry; trials: readonly Trial[] }[],
): Evaluation {
  const cases = played.map(({ entry, trials }) => resultOf(entry, trials));
  const all = played.flatMap(({ trials }) => trials);
  const refused = played.flatMap(({ entry, trials }) => {
    const trouble = trials.find((trial) => trial.trouble?.kind === "case")?.trouble;
    return trouble ? [{ row: entry.row, message: trouble.message }] : [];
  });
  const problems = [...about.problems, ...refused].sort((a, b) => (a.row ?? 0) - (b.row ?? 0));
  return {
    ...about,
    complete: problems.length === 0 && cases.every(({ scored }) => scored === about.trials),
    figures: figuresOf(cases, all),
    spentUsd: Math.round(sum(all.map(({ usd }) => usd)) * 1e6) / 1e6,
    fellBack: all.filter(({ fellBack }) => fellBack).length,
    cases,
    problems,
  };
}
