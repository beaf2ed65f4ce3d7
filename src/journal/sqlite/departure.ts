import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import Sqlite, { type Database } from "better-sqlite3";
import { codeOf, LoopwrightError, messageOf } from "../errors.js";
import { JOURNAL_FILE } from "./backup.js";
import { lockFile, tryLockFile } from "./lock.js";
import { type Moved, migrate, movedOf } from "./migrations.js";

/** An embedded store that is being copied. Until it is released nothing executes it or writes to it. */
export interface Departure {
  readonly id: string;
  readonly db: Database;
  /** As it was found. */
  readonly moved: Moved | undefined;
  /** Shuts the store for good, on disk; or with nothing, opens it again. */
  mark(moved: Moved | undefined): void;
  release(): void;
}

const inUse = (folder: string): LoopwrightError =>
  new LoopwrightError(
    "STORE_IN_USE",
    `${folder} is in use. Stop every loopwright run and serve on it, and copy again.`,
  );

/** Triggers stop a process that has the store open already, and so has not seen the mark. */
function mark(db: Database, moved: Moved | undefined): void {
  if (!db.inTransaction) db.exec("BEGIN IMMEDIATE");
  db.exec("DELETE FROM meta WHERE key = 'moved'");
  if (moved) db.prepare("INSERT INTO meta VALUES ('moved', ?)").run(JSON.stringify(moved));
  for (const table of ["runs", "events", "cells", "blobs"])
    for (const change of ["INSERT", "UPDATE", "DELETE"]) {
      const name = `moved_${table}_${change}`;
      const refusal = "SELECT RAISE(ABORT, 'This store was copied to PostgreSQL. Use it there.')";
      db.exec(`DROP TRIGGER IF EXISTS ${name}`);
      if (moved) db.exec(`CREATE TRIGGER ${name} BEFORE ${change} ON ${table} BEGIN ${refusal}; END`);
    }
  db.exec("COMMIT");
}

/** The lock of every task that has runs, or that any process has ever been ready to execute. */
function lockFiles(folder: string, db: Database): Set<string> {
  const locks = join(folder, "locks");
  const tasks = db.prepare<[], string>("SELECT DISTINCT task FROM runs").pluck().all();
  const made = existsSync(locks) ? readdirSync(locks).filter((name) => name.endsWith(".lock")) : [];
  return new Set([...tasks.map((task) => lockFile(folder, task)), ...made.map((name) => join(locks, name))]);
}

export function depart(folder: string): Departure {
  const file = join(folder, JOURNAL_FILE);
  if (!existsSync(file)) throw new LoopwrightError("NO_STORE", `There is no store at ${folder}.`);
  const held: (() => void)[] = [];
  const release = (): void => {
    for (const letGo of held.splice(0)) letGo();
  };
  try {
    const db = new Sqlite(file, { timeout: 2000 });
    held.push(() => db.close());
    db.pragma("synchronous = FULL");
    db.pragma("fullfsync = ON");
    if (db.prepare("SELECT 1 FROM sqlite_schema").get() === undefined)
      throw new LoopwrightError("NO_STORE", `There is no store at ${folder}.`);
    migrate(db, "");
    for (const lock of lockFiles(folder, db)) {
      const letGo = tryLockFile(lock);
      if (!letGo) throw inUse(folder);
      held.push(letGo);
    }
    db.exec("BEGIN IMMEDIATE");
    const finding = db.pragma("quick_check(1)", { simple: true });
    if (finding !== "ok") throw new LoopwrightError("STORE_DAMAGED", `${file} is damaged: ${finding}`);
    const id = db.prepare<[], string>("SELECT value FROM meta WHERE key = 'id'").pluck().get() as string;
    return { id, db, moved: movedOf(db), mark: (moved) => mark(db, moved), release };
  } catch (cause) {
    release();
    if (cause instanceof LoopwrightError) throw cause;
    if (codeOf(cause)?.startsWith("SQLITE_BUSY")) throw inUse(folder);
    const message = `Cannot take ${file}: ${messageOf(cause)}. It must be a store that can be written, to be marked as copied.`;
    throw new LoopwrightError("STORE_UNAVAILABLE", message, { cause });
  }
}
