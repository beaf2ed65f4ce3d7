import { z } from "zod";
import { type Duration, positiveMs } from "../../runtime/definition.js";
import type { Trend } from "../../runtime/views.js";
import type { Parts } from "../parts.js";
import { limit, route } from "./route.js";
import * as shapes from "./shapes.js";

const NOTHING = {
  started: 0,
  escalated: 0,
  usage: { turns: 0, tokens: 0, usd: 0 },
  ended: 0,
  done: 0,
  rounds: 0,
  p50Ms: null,
  p95Ms: null,
};

const figuresOf = (rows: readonly Trend[], name: string): Omit<Trend, "task">[] =>
  rows.flatMap(({ task, ...figures }) => (task === name ? [figures] : []));

async function overviewOf(
  { runtime, loops }: Parts,
  query: { step: string; intervals: number; utcOffset: number },
): Promise<z.output<typeof shapes.Overview>> {
  const [stepMs, offsetMs] = [positiveMs(query.step, "step"), query.utcOffset * 60_000];
  const until = (Math.floor((Date.now() + offsetMs) / stepMs) + 1) * stepMs - offsetMs;
  const since = until - query.intervals * stepMs;
  const [intervals, totals, stats, requests] = await Promise.all([
    runtime.trend({ since, until, step: query.step as Duration }),
    runtime.trend({ since, until, step: `${until - since}ms` }),
    runtime.stats(),
    runtime.requestCounts(),
  ]);
  const describe = async (task: string): Promise<z.output<typeof shapes.Overview>["tasks"][number]> => {
    const statuses: Record<string, number> = {};
    for (const { status, runs } of stats.filter((row) => row.task === task))
      statuses[status] = (statuses[status] ?? 0) + runs;
    const { from: _, ...total } = figuresOf(totals, task)[0] ?? { from: since, ...NOTHING };
    const [open, backlog] = [requests.find((row) => row.task === task)?.requests ?? 0, await runtime.backlog(task)];
    return { task, statuses, requests: open, backlog, total, intervals: figuresOf(intervals, task) };
  };
  const names = new Set([...loops.keys(), ...stats.map(({ task }) => task)]);
  return { since, until, stepMs, tasks: await Promise.all([...names].map(describe)) };
}

const overview = route({
  name: "getOverview",
  method: "get",
  path: "/api/overview",
  role: "viewer",
  summary: "For each loop, up to now: throughput, completion, escalation, rounds, latency and spending.",
  query: z.strictObject({
    step: z.string().default("1h").describe("The length of an interval, such as `5m` or `1d`."),
    intervals: limit(24, 400),
    utcOffset: z.coerce
      .number<string>()
      .int()
      .min(-840)
      .max(840)
      .default(0)
      .describe("Minutes east of UTC, so that a day begins at midnight."),
  }),
  reply: shapes.Overview,
  answer: ({ parts, query }) => parts.recent.of(`overview ${JSON.stringify(query)}`, () => overviewOf(parts, query)),
});

const workers = route({
  name: "listWorkers",
  method: "get",
  path: "/api/workers",
  role: "viewer",
  summary: "The processes that execute runs, oldest first. One that died is listed as gone for 10 minutes.",
  reply: z.object({ workers: z.array(shapes.Worker) }),
  answer: async ({ parts }) => ({ workers: await parts.runtime.workers() }),
});

export const OVERVIEW_ROUTES = [overview, workers];
