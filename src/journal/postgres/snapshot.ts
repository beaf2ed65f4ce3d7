import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { JOURNAL_FILE } from "../sqlite/backup.js";
import { migrate } from "../sqlite/migrations.js";
import { type Blobs, SNAPSHOT_LOCK } from "./blobs.js";
import type { Database, Session } from "./database.js";
import { pages } from "./pages.js";

/** The tables that are the same in both stores, apart from `meta` and `blobs`. */
export const TABLES = ["runs", "search", "events", "requests", "deliveries", "cells"] as const;

const PAGE = 500;

async function copyTable(session: Session, copy: Sqlite.Database, table: string): Promise<void> {
  const all = copy.prepare<[string], string>("SELECT name FROM pragma_table_info(?)").pluck().all(table);
  const columns = all.filter((column) => table !== "events" || column !== "id");
  const insert = copy.prepare(`INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => "?").join()})`);
  await session.search(`DECLARE copied NO SCROLL CURSOR FOR SELECT ${columns.join()} FROM ${table}`);
  for (let full = true; full; ) {
    const page = await session.lists(`FETCH ${PAGE} FROM copied`);
    for (const row of page) insert.run(row);
    full = page.length === PAGE;
  }
  await session.search("CLOSE copied");
}

/** Writes the store, as it stands at one moment, into a folder as an embedded store. It changes nothing in PostgreSQL. */
export function snapshot(db: Database, blobs: Blobs, folder: string): Promise<void> {
  return db.apart(async (session) => {
    await blobs.open(session);
    await session.search(`SELECT pg_advisory_lock_shared(${SNAPSHOT_LOCK})`);
    await session.search(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_seqscan = on;
      SET LOCAL idle_in_transaction_session_timeout = '10min'`);
    const [[id]] = (await session.lists("SELECT value FROM meta WHERE key = 'id'")) as [[string]];
    const copy = new Sqlite(join(folder, JOURNAL_FILE));
    try {
      migrate(copy, id);
      copy.exec("PRAGMA journal_mode = MEMORY; BEGIN");
      for (const table of TABLES) await copyTable(session, copy, table);
      const insert = copy.prepare("INSERT INTO blobs VALUES (?, ?, ?)");
      for await (const page of pages(session, "blobs", ["hash"], ["put_at"]))
        for (const [hash, putAt] of page) insert.run(hash, putAt, await blobs.packed(session, hash as string));
      copy.exec("COMMIT");
    } finally {
      copy.close();
    }
  });
}
