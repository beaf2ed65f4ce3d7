import { randomInt } from "node:crypto";
import { PERSONAL_KINDS, type PersonalKind, passesLuhn, replacePersonal } from "../../harness/personal.js";
import { isObject, type Json, type JsonObject, setField } from "../../journal/json.js";
import { ascii } from "./file.js";

/** Digests and UUIDs, in which a run of digits is nobody's number. */
const DIGEST =
  /((?<![\w.+-])(?:[0-9a-f]{32,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?![\w@])|\[\[secret[^\]]*\]\])/;
/** A time in milliseconds passes a card's check digit once in ten. No card begins with 1 and has 13 digits. */
const TIME = /^1\d{12}$/;
const NUMBER_FIELD = /phone|mobile|^tel|card|电话|手机|卡/i;
const ID_WEIGHTS = [7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2];
const DIGITS = "0123456789";
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const HAN = "甲乙丙丁戊己庚辛壬癸子丑寅卯辰巳午未申酉戌亥";

const pick = (from: string): string => from[randomInt(from.length)] as string;
const digits = (count: number): string => Array.from({ length: count }, () => pick(DIGITS)).join("");
const twoDigits = (most: number): string => String(randomInt(1, most + 1)).padStart(2, "0");

/** Other letters and digits in the same places. */
const scrambled = (text: string): string =>
  text.replace(/[\p{L}\d]/gu, (char) => {
    if (/\d/.test(char)) return pick(DIGITS);
    if (char.charCodeAt(0) > 0x7ff) return Array.from({ length: char.length }, () => pick(HAN)).join("");
    return char === char.toLowerCase() ? pick(LETTERS) : pick(LETTERS).toUpperCase();
  });

const quoted = (text: string): string => JSON.stringify(text).slice(1, -1);
/** A text as it stands, and as a model may write it inside JSON. */
const SPELLINGS = [(text: string): string => text, quoted, (text: string): string => ascii(text).slice(1, -1)];

function until(make: () => string, fits: (made: string) => boolean): string {
  for (;;) {
    const made = make();
    if (fits(made)) return made;
  }
}

const idCheck = (id: string): string =>
  "10X98765432"[ID_WEIGHTS.reduce((sum, weight, place) => sum + weight * Number(id[place]), 0) % 11] as string;

/** An id or a card keeps its last four places, which code often shows, and is as valid as the real one. */
function otherDigits(kind: PersonalKind, real: string, whole: string): string {
  if (kind === "phone") return digits(real.length);
  const end = real.slice(-4);
  if (kind === "bank_card") return until(() => real[0] + digits(real.length - 5) + end, passesLuhn);
  if (whole.length !== 18) return digits(real.length - 4) + end;
  const check = whole.slice(17).toUpperCase();
  const make = (): string => `110101${randomInt(1950, 2000)}${twoDigits(12)}${twoDigits(28)}${real.slice(14)}`;
  return until(make, (made) => (idCheck(made) === check) === (idCheck(whole) === check));
}

/** From the digits to ten code points that Unicode keeps out of all text. */
const MARKS = 0xfde0 - 0x30;
const shifted = (text: string, by: number): string =>
  text.replace(/./g, (char) => String.fromCharCode(char.charCodeAt(0) + by));

/** A text with each piece of personal data replaced, and its digests left alone. */
function replaceIn(text: string, replace: (kind: PersonalKind, real: string) => string): string {
  if (!/@|\d{3}|\+\d/.test(text)) return text;
  const found: string[] = [];
  // Each piece is set aside until all kinds were looked for, so that no pseudonym is taken for data of a later kind.
  const setAside = (kind: PersonalKind, real: string): string =>
    TIME.test(real) ? real : `\uFDD0${shifted(String(found.push(replace(kind, real))), MARKS)}\uFDD0`;
  const inPiece = (piece: string): string =>
    replacePersonal(piece, PERSONAL_KINDS, setAside).replace(
      /\uFDD0([\uFDE0-\uFDE9]+)\uFDD0/g,
      (whole, marks: string) => found[Number(shifted(marks, -MARKS)) - 1] ?? whole,
    );
  return text
    .split(DIGEST)
    .map((piece, index) => (index % 2 === 0 ? inPiece(piece) : piece))
    .join("");
}

/** The personal data in a value, in order. */
export function personalIn(value: Json | undefined): string[] {
  const found: string[] = [];
  mapTexts(value ?? null, (text) => replaceIn(text, (_, real) => (found.push(real) ? real : "")));
  return found;
}

/** A copy with every text changed, keys too. With `number`, so is every number. */
export function mapTexts(
  value: Json,
  text: (text: string, field: string) => string,
  number?: (number: number, field: string) => number,
  field = "",
): Json {
  if (typeof value === "string") return text(value, field);
  if (typeof value === "number") return number ? number(value, field) : value;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, text, number, field));
  if (!isObject(value)) return value;
  const copy: JsonObject = {};
  for (const [key, item] of Object.entries(value)) setField(copy, text(key, ""), mapTexts(item, text, number, key));
  return copy;
}

/** Matches any of these texts, the longest first, where it is not part of a longer word or number. */
export function anyOf(texts: Iterable<string>): RegExp {
  const options = [...texts]
    .sort((a, b) => b.length - a.length)
    .map((text) => {
      const literal = text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      return `${/^\w/.test(text) ? "(?<!(?<!\\\\)[A-Za-z])" : ""}${literal}${/\w$/.test(text) ? "(?![A-Za-z\\d])" : ""}`;
    });
  return new RegExp(options.join("|") || "(?!)", "g");
}

/**
 * Swaps personal data for random data of the same form, so that schemas and checks take it as they took the real thing.
 * One value has one pseudonym throughout a file, and nothing in the file leads back to it.
 */
export class Pseudonyms {
  readonly #kinds: readonly PersonalKind[];
  readonly #fields: ReadonlySet<string>;
  /** By the part that is swapped, so that a number has the same pseudonym however it is written. */
  readonly #parts = new Map<string, string>();
  readonly #taken = new Set<string>();
  readonly #named = new Map<string, string>();
  readonly #seen = new Set<string>();
  readonly #swapped = new Map<string, string>();
  #names: RegExp | undefined;

  constructor(kinds: readonly PersonalKind[], fields: readonly string[]) {
    [this.#kinds, this.#fields] = [kinds, new Set(fields)];
  }

  get all(): string[] {
    return [...new Set([...this.#swapped.values(), ...this.#named.values()])];
  }

  /** Whether values were found under the names of fields. */
  get hasNames(): boolean {
    return this.#named.size > 0;
  }

  /** The fields to hide in which no text was found. One that is misspelt must not pass for one that was masked. */
  get unseen(): string[] {
    return [...this.#fields].filter((field) => !this.#seen.has(field));
  }

  /** Takes note of the data in a value. Every value must be shown before any is masked. */
  study(value: Json): void {
    mapTexts(
      value,
      (text) => replaceIn(text, this.#swap),
      (number, field) => {
        if (NUMBER_FIELD.test(field) || this.#fields.has(field)) replaceIn(String(number), this.#swap);
        return number;
      },
    );
    if (this.#fields.size > 0) this.#findNames(value, []);
  }

  /** Finds the texts at any depth of the fields to hide. A schema only describes such a field. */
  #findNames(value: Json, within: readonly string[]): void {
    if (typeof value === "string" && within.length > 0) {
      for (const field of within) this.#seen.add(field);
      // A line of an address may hold a phone number, which has a pseudonym of its own.
      const rest = replaceIn(value, (kind, real) => (this.#kinds.includes(kind) ? "\0" : real));
      for (const piece of rest.split("\0")) this.#name(piece.match(/[\p{L}\d].*[\p{L}\d]/su)?.[0]);
    } else if (Array.isArray(value)) for (const item of value) this.#findNames(item, within);
    else if (isObject(value) && !(value.type === "object" && isObject(value.properties)))
      for (const [key, item] of Object.entries(value))
        this.#findNames(item, this.#fields.has(key) ? [...within, key] : within);
  }

  #name(real: string | undefined): void {
    if (real === undefined) return;
    const other = this.#otherPart(real, () => scrambled(real));
    for (const spelt of SPELLINGS) this.#named.set(spelt(real), spelt(other));
  }

  mask<Value extends Json>(value: Value): Value {
    this.#names ??= anyOf(this.#named.keys());
    const names = this.#names;
    return mapTexts(
      value,
      (text) =>
        replaceIn(
          text.replace(names, (name) => this.#named.get(name) ?? name),
          this.#swap,
        ),
      (number) => Number(this.#swapped.get(String(number)) ?? number),
    ) as Value;
  }

  #otherPart(real: string, make: () => string): string {
    let other = this.#parts.get(real);
    // Very short values can run out of pseudonyms, and may then share one.
    for (let tries = 0; other === undefined; tries++) {
      const made = make();
      if (tries > 100 || (made !== real && !this.#taken.has(made))) other = made;
    }
    this.#parts.set(real, other);
    this.#taken.add(other);
    return other;
  }

  #swap = (kind: PersonalKind, real: string): string => {
    if (!this.#kinds.includes(kind)) return real;
    const other = kind === "email" ? this.#otherAddress(real) : this.#otherNumber(kind, real);
    this.#swapped.set(real, other);
    return other;
  };

  /** The domain stays, since code often decides by it. */
  #otherAddress(real: string): string {
    const name = real.slice(0, real.indexOf("@"));
    const other = this.#otherPart(name.toLowerCase(), () => scrambled(name.toLowerCase()));
    const cased = other.replace(/[a-z]/g, (char, at: number) =>
      /[A-Z]/.test(name[at] ?? "") ? char.toUpperCase() : char,
    );
    return cased + real.slice(name.length);
  }

  /** A phone number keeps its country and its network. */
  #otherNumber(kind: PersonalKind, real: string): string {
    const all = real.replace(/\D/g, "");
    const part = kind === "phone" ? all.slice(-Math.min(8, all.length - 1)) : all;
    const other = all.slice(0, -part.length) + this.#otherPart(part, () => otherDigits(kind, part, real));
    let place = 0;
    return real.replace(/\d/g, () => other[place++] as string);
  }
}
