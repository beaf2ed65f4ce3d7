import { z } from "zod";
import { POSITIONS, SWITCH_KINDS } from "../../journal/switch-terms.js";

const time = z.number().describe("Milliseconds since 1970.");
const positions = [...new Set(Object.values(POSITIONS).flat())];

export const kind = z.enum(SWITCH_KINDS);
export const target = z.string().describe("A model as `provider:id`, a tool's name, or else a loop's.");
export const to = z.union([z.enum([...positions, "normal"]), z.number().int().min(1)]).meta({
  description:
    "`model`: fallback. `mode`: rules-only. `tool`: off, fallback. `intake`: paused. `concurrency`: a number. `spend`: stopped. Any: normal.",
});

const setting = z.object({
  to,
  by: z.string(),
  at: time,
  why: z.string().optional(),
  until: time.optional(),
  probe: z.object({ everyMs: z.number(), count: z.number() }).optional(),
});
const Setting = setting.meta({ id: "SwitchSetting" });

export const Switch = z
  .object({
    kind,
    target,
    to: to.describe("What is in force: a person's setting, or else the supervisor's."),
    person: Setting.optional(),
    supervisor: Setting.optional(),
  })
  .meta({ id: "Switch" });

/** @public The console names it. */
export const SwitchRecord = setting
  .extend({ id: z.number(), kind, target, as: z.enum(["person", "supervisor"]), to: z.union([to, z.literal("auto")]) })
  .meta({ id: "SwitchRecord" });

export const Switches = z.object({ switches: z.array(Switch) });
export const SwitchHistory = z.object({
  changes: z.array(SwitchRecord),
  next: z.number().nullable().describe("What to give as `after` for the next page, or null on the last."),
});
export const SwitchTargets = z.object({
  loops: z.array(z.string()),
  models: z.array(z.string()),
  tools: z.array(z.string()),
});
