import {
  checkFormat,
  type NumberedRun,
  ofTask,
  type PayloadColumns,
  RUN_COLUMNS,
  toRequest,
  toRun,
} from "../columns.js";
import type { EventOf, JournalEvent } from "../events.js";
import type { Cell, RequestFilter, RunFilter, Space, StoredRequest, StoredRun } from "../store.js";
import { LIMIT, type Rows } from "./rows.js";

interface RequestRow {
  id: string;
  run: string;
  no: number;
  opened: number;
  closed: number | null;
}

const SELECT_RUN = `SELECT ${RUN_COLUMNS} FROM runs WHERE id = ?`;
const SELECT_RESULTS = `SELECT ${RUN_COLUMNS}, payload, blob FROM runs
  LEFT JOIN events ON events.run = runs.no AND events.seq = result_seq`;
const SELECT_REQUESTS = `SELECT requests.id, runs.id AS run, runs.no, opened_seq AS opened, closed_seq AS closed
  FROM requests JOIN runs ON runs.no = requests.run`;

/** The conditions whose value is given, as SQL with its parameters. */
export function where(conditions: [sql: string, value: unknown][]): [string, unknown[]] {
  const given = conditions.filter(([, value]) => value !== undefined);
  return [given.map(([sql]) => sql).join(" AND ") || "true", given.map(([, value]) => value)];
}

export function readNumber(rows: Rows, id: string): number | undefined {
  return rows.get<{ no: number }>("SELECT no FROM runs WHERE id = ?", id)?.no;
}

export function readSummary(rows: Rows, id: string): NumberedRun | undefined {
  return rows.lists(SELECT_RUN, id).map(toRun)[0];
}

function withResult(rows: Rows, values: readonly unknown[]): StoredRun {
  const [payload, blob] = values.slice(-2) as [string | null, string | null];
  return Object.assign(toRun(values), { result: rows.unpack({ payload, blob }) });
}

export function readRun(rows: Rows, id: string): StoredRun | undefined {
  return rows.lists(`${SELECT_RESULTS} WHERE runs.id = ?`, id).map((values) => withResult(rows, values))[0];
}

export function readRuns(rows: Rows, filter: RunFilter): StoredRun[] {
  const { search, newestFirst } = filter;
  // A search walks the narrow table of texts, unless a status narrows the runs more.
  const byText = search !== undefined && (filter.status ?? "done") === "done";
  const joined = search === undefined ? "runs" : "runs CROSS JOIN search ON run = no";
  const [from, no] = byText ? ["search CROSS JOIN runs ON no = run", "run"] : [joined, "no"];
  const [sql, values] = where([
    ["instr(text, ?) > 0", search],
    ofTask(filter.task),
    ["status = ?", filter.status],
    ["reason = ?", filter.reason],
    ["created_at >= ?", filter.since],
    ["created_at < ?", filter.until],
    [`${no} ${newestFirst ? "<" : ">"} (SELECT no FROM runs WHERE id = ?)`, filter.after],
  ]);
  const order = newestFirst ? "DESC" : "ASC";
  const page = `SELECT ${no} FROM ${from} WHERE ${sql} ORDER BY ${no} ${order} ${LIMIT}`;
  const query = `${SELECT_RESULTS} WHERE runs.no IN (${page}) ORDER BY runs.no ${order}`;
  return rows.lists(query, ...values, filter.limit).map((row) => withResult(rows, row));
}

/** The members of an event's JSON, but for its payload. */
export const EVENT_FIELDS = `'"seq":', seq, ',"at":', at, ',"type":"', type, '","path":', json_quote(path),
  iif(data = '{}', '', ','), substr(data, 2, length(data) - 2)`;
/** So many payloads of the largest size that is kept in a row still make a text of only some megabytes. */
const EVENTS_AT_ONCE = 500;
const SELECT_EVENTS = `SELECT max(format), group_concat(concat('{', ${EVENT_FIELDS}, ',"payload":' || payload, '}')),
  json_group_object(seq, blob) FILTER (WHERE blob IS NOT NULL)
  FROM (SELECT * FROM events WHERE run = ? AND seq > ? ORDER BY seq ${LIMIT})`;

/** Events are read as one JSON text, which takes a third as long as reading their rows. */
function readPage(rows: Rows, run: number, after: number, limit: number): JournalEvent[] {
  const [[format, text, blobs]] = rows.lists(SELECT_EVENTS, run, after, limit) as [[number, string | null, string]];
  if (text === null) return [];
  checkFormat(format);
  const events = JSON.parse(`[${text}]`) as JournalEvent[];
  if (blobs === "{}") return events;
  const hashes = JSON.parse(blobs) as Record<number, string>;
  for (const event of events) {
    const blob = hashes[event.seq];
    if (blob !== undefined) event.payload = rows.unpack({ payload: null, blob });
  }
  return events;
}

export function readEvents(rows: Rows, run: number, after: number, limit = Number.POSITIVE_INFINITY): JournalEvent[] {
  const events: JournalEvent[] = [];
  for (let more = true; more && events.length < limit; ) {
    const page = readPage(rows, run, events.at(-1)?.seq ?? after, Math.min(EVENTS_AT_ONCE, limit - events.length));
    events.push(...page);
    more = page.length === EVENTS_AT_ONCE;
  }
  return events;
}

function requestOf(rows: Rows, row: RequestRow): StoredRequest {
  const eventAt = (seq: number): JournalEvent | undefined => readEvents(rows, row.no, seq - 1, 1)[0];
  const opened = eventAt(row.opened) as EventOf<"request.opened">;
  return toRequest(row.run, opened, row.closed === null ? undefined : eventAt(row.closed));
}

export function readRequest(rows: Rows, id: string): StoredRequest | undefined {
  const row = rows.get<RequestRow>(`${SELECT_REQUESTS} WHERE requests.id = ?`, id);
  return row && requestOf(rows, row);
}

export function readOpenRequests(rows: Rows, filter: RequestFilter): StoredRequest[] {
  const [sql, values] = where([
    ["runs.id = ?", filter.run],
    // The plus keeps SQLite from walking every run of the task in order to find a few open requests.
    ["+runs.task = ?", filter.task],
    ["opened_at >= ?", filter.since],
    ["(priority, requests.no) > (SELECT priority, no FROM requests WHERE id = ?)", filter.after],
  ]);
  const query = `${SELECT_REQUESTS} WHERE closed_seq IS NULL AND ${sql} ORDER BY priority, requests.no ${LIMIT}`;
  return rows.all<RequestRow>(query, ...values, filter.limit).map((row) => requestOf(rows, row));
}

type CellRow = PayloadColumns & { key: string; version: number };

export function readCell(rows: Rows, space: Space, key: string): Cell {
  const row = rows.get<CellRow>("SELECT version, payload, blob FROM cells WHERE space = ? AND key = ?", space, key);
  return { key, version: row?.version ?? 0, value: row && rows.unpack(row) };
}

export function readCells(rows: Rows, space: Space, prefix: string, page: { after?: string; limit: number }): Cell[] {
  const query = `SELECT key, version, payload, blob FROM cells INDEXED BY cells_set
    WHERE (payload IS NOT NULL OR blob IS NOT NULL) AND space = ? AND key ${page.after === undefined ? ">=" : ">"} ?
    AND key < ? ORDER BY key ${LIMIT}`;
  return rows
    .all<CellRow>(query, space, page.after ?? prefix, `${prefix}\u{10FFFF}`, page.limit)
    .map((row) => ({ key: row.key, version: row.version, value: rows.unpack(row) }));
}
