import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { isAddress, isPostgres } from "../journal/address.js";
import { LoopwrightError } from "../journal/errors.js";
import { KEY_FILE, masterKey } from "../journal/key-file.js";
import type { BlobsOption } from "../journal/s3/settings.js";
import type { Store } from "../journal/store.js";
import type { CapsInForce } from "./caps.js";
import type { Clock } from "./clock.js";
import { misuse } from "./definition.js";
import { EmbeddedEngine } from "./embedded-engine.js";
import type { Engine, EngineHooks } from "./engine.js";

/** An open store, with the engine and the key that go with its kind. */
export interface Place {
  store: Store;
  /** Other machines may execute its runs. */
  fleet: boolean;
  key(): string;
  engineFor(hooks: EngineHooks): Engine;
  /** Called once the store is closed. */
  cleanUp?(): void;
}

export interface PlaceOptions {
  clock: Clock;
  concurrency: number;
  caps: CapsInForce;
  /** For a store that does not exist yet. */
  newId: string;
  /** Whether this process has tasks to execute. */
  executes: boolean;
  blobs: BlobsOption | undefined;
}

async function embedded(folder: string, { clock, concurrency, caps, newId }: PlaceOptions): Promise<Place> {
  const { openSqliteStore } = await import("../journal/sqlite/store.js");
  const { tryLock } = await import("../journal/sqlite/lock.js");
  const store = await openSqliteStore(folder, { newId });
  const lock = (task: string): (() => void) | undefined => tryLock(folder, task);
  return {
    store,
    fleet: false,
    key: () => masterKey(folder),
    engineFor: (hooks) => new EmbeddedEngine({ store, clock, concurrency, caps, lock }, hooks),
  };
}

async function fleet(url: string, { clock, concurrency, caps, newId, executes, blobs }: PlaceOptions): Promise<Place> {
  if (clock.skipTo) throw misuse("A simulated clock cannot go with a postgres:// store, whose timers keep real time.");
  const { openPostgresStore } = await import("../journal/postgres/store.js");
  const { checkSharedKey, sharedKey } = await import("../journal/postgres/shared-key.js");
  const { FleetEngine } = await import("./fleet-engine.js");
  const { blobsFor } = await import("../journal/postgres/blobs-for.js");
  const store = await openPostgresStore(url, { newId, blobs: await blobsFor(blobs) });
  try {
    await checkSharedKey(store.parts.db, { adopt: true, needed: executes });
  } catch (error) {
    await store.close();
    throw error;
  }
  return {
    store,
    fleet: true,
    key: sharedKey,
    engineFor: (hooks) => new FleetEngine({ store, clock, concurrency, caps }, hooks),
  };
}

async function copyFolder(from: string, to: string): Promise<void> {
  const { copyJournal, JOURNAL_FILE } = await import("../journal/sqlite/backup.js");
  if (existsSync(join(from, JOURNAL_FILE))) copyJournal(from, to);
  if (existsSync(join(from, KEY_FILE))) copyFileSync(join(from, KEY_FILE), join(to, KEY_FILE));
}

async function copyDatabase(url: string, to: string, { executes, blobs }: PlaceOptions): Promise<void> {
  const { visit } = await import("../journal/postgres/store.js");
  const { blobsFor } = await import("../journal/postgres/blobs-for.js");
  const { checkSharedKey } = await import("../journal/postgres/shared-key.js");
  const { snapshot } = await import("../journal/postgres/snapshot.js");
  await visit(url, async (db) => {
    await checkSharedKey(db, { adopt: false, needed: executes });
    await snapshot(db, await blobsFor(blobs), to);
  });
}

/** An embedded copy of a store of either kind, which is thrown away afterwards. */
async function throwaway(address: string, options: PlaceOptions): Promise<Place> {
  const folder = mkdtempSync(join(tmpdir(), "loopwright-dry-run-"));
  const cleanUp = (): void => rmSync(folder, { recursive: true, force: true });
  try {
    await (isPostgres(address) ? copyDatabase(address, folder, options) : copyFolder(address, folder));
    return { ...(await embedded(folder, options)), cleanUp };
  } catch (error) {
    cleanUp();
    throw error;
  }
}

export function openPlace(address: unknown, dryRun: boolean, options: PlaceOptions): Promise<Place> {
  if (typeof address !== "string" || address === "")
    throw misuse("store must be the path of a folder, or a postgres:// URL.");
  if (isPostgres(address)) return (dryRun ? throwaway : fleet)(address, options);
  if (options.blobs !== undefined)
    throw misuse(
      "blobs (--blobs, LOOPWRIGHT_BLOBS) goes only with a postgres:// store. Unset it for a store in a folder.",
    );
  // A URL that is slightly wrong must not become a folder with a password in its name.
  if (!isAddress(address)) return (dryRun ? throwaway : embedded)(resolve(address), options);
  throw new LoopwrightError(
    "UNSUPPORTED_STORE",
    "This version has no store of that form. Give the path of a folder, or postgres://user:password@host:5432/database, with no quotes or spaces in it.",
  );
}
