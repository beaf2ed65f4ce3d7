/** What each kind of switch may be set to, besides `normal`. Concurrency takes a number. */
export const POSITIONS = {
  model: ["fallback"],
  mode: ["rules-only"],
  tool: ["off", "fallback"],
  intake: ["paused"],
  concurrency: [],
  spend: ["stopped"],
} as const;

export type SwitchKind = keyof typeof POSITIONS;
export type Position = (typeof POSITIONS)[SwitchKind][number] | "normal" | number;
export const SWITCH_KINDS = Object.keys(POSITIONS) as [SwitchKind, ...SwitchKind[]];

export interface SwitchName {
  kind: SwitchKind;
  /** A model as `provider:id`, a tool's name, or for the other kinds the name of a top-level task. */
  target: string;
}

/** A switch has changed how a run is handled; or, as a `probe`, has let it through. */
export interface SwitchApplied extends SwitchName {
  type: "switch.applied";
  to: Position;
  by: string;
  why?: string;
  probe?: true;
  /** Of the decision, where replay needs it. It belongs to the event's path. */
  name?: string;
}

/** What a run's state keeps of a switch. A decision counts once at its path, and anything else once in a lap. */
export function markOf(applied: Omit<SwitchApplied, "type" | "by">, path: string): string {
  const { kind, target, to, probe = false, name } = applied;
  return JSON.stringify(name === undefined ? [kind, target, to, probe] : [kind, path, name, probe]);
}
