import { misuse } from "../runtime/definition.js";
import { dropP, type Pair, pairedP } from "./chances.js";
import type { CaseFigures } from "./evaluation.js";
import { type Estimate, mean, meanOf, shiftOf } from "./intervals.js";

/** As much of an evaluation as a comparison needs. An evaluation is one. */
export interface Baseline {
  loop: string;
  trials: number;
  cases: readonly CaseFigures[];
}

/** A figure under both configurations, and the change with its interval. */
export interface Shift extends Estimate {
  before: number;
  after: number;
}

export interface Comparison {
  /** The cases that both scored in full, and that were not edited in between. */
  cases: number;
  /** The ids of the others. */
  leftOut: string[];
  /** `p` is of the paired test over cases: whether the change would hold on other cases like these. */
  passRate: Shift & { p: number };
  rounds: Shift;
  tokens: Shift;
  usd: Shift;
  ms: Shift;
  /** `broken` marks a case that has got worse beyond chance by itself. */
  worse: (Pair & { id: string; broken: boolean })[];
  better: (Pair & { id: string })[];
  /** The chance of so large a drop on these very cases, if nothing had changed. */
  dropP: number;
  /** A case is broken, or `dropP` is at most 0.05. */
  regression: boolean;
}

/** A hair above 0.05, so that a chance of exactly 1 in 20 counts however it was rounded. */
const LEVEL = 0.05 + 1e-12;

const gapOf = ({ before, after }: Pair): number => after.passed / after.trials - before.passed / before.trials;

const varies = ({ before, after }: Pair): boolean =>
  before.passed + after.passed > 0 && before.passed + after.passed < before.trials + after.trials;

/** Compares two evaluations of the same cases, case by case. It throws if they have none in common. */
export function compare(before: Baseline, after: Baseline): Comparison {
  const whole = ({ cases, trials }: Baseline): CaseFigures[] => cases.filter(({ scored }) => scored === trials);
  const earlier = new Map(whole(before).map((each) => [each.id, each]));
  const pairs = whole(after).flatMap((now) => {
    const was = earlier.get(now.id);
    if (was?.hash !== now.hash) return [];
    const tally = ({ passed, scored }: CaseFigures) => ({ passed, trials: scored });
    return [{ id: now.id, before: tally(was), after: tally(now), was, now }];
  });
  if (pairs.length === 0) throw misuse("The two evaluations have no case in common that both scored in full.");
  const paired = new Set(pairs.map(({ id }) => id));
  const shift = (of: (figures: CaseFigures) => number, estimate: (gaps: number[]) => Estimate = meanOf): Shift => ({
    before: mean(pairs.map(({ was }) => of(was))),
    after: mean(pairs.map(({ now }) => of(now))),
    ...estimate(pairs.map(({ was, now }) => of(now) - of(was))),
  });
  const unsteady = pairs.filter(varies).length;
  const worse = pairs
    .filter((pair) => gapOf(pair) < 0)
    .map(({ was, now, ...pair }) => {
      // With no model in either, nor a judge to fail it, there is no luck for a total loss to be put down to.
      const isCertain = was.tokens + now.tokens === 0 && !now.judged && gapOf(pair) === -1;
      return { ...pair, broken: isCertain || dropP([pair]) <= LEVEL / unsteady };
    });
  const chance = dropP(pairs);
  return {
    cases: pairs.length,
    leftOut: [...new Set([...before.cases, ...after.cases].map(({ id }) => id))].filter((id) => !paired.has(id)),
    passRate: { ...shift(({ passed, scored }) => passed / scored, shiftOf), p: pairedP(pairs) },
    rounds: shift(({ rounds }) => rounds),
    tokens: shift(({ tokens }) => tokens),
    usd: shift(({ usd }) => usd),
    ms: shift(({ ms }) => ms),
    worse,
    better: pairs.filter((pair) => gapOf(pair) > 0).map(({ was: _, now: __, ...pair }) => pair),
    dropP: chance,
    regression: chance <= LEVEL || worse.some(({ broken }) => broken),
  };
}
