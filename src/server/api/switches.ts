import { z } from "zod";
import type { Duration } from "../../runtime/definition.js";
import type { Parts } from "../parts.js";
import { refusal } from "../refusal.js";
import { doubtAbout, targetsOf } from "../switch-targets.js";
import { limit, paged, route, whole } from "./route.js";
import * as shapes from "./switch-shapes.js";

const { kind, target, to } = shapes;
const why = z.string().max(1000).optional();
/** The runtime reads it, and says what is wrong. */
const duration = z.string() as z.ZodType<Duration>;
const tasksOf = ({ loops }: Parts) => [...loops.values()].map(({ prepared }) => prepared.task);

const list = route({
  name: "listSwitches",
  method: "get",
  path: "/api/switches",
  role: "viewer",
  summary: "The switches that a person or the supervisor has set.",
  reply: shapes.Switches,
  answer: async ({ parts }) => ({ switches: await parts.runtime.switches.list() }),
});

const history = route({
  name: "listSwitchChanges",
  method: "get",
  path: "/api/switches/history",
  role: "viewer",
  summary: "Who changed which switch, when and why, newest first.",
  query: z.strictObject({
    kind: kind.optional(),
    target: target.optional(),
    after: whole.min(1).optional(),
    limit: limit(50, 500),
  }),
  reply: shapes.SwitchHistory,
  async answer({ parts, query: { after, ...query } }) {
    const found = await parts.runtime.switches.history({ ...query, before: after, limit: query.limit + 1 });
    const [changes, next] = paged(found, query.limit, ({ id }) => id);
    return { changes, next };
  },
});

const targets = route({
  name: "listSwitchTargets",
  method: "get",
  path: "/api/switches/targets",
  role: "viewer",
  summary: "The loops, models and tools that this server and the latest runs show. There may be others.",
  reply: shapes.SwitchTargets,
  answer: ({ parts }) => parts.recent.of("switch targets", () => targetsOf(parts.runtime, tasksOf(parts))),
});

const set = route({
  name: "setSwitch",
  method: "post",
  path: "/api/switches",
  role: "admin",
  summary: "Sets a switch, over whatever the supervisor does, until the setting ends or is released.",
  body: z.strictObject({
    kind,
    target,
    to,
    why,
    for: duration.optional().describe("How long it lasts, such as `2h`. Default: until it is released."),
    probe: z.strictObject({ every: duration, count: z.number().int().min(1).optional() }).optional(),
    force: z.boolean().optional().describe("Takes a target that looks like a misspelling of another."),
  }),
  reply: z.object({ switch: shapes.Switch, known: z.boolean().describe("False if nothing shows such a target.") }),
  async answer({ parts, body: { force, ...change }, holder, lang }) {
    const doubt = await doubtAbout(parts.runtime, change, tasksOf(parts));
    if (doubt?.meant !== undefined && !force) {
      const en = `Nothing here is named "${change.target}". Did you mean "${doubt.meant}"?`;
      throw refusal("UNKNOWN_TARGET", lang === "zh" ? `没有找到“${change.target}”。是不是想写“${doubt.meant}”？` : en);
    }
    const changed = await parts.runtime.switches.set({ ...change, by: holder?.name });
    parts.telemetry.log.info(
      { kind: change.kind, target: change.target, to: change.to, by: holder?.name },
      "switch set",
    );
    return { switch: changed, known: doubt === undefined };
  },
});

const release = route({
  name: "releaseSwitch",
  method: "post",
  path: "/api/switches/release",
  role: "admin",
  summary: "Hands a switch back to the supervisor.",
  body: z.strictObject({ kind, target, why }),
  reply: z.object({ switch: shapes.Switch }),
  async answer({ parts, body, holder }) {
    const { switches } = parts.runtime;
    if (!(await switches.list()).some((each) => each.kind === body.kind && each.target === body.target && each.person))
      throw refusal("NOT_FOUND", `No person has set the ${body.kind} switch of "${body.target}".`);
    const changed = await switches.release({ ...body, by: holder?.name });
    parts.telemetry.log.info({ kind: body.kind, target: body.target, by: holder?.name }, "switch released");
    return { switch: changed };
  },
});

export const SWITCH_ROUTES = [list, history, targets, set, release];
