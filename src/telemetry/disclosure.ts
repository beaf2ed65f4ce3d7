import { isObject, type Json } from "../journal/json.js";
import { MIN_SEARCHED } from "../journal/secrets.js";
import { valueAt } from "../sources/value-at.js";
import type { ViewField } from "../sources/views/declared.js";
import { clipped } from "../sources/views/values.js";
import type { Detail } from "./log.js";

export type Field = string | number | boolean;

/** Picks the business fields of a run that has ended. `result` is as the journal has it, with no secret in it. */
export type BusinessFields = (
  run: { task: string; result: Json },
  detail: Detail,
) => Record<string, unknown> | undefined;

const MAX_TEXT = 1000;
export const MAX_PAYLOAD = 4000;
const MAX_FIELDS = 32;
const TOKENS = /\blw_[\w-]{32}|(?<=\bBearer )[\w.~+/=-]{8,}/gi;

export interface DisclosureParts {
  scrub(text: string): string;
  /** Values to blank that the journal does not know of. */
  withheld: readonly string[];
  columns: ReadonlyMap<string, readonly ViewField[]>;
  fields: BusinessFields | undefined;
}

/** The one gate between users' data and logs or spans. Each method gives nothing below its level of detail. */
export class Disclosure {
  readonly detail: Detail;
  readonly #parts: DisclosureParts;

  constructor(detail: Detail, parts: DisclosureParts) {
    this.detail = detail;
    this.#parts = { ...parts, withheld: parts.withheld.filter(({ length }) => length >= MIN_SEARCHED) };
  }

  /** Secrets go before the text is cut, so that half of one cannot stay. */
  #safe(text: string, most: number): string {
    const { scrub, withheld } = this.#parts;
    const blanked = withheld.reduce((rest, secret) => rest.replaceAll(secret, "[[secret]]"), scrub(text));
    return clipped(blanked.replace(TOKENS, "[[secret]]"), most);
  }

  /** A summary, a note or an error's message. From `business` up. */
  text(text: string | undefined, most = MAX_TEXT): string | undefined {
    return text === undefined || this.detail === "basic" ? undefined : this.#safe(text, most);
  }

  /** An input, an output or a reply, as JSON that may be cut short. At `debug` only. */
  payload(value: Json | undefined): string | undefined {
    return value === undefined || this.detail !== "debug" ? undefined : this.#safe(JSON.stringify(value), MAX_PAYLOAD);
  }

  /** A round's verdict, with its findings or its reason. From `business` up. */
  verdict(value: Json | undefined): { verdict?: string; findings?: string } {
    const { verdict, reason, findings } = (isObject(value) ? value : {}) as {
      verdict?: unknown;
      reason?: string;
      findings?: { fix: string }[];
    };
    if (typeof verdict !== "string") return {};
    return { verdict: this.text(verdict), findings: this.text(reason ?? findings?.map(({ fix }) => fix).join("\n")) };
  }

  /** The recipe's result columns, and what `fields` picks. From `business` up. */
  fields(task: string, result: Json | undefined): Record<string, Field> | undefined {
    if (result === undefined || this.detail === "basic") return undefined;
    const picked = [
      ...(this.#parts.columns.get(task) ?? []).map(({ field }) => [field, valueAt(result, field)] as const),
      ...Object.entries(this.#own(task, result) ?? {}),
    ].filter(([, value]) => value !== undefined && value !== null);
    const shown = (value: unknown): Field =>
      typeof value === "number" || typeof value === "boolean"
        ? value
        : this.#safe(typeof value === "object" ? JSON.stringify(value) : String(value), MAX_TEXT);
    const entries = picked.slice(0, MAX_FIELDS).map(([name, value]) => [name, shown(value)]);
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  }

  /** A `fields` that throws costs the run its own fields, and not its span or its line. */
  #own(task: string, result: Json): ReturnType<BusinessFields> {
    try {
      return this.#parts.fields?.({ task, result: structuredClone(result) }, this.detail);
    } catch (error) {
      return { fields_error: String(error) };
    }
  }
}
