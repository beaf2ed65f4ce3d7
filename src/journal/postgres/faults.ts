import { codeOf, LoopwrightError, messageOf } from "../errors.js";

/** A lost connection, a deadlock, a full disk, a shutdown, a fault of the system, a standby, a transaction left idle. */
const PASSING = /^(08|40|53|57|58|25006|25P03|55P03)/;

const HINTS: readonly [code: RegExp, hint: string][] = [
  [/^28/, "Check the user and the password in the URL. PGPASSWORD can give a password that it lacks."],
  [/^3D/, "Check the database's name in the URL, or create it with createdb."],
  [/^42501/, "The user must own the database, or have CREATE on it."],
  [/^53100/, "Free some disk space there. Every run goes on from where it stopped."],
  [/^53300/, "Raise max_connections, or start fewer processes."],
  [/^25006/, "Give the URL of the primary, not of a standby."],
];

/** Only an error that the server sent has one. */
const stateOf = (error: unknown): string | undefined =>
  (error as { severity?: unknown }).severity === undefined ? undefined : codeOf(error);

/** What the driver threw, as the store's own error. */
export function faultOf(place: string, cause: unknown): LoopwrightError {
  if (cause instanceof LoopwrightError) return cause;
  const state = stateOf(cause);
  // A name with several addresses fails once for each.
  const said = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  const known = HINTS.find(([code]) => code.test(state ?? (said.startsWith("SASL") ? "28" : "")))?.[1];
  if (state !== undefined && !known && !PASSING.test(state))
    return new LoopwrightError("STORE_FAILED", `PostgreSQL at ${place} refused a statement: ${said}.`, { cause });
  const hint = known ?? "Check the URL's host and port, and that the server is running.";
  return new LoopwrightError("STORE_UNAVAILABLE", `Cannot use the store ${place}: ${said}. ${hint}`, { cause });
}

/** Whether the same may succeed a moment later. */
export function isOutage(fault: unknown): boolean {
  const { cause } = fault as Error;
  return codeOf(fault) === "STORE_UNAVAILABLE" && cause !== undefined && PASSING.test(stateOf(cause) ?? "08");
}

/** Whether a commit that failed like this may have happened all the same. */
export function isCutOff(fault: unknown): boolean {
  return isOutage(fault) && /^(08|57P|58)/.test(stateOf((fault as Error).cause) ?? "08");
}
