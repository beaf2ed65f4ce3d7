import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { Jiti } from "jiti";

const own = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

export const builtInRecipes = (): string[] => readdirSync(own("recipes"));

/** A user's file gets the Loopwright that is running it, and its zod too if the project has none, so it works anywhere. */
function aliasesFor(file: string): Record<string, string> {
  const ending = import.meta.url.slice(-3);
  const aliases: Record<string, string> = {};
  for (const entry of readdirSync(own("")).filter((name) => /^[\w-]+\.[jt]s$/.test(name) && name !== `index${ending}`))
    aliases[`loopwright/${entry.slice(0, -3)}`] = own(entry);
  for (const name of builtInRecipes()) aliases[`loopwright/recipes/${name}`] = own(`recipes/${name}/index${ending}`);
  aliases.loopwright = own(`index${ending}`);
  try {
    createRequire(file).resolve("zod");
  } catch {
    aliases.zod = createRequire(import.meta.url)
      .resolve("zod/package.json")
      .slice(0, -"package.json".length);
  }
  return aliases;
}

async function loaderFor(file: string): Promise<Jiti> {
  const { createJiti } = await import("jiti");
  return createJiti(file, { alias: aliasesFor(file), fsCache: false, sourceMaps: true });
}

/** The default export of a user's .ts or .js file, given by its absolute path. */
export async function importUserFile(file: string): Promise<unknown> {
  return (await loaderFor(file)).import(file, { default: true });
}

/** The same, with the file and what it imports from this folder read again. Node itself never forgets an ES module. */
export async function importAfresh(file: string, folder: string): Promise<unknown> {
  const loader = await loaderFor(file);
  for (const known of Object.keys(loader.cache)) if (known.startsWith(folder + sep)) delete loader.cache[known];
  const source = readFileSync(file, "utf8");
  const exported = await loader.evalModule(source, { filename: file, async: true, forceTranspile: true });
  return (exported as { default?: unknown }).default ?? exported;
}
