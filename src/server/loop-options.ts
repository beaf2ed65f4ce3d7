import { join } from "node:path";
import type { Model } from "../harness/model.js";
import { isTask } from "../runtime/ctx.js";
import { checkKeys, count, misuse } from "../runtime/definition.js";
import type { Language } from "../runtime/wording.js";
import type { Prepared } from "../sources/intake.js";
import { type AnyRecipe, isRecipe, type Recipe } from "../sources/recipe.js";
import { checkMachines, setUp, sourcesOf } from "../sources/setup.js";
import type { Source } from "../sources/source.js";
import { type TaskOrRecipe, toRecipe } from "../sources/task-or-recipe.js";

/** A loop with what belongs to it alone. */
export interface ServedLoopOptions {
  loop: TaskOrRecipe;
  /** The recipe's own options, as its flags would give them: `{ approveAbove: "500" }`. */
  options?: Record<string, string>;
  /** Beside those of the recipe. */
  sources?: readonly Source[];
}

/** What the loops of a service are set up with. */
export interface LoopSettings {
  loops: readonly (TaskOrRecipe | ServedLoopOptions)[];
  /** Where each loop has its folder. Default: `loopwright-out`. */
  out?: string;
  /** Default: none, and recipes work by rules alone. */
  model?: Model;
  /** Default: `model`. */
  checkerModel?: Model;
  /** Default: 3. */
  maxRounds?: number;
  /** Of the files that recipes write, and for callers that name none. Default: `"en"`. */
  lang?: Language;
  /** The role of new runs, for `permissions`. */
  role?: string;
  /** The options of a recipe that is not served, and whose runs another starts. */
  optionsOf?(recipe: Pick<Recipe, "name" | "options">): Record<string, string>;
}

export const LOOP_KEYS = ["loops", "out", "model", "checkerModel", "maxRounds", "lang", "role", "optionsOf"];

export interface SetUpLoop extends Omit<ServedLoopOptions, "loop"> {
  prepared: Prepared;
  folder: string;
  sources: Source[];
}

function entryOf(given: TaskOrRecipe | ServedLoopOptions): ServedLoopOptions & { loop: AnyRecipe } {
  const entry = isTask(given) || isRecipe(given) ? { loop: given as TaskOrRecipe } : (given as ServedLoopOptions);
  checkKeys(entry, ["loop", "options", "sources"], "Each of loops");
  const loop = toRecipe(entry.loop, "Each of loops");
  checkKeys(entry.options ?? {}, Object.keys(loop.options ?? {}), `The loop ${loop.name}`);
  return { ...entry, loop };
}

export async function setUpLoops(settings: LoopSettings & { store?: string }): Promise<SetUpLoop[]> {
  const { loops, out = "loopwright-out", model, checkerModel = model, lang = "en", role } = settings;
  if (!Array.isArray(loops)) throw misuse("loops must be a list of tasks or recipes.");
  const [entries, maxRounds] = [loops.map(entryOf), count(settings.maxRounds ?? 3, "maxRounds")];
  const named = (name: string): ServedLoopOptions[] => entries.filter(({ loop }) => loop.name === name);
  const optionsOf = (other: Pick<AnyRecipe, "name" | "options">): object =>
    named(other.name)[0]?.options ?? settings.optionsOf?.(other) ?? {};
  const all: SetUpLoop[] = [];
  for (const { loop, ...own } of entries) {
    if (named(loop.name).length > 1) throw misuse(`Two of the loops are named "${loop.name}".`);
    checkMachines(loop, settings.store);
    const [folder, options] = [join(out, loop.name), own.options ?? {}];
    const prepared = await setUp(loop, { options, folder, model, checkerModel, maxRounds, lang, optionsOf }, role);
    all.push({ ...own, prepared, folder, sources: sourcesOf(prepared, own.sources) });
  }
  return all;
}
