import { checkKeys, checkOneOf, count } from "../runtime/definition.js";
import type { Stopped } from "../runtime/outcome.js";
import type { Join } from "./options.js";

/** A join that can do without some branches. */
export interface Quorum {
  atLeast: number;
  wait: boolean;
}

/** Gives nothing for a join that needs all. */
export function toQuorum(join: Join | undefined, least: 0 | 1, what: string): Quorum | undefined {
  if (typeof join !== "object" || join === null) {
    if (join !== undefined) checkOneOf(join, ["all", "any"], `${what}: join, unless it is { atLeast },`);
    return join === "any" ? { atLeast: 1, wait: false } : undefined;
  }
  checkKeys(join, ["atLeast", "wait"], `${what}: join`);
  if (join.atLeast === 0 && least === 0) return { atLeast: 0, wait: true };
  return { atLeast: count(join.atLeast, `${what}: join.atLeast`), wait: join.wait === true };
}

const LISTED = 5;

/**
 * The ending of a join that got too few. Its error names the steps that failed, so that `retry` goes back to them. If
 * people turned down all that is missing, it is rejected.
 */
export function shortfall(
  join: { name: string; path: string; atLeast: number; got: number },
  missing: readonly { name: string; status: string; reason: string; detail: string }[],
  causes: readonly Stopped[],
): Stopped {
  const lines = missing
    .slice(0, LISTED)
    .map(({ name, status, detail }) => `${name} (${status}${detail && `: ${detail}`})`);
  const more = missing.length > LISTED ? `, and ${missing.length - LISTED} more` : "";
  const tail = missing.length > 0 ? ` Missing: ${lines.join(", ")}${more}.` : "";
  const detail = `${join.name} needs at least ${join.atLeast}, and got ${join.got}.${tail}`;
  if (causes[0] && causes.every(({ status }) => status === "rejected"))
    return { status: "rejected", reason: causes[0].reason, detail };
  const [step = join.path, ...also] = causes.flatMap(({ error }) =>
    error?.step === undefined ? [] : [error.step, ...(error.also ?? [])],
  );
  return { status: "failed", reason: "join_short", detail, error: { code: "JOIN_SHORT", message: detail, step, also } };
}
