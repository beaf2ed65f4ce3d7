import type { Runtime } from "../runtime/runtime.js";
import type { Role } from "../server/roles.js";
import { addToken, removeToken, storedHolders } from "../server/tokens.js";
import type { Config } from "./config.js";
import { openFor } from "./store.js";
import { print, printJson, table, timeOf, warn } from "./terminal.js";
import { EXIT } from "./usage.js";

export async function list(runtime: Runtime, { json, words }: Config): Promise<number> {
  const holders = await storedHolders(runtime);
  if (json) for (const holder of holders) printJson(holder);
  else print(table(holders.map(({ name, role, createdAt }) => [name, role, timeOf(createdAt)])) || words.noTokens);
  return EXIT.ok;
}

/** The token alone goes to standard output, so that a script can take it. */
export async function add(name: string, role: Role, config: Config): Promise<number> {
  const runtime = await openFor(config);
  const token = await addToken(runtime, { name, role }).finally(() => runtime.close());
  if (config.dryRun) warn(config.words.dryRun);
  else if (config.json) printJson({ name, role, token });
  else print(token);
  if (!config.dryRun && !config.json && !config.quiet) warn(config.words.tokenAdded(name));
  return EXIT.ok;
}

export async function remove(runtime: Runtime, config: Config, name: string): Promise<number> {
  await removeToken(runtime, name);
  if (config.json) printJson({ name, action: "remove" });
  else if (!config.quiet) print(config.dryRun ? config.words.dryRun : config.words.tokenRemoved(name));
  return EXIT.ok;
}
