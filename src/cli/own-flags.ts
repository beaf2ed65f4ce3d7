import { Command } from "commander";
import { inLanguage } from "../runtime/wording.js";
import type { AnyRecipe } from "../sources/recipe.js";
import { flagSyntax } from "./flags.js";

/** A recipe's own flags are known only once it is loaded, so they are parsed in a second round. */
export function parseOwn(
  command: string,
  loop: string,
  recipe: Pick<AnyRecipe, "description" | "options">,
  rest: readonly string[],
): { inputs: string[]; flags: Record<string, string> } {
  const parser = new Command(`loopwright ${command} ${loop}`).exitOverride();
  if (command === "run") parser.argument("[input...]", "files or folders");
  parser
    .description(inLanguage(recipe.description ?? "", "en"))
    .addHelpText("after", `\nFor the flags of every loop, see: loopwright ${command} --help`);
  const joined = (next: string, earlier: string | undefined): string => (earlier ? `${earlier},${next}` : next);
  for (const [name, { value, description, list }] of Object.entries(recipe.options ?? {})) {
    if (list) parser.option(flagSyntax(name, value), description, joined);
    else parser.option(flagSyntax(name, value), description);
  }
  parser.parse([...rest], { from: "user" });
  return {
    inputs: parser.args,
    flags: Object.fromEntries(Object.entries(parser.opts()).map(([name, value]) => [name, String(value)])),
  };
}
