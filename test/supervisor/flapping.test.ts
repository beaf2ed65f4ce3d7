import fc from "fast-check";
import { expect, test } from "vitest";
import { decide } from "../../src/supervisor/decide.js";
import { rulesOf } from "../../src/supervisor/rules.js";
import { newState } from "../../src/supervisor/shapes.js";
import { Streaks } from "../../src/supervisor/streaks.js";
import { storyOf } from "../support/outages.js";

const START = Date.UTC(2026, 0, 1);
const IDLE = {
  loop: "shop",
  backlog: 0,
  backlogMs: 0,
  workers: 1,
  slots: 8,
  busy: 8,
  cpu: 0,
  memoryBytes: 0,
  memoryShare: 0.1,
};

/** The pure function against a made-up world, a second at a time. `world(second, places)` gives its attempts and its load. */
function simulate(seconds, given, world) {
  const [rules, streaks, decided, totals] = [
    rulesOf(given),
    new Streaks(),
    [],
    [{ calls: 0, failures: 0, rateLimited: 0 }],
  ];
  let state = newState();
  for (let second = 0; second < seconds; second++) {
    const now = START + second * 1000;
    const pause = state.moves["intake shop"]?.move;
    const pausedAt = decided.findLast(({ move }) => move?.kind === "intake")?.at;
    const passes = !pause
      ? Number.POSITIVE_INFINITY
      : (now - pausedAt) % pause.probe.everyMs === 0
        ? pause.probe.count
        : 0;
    const { calls = [], load = {} } = world(second, state.moves["concurrency shop"]?.move.to ?? 8);
    const total = { ...totals.at(-1) };
    for (const result of calls.slice(0, passes)) {
      const facts = { kind: "tool", name: "pay", loop: "shop", run: `${total.calls++}`, effect: true };
      streaks.hear({ ...facts, at: now, startedAt: now, ok: result === "ok" } as never);
      total.failures += Number(result !== "ok");
      total.rateLimited += Number(result === "429");
    }
    totals.push(total);
    const measures = ({ kind, since }) => {
      const before = totals[Math.min(second + 1, Math.max(0, Math.ceil((since - START) / 1000)))];
      const sums = Object.fromEntries(Object.keys(total).map((key) => [key, total[key] - before[key]]));
      return kind === "tool" ? [{ kind, name: "pay", ...sums }] : [];
    };
    const view = { now, thorough: second % 5 === 0, measures, failures: () => [], streaks: streaks.all, capped: [] };
    const next = decide({ ...view, watchedSince: START, loads: [{ ...IDLE, ...load }] } as never, state, rules);
    // As the journal keeps it.
    state = next.decisions.length > 0 ? JSON.parse(JSON.stringify(next.state)) : next.state;
    decided.push(...next.decisions);
  }
  return { decided, state };
}

const phases = fc.array(
  fc.record({ seconds: fc.integer({ min: 1, max: 150 }), failing: fc.constantFrom(0, 0, 0.04, 0.06, 0.5, 0.8, 1, 1) }),
  { minLength: 2, maxLength: 12 },
);
const dice = fc.sample(fc.noBias(fc.nat(999)), { seed: 9, numRuns: 10_007 });

test("however a tool comes and goes for an hour, it does not flap, and it lets go afterwards", () => {
  let most = 0;
  const property = fc.property(phases, fc.integer({ min: 1, max: 12 }), fc.nat(9999), (cycle, rate, seed) => {
    const shares = cycle.flatMap(({ seconds, failing }) => Array(seconds).fill(failing));
    let throws = seed;
    const { decided, state } = simulate(6000, {}, (second) => {
      const failing = second < 3600 ? shares[second % shares.length] : 0;
      return {
        calls: Array.from({ length: rate }, () => (dice[throws++ % dice.length] < failing * 1000 ? "down" : "ok")),
      };
    });
    const switches = decided.filter(({ action }) => action === "switch");
    // Each pause lasts twice as long as the one before, at the least, up to a quarter of an hour.
    for (let pause = 0; 2 * pause < switches.length; pause++) {
      const [on, off] = switches.slice(2 * pause);
      expect([on.move.to, off.move.to]).toEqual(["paused", "normal"]);
      expect(off.at - on.at).toBeGreaterThanOrEqual(Math.min(5000 * 2 ** pause, 900_000));
    }
    const told = decided.map(({ action }) => action).filter((action) => action === "alert" || action === "over");
    expect(told.join(" ")).toMatch(/^(alert over ?){0,7}$/);
    expect(switches.length).toBeLessThanOrEqual(2 * 11);
    expect(decided.length).toBeLessThan(200);
    expect([state.moves, state.troubles]).toEqual([{}, {}]);
    most = Math.max(most, switches.length);
  });
  fc.assert(property, { seed: 9, numRuns: 10 });
  expect(most).toBeGreaterThan(10);
});

test("under a provider's hidden limit, concurrency settles: it tries for more ever less often", () => {
  const property = fc.property(fc.integer({ min: 1, max: 7 }), (limit) => {
    const { decided, state } = simulate(5400, { failures: false, outage: false }, (second, places) => ({
      calls: Array.from({ length: places }, (_, n) => (n < limit || second >= 3600 ? "ok" : "429")),
      load: second < 3600 ? { backlog: 100, backlogMs: 9000 } : {},
    }));
    const lowered = decided.filter(({ action, rule }) => action === "switch" && rule === "rate_limited");
    expect(lowered[0].move.to).toBe(4);
    expect(lowered.length).toBeLessThanOrEqual(10);
    expect(lowered.filter(({ at }) => at > START + 1_800_000).length).toBeLessThanOrEqual(2);
    expect(state.moves).toEqual({});
  });
  fc.assert(property, { seed: 9, numRuns: 3 });
});

test("concurrency rises with a backlog, falls while memory is short, and comes to rest", () => {
  const busy = { backlog: 100, backlogMs: 9000 };
  const { decided } = simulate(900, { loops: { shop: { concurrency: { min: 2, max: 6 } } } }, (second) => ({
    load: second < 20 || second >= 200 ? {} : second >= 60 && second < 70 ? { ...busy, memoryShare: 0.95 } : busy,
  }));
  const to = (places) => `concurrency shop ${places}`;
  expect(storyOf(decided)).toEqual([to(2), to(4), to(6), "alert memory", to(3), to(4), "over memory", to(5), to(2)]);
});
