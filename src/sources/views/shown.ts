import type { Json } from "../../journal/json.js";
import type { Runtime } from "../../runtime/runtime.js";
import type { Request, Run } from "../../runtime/views.js";
import type { Language } from "../../runtime/wording.js";
import type { Prepared } from "../intake.js";

export interface Stretch {
  text: string;
  change?: "inserted" | "deleted";
}

export type PanelBody =
  | { kind: "fields"; fields: { label: string; value: string; strong?: boolean }[] }
  | { kind: "text"; text: string }
  | { kind: "table"; columns: string[]; rows: string[][]; more: number }
  | { kind: "redline"; paragraphs: Stretch[][]; more: number };

/** A view, filled in and worded. */
export type ShownPanel = { title: string } & PanelBody;

export interface ShownField {
  label: string;
  description?: string;
  format?: "text" | "money";
  words?: Record<string, string>;
}

export interface ShownOutput {
  name: string;
  label?: string;
  /** Among the store's files, if it is one of them. */
  hash?: string;
  bytes(): Promise<Uint8Array | undefined>;
}

/** What is looked at. `prepared` is missing for a run of a loop that this process does not have. */
export interface Subject {
  runtime: Runtime;
  prepared: Prepared | undefined;
  run: Run;
  input: Json | undefined;
  request?: Request;
  lang: Language;
  /** Hears of a view or hook that failed. The rest is shown all the same. */
  onFault?(error: unknown): void;
}

/** In characters, unless the name says what is counted. */
export const MOST = {
  cell: 200,
  label: 1000,
  value: 2000,
  text: 100_000,
  table: 200_000,
  redline: 1_000_000,
  fields: 100,
  rows: 200,
  columns: 12,
  panels: 30,
  hints: 2000,
  outputs: 100,
};
