import { expect, test } from "vitest";
import { dropP, pairedP } from "../../src/evals/chances.js";
import { compare } from "../../src/evals/compare.js";
import { allPass, criticalT, mean, meanOf, shareOf, shiftOf } from "../../src/evals/intervals.js";

function seeded(seed) {
  return () => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return (seed + 0.5) / 2 ** 32;
  };
}
const times = (count, make) => Array.from({ length: count }, make);
function passes(random, chance, trials) {
  let passed = 0;
  for (let trial = 0; trial < trials; trial++) if (random() < chance) passed++;
  return passed;
}
const covers = ({ low, high }, truth) => Number(low <= truth && truth <= high);
const pair = (before, after, trials) => ({ before: { passed: before, trials }, after: { passed: after, trials } });
const figures = (passed, trials, tokens = 100) => ({
  loop: "loop",
  trials,
  cases: passed.map((each, id) => ({
    id: `${id}`,
    hash: "h",
    scored: trials,
    passed: each,
    rounds: 1,
    tokens,
    usd: 0,
    ms: 1,
  })),
});

/** Each is the chances that cases have of passing, all equally common. */
const POPULATIONS = [
  [0.8],
  [0.99],
  [0, 1],
  [0, ...times(19, () => 1)],
  [0, ...times(9, () => 0.97)],
  [0.1, 0.5, 0.9, 1, 1],
];

test("agrees with SciPy 1.17.1 and statsmodels 0.15.0", () => {
  const near = (...values) => values.map((value) => expect.closeTo(value, 9));
  const ends = ({ low, high }) => [low, high];
  // proportion_confint(method="agresti_coull")
  expect(ends(shareOf(times(20, (_, place) => Number(place < 17))))).toEqual(near(0.6311514006395, 0.9560609887235));
  expect(ends(shareOf(times(30, () => 1)))).toEqual(near(0.8652883038604, 1));
  // t.ppf, and ttest_1samp(…).confidence_interval()
  expect([1, 2, 3, 29, 1000].map(criticalT)).toEqual(
    near(12.7062047361747, 4.3026527297495, 3.1824463052837, 2.0452296421327, 1.9623390808264),
  );
  expect(ends(meanOf([1, 2, 4, 6, 7]))).toEqual(near(0.8343655219167, 7.1656344780833));
  // permutation_test, hypergeom.pmf convolved, and fisher_exact
  const after = [3, 5, 1, 3, 4, 3, 0, 0, 0, 2];
  const pairs = [5, 5, 4, 3, 5, 2, 0, 5, 1, 4].map((before, place) => pair(before, after[place], 5));
  const uneven = { before: { passed: 7, trials: 8 }, after: { passed: 2, trials: 10 } };
  expect([pairedP(pairs), dropP(pairs), dropP([uneven])]).toEqual(near(0.0625, 0.0016811397044, 0.0076100370218));
});

test("pass^k is unbiased, which the k-th power of the pass rate is not", () => {
  const ways = [1, 5, 10, 10, 5, 1];
  for (const chance of [0.2, 0.7, 0.95])
    for (const k of [1, 2, 3, 5]) {
      const expected = ways.reduce(
        (total, way, passed) => total + way * chance ** passed * (1 - chance) ** (5 - passed) * allPass(passed, 5, k),
        0,
      );
      expect(expected).toBeCloseTo(chance ** k, 12);
    }
});

test("the intervals of a pass rate, of pass^k and of a change cover the truth, however alike a case's trials are", () => {
  const random = seeded(1);
  const coverages = POPULATIONS.flatMap((chances) =>
    [10, 30, 100].flatMap((size) => {
      const hits = times(1000, () => {
        const drawn = times(size, () => chances[Math.floor(random() * chances.length)]);
        const passed = drawn.map((chance) => passes(random, chance, 5));
        const worse = drawn.map((chance, place) => (passes(random, chance * 0.9, 5) - passed[place]) / 5);
        return [
          covers(shareOf(passed.map((each) => each / 5)), mean(chances)),
          covers(shareOf(passed.map((each) => allPass(each, 5, 3))), mean(chances.map((chance) => chance ** 3))),
          covers(shiftOf(worse), -0.1 * mean(chances)),
        ];
      });
      return [0, 1, 2].map((kind) => mean(hits.map((hit) => hit[kind])));
    }),
  );
  expect(Math.min(...coverages)).toBeGreaterThan(0.92);
});

test("an interval that took trials for independent would not cover it", () => {
  const random = seeded(2);
  const hits = times(1000, () => covers(shareOf(times(30, () => Array(5).fill(Number(random() < 0.5))).flat()), 0.5));
  expect(mean(hits)).toBeLessThan(0.7);
});

test("the interval of a mean covers it, and nearly does with a long tail", () => {
  const random = seeded(3);
  const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const coverage = (draw, truth) => mean(times(2000, () => covers(meanOf(times(30, draw)), truth)));
  const found = [coverage(normal, 0), coverage(() => Math.exp(normal()), Math.exp(0.5))];
  expect(found[0]).toBeGreaterThan(0.94);
  expect(found[1]).toBeGreaterThan(0.91);
  expect([meanOf([3]), meanOf([2, 2, 2])]).toEqual([
    { value: 3, low: null, high: null },
    { value: 2, low: 2, high: 2 },
  ]);
});

test("a loop that has not changed is seldom called a regression", () => {
  const random = seeded(4);
  const rates = POPULATIONS.flatMap((chances) =>
    [3, 5].map((trials) => {
      const once = () =>
        figures(
          times(30, (_, place) => passes(random, chances[place % chances.length], trials)),
          trials,
        );
      return mean(times(400, () => Number(compare(once(), once()).regression)));
    }),
  );
  expect(Math.max(...rates)).toBeLessThan(0.06);
});

test("one case that breaks is a regression, unless luck can explain it", () => {
  const broke = (trials, tokens) =>
    compare(
      figures(
        times(40, () => trials),
        trials,
        tokens,
      ),
      figures(
        times(40, (_, place) => (place ? trials : 0)),
        trials,
        tokens,
      ),
    );
  expect([broke(3), broke(1, 0), broke(1)].map(({ regression }) => regression)).toEqual([true, true, false]);
  // Gains elsewhere do not hide it.
  expect(compare(figures([5, 0, 0], 5), figures([0, 5, 5], 5))).toMatchObject({
    regression: true,
    worse: [{ id: "0", broken: true }],
  });
});

test("thousands of cases are compared exactly", () => {
  const pairs = times(5000, (_, place) => (place < 2570 ? pair(1, 0, 1) : pair(0, 1, 1)));
  expect(pairedP(pairs)).toBeCloseTo(0.0493158581042, 9);
  expect(dropP(pairs)).toBeCloseTo(pairedP(pairs) / 2, 9);
});
