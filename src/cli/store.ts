import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { JOURNAL_FILE } from "../journal/sqlite/store.js";
import { open } from "../runtime/open.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Config } from "./config.js";
import { warn } from "./terminal.js";

/** Opens the store to read or steer, executing nothing. A store that does not exist is read as empty, and is not made. */
export async function withStore<T>(config: Config, use: (runtime: Runtime) => Promise<T>): Promise<T> {
  const { store, words } = config;
  const isFile = existsSync(store) && !statSync(store).isDirectory();
  const missing = !isFile && !store.includes("://") && !existsSync(join(store, JOURNAL_FILE));
  if (missing && !config.quiet) warn(words.noStore(store));
  const runtime = await open({ store, paused: true, dryRun: config.dryRun || missing });
  try {
    return await use(runtime);
  } finally {
    await runtime.close();
  }
}
