export type Format = "txt" | "md" | "docx" | "doc" | "pdf";

export interface DocumentFile {
  name: string;
  bytes: Uint8Array;
}

/** Each counts from 0. A merged cell has the place of its first row and column. */
export interface Cell {
  table: number;
  row: number;
  column: number;
  /** The outermost table, when this one is nested. */
  within?: number;
}

export interface Block {
  /** Plain text as a reader sees it: no Markdown marks or HTML tags; earlier tracked changes count as accepted. */
  text: string;
  /** An automatic number or bullet (Word numbering, Markdown list): "1.2", "第三条", "(a)". Not part of text. */
  label?: string;
  /** The level from 1, where the format says so. */
  heading?: number;
  /** The list level from 0. */
  depth?: number;
  /** Each paragraph of a cell is a block, and so is an empty cell. */
  cell?: Cell;
  /** Stretches of underlined white space in a .docx (a form's blanks), as [start, end). */
  underlined?: [number, number][];
  /** The prompts that a .docx shows in content controls which nobody has filled in, as [start, end). */
  placeholders?: [number, number][];
  /** The text with the file's earlier tracked changes rejected, where that differs. */
  before?: string;
}

export interface Document {
  format: Format;
  blocks: Block[];
  /** What holds text that was not read, and what may have been misread. */
  warnings: string[];
  /** Who made the tracked changes of a .docx that has any, and when. */
  tracked?: TrackedChange[];
}

export interface TrackedChange {
  author: string;
  /** To the minute: `2026-06-16T14:03`. */
  date: string;
}

export interface ReadOptions {
  /** Picks tracked changes that `before` keeps, so that it rejects only the others. Default: none. */
  agreed?: (change: TrackedChange) => boolean;
}

/** Replaces, inserts (`start === end`) or deletes. Offsets are into the original text, and edits never overlap. */
export interface Edit {
  block: number;
  start: number;
  end: number;
  text: string;
  comment?: string;
}

/** A new paragraph. Several at one place keep their order. */
export interface Addition {
  /** -1 is the start of the document. After a cell means after its whole table. */
  after: number;
  text: string;
  /** The block whose format and numbering it takes. Default: `after`, or body text if that is a cell or a heading. */
  like?: number;
  comment?: string;
}

/** Only a comment. It may overlap other changes. */
export interface Remark {
  block: number;
  start: number;
  end: number;
  comment: string;
  text?: undefined;
}

export type Change = Edit | Addition | Remark;

export const outerTable = (block: Block | undefined): number | undefined => block?.cell?.within ?? block?.cell?.table;

export const sameRow = (one: Cell | undefined, other: Cell | undefined): boolean =>
  one !== undefined && one.table === other?.table && one.row === other.row;

export const sameCell = (one: Cell | undefined, other: Cell | undefined): boolean =>
  sameRow(one, other) && one?.column === other?.column;

/** Characters that XML cannot hold, and that no reader sees. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it finds
export const UNPRINTABLE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\uFEFF\uFFFE\uFFFF]/g;

export const printable = (text: string): string => text.toWellFormed().replace(/\r\n?/g, "\n").replace(UNPRINTABLE, "");

export function pushTo<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** The key whose items weigh most together. */
export function commonest<Item, Key>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
  weightOf: (item: Item) => number,
): Key | undefined {
  const weights = new Map<Key, number>();
  for (const item of items) {
    const key = keyOf(item);
    weights.set(key, (weights.get(key) ?? 0) + weightOf(item));
  }
  return [...weights].sort((one, other) => other[1] - one[1])[0]?.[0];
}
