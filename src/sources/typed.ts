import { isObject, setField } from "../journal/json.js";
import { parseExactly } from "./tables/json-rows.js";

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
