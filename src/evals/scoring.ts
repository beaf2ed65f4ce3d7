import { messageOf } from "../journal/errors.js";
import type { RunStatus } from "../journal/events.js";
import { copyOf, isObject, type Json } from "../journal/json.js";
import { shown } from "../runtime/definition.js";
import type { Spent } from "../runtime/views.js";
import type { Case } from "./case.js";
import { type Mismatch, mismatches } from "./match.js";
import type { Ask, ToolUse } from "./witness.js";

/** How a trial ended. `asks`, `calls` and `usage` cover all of its runs, and the rest the one that is scored. */
export interface TrialResult {
  status: RunStatus;
  reason: string | null;
  detail: string | null;
  result: Json;
  rounds: number;
  asks: Ask[];
  calls: ToolUse[];
  usage: Spent;
  /** Real time, without timers and people. */
  ms: number;
}

export type Score = boolean | { pass: boolean; why?: string };

/** Scores one trial. One that throws, or gives anything else, leaves the trial without a score. */
export type Scorer = (trial: TrialResult & { case: Case }) => Score | Promise<Score>;

/** Why a trial did not pass: what differed from `expect` or the script, or what a scorer or the judge said. */
export type Fault = Mismatch | { scorer: string; why?: string };

/** Why a trial says nothing about the loop. It is neither a pass nor a failure. */
export interface Trouble {
  kind: "outage" | "judge" | "scorer" | "timeout" | "case" | "spend" | "stopped";
  message: string;
}

/** A case that names no ending wants its run done. One that names only what happens on the way does not want it to fail. */
export function faultsAgainst({ expect = {} }: Case, seen: TrialResult): Fault[] {
  const isOpenEnded = ["asks", "calls"].some((field) => field in expect);
  const implied: Json = "reason" in expect ? {} : { status: isOpenEnded ? { $not: "failed" } : "done" };
  return mismatches({ ...implied, ...expect }, seen as unknown as Json);
}

export async function faultsBy(
  scorers: Readonly<Record<string, Scorer>>,
  played: Case,
  seen: TrialResult,
): Promise<{ faults: Fault[]; trouble?: Trouble }> {
  const faults: Fault[] = [];
  let trouble: Trouble | undefined;
  for (const [scorer, score] of Object.entries(scorers)) {
    try {
      // A copy, so that a scorer which changes what it is given cannot reach the next trial.
      const given: unknown = await score(copyOf({ ...seen, case: played } as never));
      const { pass, why } = isObject(given) ? given : { pass: given, why: undefined };
      if (typeof pass !== "boolean") throw new Error(`It must give true, false or { pass, why }, not ${shown(pass)}.`);
      if (!pass) faults.push({ scorer, ...(why === undefined ? {} : { why: String(why) }) });
    } catch (error) {
      trouble ??= { kind: "scorer", message: `${scorer}: ${messageOf(error)}` };
    }
  }
  return { faults, trouble };
}
