import { randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { codeOf, LoopwrightError, messageOf } from "../errors.js";
import { sha256 } from "../json.js";
import { GRACE_MS } from "../pruning.js";
import { Bucket } from "../s3/bucket.js";
import { type BlobsOption, bucketSettings } from "../s3/settings.js";
import { Blobs, bucketInUse, readBlobRow, SNAPSHOT_LOCK } from "./blobs.js";
import type { Queries } from "./database.js";

const inflate = promisify(gunzip);
const CHECKED = 100;
const TOLD = 5;
const DELETED_AT_ONCE = 16;

/**
 * Blobs whose bytes are objects in a bucket. The rows still say which blobs there are. Each upload gets a name that is never
 * used again, so deleting an object cannot take away the same content put later, or put by another store.
 */
export class BucketBlobs extends Blobs {
  readonly #bucket: Bucket;

  constructor(option: BlobsOption, patienceMs = 30_000) {
    super();
    this.#bucket = new Bucket(bucketSettings(option), patienceMs);
  }

  override probe(): Promise<void> {
    return this.#bucket.probe(0);
  }

  override async open(db: Queries): Promise<void> {
    const { place } = this.#bucket;
    await this.probe();
    const used = await bucketInUse(db);
    // One bucket can have several addresses, and its objects can be moved.
    if (!used || used.place === place || (await this.#bucket.get(used.object))) return;
    throw new LoopwrightError(
      "STORE_NEEDS_BLOBS",
      `This store keeps large payloads and files in ${used.place}, and they are not in ${place}. Correct --blobs or LOOPWRIGHT_BLOBS, or copy the objects there first.`,
    );
  }

  override ready(): Promise<void> {
    return this.#bucket.recovered();
  }

  protected override async insert(db: Queries, hash: string, packed: Buffer): Promise<boolean> {
    const [{ place }, object] = [this.#bucket, `${hash}-${randomBytes(8).toString("hex")}.gz`];
    await this.#settle(db);
    await db.all("INSERT INTO loose_objects VALUES ($1, $2) ON CONFLICT DO NOTHING", [object, Date.now()]);
    await this.#bucket.put(object, packed);
    // If another put of these bytes came first, the object stays loose. If a sweep has begun on it, it is not used.
    const named = await db.all(
      `WITH held AS (SELECT FROM loose_objects WHERE object = $3 AND since > 0 FOR UPDATE),
       named AS (INSERT INTO blobs SELECT $1::text, $2::bigint, NULL, $3 FROM held ON CONFLICT DO NOTHING RETURNING object),
       placed AS (UPDATE meta SET value = $4 WHERE key = 'bucket' AND value <> $4)
       DELETE FROM loose_objects WHERE object IN (SELECT object FROM named) RETURNING 1`,
      [hash, Date.now(), object, place],
    );
    return named.length > 0;
  }

  /** Another process may have begun to use another bucket since this one started. */
  async #settle(db: Queries): Promise<void> {
    const { place } = this.#bucket;
    const [known] = await db.all<{ value: string }>("SELECT value FROM meta WHERE key = 'bucket'");
    if (!known) await db.all("INSERT INTO meta VALUES ('bucket', $1) ON CONFLICT DO NOTHING", [place]);
    else if (known.value !== place) await this.open(db);
  }

  async #read(db: Queries, hash: string): Promise<{ packed: Buffer; bytes: Buffer } | undefined> {
    const row = await readBlobRow(db, hash);
    if (!row) return undefined;
    if (row.object === null) return { packed: row.gzip, bytes: await inflate(row.gzip) };
    const packed = await this.#bucket.get(row.object);
    const bytes = packed && (await inflate(packed).catch(() => undefined));
    if (packed && bytes && sha256(bytes) === hash) return { packed, bytes };
    // It may have been pruned between the two reads.
    if ((await readBlobRow(db, hash))?.object !== row.object) return this.#read(db, hash);
    await this.open(db);
    const fault = packed ? "does not match its hash" : "is missing";
    throw new LoopwrightError(
      "STORE_DAMAGED",
      `The object ${row.object} in ${this.#bucket.place} ${fault}. Restore it, or the store from a backup.`,
    );
  }

  override async packed(db: Queries, hash: string): Promise<Buffer | undefined> {
    return (await this.#read(db, hash))?.packed;
  }

  override async get(db: Queries, hash: string): Promise<Buffer | undefined> {
    return (await this.#read(db, hash))?.bytes;
  }

  /** Reads the oldest objects, which a bucket's rule of expiry would take first, and the newest. */
  override async check(db: Queries): Promise<string[]> {
    const end = (order: string): string =>
      `(SELECT hash FROM blobs WHERE object IS NOT NULL ORDER BY put_at ${order} LIMIT ${CHECKED / 2})`;
    const findings: string[] = [];
    for (const [hash] of await db.lists(`${end("ASC")} UNION ${end("DESC")}`)) {
      if (findings.length === TOLD) break;
      await this.#read(db, hash as string).catch((error) => {
        if (codeOf(error) !== "STORE_DAMAGED") throw error;
        findings.push(messageOf(error));
      });
    }
    return findings;
  }

  /** An object leaves the list only once it is deleted, so whatever is cut short here is done by the next sweep. */
  override async sweep(db: Queries): Promise<void> {
    await db.search("UPDATE loose_objects SET since = 0 WHERE since > 0 AND since < $1", [Date.now() - GRACE_MS]);
    for (;;) {
      const page = await db.lists(`SELECT object FROM loose_objects WHERE since = 0 LIMIT ${DELETED_AT_ONCE}`);
      const objects = page.flat() as string[];
      if (objects.length === 0) return;
      if (!(await db.lists(`SELECT pg_try_advisory_xact_lock(${SNAPSHOT_LOCK})`))[0]?.[0]) return;
      await Promise.all(objects.map((object) => this.#bucket.delete(object)));
      await db.all("DELETE FROM loose_objects WHERE object = ANY ($1)", [objects]);
    }
  }
}
