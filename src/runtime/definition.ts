import { LoopwrightError } from "../journal/errors.js";
import { isObject } from "../journal/json.js";

/** A number and a unit: `"250ms"`, `"10s"`, `"5m"`, `"2h"`, `"14d"`. */
export type Duration = `${number}${"ms" | "s" | "m" | "h" | "d"}`;

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const CENTURY_MS = 36_525 * UNIT_MS.d;

export function misuse(message: string): LoopwrightError {
  return new LoopwrightError("INVALID_OPTION", message);
}

export function shown(value: unknown): string {
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}

export function toMs(duration: unknown, what: string): number {
  const match = typeof duration === "string" ? /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/.exec(duration) : null;
  const ms = match ? Math.round(Number(match[1]) * UNIT_MS[match[2] as keyof typeof UNIT_MS]) : Number.NaN;
  if (ms <= CENTURY_MS) return ms;
  throw misuse(`${what} must be a duration such as "250ms", "10s", "5m", "2h" or "14d", not ${shown(duration)}.`);
}

export function positiveMs(duration: unknown, what: string): number {
  const ms = toMs(duration, what);
  if (ms === 0) throw misuse(`${what} must be above zero. Zero never means unlimited.`);
  return ms;
}

export function count(value: unknown, what: string): number {
  if (typeof value === "number" && Number.isSafeInteger(value) && value > 0) return value;
  throw misuse(`${what} must be a whole number above zero, not ${shown(value)}.`);
}

export function toMicroUsd(usd: unknown, what: string): number {
  if (typeof usd === "number" && usd > 0 && usd < 1e9) return Math.max(1, Math.round(usd * 1e6));
  throw misuse(`${what} must be a number of dollars above zero, not ${shown(usd)}.`);
}

/** Refuses keys that are not known: a misspelt limit would otherwise be no limit. */
export function checkKeys(options: unknown, known: readonly string[], what: string): void {
  if (!isObject(options)) throw misuse(`${what} must be an object, not ${shown(options)}.`);
  const stranger = Object.keys(options).find((key) => !known.includes(key));
  if (stranger !== undefined) throw misuse(`${what} has no option "${stranger}". It takes: ${known.join(", ")}.`);
}

export function checkFunction(value: unknown, what: string): void {
  if (typeof value !== "function") throw misuse(`${what} must be a function, not ${shown(value)}.`);
}

export function checkOneOf(value: unknown, choices: readonly string[], what: string): void {
  if (typeof value === "string" && choices.includes(value)) return;
  throw misuse(`${what} must be one of ${choices.map(shown).join(", ")}, not ${shown(value)}.`);
}

/** For the names of tasks, steps and signals, and for ids and keys: any store must be able to index them. */
export function checkName(name: unknown, what: string): asserts name is string {
  if (typeof name === "string" && name.length > 0 && name.length <= 512 && !/[\p{Cc}\p{Cs}]/u.test(name)) return;
  const found = shown(name).slice(0, 80);
  throw misuse(`${what} must be text of 1 to 512 characters with no control codes, not ${found}.`);
}
