import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { z } from "zod";
import { LoopwrightError } from "../../index.js";
import { decodeText } from "../../tables.js";
import { isWholeMinor } from "./money.js";

export const SKILL_FOLDER = fileURLToPath(new URL("../../../skills/refund-processor", import.meta.url));
const POLICY_FILE = "policy.yaml";

const words = z.array(z.union([z.string().min(1), z.number().transform(String), z.boolean().transform(String)]));
const wordsFor = <Key extends string>(...keys: [Key, ...Key[]]) => z.record(z.enum(keys), words);
const both = <Value extends z.ZodType>(value: Value) => z.strictObject({ zh: value, en: value });
const money = z.number().min(0).max(1e10).refine(isWholeMinor, "must have at most two decimals");
const days = z.number().int().min(1).max(3650);
const range = z.tuple([days, days]).refine(([from, to]) => from <= to, "must be [from, to]");

function formats(options: Intl.DateTimeFormatOptions): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", options));
  } catch {
    return false;
  }
}

const hasCents = (currency: string): boolean =>
  /^[A-Z]{3}$/.test(currency) &&
  new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits === 2;

export const FIELDS = [
  "refund_id",
  "order_id",
  "product",
  "amount",
  "refund_amount",
  "order_status",
  "customer",
  "customer_level",
  "logistics_no",
  "intercept_status",
  "sign_date",
  "returned",
  "requested_at",
  "reason",
  "refund_status",
  "type",
  "currency",
] as const;
export type Field = (typeof FIELDS)[number];

export const TEMPLATES = [
  "refund",
  "refund_less_fee",
  "intercept",
  "await_return",
  "refuse",
  "refuse_by_hand",
] as const;
export type Template = (typeof TEMPLATES)[number];

const PolicyFile = z.strictObject({
  window_days: days,
  fee: money,
  approve_above: money,
  wait_days: days,
  currency: z.string().refine(hasCents, "must be the code of a currency with two decimals, such as CNY"),
  time_zone: z.string().refine((timeZone) => formats({ timeZone }), "must be a time zone such as Asia/Shanghai"),
  language: z.enum(["zh", "en"]),
  contact: both(z.string().min(1)),
  working_days: z.strictObject({ not_shipped: range, intercepted: range, returned: range }),
  notices: both(z.record(z.enum(TEMPLATES), z.string().min(1))),
  columns: z.record(z.enum(FIELDS), words),
  ignored_columns: words,
  statuses: z.strictObject({
    order: wordsFor("not_shipped", "shipped", "delivered", "closed"),
    refund: wordsFor("open", "refunded", "withdrawn"),
    intercept: wordsFor("none", "intercepted", "failed"),
    returned: wordsFor("yes", "no"),
    type: wordsFor("refund", "refund_only", "not_money"),
  }),
  complaints: words,
});

/** As in the policy file: amounts are in major units. */
export type Policy = z.output<typeof PolicyFile>;

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

type Lists = "add" | "replace";

/** With `add`, a shop's lists of words come before the defaults and add to them. Everything else replaces. */
function overlay(base: unknown, own: unknown, lists: Lists): unknown {
  if (own === undefined) return base;
  if (lists === "add" && Array.isArray(base) && Array.isArray(own) && typeof base[0] !== "number")
    return [...own, ...base];
  if (!isMap(base) || !isMap(own)) return own;
  return Object.fromEntries(Object.keys({ ...base, ...own }).map((key) => [key, overlay(base[key], own[key], lists)]));
}

export function invalidPolicy(source: string, cause: string): LoopwrightError {
  return new LoopwrightError("INVALID_OPTION", `${source} is not valid. ${cause}`);
}

/** A word that a shop lists under one meaning is taken away from the meaning that the defaults give it. */
function yieldTo(base: unknown, own: unknown): unknown {
  if (!isMap(base) || !isMap(own)) return base;
  const claimed = Object.values(own).flatMap((list) => (Array.isArray(list) ? list.map(String) : []));
  const keep = (value: unknown, key: string): unknown =>
    Array.isArray(value) ? value.filter((word) => !claimed.includes(word)) : yieldTo(value, own[key]);
  return Object.fromEntries(Object.entries(base).map(([key, value]) => [key, keep(value, key)]));
}

function laidOver(base: unknown, changes: unknown, source: string, lists: Lists): Policy {
  const result = PolicyFile.safeParse(overlay(yieldTo(base, changes), changes, lists));
  if (result.success) return result.data;
  throw invalidPolicy(
    source,
    result.error.issues.map(({ path, message }) => `${path.join(".") || "The file"}: ${message}`).join("; "),
  );
}

function readChanges(file: string): unknown {
  const source = `The policy ${file}`;
  let changes: unknown;
  try {
    changes = parse(decodeText(readFileSync(file)).replace(/\r\n?/g, "\n"));
  } catch (error) {
    throw invalidPolicy(source, (error as Error).message);
  }
  // An empty file is more likely a failed copy than a wish for the defaults.
  if (changes === null) throw invalidPolicy(source, "It holds no settings. Leave it out to use the defaults.");
  return changes;
}

const defaults = (): unknown => readChanges(join(SKILL_FOLDER, POLICY_FILE));

/** The default policy, with a shop's changes laid over it. */
export function policyWith(changes: unknown = {}): Policy {
  return laidOver(defaults(), changes, "The policy", "add");
}

/** Reads a file of changes in YAML or JSON. Default `base`: the default policy. */
export function loadPolicy(file: string, base?: Policy): Policy {
  return laidOver(base ?? defaults(), readChanges(file), `The policy ${file}`, "add");
}

/** A skill's own policy. It began as a copy of the defaults, so a word that was taken out of a list stays out. */
export function skillPolicy(folder: string): Policy {
  const file = join(folder, POLICY_FILE);
  return existsSync(file) ? laidOver(defaults(), readChanges(file), `The policy ${file}`, "replace") : policyWith();
}
