import { messageOf } from "../../journal/errors.js";
import type { Store } from "../../journal/store.js";
import { shown } from "../../runtime/definition.js";
import type { CheckedGoals, CheckedObjective, Reward, RewardedRun } from "../../sources/goals.js";
import type { Ending, Span } from "./reading.js";
import type { Sums } from "./sums.js";

const MAX_ERROR = 300;

function exceeds({ steps, rounds, usage, beganAt }: Span, at: number, { limits }: CheckedObjective): boolean {
  const used = { steps, rounds, ...usage, ms: at - beganAt };
  return (Object.keys(limits) as (keyof typeof limits)[]).some((unit) => used[unit] > limits[unit]);
}

/** A run that stops beyond a limit has missed it, though it may wait for a person for ever. */
export function judgeWaiting(span: Span, at: number, { objectives }: CheckedGoals, sums: Sums | undefined): void {
  for (const objective of objectives) {
    if (span.missed?.has(objective.name) || !exceeds(span, at, objective)) continue;
    span.missed = (span.missed ?? new Set<string>()).add(objective.name);
    sums?.objectives.note(objective.name, { runs: 1 });
  }
}

/** Reads the two payloads that rewards are given. */
export async function rewardedRun(store: Store, id: string, span: Span, ending: Ending): Promise<RewardedRun> {
  const [[created], [ended]] = await Promise.all([store.events(id, 0, 1), store.events(id, ending.seq - 1, 1)]);
  const { steps, rounds, escalations, approvals, usage } = span;
  return {
    id,
    status: ending.status,
    reason: ending.reason ?? null,
    input: created?.payload ?? null,
    output: (ending.status === "done" ? ended?.payload : null) ?? null,
    steps,
    rounds,
    turns: usage.turns,
    tokens: usage.tokens,
    usd: usage.microUsd / 1e6,
    ms: ending.at - span.beganAt,
    escalations,
    approvals,
  };
}

function score(reward: Reward, run: RewardedRun): number | undefined {
  const value: unknown = reward(run);
  if (value === undefined || value === null) return undefined;
  if (typeof value === "boolean" || Number.isFinite(value)) return Number(value);
  if (value instanceof Promise) value.catch(() => {});
  throw new Error(`It gave ${shown(value)}, and must give a number, true, false or nothing.`);
}

/** A reward that throws is counted as an error, and has no say in an objective. */
export function judgeEnded(span: Span, ending: Ending, goals: CheckedGoals, sums: Sums, run?: RewardedRun): void {
  const scores = new Map<string, number | undefined>();
  for (const [name, reward] of goals.rewards) {
    try {
      const value = run && score(reward, run);
      if (value !== undefined) sums.rewards.note(name, { runs: 1, sum: value });
      scores.set(name, value);
    } catch (error) {
      sums.rewards.note(name, {
        errors: 1,
        error: `${run?.id}: ${messageOf(error)}`.slice(0, MAX_ERROR).toWellFormed(),
      });
    }
  }
  for (const objective of goals.objectives) {
    const { name, reward, atLeast } = objective;
    if (span.missed?.has(name)) continue;
    const value = reward === undefined ? atLeast : scores.get(reward);
    if (exceeds(span, ending.at, objective) || ending.status === "failed" || ending.status === "rejected")
      sums.objectives.note(name, { runs: 1 });
    else if (ending.status === "done" && value !== undefined)
      sums.objectives.note(name, { runs: 1, sum: Number(value >= atLeast) });
  }
}
