import { type FieldHint, isRecord, own } from "../api/shapes.js";
import { majorOf, minorIn, numberIn } from "./numbers.js";

type Schema = Record<string, unknown>;

/** One thing to fill in, made from a JSON Schema. */
export interface Field {
  /** Unique in its form. */
  id: string;
  name: string;
  label: string;
  description?: string;
  required: boolean;
  kind: "choice" | "number" | "integer" | "money" | "text" | "textOrNumber" | "group" | "json";
  schema: Schema;
  options: { value: unknown; label: string }[];
  fields: Field[];
  /** What it holds before anyone types. */
  initial?: unknown;
}

export interface Wording {
  hints: Record<string, FieldHint>;
  yes: string;
  no: string;
}

export interface Problem {
  is: "required" | "number" | "integer" | "money" | "json" | "least" | "most" | "above" | "below" | "long";
  bound?: string;
}

/** What was typed, by the field's id. */
export type Texts = Readonly<Record<string, string>>;

const MAX_DEPTH = 5;
const recordOf = (value: unknown): Schema => (isRecord(value) ? value : {});
const textIn = (value: unknown): string | undefined => (typeof value === "string" && value ? value : undefined);

/** The shapes that a value may have, but for null. */
function branchesOf(schema: Schema): Schema[] {
  const listed = schema.anyOf ?? schema.oneOf;
  const all: Schema[] = Array.isArray(listed)
    ? listed.map(recordOf)
    : [schema.type].flat().map((type) => ({ ...schema, type }));
  return all.filter(({ type }) => type !== "null");
}

function valuesOf(branch: Schema): unknown[] | undefined {
  if ("const" in branch) return [branch.const];
  return Array.isArray(branch.enum) ? branch.enum : branch.type === "boolean" ? [true, false] : undefined;
}

function kindOf(branches: Schema[], hint: FieldHint | undefined, depth: number): Field["kind"] {
  if (branches.length > 0 && branches.every(valuesOf)) return "choice";
  const types = branches.map(({ type }) => type).sort();
  const shape = types.join(" ");
  if (shape === "number" || shape === "integer") return hint?.format === "money" ? "money" : shape;
  if (shape === "string") return "text";
  if (shape === "number string" || shape === "integer string") return "textOrNumber";
  return shape === "object" && depth < MAX_DEPTH && isRecord(branches[0]?.properties) ? "group" : "json";
}

export function fieldOf(given: unknown, wording: Wording, path: string[], required: boolean, initial?: unknown): Field {
  const [schema, name] = [recordOf(given), path.at(-1) ?? ""];
  const [branches, hint] = [
    branchesOf(schema),
    own(wording.hints, path.join(".") || (schema.type === "object" ? "" : "value")),
  ];
  const kind = kindOf(branches, hint, path.length);
  const shape = branches.find(({ type }) => type === "string") ?? branches[0] ?? {};
  const wordFor = (value: unknown): string =>
    own(hint?.words, String(value)) ??
    (typeof value === "boolean" ? wording[value ? "yes" : "no"] : (textIn(value) ?? JSON.stringify(value)));
  const needed = Array.isArray(shape.required) ? shape.required : [];
  const inside = Object.entries(kind === "group" ? recordOf(shape.properties) : {});
  return {
    id: JSON.stringify(path),
    name,
    label: hint?.label ?? textIn(schema.title) ?? name,
    description: hint ? hint.description : textIn(schema.description),
    required,
    kind,
    schema: shape,
    options: branches.flatMap((each) => valuesOf(each) ?? []).map((value) => ({ value, label: wordFor(value) })),
    fields: inside.map(([key, each]) =>
      fieldOf(each, wording, [...path, key], needed.includes(key), own(recordOf(initial), key)),
    ),
    initial,
  };
}

function initialText({ kind, initial }: Field): string {
  if (initial === undefined || (initial === null && kind !== "json")) return "";
  if (kind === "money" && Number.isInteger(initial)) return majorOf(initial as number);
  return kind === "choice" || kind === "json" ? JSON.stringify(initial) : String(initial);
}

export const textOf = (field: Field, texts: Texts): string => own(texts, field.id) ?? initialText(field);

const BOUNDS = [
  ["minimum", "least", (value: number, bound: number) => value >= bound],
  ["maximum", "most", (value: number, bound: number) => value <= bound],
  ["exclusiveMinimum", "above", (value: number, bound: number) => value > bound],
  ["exclusiveMaximum", "below", (value: number, bound: number) => value < bound],
] as const;

function readNumber({ kind, schema }: Field, text: string): { value: number } | Problem {
  const value = kind === "money" ? minorIn(text) : numberIn(text);
  if (value === undefined || (kind === "integer" && !Number.isInteger(value))) return { is: kind as "number" };
  for (const [key, is, holds] of BOUNDS) {
    const bound = schema[key];
    if (typeof bound === "number" && !holds(value, bound))
      return { is, bound: kind === "money" ? majorOf(Math.round(bound)) : String(bound) };
  }
  return { value };
}

function readText(field: Field, text: string): { value: unknown } | Problem {
  const { kind, schema } = field;
  if (kind === "number" || kind === "integer" || kind === "money") return readNumber(field, text);
  if (kind === "choice" || kind === "json") {
    try {
      return { value: JSON.parse(text) };
    } catch {
      return { is: "json" };
    }
  }
  if (typeof schema.maxLength === "number" && text.length > schema.maxLength)
    return { is: "long", bound: String(schema.maxLength) };
  // "007" and "1.50" would not come back as they were typed, so they stay text.
  const isNumber = kind === "textOrNumber" && String(numberIn(text) ?? "") === text;
  return { value: isNumber ? Number(text) : text };
}

export const isTouched = (field: Field, texts: Texts): boolean =>
  field.kind === "group" ? field.fields.some((each) => isTouched(each, texts)) : textOf(field, texts).trim() !== "";

/** The value of a field, or undefined if it is left out. What is wrong is added to `problems`. */
export function read(field: Field, texts: Texts, problems: Map<string, Problem>): unknown {
  if (field.kind === "group") {
    if (!field.required && !isRecord(field.initial) && !isTouched(field, texts)) return field.initial;
    const values = new Map(Object.entries(recordOf(field.initial)));
    for (const each of field.fields) values.set(each.name, read(each, texts, problems));
    return Object.fromEntries([...values].filter(([, value]) => value !== undefined));
  }
  const text = textOf(field, texts);
  if (field.initial !== undefined && text === initialText(field)) return field.initial;
  if (text.trim() === "" && !field.required) return undefined;
  const result: ReturnType<typeof readText> = text.trim() === "" ? { is: "required" } : readText(field, text.trim());
  if ("value" in result) return result.value;
  problems.set(field.id, result);
  return undefined;
}
