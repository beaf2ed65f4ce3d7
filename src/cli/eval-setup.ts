import { accessSync, constants, existsSync } from "node:fs";
import { basename, dirname, extname } from "node:path";
import { readBaseline } from "../evals/baseline.js";
import type { TrialOptions } from "../evals/evaluate.js";
import type { Scorer } from "../evals/scoring.js";
import type { Configuration } from "../evals/trial.js";
import { isObject } from "../journal/json.js";
import { type Duration, positiveMs } from "../runtime/definition.js";
import { type Config, loadConfig, sameName } from "./config.js";
import { dashed } from "./flags.js";
import { importFile, loadLoop, sectionOf } from "./load.js";
import { parseOwn } from "./own-flags.js";
import { usageError } from "./usage.js";

export interface EvalFlags {
  trials?: string;
  scorers?: string;
  judge?: string;
  judgeModel?: string;
  against?: string[];
  baseline?: string;
  save?: string;
  minPass?: string;
  maxUsd?: string;
  timeout?: string;
}

/** The flags that make one configuration differ from another, beside the loop and its own. */
const VARIABLE = ["model", "checkerModel", "fallbackModel", "modelUrl", "maxRounds", "role"] as const;
const DECIMAL = /^\d*\.?\d+$/;

function configured(
  recipe: Configuration["recipe"],
  flags: Record<string, string | undefined>,
  config: Config,
): Configuration {
  const { model, checkerModel, maxRounds, lang, role, policy } = config;
  const optionsOf = (other: Parameters<typeof sectionOf>[0]): object => sectionOf(other, config);
  const options = { ...sectionOf(recipe, config), ...flags };
  const { environment, permissions, secrets } = policy;
  const settings = { options, model, checkerModel, maxRounds, lang, optionsOf };
  return { recipe, settings, role, policy: { environment, permissions, secrets } };
}

/** The same loop and flags, with these changes. An empty value takes a flag away. */
async function opposed(
  loop: string,
  flags: Record<string, string>,
  changes: readonly string[],
  config: Config,
): Promise<Configuration> {
  const pairs = changes.map((change) => {
    const [, key, value] = /^-*([\w-]+)=(.*)$/s.exec(change) ?? [];
    if (key === undefined) throw usageError(`--against takes flag=value, as in model=ollama:qwen3, not "${change}".`);
    return { key, value: value as string };
  });
  const changed = (name: string): string | undefined => pairs.findLast(({ key }) => sameName(key, name))?.value;
  const given = { ...config.given, ...(changed("model") === "" ? { checkerModel: "", fallbackModel: "" } : {}) };
  for (const name of VARIABLE) given[name] = changed(name) ?? given[name];
  const other = await loadConfig(given);
  const recipe = await loadLoop(changed("loop") ?? loop, other);
  const own = Object.keys(recipe.options ?? {});
  const names = ["loop", ...VARIABLE, ...own];
  const stranger = pairs.find(({ key }) => !names.some((name) => sameName(key, name)));
  if (stranger)
    throw usageError(`--against cannot change "${stranger.key}". It takes: ${names.map(dashed).join(", ")}.`);
  const options = own.flatMap((name) => {
    const value = changed(name) ?? flags[name];
    const isOff = value === "" || (value === "false" && !recipe.options?.[name]?.value);
    return value === undefined ? [] : [[name, isOff ? undefined : value]];
  });
  return configured(recipe, Object.fromEntries(options), other);
}

/** The configuration under test, and after it the one that it is compared with. */
export async function configurationsOf(
  loop: string,
  rest: readonly string[],
  { against }: EvalFlags,
  config: Config,
): Promise<Configuration[]> {
  const recipe = await loadLoop(loop, config);
  const { flags } = parseOwn("eval", loop, recipe, rest);
  return [configured(recipe, flags, config), ...(against ? [await opposed(loop, flags, against, config)] : [])];
}

async function scorersIn(file: string): Promise<Record<string, Scorer>> {
  if (!/\.m?[jt]s$/.test(file)) throw usageError(`--scorers takes a .ts, .js or .mjs file, not "${file}".`);
  const exported = await importFile(file);
  if (typeof exported === "function") return { [basename(file, extname(file))]: exported as Scorer };
  if (isObject(exported) && Object.keys(exported).length > 0) return { ...exported } as Record<string, Scorer>;
  throw usageError(`The default export of ${file} must be a function, or an object of functions.`);
}

export async function trialOptionsOf(flags: EvalFlags, config: Config): Promise<TrialOptions> {
  const { trials, scorers, judge, judgeModel, maxUsd, timeout } = flags;
  if (trials !== undefined && !/^(100|[1-9]\d?)$/.test(trials))
    throw usageError(`--trials must be a whole number from 1 to 100, not "${trials}".`);
  if (maxUsd !== undefined && !(DECIMAL.test(maxUsd) && Number(maxUsd) > 0))
    throw usageError(`--max-usd must be a number of dollars above 0, not "${maxUsd}".`);
  if (timeout !== undefined) positiveMs(timeout, "--timeout");
  return {
    trials: trials === undefined ? undefined : Number(trials),
    scorers: scorers === undefined ? undefined : await scorersIn(scorers),
    judge: { criteria: judge, model: judgeModel ? config.modelNamed(judgeModel, {}) : config.checkerModel },
    usd: maxUsd === undefined ? undefined : Number(maxUsd),
    timeout: timeout as Duration | undefined,
    concurrency: config.concurrency,
    caps: config.policy.caps,
  };
}

/** With nothing else to be held to, every trial must pass. */
export function minimumOf({ minPass, baseline, against, save }: EvalFlags): number | undefined {
  if (minPass === undefined)
    return baseline === undefined && against === undefined && save === undefined ? 1 : undefined;
  const number = minPass.replace(/%$/, "");
  const share = DECIMAL.test(number) ? Number(number) / (number === minPass ? 1 : 100) : 2;
  if (share <= 1) return share;
  throw usageError(`--min-pass must be a share such as 0.9 or 90%, not "${minPass}".`);
}

/** Found out now, and not after the eval has been paid for. Only a baseline is ever overwritten. */
export function checkSavable(file: string): void {
  try {
    accessSync(dirname(file), constants.W_OK);
  } catch {
    throw usageError(`--save: the folder ${dirname(file)} is missing, or cannot be written to.`);
  }
  try {
    if (existsSync(file)) readBaseline(file);
  } catch {
    throw usageError(`--save: ${file} exists and is not a baseline. Remove it, or give another name.`);
  }
}
