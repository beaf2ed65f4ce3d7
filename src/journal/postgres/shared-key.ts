import { hkdfSync } from "node:crypto";
import { LoopwrightError } from "../errors.js";
import type { Queries } from "./database.js";

const ADVICE = "Give every process on this store the same value, such as one from: openssl rand -hex 32";

/** The key that seals secrets. Any worker may have to unseal them, so no machine makes one of its own. */
export function sharedKey(): string {
  if (process.env.LOOPWRIGHT_SECRET_KEY) return process.env.LOOPWRIGHT_SECRET_KEY;
  throw new LoopwrightError(
    "SECRET_UNAVAILABLE",
    `A postgres:// store needs LOOPWRIGHT_SECRET_KEY in order to seal secrets, and it is not set. ${ADVICE}`,
  );
}

/** By this a store knows its key again. The key cannot be worked out from it. */
function fingerprintOf(key: string, store: string): string {
  return Buffer.from(hkdfSync("sha256", key, store, "fingerprint", 16)).toString("hex");
}

/**
 * Refuses a key that is not the store's, and the lack of one in a process that is to execute runs. With `adopt`, a store that has
 * no key yet takes this one.
 */
export async function checkSharedKey(db: Queries, how: { adopt: boolean; needed: boolean }): Promise<void> {
  const key = process.env.LOOPWRIGHT_SECRET_KEY;
  const read = async (): Promise<Record<string, string>> =>
    Object.fromEntries(await db.lists("SELECT key, value FROM meta"));
  let { id = "", secret_key: known } = await read();
  if (key && known === undefined && how.adopt) {
    await db.all("INSERT INTO meta VALUES ('secret_key', $1) ON CONFLICT DO NOTHING", [fingerprintOf(key, id)]);
    known = (await read()).secret_key;
  }
  if (known === undefined || (key ? known === fingerprintOf(key, id) : !how.needed)) return;
  const fault = key ? "is not the key that this store's other processes have" : "is not set, and this store has a key";
  throw new LoopwrightError(
    "SECRET_UNAVAILABLE",
    `LOOPWRIGHT_SECRET_KEY ${fault}. Set it to the same value as theirs.`,
  );
}
