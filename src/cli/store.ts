import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { isAddress, isPostgres, shownStore } from "../journal/address.js";
import { allSecrets, type SecretOptions } from "../journal/secrets.js";
import { JOURNAL_FILE } from "../journal/sqlite/backup.js";
import type { AnyTask } from "../runtime/context.js";
import { open } from "../runtime/open.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Config } from "./config.js";
import { warn } from "./terminal.js";

/** Opens the store as the flags and the config file say. Nothing executes until the command asks. */
export function openFor(config: Config, tasks: readonly AnyTask[] = [], own: SecretOptions = {}): Promise<Runtime> {
  const { store, concurrency, dryRun, policy } = config;
  const secrets = allSecrets([policy.secrets, own]);
  return open({ store, concurrency, dryRun, tasks, paused: true, ...policy, secrets });
}

export async function isMissing(store: string): Promise<boolean> {
  if (isPostgres(store)) return !(await (await import("../journal/postgres/store.js")).visit(store, async () => true));
  const isFile = existsSync(store) && !statSync(store).isDirectory();
  return !isFile && !isAddress(store) && !existsSync(join(store, JOURNAL_FILE));
}

/** Opens the store to read or steer. A store that does not exist is read as empty, and is not made. */
export async function withStore<T>(config: Config, use: (runtime: Runtime) => Promise<T>): Promise<T> {
  const missing = await isMissing(config.store);
  if (missing && !config.quiet) warn(config.words.noStore(shownStore(config.store)));
  const runtime = await openFor({ ...config, dryRun: config.dryRun || missing });
  try {
    return await use(runtime);
  } finally {
    await runtime.close();
  }
}
