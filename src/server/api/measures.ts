import { z } from "zod";
import { SUBJECT_KINDS } from "../../supervisor/measures/shapes.js";
import { WINDOWS } from "../meters.js";
import { route } from "./route.js";

const count = z.number();
const rate = z.number().nullable();

const Spread = z
  .object({ count, mean: z.number(), deviation: z.number(), p50: z.number(), p95: z.number(), max: z.number() })
  .meta({ id: "Spread" });

const Measures = z
  .object({
    kind: z.enum(SUBJECT_KINDS),
    name: z.string(),
    loop: z.string().optional().describe("Missing for a tool or model that is summed over all loops."),
    calls: count.describe("What ended: runs of a loop, visits to a node, attempts at a tool or model."),
    failures: count,
    failureRate: rate,
    rateLimited: count.describe("The failures that were HTTP 429."),
    refused: count.describe("The failures that no retry could change."),
    completionRate: rate,
    latencyMs: Spread.nullable(),
    tokens: count,
    usd: z.number(),
    started: count.describe("This and what follows are for loops and nodes."),
    steps: Spread.nullable(),
    rounds: Spread.nullable(),
    firstRoundPassRate: rate,
    stepEfficiency: rate.describe("The share of steps that neither failed nor repeated an earlier call."),
    escalations: count,
    escalated: count.describe("The runs or visits that opened their first escalation."),
    approvals: count,
    interventionRate: rate,
    rewards: z.record(z.string(), z.object({ runs: count, mean: rate, errors: count, error: z.string().optional() })),
    objectives: z.array(
      z.object({
        name: z.string(),
        target: z.number(),
        runs: count,
        met: count,
        share: rate,
        status: z.enum(["met", "missed", "unproven"]),
      }),
    ),
  })
  .meta({ id: "Measures" });

const Load = z
  .object({
    loop: z.string(),
    backlog: count.describe("Runs that are due and wait for a worker."),
    backlogMs: z.number().describe("How long the first of them has waited."),
    workers: count,
    slots: count,
    busy: count,
    cpu: rate.describe("In cores, over the workers that serve it."),
    memoryBytes: rate,
    memoryShare: rate.describe("Of the worker that is nearest its limit."),
  })
  .meta({ id: "Load" });

export const Measured = z.object({
  since: z.number().describe("Milliseconds since 1970."),
  until: z.number(),
  measures: z.array(Measures),
  load: z.array(Load),
});

const measures = route({
  name: "getMeasures",
  method: "get",
  path: "/api/measures",
  role: "viewer",
  summary: "Measures of each loop, node, tool and model over a sliding window, with rewards, objectives and load.",
  query: z.strictObject({
    window: z.enum(WINDOWS).default("1h"),
    kind: z.enum(SUBJECT_KINDS).optional(),
    task: z.string().optional().describe("Only this loop, and its own use of tools and models."),
  }),
  reply: Measured,
  async answer({ parts, query: { window, kind, task } }) {
    const meter = await parts.meters.over(window);
    const found = { since: meter.since, until: meter.now, measures: meter.measures({ kind, loop: task }) };
    return { ...found, load: await meter.load(task === undefined ? undefined : [task]) };
  },
});

export const MEASURE_ROUTES = [measures];
