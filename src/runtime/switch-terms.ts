import { POSITIONS, type Position, SWITCH_KINDS, type SwitchName } from "../journal/switch-terms.js";
import { checkKeys, checkName, checkOneOf, count, type Duration, misuse, positiveMs, shown } from "./definition.js";

export type { Position, SwitchKind, SwitchName } from "../journal/switch-terms.js";

export interface SwitchRelease extends SwitchName {
  /** Default: the user that this process runs as. */
  by?: string;
  why?: string;
}

export interface SwitchChange extends SwitchRelease {
  to: Position;
  /** The setting ends after this long, or at this time in milliseconds since 1970. Default: never. */
  for?: Duration;
  until?: number;
  /** Lets `count` calls or runs through in each process after every interval. Default count: 1. */
  probe?: { every: Duration; count?: number };
}

export interface Setting {
  to: Position;
  by: string;
  at: number;
  why?: string;
  until?: number;
  probe?: { everyMs: number; count: number };
}

export interface Switch extends SwitchName {
  /** What is in force: a person's setting, or else the supervisor's. */
  to: Position;
  person?: Setting;
  supervisor?: Setting;
}

export type Setter = "person" | "supervisor";

/** One change. With `auto`, a person handed the switch back. */
export interface SwitchRecord extends SwitchName, Omit<Setting, "to"> {
  /** Counts from 1. */
  id: number;
  as: Setter;
  to: Position | "auto";
}

export interface SwitchQuery extends Partial<SwitchName> {
  /** The id of the last record of the page before. */
  before?: number;
  /** Default: 100. */
  limit?: number;
}

/** The switches of a store, as people use them. */
export interface Switches {
  /** Those that somebody has set. */
  list(): Promise<Switch[]>;
  /** Overrides the supervisor, even with `normal`, until the setting ends or is released. */
  set(change: SwitchChange): Promise<Switch>;
  /** Hands a switch back to the supervisor. */
  release(name: SwitchRelease): Promise<Switch>;
  /** The changes of people and of the supervisor, newest first. */
  history(query?: SwitchQuery): Promise<SwitchRecord[]>;
}

const MAX_WHY = 1000;
const LATEST = Date.UTC(9999, 0);

export function checkRelease(given: SwitchRelease, more: readonly string[] = []): void {
  checkKeys(given, ["kind", "target", "by", "why", ...more], "A switch");
  const { kind, target, by, why } = given;
  checkOneOf(kind, SWITCH_KINDS, "A switch's kind");
  checkName(target, "A switch's target");
  if (kind === "model" && !/^[^:]+:./.test(target))
    throw misuse(`A model is written provider:id, not ${shown(target)}.`);
  if (by !== undefined) checkName(by, "A switch's by");
  if (why !== undefined && (typeof why !== "string" || why.length > MAX_WHY))
    throw misuse(`A switch's why must be text of at most ${MAX_WHY} characters.`);
}

/** Checks a change, and gives it in inside units. */
export function termsOf(change: SwitchChange, now: number): Pick<Setting, "to" | "until" | "probe"> {
  checkRelease(change, ["to", "for", "until", "probe"]);
  const { kind, to, probe } = change;
  if (kind !== "concurrency") checkOneOf(to, [...POSITIONS[kind], "normal"], `The position of the ${kind} switch`);
  else if (to !== "normal") count(to, "A loop's concurrency");
  if (change.for !== undefined && change.until !== undefined) throw misuse("A switch takes for or until, not both.");
  const until = change.for === undefined ? change.until : now + positiveMs(change.for, "A switch's for");
  if (until !== undefined && !(typeof until === "number" && until > now && until < LATEST))
    throw misuse(`A switch's until must be a time to come, in milliseconds since 1970, not ${shown(until)}.`);
  if (probe === undefined) return { to, until };
  checkKeys(probe, ["every", "count"], "A switch's probe");
  if (to === "normal" || kind === "concurrency") throw misuse("This setting holds no call back, so it takes no probe.");
  const everyMs = positiveMs(probe.every, "A probe's every");
  return { to, until, probe: { everyMs, count: count(probe.count ?? 1, "A probe's count") } };
}
