import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { z } from "zod";
import { type Language, LoopwrightError } from "../../index.js";
import { decodeText } from "../../tables.js";
import { Recent } from "./reading/recent.js";

export const SKILL_FOLDER = fileURLToPath(new URL("../../../skills/contract-improver", import.meta.url));
const FILE = "playbook.yaml";

export const ELEMENTS = [
  "parties",
  "amount",
  "payment",
  "delivery",
  "penalty",
  "confidentiality",
  "ip",
  "signatures",
] as const;
export type Element = (typeof ELEMENTS)[number];
const CLAUSES = ["amount", "payment", "delivery", "penalty", "confidentiality", "ip", "dispute"] as const;
export type ClauseName = (typeof CLAUSES)[number];
const SENTENCES = [
  "deadline",
  "urgent",
  "cap",
  "cap_apart",
  "licence",
  "mirror",
  "liable",
  "forum",
  "survival",
  "schedule",
  "due",
  "background_ip",
  "signature",
] as const;

const written = (unit: RegExp) => (value: unknown) =>
  typeof value === "string" && /^\d/.test(value) ? Number(value.normalize("NFKC").replace(unit, "")) : value;
const percent = z.preprocess(written(/ *%$/), z.number().min(1, "must be a percentage such as 20").max(100));
const count = z.preprocess(written(/$^/), z.number().int().min(1).max(3650));
const words = z.array(z.string().trim().min(1));
const both = <Value extends z.ZodType>(value: Value) => z.strictObject({ zh: value, en: value });
const elements = z.array(z.enum(ELEMENTS)).default([]);

const TERMS = z.strictObject({
  deadline_days: count,
  urgent_hours: count,
  delivery_days: count,
  payment_days: count,
  advance_percent: percent,
  daily_penalty_percent: z.preprocess(written(/ *%$/), z.number().positive().max(100)),
  penalty_cap_percent: percent,
  confidentiality_years: count,
});
const SLOTS = [...Object.keys(TERMS.shape), "balance_percent", "payer", "provider", "side", "other", "price", "base"];
const template = z
  .string()
  .trim()
  .min(1)
  .refine(
    (text) => [...text.matchAll(/\{([^{}]*)\}/g)].every(([, slot = ""]) => SLOTS.includes(slot)),
    `may use only these slots: ${SLOTS.map((slot) => `{${slot}}`).join(" ")}`,
  );

const PlaybookFile = z.strictObject({
  limits: z.strictObject({
    penalty_percent: percent,
    penalty_ratio: z.preprocess(written(/$^/), z.number().min(1)),
    advance_percent: percent,
    payment_days: count,
    confidentiality_years: count,
  }),
  terms: TERMS,
  kinds: z
    .record(z.string(), z.strictObject({ titles: words.default([]), required: elements, expected: elements }))
    .refine((kinds) => "other" in kinds, 'needs the kind "other"'),
  roles: z.array(z.tuple([z.string().min(1), z.string().min(1)])),
  vague: z.strictObject({
    deadlines: words,
    before_quantity: words,
    after_quantity: words,
    errors: words,
    warnings: words,
  }),
  severity: z.record(
    z.string().regex(/^(completeness|clarity|fairness|compliance)\.[\w-]+$/),
    z.enum(["error", "warning", "off"]),
  ),
  review_characters: z.preprocess(written(/,/g), z.number().int().min(1000)),
  clauses: z.record(z.enum(CLAUSES), both(z.strictObject({ title: z.string().min(1), text: template }))),
  sentences: z.record(z.enum(SENTENCES), both(template)),
});

/** A legal team's standard, as in the skill's playbook.yaml. */
export type Playbook = z.output<typeof PlaybookFile>;

const MAP = z.record(z.string(), z.unknown());

/** What a team's file leaves out keeps its default. A list replaces the default, so that a word can be struck out. */
function overlay(base: unknown, own: unknown): unknown {
  const [defaults, changes] = [MAP.safeParse(base).data, MAP.safeParse(own).data];
  if (!defaults || !changes) return own ?? base;
  return Object.fromEntries(
    Object.keys({ ...changes, ...defaults }).map((key) => [key, overlay(defaults[key], changes[key])]),
  );
}

/** A proposal beyond a limit would be found at fault in the next round, and proposed again. */
function withinLimits({ limits, terms, ...rest }: Playbook): Playbook {
  return {
    ...rest,
    limits,
    terms: {
      ...terms,
      penalty_cap_percent: Math.min(terms.penalty_cap_percent, limits.penalty_percent),
      advance_percent: Math.min(terms.advance_percent, limits.advance_percent),
      payment_days: Math.min(terms.payment_days, limits.payment_days),
      confidentiality_years: Math.max(terms.confidentiality_years, limits.confidentiality_years),
    },
  };
}

const parsed = new Recent<unknown>(4);

function yamlIn(file: string): unknown {
  const text = decodeText(readFileSync(file)).replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ");
  return parsed.get(text, () => parse(text));
}

function laidOver(changes: unknown, source: string): Playbook {
  const result = PlaybookFile.safeParse(overlay(yamlIn(join(SKILL_FOLDER, FILE)), changes));
  if (result.success) return withinLimits(result.data);
  const causes = result.error.issues.map(({ path, message }) => `${path.join(".") || "The file"}: ${message}`);
  throw new LoopwrightError("INVALID_OPTION", `${source} is not valid. ${causes.join("; ")}`);
}

/** The default playbook, with a team's changes laid over it. */
export const playbookWith = (changes: unknown = {}): Playbook => laidOver(changes, "The playbook");

/** Reads the playbook of a skill. One that has none gets the default. */
export function loadPlaybook(folder: string = SKILL_FOLDER): Playbook {
  const file = join(folder, FILE);
  let changes: unknown;
  try {
    changes = yamlIn(file) ?? "empty";
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return playbookWith();
    throw new LoopwrightError("INVALID_OPTION", `${file} cannot be read. ${(error as Error).message}`);
  }
  if (changes === "empty")
    throw new LoopwrightError("INVALID_OPTION", `${file} holds no settings. Delete it to use the defaults.`);
  return laidOver(changes, file);
}

export type Text = Record<Language, string>;
export type SentenceName = (typeof SENTENCES)[number];

export function fillSlots(text: string, { terms }: Playbook, slots: Record<string, string>): string {
  const values: Record<string, string | number> = { ...terms, balance_percent: 100 - terms.advance_percent, ...slots };
  const filled = text.replace(/\{(\w+)\}/g, (slot, name: string) => String(values[name] ?? slot));
  return filled.replace(/\b1 (year|day|business day)s\b/g, "1 $1");
}
