import { fileURLToPath } from "node:url";
import { loadFile, type YamlOptions, type YamlRecipe } from "./config/load.js";
import { checkKeys } from "./runtime/definition.js";
import { skills } from "./skills.js";

export type { YamlSettings } from "./config/library.js";
export type { YamlOptions, YamlRecipe } from "./config/load.js";

/**
 * Loads a YAML file as a recipe, whose `task({ model })` gives the file's main task. It imports the modules that the
 * file names and reads its variables, and starts nothing. An `INVALID_YAML` error lists every problem with its line.
 */
export async function loadYaml(file: string | URL, options: YamlOptions = {}): Promise<YamlRecipe> {
  checkKeys(options, ["lang", "modelNamed", "sketch"], "loadYaml");
  const mcp = async () => (await import("./mcp.js")).mcp;
  return loadFile(file instanceof URL ? fileURLToPath(file) : file, options, { mcp, skills });
}
