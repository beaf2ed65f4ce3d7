import { hash } from "node:crypto";
import { LoopwrightError } from "./errors.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };
export type JsonObject = { [key: string]: Json };

/** The largest value that one step may record, in characters of JSON. */
export const MAX_VALUE = 16 * 1024 * 1024;
const MAX_DEPTH = 200;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Assigns without running the `__proto__` setter, which text from outside could otherwise reach. */
export function setField<T>(target: Record<string, T>, key: string, value: T): void {
  if (key !== "__proto__") target[key] = value;
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true });
}

/**
 * Copies a value as it would come back from storage. What JSON would silently lose (a Map, NaN, a function) is refused,
 * with its place. A Date becomes its ISO text, and `undefined` fields are left out.
 */
export function plain(value: unknown, what: string): Json | undefined {
  const parents: object[] = [];
  const trail: (string | number)[] = [];
  let size = 0;

  function refuse(found: string): never {
    const place = trail.length > 0 ? ` at ${trail.slice(0, 12).join(".")}` : "";
    throw new LoopwrightError("NOT_PLAIN_DATA", `${what} holds ${found}${place}. Use plain JSON data.`);
  }

  function child(key: string | number, item: unknown): Json | undefined {
    trail.push(key);
    if (typeof key === "string") size += key.length;
    const result = copy(item);
    trail.pop();
    return result;
  }

  function container(item: object): Json {
    if (Array.isArray(item)) return Array.from(item, (element, index) => child(index, element) ?? null);
    const tag = Object.prototype.toString.call(item).slice(8, -1);
    if (tag !== "Object") refuse(`a value of type ${tag}`);
    const result: JsonObject = {};
    for (const key of Object.keys(item)) {
      const copied = child(key, (item as Record<string, unknown>)[key]);
      if (copied !== undefined) setField(result, key, copied);
    }
    return result;
  }

  function copy(item: unknown): Json | undefined {
    size += typeof item === "string" ? item.length + 3 : 4;
    if (size > MAX_VALUE) {
      throw new LoopwrightError("TOO_LARGE", `${what} is over 16 MB. Keep it in a file and pass on where it is.`);
    }
    if (item === undefined || item === null || typeof item === "string" || typeof item === "boolean") return item;
    if (typeof item === "number") return Number.isFinite(item) ? item + 0 : refuse(String(item));
    if (typeof item !== "object") return refuse(typeof item === "bigint" ? "a BigInt" : `a ${typeof item}`);
    if (ArrayBuffer.isView(item)) refuse("bytes");
    if (parents.includes(item)) refuse("a circular reference");
    if (parents.length >= MAX_DEPTH) refuse(`more than ${MAX_DEPTH} levels`);
    parents.push(item);
    const result = "toJSON" in item && typeof item.toJSON === "function" ? copy(item.toJSON()) : container(item);
    parents.pop();
    return result;
  }

  return copy(value);
}

/** A deep copy. For plain data it is several times quicker than `structuredClone`. */
export function copyOf<T extends Json | undefined>(value: T): T {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf) as T;
  const copy: JsonObject = {};
  for (const key of Object.keys(value)) setField(copy, key, copyOf(value[key] as Json));
  return copy as T;
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonical(value: Json | undefined): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  let text = "";
  if (Array.isArray(value)) {
    for (const item of value) text += text === "" ? canonical(item) : `,${canonical(item)}`;
    return `[${text}]`;
  }
  for (const key of Object.keys(value).sort())
    text += `${text === "" ? "" : ","}${JSON.stringify(key)}:${canonical(value[key])}`;
  return `{${text}}`;
}

export function sha256(content: string | Uint8Array): string {
  return hash("sha256", content);
}

/** 128 bits that identify a value, whatever the order of its keys. */
export function fingerprint(value: Json | undefined): string {
  return sha256(canonical(value)).slice(0, 32);
}

/** Providers sign what they put in these, and need it back unchanged. */
const OPAQUE_FIELDS = ["providerMetadata", "providerOptions"];

/** A copy with each text changed, given the name of the field that holds it. */
export function mapStrings(value: Json, change: (text: string, field?: string) => string, field?: string): Json {
  if (typeof value === "string") return change(value, field);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change, field));
  const result: JsonObject = {};
  for (const key of Object.keys(value)) {
    const item = value[key] as Json;
    setField(result, key, OPAQUE_FIELDS.includes(key) ? item : mapStrings(item, change, key));
  }
  return result;
}
