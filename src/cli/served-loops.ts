import type { LoopSettings, ServedLoopOptions } from "../server/loop-options.js";
import type { AnyRecipe } from "../sources/recipe.js";
import type { Config } from "./config.js";
import { dashed } from "./flags.js";
import { loadLoop, sectionOf } from "./load.js";
import { parseOwn } from "./own-flags.js";
import { usageError } from "./usage.js";

/** The loops that a command names, each with its section of the config file and those of the flags that are its own. */
export async function loopSettings(
  command: string,
  args: readonly string[],
  config: Config,
): Promise<Omit<LoopSettings, "loops"> & { loops: (ServedLoopOptions & { loop: AnyRecipe })[] }> {
  const flagsAt = args.findIndex((arg) => arg.startsWith("-"));
  const names = flagsAt < 0 ? args : args.slice(0, flagsAt);
  const recipes: AnyRecipe[] = [];
  for (const name of names) recipes.push(await loadLoop(name, config));
  const options = Object.assign({}, ...recipes.map((recipe) => recipe.options));
  const { flags } = parseOwn(command, names.join(" "), { options }, args.slice(names.length));
  const has = (recipe: AnyRecipe, flag: string): boolean => Object.hasOwn(recipe.options ?? {}, flag);
  // One loop's skill is not another's. Other flags of the same name mean the same.
  const skilled = recipes.filter((recipe) => has(recipe, "skill"));
  const unclear = skilled.length > 1 && ["skill", "trustSkill"].find((flag) => flag in flags);
  if (unclear)
    throw usageError(
      `--${dashed(unclear)} could be meant for ${skilled.map(({ name }) => name).join(" or ")}. Put it in that loop's section of loopwright.yaml.`,
    );
  const loops = recipes.map((loop) => {
    const own = Object.entries(flags).filter(([flag]) => has(loop, flag));
    return { loop, options: { ...sectionOf(loop, config), ...Object.fromEntries(own) } };
  });
  const { out, model, checkerModel, maxRounds, lang, role } = config;
  return { loops, out, model, checkerModel, maxRounds, lang, role, optionsOf: (other) => sectionOf(other, config) };
}
