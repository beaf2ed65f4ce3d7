import { mayHoldKey, termsOf } from "../harness/model-terms.js";
import { loopOf, type ModelTerms } from "../journal/forks.js";
import { canonical, type Json, plain } from "../journal/json.js";
import { ENVIRONMENT } from "../runtime/environment.js";
import type { OpenOptions } from "../runtime/open.js";
import type { Runtime } from "../runtime/runtime.js";
import { DOOR_VALUES } from "../runtime/storage.js";
import type { Language } from "../runtime/wording.js";
import type { Settings } from "./recipe.js";

/** What the command line knows of a loop, and its recipe does not. */
export interface Loading {
  /** A built-in name, or the path of a file. */
  loop?: string;
  /** The models that the file names were masked. */
  mask?: true;
  environment?: OpenOptions["environment"];
}

/** How a door set a loop up, as the store keeps it, so that `replay` and `fork` need not be told again. */
export interface KeptSettings extends Loading {
  options: Record<string, string>;
  folder: string;
  model?: ModelTerms;
  checkerModel?: ModelTerms;
  maxRounds: number;
  lang: Language;
}

interface Entry {
  since: number;
  settings: KeptSettings;
}

/** In place of an address that may hold a key. */
export const WITHHELD_URL = "http://withheld.invalid/";
const MAX_ENTRIES = 200;
const keyOf = (task: string): string => `settings/${task}`;

export function keptSettings(settings: Settings, loading: Loading | undefined): KeptSettings {
  const { folder, model, checkerModel, maxRounds, lang } = settings;
  const options = Object.entries(settings.options).map(([name, value]) => [
    name,
    mayHoldKey(String(value)) ? WITHHELD_URL : value,
  ]);
  const models = { model: model && termsOf(model), checkerModel: checkerModel && termsOf(checkerModel) };
  const kept = { ...loading, options: Object.fromEntries(options), folder, maxRounds, lang, ...models };
  return plain(kept, "A loop's settings") as unknown as KeptSettings;
}

/** Adds settings to these tasks' logs, unless they are the latest already. It costs a run nothing. */
export async function logSettings(runtime: Runtime, tasks: readonly string[], given: KeptSettings): Promise<void> {
  const since = runtime[ENVIRONMENT].clock.now();
  const doors = runtime[DOOR_VALUES];
  const settings = await doors.masked(given, "A loop's settings");
  for (const key of tasks.map(keyOf)) {
    for (let logged = false; !logged; ) {
      const { value: log = [], version } = await doors.get<{ since: number; settings: Json }[]>(key);
      logged =
        canonical(log.at(-1)?.settings) === canonical(settings) ||
        (await doors.commit([{ key, version, value: [...log, { since, settings }].slice(-MAX_ENTRIES) }]));
    }
  }
}

/** Gives the settings that a task had at any time. Before the oldest that is kept, they are not known. */
export async function settingsLog(runtime: Runtime, task: string): Promise<(at: number) => KeptSettings | undefined> {
  const { value: log = [] } = await runtime[DOOR_VALUES].get<Entry[]>(keyOf(loopOf(task)));
  return (at) => log.findLast(({ since }) => since <= at)?.settings;
}
