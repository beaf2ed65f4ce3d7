import { randomUUID } from "node:crypto";
import { standInFor } from "../../harness/model-terms.js";
import { LoopwrightError } from "../../journal/errors.js";
import { type Json, sha256 } from "../../journal/json.js";
import { allSecrets, type SecretOptions, Vault } from "../../journal/secrets.js";
import type { Store } from "../../journal/store.js";
import { systemClock } from "../../runtime/clock.js";
import type { AnyTask } from "../../runtime/context.js";
import { checkKeys, misuse } from "../../runtime/definition.js";
import type { Environment, Permissions } from "../../runtime/environment.js";
import type { Language } from "../../runtime/wording.js";
import type { AnyRecipe, Settings } from "../../sources/recipe.js";
import type { KeptSettings } from "../../sources/settings-log.js";
import { setUp } from "../../sources/setup.js";
import { type TaskOrRecipe, toRecipe } from "../../sources/task-or-recipe.js";
import { type Choice, type Findings, LapAudit } from "./audit.js";
import { type Difference, describe } from "./difference.js";
import { type Recording, type RunFile, readRunFile } from "./file.js";
import { type Lap, lapsOf } from "./laps.js";
import { anyOf, mapTexts, personalIn } from "./pseudonyms.js";

export interface ReplayOptions {
  /** Steps whose bodies are run again, by name or path; `*` stands for anything. */
  rerun?: readonly string[];
  /** Steps that keep their recorded results, such as a checker that reads the clock. */
  keep?: readonly string[];
  /** For a recipe: settings in place of those that the run had. */
  settings?: Partial<Settings>;
  /** Default: those that were in force at the export. */
  permissions?: Permissions;
  /** What to keep out of the message. */
  secrets?: SecretOptions;
  /** Of the message. Default: `"en"`. */
  lang?: Language;
}

export interface Replayed {
  run: string;
  /** How many steps matched. */
  steps: number;
  /** The paths of the steps whose bodies were not run. */
  taken: string[];
  difference: Difference | null;
  /** The outcome in words. */
  message: string;
}

const MAX_GUESSES = 50;
const NOTES = {
  en: {
    same: (run: string, steps: number) => `${run}: no difference in ${steps} ${steps === 1 ? "step" : "steps"}.`,
    taken: (names: string) => `Taken from the record, and not run: ${names}. To run one again: --rerun <step>`,
    masked:
      "Personal data in this file is masked. If the code works something out from it, export with --keep-personal.",
    trust: (flag: string) => `The run had ${flag}, which a file cannot grant. Give it again.`,
  },
  zh: {
    same: (run: string, steps: number) => `${run}：${steps} 个步骤均无差异。`,
    taken: (names: string) => `以下步骤取自记录，没有重新执行：${names}。要重新执行：--rerun <步骤>`,
    masked: "文件里的个人信息已脱敏。如果代码依据这些信息做计算，请加 --keep-personal 重新导出。",
    trust: (flag: string) => `这次运行带有 ${flag}，文件不能代为授权，请再次给出。`,
  },
};

/** A file from elsewhere must not be able to have code loaded. */
const grantsTrust = (option: string): boolean => option.startsWith("trust");

/** No store, no key and no way out: a store's other methods are missing, so nothing can be written by mistake. */
function environmentFor(
  recording: Recording,
  { permissions = recording.permissions }: ReplayOptions,
  secrets: SecretOptions,
): Environment {
  const made = new Map<string, Uint8Array>();
  const store = {
    id: "replay",
    blob: async (hash) =>
      Object.hasOwn(recording.blobs, hash) ? Buffer.from(JSON.stringify(recording.blobs[hash])) : made.get(hash),
    putBlob: async (bytes) => made.set(sha256(bytes), bytes) && sha256(bytes),
    cell: async (_, key) => ({ key, version: 0, value: undefined }),
  } satisfies Partial<Store> as unknown as Store;
  const key = randomUUID();
  return {
    store,
    vault: new Vault(store, () => key, secrets),
    clock: systemClock,
    random: Math.random,
    dryRun: true,
    replaying: true,
    environment: recording.environment,
    permissions,
    // What a switch did to the run is in its journal.
    switches: { inForce: () => undefined } as unknown as Environment["switches"],
    notify() {},
    startRun: async () => {},
  };
}

/** The recipe's task, or the one among those that it starts to which the run belongs. */
export function taskNamed(top: AnyTask, name: string, run: string): AnyTask {
  const family = new Set([top]);
  for (const each of family) for (const started of each.starts ?? []) family.add(started);
  const found = [...family].find((each) => each.name === name);
  if (found) return found;
  throw misuse(`${run} is a run of the loop "${name}", and this is "${top.name}".`);
}

async function codeFor(
  loop: AnyRecipe,
  kept: KeptSettings | undefined,
  given: Partial<Settings> = {},
): Promise<AnyTask> {
  const { options = {}, folder = `loopwright-out/${loop.name}`, maxRounds = 3, lang = "en" } = kept ?? {};
  const known = Object.entries(options).filter(
    ([name]) => Object.hasOwn(loop.options ?? {}, name) && !grantsTrust(name),
  );
  const [model, checkerModel] = [kept?.model, kept?.checkerModel].map((terms) => terms && standInFor(terms));
  const settings = { folder, maxRounds, lang, model, checkerModel, ...given };
  return (await setUp(loop, { ...settings, options: { ...Object.fromEntries(known), ...given.options } }, undefined))
    .task;
}

function choiceOf({ rerun = [], keep = [] }: ReplayOptions, recording: Recording): Choice {
  const paths = recording.events.flatMap((event) =>
    event.type === "step.ended" && event.kind === "step" ? [event.path] : [],
  );
  const matcher = (patterns: readonly string[], what: string): RegExp[] => {
    if (!Array.isArray(patterns)) throw misuse(`replay: ${what} must be a list.`);
    return patterns.map((pattern: string) => {
      const literal = pattern.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replace(/\*+/g, ".*");
      const matching = new RegExp(`(^|/)${literal}($|/)`);
      if (pattern === "*" || paths.some((path) => matching.test(path))) return matching;
      const names = [...new Set(paths)].slice(0, 20).join(", ") || "none";
      throw misuse(`${what}: run ${recording.run} has no step "${pattern}" with a body of its own. It has: ${names}.`);
    });
  };
  const [again, kept] = [matcher(rerun, "rerun"), matcher(keep, "keep")];
  return (path) => (kept.some((each) => each.test(path)) ? false : again.some((each) => each.test(path)) || undefined);
}

const formOf = (text: string): string => text.replace(/^[^@]*(?=@)|\d/g, (part) => "0".repeat(part.length));

/**
 * A number in the code itself, such as a shop's hotline, was masked like any other. Where today's value holds personal
 * data that the file does not, these are the pseudonyms that it may be behind, the likeliest first.
 */
function guessesAt({ values: [recorded, today] }: Findings, { pseudonyms }: Recording): Map<string, string>[] {
  const [before, after] = [personalIn(recorded), personalIn(today)];
  const isOwn = (real: string): boolean => !pseudonyms.includes(real) && !before.includes(real);
  const fits = (pseudonym: string, real: string): boolean =>
    pseudonyms.includes(pseudonym) && formOf(pseudonym) === formOf(real);
  const aligned = after.flatMap((real, place): [string, string][] =>
    isOwn(real) && fits(before[place] ?? "", real) ? [[before[place] as string, real]] : [],
  );
  const others = [...new Set(after.filter(isOwn))].flatMap((real) =>
    pseudonyms.filter((pseudonym) => fits(pseudonym, real)).map((pseudonym) => new Map([[pseudonym, real]])),
  );
  return [...(aligned.length > 0 ? [new Map(aligned)] : []), ...others];
}

function unmasked(recording: Recording, guess: Map<string, string>): Recording {
  const pattern = anyOf(guess.keys());
  const whole = mapTexts(recording as unknown as Json, (text) =>
    text.replace(pattern, (found) => guess.get(found) ?? found),
  );
  // They stay listed, so that the file still counts as masked and no guess is taken back.
  return { ...(whole as unknown as Recording), pseudonyms: [...recording.pseudonyms, ...guess.values()] };
}

/** One replay of a whole run. */
class Replay {
  readonly #loop: AnyRecipe;
  readonly #options: ReplayOptions;
  readonly #code = new Map<string, Promise<AnyTask>>();

  constructor(loop: AnyRecipe, options: ReplayOptions) {
    [this.#loop, this.#options] = [loop, options];
  }

  /** A lap that several processes executed may have had the settings of any of them. */
  async #lap(recording: Recording, lap: Lap, env: Environment, choice: Choice): Promise<Findings | undefined> {
    const starts = lap.events.filter(({ type }) => type === "run.resumed");
    let first: Findings | undefined;
    for (const kept of new Set(
      starts.map(({ seq }) => recording.settings.findLast(({ from }) => from <= seq)?.settings),
    )) {
      const key = JSON.stringify(kept ?? null);
      if (!this.#code.has(key)) this.#code.set(key, codeFor(this.#loop, kept, this.#options.settings));
      const task = taskNamed(await (this.#code.get(key) as Promise<AnyTask>), recording.task, recording.run);
      const findings = await new LapAudit(env, recording, lap, choice).run(task);
      if (!findings.difference) return findings;
      if (!first || findings.steps > first.steps) first = findings;
    }
    return first;
  }

  async of(recording: Recording): Promise<Findings> {
    const named = [...JSON.stringify(recording).matchAll(/\[\[secret:env:(\w+):/g)].map(([, name]) => name as string);
    const secrets = allSecrets([this.#options.secrets, this.#loop.secrets, { env: named }]);
    const [env, choice] = [environmentFor(recording, this.#options, secrets), choiceOf(this.#options, recording)];
    let all: Findings = { difference: undefined, values: [null, null], steps: 0, taken: [] };
    for (const lap of lapsOf(recording.events)) {
      const found = await this.#lap(recording, lap, env, choice);
      if (found) all = { ...found, steps: all.steps + found.steps, taken: [...all.taken, ...found.taken] };
      if (all.difference) break;
    }
    return all;
  }

  /** A guess stands if the difference goes with it. */
  async guessing(first: Recording): Promise<Findings> {
    let [recording, findings] = [first, await this.of(first)];
    let guesses = guessesAt(findings, recording);
    for (let made = 0; findings.difference && guesses.length > 0 && made < MAX_GUESSES; made++) {
      const tried = unmasked(recording, guesses.shift() as Map<string, string>);
      const found = await this.of(tried);
      const [was, is] = [findings.difference, found.difference];
      const unexplained = (each: Findings, of: Recording): number => guessesAt(each, of).length;
      const isNarrower =
        found.steps === findings.steps &&
        is?.step === was.step &&
        unexplained(found, tried) < unexplained(findings, recording);
      if (is && found.steps <= findings.steps && !isNarrower) continue;
      [recording, findings, guesses] = [tried, found, guessesAt(found, tried)];
    }
    return findings;
  }
}

function messageFor(recording: Recording, { difference, steps, taken }: Findings, options: ReplayOptions): string {
  const { lang = "en", settings } = options;
  const { run, pseudonyms, events } = recording;
  const notes = NOTES[lang];
  if (!difference) {
    const names = [...new Set(taken.map((path) => path.split("/").at(-1)))];
    const listed = names.slice(0, 8).join(", ") + (names.length > 8 ? ", …" : "");
    return [notes.same(run, steps), ...(listed ? [notes.taken(listed)] : [])].join("\n");
  }
  const withheld = recording.settings
    .flatMap((each) => Object.keys(each.settings.options))
    .filter((name) => grantsTrust(name) && settings?.options?.[name] === undefined)
    .map((name) => notes.trust(`--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`));
  const mayBeMasking = pseudonyms.length > 0 && ["call", "request", "result"].includes(difference.kind);
  const told = describe(run, difference, lapsOf(events).length, lang);
  return [told, ...new Set(withheld), ...(mayBeMasking ? [notes.masked] : [])].join("\n");
}

/** Runs today's code against an exported run, with no model, no effects and no store, up to the first difference. */
export async function replay(loop: TaskOrRecipe, file: RunFile, options: ReplayOptions = {}): Promise<Replayed> {
  checkKeys(options, ["rerun", "keep", "settings", "permissions", "secrets", "lang"], "replay");
  return replayRecording(toRecipe(loop, "The first argument of replay"), await readRunFile(file), options);
}

export async function replayRecording(
  loop: AnyRecipe,
  recording: Recording,
  options: ReplayOptions,
): Promise<Replayed> {
  if (!recording.events.some(({ type }) => type === "run.resumed"))
    throw new LoopwrightError("INVALID_INPUT", `Run ${recording.run} had not begun, so there is nothing to replay.`);
  const findings = await new Replay(loop, options).guessing(recording);
  const { steps, taken, difference = null } = findings;
  return { run: recording.run, steps, taken, difference, message: messageFor(recording, findings, options) };
}
