import { isObject } from "../../journal/json.js";
import type { Language } from "../../runtime/wording.js";
import { MOST, type PanelBody, type ShownPanel } from "./shown.js";
import { clipped, labelFor, written } from "./values.js";

type Field = Extract<PanelBody, { kind: "fields" }>["fields"][number];

const DEEPEST = 4;
/** A longer text gets a panel of its own. */
const SHORT = 300;
const LEFT_OUT = { en: "Fields left out", zh: "未显示的字段" };

/** The keys of what loops and agents hand to a person when they are stuck. */
const OWN_KEYS = new Map(
  Object.entries({
    work: "方案",
    findings: "检查意见",
    number: "序号",
    problem: "问题",
    fix: "修改建议",
    tried: "已尝试",
  }),
);

export function fieldsBody(all: readonly Field[], lang: Language): PanelBody | undefined {
  const filled = all.filter(({ value }) => value.trim() !== "");
  const fields = filled
    .slice(0, MOST.fields)
    .map((field) => ({ ...field, label: clipped(field.label, MOST.cell), value: clipped(field.value, MOST.value) }));
  if (filled.length > fields.length) fields.push({ label: LEFT_OUT[lang], value: `${filled.length - fields.length}` });
  return fields.length > 0 ? { kind: "fields", fields } : undefined;
}

export function textBody(text: string): PanelBody | undefined {
  return text.trim() === "" ? undefined : { kind: "text", text: clipped(text, MOST.text) };
}

/** A column with nothing in it is left out. */
export function tableBody(
  items: readonly unknown[],
  columns: readonly { label: string; cell(item: unknown): string }[],
): PanelBody | undefined {
  const rows: string[][] = [];
  let room = MOST.table;
  for (const item of items.slice(0, MOST.rows)) {
    const row = columns.map(({ cell }) => clipped(cell(item), MOST.value));
    room -= row.join("").length;
    if (room < 0) break;
    rows.push(row);
  }
  const isUsed = (_: unknown, place: number): boolean => rows.some((row) => row[place] !== "");
  const used = columns.map(isUsed);
  if (!used.includes(true)) return undefined;
  return {
    kind: "table",
    columns: columns.filter((_, place) => used[place]).map(({ label }) => clipped(label, MOST.cell)),
    rows: rows.map((row) => row.filter((_, place) => used[place])),
    more: items.length - rows.length,
  };
}

/** The keys of a list of objects, if they are few enough for a table. */
function columnsOf(value: unknown): string[] | undefined {
  if (!Array.isArray(value) || value.length === 0 || !value.every(isObject)) return undefined;
  const keys = [...new Set(value.slice(0, MOST.rows).flatMap(Object.keys))];
  return keys.length <= MOST.columns ? keys : undefined;
}

/** Panels for a value that no view describes: its short values as fields, then its long texts and its tables. */
export function plainPanels(title: string, whole: unknown, lang: Language): ShownPanel[] {
  const fields: Field[] = [];
  const apart: [string[], PanelBody | undefined][] = [];
  const plain = (value: unknown): string => written(value, {}, {}, lang);
  const named = (key: string): string => (lang === "zh" && OWN_KEYS.get(key)) || labelFor(key);
  const visit = (value: unknown, labels: string[]): void => {
    const keys = columnsOf(value);
    if (keys) {
      const cellAt = (key: string) => (item: unknown) => plain(new Map(Object.entries(item as object)).get(key));
      const columns = keys.map((key) => ({ label: named(key), cell: cellAt(key) }));
      apart.push([labels, tableBody(value as unknown[], columns)]);
    } else if (isObject(value) && labels.length < DEEPEST) {
      for (const [key, inner] of Object.entries(value)) visit(inner, [...labels, named(key)]);
    } else {
      const text = plain(value);
      if (labels.length === 0 || text.length > SHORT) apart.push([labels, textBody(text)]);
      else fields.push({ label: labels.join(" › "), value: text });
    }
  };
  visit(whole, []);
  apart.unshift([[], fieldsBody(fields, lang)]);
  return apart
    .flatMap(([labels, body]) => (body ? [{ title: clipped([title, ...labels].join(" › "), MOST.cell), ...body }] : []))
    .slice(0, MOST.panels / 3);
}
