import { isObject } from "../../journal/json.js";
import { inLanguage, isWording, type Language, type Wording } from "../../runtime/wording.js";
import { valueAt } from "../value-at.js";
import { CURRENCY_CODE } from "./check.js";
import type { ViewField } from "./declared.js";

/** What paths begin with. */
export interface Roots {
  input?: unknown;
  result?: unknown;
  data?: unknown;
}

const BOOLEANS = { true: { en: "yes", zh: "是" }, false: { en: "no", zh: "否" } };
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::[\d.]+)?(Z|[+-]\d\d:?\d\d)?)?$/;

export function clipped(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** `order_id` and `orderId` as `Order id`. */
export function labelFor(key: string): string {
  if (!/^[a-z]+(?:_[a-z\d]+|[A-Z][a-z\d]+)*$/.test(key)) return key;
  const spaced = key.replace(/_|(?=[A-Z])/g, " ").toLowerCase();
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

const moneyFormats = new Map<string | undefined, Intl.NumberFormat>();

/** This locale's signs name one currency each (¥, JP¥, US$, HK$), so it serves readers of both languages. */
function money(units: number, currency: unknown): string {
  const code = typeof currency === "string" && CURRENCY_CODE.test(currency) ? currency : undefined;
  const format =
    moneyFormats.get(code) ??
    new Intl.NumberFormat("zh-CN", { minimumFractionDigits: 2, ...(code && { style: "currency", currency: code }) });
  moneyFormats.set(code, format);
  return format.format(units);
}

/** A time stays on the clock that it was written by, since the reader's zone is not known here. */
function date(value: unknown, lang: Language): string | undefined {
  const written = typeof value === "number" ? new Date(value).toJSON() : value;
  const [, day, time, zone] = ISO_DATE.exec(String(written)) ?? [];
  const midnight = new Date(`${day}T00:00Z`);
  if (midnight.toJSON()?.slice(0, 10) !== day || !day) return undefined;
  const worded = midnight.toLocaleDateString(lang === "zh" ? "zh-CN" : "en-GB", {
    dateStyle: "medium",
    timeZone: "UTC",
  });
  return [worded, time, zone && `UTC${zone.replace("Z", "")}`].filter(Boolean).join(" ");
}

type Style = Pick<ViewField, "format" | "currency" | "words">;

/** A value as a person reads it. One that does not fit its format is shown as it is. */
export function written(value: unknown, style: Style, roots: Roots, lang: Language): string {
  const { format, currency = "", words = {} } = style;
  if (value === undefined || value === null) return "";
  if (Array.isArray(value)) {
    const items = value.map((item) => written(item, style, roots, lang)).filter(Boolean);
    return items.join(items.some((item) => item.length > 30) ? "\n" : lang === "zh" ? "、" : ", ");
  }
  if (isObject(value) && isWording(value) && Object.keys(value).length === 2) return inLanguage(value, lang);
  if (isObject(value)) return Object.keys(value).length === 0 ? "" : JSON.stringify(value);
  const text = String(value);
  if (Object.hasOwn(words, text)) return inLanguage(words[text] as Wording, lang);
  if (typeof value === "boolean") return BOOLEANS[`${value}`][lang];
  const code = valueAt(roots, currency) ?? currency;
  if (format === "money" && /^-?\d{1,15}$/.test(text)) return money(Number(text) / 100, code);
  // More decimals than two would be rounded away.
  if (format === "amount" && /^-?\d{1,13}(?:\.\d\d?)?$/.test(text)) return money(Number(text), code);
  return (format === "date" && date(value, lang)) || text;
}

/** A cell in a list of runs. No money at all is left blank, so that the amounts stand out. */
export function cellOf(result: unknown, column: ViewField, lang: Language): string {
  const value = valueAt(result, column.field);
  return column.format === "money" && value === 0 ? "" : written(value, column, { result }, lang);
}
