import { type EventRow, toEvent } from "../columns.js";
import type { Stretch, Tail } from "../store.js";
import { type Numbered, runsIn, toStretches } from "../stretches.js";
import type { Queries } from "./database.js";
import { whole } from "./reads.js";

/**
 * Transactions commit in another order than they are numbered, so a cursor is a snapshot: all that it could see has been read.
 * Between pages it also has the snapshot being read up to, and the last transaction of the page before.
 */
type Cursor = [read: string, goal?: string, after?: string];

const BARE_COLUMNS = "run, seq, format, type, path, at, data";

const numbered = (rows: readonly unknown[][]): Numbered[] =>
  rows.map(([no, seq, format, type, path, at, data]) => [
    no as number,
    toEvent({ seq, format, type, path, at, data } as EventRow, undefined),
  ]);

const snapshotNow = async (db: Queries): Promise<string> =>
  ((await db.all<{ now: string }>("SELECT pg_current_snapshot()::text AS now"))[0] as { now: string }).now;

/** Those that were under way at the first snapshot are looked up one by one, so a long one costs the others nothing. */
const BETWEEN = `SELECT ${BARE_COLUMNS}, tx::text FROM (
    SELECT * FROM events WHERE tx = ANY (ARRAY(SELECT pg_snapshot_xip($1::pg_snapshot))) AND tx > $3::xid8
      AND pg_visible_in_snapshot(tx, $2::pg_snapshot)
    UNION ALL (SELECT * FROM events WHERE tx >= pg_snapshot_xmax($1::pg_snapshot) AND tx > $3::xid8
      AND tx < pg_snapshot_xmax($2::pg_snapshot) AND pg_visible_in_snapshot(tx, $2::pg_snapshot)
      ORDER BY tx FETCH FIRST ($4::int) ROWS WITH TIES)
  ) AS found ORDER BY found.tx FETCH FIRST ($4::int) ROWS WITH TIES`;

export async function readTail(db: Queries, cursor: string | undefined, limit: number): Promise<Tail> {
  if (cursor === undefined) return { stretches: [], cursor: await snapshotNow(db), more: false };
  const [read, goal = await snapshotNow(db), after = "0"] = cursor.split(" ") as Cursor;
  const found = goal === read ? [] : await db.lists(BETWEEN, [read, goal, after, limit]);
  if (found.length === 0) return { stretches: [], cursor: goal, more: false };
  const runs = await db.lists("SELECT no, id, task FROM runs WHERE no = ANY ($1)", [runsIn(found)]);
  const more = found.length >= limit;
  return {
    stretches: toStretches(runs, numbered(found)),
    cursor: more ? `${read} ${goal} ${found.at(-1)?.at(-1)}` : goal,
    more,
  };
}

export function readMoved(db: Queries, since: number): Promise<{ run: string; task: string }[]> {
  return db.search(
    `SELECT id AS run, task FROM runs WHERE ended_at >= $1 UNION ALL
     SELECT id, task FROM runs WHERE status IN ('queued', 'running', 'waiting', 'escalated') AND updated_at >= $1`,
    [whole(since)],
  );
}

export async function readHistories(db: Queries, ids: readonly string[]): Promise<Stretch[]> {
  const runs = await db.lists("SELECT no, id, task FROM runs WHERE id = ANY ($1)", [ids]);
  const found = await db.lists(`SELECT ${BARE_COLUMNS} FROM events WHERE run = ANY ($1)`, [runsIn(runs)]);
  return toStretches(runs, numbered(found));
}
