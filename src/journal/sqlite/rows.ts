import { gunzipSync, gzipSync } from "node:zlib";
import type { Database, Statement } from "better-sqlite3";
import { LoopwrightError } from "../errors.js";
import { EVENT_FORMAT, type JournalEvent } from "../events.js";
import { type Json, sha256 } from "../json.js";
import type { RunSummary } from "../summary.js";

/** A payload over this many bytes is compressed and stored once, by its hash. */
export const BLOB_THRESHOLD = 32 * 1024;

const FRESH_MS = 600_000;

export interface PayloadColumns {
  payload: string | null;
  blob: string | null;
}

export interface EventRow extends PayloadColumns {
  seq: number;
  format: number;
  type: string;
  path: string;
  at: number;
  data: string;
}

export type NumberedRun = RunSummary & { no: number };

/** With a bare `LIMIT ?`, SQLite plans the statement again each time it runs. */
export const LIMIT = "LIMIT ? + 0";

export const RUN_COLUMNS = `runs.no, runs.id, task, status, reason, detail, error, epoch, runs.seq, lap_seq, result_seq,
  wake_at, reopen_on, rounds, turns, tokens, micro_usd, created_at, updated_at, undone, wake_for, pruned,
  escalations`;

/** Reads `RUN_COLUMNS` by position. Every append reads a run, and a row as an object costs several times as much. */
export function toRun(values: readonly unknown[]): NumberedRun {
  const [no, id, task, status, reason, detail, error, epoch, seq, lapSeq, resultSeq, wakeAt, reopenOn] = values;
  const [rounds, turns, tokens, microUsd, createdAt, updatedAt, undone, wakeFor, pruned, escalations] =
    values.slice(13);
  const [parsed, usage] = [error === null ? null : JSON.parse(error as string), { turns, tokens, microUsd }];
  return {
    no,
    id,
    task,
    status,
    reason,
    detail,
    error: parsed,
    epoch,
    seq,
    lapSeq,
    resultSeq,
    wakeAt,
    wakeFor,
    pruned: pruned === 1,
    reopenOn,
    undone: undone === null ? null : JSON.parse(undone as string),
    rounds,
    escalations,
    usage,
    createdAt,
    updatedAt,
  } as NumberedRun;
}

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
    if (Buffer.byteLength(text) <= BLOB_THRESHOLD) return { payload: text, blob: null };
    return { payload: null, blob: this.putBlob(Buffer.from(text)) };
  }

  unpack({ payload, blob }: PayloadColumns): Json | undefined {
    if (blob === null) return payload === null ? undefined : (JSON.parse(payload) as Json);
    const bytes = this.blob(blob);
    if (!bytes)
      throw new LoopwrightError("STORE_DAMAGED", `The blob ${blob} is missing. Restore the store from a backup.`);
    return JSON.parse(bytes.toString()) as Json;
  }

  toEvent(row: EventRow): JournalEvent {
    if (row.format > EVENT_FORMAT) {
      throw new LoopwrightError("STORE_TOO_NEW", `An event has format ${row.format}. Upgrade Loopwright to read it.`);
    }
    const event = { seq: row.seq, at: row.at, type: row.type, path: row.path, ...JSON.parse(row.data) } as JournalEvent;
    const payload = this.unpack(row);
    if (payload !== undefined) event.payload = payload;
    return event;
  }
}
