import { dataOf, type NumberedRun } from "../columns.js";
import { consequences } from "../deliveries.js";
import { EVENT_FORMAT, type EventOf, type JournalEvent, type NewEvent, PRIORITIES } from "../events.js";
import { ROOT } from "../paths.js";
import { isPrunable, keptFrom } from "../pruning.js";
import { searchText } from "../search-text.js";
import type { Appended, CellChange, Claim, Delivered, Fence, OutsideEvent, Space, Write } from "../store.js";
import { accepts, newSummary, onlyCounts, summarise } from "../summary.js";
import { readEvents, readNumber, readOpenRequests, readSummary } from "./reads.js";
import type { Rows } from "./rows.js";

// Everything here runs inside a write transaction.

const INSERT_EVENT = `INSERT INTO events VALUES (NULL, ?, ?, ${EVENT_FORMAT}, ?, ?, ?, ?, ?, ?)`;

function insertRow(rows: Rows, run: number, seq: number, event: NewEvent): number {
  const { payload, blob } = rows.pack(event.payload);
  rows.run(INSERT_EVENT, run, seq, event.type, event.path, event.at, dataOf(event), payload, blob);
  return seq;
}

function insertEvent(rows: Rows, run: NumberedRun, event: NewEvent): number {
  const seq = insertRow(rows, run.no, run.seq + 1, event);
  if (event.type === "request.opened") {
    const priority = PRIORITIES.indexOf(event.priority);
    rows.run("INSERT INTO requests VALUES (NULL, ?, ?, ?, ?, ?, NULL)", event.request, run.no, priority, event.at, seq);
  } else if ("request" in event) {
    rows.run("UPDATE requests SET closed_seq = ? WHERE id = ? AND closed_seq IS NULL", seq, event.request);
  }
  summarise(run, event, seq);
  return seq;
}

const indexedOf = (run: NumberedRun): string => `${run.status} ${run.reason} ${run.wakeAt}`;

/** While the indexed columns are as `before`, they are not written, so that their indexes are left alone. */
function saveSummary(rows: Rows, run: NumberedRun, before: string): void {
  const { turns, tokens, microUsd } = run.usage;
  const error = run.error && JSON.stringify(run.error);
  const moved = indexedOf(run) !== before;
  const columns = `detail = ?, error = ?, epoch = ?, seq = ?, lap_seq = ?, result_seq = ?, reopen_on = ?, rounds = ?,
    turns = ?, tokens = ?, micro_usd = ?, updated_at = ?, undone = ?, wake_for = ?, pruned = ?, escalations = ?`;
  rows.run(
    `UPDATE runs SET ${moved ? "status = ?, reason = ?, wake_at = ?," : ""} ${columns} WHERE no = ?`,
    moved ? [run.status, run.reason, run.wakeAt] : [],
    [run.detail, error, run.epoch, run.seq, run.lapSeq, run.resultSeq, run.reopenOn, run.rounds],
    [
      turns,
      tokens,
      microUsd,
      run.updatedAt,
      run.undone && JSON.stringify(run.undone),
      run.wakeFor,
      Number(run.pruned),
      run.escalations,
      run.no,
    ],
  );
}

function insertAll(rows: Rows, run: NumberedRun, events: readonly NewEvent[]): JournalEvent[] {
  const before = indexedOf(run);
  const stored = events.map((event) => ({ ...event, seq: insertEvent(rows, run, event) }));
  saveSummary(rows, run, before);
  return stored;
}

function isFirstDelivery(rows: Rows, run: number, key: string): boolean {
  return rows.run("INSERT OR IGNORE INTO deliveries VALUES (?, ?)", run, key).changes === 1;
}

export function create(
  rows: Rows,
  id: string,
  event: EventOf<"run.created">,
  dedupe: string | undefined,
): EventOf<"run.created"> | undefined {
  const taken = readNumber(rows, id);
  if (taken !== undefined) return readEvents(rows, taken, 0, 1)[0] as EventOf<"run.created">;
  const { lastInsertRowid } = rows.run(
    `INSERT INTO runs (id, task, status, epoch, seq, lap_seq, wake_at, rounds, turns, tokens, micro_usd, created_at,
     updated_at) VALUES (?, ?, 'queued', 0, 1, 1, ?, 0, 0, 0, 0, ?, ?)`,
    [id, event.task, event.at, event.at, event.at],
  );
  const run = { ...newSummary(id, event.task, event.at), no: Number(lastInsertRowid) };
  insertEvent(rows, run, event);
  rows.run("INSERT INTO search VALUES (?, ?)", run.no, searchText(id, event.payload));
  if (dedupe !== undefined) isFirstDelivery(rows, run.no, dedupe);
  return undefined;
}

export function claim(rows: Rows, id: string, now: number): Claim | undefined {
  const run = readSummary(rows, id);
  if (!run || run.wakeAt === null || run.wakeAt > now) return undefined;
  insertAll(rows, run, [{ type: "run.resumed", epoch: run.epoch + 1, path: ROOT, at: now }]);
  return { run, events: readEvents(rows, run.no, run.lapSeq - 1) };
}

/**
 * The usual batch only adds to a run's counts and meets no news, so one update both checks the fence and keeps the row,
 * which need not be read whole. Gives undefined, with nothing written, for any other.
 */
function appendSteps(rows: Rows, { run: id, epoch, seen }: Fence, writes: readonly Write[]): Appended | undefined {
  if (writes.length === 0 || writes.some(({ event, set }) => set || !onlyCounts(event))) return undefined;
  const added = newSummary(id, "", 0);
  for (const { event } of writes) summarise(added, event, 0);
  const { turns, tokens, microUsd } = added.usage;
  const run = readNumber(rows, id) ?? 0;
  const { changes } = rows.run(
    `UPDATE runs SET seq = seq + ?, turns = turns + ?, tokens = tokens + ?, micro_usd = micro_usd + ?, updated_at = ?
     WHERE no = ? AND epoch = ? AND seq = ? AND status = 'running'`,
    writes.length,
    turns,
    tokens,
    microUsd,
    added.updatedAt,
    run,
    epoch,
    seen,
  );
  if (changes === 0) return undefined;
  return { news: [], seqs: writes.map(({ event }, index) => insertRow(rows, run, seen + index + 1, event)) };
}

/** Gives undefined when the fence no longer holds. */
export function append(rows: Rows, fence: Fence, writes: readonly Write[]): Appended | undefined {
  const quickly = appendSteps(rows, fence, writes);
  if (quickly) return quickly;
  const run = readSummary(rows, fence.run);
  if (run?.epoch !== fence.epoch || run.status !== "running") return undefined;
  const before = indexedOf(run);
  const news = run.seq > fence.seen ? readEvents(rows, run.no, fence.seen) : [];
  const seqs: (number | null)[] = [];
  for (const { event, quiet, set, chained } of writes) {
    const blocked = (quiet && news.length > 0) || (chained && seqs.at(-1) === null);
    const accepted = !blocked && (!set || setCells(rows, set.space, [set]));
    seqs.push(accepted ? insertEvent(rows, run, event) : null);
  }
  saveSummary(rows, run, before);
  return { news, seqs };
}

export function deliver(rows: Rows, id: string, event: OutsideEvent, dedupe: string | undefined): Delivered {
  const run = readSummary(rows, id);
  if (!run) return { as: "unknown", events: [] };
  if (dedupe !== undefined && rows.get("SELECT 1 FROM deliveries WHERE run = ? AND key = ?", run.no, dedupe)) {
    return { as: "duplicate", events: [] };
  }
  const isAnswer = event.type === "request.answered";
  const isOpen = "SELECT 1 FROM requests WHERE id = ? AND run = ? AND closed_seq IS NULL";
  if (!accepts(run, event) || (isAnswer && !rows.get(isOpen, event.request, run.no)))
    return { as: "closed", events: [] };
  const following = isAnswer ? [] : consequences(run, event, readOpenRequests(rows, { run: id, limit: -1 }));
  const events = insertAll(rows, run, [event, ...following]);
  if (dedupe !== undefined) isFirstDelivery(rows, run.no, dedupe);
  return { as: "delivered", task: run.task, events };
}

/** Gives how many events went, or nothing if the run has not ended or has moved since. */
export function pruneRun(rows: Rows, id: string, before: number, now: number): number | undefined {
  const run = readSummary(rows, id);
  if (!run || !isPrunable(run, before)) return undefined;
  const from = keptFrom(run);
  insertAll(rows, run, [{ type: "run.pruned", path: ROOT, at: now }]);
  rows.run("DELETE FROM requests WHERE run = ?", run.no);
  return rows.run(
    `DELETE FROM events WHERE run = ? AND seq < ? AND seq NOT IN (1, ?, ?)
     AND NOT (type = 'attempt.started' AND data ->> 'key' IS NOT NULL)`,
    [run.no, from, run.lapSeq, run.resultSeq ?? 1],
  ).changes;
}

export function setCells(rows: Rows, space: Space, changes: readonly CellChange[]): boolean {
  const versionOf = (key: string): number =>
    rows.get<{ version: number }>("SELECT version FROM cells WHERE space = ? AND key = ?", space, key)?.version ?? 0;
  if (changes.some(({ key, version }) => versionOf(key) !== version)) return false;
  for (const { key, version, value } of changes) {
    const { payload, blob } = rows.pack(value);
    rows.run(
      `INSERT INTO cells VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
       SET version = excluded.version, payload = excluded.payload, blob = excluded.blob`,
      [space, key, version + 1, payload, blob],
    );
  }
  return true;
}
