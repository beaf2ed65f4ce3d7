import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { chainOf, type LanguageModel, type Model, toModel } from "../harness/model.js";
import type { Caps } from "../runtime/caps.js";
import {
  checkFunction,
  checkKeys,
  count,
  type Duration,
  misuse,
  positiveMs,
  toMicroUsd,
} from "../runtime/definition.js";
import type { OpenOptions } from "../runtime/open.js";
import type { Language } from "../runtime/wording.js";
import { setUp } from "../sources/setup.js";
import { unreadable } from "../sources/tables/table.js";
import { type TaskOrRecipe, toRecipe } from "../sources/task-or-recipe.js";
import type { Case } from "./case.js";
import { withCommons } from "./commons.js";
import { type Evaluation, summarise } from "./evaluation.js";
import type { Scorer } from "./scoring.js";
import { type CaseSet, type Entry, readSet } from "./set.js";
import { type Configuration, criteriaOf, runTrial, type Terms, type Trial, unpricedError } from "./trial.js";

/** How the trials are made and scored, whichever loop they try. */
export interface TrialOptions {
  /** For each case. Default: 3, and at most 100. */
  trials?: number;
  /** By name. A trial must pass `expect`, then all of these, then the judge. */
  scorers?: Readonly<Record<string, Scorer>>;
  /** The model that judges, and criteria for every case, beside each case's own. Default model: the checker's. */
  judge?: { model?: Model | LanguageModel; criteria?: string };
  /** The most that the whole eval may spend, the judge included. Default: no limit beyond each run's budget. */
  usd?: number;
  /** Trials at once. Default: 8. */
  concurrency?: number;
  /** For one trial with its scoring, in real time. Default: `"10m"`. */
  timeout?: Duration;
  /** Only `providers` is used. The trials share those rates with each other, and with no other process. */
  caps?: Caps;
  /** Stops it, and gives what was scored so far. */
  signal?: AbortSignal;
  onProgress?: (progress: { finished: number; all: number }) => void;
}

export interface EvalOptions extends TrialOptions, Pick<OpenOptions, "environment" | "permissions" | "secrets"> {
  /** These six are for a recipe, as the flags of the same names are. */
  model?: Model | LanguageModel;
  checkerModel?: Model | LanguageModel;
  maxRounds?: number;
  lang?: Language;
  options?: Readonly<Record<string, string>>;
  role?: string;
}

const TRIAL_KEYS = ["trials", "scorers", "judge", "usd", "concurrency", "timeout", "caps", "signal", "onProgress"];
const LOOP_KEYS = [
  "model",
  "checkerModel",
  "maxRounds",
  "lang",
  "options",
  "role",
  "environment",
  "permissions",
  "secrets",
];
const MAX_TRIALS = 100;
/** After this many trials in a row without a model, the rest would only wait for their retries too. */
const OUTAGES_TO_STOP = 8;

interface Played {
  entry: Entry;
  configuration: Configuration;
  trials: Trial[];
}

function checkScoring({ entries }: CaseSet, { scorers = {}, judge = {} }: TrialOptions): void {
  checkKeys(scorers, Object.keys(scorers ?? {}), "scorers");
  for (const [name, scorer] of Object.entries(scorers)) checkFunction(scorer, `The scorer "${name}"`);
  checkKeys(judge, ["model", "criteria"], "judge");
  if (judge.criteria?.trim() === "") throw misuse("The judge's criteria are empty.");
  const judged = entries.find((entry) => criteriaOf(entry.case, { judge }).length > 0);
  if (judged && !judge.model)
    throw misuse(`The case "${judged.case.id}" needs a judge. Give --judge-model, or judge.model in code.`);
}

/** Wrong options, and models that a limit cannot hold, are refused before anything is spent. */
async function checkLoops(configurations: readonly Configuration[], { commons, judge }: Terms): Promise<void> {
  for (const { recipe: tried, settings, role } of configurations) {
    const { task } = await setUp(tried, { ...settings, folder: join(commons.folder, tried.name) }, role);
    const models = [settings.model, settings.checkerModel, judge.model, ...(task.models ?? [])];
    const unpriced = models
      .flatMap((each) => (each ? chainOf(toModel(each as Model)) : []))
      .find((each) => !each.pricing());
    if (commons.payer && unpriced) throw unpricedError(unpriced.name);
  }
}

/** Every case has its first trial before any has its second, and configurations take turns, so that all meet the same hour. */
async function playAll(
  played: readonly Played[],
  trials: number,
  terms: Terms,
  options: TrialOptions,
): Promise<Evaluation["stopped"]> {
  const all = played.length * trials;
  const state = { begun: 0, finished: 0, outages: 0, stopped: null as Evaluation["stopped"], failed: false };
  const work = async (): Promise<void> => {
    while (state.begun < all && !state.stopped && !state.failed && !terms.signal.aborted) {
      const place = state.begun++;
      const { configuration, entry, trials: made } = played[place % played.length] as Played;
      const trial = await runTrial(configuration, entry.case, String(place), terms).catch((error) => {
        state.failed = true;
        throw error;
      });
      made.push(trial);
      state.outages = trial.trouble?.kind === "outage" ? state.outages + 1 : 0;
      if (trial.trouble?.kind === "spend") state.stopped = "spend";
      else if (state.outages >= OUTAGES_TO_STOP) state.stopped ??= "outage";
      options.onProgress?.({ finished: ++state.finished, all });
    }
  };
  const workers = Math.min(all, count(options.concurrency ?? 8, "concurrency"));
  for (const ended of await Promise.allSettled(Array.from({ length: workers }, work)))
    if (ended.status === "rejected") throw ended.reason;
  return terms.signal.aborted ? "signal" : state.stopped;
}

/** Evaluates several configurations on one set, under one spending limit. */
export async function evaluateAll(
  configurations: readonly Configuration[],
  set: CaseSet,
  options: TrialOptions,
): Promise<Evaluation[]> {
  const { scorers = {}, judge = {}, usd, caps } = options;
  const trials = count(options.trials ?? 3, "trials");
  if (trials > MAX_TRIALS) throw misuse(`trials must be at most ${MAX_TRIALS}. More cases tell more than more trials.`);
  if (usd !== undefined) toMicroUsd(usd, "usd");
  const timeoutMs = positiveMs(options.timeout ?? "10m", "timeout");
  if (set.entries.length + set.problems.length === 0) throw unreadable("The set has no cases.");
  checkScoring(set, options);
  const signal = AbortSignal.any(options.signal ? [options.signal] : []);
  setMaxListeners(0, signal);
  return withCommons({ caps, usd }, async (commons) => {
    const terms = { commons, scorers, judge, timeoutMs, signal };
    await checkLoops(configurations, terms);
    const played = set.entries.flatMap((entry) =>
      configurations.map((configuration) => ({ entry, configuration, trials: [] })),
    );
    const stopped = await playAll(played, trials, terms, options);
    return configurations.map((configuration) =>
      summarise(
        { loop: configuration.recipe.name, trials, stopped, problems: set.problems },
        played.filter((each) => each.configuration === configuration),
      ),
    );
  });
}

/**
 * Runs a task or recipe over a list of cases, or a JSON Lines file of them. Each trial is a dry run on an empty store, so
 * no effect happens and nothing is kept. Models and tools that only read are really called.
 */
export async function evaluate(
  loop: TaskOrRecipe,
  cases: string | readonly (Omit<Case, "id"> & { id?: string })[],
  options: EvalOptions = {},
): Promise<Evaluation> {
  checkKeys(options, [...TRIAL_KEYS, ...LOOP_KEYS], "evaluate");
  const tried = toRecipe(loop, "The first argument of evaluate");
  const { maxRounds = 3, lang = "en", options: own = {}, role, environment, permissions, secrets } = options;
  checkKeys(own, Object.keys(tried.options ?? {}), tried.name);
  const model = options.model && toModel(options.model);
  const checkerModel = options.checkerModel ? toModel(options.checkerModel) : model;
  const settings = { options: own, model, checkerModel, maxRounds: count(maxRounds, "maxRounds"), lang };
  const configuration = { recipe: tried, settings, role, policy: { environment, permissions, secrets } };
  const judge = { model: checkerModel, ...options.judge };
  const [evaluation] = await evaluateAll([configuration], readSet(cases), { ...options, judge });
  return evaluation as Evaluation;
}
