import type { Stretch, Tail } from "../store.js";
import { BARE_COLUMNS, runsIn, toStretches } from "../stretches.js";
import { LIMIT, type Rows } from "./rows.js";

const AMONG = "IN (SELECT value FROM json_each(?))";

/** One writer at a time numbers the events, and pruning adds one before it deletes any, so the cursor is a number. */
export function readTail(rows: Rows, cursor: string | undefined, limit: number): Tail {
  if (cursor === undefined)
    return { stretches: [], cursor: String(rows.lists("SELECT max(id) FROM events")[0]?.[0] ?? 0), more: false };
  const found = rows.lists(`SELECT ${BARE_COLUMNS}, id FROM events WHERE id > ? ORDER BY id ${LIMIT}`, +cursor, limit);
  if (found.length === 0) return { stretches: [], cursor, more: false };
  const runs = rows.lists(`SELECT no, id, task FROM runs WHERE no ${AMONG}`, JSON.stringify(runsIn(found)));
  return { stretches: toStretches(runs, found), cursor: String(found.at(-1)?.at(-1)), more: found.length === limit };
}

export function readMoved(rows: Rows, since: number): { run: string; task: string }[] {
  return rows.all(
    `SELECT id AS run, task FROM runs INDEXED BY runs_by_end
       WHERE status IN ('done', 'rejected', 'cancelled', 'failed') AND updated_at >= @since
     UNION ALL SELECT id, task FROM runs INDEXED BY runs_by_status
       WHERE status IN ('queued', 'running', 'waiting', 'escalated') AND updated_at >= @since`,
    { since },
  );
}

export function readHistories(rows: Rows, ids: readonly string[]): Stretch[] {
  const runs = rows.lists(`SELECT no, id, task FROM runs WHERE id ${AMONG}`, JSON.stringify(ids));
  const query = `SELECT ${BARE_COLUMNS} FROM events WHERE run ${AMONG}`;
  return toStretches(runs, rows.lists(query, JSON.stringify(runsIn(runs))));
}
