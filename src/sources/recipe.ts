import type { Model } from "../harness/model.js";
import type { SecretOptions } from "../journal/secrets.js";
import type { Files, Task } from "../runtime/context.js";
import { isTask } from "../runtime/ctx.js";
import { checkFunction, checkKeys, checkName, misuse } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import { isWording, type Language, type Wording, worded } from "../runtime/wording.js";
import { checkGoals, type Goals } from "./goals.js";
import type { Source } from "./source.js";
import type { Translations } from "./translate.js";
import { faultsInViews } from "./views/check.js";
import type { OutputsOf, RunOutput, Views } from "./views/declared.js";

/** A flag of the recipe's own. `approveAbove` becomes `--approve-above`. */
export interface RecipeOption {
  description: string;
  /** The name of its value in the help: `FILE`. Without it, the option is a switch, given as `"true"`. */
  value?: string;
  /** It may be given more than once, and its values are joined by commas. */
  list?: boolean;
}

/** What a door tells a recipe. */
export interface Settings<Option extends string = string> {
  options: Partial<Record<Option, string>>;
  /** This recipe's own folder under `--out`. */
  folder: string;
  /** Absent when the recipe must work by rules alone. */
  model?: Model;
  checkerModel?: Model;
  maxRounds: number;
  lang: Language;
  /** The options that the config file gives another recipe, for one that starts that recipe's runs. */
  optionsOf?<Other extends string>(other: {
    name: string;
    options?: Record<Other, RecipeOption>;
  }): Partial<Record<Other, string>>;
}

export interface InputFile {
  name: string;
  bytes: Uint8Array;
  /** Its SHA-256, by which a step or tool gets it from `files`. */
  hash: string;
}

/** A file that was taken in, with the runs of its items. */
export interface Intake {
  path: string;
  hash: string;
  runs: string[];
}

/** Something in a file that could not be taken in. */
export interface Problem {
  /** As a spreadsheet or editor counts them. */
  row?: number;
  message: string;
}

export interface Reading<Item> {
  items: { item: Item; row?: number }[];
  problems?: Problem[];
  /** Items that only go to a run which is under way, as a change, and never start one: news that its row is unreadable. */
  changes?: Item[];
}

export interface Pass {
  runtime: Runtime;
  /** The name of the recipe's task. */
  task: string;
  /** This recipe's own folder under `--out`. In a dry run nothing may be written there. */
  folder: string;
  dryRun: boolean;
  /** The files and folders that the command was given. */
  inputs: readonly string[];
  /** The folders that are being watched. */
  watched: readonly string[];
  /** The files that this pass took in. */
  taken: readonly Intake[];
  /** The items of those files, and every other run that this pass moved. */
  runs: readonly string[];
}

/** The process that a recipe finds itself in. */
export interface Process {
  runtime: Runtime;
  /** It only executes runs: `prepare` and `report` are never called here. */
  worker: boolean;
  /** It executes only dry forks, perhaps on other settings than the store's, and calls neither of those hooks. */
  fork?: boolean;
}

export interface Report {
  /** Rows for the closing table. */
  totals?: { label: Wording; value: string }[];
  notes?: Wording[];
  /** What could not be written. The command then exits with 1. */
  errors?: string[];
}

export interface RecipeOptions<Item, Option extends string, Setup> {
  /** Default: the task's name. It is needed when `task` is a function, and the task must then have the same. */
  name?: string;
  description?: Wording;
  /** Chinese for the sentences of its reader's problems: `{ "It has no {field}.": "缺少{field}。" }`. */
  translations?: Translations;
  options?: Record<Option, RecipeOption>;
  /** Checks the settings and loads what the other parts share. Default: they get the settings. */
  setup?: (settings: Settings<Option>) => Setup | Promise<Setup>;
  task: Task<Item> | ((setup: Setup) => Task<Item>);
  /** The endings of the files that it takes from a folder. Default: with `read`, any; else JSON, and tables if the input has fields. */
  extensions?: readonly string[];
  /** Default: one item to a `.json` file, to a line of a `.jsonl` file, or to a row of a table. Throw to refuse the whole file. */
  read?: (file: InputFile, setup: Setup) => Reading<Item> | Promise<Reading<Item>>;
  /** Whether a file that `read` took is kept in the store, as it came and so with any secrets in it. Default: true. */
  keepsFiles?: boolean;
  /** In place of `read`, for inputs that are not files to read: turns each argument, such as a repository, into items. */
  take?: (input: string, setup: Setup, store: { files: Files }) => Reading<Item> | Promise<Reading<Item>>;
  /** Default: the item's `id` field, or else a hash of it. Its run is `<name>/<id>`. */
  id?: (item: Item) => string;
  /** Makes a changed item a signal to its run, not an error. `version` picks what counts; default: the whole item. */
  changes?: { signal: string; version?: (item: Item) => unknown };
  /** Called once in each process, before it executes anything. Throw to refuse, such as settings that differ from the store's. */
  attach?: (process: Process, setup: Setup) => void | Promise<void>;
  /** Called before anything is taken in, at each pass. Throw to refuse, such as a folder that belongs to another store. */
  prepare?: (pass: Pass, setup: Setup) => void | Promise<void>;
  /** Called after each pass, to write files and add to the summary. */
  report?: (pass: Pass, setup: Setup) => Report | undefined | Promise<Report | undefined>;
  views?: Views;
  /** Rewards and objectives that its runs are measured by. */
  goals?: Goals;
  /** Where its work comes from under `serve` and `run --watch`. */
  sources?: readonly Source[] | ((setup: Setup) => readonly Source[]);
  /** What can be downloaded from a run, beside `result.json`. It is asked whenever the run is shown, ended or not. */
  outputs?: (of: OutputsOf, setup: Setup) => readonly RunOutput[] | Promise<readonly RunOutput[]>;
  /** Why its runs must stay on one machine. With it, the doors refuse a `postgres://` store. */
  oneMachine?: string;
  /** What the doors pass to `open`. */
  secrets?: SecretOptions;
}

export type Recipe<Item = never, Option extends string = string, Setup = never> = Readonly<
  RecipeOptions<Item, Option, Setup>
> & {
  readonly kind: "recipe";
  readonly name: string;
};

/** A recipe as the doors hold it, knowing nothing of its insides. */
export type AnyRecipe = Recipe<unknown, string, unknown>;

export function isRecipe(value: unknown): value is AnyRecipe {
  return (value as { kind?: unknown } | null | undefined)?.kind === "recipe";
}

/** Gives a task what the doors need: its options, how to read inputs, item ids, reports and views. */
export function recipe<Item, Option extends string = never, Setup = Settings<Option>>(
  options: RecipeOptions<Item, Option, Setup>,
): Recipe<Item, Option, Setup> {
  const hooks = ["setup", "read", "take", "id", "attach", "prepare", "report", "outputs"] as const;
  checkKeys(
    options,
    [
      "name",
      "description",
      "translations",
      "options",
      "task",
      "extensions",
      "keepsFiles",
      "oneMachine",
      "changes",
      "views",
      "goals",
      "secrets",
      "sources",
      ...hooks,
    ],
    "A recipe",
  );
  const { task } = options;
  if (!isTask(task) && typeof task !== "function")
    throw misuse("A recipe's task must be a task, or a function that gives one.");
  const name = options.name ?? (isTask(task) ? task.name : undefined);
  if (name === undefined)
    throw misuse("A recipe whose task is a function needs a name: that of the task which it gives.");
  checkName(name, "A recipe's name");
  for (const hook of hooks) if (options[hook] !== undefined) checkFunction(options[hook], `recipe "${name}": ${hook}`);
  if (options.read && options.take) throw misuse(`The recipe "${name}" has both read and take. Give one.`);
  if (options.goals !== undefined) checkGoals(options.goals, `The goals of recipe "${name}"`);
  if (options.description && !isWording(options.description))
    throw misuse(`recipe "${name}": description must be text, or { zh, en }.`);
  if (Object.values(options.translations ?? {}).some((chinese) => typeof chinese !== "string"))
    throw misuse(`recipe "${name}": translations must give each English sentence its Chinese.`);
  const [fault] = faultsInViews(options.views);
  if (fault) throw misuse(`recipe "${name}": ${fault.path.join(".")} ${worded(fault.message).summary}`);
  return { ...options, kind: "recipe", name };
}
