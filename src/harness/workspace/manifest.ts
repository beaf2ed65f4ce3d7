/**
 * One thing in a workspace. `hash` is the SHA-256 of content in the store, or `git:` and the id of a blob in the
 * repository. A link's content is its target, and a folder has none.
 */
export interface Entry {
  kind: "file" | "link" | "folder";
  mode: number;
  hash: string;
}

/** By path from the workspace's top, with `/` between the parts. Each entry's folder is listed too. */
export type Manifest = ReadonlyMap<string, Entry>;

export const FOLDER: Entry = { kind: "folder", mode: 0o755, hash: "" };
export const IN_GIT = "git:";

const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const isInside = (path: string, outer: string): boolean =>
  path === outer || path.startsWith(outer.endsWith("/") ? outer : `${outer}/`);
export const isExecutable = ({ mode }: Entry): boolean => (mode & 0o100) !== 0;

/** The folders around a path, outermost first. */
export function foldersAround(path: string): string[] {
  const parent = parentOf(path);
  return parent === "" ? [] : [...foldersAround(parent), parent];
}

function pathsWhere(a: Manifest, b: Manifest, differ: (x?: Entry, y?: Entry) => boolean): string[] {
  const paths: string[] = [];
  for (const [path, entry] of a) if (differ(entry, b.get(path))) paths.push(path);
  for (const [path, entry] of b) if (!a.has(path) && differ(undefined, entry)) paths.push(path);
  return paths.sort();
}

/** Every path at which two manifests differ, each folder before what is in it. */
export function differences(a: Manifest, b: Manifest): string[] {
  return pathsWhere(a, b, (x, y) => x?.kind !== y?.kind || x?.hash !== y?.hash || x?.mode !== y?.mode);
}

/** The entry, unless it is a folder. */
export const leaf = (entry: Entry | undefined): Entry | undefined => (entry?.kind === "folder" ? undefined : entry);

/** The differences that git would show: no folders, and of a mode only whether it executes. */
export function changedFiles(a: Manifest, b: Manifest): string[] {
  const view = (entry?: Entry): string | undefined =>
    entry && leaf(entry) && `${entry.kind} ${entry.hash} ${isExecutable(entry)}`;
  return pathsWhere(a, b, (x, y) => x !== y && view(x) !== view(y));
}

export type Change = [path: string, entry: Entry | null];

/** A copy with these entries put in or taken out. Folders are added around new entries, and orphans are dropped. */
export function withChanges(manifest: Manifest, changes: readonly Change[]): Manifest {
  const next = new Map(manifest);
  for (const [path, entry] of changes) if (!entry) next.delete(path);
  for (const [path, entry] of changes) {
    if (!entry) continue;
    for (const folder of foldersAround(path)) next.set(folder, FOLDER);
    next.set(path, entry);
  }
  if (changes.every(([path]) => manifest.get(path)?.kind !== "folder")) return next;
  const isOrphan = (path: string): boolean => foldersAround(path).some((each) => next.get(each)?.kind !== "folder");
  return new Map([...next].filter(([path]) => !isOrphan(path)));
}
