import { readFile, stat } from "node:fs/promises";
import { isObject, setField } from "../journal/json.js";
import type { Grant } from "../runtime/answers.js";
import type { Request } from "../runtime/views.js";
import { fileProblem } from "../sources/intake.js";
import { decodeText } from "../sources/tables/decode.js";
import { parseExactly, syntaxProblem } from "../sources/tables/json-rows.js";
import { checkSize, unreadable } from "../sources/tables/table.js";
import { usageError } from "./usage.js";

const YES = /^(true|yes|y|是|批准|同意)$/i;
const NO = /^(false|no|n|否|驳回|拒绝)$/i;

/** A field may give its choices in another language: `.meta({ words: { zh: { refund: "退款" } } })`. */
export function wordsOf(schema: unknown, lang: string): Record<string, unknown> {
  const words = isObject(schema) && isObject(schema.words) ? schema.words[lang] : undefined;
  return isObject(words) ? words : {};
}

/** What a person typed, as the type that its field wants. Text stays text where the field takes text, as ids do. */
export function typed(text: string, schema: unknown): unknown {
  const { type, anyOf } = isObject(schema) ? schema : ({} as Record<string, unknown>);
  const types = [type, ...(Array.isArray(anyOf) ? anyOf.map((each) => isObject(each) && each.type) : [])].flat();
  const [meant] = Object.entries(wordsOf(schema, "zh")).find(([, word]) => word === text) ?? [];
  if (meant !== undefined) return meant;
  if (types.includes("string")) return text === "null" && types.includes("null") ? null : text;
  if (types.includes("boolean") && (YES.test(text) || NO.test(text))) return YES.test(text);
  const digits = text.normalize("NFKC").replace(/^¥\s*/, "");
  const isNumeric = types.includes("number") || types.includes("integer");
  try {
    return parseExactly(
      isNumeric && /^-?\d{1,3}(,\d{3})+(\.\d+)?$|^-?[\d.]+$/.test(digits) ? digits.replaceAll(",", "") : text,
    );
  } catch {
    return text;
  }
}

function pairsOf(given: readonly string[], flag: string): [string, string][] {
  return given.map((pair) => {
    const at = pair.indexOf("=");
    if (at < 1) throw usageError(`${flag} takes name=value, not "${pair}".`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  });
}

/** Sets fields, by dotted paths, on a copy of `base`. */
export function withFields(
  base: unknown,
  pairs: readonly (readonly [string, string])[],
  schema: unknown,
): Record<string, unknown> {
  const whole = isObject(base) ? structuredClone(base) : {};
  for (const [path, text] of pairs) {
    let [target, shape] = [whole, schema];
    const keys = path.split(".");
    for (const [depth, key] of keys.entries()) {
      shape = isObject(shape) && isObject(shape.properties) ? shape.properties[key] : undefined;
      const inner = Object.hasOwn(target, key) ? target[key] : undefined;
      const value = depth === keys.length - 1 ? typed(text, shape) : isObject(inner) ? inner : {};
      setField(target, key, value);
      target = value as Record<string, unknown>;
    }
  }
  return whole;
}

export const setsOf = (given: readonly string[] = []): [string, string][] => pairsOf(given, "--set");

/** The value of an answer. One that is not an object is set as `value`. */
export function answerOf({ schema }: Request, base: unknown, pairs: readonly (readonly [string, string])[]): unknown {
  if (pairs.length === 0) return base;
  const [[name, text] = ["", ""]] = pairs;
  const isScalar = schema !== undefined && schema.type !== "object" && pairs.length === 1 && name === "value";
  return isScalar ? typed(text, schema) : withFields(base, pairs, schema);
}

export function grantOf(given: readonly string[] = []): Grant | undefined {
  const pairs = pairsOf(
    given.flatMap((each) => each.split(",")),
    "--grant",
  );
  return pairs.length === 0
    ? undefined
    : Object.fromEntries(pairs.map(([unit, text]) => [unit, /^[\d.]+$/.test(text) ? Number(text) : text]));
}

export async function readBytes(file: string): Promise<Uint8Array> {
  try {
    checkSize((await stat(file)).size);
    return await readFile(file);
  } catch (error) {
    throw unreadable(`${file}: ${fileProblem(file, error).message}`);
  }
}

/** A value from a JSON or YAML file. */
export async function readValue(file: string): Promise<unknown> {
  const bytes = await readBytes(file);
  let text = "";
  try {
    text = decodeText(bytes);
    return /\.ya?ml$/i.test(file) ? (await import("yaml")).parse(text) : parseExactly(text);
  } catch (error) {
    throw unreadable(
      `${file}: ${error instanceof SyntaxError ? syntaxProblem(error, text) : fileProblem(file, error).message}`,
    );
  }
}
