import { existsSync } from "node:fs";
import { join } from "node:path";
import { shownStore } from "../journal/address.js";
import { LoopwrightError } from "../journal/errors.js";
import { KEY_FILE } from "../journal/key-file.js";
import { checkVacant } from "../journal/sqlite/backup.js";
import { type Duration, positiveMs } from "../runtime/definition.js";
import type { Config } from "./config.js";
import { tasksIn } from "./inspect.js";
import { isMissing, withStore } from "./store.js";
import { print, printJson, warn } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";

export function tell({ json, quiet, dryRun, words }: Config, line: object, text: string): number {
  if (json) printJson(line);
  else if (!quiet) print(text);
  if (dryRun && !quiet) warn(words.dryRun);
  return EXIT.ok;
}

export async function backup(folder: string, config: Config): Promise<number> {
  const { words, dryRun, quiet } = config;
  const store = shownStore(config.store);
  // A nightly job with a wrong path must not go on making empty backups.
  if (await isMissing(config.store)) throw new LoopwrightError("NO_STORE", words.noStore(store));
  if (dryRun) checkVacant(folder);
  else await withStore(config, (runtime) => runtime.backup(folder));
  const key = join(store, KEY_FILE);
  if (existsSync(key) && !quiet) warn(words.keyLeftOut(key));
  return tell(config, { store, backup: folder }, words.backedUp(store, folder));
}

export async function prune(
  { olderThan, task }: { olderThan: Duration; task?: string },
  config: Config,
): Promise<number> {
  positiveMs(olderThan, "--older-than");
  const pruned = await withStore(config, async (runtime) => {
    const tasks = task === undefined ? [] : await tasksIn(runtime);
    if (task !== undefined && !tasks.includes(task))
      throw usageError(`The store has no runs of "${task}". It has: ${tasks.join(", ") || "none"}.`);
    return runtime.prune({ olderThan, task });
  });
  return tell(config, pruned, config.words.pruned(pruned.runs, pruned.events, pruned.files));
}
