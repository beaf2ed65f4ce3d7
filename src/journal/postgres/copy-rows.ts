import { createHash } from "node:crypto";
import { gunzipSync } from "node:zlib";
import type { Database as Sqlite } from "better-sqlite3";
import { LoopwrightError } from "../errors.js";
import { sha256 } from "../json.js";
import { Parameters } from "./change.js";
import type { Session } from "./database.js";
import type { Due } from "./jobs.js";
import type { Parts } from "./parts.js";
import { TABLES } from "./snapshot.js";

type Table = (typeof TABLES)[number];

const PAGE_ROWS = 500;
const PAGE_CHARACTERS = 4_000_000;
const BLOBS_AT_ONCE = 4;
/** The list of workers is about processes that have stopped. */
export const LASTING: Partial<Record<Table, string>> = { cells: "WHERE space <> 'workers'" };

const mismatch = (what: string): LoopwrightError =>
  new LoopwrightError("COPY_FAILED", `${what} did not come back from PostgreSQL as it was sent. Nothing was copied.`);

/** A digest of rows that does not depend on their order. */
class Sum {
  rows = 0;
  digest = 0n;

  add(page: readonly unknown[][]): void {
    this.rows += page.length;
    for (const row of page)
      this.digest += BigInt(`0x${createHash("sha256").update(JSON.stringify(row)).digest("hex")}`);
  }
}

function* pagesOf(source: Sqlite, query: string, most = PAGE_ROWS): Generator<unknown[][]> {
  let [page, size] = [[] as unknown[][], 0];
  for (const row of source.prepare<[], unknown[]>(query).raw().iterate()) {
    page.push(row);
    for (const value of row) if (typeof value === "string" || Buffer.isBuffer(value)) size += value.length;
    if (page.length < most && size < PAGE_CHARACTERS) continue;
    yield page;
    [page, size] = [[], 0];
  }
  if (page.length > 0) yield page;
}

/** Copies a table, and reads all of it back. */
async function copyTable(source: Sqlite, session: Session, table: Table): Promise<void> {
  const columns = source
    .prepare<[string], { name: string; type: string }>("SELECT name, type FROM pragma_table_info(?)")
    .all(table)
    .filter(({ name }) => table !== "events" || name !== "id");
  const names = columns.map(({ name }) => name).join();
  const types = columns.map(({ type }) => (type === "INTEGER" ? "bigint" : "text"));
  const select = `SELECT ${names} FROM ${table} ${LASTING[table] ?? ""}`;
  const [sent, found] = [new Sum(), new Sum()];
  for (const page of pagesOf(source, select)) {
    const given = new Parameters();
    await session.all(`INSERT INTO ${table} (${names}) SELECT * FROM ${given.table(page, types)}`, given.values);
    sent.add(page);
  }
  await session.search(`DECLARE copied NO SCROLL CURSOR FOR ${select}`);
  for (let full = true; full; ) {
    const page = await session.lists(`FETCH ${PAGE_ROWS} FROM copied`);
    found.add(page);
    full = page.length === PAGE_ROWS;
  }
  await session.search(`CLOSE copied; ANALYZE ${table}`);
  if (sent.rows !== found.rows || sent.digest !== found.digest) throw mismatch(`The table ${table}`);
}

/** Puts each blob and reads it back. It needs no transaction: a blob that nothing names is harmless, and is not sent twice. */
export async function copyBlobs(source: Sqlite, { db, blobs }: Parts): Promise<void> {
  const copy = async ([hash, packed]: unknown[]): Promise<void> => {
    let bytes: Buffer | undefined;
    try {
      bytes = gunzipSync(packed as Buffer);
    } catch {}
    if (!bytes || sha256(bytes) !== hash)
      throw new LoopwrightError("STORE_DAMAGED", `The blob ${hash} does not match its hash. Copy a backup instead.`);
    if (!(await blobs.get(db, await blobs.put(db, bytes)))?.equals(bytes)) throw mismatch(`The blob ${hash}`);
  };
  for (const page of pagesOf(source, "SELECT hash, gzip FROM blobs", BLOBS_AT_ONCE)) await Promise.all(page.map(copy));
}

/** Within a transaction: every table, with the numbers that keep runs and requests in order, and the runs' wake-ups. */
export async function copyRows(source: Sqlite, session: Session, { jobs }: Parts): Promise<void> {
  for (const table of TABLES) await copyTable(source, session, table);
  for (const table of ["runs", "requests"])
    await session.search(`SELECT setval(pg_get_serial_sequence('${table}', 'no'), max(no)) FROM ${table}`);
  // A prune of the target cannot see what names them yet, so they are made new again.
  for (const page of pagesOf(source, "SELECT hash FROM blobs")) {
    const freshen = "UPDATE blobs SET put_at = $2 WHERE hash = ANY ($1) RETURNING 1";
    if ((await session.all(freshen, [page.flat(), Date.now()])).length < page.length) throw mismatch("A blob");
  }
  const due = `SELECT id, task, CASE WHEN status IN ('queued', 'running') THEN 0 ELSE wake_at END FROM runs
    WHERE wake_at IS NOT NULL ORDER BY wake_at, no`;
  for (const page of pagesOf(source, due)) {
    const runs = page.map(([id, task, wakeAt]) => ({ id, task, wakeAt }) as Due);
    await jobs.send(session, runs, Date.now());
  }
}
