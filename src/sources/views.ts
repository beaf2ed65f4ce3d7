import { isObject, type Json } from "../journal/json.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Request, Run } from "../runtime/views.js";
import type { Language } from "../runtime/wording.js";
import type { Prepared } from "./intake.js";

/** A view, filled in and worded. */
export type ShownPanel = { title: string } & (
  | { kind: "fields"; fields: { label: string; value: string; strong?: boolean }[] }
  | { kind: "text"; text: string }
  | { kind: "table"; columns: string[]; rows: string[][]; more: number }
  | { kind: "redline"; paragraphs: { text: string; change?: "inserted" | "deleted" }[][]; more: number }
);

export interface ShownField {
  label: string;
  description?: string;
  format?: "text" | "money";
  words?: Record<string, string>;
}

export interface ShownOutput {
  name: string;
  label?: string;
  bytes(): Promise<Uint8Array | undefined>;
}

/** What is looked at. `prepared` is missing for a run of a loop that this process does not have. */
export interface Subject {
  runtime: Runtime;
  prepared: Prepared | undefined;
  /** The recipe's folder under `out`. */
  folder: string | undefined;
  run: Run;
  input: Json | undefined;
  request?: Request;
  lang: Language;
}

export function headingsOf(prepared: Prepared | undefined, lang: Language): string[] {
  return (prepared?.recipe.views?.result ?? []).map(({ label }) => (typeof label === "string" ? label : label[lang]));
}

export function cellsOf(prepared: Prepared | undefined, run: Run, _lang: Language): string[] {
  const at = (field: string): unknown =>
    field.split(".").reduce<unknown>((value, key) => (isObject(value) ? value[key] : undefined), run.result);
  return (prepared?.recipe.views?.result ?? []).map(({ field }) => String(at(field) ?? ""));
}

export async function panelsOf(_subject: Subject): Promise<ShownPanel[]> {
  return [];
}

export function hintsOf(_subject: Subject): Record<string, ShownField> {
  return {};
}

export async function outputsOf({ run }: Subject): Promise<ShownOutput[]> {
  const bytes = async (): Promise<Uint8Array> => Buffer.from(`${JSON.stringify(run.result, null, 2)}\n`);
  return run.result === null ? [] : [{ name: "result.json", bytes }];
}
