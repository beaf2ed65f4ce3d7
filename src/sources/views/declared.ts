import type { Json } from "../../journal/json.js";
import type { Runtime } from "../../runtime/runtime.js";
import type { Run } from "../../runtime/views.js";
import type { Language, Wording } from "../../runtime/wording.js";

export const FORMATS = ["text", "money", "amount", "date"] as const;

/** One value, and how it is written. */
export interface ViewField {
  label: Wording;
  /**
   * A dotted path. In a panel's fields it begins with `input`, `result` or `data`; in a column, within the row.
   * Past a list, a number picks an item, and a name gives that field of each.
   */
  field: string;
  /** `money` is an integer in hundredths, and `amount` is in whole units. `date` is ISO 8601, or ms since 1970. */
  format?: (typeof FORMATS)[number];
  /** For `money` and `amount`: a code such as `CNY`, or a path to one such as `result.currency`. */
  currency?: string;
  /** Words for its values. */
  words?: Record<string, Wording>;
}

/** Where a panel is shown. Without it: on the run's page, and beside each of its requests. */
export interface ViewPlace {
  page?: "run" | "request";
  /** Only beside a request with one of these reasons. */
  reason?: readonly string[];
  /** Only beside a request about a call of one of these tools. */
  tool?: readonly string[];
}

/** Of panels that share a title, the first that has anything in it is shown. */
export type ViewPanel = { title: Wording; only?: ViewPlace } & (
  | { fields: readonly (ViewField & { strong?: boolean })[] }
  /** A path, or the output whose name ends so. */
  | { text: string | { output: string } }
  | { table: string; columns: readonly ViewField[] }
  /** The tracked changes of the .docx output whose name ends so, or the difference between two texts. */
  | { redline: { output: string } | { before: string; after: string } }
);

/** How a field of an answer, or an argument that an approver may edit, is put to a person. */
export interface ViewHint {
  label: Wording;
  description?: Wording;
  /** `money` is an integer in hundredths, which the person writes with decimals. */
  format?: "text" | "money";
  words?: Record<string, Wording>;
}

/** How doors show the recipe's runs, as data. */
export interface Views {
  /** The columns of a list of runs. Their paths are within the result. */
  result?: readonly ViewField[];
  panels?: readonly ViewPanel[];
  /** By the field's dotted name. */
  answers?: Record<string, ViewHint>;
  /** Texts in the run's input or result that can be downloaded. */
  files?: readonly { name: string; label?: Wording; text: string }[];
}

type Content = string | Uint8Array;

/** A file to download: one of the store's files by its hash, or what `content` makes when it is asked for. */
export type RunOutput = { name: string; label?: Wording } & (
  | { hash: string }
  | { content: () => Content | undefined | Promise<Content | undefined> }
);

/** What a recipe's `outputs` is told. The process that asks may share no disk with the one that did the work. */
export interface OutputsOf {
  runtime: Runtime;
  run: Run;
  /** What the run was last given to work on. */
  input: Json | undefined;
  lang: Language;
}
