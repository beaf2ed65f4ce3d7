/** How one case fared under one configuration. */
interface Tally {
  passed: number;
  trials: number;
}

export interface Pair {
  before: Tally;
  after: Tally;
}

/** The whole numbers that something can come to, each with its chance. */
type Draw = readonly (readonly [value: number, chance: number])[];

/** Less than this is dropped from each end of a distribution, which keeps a sum of thousands of draws quick. */
const NEGLIGIBLE = 1e-18;

/** The chance that the draws add up to no more than this. */
function atMost(draws: readonly Draw[], limit: number): number {
  let [chances, first] = [Float64Array.of(1), 0];
  for (const draw of draws) {
    const next = new Float64Array(chances.length + Math.max(...draw.map(([value]) => value)));
    for (const [value, chance] of draw)
      for (let place = 0; place < chances.length; place++)
        next[place + value] = (next[place + value] as number) + chance * (chances[place] as number);
    const counts = (chance: number): boolean => chance > NEGLIGIBLE;
    const from = next.findIndex(counts);
    [chances, first] = [next.subarray(from, next.findLastIndex(counts) + 1), first + from];
  }
  return Math.min(
    1,
    chances.subarray(0, Math.max(0, limit - first + 1)).reduce((total, chance) => total + chance, 0),
  );
}

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

/**
 * The exact two-sided p-value of a paired permutation test over cases, in which each case's difference is as likely to
 * have had the other sign. With one trial each it is McNemar's exact test. Each side's cases have equally many trials.
 */
export function pairedP(pairs: readonly Pair[]): number {
  const gaps = pairs.map(({ before, after }) => after.passed * before.trials - before.passed * after.trials);
  const unit = gaps.map(Math.abs).reduce(gcd, 0);
  if (unit === 0) return 1;
  const steps = gaps.filter((gap) => gap !== 0).map((gap) => gap / unit);
  const side = (sign: number): number => steps.reduce((total, step) => total + Math.max(0, sign * step), 0);
  const draws = steps.map(
    (step): Draw => [
      [0, 0.5],
      [Math.abs(step), 0.5],
    ],
  );
  return Math.min(1, 2 * atMost(draws, Math.min(side(1), side(-1))));
}

function choose(all: number, some: number): number {
  if (some < 0 || some > all) return 0;
  let ways = 1;
  for (let taken = 1; taken <= some; taken++) ways = (ways * (all - some + taken)) / taken;
  return ways;
}

/** How many of a case's passes would fall to `after` if they were dealt out at random. */
function dealt({ before, after }: Pair): Draw {
  const passes = before.passed + after.passed;
  const ways = choose(before.trials + after.trials, passes);
  return Array.from({ length: after.trials + 1 }, (_, share) => [
    share,
    (choose(after.trials, share) * choose(before.trials, passes - share)) / ways,
  ]);
}

/**
 * The exact chance of so few passes in `after`, on these very cases, if nothing had changed. It is the one-sided exact
 * Cochran–Mantel–Haenszel test, and for one case Fisher's.
 */
export function dropP(pairs: readonly Pair[]): number {
  return atMost(
    pairs.map(dealt),
    pairs.reduce((total, { after }) => total + after.passed, 0),
  );
}
