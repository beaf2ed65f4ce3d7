import { ofTask } from "../columns.js";
import type { Usage } from "../events.js";
import { type Ends, joinIntervals, type Starts } from "../intervals.js";
import type { Backlog, Interval, Tally, TrendFilter } from "../store.js";
import { SUPERVISOR } from "../summary.js";
import { where } from "./reads.js";
import { ENDED, type Rows } from "./rows.js";

export function readTally(rows: Rows, task: string | undefined): Tally[] {
  const [sql, values] = where([ofTask(task)]);
  const query = `SELECT task, status, reason, count(*) AS runs, sum(rounds) AS rounds, sum(turns) AS turns,
    sum(tokens) AS tokens, sum(micro_usd) AS microUsd FROM runs WHERE ${sql} GROUP BY 1, 2, 3 ORDER BY 1, 2, 3`;
  return rows
    .all<Omit<Tally, "usage"> & Usage>(query, ...values)
    .map(({ turns, tokens, microUsd, ...rest }) => ({ ...rest, usage: { turns, tokens, microUsd } }));
}

export function readBacklog(rows: Rows, task: string, now: number): Backlog {
  // A run that is executing is due at 0.
  const query = `SELECT count(*) AS runs, min(wake_at) AS since FROM runs INDEXED BY runs_due
    WHERE task = ? AND wake_at > 0 AND wake_at <= ?`;
  return rows.get(query, task, now) as Backlog;
}

export function readRequestCounts(rows: Rows): { task: string; requests: number }[] {
  return rows.all(`SELECT task, count(*) AS requests FROM requests INDEXED BY requests_open
    CROSS JOIN runs ON runs.no = requests.run WHERE closed_seq IS NULL GROUP BY task ORDER BY task`);
}

export function readTrend(rows: Rows, filter: TrendFilter): Interval[] {
  const values = { ...filter, task: filter.task ?? null };
  const by = (time: string, columns: string, from: string): string =>
    `SELECT task, CAST((${time} - @since) / @stepMs AS INTEGER) AS place, ${columns} FROM ${from}
     AND ${time} >= @since AND ${time} < @until AND coalesce(task = @task, task <> '${SUPERVISOR}') GROUP BY 1, 2`;
  const starts = by(
    "created_at",
    `count(*) AS started, sum(escalations > 0) AS escalated, sum(turns) AS turns, sum(tokens) AS tokens,
     sum(micro_usd) AS microUsd`,
    "runs INDEXED BY runs_by_start WHERE true",
  );
  const ends = by(
    "updated_at",
    `count(*) AS ended, sum(status = 'done') AS done, sum(rounds) AS rounds,
     round(percentile_cont(updated_at - created_at, 0.5)) AS p50Ms,
     round(percentile_cont(updated_at - created_at, 0.95)) AS p95Ms`,
    `runs INDEXED BY runs_by_end WHERE ${ENDED}`,
  );
  return joinIntervals(filter, rows.all<Starts>(starts, values), rows.all<Ends>(ends, values));
}
