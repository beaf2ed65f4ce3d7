import { ROOT } from "../journal/paths.js";
import { markOf } from "../journal/switch-terms.js";
import { PAUSED, SWITCHED_OFF } from "./parking.js";
import type { Slice } from "./slice.js";
import type { Step } from "./step.js";
import type { InForce } from "./switchboard.js";
import { pause } from "./waiting.js";

/** Longer than a slice sits a timer out, so the run goes back to its engine, which holds it from then on. */
const STAND_BACK_MS = 3000;
/** A run is woken when its switch is lifted. It also looks by itself, ever more rarely, in case it missed that. */
const [FIRST_LOOK_MS, RAREST_LOOK_MS, RAREST_PROBE_MS] = [60_000, 3_600_000, 300_000];

/** Records on a run that a switch has touched it, once. */
export function noteSwitch(slice: Slice, on: InForce, how: { path?: string; name?: string; probe?: true } = {}): void {
  const { kind, target, to, by, why } = on;
  const { path = ROOT, name, probe } = how;
  const applied = { type: "switch.applied", kind, target, to, by, why, name, probe } as const;
  if (!slice.state.switched.has(markOf(applied, path))) slice.write({ event: slice.event(applied, path) });
}

/** Whether a switch applies here, or lets this call through as a probe. Either is recorded. */
export function applies(slice: Slice, on: InForce, path: string, name?: string): boolean {
  const probe = slice.env.switches.takePass(on) || undefined;
  noteSwitch(slice, on, { path, name, probe });
  return !probe;
}

/** Whether a switch of this kind applied to a decision that is on record. */
export function wasApplied(slice: Slice, kind: InForce["kind"], path: string, name: string): boolean {
  const { switched } = slice.state;
  return switched.size > 0 && switched.has(markOf({ kind, target: "", to: "normal", name }, path));
}

const signature = ({ by, why }: InForce): string => `by ${by}${why ? `: ${why}` : "."}`;

export const pauseOn = ({ slice }: Step): InForce | undefined => slice.env.switches.inForce("intake", slice.run.task);

/** After a failure while its loop is paused, a call tries again only in a later slice: a probe, or once the pause is over. */
export async function standBack(step: Step): Promise<void> {
  for (let on = pauseOn(step); on; on = pauseOn(step)) {
    await step.checkpoint();
    noteSwitch(step.slice, on, { path: step.path });
    const detail = `${on.target} is paused ${signature(on)}`;
    await pause(step, { status: "waiting", reason: PAUSED, detail, until: step.now + STAND_BACK_MS });
  }
}

/** Waits while `find` gives a switch, unless the call may go as a probe. Gives whether it is one. */
export async function awaitSwitch(step: Step, find: () => InForce | undefined, what: string): Promise<boolean> {
  for (let on = find(); on; on = find()) {
    await step.checkpoint();
    if (!applies(step.slice, on, step.path)) return true;
    const [least, most] = on.probe ? [on.probe.everyMs, RAREST_PROBE_MS] : [FIRST_LOOK_MS, RAREST_LOOK_MS];
    const waited = step.now - Math.max(on.at, step.record?.startedAt ?? 0);
    const until = Math.min(step.now + Math.max(least, Math.min(waited, most)), on.until ?? Number.POSITIVE_INFINITY);
    await pause(step, { status: "waiting", reason: SWITCHED_OFF, detail: `${what} ${signature(on)}`, until });
  }
  return false;
}
