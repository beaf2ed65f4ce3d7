import { lstatSync } from "node:fs";
import { chmod, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { hasEnded } from "../journal/events.js";
import { sha256 } from "../journal/json.js";
import type { Store } from "../journal/store.js";

const OWNER_FILE = "run";

const folderOf = (store: Store, run: string): string => join(store.workspaces, sha256(run).slice(0, 16));

/** A removal that failed may still be taking things away, so what has vanished is no error. */
async function unlock(folder: string): Promise<void> {
  await chmod(folder, 0o700).catch(() => {});
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => []))
    if (entry.isDirectory()) await unlock(join(folder, entry.name));
}

/** Removes a file or folder, even one with read-only folders inside. It follows no link. */
export async function removeAll(path: string): Promise<void> {
  try {
    await rm(path, { recursive: true, force: true });
  } catch {
    if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) await unlock(path);
    await rm(path, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** What cannot be removed now is left for a later sweep. */
export function removeRunFolder(store: Store, run: string): Promise<void> {
  return removeAll(folderOf(store, run)).catch(() => {});
}

/** Removes the folders of runs that ended while nothing executed them, such as by a cancellation. */
async function sweep(store: Store): Promise<void> {
  for (const name of await readdir(store.workspaces)) {
    const id = await readFile(join(store.workspaces, name, OWNER_FILE), "utf8").catch(() => undefined);
    const run = id === undefined ? undefined : await store.run(id);
    if (run && hasEnded(run.status)) await removeRunFolder(store, run.id);
  }
}

/** A run's own folder on this machine. It is only a cache of what the store holds, and goes when the run ends. */
export async function openRunFolder(store: Store, run: string): Promise<string> {
  const folder = folderOf(store, run);
  const isNew = await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(join(folder, OWNER_FILE), run);
  if (isNew) await sweep(store);
  return folder;
}
