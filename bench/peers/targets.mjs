// The ratios that Loopwright aims for. One is shown when both of its cells were measured.
import { figure, median, section } from "./markdown.mjs";
import { SCENARIOS } from "./scenarios.mjs";
import { RESULT_BYTES } from "./script.mjs";

const BOUNDS = {
  "at least": (ratio, bound) => ratio >= bound,
  "at most": (ratio, bound) => ratio <= bound,
  under: (ratio, bound) => ratio < bound,
};

export function targetsSection(cells) {
  function value(scenario, name, key = "ms") {
    const cell = cells.find(
      (each) => each.scenario === scenario && each.name === name && (scenario !== "import" || each.alone),
    );
    const samples = cell?.samples.filter((sample) => !sample.stopped) ?? [];
    return samples.length > 0 ? median(samples.map((sample) => sample[key])) : Number.NaN;
  }
  const perStep = (scenario, name, key) =>
    value(scenario, name, key) / (SCENARIOS[scenario].runs * SCENARIOS[scenario].steps);
  const speed = (scenario, peer) => (own) => value(scenario, peer) / value(scenario, own);
  const against = (scenario, peer, key) => (own) => value(scenario, own, key) / value(scenario, peer, key);
  const stored = (scenario) => (own) => perStep(scenario, own, "storedBytes") / RESULT_BYTES;
  const targets = [
    ["100 steps: speed ÷ LangGraph's", "at least", 10, speed("short", "langgraph")],
    ["100 steps: time ÷ bare SQLite's", "at most", 3, against("short", "floor")],
    ["1,000 steps: speed ÷ LangGraph's", "at least", 50, speed("long", "langgraph")],
    [
      "1,000 steps: time a step ÷ its own at 100",
      "at most",
      1.5,
      (own) => perStep("long", own) / perStep("short", own),
    ],
    ["200 at once: runs a second ÷ the AI SDK's", "at least", 1, speed("many", "ai")],
    ["200 at once: peak memory ÷ LangGraph's", "under", 1, against("many", "langgraph", "peakBytes")],
    ["1,000 steps: stored ÷ payload", "at most", 3, stored("long")],
    ["200 at once: stored ÷ payload", "at most", 3, stored("many")],
    ["Import: `loopwright` ÷ `ai`", "at most", 1, against("import", "ai")],
  ];
  const rows = targets.flatMap(([what, relation, bound, ratioOf]) => {
    const ratios = ["loopwright", "loopwright-read", "loopwright-200"].map(ratioOf);
    if (ratios.every(Number.isNaN)) return [];
    const judged = (ratio) => `${figure(ratio)}, ${BOUNDS[relation](ratio, bound) ? "met" : "**missed**"}`;
    return [[what, `${relation} ${bound}`, ...ratios.map((ratio) => (Number.isNaN(ratio) ? "–" : judged(ratio)))]];
  });
  return section("Targets", ["Ratio", "Target", "Loopwright", "With a `read` tool", "With `concurrency: 200`"], rows);
}
