import { dataOf, type NumberedRun, type PayloadColumns } from "../columns.js";
import { EVENT_FORMAT, type JournalEvent, type NewEvent, PRIORITIES } from "../events.js";
import type { Space } from "../store.js";
import { summarise } from "../summary.js";
import type { Queries } from "./database.js";

export type PackedCell = PayloadColumns & { space: Space; key: string; version: number };

/** Numbers a statement's parameters as it is written. */
export class Parameters {
  readonly values: unknown[] = [];

  one(value: unknown, type: string): string {
    return `$${this.values.push(value)}::${type}`;
  }

  /** Rows as a table to select from. */
  table(rows: readonly (readonly unknown[])[], types: readonly string[]): string {
    const columns = types.map((type, index) =>
      this.one(
        rows.map((row) => row[index]),
        `${type}[]`,
      ),
    );
    return `unnest(${columns.join()})`;
  }
}

/** Sets a cell if its version holds and `only` does, and gives a row if it did. A cell's row is never deleted. */
function setCell(given: Parameters, cell: PackedCell, only: string): string {
  const [space, key, version] = [
    given.one(cell.space, "text"),
    given.one(cell.key, "text"),
    given.one(cell.version, "bigint"),
  ];
  const [payload, blob] = [given.one(cell.payload, "text"), given.one(cell.blob, "text")];
  return cell.version === 0
    ? `INSERT INTO cells SELECT ${space}, ${key}, ${version} + 1, ${payload}, ${blob} WHERE ${only}
       ON CONFLICT DO NOTHING RETURNING 1`
    : `UPDATE cells SET version = version + 1, payload = ${payload}, blob = ${blob}
       WHERE space = ${space} AND key = ${key} AND version = ${version} AND ${only} RETURNING 1`;
}

/** Sets each cell whose version holds, and gives whether all did. Their rows are locked in the order given. */
export async function trySetCells(db: Queries, cells: readonly PackedCell[]): Promise<boolean> {
  const given = new Parameters();
  const rows = cells.map(({ space, key, version, payload, blob }) => [space, key, version + 1, payload, blob]);
  const [done] = await db.all<{ count: number }>(
    `WITH done AS (INSERT INTO cells SELECT space, key, version, payload, blob
       FROM ${given.table(rows, ["text", "text", "bigint", "text", "text"])} WITH ORDINALITY AS each (space, key, version, payload, blob, place)
       WHERE version = 1 OR (SELECT true FROM cells WHERE space = each.space AND key = each.key) ORDER BY place
       ON CONFLICT (space, key) DO UPDATE SET version = excluded.version, payload = excluded.payload, blob = excluded.blob
       WHERE cells.version = excluded.version - 1 RETURNING 1)
     SELECT count(*) FROM done`,
    given.values,
  );
  return done?.count === cells.length;
}

const EVENT_TYPES = ["bigint", "text", "text", "bigint", "text", "text", "text"];

/** Events for one run, and the one statement that stores them with all that follows from them. */
export class Change {
  /** As it will be. */
  readonly run: NumberedRun;
  readonly events: JournalEvent[] = [];
  readonly #after: number;
  readonly #rows: unknown[][] = [];
  readonly #opened: [id: string, priority: number, at: number, seq: number, closed: number | null][] = [];
  readonly #closed = new Map<string, number>();

  constructor(run: NumberedRun) {
    this.run = { ...run };
    this.#after = run.seq;
  }

  add(event: NewEvent, { payload, blob }: PayloadColumns = { payload: null, blob: null }): number {
    const seq = this.run.seq + 1;
    this.events.push({ ...event, seq });
    this.#rows.push([seq, event.type, event.path, event.at, dataOf(event), payload, blob]);
    if (event.type === "request.opened")
      this.#opened.push([event.request, PRIORITIES.indexOf(event.priority), event.at, seq, null]);
    else if ("request" in event) {
      const opened = this.#opened.find(([id]) => id === event.request);
      if (opened) opened[4] ??= seq;
      else if (!this.#closed.has(event.request)) this.#closed.set(event.request, seq);
    }
    summarise(this.run, event, seq);
    return seq;
  }

  #summary(given: Parameters): string {
    const { run } = this;
    const texts = {
      status: run.status,
      reason: run.reason,
      detail: run.detail,
      error: run.error && JSON.stringify(run.error),
      wake_for: run.wakeFor,
      reopen_on: run.reopenOn,
      undone: run.undone && JSON.stringify(run.undone),
    };
    const numbers = {
      epoch: run.epoch,
      seq: run.seq,
      lap_seq: run.lapSeq,
      result_seq: run.resultSeq,
      wake_at: run.wakeAt,
      pruned: Number(run.pruned),
      rounds: run.rounds,
      escalations: run.escalations,
      turns: run.usage.turns,
      tokens: run.usage.tokens,
      micro_usd: run.usage.microUsd,
      updated_at: run.updatedAt,
    };
    const set = (columns: object, type: string): string[] =>
      Object.entries(columns).map(([column, value]) => `${column} = ${given.one(value, type)}`);
    return [...set(texts, "text"), ...set(numbers, "bigint")].join();
  }

  /** Gives false, and changes nothing, if the run has had another event since it was read, or if the cell has changed. */
  async store(db: Queries, { cell, dedupe }: { cell?: PackedCell; dedupe?: string } = {}): Promise<boolean> {
    const given = new Parameters();
    const unmoved = `no = ${given.one(this.run.no, "bigint")} AND seq = ${given.one(this.#after, "bigint")}`;
    const parts = [
      cell && `cell AS (${setCell(given, cell, `EXISTS (SELECT FROM runs WHERE ${unmoved} FOR UPDATE)`)})`,
      `moved AS (UPDATE runs SET ${this.#summary(given)}
       WHERE ${cell ? "EXISTS (SELECT FROM cell) AND" : ""} ${unmoved} RETURNING no)`,
      `added AS (INSERT INTO events (run, format, seq, type, path, at, data, payload, blob)
       SELECT no, ${EVENT_FORMAT}, each.* FROM moved, ${given.table(this.#rows, EVENT_TYPES)} AS each)`,
      this.#opened.length > 0 &&
        `opened AS (INSERT INTO requests (run, id, priority, opened_at, opened_seq, closed_seq)
         SELECT no, each.* FROM moved, ${given.table(this.#opened, ["text", "int", "bigint", "bigint", "bigint"])} AS each)`,
      this.#closed.size > 0 &&
        `closed AS (UPDATE requests SET closed_seq = each.seq
         FROM moved, ${given.table([...this.#closed], ["text", "bigint"])} AS each (id, seq)
         WHERE requests.run = moved.no AND requests.id = each.id AND closed_seq IS NULL)`,
      dedupe !== undefined && `once AS (INSERT INTO deliveries SELECT no, ${given.one(dedupe, "text")} FROM moved)`,
    ];
    return (await db.all(`WITH ${parts.filter(Boolean).join()} SELECT FROM moved`, given.values)).length > 0;
  }

  /** Whether the store has these very events, after a commit whose answer was lost. */
  async isStored(db: Queries): Promise<boolean> {
    const rows = await db.lists(
      "SELECT seq, type, path, at, data, payload, blob FROM events WHERE run = $1 AND seq > $2 AND seq <= $3 ORDER BY seq",
      [this.run.no, this.#after, this.run.seq],
    );
    return JSON.stringify(rows) === JSON.stringify(this.#rows);
  }
}
