import { checkFormat } from "../columns.js";
import type { Stretch, Tail } from "../store.js";
import { type Numbered, runsIn, toStretches } from "../stretches.js";
import { EVENT_FIELDS } from "./reads.js";
import { ENDED, LIMIT, type Rows } from "./rows.js";

const AMONG = "IN (SELECT value FROM json_each(?))";

/** Many events as one JSON text, which takes half as long to read as their rows do. */
function readBare(rows: Rows, which: string, ...values: unknown[]): { found: Numbered[]; last: number | null } {
  const query = `SELECT max(format), max(id), group_concat(concat('[', run, ',{', ${EVENT_FIELDS}, '}]'))
    FROM (SELECT id, run, seq, format, type, path, at, data FROM events WHERE ${which})`;
  const [[format, last, text]] = rows.lists(query, ...values) as [[number | null, number | null, string | null]];
  checkFormat(format ?? 0);
  return { found: JSON.parse(`[${text ?? ""}]`) as Numbered[], last };
}

/** One writer at a time numbers the events, and pruning adds one before it deletes any, so the cursor is a number. */
export function readTail(rows: Rows, cursor: string | undefined, limit: number): Tail {
  if (cursor === undefined)
    return { stretches: [], cursor: String(rows.lists("SELECT max(id) FROM events")[0]?.[0] ?? 0), more: false };
  const { found, last } = readBare(rows, `id > ? ORDER BY id ${LIMIT}`, Number(cursor), limit);
  if (found.length === 0) return { stretches: [], cursor, more: false };
  const runs = rows.lists(`SELECT no, id, task FROM runs WHERE no ${AMONG}`, JSON.stringify(runsIn(found)));
  return { stretches: toStretches(runs, found), cursor: String(last), more: found.length === limit };
}

export function readMoved(rows: Rows, since: number): { run: string; task: string }[] {
  return rows.all(
    `SELECT id AS run, task FROM runs INDEXED BY runs_by_end
       WHERE ${ENDED} AND updated_at >= @since
     UNION ALL SELECT id, task FROM runs INDEXED BY runs_by_status
       WHERE status IN ('queued', 'running', 'waiting', 'escalated') AND updated_at >= @since`,
    { since },
  );
}

export function readHistories(rows: Rows, ids: readonly string[]): Stretch[] {
  const runs = rows.lists(`SELECT no, id, task FROM runs WHERE id ${AMONG}`, JSON.stringify(ids));
  return toStretches(runs, readBare(rows, `run ${AMONG}`, JSON.stringify(runsIn(runs))).found);
}
