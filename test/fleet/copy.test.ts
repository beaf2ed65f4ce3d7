import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import fc from "fast-check";
import { open, task } from "loopwright";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { BucketBlobs } from "../../src/journal/postgres/bucket-blobs.js";
import { copyStore } from "../../src/journal/postgres/copy.js";
import { TABLES } from "../../src/journal/postgres/snapshot.js";
import { openPostgresStore } from "../../src/journal/postgres/store.js";
import { openSqliteStore } from "../../src/journal/sqlite/store.js";
import { desk, sample, until } from "../support/command.js";
import { testGateway } from "../support/gateway.js";
import { PASSWORD, sql, testPostgres } from "../support/postgres.js";
import { payments, rig, scratch } from "../support/rig.js";
import { testS3 } from "../support/seaweed.js";
import { serving } from "../support/service.js";

const [postgres, s3] = [testPostgres(), testS3()];
const REFUNDS = ["run", "refunds", sample("orders.csv"), "--today", "2026-06-16", "--json"];
const created = (payload) => ({ type: "run.created", task: "t", path: "", at: 1, payload }) as const;
const runsIn = async (url: string) => (await sql(url, "SELECT FROM loopwright.runs")).length;

async function closing<T extends { close(): unknown }>(opening: Promise<T>) {
  const opened = await opening;
  onTestFinished(async () => void (await opened.close()));
  return opened;
}

function edit(folder: string, statement: string, ...values: unknown[]) {
  const db = new Sqlite(join(folder, "journal.db"));
  db.prepare(statement).run(...values);
  db.close();
}

/** A closed store with one queued run, whose input is a blob. */
async function smallStore() {
  const folder = scratch();
  const store = await openSqliteStore(folder);
  await store.create("a", created("x".repeat(40_000)));
  await store.close();
  return folder;
}

/** Has PostgreSQL run this for each row that a copy inserts into a table. */
async function onInsert(url: string, table: string, body: string, atCommit = false) {
  await (await openPostgresStore(url)).close();
  const trigger = atCommit
    ? `CONSTRAINT TRIGGER meddle AFTER INSERT ON loopwright.${table} INITIALLY DEFERRED`
    : `TRIGGER meddle BEFORE INSERT ON loopwright.${table}`;
  await sql(
    url,
    `CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; RETURN NEW; END $$;
     CREATE ${trigger} FOR EACH ROW EXECUTE FUNCTION meddle()`,
  );
  return () => sql(url, "DROP FUNCTION meddle CASCADE");
}

test("a waiting approval is paid once on PostgreSQL, the same export pays nothing, and the old store is shut", async () => {
  const [at, url, gateway] = [desk(), await postgres.database(), await testGateway({ forgetsKeys: true })];
  const pass = [...REFUNDS, "--gateway", gateway.url];
  const before = await at.run(...pass);
  const [asked, paid] = [(await at.run("requests", "--json")).lines, gateway.ledger.refunds.length];
  const copied = await at.run("copy", ".loopwright", url);
  expect([copied.code, copied.stdout]).toEqual([0, expect.stringMatching(/Runs: 15.*Open requests: 5/)]);
  expect(copied.stdout + copied.stderr).not.toContain(PASSWORD);

  const there = (...args) => at.run(...args, "--store", url);
  expect((await there("requests", "--json")).lines).toEqual(asked);
  expect((await there(...pass)).lines).toEqual(before.lines);
  expect([paid > 0, gateway.ledger.refunds.length]).toEqual([true, paid]);
  await there("approve", asked.find(({ kind }) => kind === "approval").request);
  for (const _ of [1, 2]) expect((await there(...pass)).code).toBe(0);
  expect(gateway.ledger.refunds.slice(paid).map(({ refund_id }) => refund_id)).toEqual(["REF-013"]);

  const old = await at.run(...pass);
  expect([old.code, old.stderr]).toEqual([1, expect.stringMatching(/^STORE_MOVED: .*postgres:\/\/loops@127/)]);
  expect((await at.run("copy", ".loopwright", url, "--json")).lines).toMatchObject([{ already: true }]);
});

test("batch files go on in the same output folder, and a token still works", async () => {
  const [at, url] = [desk(), await postgres.database()];
  await at.run(...REFUNDS);
  const [{ token }] = (await at.run("tokens", "add", "clerk", "approver", "--json")).lines;
  expect((await at.run("copy", ".loopwright", "--store", url)).code).toBe(0);
  const server = await serving(at, ["refunds", "--today", "2026-06-16", "--store", url]);
  const { request } = (await at.run("requests", "--json", "--store", url)).lines.find(
    ({ kind }) => kind === "approval",
  );
  expect((await server.as(token).post(`/api/requests/${request}/approve`, {})).status).toBe(200);
  await until(() => readdirSync(at.out).includes("payouts-0002.csv"));
  expect(at.csv("payouts-0002.csv").map(({ refund_id }) => refund_id)).toEqual(["REF-013"]);
});

test("queued and sleeping runs wake, with their secrets, and a key that was used is not used again", async () => {
  const { pay, paid } = payments({ key: ({ id }) => id });
  const nap = task({
    name: "nap",
    run: async ({ sleep, password }: { sleep?: string; password?: string }, ctx) => {
      if (sleep) await ctx.sleep("rest", sleep as "1s");
      await ctx.call("pay", pay, { id: password ?? "order", cents: 1 });
    },
  });
  const [folder, url] = [scratch(), await postgres.database()];
  const first = await open({ store: folder, tasks: [nap], patience: "1ms" });
  await first.run(nap, {}, { id: "paid" });
  await first.run(nap, { sleep: "1d" }, { id: "sleeping" });
  await first.run(nap, { sleep: "2s", password: "open sesame" }, { id: "dozing" });
  await first.stop();
  await first.start(nap, {}, { id: "queued" });
  await first.close();

  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(copyStore(folder, url)).rejects.toThrow(/is not set. Set it to the text of .*secret.key/);
  vi.stubEnv("LOOPWRIGHT_SECRET_KEY", "another key altogether");
  await expect(copyStore(folder, url)).rejects.toThrow(/not their key/);
  vi.stubEnv("LOOPWRIGHT_SECRET_KEY", readFileSync(join(folder, "secret.key"), "utf8"));
  await copyStore(folder, url);
  const jobs = await sql(url, "SELECT coalesce(data->>'run', data->>'id') AS run FROM loopwright_jobs.job ORDER BY 1");
  expect(jobs.map(({ run }) => run)).toEqual(["dozing", "queued", "sleeping"]);

  vi.unstubAllEnvs();
  await expect(open({ store: url, tasks: [nap] })).rejects.toMatchObject({ code: "SECRET_UNAVAILABLE" });
  vi.stubEnv("LOOPWRIGHT_SECRET_KEY", readFileSync(join(folder, "secret.key"), "utf8"));
  const second = await closing(open({ store: url, tasks: [nap] }));
  for (const id of ["queued", "dozing"]) await until(async () => (await second.get(id)).status === "done");
  expect([paid.map(({ id }) => id), (await second.get("sleeping")).reason]).toEqual([
    ["order", "open sesame"],
    "timer",
  ]);
});

test("any store reads the same afterwards, with its blobs in S3, and new runs come last", async () => {
  const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("\0", "\u0001abcd", "退款", "NULL", '{"\\}'));
  const value = fc.oneof(
    fc.jsonValue(),
    text,
    fc.constant("\ud800"),
    fc.nat(99).map((n) => `${n}`.repeat(40_000)),
  );
  const items = fc.sample(fc.tuple(text, value), { seed: 8, numRuns: 600 });
  const [folder, url, { blobs, objects }] = [scratch(), await postgres.database(), await s3.place()];
  const source = await openSqliteStore(folder);
  const spaces = ["shared", "effects", "doors", "caps"] as const;
  const file = await source.putBlob(randomBytes(100_000));
  await Promise.all(
    items.flatMap(([name, payload], index) => [
      source.create(`退款 ${index}`, created(payload), name),
      source.setCells(spaces[index % 4], [{ key: name, version: 0, value: payload }]),
      source.setCells(spaces[index % 4], [{ key: name, version: 1, value: index % 3 ? payload : undefined }]),
    ]),
  );
  await source.setCells("workers", [{ key: "stopped", version: 0, value: 1 }]);
  const signal = { type: "signal.received", name: "s", path: "", at: 2 } as const;
  async function everything(store) {
    const read = async ([name], index) => [
      await store.deliver(`退款 ${index}`, signal, name),
      await store.events(`退款 ${index}`, 0, 9),
      await store.cell(spaces[index % 4], name),
    ];
    const runs = async (search) => (await store.runs({ search, limit: 1000 })).map(({ no, ...run }) => run);
    const bytes = Buffer.from(await store.blob(file)).toString("hex");
    return [store.id, await runs(undefined), await runs("退款 1"), await Promise.all(items.map(read)), bytes];
  }
  const expected = await everything(source);
  await source.close();
  const { files } = await copyStore(folder, url, { blobs: new BucketBlobs(blobs) });
  const target = await closing(openPostgresStore(url, { blobs: new BucketBlobs(blobs) }));
  expect(await everything(target)).toEqual(expected);
  expect([(await objects()).length, (await target.cell("workers", "stopped")).version]).toEqual([files, 0]);
  await target.create("new", created(1));
  expect((await target.runs({ newestFirst: true, limit: 1 }))[0].id).toBe("new");
});

test("no table of the embedded store is unknown to the copy", async () => {
  const db = new Sqlite(join(await smallStore(), "journal.db"));
  const tables = db.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'");
  expect(tables.pluck().all().sort()).toEqual([...TABLES, "blobs", "meta"].sort());
  db.close();
});

test("a source that is executed, and a target that is in use or not empty, are refused and left as they were", async () => {
  const [{ store: folder, deploy }, url] = [rig(), await postgres.database()];
  const idle = task({ name: "idle", run: () => 1 });
  await (await deploy([idle])).drain();
  await expect(copyStore(folder, url)).rejects.toMatchObject({ code: "STORE_IN_USE" });
  await deploy();
  const target = await closing(openPostgresStore(url));
  await expect(copyStore(folder, url)).rejects.toThrow(/Stop its servers and workers/);
  await target.create("theirs", created(1));
  await expect(copyStore(folder, url)).rejects.toMatchObject({ code: "STORE_NOT_EMPTY" });
  await expect(copyStore(join(folder, "nowhere"), url)).rejects.toMatchObject({ code: "NO_STORE" });
  expect([(await (await deploy([idle])).run(idle, undefined)).status, await runsIn(url)]).toEqual(["done", 1]);
});

test("a dry run changes neither store, a process that had the old one open cannot write, and a second copy needs --again", async () => {
  const [folder, url, other] = [await smallStore(), await postgres.database(), await postgres.database()];
  expect(await copyStore(folder, url, { dryRun: true })).toMatchObject({ runs: 1, files: 1 });
  expect(await sql(url, "SELECT FROM pg_namespace WHERE nspname LIKE 'loopwright%'")).toEqual([]);
  const lingering = await closing(openSqliteStore(folder));
  await copyStore(folder, url);
  await expect(lingering.claim("a", 2)).rejects.toThrow(/copied to PostgreSQL/);
  await expect(lingering.create("b", created(1))).rejects.toThrow(/copied to PostgreSQL/);
  await expect(copyStore(folder, other)).rejects.toThrow(/--again/);
  await copyStore(folder, other, { again: true });
  expect(await runsIn(other)).toBe(1);
});

test.each([
  ["a row arrives changed", "NEW.at = 7", false, /events did not come back/],
  ["the commit is refused", "RAISE 'no'", true, /refused a statement/],
])("when %s, nothing is copied and the source stays in use", async (_, body, atCommit, words) => {
  const [folder, url] = [await smallStore(), await postgres.database()];
  await onInsert(url, "events", body, atCommit);
  await expect(copyStore(folder, url)).rejects.toThrow(words);
  expect([await runsIn(url), (await (await closing(openSqliteStore(folder))).claim("a", 2)).run.epoch]).toEqual([0, 1]);
});

test("a blob that does not match its hash stops the copy", async () => {
  const folder = await smallStore();
  edit(folder, "UPDATE blobs SET gzip = ?", gzipSync("other"));
  await expect(copyStore(folder, await postgres.database())).rejects.toMatchObject({ code: "STORE_DAMAGED" });
});

test.each([
  ["before its commit", false, false],
  ["in a commit that then fails", true, false],
  ["in a commit that then succeeds", true, true],
])("killed %s, at most one store can be executed, and the same command finishes", async (_, atCommit, commits) => {
  const [at, folder, url] = [desk(), await smallStore(), await postgres.database()];
  const mend = await onInsert(url, "events", "PERFORM pg_advisory_xact_lock(8)", atCommit);
  const holder = new pg.Client(url);
  await holder.connect();
  await holder.query("SELECT pg_advisory_lock(8)");
  const waiting = "FROM pg_locks WHERE locktype = 'advisory' AND NOT granted";
  const { child, ended } = at.start(["copy", folder, url]);
  await until(async () => (await sql(url, `SELECT ${waiting}`)).length > 0);
  child.kill("SIGKILL");
  await ended;
  if (!commits) await sql(url, `SELECT pg_terminate_backend(pid, 10000) ${waiting}`);
  await holder.end();
  await mend();

  expect(await runsIn(url)).toBe(Number(commits));
  if (atCommit) await expect(openSqliteStore(folder)).rejects.toThrow(/cut short/);
  else await (await openSqliteStore(folder)).close();
  expect([(await copyStore(folder, url)).already, await runsIn(url)]).toEqual([commits, 1]);
  await expect(openSqliteStore(folder)).rejects.toThrow(/was copied to/);
});
