import { z } from "zod";
import { SWITCH_KINDS } from "../../journal/switch-terms.js";
import { alerts, decisions, isSupervised } from "../../supervisor/history.js";
import { ACTIONS, RULE_NAMES } from "../../supervisor/shapes.js";
import { limit, route, whole } from "./route.js";

const time = z.number().describe("Milliseconds since 1970.");

export const Decision = z
  .object({
    action: z.enum(ACTIONS),
    at: time,
    incident: z.number().nullable().describe("Counts from 1. A change of concurrency has none."),
    rule: z.enum(RULE_NAMES),
    topic: z.object({ kind: z.enum(["loop", "tool", "model", "objective", "all"]), name: z.string() }),
    loops: z.array(z.string()),
    summary: z.string(),
    evidence: z.object({
      figures: z.record(z.string(), z.number()),
      failures: z
        .array(z.object({ run: z.string(), loop: z.string(), step: z.string(), at: time, code: z.string() }))
        .describe("The last 10 failing observations, newest first."),
    }),
    move: z
      .object({
        kind: z.enum(SWITCH_KINDS),
        target: z.string(),
        to: z.union([z.string(), z.number()]),
        probe: z.object({ everyMs: z.number(), count: z.number() }).optional(),
        until: time.optional(),
      })
      .optional(),
    overriddenBy: z.string().optional().describe("The person whose own setting of that switch holds."),
  })
  .meta({ id: "Decision" });

export const Alerts = z.object({
  supervised: z.boolean().describe("Whether any process supervises the store now."),
  alerts: z.array(Decision),
});
export const Decisions = z.object({ decisions: z.array(Decision), next: z.number().nullable() });

const open = route({
  name: "listAlerts",
  method: "get",
  path: "/api/alerts",
  role: "viewer",
  summary: "The alerts of the incidents that are not over, newest first.",
  reply: Alerts,
  answer: async ({ parts: { runtime }, lang }) => ({
    supervised: await isSupervised(runtime),
    alerts: await alerts(runtime, { lang }),
  }),
});

const decided = route({
  name: "listDecisions",
  method: "get",
  path: "/api/decisions",
  role: "viewer",
  summary: "What the supervisor has decided, with its evidence, newest first.",
  query: z.strictObject({ after: whole.min(1).optional(), limit: limit(50, 500) }),
  reply: Decisions,
  answer: ({ parts, query, lang }) => decisions(parts.runtime, { ...query, lang }),
});

export const ALERT_ROUTES = [open, decided];
