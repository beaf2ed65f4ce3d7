import { isPostgres } from "../journal/address.js";
import { allSecrets, type SecretOptions } from "../journal/secrets.js";
import { isTask } from "../runtime/ctx.js";
import { misuse } from "../runtime/definition.js";
import type { Prepared } from "./intake.js";
import type { AnyRecipe, Settings } from "./recipe.js";
import { keptSettings, type Loading } from "./settings-log.js";
import { checkSources, type Source } from "./source.js";

/** How the command line loaded a recipe. */
export const LOADED_AS = new WeakMap<object, Loading>();

export function checkMachines({ name, oneMachine }: AnyRecipe, store: unknown): void {
  if (oneMachine && typeof store === "string" && isPostgres(store))
    throw misuse(`${name} cannot use a postgres:// store: ${oneMachine} Give it a folder as its store.`);
}

/** Checks a recipe's settings, and has it make its task. */
export async function setUp(recipe: AnyRecipe, settings: Settings, role: string | undefined): Promise<Prepared> {
  const setup = recipe.setup ? await recipe.setup(settings) : settings;
  const task = typeof recipe.task === "function" ? recipe.task(setup) : recipe.task;
  if (!isTask(task) || task.name !== recipe.name)
    throw misuse(`The recipe "${recipe.name}" must give a task of the same name.`);
  return { recipe, setup, task, role, settings: keptSettings(settings, LOADED_AS.get(recipe)) };
}

/** A recipe's own sources, and those that a door gives it. */
export function sourcesOf({ recipe, setup }: Prepared, given: readonly Source[] = []): Source[] {
  const own = typeof recipe.sources === "function" ? recipe.sources(setup) : (recipe.sources ?? []);
  for (const sources of [own, given]) checkSources(sources, recipe.name);
  const all = [...own, ...given];
  checkSources(all, recipe.name);
  return all;
}

/** What a loop and its sources need masked. */
export function secretsOf({ recipe }: Prepared, sources: readonly Source[]): SecretOptions {
  return allSecrets([recipe.secrets, ...sources.map(({ secrets }) => ({ env: secrets }))]);
}
