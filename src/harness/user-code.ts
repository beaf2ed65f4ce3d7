import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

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

/** The default export of a user's .ts or .js file, given by its absolute path. */
export async function importUserFile(file: string): Promise<unknown> {
  const { createJiti } = await import("jiti");
  return createJiti(file, { alias: aliasesFor(file), fsCache: false, sourceMaps: true }).import(file, {
    default: true,
  });
}
