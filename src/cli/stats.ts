import { type Duration, positiveMs } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Stats } from "../runtime/views.js";
import { goalsOf } from "../sources/goals.js";
import type { AnyRecipe } from "../sources/recipe.js";
import { suggestBudgets } from "../supervisor/measures/budgets.js";
import { measures as measured } from "../supervisor/measures/measures.js";
import { SUBJECT_KINDS, type SubjectKind } from "../supervisor/measures/shapes.js";
import type { Config } from "./config.js";
import { goalsIn } from "./goals.js";
import { budgetTable, goalTables, loadTable, measureTable } from "./stats-tables.js";
import { STATS_WORDS } from "./stats-words.js";
import { oneLine, print, printJson, table, warn } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";
import { reasonIn } from "./words.js";

export interface StatsFlags {
  task?: string;
  window?: Duration;
  by?: string;
  suggestBudgets?: boolean;
}

function kindsIn(by: string | undefined): SubjectKind[] {
  const kinds = by?.split(",").map((kind) => kind.trim()) ?? SUBJECT_KINDS;
  if (kinds.every((kind) => SUBJECT_KINDS.includes(kind as SubjectKind))) return [...new Set(kinds)] as SubjectKind[];
  throw usageError(`--by takes ${SUBJECT_KINDS.join(", ")}, or several with commas between, not "${by}".`);
}

async function totals(runtime: Runtime, config: Config, filter: { task?: string }): Promise<number> {
  const { words } = config;
  const rows = await runtime.stats(filter);
  if (config.json) for (const { usage, ...row } of rows) printJson({ ...row, ...usage });
  else if (rows.length === 0) print(words.noRuns);
  else {
    const sum = (of: readonly Stats[], pick: (row: Stats) => number): number =>
      of.reduce((total, row) => total + pick(row), 0);
    const numbers = (of: readonly Stats[]): string[] => [
      ...[
        sum(of, (row) => row.runs),
        sum(of, (row) => row.rounds),
        sum(of, (row) => row.usage.turns),
        sum(of, (row) => row.usage.tokens),
      ].map(String),
      sum(of, (row) => row.usage.usd).toFixed(4),
    ];
    const { task, status, reason, runs: count, rounds, turns, tokens, usd } = words.column;
    const body = rows.map((row) => [
      row.task,
      words.status[row.status],
      reasonIn(words, row.reason),
      ...numbers([row]),
    ]);
    print(
      table(
        [[task, status, reason, count, rounds, turns, tokens, usd], ...body, [words.total, "", "", ...numbers(rows)]],
        [3, 4, 5, 6, 7],
      ),
    );
  }
  return EXIT.ok;
}

async function measures(runtime: Runtime, config: Config, flags: StatsFlags, recipe?: AnyRecipe): Promise<number> {
  const [{ task: only, window = "1h" }, kinds, words] = [flags, kindsIn(flags.by), STATS_WORDS[config.lang]];
  const goals = goalsOf(recipe ? [recipe] : [], await goalsIn(config));
  for (const task of config.quiet ? [] : Object.keys(goals))
    if ((await runtime.runs({ task, limit: 1 })).length === 0) warn(oneLine(words.noSuchLoop(task)));
  const { since, until, measures: all, load } = await measured(runtime, { window, loop: only, goals });
  const rows = kinds.flatMap((kind) => all.filter((row) => row.kind === kind));
  const loads = kinds.includes("loop") ? load : [];
  if (config.json) {
    for (const row of rows) printJson({ ...row, since, until });
    for (const load of loads) printJson({ kind: "load", ...load });
  } else {
    const tables = [...kinds.flatMap((kind) => measureTable(kind, rows, words)), ...goalTables(rows, words)];
    const head = rows.length > 0 ? words.window(window) : words.nothing(window);
    print([head, ...tables, ...loadTable(loads, words)].join("\n\n"));
  }
  const isMissed = rows.some(({ objectives }) => objectives.some(({ status }) => status === "missed"));
  return config.strict && isMissed ? EXIT.notDone : EXIT.ok;
}

async function budgets(runtime: Runtime, config: Config, { task: loop, window, by }: StatsFlags): Promise<number> {
  if (by !== undefined) throw usageError("--suggest-budgets goes by task, so it takes no --by.");
  const words = STATS_WORDS[config.lang];
  const { suggestions, pruned } = await suggestBudgets(runtime, { loop, window });
  if (config.json) {
    for (const suggestion of suggestions) printJson(suggestion);
    for (const [name, runs] of Object.entries(pruned)) printJson({ loop: name, pruned: runs });
  } else {
    const notes = Object.entries(pruned).map(([name, runs]) => oneLine(words.pruned(name, runs)));
    print([...budgetTable(suggestions, words), ...notes].join("\n\n"));
  }
  return EXIT.ok;
}

/** Totals over the whole store; with a loop, a window or kinds, measures; or budgets. */
export async function stats(
  runtime: Runtime,
  config: Config,
  loop: string | undefined,
  given: StatsFlags,
): Promise<number> {
  if (given.window !== undefined) positiveMs(given.window, "--window");
  if (loop !== undefined && given.task !== undefined) throw usageError("Give a loop or --task, and not both.");
  const recipe = loop === undefined ? undefined : await (await import("./load.js")).loadLoop(loop, config, true);
  const flags = { ...given, task: recipe?.name ?? given.task };
  if (flags.suggestBudgets) return budgets(runtime, config, flags);
  if (recipe || flags.window !== undefined || flags.by !== undefined) return measures(runtime, config, flags, recipe);
  return totals(runtime, config, { task: flags.task });
}
