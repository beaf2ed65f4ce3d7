import fc from "fast-check";
import { recipe } from "loopwright";
import { measures, suggestBudgets } from "loopwright/supervisor";
import { expect, test } from "vitest";
import { Histogram } from "../../src/supervisor/measures/histogram.js";
import { Meter } from "../../src/supervisor/measures/meter.js";
import { rig, scratch } from "../support/rig.js";
import { drafting, stepping } from "./loops.js";
import { meterSuite } from "./meter-suite.js";

meterSuite("SQLite", scratch);

test("percentiles are exact up to 64 and within 2% above, however the values were split", () => {
  const values = fc.array(fc.oneof(fc.nat(64), fc.nat(1e10)), { minLength: 1, maxLength: 200 });
  const property = fc.property(values, (all) => {
    const halves = [new Histogram(), new Histogram()];
    for (const [place, value] of all.entries()) halves[place % 2].note(value);
    halves[0].add(halves[1]);
    const sorted = all.toSorted((a, b) => a - b);
    for (const percent of [50, 95]) {
      const exact = sorted[Math.ceil((percent * all.length) / 100) - 1];
      expect(Math.abs(halves[0].spread[`p${percent}`] - exact)).toBeLessThanOrEqual(
        exact <= 64 ? 0 : exact * 0.02 + 0.5,
      );
    }
  });
  fc.assert(property, { seed: 9 });
});

test("the day's spending begins again at the zone's midnight, and reaches back beyond the window", async () => {
  const [{ deploy, clock }, loop] = [rig(), drafting()];
  const runtime = await deploy([loop]);
  await runtime.run(loop, { round: 1, turns: 1 });
  clock.advance("15h");
  const meter = new Meter(runtime, { keep: "5m", timeZone: "Asia/Shanghai" });
  await meter.refresh();
  expect([meter.spentToday(), meter.measures()]).toEqual([{ drafting: 100 }, []]);
  clock.advance("1h");
  await runtime.run(loop, { round: 1, turns: 2 });
  await meter.refresh();
  expect(meter.spentToday()).toEqual({ drafting: 200 });
});

test("a suggested budget, once set, cuts short just the runs that it said it would", async () => {
  const inputs = [...Array(99).fill({ round: 1, turns: 2 }), { round: 3, turns: 5 }, { round: 1, turns: 4 }];
  inputs.push(...Array(99).fill({ round: 1, turns: 1 }), { round: 1, turns: 9 }, { round: 9, turns: 1 });
  const history = async (loop) => {
    const runtime = await rig().deploy([loop]);
    const outcomes = await Promise.all(inputs.map((input) => runtime.run(loop, input)));
    return { runtime, stopped: (...reasons) => outcomes.filter(({ reason }) => reasons.includes(reason)).length };
  };
  const { suggestions } = await suggestBudgets((await history(drafting({ turns: 8 }))).runtime);
  const of = (task, unit) => suggestions.find((each) => each.task === task && each.unit === unit);
  expect(suggestions.map(({ task, unit }) => `${task} ${unit}`)).toEqual([
    ...["drafting turns", "drafting rounds", "drafting tokens", "writer turns", "writer tokens"],
  ]);
  expect(of("writer", "turns")).toMatchObject({
    ...{ runs: 202, finished: 201, p99: 2, max: 5, suggested: 3 },
    ...{ wouldCut: 3, wouldCutFinished: 2, alreadyCut: 1 },
  });
  expect(of("drafting", "rounds")).toMatchObject({ suggested: 2, wouldCut: 2, wouldCutFinished: 1, alreadyCut: 1 });
  expect(of("writer", "tokens")).toMatchObject({ p99: 200, suggested: 600, wouldCut: 3, alreadyCut: 0 });
  expect((await history(drafting({ turns: 3 }))).stopped("max_turns")).toBe(3);
  expect((await history(drafting({}, 2))).stopped("max_rounds")).toBe(2);
});

test.each([
  [{ objectives: { a: { target: 99.9 } } }, 'such as "99.9%" or 0.999, not 99.9'],
  [{ objectives: { a: { target: 1, step: 5 } } }, 'has no option "step"'],
  [{ objectives: { a: { target: 1, steps: 0 } } }, "steps must be a whole number"],
  [{ objectives: { a: { target: 1, reward: "b" } } }, 'there is no reward "b"'],
  [{ objectives: [{ target: 1 }] }, "each under its name"],
  [{ rewards: { a: "steps" } }, "must be a function"],
])("a recipe's goals are checked: %j", (goals, message) => {
  expect(() => recipe({ task: stepping, goals } as never)).toThrow(message);
});

test("a program reads the measures of a window, with its own goals", async () => {
  const { deploy, clock } = rig();
  const runtime = await deploy([stepping]);
  await runtime.run(stepping, 9);
  clock.advance("10m");
  await runtime.run(stepping, 3);
  const goals = { stepping: { objectives: { quick: { target: 1, steps: 5 } } } };
  expect(await measures(runtime, { window: "5m", loop: "stepping", goals })).toMatchObject({
    since: clock.now() - 300_000,
    until: clock.now(),
    measures: [{ kind: "loop", calls: 1, objectives: [{ status: "met" }] }],
    load: [{ loop: "stepping", backlog: 0 }],
  });
  await expect(measures(runtime, { keep: "5m" })).rejects.toThrow(/keep/);
});
