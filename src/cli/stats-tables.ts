import { LEAST_HISTORY, type Suggestion } from "../supervisor/measures/budgets.js";
import type { Load, Measures, SubjectKind } from "../supervisor/measures/shapes.js";
import type { StatsWords } from "./stats-words.js";
import { clip, oneLine, table } from "./terminal.js";

const NONE = "-";
const NAME_WIDTH = 48;
const SPANS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
] as const;

const orNone =
  (show: (value: number) => string) =>
  (value: number | null | undefined): string =>
    value === null || value === undefined ? NONE : show(value);
const whole = orNone(String);
const mean = orNone((value) => value.toFixed(1));
/** Rounded down, so that only all of them is 100% and a share just short of its target does not show as equal to it. */
const exactly = orNone((share) => `${Math.floor(share * 1e5 + 1e-6) / 1000}%`);
const percent = orNone((share) => {
  const rounded = Math.round(share * 1000) / 10;
  return rounded === 0 && share > 0 ? "<0.1%" : rounded === 100 && share < 1 ? ">99.9%" : `${rounded}%`;
});
const span = orNone((ms) => {
  const [unit, size] = SPANS.find(([, each]) => ms >= each) ?? ["ms", 1];
  return `${Number((ms / size).toFixed(1))}${unit}`;
});

/** Nothing when there are no rows. Every column from `names` on holds numbers. */
function section(head: readonly string[], rows: readonly string[][], names: number): string[] {
  const clipped = rows.map((row) => row.map((cell) => clip(cell, NAME_WIDTH)));
  return rows.length > 0 ? [table([head, ...clipped], [...head.keys()].slice(names))] : [];
}

const workCells = (row: Measures): string[] => [
  whole(row.calls),
  percent(row.completionRate),
  percent(row.failureRate),
  span(row.latencyMs?.p50),
  span(row.latencyMs?.p95),
  mean(row.steps?.mean),
  mean(row.rounds?.mean),
  percent(row.firstRoundPassRate),
  percent(row.interventionRate),
  percent(row.stepEfficiency),
  row.usd.toFixed(4),
];

const callCells = (row: Measures): string[] => [
  whole(row.calls),
  percent(row.failureRate),
  whole(row.rateLimited),
  whole(row.refused),
  span(row.latencyMs?.p50),
  span(row.latencyMs?.p95),
  row.kind === "model" ? whole(row.tokens) : NONE,
  row.usd.toFixed(4),
];

export function measureTable(kind: SubjectKind, all: readonly Measures[], words: StatsWords): string[] {
  const rows = all.filter((row) => row.kind === kind);
  if (kind === "node") {
    const cells = rows.map((row) => [row.loop ?? "", row.name, ...workCells(row)]);
    return section([words.kind.loop, words.kind.node, ...words.work], cells, 2);
  }
  const [head, cellsOf] = kind === "loop" ? [words.work, workCells] : [words.calls, callCells];
  return section(
    [words.kind[kind], ...head],
    rows.map((row) => [row.name, ...cellsOf(row)]),
    1,
  );
}

export function goalTables(all: readonly Measures[], words: StatsWords): string[] {
  const rewards = all.flatMap(({ name: loop, rewards }) =>
    Object.entries(rewards).map(([name, of]) => ({ loop, name, ...of })),
  );
  const rewardRows = rewards.map(({ loop, name, runs, mean, errors }) => [
    loop,
    name,
    whole(runs),
    mean === null ? NONE : String(Number(mean.toPrecision(4))),
    whole(errors),
  ]);
  const objectiveRows = all.flatMap(({ name: loop, objectives }) =>
    objectives.map(({ name, target, share, runs, status }) => [
      loop,
      name,
      exactly(target),
      exactly(share),
      whole(runs),
      words.standing[status],
    ]),
  );
  return [
    ...section(words.objectives, objectiveRows, 2),
    ...section(words.rewards, rewardRows, 2),
    ...rewards.flatMap(({ name, error }) => (error === undefined ? [] : oneLine(words.rewardFailed(name, error)))),
  ];
}

export function loadTable(loads: readonly Load[], words: StatsWords): string[] {
  const rows = loads.map(({ loop, backlog, backlogMs, workers, busy, slots, cpu, memoryBytes }) => [
    loop,
    whole(backlog),
    backlog > 0 ? span(backlogMs) : NONE,
    whole(workers),
    workers > 0 ? `${busy}/${slots}` : NONE,
    percent(cpu),
    memoryBytes === null ? NONE : `${Math.round(memoryBytes / 1e6)} MB`,
  ]);
  return section(words.load, rows, 1);
}

export function budgetTable(all: readonly Suggestion[], words: StatsWords): string[] {
  if (all.length === 0) return [words.noHistory];
  const rows = all.map((row) => [
    row.loop,
    row.task,
    words.unit[row.unit],
    ...[row.runs, row.finished, row.p50, row.p99, row.max, row.suggested].map(whole),
    row.wouldCut === null ? NONE : words.wouldCut(row.wouldCut, row.wouldCutFinished ?? 0),
    whole(row.alreadyCut),
  ]);
  const notes = [
    all.some(({ suggested }) => suggested !== null) && words.method,
    all.some(({ suggested }) => suggested === null) && words.thin(LEAST_HISTORY),
    all.some(({ suggested, finished }) => suggested !== null && finished < 100) && words.few,
    all.some(({ alreadyCut }) => alreadyCut > 0) && words.alreadyCut,
  ];
  return [...section(words.budgets, rows, 3), notes.filter(Boolean).join("\n")];
}
