import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { BLOB_THRESHOLD, FRESH_MS, type PayloadColumns, toValue } from "../columns.js";
import { type Json, sha256 } from "../json.js";
import type { Queries } from "./database.js";

/** Where the bytes of blobs are kept, in gzip. Wherever that is, the table `blobs` has a row for each. */
export interface Shelf {
  /** Keeps the bytes, and gives what the blob's row is to hold of them. */
  put(hash: string, packed: Buffer): Promise<Buffer>;
  /** Gives the bytes, from what the row holds. */
  get(hash: string, held: Buffer): Promise<Buffer | undefined>;
  /** The row is gone. */
  remove(hash: string): Promise<void>;
}

export const IN_THE_ROW: Shelf = {
  put: async (_, packed) => packed,
  get: async (_, held) => held,
  remove: async () => {},
};

const [deflate, inflate] = [promisify(gzip), promisify(gunzip)];

/** Bytes by their hash, and values as columns. `db` is the connection that the caller holds, if it holds one. */
export class Blobs {
  readonly #shelf: Shelf;

  constructor(shelf: Shelf) {
    this.#shelf = shelf;
  }

  async put(db: Queries, bytes: Uint8Array): Promise<string> {
    const [hash, now] = [sha256(bytes), Date.now()];
    const [known] = await db.all<{ put_at: number }>("SELECT put_at FROM blobs WHERE hash = $1", [hash]);
    if (known && now - known.put_at <= FRESH_MS) return hash;
    const freshen = "UPDATE blobs SET put_at = $2 WHERE hash = $1 RETURNING 1";
    if (known && (await db.all(freshen, [hash, now])).length > 0) return hash;
    const held = await this.#shelf.put(hash, await deflate(bytes, { level: 3 }));
    await db.all("INSERT INTO blobs VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", [hash, now, held]);
    return hash;
  }

  /** In gzip. */
  async packed(db: Queries, hash: string): Promise<Buffer | undefined> {
    const [row] = await db.all<{ gzip: Buffer }>("SELECT gzip FROM blobs WHERE hash = $1", [hash]);
    return row && this.#shelf.get(hash, row.gzip);
  }

  async get(db: Queries, hash: string): Promise<Buffer | undefined> {
    const packed = await this.packed(db, hash);
    return packed && inflate(packed);
  }

  /** Unless it was put again since. */
  async remove(db: Queries, hash: string, putBefore: number): Promise<boolean> {
    const gone = await db.all("DELETE FROM blobs WHERE hash = $1 AND put_at < $2 RETURNING 1", [hash, putBefore]);
    if (gone.length > 0) await this.#shelf.remove(hash);
    return gone.length > 0;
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
