import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import Sqlite from "better-sqlite3";
import { LoopwrightError, messageOf } from "../errors.js";

export const JOURNAL_FILE = "journal.db";

/** Copies the journal in one folder into another, consistently, even while it is being written. */
export function copyJournal(from: string, to: string): void {
  const db = new Sqlite(join(from, JOURNAL_FILE), { fileMustExist: true });
  try {
    db.prepare("VACUUM INTO ?").run(join(to, JOURNAL_FILE));
  } finally {
    db.close();
  }
}

function sync(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

function verify(file: string): void {
  const db = new Sqlite(file, { readonly: true });
  try {
    const finding = db.pragma("quick_check(1)", { simple: true });
    if (finding !== "ok") throw new Error(`The copy is damaged: ${finding}`);
  } finally {
    db.close();
  }
}

export function checkVacant(folder: string): void {
  if (existsSync(folder) && !(statSync(folder).isDirectory() && readdirSync(folder).length === 0))
    throw new LoopwrightError(
      "INVALID_OPTION",
      `${folder} exists, and a backup overwrites nothing. Give a new folder.`,
    );
}

/** Makes a new folder that is a store of its own. It appears whole, checked and on disk, or not at all. */
export async function backUp(to: string, copyInto: (folder: string) => void | Promise<void>): Promise<void> {
  checkVacant(to);
  const folder = resolve(to);
  let draft: string | undefined;
  try {
    mkdirSync(dirname(folder), { recursive: true });
    draft = mkdtempSync(join(dirname(folder), `.${basename(folder)}.part-`));
    writeFileSync(join(draft, ".gitignore"), "*\n");
    await copyInto(draft);
    verify(join(draft, JOURNAL_FILE));
    // Windows syncs neither a folder nor a file that is open for reading.
    if (process.platform !== "win32") for (const path of [join(draft, JOURNAL_FILE), draft]) sync(path);
    renameSync(draft, folder);
    if (process.platform !== "win32") sync(dirname(folder));
  } catch (cause) {
    if (draft) rmSync(draft, { recursive: true, force: true });
    throw new LoopwrightError(
      "BACKUP_FAILED",
      `Cannot back up to ${to}: ${messageOf(cause)}. The store is unchanged.`,
      { cause },
    );
  }
}
