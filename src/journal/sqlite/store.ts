import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import Sqlite, { type Database } from "better-sqlite3";
import { codeOf, LoopwrightError, messageOf } from "../errors.js";
import type { Store } from "../store.js";
import { backUp, copyJournal, JOURNAL_FILE } from "./backup.js";
import * as counts from "./counts.js";
import { GroupCommit } from "./group-commit.js";
import { checkNotMoved, migrate } from "./migrations.js";
import { prune } from "./prune.js";
import * as reads from "./reads.js";
import { LIMIT, Rows } from "./rows.js";
import { readHistories, readMoved, readTail } from "./tail.js";
import * as writes from "./writes.js";

export interface SqliteOptions {
  /** How long a write waits out a full disk or a held lock before it fails. Default: 30 seconds. */
  patienceMs?: number;
  /** The id of a store that does not exist yet. Default: a random one. */
  newId?: string;
}

/** The driver's binary is for one major version of Node, and is missing where install scripts were not run. */
function notOpened(file: string, error: unknown): LoopwrightError {
  const said = messageOf(error);
  if (codeOf(error) === "ERR_DLOPEN_FAILED" || said.startsWith("Could not locate the bindings file"))
    return new LoopwrightError(
      "STORE_UNAVAILABLE",
      `SQLite's driver is not built for Node.js ${process.versions.node}. Where Loopwright is installed, run: npm rebuild better-sqlite3`,
    );
  const message = `Cannot open the store ${file}: ${said}. Check the path and its permissions.`;
  return new LoopwrightError("STORE_UNAVAILABLE", message, { cause: error });
}

async function connect(folder: string, newId: string, patienceMs: number): Promise<Database> {
  const file = join(folder, JOURNAL_FILE);
  for (const began = performance.now(); ; await delay(10 + Math.random() * 40)) {
    let db: Database | undefined;
    try {
      // A store is often made inside a git checkout, where it must not show up as a change.
      if (mkdirSync(folder, { recursive: true, mode: 0o700 })) writeFileSync(join(folder, ".gitignore"), "*\n");
      // Waiting inside SQLite blocks the event loop, so it is brief, and longer waits are ours.
      db = new Sqlite(file, { timeout: 100 });
      db.pragma("synchronous = FULL");
      // On macOS a plain fsync stops at the drive's cache. Elsewhere this does nothing.
      db.pragma("fullfsync = ON");
      // The log keeps its usual 4 MB, since a sync that makes it longer takes twice as long as one that writes over it.
      // A long read, such as a backup, lets it grow past that. It is cut back afterwards.
      db.pragma(`journal_size_limit = ${64 * 2 ** 20}`);
      migrate(db, newId);
      checkNotMoved(db);
      return db;
    } catch (error) {
      db?.close();
      if (error instanceof LoopwrightError) throw error;
      if (codeOf(error)?.startsWith("SQLITE_BUSY") && performance.now() - began < patienceMs) continue;
      throw notOpened(file, error);
    }
  }
}

/** Opens the embedded store in a folder, creating or migrating it as needed. */
export async function openSqliteStore(folder: string, options: SqliteOptions = {}): Promise<Store> {
  const { patienceMs = 30_000, newId = randomUUID() } = options;
  const db = await connect(folder, newId, patienceMs);
  const rows = new Rows(db);
  const group = new GroupCommit(db, patienceMs);
  return {
    id: (rows.get("SELECT value FROM meta WHERE key = 'id'") as { value: string }).value,
    workspaces: join(folder, "workspaces"),

    create: (run, event, dedupe) => group.write(true, () => writes.create(rows, run, event, dedupe)),
    claim: (run, now) => group.write(false, () => writes.claim(rows, run, now)),
    async append(fence, batch, sync) {
      const appended = await group.write(sync, () => writes.append(rows, fence, batch));
      if (appended) return appended;
      throw new LoopwrightError("FENCED", `Run ${fence.run} has moved on from epoch ${fence.epoch}.`);
    },
    deliver: (run, event, dedupe) => group.write(true, () => writes.deliver(rows, run, event, dedupe)),
    wake: (task, reasons, now) =>
      group.write(false, () => {
        const query = `UPDATE runs INDEXED BY runs_by_reason SET wake_at = ?
          WHERE task = ? AND reason = ? AND status IN ('waiting', 'escalated')`;
        for (const reason of reasons) rows.run(query, now, task, reason);
      }),

    upcoming: async (task, until, limit) =>
      rows.all(
        `SELECT id, wake_at AS wakeAt, wake_for AS wakeFor FROM runs INDEXED BY runs_due
         WHERE task = ? AND wake_at <= ? ORDER BY wake_at ${LIMIT}`,
        [task, until, limit],
      ),
    run: async (id) => reads.readRun(rows, id),
    runs: async (filter) => reads.readRuns(rows, filter),
    async events(id, after, limit) {
      const run = reads.readNumber(rows, id);
      return run === undefined ? [] : reads.readEvents(rows, run, after, limit);
    },
    request: async (id) => reads.readRequest(rows, id),
    requests: async (filter) => reads.readOpenRequests(rows, filter),
    requestCounts: async () => counts.readRequestCounts(rows),
    tally: async (task) => counts.readTally(rows, task),
    backlog: async (task, now) => counts.readBacklog(rows, task, now),
    trend: async (filter) => counts.readTrend(rows, filter),
    tail: async (cursor, limit) => readTail(rows, cursor, limit),
    moved: async (since) => readMoved(rows, since),
    histories: async (runs) => readHistories(rows, runs),

    cell: async (space, key) => reads.readCell(rows, space, key),
    cells: async (space, prefix, page) => reads.readCells(rows, space, prefix, page),
    setCells: (space, changes) => group.write(true, () => writes.setCells(rows, space, changes)),

    putBlob: (bytes) => group.write(true, () => rows.putBlob(bytes)),
    blob: async (hash) => rows.blob(hash),

    prune: (before, now, task) => prune(rows, group, before, now, task),
    async backup(to) {
      await group.idle();
      await backUp(to, (draft) => copyJournal(folder, draft));
    },
    async check() {
      const findings = rows.lists("PRAGMA quick_check(5)").map(([finding]) => String(finding));
      return findings.filter((finding) => finding !== "ok");
    },
    async close() {
      await group.idle();
      db.close();
    },
  };
}
