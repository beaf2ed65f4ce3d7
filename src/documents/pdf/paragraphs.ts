import { continues, endsSentence, type Fill, isCjk, joiner, startsField, startsItem } from "../wrapping.js";
import type { Region } from "./columns.js";
import type { Fragment } from "./extract.js";
import { gapText, level, percentile } from "./fragments.js";

interface Line extends Fragment {
  region: Region;
  /** Where its last cell starts. */
  cell: number;
}

function linesOf(region: Region): Line[] {
  const lines: Line[] = [];
  for (const fragment of region.fragments) {
    const line = lines.at(-1);
    if (line && level(line, fragment) && fragment.left > line.left) {
      const gap = gapText(line, fragment);
      Object.assign(
        line,
        { text: line.text + gap + fragment.text, right: fragment.right },
        gap === "\t" && { cell: fragment.left },
      );
    } else lines.push({ ...fragment, region, cell: fragment.left });
  }
  return lines;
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

const KEEPS_HYPHEN =
  /^(?:non|self|third|ex|cross|one|two|three|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|well|long|short|full|then|so|all)$/;

class ParagraphReader {
  readonly #lines: Line[];
  readonly #words: Set<string>;
  /** The usual distance between the lines of a paragraph, in font sizes. */
  readonly #leading: number;

  constructor(lines: Line[]) {
    this.#lines = lines;
    const whole = lines.map(({ text }, index) =>
      text.replace(/\p{L}{1,40}-$/u, "").slice(lines[index - 1]?.text.endsWith("-") ? text.indexOf(" ") : 0),
    );
    this.#words = new Set(whole.flatMap((text) => text.toLowerCase().match(/[\p{Ll}-]+/gu) ?? []));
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
        (this.#inCell(first, index, line, next) || this.#goesOn(line, next, first === index - 1))
      ) {
        parts.splice(-1, 1, ...this.#joined(line.text, next.text));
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

  #goesOn(line: Line, next: Line, opensParagraph: boolean): boolean {
    const finished = endsSentence(line.text);
    if (Math.abs(line.size - next.size) > line.size * 0.15) return false;
    if (next.region === line.region) {
      const step = stepOf(line, next);
      if (step > this.#leading * (finished ? 1.15 : 1.45) || step < 0) return false;
      const shift = (next.left - line.left) / next.size;
      if (finished && Math.abs(shift) > 0.9 && !opensParagraph) return false;
      if (
        line.text.includes("\t") &&
        (line.text.split("\t").length > 2 || next.text.includes("\t")) &&
        !/[，。；]/.test(line.text + next.text)
      )
        return false;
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

  /** A hyphen that only breaks a word goes. The document's other words tell which those are. */
  #joined(line: string, next: string): string[] {
    const [, head] = /(\p{L}+)[-‐]$/u.exec(line.slice(-40)) ?? [];
    const [tail] = /^\p{Ll}+/u.exec(next) ?? [];
    if (line.endsWith("\u00ad")) return [line, next];
    if (!head || !tail || /^(?:and|or)$/.test(tail)) return [line, joiner(line, next), next];
    const [start, has] = [head.toLowerCase(), (word: string) => this.#words.has(word)];
    const compound =
      has(`${start}-${tail}`) || KEEPS_HYPHEN.test(start) || (start.length > 2 && has(start) && has(tail));
    return [compound && !has(start + tail) ? line : line.slice(0, -1), next];
  }
}

export const paragraphsOf = (regions: readonly Region[]): string[] =>
  new ParagraphReader(regions.flatMap(linesOf)).paragraphs();
