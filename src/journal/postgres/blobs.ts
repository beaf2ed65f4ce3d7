import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { BLOB_THRESHOLD, FRESH_MS, type PayloadColumns, toValue } from "../columns.js";
import { LoopwrightError } from "../errors.js";
import { type Json, sha256 } from "../json.js";
import type { Queries } from "./database.js";

/** A blob's bytes are in its row, in gzip, or else in the object that it names. */
export type BlobRow = { gzip: Buffer; object: null } | { gzip: null; object: string };

/** While a snapshot holds this, no object is deleted, since it may still see the row. */
export const SNAPSHOT_LOCK = "hashtextextended('loopwright snapshot', 0)";

const [deflate, inflate] = [promisify(gzip), promisify(gunzip)];

export async function readBlobRow(db: Queries, hash: string): Promise<BlobRow | undefined> {
  return (await db.all<BlobRow>("SELECT gzip, object FROM blobs WHERE hash = $1", [hash]))[0];
}

/** Where the store's objects were last put, if it has any. */
export async function bucketInUse(db: Queries): Promise<{ place: string; object: string } | undefined> {
  const query = `SELECT value AS place, object FROM meta, blobs WHERE key = 'bucket' AND object IS NOT NULL LIMIT 1`;
  return (await db.all<{ place: string; object: string }>(query))[0];
}

/** Bytes by their hash, and values as columns. `db` is the connection that the caller holds, if it holds one. */
export class Blobs {
  #lacking: LoopwrightError | undefined;

  /** Fails if the settings are wrong. */
  async probe(): Promise<void> {}

  /** Fails if this process could not read the store's blobs. It changes nothing. */
  async open(db: Queries): Promise<void> {
    const used = await bucketInUse(db);
    if (!used) return;
    this.#lacking = new LoopwrightError(
      "STORE_NEEDS_BLOBS",
      `This store keeps large payloads and files in ${used.place}, and this process was not told so. Start it with --blobs or LOOPWRIGHT_BLOBS.`,
    );
    throw this.#lacking;
  }

  /** Fails while blobs are known to be out of reach. A claim that then came to nothing would count as the run's crash. */
  async ready(): Promise<void> {
    if (this.#lacking) throw this.#lacking;
  }

  /** Gives the damage that it finds outside the database. */
  async check(_db: Queries): Promise<string[]> {
    return [];
  }

  /** Deletes what no row names outside the database. */
  async sweep(_db: Queries): Promise<void> {}

  /** Stores a new blob. Gives false if that must be tried again. */
  protected async insert(db: Queries, hash: string, packed: Buffer): Promise<boolean> {
    await db.all("INSERT INTO blobs VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", [hash, Date.now(), packed]);
    return true;
  }

  async put(db: Queries, bytes: Uint8Array): Promise<string> {
    for (const hash = sha256(bytes); ; ) {
      const now = Date.now();
      const [known] = await db.all<{ put_at: number }>("SELECT put_at FROM blobs WHERE hash = $1", [hash]);
      if (known && now - known.put_at <= FRESH_MS) return hash;
      const freshen = "UPDATE blobs SET put_at = $2 WHERE hash = $1 RETURNING 1";
      if (known && (await db.all(freshen, [hash, now])).length > 0) return hash;
      if (await this.insert(db, hash, await deflate(bytes, { level: 3 }))) return hash;
    }
  }

  /** In gzip. */
  async packed(db: Queries, hash: string): Promise<Buffer | undefined> {
    const row = await readBlobRow(db, hash);
    if (row?.object) await this.open(db);
    return row?.gzip ?? undefined;
  }

  async get(db: Queries, hash: string): Promise<Buffer | undefined> {
    const packed = await this.packed(db, hash);
    return packed && inflate(packed);
  }

  /** Unless it was put again since. Its object is left for `sweep`. */
  async remove(db: Queries, hash: string, putBefore: number): Promise<boolean> {
    const query = `WITH gone AS (DELETE FROM blobs WHERE hash = $1 AND put_at < $2 RETURNING object),
      noted AS (INSERT INTO loose_objects SELECT object, 0 FROM gone WHERE object IS NOT NULL) SELECT FROM gone`;
    return (await db.all(query, [hash, putBefore])).length > 0;
  }

  async pack(db: Queries, value: Json | undefined): Promise<PayloadColumns> {
    if (value === undefined) return { payload: null, blob: null };
    const text = JSON.stringify(value);
    if (Buffer.byteLength(text) <= BLOB_THRESHOLD) return { payload: text, blob: null };
    return { payload: null, blob: await this.put(db, Buffer.from(text)) };
  }

  async unpack(db: Queries, row: PayloadColumns): Promise<Json | undefined> {
    return toValue(row, row.blob === null ? undefined : await this.get(db, row.blob));
  }
}
