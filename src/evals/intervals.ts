/** A figure with its 95% confidence interval. One case alone gives a mean no interval. */
export interface Estimate {
  value: number;
  low: number | null;
  high: number | null;
}

const Z = 1.959963984540054;

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
export const mean = (values: readonly number[]): number => sum(values) / values.length;

/** The chance that `k` trials all pass, estimated without bias from `passed` of `trials`: C(passed, k) / C(trials, k). */
export function allPass(passed: number, trials: number, k: number): number {
  let chance = 1;
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, passed - drawn) / (trials - drawn);
  return chance;
}

/** The mean of values that lie between two bounds, with an interval taken as if `weight` more lay on each bound. */
function padded(values: readonly number[], least: number, most: number, weight: number): Estimate {
  const size = values.length + 2 * weight;
  const centre = (sum(values) + weight * (least + most)) / size;
  const square = (value: number): number => (value - centre) ** 2;
  const half = (Z * Math.sqrt(sum(values.map(square)) + weight * (square(least) + square(most)))) / size;
  return { value: mean(values), low: Math.max(least, centre - half), high: Math.min(most, centre + half) };
}

/**
 * The mean of one share for each case. The case is the unit, so its trials may depend on each other in any way. The
 * padding keeps the interval honest when all cases agree. With one trial each it is Agresti and Coull's.
 */
export const shareOf = (shares: readonly number[]): Estimate => padded(shares, 0, 1, Z ** 2 / 2);

/** The same for each case's difference between two shares. With one trial each it is Bonett and Price's. */
export const shiftOf = (differences: readonly number[]): Estimate => padded(differences, -1, 1, 1);

/** The chance that Student's t lies within this angle's bound, by the finite series for whole degrees of freedom. */
function central(angle: number, degrees: number): number {
  const [sine, cosine] = [Math.sin(angle), Math.cos(angle)];
  const odd = degrees % 2;
  let series = 0;
  for (let power = odd, term = odd ? cosine : 1; power <= degrees - 2; power += 2) {
    series += term;
    term *= (cosine ** 2 * (power + 1)) / (power + 2);
  }
  return odd ? (2 / Math.PI) * (angle + sine * series) : sine * series;
}

/** The 97.5th percentile of Student's t. */
export function criticalT(degrees: number): number {
  let [low, high] = [0, Math.PI / 2];
  for (let step = 0; step < 50; step++) {
    const middle = (low + high) / 2;
    [low, high] = central(middle, degrees) < 0.95 ? [middle, high] : [low, middle];
  }
  return Math.sqrt(degrees) * Math.tan(low);
}

/**
 * The mean of one value for each case. Costs and times have a long tail, on which Student's interval falls short, so
 * that side is widened by Hall's correction for skewness.
 */
export function meanOf(values: readonly number[], least = Number.NEGATIVE_INFINITY): Estimate {
  const [size, value] = [values.length, mean(values)];
  if (size < 2) return { value, low: null, high: null };
  const moment = (power: number): number => mean(values.map((each) => (each - value) ** power));
  const error = Math.sqrt(moment(2) / (size - 1));
  const t = criticalT(size - 1);
  const bend = error === 0 ? 0 : moment(3) / moment(2) ** 1.5 / (6 * Math.sqrt(size));
  const lean = Math.abs(bend);
  const far = lean < 1e-9 ? t : Math.max(t, (1 - Math.cbrt(1 - 6 * lean * (t + lean))) / (2 * lean));
  const [below, above] = bend < 0 ? [far, t] : [t, far];
  return { value, low: Math.max(least, value - below * error), high: value + above * error };
}

/** By nearest rank. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)] as number;
}
