import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf } from "../journal/errors.js";
import { type Session, session } from "../loop/session.js";
import type { AnyTask, Task } from "../runtime/context.js";
import { isTask } from "../runtime/ctx.js";
import type { Prepared } from "../sources/intake.js";
import { type AnyRecipe, isRecipe, recipe } from "../sources/recipe.js";
import { CONFIG_FILE, type Config, sameName } from "./config.js";
import { usageError } from "./usage.js";

const BUILT_IN: Readonly<Record<string, () => Promise<{ default: unknown }>>> = {
  refunds: () => import("../recipes/refunds/index.js"),
};
const MODULES = [".ts", ".mts", ".js", ".mjs"];

/** A user's file gets the Loopwright that is running it, and its zod too if the project has none, so it works anywhere. */
function aliasesFor(file: string): Record<string, string> {
  const own = (path: string): string => fileURLToPath(new URL(`../${path}.js`, import.meta.url));
  const aliases: Record<string, string> = { "loopwright/testing": own("testing"), "loopwright/tables": own("tables") };
  for (const name of Object.keys(BUILT_IN)) aliases[`loopwright/recipes/${name}`] = own(`recipes/${name}/index`);
  aliases.loopwright = own("index");
  try {
    createRequire(file).resolve("zod");
  } catch {
    aliases.zod = fileURLToPath(new URL(".", import.meta.resolve("zod")));
  }
  return aliases;
}

export async function importFile(given: string): Promise<unknown> {
  const file = resolve(given);
  if (!MODULES.includes(extname(file))) {
    throw usageError(
      `There is no loop "${given}". Give one of ${Object.keys(BUILT_IN).join(", ")}, or a .ts, .js or .mjs file.`,
    );
  }
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw usageError(`There is no file ${given}.`);
  const { createJiti } = await import("jiti");
  try {
    const jiti = createJiti(file, { alias: aliasesFor(file), fsCache: false, sourceMaps: true });
    return await jiti.import(file, { default: true });
  } catch (cause) {
    throw Object.assign(usageError(`${given} cannot be loaded: ${messageOf(cause)}`), { cause });
  }
}

/** A built-in loop by its name, or the default export of a user's file. A bare task becomes the plainest recipe. */
export async function loadLoop(loop: string): Promise<AnyRecipe> {
  const exported = Object.hasOwn(BUILT_IN, loop) ? (await BUILT_IN[loop]?.())?.default : await importFile(loop);
  if (isRecipe(exported)) return exported;
  if (isTask(exported)) return recipe<unknown, string, unknown>({ task: exported as Task });
  throw usageError(`The default export of ${loop} must be a task or a recipe: export default task({ … }).`);
}

/** Sets a recipe up with its options, of which flags win over its section in the config file. */
export async function prepare(loaded: AnyRecipe, flags: Record<string, string>, config: Config): Promise<Prepared> {
  const names = Object.keys(loaded.options ?? {});
  const options: Record<string, string> = {};
  for (const [key, value] of Object.entries(config.sections[loaded.name] ?? {})) {
    const name = names.find((each) => sameName(key, each));
    if (!name)
      throw usageError(
        `${CONFIG_FILE}: ${loaded.name} has no option "${key}". It takes: ${names.join(", ") || "none"}.`,
      );
    if (value !== false && value !== null) options[name] = String(value);
  }
  const { model, checkerModel, maxRounds, lang } = config;
  const settings = { options: { ...options, ...flags }, model, checkerModel, maxRounds, lang };
  const setup = loaded.setup ? await loaded.setup(settings) : settings;
  const task = typeof loaded.task === "function" ? loaded.task(setup) : loaded.task;
  if (!isTask(task) || task.name !== loaded.name)
    throw usageError(`The recipe "${loaded.name}" must give a task of the same name.`);
  return { recipe: loaded, setup, task, role: config.role };
}

/** The session that `chat` makes of a bare agent. It has its own name, since `run` may use the same agent. */
export function sessionOn(agent: AnyTask): Session<unknown> {
  return session({ agent: agent as Task<string>, name: `${agent.name}-chat` });
}
