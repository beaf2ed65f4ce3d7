import { LoopwrightError } from "./errors.js";
import { EVENT_FORMAT, type EventOf, type JournalEvent, type NewEvent } from "./events.js";
import type { Json } from "./json.js";
import type { StoredRequest } from "./store.js";
import { type RunSummary, SUPERVISOR } from "./summary.js";

// The translation between values and rows. Every store has these columns.

/** A payload over this many bytes is compressed and stored once, by its hash. */
export const BLOB_THRESHOLD = 32 * 1024;

/** How roughly the time is kept at which a blob was last put. */
export const FRESH_MS = 600_000;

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

/** The fields of an event that have no columns of their own. */
export function dataOf(event: NewEvent): string {
  const data: Record<string, unknown> = {};
  for (const field in event) {
    const value = event[field as keyof NewEvent];
    if (value !== undefined && field !== "type" && field !== "path" && field !== "at" && field !== "payload")
      data[field] = value;
  }
  return JSON.stringify(data);
}

/** `bytes` are those of the row's blob, if it names one. */
export function toValue({ payload, blob }: PayloadColumns, bytes: Buffer | undefined): Json | undefined {
  if (blob === null) return payload === null ? undefined : (JSON.parse(payload) as Json);
  if (!bytes)
    throw new LoopwrightError("STORE_DAMAGED", `The blob ${blob} is missing. Restore the store from a backup.`);
  return JSON.parse(bytes.toString()) as Json;
}

export function checkFormat(format: number): void {
  if (format > EVENT_FORMAT)
    throw new LoopwrightError("STORE_TOO_NEW", `An event has format ${format}. Upgrade Loopwright to read it.`);
}

export function toEvent(row: EventRow, payload: Json | undefined): JournalEvent {
  checkFormat(row.format);
  const event = { seq: row.seq, at: row.at, type: row.type, path: row.path, ...JSON.parse(row.data) } as JournalEvent;
  if (payload !== undefined) event.payload = payload;
  return event;
}

export function toRequest(run: string, opened: EventOf<"request.opened">, closed: NewEvent | undefined): StoredRequest {
  const { kind, reason, priority, summary, translations, schema, tool, editable, unless, retry, needs } = opened;
  const asked = { kind, reason, priority, summary, translations, schema, tool, editable, unless, retry, needs };
  const request = { id: opened.request, run, step: opened.path, ...asked, data: opened.payload, openedAt: opened.at };
  if (closed?.type === "request.withdrawn") return { ...request, status: "withdrawn", why: closed.why };
  if (closed?.type !== "request.answered") return { ...request, status: "open" };
  const { decision, by, note, grant, stop, at, payload } = closed;
  return { ...request, status: "answered", answer: { decision, by, note, grant, stop, at, value: payload } };
}

/** The condition for one task's runs, or for all but the supervisor's. */
export const ofTask = (task: string | undefined): [sql: string, value: string] =>
  task === undefined ? ["task <> ?", SUPERVISOR] : ["task = ?", task];
