import { fingerprint, type Json } from "../journal/json.js";
import type { Runtime } from "../runtime/runtime.js";
import { DOOR_VALUES } from "../runtime/storage.js";
import { isOutage } from "./intake.js";

/** The name in `"name": "value"`, `name=value` and the like. */
const NAME = /(?<![\w-])([A-Za-z_][\w-]{0,39})\\?["']?\s{0,8}[:=]\s{0,8}(?=[^\s=])/g;
/** The value after it, even where the text is cut off. */
const VALUE = /"(?:[^"\\]|\\.)*"?|'[^']*'?|\\".*?(?:\\"|$)|(?:Bearer |Basic )?[^\s,&;}"']*/y;
/** What a JSON parser quotes of the text around a mistake, which may be part of a secret. */
const QUOTED_TEXT = /, (?:\.{3})?".*"(?:\.{3})? is not valid JSON/s;

/** A value as the journal would hold it, with references in place of secrets. */
export const masked = (runtime: Runtime, value: unknown): Promise<Json | undefined> =>
  runtime[DOOR_VALUES].masked(value, "A message");

/** It is taken after masking, so that a dead letter's copy has the same. What JSON cannot hold has none. */
export async function hashOf(runtime: Runtime, value: unknown): Promise<string | undefined> {
  const safe = await masked(runtime, value).catch(unlessUnfit);
  return safe === undefined ? undefined : fingerprint(safe).slice(0, 16);
}

/** Only the store can fail it: data that JSON cannot hold, or too much of it, gives nothing. */
export const unlessUnfit = (error: unknown): undefined => {
  if (isOutage(error)) throw error;
};

/** The beginning of a text that could not be parsed, without the values of whatever looks like a secret field. */
export async function maskedText(runtime: Runtime, whole: string, length: number): Promise<string> {
  // It is cut only afterwards, so that no secret is missed for having lost its end.
  const text = whole.slice(0, length + 10_000).replace(QUOTED_TEXT, "");
  const fields = [...text.matchAll(NAME)];
  const names = Object.fromEntries(fields.map(([, name]) => [name, "?"]));
  const probed = (fields.length > 0 ? await masked(runtime, names) : {}) as Record<string, string>;
  let [blanked, from] = ["", 0];
  for (const { 0: head, 1: name = "", index } of fields) {
    if (index < from || probed[name] === "?" || text.startsWith("[[secret:", index - 2)) continue;
    VALUE.lastIndex = index + head.length;
    blanked += `${text.slice(from, VALUE.lastIndex)}[[secret]]`;
    from = VALUE.lastIndex + (VALUE.exec(text)?.[0].length ?? 0);
  }
  const safe = (await masked(runtime, blanked + text.slice(from))) as string;
  return (safe.length > length ? `${safe.slice(0, length)}…` : safe).toWellFormed();
}
