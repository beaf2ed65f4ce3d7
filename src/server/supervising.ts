import { messageOf } from "../journal/errors.js";
import type { Runtime } from "../runtime/runtime.js";
import { alerts, type Decision } from "../supervisor/history.js";
import type { SupervisorRules } from "../supervisor/rules.js";
import { RULE_NAMES } from "../supervisor/shapes.js";
import { type SupervisorOptions, supervise } from "../supervisor/supervise.js";
import type { DoorTelemetry } from "../telemetry/telemetry.js";

const MESSAGES: Record<Decision["action"], string> = {
  alert: "alert raised",
  switch: "supervisor switched",
  probe: "supervisor probes",
  renew: "supervisor renewed",
  retry: "supervisor retried",
  over: "alert over",
};

/** The open alerts, read from the store at each collection. Every process that shares it gives the same. */
export function observeAlerts(runtime: Runtime, { meter }: DoorTelemetry): void {
  meter
    .createObservableGauge("loopwright.alerts.open", { description: "Incidents that are not over, by rule." })
    .addCallback(async (result) => {
      const open = await alerts(runtime);
      for (const rule of RULE_NAMES.filter((name) => !["rate_limited", "backlog"].includes(name)))
        result.observe(open.filter((alert) => alert.rule === rule).length, { rule });
    });
}

/** Has this process take its turn at supervising the store, with its decisions in the log and the metrics. */
export async function superviseAloud(
  runtime: Runtime,
  rules: SupervisorRules | false | undefined,
  { goals, lang }: Pick<SupervisorOptions, "goals" | "lang">,
  { log, meter }: DoorTelemetry,
): Promise<void> {
  if (rules === false) return;
  const made = meter.createCounter("loopwright.supervisor.decisions", {
    description: "Decisions that the supervisor made in this process.",
  });
  await supervise(runtime, {
    rules,
    goals,
    lang,
    onDecision({ action, at: _, summary, evidence, ...facts }) {
      made.add(1, { action, rule: facts.rule });
      log[action === "alert" ? "warn" : "info"]({ ...facts, ...evidence, summary }, MESSAGES[action]);
    },
    onError: (error) => log.error({ error: messageOf(error) }, "supervisor failed"),
  });
}
