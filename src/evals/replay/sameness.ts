import { isObject, type Json } from "../../journal/json.js";

const SECRET = /\[\[secret(?::[\w:]+)?\]\]/;
const DIGEST = /(?<![0-9a-z])(?=\d*[a-f])[0-9a-f]{6,}(?![0-9a-z])/g;

/** Where two values first part, and what each has there. */
export interface Parting {
  field: string;
  recorded: Json | undefined;
  today: Json | undefined;
}

/** Whether a text is the other with anything in the places of its secrets. */
function fitsAroundSecrets(pattern: string, text: string): boolean {
  const pieces = pattern.split(SECRET);
  const [first = "", last = ""] = [pieces[0], pieces.at(-1)];
  if (pieces.length < 2 || !text.startsWith(first) || !text.endsWith(last)) return false;
  let at = first.length;
  for (const piece of pieces.slice(1, -1)) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return at <= text.length - last.length;
}

/** A digest of masked data is another digest. One of the two may happen to be all digits. */
function differInDigests(recorded: string, today: string): boolean {
  if (recorded.length !== today.length) return false;
  const digests = [recorded, today].flatMap((text) => [...text.matchAll(DIGEST)]);
  const blanked = (text: string): string =>
    digests.reduce(
      (rest, { index, 0: { length } }) =>
        rest.slice(0, index) + rest.slice(index, index + length).replace(/[0-9a-f]/g, "0") + rest.slice(index + length),
      text,
    );
  return digests.length > 0 && blanked(recorded) === blanked(today);
}

/** Compares a recorded value with today's. A secret matches anything, and with `masked` so does a digest. */
export function partingOf(
  recorded: Json | undefined,
  today: Json | undefined,
  masked: boolean,
  field = "",
): Parting | undefined {
  if ((recorded ?? null) === (today ?? null)) return undefined;
  if (typeof recorded === "string" && typeof today === "string") {
    if (fitsAroundSecrets(recorded, today) || (masked && differInDigests(recorded, today))) return undefined;
  } else if (Array.isArray(recorded) && Array.isArray(today)) {
    for (let index = 0; index < Math.max(recorded.length, today.length); index++) {
      const place = `${field}[${index}]`;
      if (index >= Math.min(recorded.length, today.length))
        return { field: place, recorded: recorded[index], today: today[index] };
      const parting = partingOf(recorded[index], today[index], masked, place);
      if (parting) return parting;
    }
    return undefined;
  } else if (isObject(recorded) && isObject(today)) {
    const own = (object: Record<string, Json>, key: string): Json | undefined =>
      Object.hasOwn(object, key) ? object[key] : undefined;
    for (const key of new Set([...Object.keys(recorded), ...Object.keys(today)])) {
      const parting = partingOf(own(recorded, key), own(today, key), masked, field ? `${field}.${key}` : key);
      if (parting) return parting;
    }
    return undefined;
  }
  return { field, recorded, today };
}
