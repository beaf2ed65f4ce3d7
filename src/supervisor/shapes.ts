import type { Position, SwitchKind } from "../runtime/switch-terms.js";
import type { Failure, Load, MeasureQuery, Measures, Subject } from "./measures/shapes.js";

export const RULE_NAMES = [
  "outage",
  "failures",
  "drift",
  "escalations",
  "objectives",
  "audit",
  "spend",
  "cheaper",
  "cap",
  "memory",
  "rate_limited",
  "backlog",
] as const;
export type RuleName = (typeof RULE_NAMES)[number];

/** What a rule is about. An objective is named within its loop, and `all` has no name. */
export interface Topic {
  kind: "loop" | "tool" | "model" | "objective" | "all";
  name: string;
}

/** It holds names, numbers and error codes, and none of the runs' data. */
export interface Evidence {
  figures: Record<string, number>;
  /** The last 10 failing observations, newest first. */
  failures: Failure[];
}

/** A switch as the supervisor would have it. */
export interface Move {
  kind: SwitchKind;
  target: string;
  to: Position;
  probe?: { everyMs: number; count: number };
  until?: number;
}

export const ACTIONS = ["alert", "switch", "probe", "renew", "retry", "over"] as const;

/** Why something is done. */
export interface Cause {
  /** Counts from 1. Concurrency changes with no incident. */
  incident: number | null;
  rule: RuleName;
  topic: Topic;
  loops: string[];
  evidence: Evidence;
}

/** A decision as the journal has it. A `renew` only puts a switch's expiry off, and is shown nowhere. */
export interface StoredDecision extends Cause {
  action: (typeof ACTIONS)[number];
  at: number;
  move?: Move;
  /** An alert, an incident's first switch, or its end: what people are told of unasked. */
  notable?: true;
  /** The person whose own setting of that switch holds. */
  overriddenBy?: string;
  /** With `retry`: when the outage began, and the requests that it answers. */
  since?: number;
  requests?: string[];
}

/** The latest attempts at a tool or model, as far back as they all went the same way. */
export interface Streak {
  kind: "tool" | "model";
  name: string;
  ok: boolean;
  length: number;
  since: number;
  lastAt: number;
  /** How long the last attempt took. */
  lastMs: number;
  /** Of failures: in how many runs, and in which loops. `bare` loops called the model with no fallback behind it. */
  runs: number;
  loops: string[];
  bare: string[];
  /** Some call to the model had one. */
  backed: boolean;
  /** The tool has an outside effect. */
  effect: boolean;
}

/** All that a decision may rest on. */
export interface View {
  now: number;
  /** Since when this process has been looking without a break. */
  watchedSince: number;
  /** Whether every rule is applied, or only that of outages. */
  thorough: boolean;
  measures(query: MeasureQuery): Measures[];
  failures(subject: Subject, since?: number): Failure[];
  streaks: readonly Streak[];
  /** `slots` are within the loop's cap. */
  loads: readonly Load[];
  /** Over all loops, in millionths of a dollar. */
  spentToday: number;
  dayEndsAt: number;
  /** The loops whose own `usdPerDay` has runs waiting. */
  capped: readonly string[];
  /** The calls that the last audit found fault with, by tool. Undefined before the first. */
  audited: ReadonlyMap<string, Failure[]> | undefined;
}

/** What is being done about a tool or model that is down. */
export interface Outage {
  since: number;
  moves: Move[];
  /** Between probes; but `quick` ones follow a success. */
  restMs: number;
  quick: boolean;
  pacedAt: number;
}

/** One thing that is wrong. Troubles with one cause share an incident. */
export interface Trouble extends Cause {
  incident: number;
  /** When it was noticed, or its first failure. */
  since: number;
  /** How often it has come back. Each time doubles the waits. */
  strikes: number;
  calmSince?: number;
  outage?: Outage;
  /** Other than for an outage. */
  moves?: Move[];
}

/** A loop's concurrency. */
export interface Limit {
  to: number;
  at: number;
  /** When runs were last seen waiting for a place. */
  neededAt: number;
  /** It was lowered for 429s or memory, and has not come back. */
  pressed: boolean;
  raised: boolean;
  strikes: number;
  cause: Cause;
}

/** What the supervisor carries from lap to lap. Each key begins with a word of ours, so no user's name stands alone. */
export interface State {
  incidents: number;
  troubles: Record<string, Trouble>;
  /** The alert of each open incident. */
  alerts: Record<number, StoredDecision>;
  /** Those in which a switch was set. */
  acted: number[];
  /** Troubles that ended within the hour. */
  past: Record<string, { strikes: number; at: number }>;
  /** What failed before these times belongs to an outage that has ended. */
  floors: Record<string, number>;
  limits: Record<string, Limit>;
  /** The switches that it has set. */
  moves: Record<string, { move: Move; cause: Cause }>;
}

export const newState = (): State => ({
  incidents: 0,
  troubles: {},
  alerts: {},
  acted: [],
  past: {},
  floors: {},
  limits: {},
  moves: {},
});

export const keyOf = ({ kind, name }: { kind: string; name: string }): string => `${kind} ${name}`;

export const HOUR_MS = 3_600_000;

/** A wait that doubles with each strike, up to a quarter of an hour. */
export const backedOff = (ms: number, strikes: number): number =>
  Math.max(ms, Math.min(ms * 2 ** strikes, HOUR_MS / 4));
