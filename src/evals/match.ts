import { messageOf } from "../journal/errors.js";
import { canonical, isObject, type Json, type JsonObject } from "../journal/json.js";

/** A place where a value does not fit its pattern. `got` is absent where there was nothing. */
export interface Mismatch {
  path: string;
  expected: Json;
  got?: Json;
}

interface Operator {
  takes: "value" | "pattern" | "patterns" | "number" | "regex";
  holds(operand: never, value: Json | undefined): boolean;
}

function contains(value: Json[] | string, pattern: Json): boolean {
  if (Array.isArray(value)) return value.some((item) => fits(pattern, item));
  return typeof pattern === "string" ? value.includes(pattern) : fits(pattern, value);
}

const isSearchable = (value: Json | undefined): value is Json[] | string =>
  Array.isArray(value) || typeof value === "string";

/** `$lacks` fails on what is no list or text, so that a misspelt field cannot pass for an empty one. */
const OPERATORS: Record<string, Operator> = {
  $exactly: { takes: "value", holds: (exact: Json, value) => canonical(exact) === canonical(value) },
  $has: {
    takes: "patterns",
    holds: (all: Json[], value) => isSearchable(value) && all.every((one) => contains(value, one)),
  },
  $lacks: {
    takes: "patterns",
    holds: (all: Json[], value) => isSearchable(value) && !all.some((one) => contains(value, one)),
  },
  $oneOf: { takes: "patterns", holds: (all: Json[], value) => all.some((one) => fits(one, value)) },
  $not: { takes: "pattern", holds: (pattern: Json, value) => !fits(pattern, value) },
  $matches: {
    takes: "regex",
    holds: (source: string, value) => typeof value === "string" && new RegExp(source, "u").test(value),
  },
  $min: { takes: "number", holds: (least: number, value) => typeof value === "number" && value >= least },
  $max: { takes: "number", holds: (most: number, value) => typeof value === "number" && value <= most },
};

const within = (path: string, key: string | number): string => (path === "" ? String(key) : `${path}.${key}`);
const mismatch = (path: string, expected: Json, got: Json | undefined): Mismatch[] => [
  { path, expected, ...(got === undefined ? {} : { got }) },
];

/** A list's `$has` and `$lacks` name only the patterns that failed, and `$lacks` only the items at fault. */
function byOperator(name: string, operand: Json, value: Json | undefined, path: string): Mismatch[] {
  const { holds } = OPERATORS[name] as Operator;
  if (holds(operand as never, value)) return [];
  if (name !== "$has" && name !== "$lacks") return mismatch(path, { [name]: operand }, value);
  const failed = (operand as Json[]).filter((one) => !holds([one] as never, value));
  const isCulprit = (item: Json): boolean => failed.some((one) => fits(one, item));
  return mismatch(
    path,
    { [name]: failed },
    name === "$lacks" && Array.isArray(value) ? value.filter(isCulprit) : value,
  );
}

function byObject(pattern: JsonObject, value: Json | undefined, path: string): Mismatch[] {
  const keys = Object.keys(pattern);
  const isOfFields = keys.length === 0 || keys.some((key) => !key.startsWith("$"));
  if (isOfFields && !isObject(value)) return mismatch(path, pattern, value);
  return Object.entries(pattern).flatMap(([key, inner]) => {
    if (key.startsWith("$")) return byOperator(key, inner, value, path);
    const fields = value as JsonObject;
    return mismatches(inner, Object.hasOwn(fields, key) ? fields[key] : undefined, within(path, key));
  });
}

/** An object fits if the fields that the pattern names do, and a list if every item does. `null` also fits nothing at all. */
export function mismatches(pattern: Json, value: Json | undefined, path = ""): Mismatch[] {
  if (isObject(pattern)) return byObject(pattern, value, path);
  if (!Array.isArray(pattern)) return pattern === (value ?? null) ? [] : mismatch(path, pattern, value);
  if (!Array.isArray(value) || value.length !== pattern.length) return mismatch(path, pattern, value);
  return pattern.flatMap((item, place) => mismatches(item, value[place], within(path, place)));
}

export const fits = (pattern: Json, value: Json | undefined): boolean => mismatches(pattern, value).length === 0;

function faultInOperand(name: string, operand: Json, path: string): string | undefined {
  const here = within(path, name);
  if (!Object.hasOwn(OPERATORS, name))
    return `${here} is no operator. There are: ${Object.keys(OPERATORS).join(", ")}.`;
  const { takes } = OPERATORS[name] as Operator;
  if (takes === "value") return undefined;
  if (takes === "number") return typeof operand === "number" ? undefined : `${here} must be a number.`;
  if (takes === "patterns" && !(Array.isArray(operand) && operand.length > 0))
    return `${here} must be a list with something in it.`;
  if (takes !== "regex") return faultIn(operand, here);
  if (typeof operand !== "string") return `${here} must be a regular expression, as text.`;
  try {
    return void new RegExp(operand, "u");
  } catch (error) {
    return `${here}: ${messageOf(error)}.`;
  }
}

/** What is wrong with a pattern, if anything is. */
export function faultIn(pattern: Json, path: string): string | undefined {
  if (typeof pattern !== "object" || pattern === null) return undefined;
  for (const [key, inner] of Object.entries(pattern)) {
    const fault = key.startsWith("$") ? faultInOperand(key, inner, path) : faultIn(inner, within(path, key));
    if (fault) return fault;
  }
  return undefined;
}
