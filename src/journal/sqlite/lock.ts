import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import Sqlite from "better-sqlite3";
import { codeOf } from "../errors.js";
import { sha256 } from "../json.js";

export const lockFile = (folder: string, name: string): string =>
  join(folder, "locks", `${sha256(name).slice(0, 24)}.lock`);

/**
 * Takes a named lock, and gives the function that releases it, or undefined if someone else holds it. It is an open
 * transaction on an empty side file, so the operating system releases it when the process dies, however it dies.
 */
export function tryLock(folder: string, name: string): (() => void) | undefined {
  return tryLockFile(lockFile(folder, name));
}

export function tryLockFile(file: string): (() => void) | undefined {
  mkdirSync(dirname(file), { recursive: true });
  const db = new Sqlite(file, { timeout: 0 });
  try {
    db.pragma("journal_mode = MEMORY");
    db.exec("BEGIN EXCLUSIVE");
    return () => db.close();
  } catch (error) {
    db.close();
    if (codeOf(error)?.startsWith("SQLITE_BUSY")) return undefined;
    throw error;
  }
}
