import { Histogram } from "./histogram.js";
import type { Measures, ObjectiveStanding, Subject } from "./shapes.js";

const share = (part: number, whole: number): number | null => (whole > 0 ? part / whole : null);

/** For a reward, the sum of its values; for an objective, the runs that met it. */
interface Score {
  runs: number;
  sum: number;
  errors: number;
  error?: string;
}

const NO_SCORE: Readonly<Score> = { runs: 0, sum: 0, errors: 0 };

class Scores extends Map<string, Score> {
  note(name: string, { runs = 0, sum = 0, errors = 0, error }: Partial<Score>): void {
    const was = this.get(name) ?? NO_SCORE;
    this.set(name, {
      runs: was.runs + runs,
      sum: was.sum + sum,
      errors: was.errors + errors,
      error: error ?? was.error,
    });
  }
}

function standingOf(name: string, target: number, { runs, sum: met }: Score): ObjectiveStanding {
  // In binary, 1,000 times what 0.999 leaves is not quite 1.
  const mayMiss = Math.floor(runs * (1 - target) + 1e-9);
  const status = runs - met > mayMiss ? "missed" : mayMiss > 0 || (target === 1 && runs > 0) ? "met" : "unproven";
  return { name, target, runs, met, share: share(met, runs), status };
}

/** What is counted for one subject. Sums over two stretches of time add up to those over both. */
export class Sums {
  started = 0;
  calls = 0;
  done = 0;
  failures = 0;
  rateLimited = 0;
  refused = 0;
  tokens = 0;
  microUsd = 0;
  allSteps = 0;
  wastedSteps = 0;
  firstRounds = 0;
  firstPasses = 0;
  escalations = 0;
  escalated = 0;
  approvals = 0;
  /** Each run or visit counts in one of these two, once. */
  helped = 0;
  unaided = 0;
  readonly latency = new Histogram();
  readonly steps = new Histogram();
  readonly rounds = new Histogram();
  readonly rewards = new Scores();
  readonly objectives = new Scores();

  add(other: Sums): void {
    this.started += other.started;
    this.calls += other.calls;
    this.done += other.done;
    this.failures += other.failures;
    this.rateLimited += other.rateLimited;
    this.refused += other.refused;
    this.tokens += other.tokens;
    this.microUsd += other.microUsd;
    this.allSteps += other.allSteps;
    this.wastedSteps += other.wastedSteps;
    this.firstRounds += other.firstRounds;
    this.firstPasses += other.firstPasses;
    this.escalations += other.escalations;
    this.escalated += other.escalated;
    this.approvals += other.approvals;
    this.helped += other.helped;
    this.unaided += other.unaided;
    this.latency.add(other.latency);
    this.steps.add(other.steps);
    this.rounds.add(other.rounds);
    for (const [name, score] of other.rewards) this.rewards.note(name, score);
    for (const [name, score] of other.objectives) this.objectives.note(name, score);
  }

  /** What was declared is shown even where no run has been scored. */
  toMeasures(subject: Subject, rewards: string[], objectives: readonly { name: string; target: number }[]): Measures {
    const { calls, failures, rateLimited, refused, tokens, started, escalations, escalated, approvals } = this;
    const rewardOf = (name: string): Measures["rewards"][string] => {
      const { runs, sum, errors, error } = this.rewards.get(name) ?? NO_SCORE;
      return { runs, mean: share(sum, runs), errors, ...(error === undefined ? {} : { error }) };
    };
    return {
      ...subject,
      calls,
      failures,
      failureRate: share(failures, calls),
      rateLimited,
      refused,
      completionRate: share(this.done, calls),
      latencyMs: this.latency.spread,
      tokens,
      usd: this.microUsd / 1e6,
      started,
      steps: this.steps.spread,
      rounds: this.rounds.spread,
      firstRoundPassRate: share(this.firstPasses, this.firstRounds),
      stepEfficiency: share(this.allSteps - this.wastedSteps, this.allSteps),
      escalations,
      escalated,
      approvals,
      interventionRate: share(this.helped, this.helped + this.unaided),
      rewards: Object.fromEntries(rewards.map((name) => [name, rewardOf(name)])),
      objectives: objectives.map(({ name, target }) => standingOf(name, target, this.objectives.get(name) ?? NO_SCORE)),
    };
  }
}
