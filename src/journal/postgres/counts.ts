import { ofTask } from "../columns.js";
import type { Usage } from "../events.js";
import { type Ends, joinIntervals, type Starts } from "../intervals.js";
import type { Backlog, Interval, Tally, TrendFilter } from "../store.js";
import { SUPERVISOR } from "../summary.js";
import type { Queries } from "./database.js";
import { where, whole } from "./reads.js";

const SPENT = `sum(turns) AS turns, sum(tokens) AS tokens, sum(micro_usd) AS "microUsd"`;

export async function readTally(db: Queries, task: string | undefined): Promise<Tally[]> {
  const [sql, values] = where([ofTask(task)]);
  const query = `SELECT task, status, reason, count(*) AS runs, sum(rounds) AS rounds, ${SPENT} FROM runs WHERE ${sql}
    GROUP BY 1, 2, 3 ORDER BY 1, 2, 3 NULLS FIRST`;
  const rows = await db.search<Omit<Tally, "usage"> & Usage>(query, values);
  return rows.map(({ turns, tokens, microUsd, ...rest }) => ({ ...rest, usage: { turns, tokens, microUsd } }));
}

export async function readBacklog(db: Queries, task: string, now: number): Promise<Backlog> {
  // A run that is executing is due at 0.
  const query =
    "SELECT count(*) AS runs, min(wake_at) AS since FROM runs WHERE task = $1 AND wake_at > 0 AND wake_at <= $2";
  return (await db.all<Backlog>(query, [task, Math.floor(now)]))[0] as Backlog;
}

export function readRequestCounts(db: Queries): Promise<{ task: string; requests: number }[]> {
  return db.search(`SELECT task, count(*) AS requests FROM requests JOIN runs ON runs.no = requests.run
    WHERE closed_seq IS NULL GROUP BY task ORDER BY task`);
}

export async function readTrend(db: Queries, filter: TrendFilter): Promise<Interval[]> {
  const { since, until, stepMs, task = null } = filter;
  const by = <Row>(time: string, columns: string): Promise<Row[]> =>
    db.search(
      `SELECT task, floor((${time} - $1::float8) / $2::float8) AS place, ${columns} FROM runs
       WHERE ${time} >= $3 AND ${time} < $4 AND ($5::text IS NULL AND task <> '${SUPERVISOR}' OR task = $5) GROUP BY 1, 2`,
      [since, stepMs, whole(since), whole(until), task],
    );
  const took = (share: number): string =>
    `round((percentile_cont(${share}) WITHIN GROUP (ORDER BY ended_at - created_at))::numeric)`;
  const [starts, ends] = await Promise.all([
    by<Starts>("created_at", `count(*) AS started, count(*) FILTER (WHERE escalations > 0) AS escalated, ${SPENT}`),
    by<Ends>(
      "ended_at",
      `count(*) AS ended, count(*) FILTER (WHERE status = 'done') AS done, sum(rounds) AS rounds,
       ${took(0.5)} AS "p50Ms", ${took(0.95)} AS "p95Ms"`,
    ),
  ]);
  return joinIntervals(filter, starts, ends);
}
