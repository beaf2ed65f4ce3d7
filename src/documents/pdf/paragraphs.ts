import { continues, endsSentence, type Fill, isCjk, joiner, startsField, startsItem } from "../wrapping.js";
import type { Region } from "./columns.js";
import type { Fragment } from "./extract.js";
import { gapText, level, percentile } from "./fragments.js";
import { Hyphens } from "./hyphens.js";

interface Line extends Fragment {
  region: Region;
  /** Where its last cell starts. */
  cell: number;
}

/** Justification stretches every space of a line alike, and in a narrow column very far. */
function isJustified(row: readonly Fragment[], margin: number): boolean {
  const gaps = row.slice(1).map(({ left, size }, index) => (left - (row[index]?.right ?? 0)) / size);
  const even = Math.max(...gaps) < Math.min(5, Math.min(...gaps) * 1.2);
  return even && row.every(({ text }) => !text.includes(" ")) && Math.abs(margin - (row.at(-1)?.right ?? 0)) < 3;
}

function linesOf(region: Region): Line[] {
  const rows: [Fragment, ...Fragment[]][] = [];
  for (const fragment of region.fragments) {
    const row = rows.at(-1);
    if (row && level(row[0], fragment) && fragment.left > row[0].left) row.push(fragment);
    else rows.push([fragment]);
  }
  return rows.map(([first, ...rest]) => {
    const justified = isJustified([first, ...rest], region.margin);
    const line = { ...first, region, cell: first.left };
    for (const fragment of rest) {
      const gap = justified ? joiner(line.text, fragment.text) : gapText(line, fragment);
      Object.assign(line, { text: line.text + gap + fragment.text, right: fragment.right });
      if (gap === "\t") line.cell = fragment.left;
    }
    return line;
  });
}

function fillOf(line: Line, next: Line): Fill {
  // A few words that are set to the right do not fill a line.
  if (line.right - line.left < line.size * 10) return "short";
  const room = line.region.margin - line.right;
  const word = /^[^\s-]*/.exec(next.text)?.[0] ?? "";
  // Chinese punctuation cannot start a line, and takes the character before it along.
  const needed = isCjk(word.slice(0, 8)) ? next.size * 2 : (word.length + 1) * next.size * 0.55;
  if (room < needed) return "full";
  return room < needed + (line.region.margin - line.left) * (isCjk(word) ? 0.05 : 0.12) ? "near" : "short";
}

const stepOf = (line: Line, next: Line): number => (next.y - line.y) / Math.max(line.size, next.size);

/** Whether it is the next cell of the same table row. */
const isBeside = (line: Line, next: Line): boolean =>
  next.region === line.region && next.left >= line.right - 1 && stepOf(line, next) < 0.8;

/** Rows of a table and fields of a form may fill their lines, and are no sentences. */
function isForm(first: Line, line: Line, next: Line): boolean {
  const cells = line.text.split("\t");
  if (cells.length > 1 && startsField(cells.at(-1) ?? "") && !isCjk(line.text.slice(-1))) return true;
  if (/[，。；]/.test(line.text)) return false;
  if (startsField(first.text) && startsField(next.text)) return true;
  return (cells.length > 2 || (cells.length > 1 && next.text.includes("\t"))) && !/[，。；]/.test(next.text);
}

class ParagraphReader {
  readonly #lines: Line[];
  readonly #hyphens: Hyphens;
  /** The usual distance between the lines of a paragraph, in font sizes. */
  readonly #leading: number;

  constructor(lines: Line[]) {
    this.#lines = lines;
    this.#hyphens = new Hyphens(lines.map(({ text }) => text));
    const steps = lines.flatMap((line, index) => {
      const next = lines[index + 1];
      return next?.region === line.region && fillOf(line, next) === "full" && !endsSentence(line.text)
        ? [stepOf(line, next)]
        : [];
    });
    this.#leading =
      percentile(
        steps.filter((step) => step > 0.8),
        0.5,
      ) || 1.5;
  }

  paragraphs(): string[] {
    const paragraphs: string[][] = [];
    let first = 0;
    for (const [index, next] of this.#lines.entries()) {
      const [line, parts] = [this.#lines[index - 1], paragraphs.at(-1)];
      if (line && parts && isBeside(line, next)) parts.push("\t", next.text);
      else if (
        line &&
        parts &&
        (this.#inCell(first, index, line, next) || this.#goesOn(this.#lines[first] ?? line, line, next))
      ) {
        parts.splice(-1, 1, ...this.#hyphens.join(line.text, next.text));
      } else {
        paragraphs.push([next.text]);
        first = index;
      }
    }
    return paragraphs.map((parts) => parts.join("").replaceAll("\u00ad", ""));
  }

  /** Whether a line is wrapped within a table cell: under a later cell, or with another cell still to come beside both. */
  #inCell(first: number, index: number, line: Line, next: Line): boolean {
    const step = stepOf(line, next);
    if (next.region !== line.region || step < 0.5 || step > this.#leading * 1.2 || next.left >= line.right)
      return false;
    if (startsField(next.text) || startsItem(next.text)) return false;
    const start = this.#lines[first] ?? line;
    const later = line.cell > line.left || line.left > start.right;
    if (later && next.left > start.left + next.size * 2 && next.left > line.cell - next.size) return true;
    const ahead = this.#lines.slice(index + 1, index + 12);
    return !later && ahead.some((other) => isBeside(line, other) && other.left >= next.right - 1);
  }

  #goesOn(first: Line, line: Line, next: Line): boolean {
    if (isForm(first, line, next)) return false;
    const opensParagraph = first === line;
    const finished = endsSentence(line.text);
    if (Math.abs(line.size - next.size) > line.size * 0.15) return false;
    if (next.region === line.region) {
      const step = stepOf(line, next);
      if (step > this.#leading * (finished ? 1.15 : 1.45) || step < 0) return false;
      const shift = (next.left - line.left) / next.size;
      if (finished && Math.abs(shift) > 0.9 && !opensParagraph) return false;
    } else if (finished) return false;
    const fill = fillOf(line, next);
    // A Chinese paragraph's first line is indented, so a second that is no further left starts another.
    if (finished && opensParagraph && isCjk(line.text) && Math.abs(next.left - line.left) < next.size * 0.5)
      return false;
    // An enumeration inside a sentence keeps the indentation of the sentence.
    const flush = !opensParagraph && Math.abs(next.left - line.left) < 1;
    if (flush && !finished && fill === "full" && /^\([a-z]+\) \p{Ll}/u.test(next.text)) return true;
    return continues(line.text, next.text, fill);
  }
}

export const paragraphsOf = (regions: readonly Region[]): string[] =>
  new ParagraphReader(regions.flatMap(linesOf)).paragraphs();
