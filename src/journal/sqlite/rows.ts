import { gunzipSync, gzipSync } from "node:zlib";
import type { Database, Statement } from "better-sqlite3";
import { BLOB_THRESHOLD, FRESH_MS, type PayloadColumns, toValue } from "../columns.js";
import { type Json, sha256 } from "../json.js";

/** With a bare `LIMIT ?`, SQLite plans the statement again each time it runs. */
export const LIMIT = "LIMIT ? + 0";

/** The condition of the index `runs_by_end`. With `IN`, SQLite would build a table for the list at each update of a run. */
export const ENDED = "(status = 'done' OR status = 'rejected' OR status = 'cancelled' OR status = 'failed')";

/** Prepared statements, and the translation between values and columns. */
export class Rows {
  readonly #db: Database;
  readonly #statements = new Map<string, Statement>();

  constructor(db: Database) {
    this.#db = db;
  }

  #prepare(sql: string): Statement {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#db.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.#prepare(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.#prepare(sql).all(...values) as Row[];
  }

  /** Like `all`, with each row as a list of values. */
  lists(sql: string, ...values: unknown[]): unknown[][] {
    return this.#prepare(sql)
      .raw()
      .all(...values) as unknown[][];
  }

  run(sql: string, ...values: unknown[]): { changes: number; lastInsertRowid: number | bigint } {
    return this.#prepare(sql).run(...values);
  }

  putBlob(bytes: Uint8Array): string {
    const hash = sha256(bytes);
    const known = this.get<{ put_at: number }>("SELECT put_at FROM blobs WHERE hash = ?", hash);
    if (!known) this.run("INSERT INTO blobs VALUES (?, ?, ?)", hash, Date.now(), gzipSync(bytes, { level: 3 }));
    // An update writes the whole blob again, so the time is kept only roughly.
    else if (Date.now() - known.put_at > FRESH_MS)
      this.run("UPDATE blobs SET put_at = ? WHERE hash = ?", Date.now(), hash);
    return hash;
  }

  blob(hash: string): Buffer | undefined {
    const row = this.get<{ gzip: Buffer }>("SELECT gzip FROM blobs WHERE hash = ?", hash);
    return row && gunzipSync(row.gzip);
  }

  pack(value: Json | undefined): PayloadColumns {
    if (value === undefined) return { payload: null, blob: null };
    const text = JSON.stringify(value);
    if (text.length * 3 <= BLOB_THRESHOLD || Buffer.byteLength(text) <= BLOB_THRESHOLD)
      return { payload: text, blob: null };
    return { payload: null, blob: this.putBlob(Buffer.from(text)) };
  }

  unpack(row: PayloadColumns): Json | undefined {
    return toValue(row, row.blob === null ? undefined : this.blob(row.blob));
  }
}
