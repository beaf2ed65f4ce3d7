import { chmodSync, lstatSync, readdirSync, rmSync, type Stats } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { entryOf } from "./content.js";
import { isGitFolder } from "./git.js";
import { type Entry, FOLDER } from "./manifest.js";
import type { Snapshot } from "./snapshot.js";

/** Gives a function to await between pieces of synchronous work, so that other runs get their turn. */
export function pacer(signal: AbortSignal): () => Promise<void> | undefined {
  let since = performance.now();
  return () => {
    signal.throwIfAborted();
    if (performance.now() - since < 20) return undefined;
    return nextTurn().then(() => {
      since = performance.now();
    });
  };
}

/** Remembers what files hold, by what `lstat` says of them. No program can set `ctime`, so no change goes unseen. */
export class Hashes {
  readonly #known = new Map<string, { stamp: string; entry: Entry }>();

  entry(path: string, { ino, size, mode, mtimeMs, ctimeMs }: Stats, compute: () => Entry): Entry {
    const stamp = `${ino} ${size} ${mode} ${mtimeMs} ${ctimeMs}`;
    const known = this.#known.get(path);
    if (known?.stamp === stamp) return known.entry;
    // A second change within one tick of the file system's clock would leave the same stamp.
    const settled = Date.now() - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : 50);
    const entry = compute();
    if (settled) this.#known.set(path, { stamp, entry });
    return entry;
  }
}

export interface ScanOptions {
  /**
   * `own`: ignored paths are left out. `copy`: only borrowed paths are, and anything else that the snapshot lacks is
   * listed unread. `user`: as `own`, in a folder that must not be changed.
   */
  as: "own" | "copy" | "user";
  hashes?: Hashes;
  signal: AbortSignal;
}

const UNREAD: Entry = { kind: "file", mode: 0, hash: "" };

/** What a command has locked is opened again, and what is neither file, link nor folder is removed. */
function tidy(file: string, stats: Stats): boolean {
  const needs = stats.isDirectory() ? 0o700 : stats.isFile() ? 0o400 : stats.isSymbolicLink() ? 0 : undefined;
  if (needs === undefined) rmSync(file, { force: true });
  else if ((stats.mode & needs) !== needs) chmodSync(file, (stats.mode & 0o777) | needs);
  else return false;
  return true;
}

function list(folder: string, inner: string, as: ScanOptions["as"]): [string, Stats][] {
  return readdirSync(`${folder}/${inner}`).flatMap((name): [string, Stats][] => {
    if (isGitFolder(name) && (as !== "copy" || (inner === "" && name === ".git"))) return [];
    const path = inner ? `${inner}/${name}` : name;
    const look = (): Stats | undefined => lstatSync(`${folder}/${path}`, { throwIfNoEntry: false });
    let stats = look();
    if (stats && as !== "user" && tidy(`${folder}/${path}`, stats)) stats = look();
    return stats && (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()) ? [[path, stats]] : [];
  });
}

/** What a folder holds now. It follows no link, and goes level by level so that it never enters an ignored folder. */
export async function scan(folder: string, snapshot: Snapshot, options: ScanOptions): Promise<Map<string, Entry>> {
  const { as, hashes = new Hashes(), signal } = options;
  const pace = pacer(signal);
  const found = new Map<string, Entry>();
  if (as !== "user") tidy(folder, lstatSync(folder));
  for (let level = [""]; level.length > 0; ) {
    const seen: [string, Stats][] = [];
    for (const inner of level) {
      for (const each of list(folder, inner, as)) seen.push(each);
      await pace();
    }
    const strangers = seen.flatMap(([path]) => (snapshot.files.has(path) ? [] : [path]));
    const ignored = as === "copy" ? new Set(snapshot.origin.borrowed) : await snapshot.ignored(folder, strangers);
    level = [];
    for (const [path, stats] of seen) {
      if (ignored.has(path)) continue;
      if (as === "copy" && !snapshot.files.has(path)) found.set(path, UNREAD);
      else if (!stats.isDirectory())
        found.set(
          path,
          hashes.entry(path, stats, () => entryOf(folder, path, stats, snapshot)),
        );
      else {
        found.set(path, FOLDER);
        level.push(path);
      }
      const turn = pace();
      if (turn) await turn;
    }
  }
  return found;
}
