import { codeOf, LoopwrightError } from "../journal/errors.js";

export const EXIT = { ok: 0, failed: 1, usage: 2, notDone: 3, unscored: 4, interrupted: 130 } as const;

export function usageError(message: string): LoopwrightError {
  return new LoopwrightError("USAGE", message);
}

/** The value of a flag that counts something. */
export function countIn(written: string | undefined, flag: string): number | undefined {
  if (written === undefined) return undefined;
  if (/^[1-9]\d{0,8}$/.test(written)) return Number(written);
  throw usageError(`${flag} must be a whole number above 0, not "${written}".`);
}

const CALLERS_FAULT = [
  "USAGE",
  "INVALID_OPTION",
  "INVALID_ANSWER",
  "INVALID_INPUT",
  "UNREADABLE_INPUT",
  "NO_PRICE",
  "FOREIGN_OUTPUT",
];

export function exitCodeFor(error: unknown): number {
  return CALLERS_FAULT.includes(codeOf(error) ?? "") ? EXIT.usage : EXIT.failed;
}
