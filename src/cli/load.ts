import { statSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { chainOf } from "../harness/model.js";
import { builtInRecipes, importUserFile } from "../harness/user-code.js";
import { codeOf, messageOf } from "../journal/errors.js";
import { type Session, session } from "../loop/session.js";
import type { AnyTask, Task } from "../runtime/context.js";
import { isTask } from "../runtime/ctx.js";
import type { Prepared } from "../sources/intake.js";
import { type AnyRecipe, isRecipe } from "../sources/recipe.js";
import { LOADED_AS, setUp } from "../sources/setup.js";
import { toRecipe } from "../sources/task-or-recipe.js";
import type { YamlRecipe } from "../yaml.js";
import { CONFIG_FILE, type Config, sameName, withVariables } from "./config.js";
import { usageError } from "./usage.js";

const MODULES = [".ts", ".mts", ".js", ".mjs"];

export async function importFile(given: string): Promise<unknown> {
  const file = resolve(given);
  if (!MODULES.includes(extname(file))) {
    throw usageError(
      `There is no loop "${given}". Give one of ${builtInRecipes().join(", ")}, or a .yaml, .ts, .js or .mjs file.`,
    );
  }
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw usageError(`There is no file ${given}.`);
  try {
    return await importUserFile(file);
  } catch (cause) {
    throw Object.assign(usageError(`${given} cannot be loaded: ${messageOf(cause)}`), { cause });
  }
}

export const isYaml = (file: string): boolean => /\.ya?ml$/i.test(file);

export async function yamlRecipe(file: string, { lang, modelNamed }: Config, sketch = false): Promise<YamlRecipe> {
  const refuse = (error: unknown): never => {
    throw codeOf(error) === "INVALID_YAML" ? usageError(messageOf(error)) : error;
  };
  const loaded = await (await import("../yaml.js")).loadYaml(file, { lang, modelNamed, sketch }).catch(refuse);
  const task: YamlRecipe["task"] = (settings) => {
    try {
      return loaded.task(settings);
    } catch (error) {
      return refuse(error);
    }
  };
  return { ...loaded, task };
}

/** A built-in loop calls the models of the flags, so one with no price is refused before any run can fail on it. */
function checkPrices(loop: string, { policy, model, checkerModel }: Config): void {
  if (policy.caps?.loops?.[loop]?.usdPerDay === undefined) return;
  const unpriced = [model, checkerModel].flatMap((each) => (each ? chainOf(each) : [])).find((each) => !each.pricing());
  if (unpriced)
    throw usageError(
      `${unpriced.name} has no known price, so it cannot be held to the usdPerDay of ${loop}. In ${CONFIG_FILE}, add models: { "${unpriced.name}": { price: { input: …, output: … } } }, in dollars per million tokens.`,
    );
}

/**
 * A built-in loop by its name, a YAML file, or the default export of a user's file. A bare task becomes the plainest
 * recipe. With `sketch` it will only be drawn.
 */
export async function loadLoop(loop: string, config: Config, sketch = false): Promise<AnyRecipe> {
  const loaded = await recipeNamed(loop, config, sketch);
  LOADED_AS.set(loaded, {
    loop: builtInRecipes().includes(loop) ? loop : resolve(loop),
    mask: config.given.mask === true || undefined,
    environment: config.policy.environment,
  });
  return loaded;
}

async function recipeNamed(loop: string, config: Config, sketch: boolean): Promise<AnyRecipe> {
  if (isYaml(loop)) return (await yamlRecipe(loop, config, sketch)) as AnyRecipe;
  if (builtInRecipes().includes(loop) && !sketch) checkPrices(loop, config);
  const exported = builtInRecipes().includes(loop)
    ? ((await import(`../recipes/${loop}/index.js`)) as { default: unknown }).default
    : await importFile(loop);
  if (isRecipe(exported) || isTask(exported)) return toRecipe(exported, loop);
  throw usageError(`The default export of ${loop} must be a task or a recipe: export default task({ … }).`);
}

/** A recipe's section in the config file. */
export function sectionOf(loaded: Pick<AnyRecipe, "name" | "options">, config: Config): Record<string, string> {
  const names = Object.keys(loaded.options ?? {});
  const options: Record<string, string> = {};
  for (const [key, value] of Object.entries(config.sections[loaded.name] ?? {})) {
    const name = names.find((each) => sameName(key, each));
    if (!name)
      throw usageError(
        `${CONFIG_FILE}: ${loaded.name} has no option "${key}". It takes: ${names.join(", ") || "none"}.`,
      );
    if (value !== false && value !== null) options[name] = withVariables(String(value), `${loaded.name}.${key}`);
  }
  return options;
}

/** Sets a recipe up with its options, of which flags win over its section in the config file. */
export async function prepare(loaded: AnyRecipe, flags: Record<string, string>, config: Config): Promise<Prepared> {
  const optionsOf = (other: Pick<AnyRecipe, "name" | "options">): object => sectionOf(other, config);
  const options = { ...sectionOf(loaded, config), ...flags };
  const { model, checkerModel, maxRounds, lang } = config;
  const folder = join(config.out, loaded.name);
  return setUp(loaded, { options, folder, model, checkerModel, maxRounds, lang, optionsOf }, config.role);
}

/** The session that `chat` makes of a bare agent. It has its own name, since `run` may use the same agent. */
export function sessionOn(agent: AnyTask, memory?: YamlRecipe["memory"]): Session<unknown> {
  return session({ agent: agent as Task<string>, name: `${agent.name}-chat`, memory });
}

/** The session that `chat` would make of a loop, if it would make one. */
export function chatsOf({ task, recipe }: Prepared): AnyTask[] {
  return task.kind === "agent" && !task.input ? [sessionOn(task, (recipe as YamlRecipe).memory)] : [];
}
