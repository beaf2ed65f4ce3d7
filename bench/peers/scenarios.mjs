import { CONTESTANTS } from "./contestants.mjs";

export const SCENARIOS = {
  short: { title: "One run of 100 steps", runs: 1, steps: 100 },
  long: { title: "One run of 1,000 steps", runs: 1, steps: 1000 },
  many: { title: "200 runs at once, of 5 steps", runs: 200, steps: 5 },
  import: { title: "Import" },
  crash: { title: "A crash between an effect and its record" },
  approval: { title: "Two processes answer one approval" },
};

export const WARM_UP = { runs: 20, steps: 10 };

/** What keeps the whole command short: the most repeats of a slow cell, and its time limit in seconds. */
const SLOW = {
  openai: { short: [3], long: [1, 10], many: [3], import: [3] },
  langgraph: { long: [1], many: [3], import: [3] },
  "langgraph-delta": { short: [3], long: [1, 40], many: [1] },
  deepagents: { short: [2], long: [1, 10], many: [1], import: [3] },
  mastra: { short: [1, 60], long: [0], many: [0], import: [3] },
};

/** A cell is one contestant in one scenario of speed. */
export function cellsOf({ contestants, scenarios, repeats, unlimited }) {
  function cell(scenario, name) {
    const [most = repeats, seconds] = (!unlimited && SLOW[name]?.[scenario]) || [];
    return { scenario, name, repeats: Math.min(most, repeats), limitMs: seconds && seconds * 1000 };
  }
  return scenarios.flatMap((scenario) => {
    const names = contestants.filter((name) => CONTESTANTS[name].only?.includes(scenario) ?? true);
    if (SCENARIOS[scenario].steps) return names.map((name) => cell(scenario, name));
    if (scenario !== "import") return [];
    return [
      ...names
        .filter((name) => ["loopwright", "ai"].includes(name))
        .map((name) => ({ ...cell(scenario, name), alone: true })),
      ...names.map((name) => cell(scenario, name)),
    ];
  });
}
