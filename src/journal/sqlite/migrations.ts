import type { Database } from "better-sqlite3";
import { LoopwrightError } from "../errors.js";

/** "LWJ1": tells a journal from any other SQLite file. */
const APPLICATION_ID = 0x4c574a31;

/** Entry n takes a store from format n to n + 1. A released entry never changes. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;

  CREATE TABLE runs (
    no INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    task TEXT NOT NULL,
    status TEXT NOT NULL,
    reason TEXT,
    detail TEXT,
    error TEXT,
    epoch INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    lap_seq INTEGER NOT NULL,
    result_seq INTEGER,
    wake_at INTEGER,
    wake_for TEXT,
    reopen_on TEXT,
    undone TEXT,
    pruned INTEGER NOT NULL DEFAULT 0,
    rounds INTEGER NOT NULL,
    escalations INTEGER NOT NULL DEFAULT 0,
    turns INTEGER NOT NULL,
    tokens INTEGER NOT NULL,
    micro_usd INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX runs_due ON runs (task, wake_at) WHERE wake_at IS NOT NULL;
  CREATE INDEX runs_by_task ON runs (task);
  CREATE INDEX runs_by_status ON runs (status);
  CREATE INDEX runs_by_reason ON runs (task, reason) WHERE reason IS NOT NULL;
  CREATE INDEX runs_by_start ON runs (created_at);
  CREATE INDEX runs_by_end ON runs (updated_at)
    WHERE status = 'done' OR status = 'rejected' OR status = 'cancelled' OR status = 'failed';

  CREATE TABLE search (run INTEGER PRIMARY KEY, text TEXT NOT NULL) STRICT;

  CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    format INTEGER NOT NULL,
    type TEXT NOT NULL,
    path TEXT NOT NULL,
    at INTEGER NOT NULL,
    data TEXT NOT NULL,
    payload TEXT,
    blob TEXT,
    UNIQUE (run, seq)
  ) STRICT;

  CREATE TABLE requests (
    no INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    run INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    opened_at INTEGER NOT NULL,
    opened_seq INTEGER NOT NULL,
    closed_seq INTEGER
  ) STRICT;
  CREATE INDEX requests_open ON requests (priority) WHERE closed_seq IS NULL;
  CREATE INDEX requests_new ON requests (opened_at) WHERE closed_seq IS NULL;
  CREATE INDEX requests_by_run ON requests (run, closed_seq);

  CREATE TABLE deliveries (run INTEGER NOT NULL, key TEXT NOT NULL, PRIMARY KEY (run, key)) STRICT, WITHOUT ROWID;

  CREATE TABLE cells (
    space TEXT NOT NULL,
    key TEXT NOT NULL,
    version INTEGER NOT NULL,
    payload TEXT,
    blob TEXT,
    UNIQUE (space, key)
  ) STRICT;
  CREATE INDEX cells_set ON cells (space, key) WHERE payload IS NOT NULL OR blob IS NOT NULL;

  CREATE TABLE blobs (hash TEXT PRIMARY KEY, put_at INTEGER NOT NULL, gzip BLOB NOT NULL) STRICT;
  `,
];

function formatOf(db: Database, newest: number): number {
  const { format, application, tables } = db
    .prepare(
      `SELECT user_version AS format, application_id AS application, (SELECT count(*) FROM sqlite_schema) AS tables
       FROM pragma_user_version, pragma_application_id`,
    )
    .get() as { format: number; application: number; tables: number };
  if (tables > 0 && application !== APPLICATION_ID) {
    throw new LoopwrightError("NOT_A_STORE", `${db.name} belongs to another program. Choose another store folder.`);
  }
  if (format > newest) {
    throw new LoopwrightError(
      "STORE_TOO_NEW",
      `${db.name} has format ${format}, and this Loopwright reads up to ${newest}. Upgrade Loopwright.`,
    );
  }
  return format;
}

/** Brings a store to the newest format in one transaction. Safe when several processes start at once. */
export function migrate(db: Database, newId: string, migrations: readonly string[] = MIGRATIONS): void {
  const current = formatOf(db, migrations.length) === migrations.length;
  db.pragma("journal_mode = WAL");
  if (current) return;
  db.transaction(() => {
    for (const migration of migrations.slice(formatOf(db, migrations.length))) db.exec(migration);
    db.prepare("INSERT OR IGNORE INTO meta VALUES ('id', ?)").run(newId);
    db.pragma(`application_id = ${APPLICATION_ID}`);
    db.pragma(`user_version = ${migrations.length}`);
  }).immediate();
}

/** The mark of a store that was copied to PostgreSQL. */
export interface Moved {
  /** The URL without its password. */
  to: string;
  /** Names the copy. The target has it too, once the copy is committed. */
  copy: string;
  /** Whether that commit is known to have happened. */
  done: boolean;
}

export function movedOf(db: Database): Moved | undefined {
  const value = db.prepare<[], string>("SELECT value FROM meta WHERE key = 'moved'").pluck().get();
  return value === undefined ? undefined : (JSON.parse(value) as Moved);
}

export function checkNotMoved(db: Database): void {
  const moved = movedOf(db);
  if (!moved) return;
  throw new LoopwrightError(
    "STORE_MOVED",
    moved.done
      ? `This store was copied to ${moved.to}, and executing both would repeat effects. Give that URL as --store.`
      : `A copy of this store to ${moved.to} was cut short, and may have arrived. Run the same copy again to finish it.`,
  );
}
