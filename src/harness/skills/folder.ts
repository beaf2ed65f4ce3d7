import { type Dirent, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { ToolFailure } from "../tool-contract.js";

/** Turns a file's bytes into text, or throws. */
export type Decode = (bytes: Uint8Array) => string;

export const isManifest = (name: string): boolean => name.toLowerCase() === "skill.md";

const MAX_BYTES = 2 ** 20;
const MAX_DEPTH = 4;
const MAX_FOLDERS = 2000;
const MAX_FILES = 500;

const isSkipped = (name: string): boolean => name.startsWith(".") || name === "node_modules" || name === "__pycache__";

function entriesOf(folder: string): Dirent[] {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !isSkipped(name));
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export interface Place {
  path: string;
  /** What is at the top of it, or why it could not be listed. */
  names: string[] | Error;
}

function leadsToFolder(link: string): boolean {
  try {
    return statSync(link).isDirectory();
  } catch {
    return false;
  }
}

/** The skills at or under a folder, shallowest first. Links are followed, since installers link skills into place. */
export function findSkills(root: string): Place[] {
  const places: Place[] = [];
  const queue = [{ path: root, depth: 0 }];
  const met = new Set<string>();
  for (const { path, depth } of queue) {
    try {
      const entries = entriesOf(path);
      const real = realpathSync.native(path);
      if (met.size === met.add(real).size) continue;
      const names = entries.map(({ name }) => name);
      if (names.some(isManifest)) places.push({ path, names });
      else if (depth < MAX_DEPTH) {
        const inner = entries.filter(
          (entry) => entry.isDirectory() || (entry.isSymbolicLink() && leadsToFolder(join(path, entry.name))),
        );
        queue.push(
          ...inner.slice(0, MAX_FOLDERS + 1).map(({ name }) => ({ path: join(path, name), depth: depth + 1 })),
        );
      }
      if (met.size > MAX_FOLDERS)
        return [...places, { path: root, names: new Error(`The search stopped after ${MAX_FOLDERS} folders.`) }];
    } catch (error) {
      places.push({ path, names: error as Error });
    }
  }
  return places;
}

/** The files in a skill's folder, shallowest first, with `/` between their parts. */
export function filesIn(folder: string): string[] {
  const files: string[] = [];
  const queue = [""];
  for (const inner of queue) {
    try {
      for (const entry of entriesOf(join(folder, inner)))
        (entry.isDirectory() ? queue : files).push(inner ? `${inner}/${entry.name}` : entry.name);
    } catch {
      // It has just been removed, or may not be read.
    }
    if (files.length + queue.length > MAX_FILES) break;
  }
  return files.slice(0, MAX_FILES);
}

export function readBounded(file: string, name: string): Buffer {
  const stats = statSync(file);
  if (!stats.isFile()) throw new Error(`${name} is not a file.`);
  if (stats.size > MAX_BYTES) throw new Error(`${name} is over 1 MB.`);
  return readFileSync(file);
}

function isInside(folder: string, file: string): boolean {
  const path = relative(folder, file);
  // ".." begins with a dot too.
  return !isAbsolute(path) && !path.split(sep).some((part) => part.startsWith("."));
}

/** Where a path that a model gave really is. Neither it nor a link may leave the folder, or reach a hidden file. */
export function locate(folder: string, path: string): string {
  const refusal = new ToolFailure(`"${path}" is not among the skill's own files.`, { code: "FORBIDDEN" });
  const file = resolve(folder, path.replaceAll("\\", "/"));
  if (!isInside(folder, file)) throw refusal;
  let real: [folder: string, file: string];
  try {
    real = [realpathSync.native(folder), realpathSync.native(file)];
  } catch {
    const files = filesIn(folder).slice(0, 50).join(", ");
    throw new ToolFailure(`The skill has no file "${path}". It has: ${files}.`, { code: "NOT_FOUND" });
  }
  if (!isInside(...real)) throw refusal;
  return real[1];
}
