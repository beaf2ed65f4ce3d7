import { writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { open, task } from "loopwright";
import { expect, test } from "vitest";
import { GroupCommit } from "../../src/journal/sqlite/group-commit.js";
import { tryLock } from "../../src/journal/sqlite/lock.js";
import { MIGRATIONS, migrate } from "../../src/journal/sqlite/migrations.js";
import { openSqliteStore } from "../../src/journal/sqlite/store.js";
import { runOnce, scratch } from "../support/rig.js";
import { storeSuite } from "./store-suite.js";

storeSuite("SQLite", () => {
  const folder = scratch();
  return () => openSqliteStore(folder);
});

const echo = task({ name: "echo", run: (input) => input });

test("a migration keeps what was stored, and one that fails changes nothing", async () => {
  const { runtime, store } = await runOnce(echo, "kept");
  await runtime.close();
  const db = new Sqlite(join(store, "journal.db"));
  expect(() => migrate(db, "id", [...MIGRATIONS, "CREATE TABLE more (x); SYNTAX ERROR"])).toThrow();
  expect(db.pragma("user_version", { simple: true })).toBe(MIGRATIONS.length);
  migrate(db, "id", [...MIGRATIONS, "CREATE TABLE more (x)"]);
  expect(db.prepare("SELECT id, status FROM runs").all()).toEqual([{ id: "run", status: "done" }]);
  expect(db.pragma("journal_mode", { simple: true })).toBe("wal");
  db.close();
  await expect(open({ store })).rejects.toMatchObject({ code: "STORE_TOO_NEW" });
});

test("refuses a file that is not a journal, and leaves it alone", async () => {
  const [foreign, garbage] = [scratch(), scratch()];
  new Sqlite(join(foreign, "journal.db")).exec("CREATE TABLE theirs (x)").close();
  writeFileSync(join(garbage, "journal.db"), "not a database, but long enough to be read as one".repeat(10));
  await expect(open({ store: foreign })).rejects.toMatchObject({ code: "NOT_A_STORE" });
  await expect(open({ store: garbage })).rejects.toThrow(/Cannot open the store.*not a database/);
});

test("stores a large payload once, compressed, however often it is recorded", async () => {
  const large = task({
    name: "large",
    async run(_, ctx) {
      for (let index = 0; index < 5; index++) await ctx.step(`s${index}`, () => "x".repeat(100_000));
    },
  });
  const { store } = await runOnce(large);
  const db = new Sqlite(join(store, "journal.db"));
  const { blobs, bytes } = db.prepare("SELECT count(*) AS blobs, sum(length(gzip)) AS bytes FROM blobs").get();
  db.close();
  expect(blobs).toBe(1);
  expect(bytes).toBeLessThan(2000);
});

test("puts the writes of one moment into one commit, synced if any of them asks", async () => {
  const statements = [];
  const db = new Sqlite(join(scratch(), "group.db"), { verbose: (sql) => statements.push(sql) });
  const group = new GroupCommit(db, 1000);
  await Promise.all([false, true, false].map((sync) => group.write(sync, () => {})));
  db.close();
  expect(statements).toEqual(["PRAGMA synchronous = FULL", "BEGIN IMMEDIATE", "COMMIT"]);
});

test("a write outlasts a full disk, and gives a clear error if it stays full", async () => {
  const db = new Sqlite(join(scratch(), "full.db"));
  db.exec("CREATE TABLE t (x)").pragma("max_page_count = 2");
  const insert = () => db.prepare("INSERT INTO t VALUES (zeroblob(100000))").run().changes;
  await expect(new GroupCommit(db, 20).write(true, insert)).rejects.toThrow(/disk is full.*Free some disk space/);
  const writing = new GroupCommit(db, 30_000).write(true, insert);
  setTimeout(() => db.pragma("max_page_count = 1000"), 50);
  expect(await writing).toBe(1);
  expect(db.prepare("SELECT count(*) FROM t").pluck().get()).toBe(1);
  db.close();
});

test("a lock has one holder at a time", () => {
  const folder = scratch();
  const release = tryLock(folder, "job");
  expect(tryLock(folder, "job")).toBeUndefined();
  release();
  const again = tryLock(folder, "job");
  expect(again).toBeTypeOf("function");
  again();
});
