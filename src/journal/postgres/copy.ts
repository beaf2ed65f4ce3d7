import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { shownStore } from "../address.js";
import { LoopwrightError } from "../errors.js";
import { KEY_FILE } from "../key-file.js";
import { Vault } from "../secrets.js";
import { type Departure, depart } from "../sqlite/departure.js";
import type { Store } from "../store.js";
import { Blobs } from "./blobs.js";
import { copyBlobs, copyRows, LASTING } from "./copy-rows.js";
import { Database, type Session } from "./database.js";
import { loadDrivers } from "./drivers.js";
import { isCutOff } from "./faults.js";
import { formatOf } from "./migrations.js";
import type { Parts } from "./parts.js";
import { checkSharedKey } from "./shared-key.js";
import { TABLES } from "./snapshot.js";
import { openPostgresStore } from "./store.js";

export interface CopyOptions {
  /** Default: blobs are kept in their table. */
  blobs?: Blobs;
  /** Copies a store that was copied before. */
  again?: boolean;
  /** Makes every check, and changes nothing. */
  dryRun?: boolean;
}

export interface Copied {
  runs: number;
  events: number;
  /** Those that are open. */
  requests: number;
  /** Effect keys, shared values, tokens, cursors and secrets. */
  values: number;
  files: number;
  /** Whether its secrets need `LOOPWRIGHT_SECRET_KEY`. */
  sealed: boolean;
  /** Whether an earlier command had already done it. */
  already: boolean;
}

function countsOf({ db }: Departure): Omit<Copied, "sealed" | "already"> {
  const count = (rows: string): number => db.prepare(`SELECT count(*) FROM ${rows}`).pluck().get() as number;
  return {
    runs: count("runs"),
    events: count("events"),
    requests: count("requests WHERE closed_seq IS NULL"),
    values: count(`cells ${LASTING.cells}`),
    files: count("blobs"),
  };
}

async function opens(key: string, sealed: string): Promise<boolean> {
  const store = { cell: async () => ({ value: JSON.parse(sealed) }) } as unknown as Store;
  const revealed = new Vault(store, () => key).reveal(`[[secret:${"0".repeat(32)}]]`);
  return revealed.then(Boolean, () => false);
}

/** The key does not go into the database. It must be at hand now, so that no run finds out later that it was left behind. */
async function checkKey(folder: string, { db }: Departure): Promise<boolean> {
  const [file, given] = [join(folder, KEY_FILE), process.env.LOOPWRIGHT_SECRET_KEY];
  const query = "SELECT payload FROM cells WHERE space = 'secrets' AND payload IS NOT NULL ORDER BY rowid DESC LIMIT 1";
  const sealed = db.prepare<[], string>(query).pluck().get();
  if (sealed === undefined && !existsSync(file)) return false;
  if (given && (sealed ? await opens(given, sealed) : given === readFileSync(file, "utf8").trim())) return true;
  const source = existsSync(file) ? `the text of ${file}` : "the key that this store was used with";
  throw new LoopwrightError(
    "SECRET_UNAVAILABLE",
    `This store has secrets, and LOOPWRIGHT_SECRET_KEY is ${given ? "not their key" : "not set"}. Set it to ${source}, here and for every server and worker.`,
  );
}

async function checkEmpty(session: Session, place: string): Promise<void> {
  const any = TABLES.map((table) => `EXISTS (SELECT FROM ${table} ${LASTING[table] ?? ""})`).join(" OR ");
  if ((await session.lists(`SELECT ${any}`))[0]?.[0])
    throw new LoopwrightError(
      "STORE_NOT_EMPTY",
      `${place} has runs or values of its own, and stores cannot be merged. Copy into a new database, before anything is started on it.`,
    );
}

/** A process reads the store's id once, and makes effect keys from it. */
async function checkAlone(session: Session, place: string): Promise<void> {
  const others = `SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'loopwright' AND pid <> pg_backend_pid()`;
  // A connection that was just closed takes a moment to go.
  for (let looks = 0; (await session.search(others)).length > 0; looks++, await delay(100))
    if (looks === 20)
      throw new LoopwrightError("STORE_IN_USE", `${place} is in use. Stop its servers and workers, and copy again.`);
}

/** Gives the target the source's id. Gives true instead if this very copy is there already. */
async function prepare(session: Session, place: string, source: Departure, options: CopyOptions): Promise<boolean> {
  const made = (await formatOf(session, place)) > 0;
  // This waits for the commit of a copy that was killed, if one is under way.
  const read = async (): Promise<unknown[][]> => {
    await session.search("LOCK meta IN SHARE MODE");
    return session.lists("SELECT key, value FROM meta");
  };
  const meta = new Map((made ? await session.transaction(read) : []) as [string, string][]);
  const { moved, id } = source;
  if (moved && meta.get("copy") === moved.copy) return true;
  if (moved && !options.again && (moved.done || moved.to !== place || meta.get("id") !== id))
    throw new LoopwrightError(
      "STORE_MOVED",
      `This store was already copied to ${moved.to}, and a second copy would repeat what was done there. If that database is gone, add --again.`,
    );
  if (!made) return false;
  await checkEmpty(session, place);
  if (meta.get("id") === id) return false;
  await checkAlone(session, place);
  // The fingerprint of a key is made with the id, and nothing was sealed under the old one.
  const rename = "WITH gone AS (DELETE FROM meta WHERE key = 'secret_key') UPDATE meta SET value = $1 WHERE key = 'id'";
  if (!options.dryRun) await session.search(rename, [id]);
  return false;
}

/** The source is shut just before the commit, so there is no moment at which both stores can be executed. */
async function transfer(source: Departure, parts: Parts): Promise<void> {
  const moved = { to: parts.db.place, copy: randomUUID(), done: false };
  await copyBlobs(source.db, parts);
  await parts.db.apart(async (session) => {
    const work = async (): Promise<void> => {
      await session.search(`SET LOCAL enable_seqscan = on; SET LOCAL idle_in_transaction_session_timeout = '10min';
        SET LOCAL statement_timeout = 0; LOCK meta, ${TABLES.join()} IN EXCLUSIVE MODE`);
      await checkEmpty(session, moved.to);
      const ours = await session.search("SELECT FROM meta WHERE key = 'id' AND value = $1", [source.id]);
      if (ours.length === 0)
        throw new LoopwrightError("STORE_IN_USE", `Something else has made a store in ${moved.to}.`);
      await session.search("DELETE FROM cells; DELETE FROM meta WHERE key = 'copy'");
      await checkSharedKey(session, { adopt: true, needed: false });
      await copyRows(source.db, session, parts);
      await session.search("INSERT INTO meta VALUES ('copy', $1)", [moved.copy]);
      source.mark(moved);
    };
    await session.transaction(work).catch((error) => {
      if (session.committing && !isCutOff(error)) source.mark(source.moved);
      throw error;
    });
  });
  source.mark({ ...moved, done: true });
}

/** Copies an embedded store into an empty PostgreSQL database, whole or not at all, and shuts the embedded one. */
export async function copyStore(folder: string, url: string, options: CopyOptions = {}): Promise<Copied> {
  const { blobs = new Blobs(), dryRun } = options;
  const target = new Database(await loadDrivers(), url, 0);
  const source = depart(folder);
  try {
    const facts = { ...countsOf(source), sealed: await checkKey(folder, source) };
    await blobs.probe();
    const already = await target.apart((session) => prepare(session, shownStore(url), source, options));
    if (already && !dryRun && source.moved) source.mark({ ...source.moved, done: true });
    if (already || dryRun) return { ...facts, already };
    const store = await openPostgresStore(url, { newId: source.id, blobs });
    await transfer(source, store.parts).finally(() => store.close());
    return { ...facts, already };
  } finally {
    source.release();
    await target.close();
  }
}
