import {
  type EventRow,
  type NumberedRun,
  ofTask,
  type PayloadColumns,
  RUN_COLUMNS,
  toEvent,
  toRequest,
  toRun,
} from "../columns.js";
import type { EventOf, JournalEvent } from "../events.js";
import type { Cell, RequestFilter, RunFilter, Space, StoredRequest, StoredRun } from "../store.js";
import type { Blobs } from "./blobs.js";
import type { Queries } from "./database.js";

type CellRow = PayloadColumns & { key: string; version: number };
type RequestRow = EventRow & { run: string };

const EVENT_COLUMNS = "events.seq, format, type, path, at, data, payload, blob";
const SELECT_RESULTS = `SELECT ${RUN_COLUMNS}, payload, blob FROM runs
  LEFT JOIN events ON events.run = runs.no AND events.seq = result_seq`;
const SELECT_REQUESTS = `SELECT runs.id AS run, ${EVENT_COLUMNS} FROM requests JOIN runs ON runs.no = requests.run
  JOIN events ON events.run = requests.run`;

/** The conditions whose value is given, as SQL with its parameters. In each, `?` stands for the value. */
export function where(conditions: [sql: string, value: unknown][]): [string, unknown[]] {
  const given = conditions.filter(([, value]) => value !== undefined);
  const sql = given.map(([condition], index) => condition.replace("?", () => `$${index + 1}`));
  return [sql.join(" AND ") || "true", given.map(([, value]) => value)];
}

/** Times are whole, so a bound between two of them is as good as the later. */
export const whole = (time: number | undefined): number | undefined => time && Math.ceil(time);

/** A row that begins with `RUN_COLUMNS`. */
export const runOf = (row: object): NumberedRun => toRun(Object.values(row));

/** Reads through the pool, or within a transaction. */
export class Reads {
  readonly #db: Queries;
  readonly #blobs: Blobs;

  constructor(db: Queries, blobs: Blobs) {
    this.#db = db;
    this.#blobs = blobs;
  }

  async #withResults(rows: PayloadColumns[]): Promise<StoredRun[]> {
    const runs: StoredRun[] = [];
    for (const row of rows) runs.push(Object.assign(runOf(row), { result: await this.#blobs.unpack(this.#db, row) }));
    return runs;
  }

  async #toEvents(rows: EventRow[]): Promise<JournalEvent[]> {
    const events: JournalEvent[] = [];
    for (const row of rows) events.push(toEvent(row, await this.#blobs.unpack(this.#db, row)));
    return events;
  }

  async run(id: string): Promise<StoredRun | undefined> {
    return (await this.#withResults(await this.#db.all(`${SELECT_RESULTS} WHERE runs.id = $1`, [id])))[0];
  }

  async runs(filter: RunFilter): Promise<StoredRun[]> {
    const [sql, values] = where([
      ["no IN (SELECT run FROM search WHERE strpos(text, ?) > 0)", filter.search],
      ofTask(filter.task),
      ["status = ?", filter.status],
      ["reason = ?", filter.reason],
      ["created_at >= ?", whole(filter.since)],
      ["created_at < ?", whole(filter.until)],
      [`no ${filter.newestFirst ? "<" : ">"} (SELECT no FROM runs WHERE id = ?)`, filter.after],
    ]);
    const order = filter.newestFirst ? "DESC" : "ASC";
    const query = `${SELECT_RESULTS} WHERE ${sql} ORDER BY no ${order} LIMIT $${values.length + 1}`;
    return this.#withResults(await this.#db.search(query, [...values, filter.limit]));
  }

  async events(run: string, after: number, limit: number): Promise<JournalEvent[]> {
    const query = `SELECT ${EVENT_COLUMNS} FROM events
      WHERE run = (SELECT no FROM runs WHERE id = $1) AND seq > $2 ORDER BY seq LIMIT $3`;
    return this.#toEvents(await this.#db.all(query, [run, after, limit]));
  }

  async request(id: string): Promise<StoredRequest | undefined> {
    const query = `${SELECT_REQUESTS} AND events.seq = ANY (ARRAY[opened_seq, closed_seq])
      WHERE requests.id = $1 ORDER BY events.seq`;
    const rows = await this.#db.all<RequestRow>(query, [id]);
    const [opened, closed] = await this.#toEvents(rows);
    return rows[0] && toRequest(rows[0].run, opened as EventOf<"request.opened">, closed);
  }

  async requests(filter: RequestFilter): Promise<StoredRequest[]> {
    const [sql, values] = where([
      ["requests.run = (SELECT no FROM runs WHERE id = ?)", filter.run],
      ["runs.task = ?", filter.task],
      ["opened_at >= ?", whole(filter.since)],
      ["(priority, requests.no) > (SELECT priority, no FROM requests WHERE id = ?)", filter.after],
    ]);
    const query = `${SELECT_REQUESTS} AND events.seq = opened_seq WHERE closed_seq IS NULL AND ${sql}
      ORDER BY priority, requests.no LIMIT $${values.length + 1}`;
    const rows = await this.#db.search<RequestRow>(query, [...values, filter.limit]);
    const opened = (await this.#toEvents(rows)) as EventOf<"request.opened">[];
    return opened.map((event, index) => toRequest((rows[index] as RequestRow).run, event, undefined));
  }

  async cell(space: Space, key: string): Promise<Cell> {
    const query = "SELECT version, payload, blob FROM cells WHERE space = $1 AND key = $2";
    const [row] = await this.#db.all<CellRow>(query, [space, key]);
    return { key, version: row?.version ?? 0, value: row && (await this.#blobs.unpack(this.#db, row)) };
  }

  async cells(space: Space, prefix: string, page: { after?: string; limit: number }): Promise<Cell[]> {
    const query = `SELECT key, version, payload, blob FROM cells WHERE (payload IS NOT NULL OR blob IS NOT NULL)
      AND space = $1 AND key ${page.after === undefined ? ">=" : ">"} $2 AND key < $3 ORDER BY key LIMIT $4`;
    const cells: Cell[] = [];
    for (const row of await this.#db.all<CellRow>(query, [
      space,
      page.after ?? prefix,
      `${prefix}\u{10FFFF}`,
      page.limit,
    ]))
      cells.push({ key: row.key, version: row.version, value: await this.#blobs.unpack(this.#db, row) });
    return cells;
  }
}
