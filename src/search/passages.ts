import { type Block, sameRow } from "../documents/document.js";
import { textOf } from "../documents/text-of.js";
import { sha256 } from "../journal/json.js";
import { sizeOf } from "./terms.js";

export interface Passage {
  /** `p` and 12 hexadecimal digits. It stays the same while the file's name, the heading and the text do. */
  id: string;
  /** Its path within the folder, with `/`. */
  file: string;
  /** The headings above it, joined by ` › `. It may be empty. */
  heading: string;
  /** Its paragraphs, counted from 1: `¶4` or `¶4–6`. A heading and a table row each count as one. */
  place: string;
  text: string;
}

/** In the measure of `sizeOf`. */
const PASSAGE_SIZE = 900;
const HEADING_SIZE = 200;
/** Where a document without headings turns to something else: a question of an FAQ, an article, a chapter. */
const NEW_TOPIC =
  /^(?:(?:Q|问|問|问题)\s*\d*\s*[:：.、]|第[\d一二三四五六七八九十百零]+[条條章节節]|[一二三四五六七八九十]+、|.{2,120}[?？]$)/;
const SENTENCE_END = /(?<=[。！？；][”’」）]?)(?![”’」）])|(?<=[.!?;]["”’)]?\s)|(?<=\n)/;

interface Line {
  text: string;
  number: number;
  heading?: number;
  /** For a later row of a table, the first one. */
  header?: string;
}

function linesOf(blocks: readonly Block[]): Line[] {
  const rows: Block[][] = [];
  for (const block of blocks) {
    const row = rows.at(-1);
    if (row && sameRow(row[0]?.cell, block.cell)) row.push(block);
    else rows.push([block]);
  }
  const headers = new Map<number, string>();
  return rows
    .filter((row) => row.some(({ text }) => text.trim() !== ""))
    .map((row, index) => {
      const { cell, heading } = row[0] as Block;
      const line = { text: textOf(row).trim(), number: index + 1 };
      if (!cell) return sizeOf(line.text) > HEADING_SIZE ? line : { ...line, heading };
      const header = headers.get(cell.table);
      if (header === undefined) headers.set(cell.table, sizeOf(line.text) > PASSAGE_SIZE / 2 ? "" : line.text);
      return { ...line, header };
    });
}

/** Cuts a long paragraph between sentences, and a sentence that never ends between words. */
function piecesOf(text: string): string[] {
  if (sizeOf(text) <= PASSAGE_SIZE) return [text];
  const sentences = text
    .split(SENTENCE_END)
    .flatMap((each) =>
      sizeOf(each) > PASSAGE_SIZE ? (each.match(/.{1,280}(?:[\s，、]|$)|.{1,280}/gsu) ?? []) : [each],
    );
  const pieces = [""];
  for (const sentence of sentences) {
    if (sizeOf(pieces.at(-1) + sentence) > PASSAGE_SIZE) pieces.push(sentence);
    else pieces[pieces.length - 1] += sentence;
  }
  return pieces.map((piece) => piece.trim()).filter(Boolean);
}

interface Group {
  heading: string;
  lines: Line[];
  size: number;
}

function groupsOf(lines: readonly Line[]): Group[] {
  const groups: Group[] = [];
  let trail: Line[] = [];
  let open: Group | undefined;
  for (const [index, line] of lines.entries()) {
    const level = line.heading;
    if (level !== undefined) {
      trail = trail.filter(({ heading = 0 }) => heading < level);
      open = undefined;
      const next = lines[index + 1];
      // A heading with nothing under it is kept as text.
      if (next && (next.heading === undefined || next.heading > level)) {
        trail.push(line);
        continue;
      }
    }
    for (const text of piecesOf(line.text)) {
      const size = sizeOf(text);
      // A short line, such as a question or a title, stays with what follows it.
      const isLead =
        open?.lines.length === 1 && open.size <= HEADING_SIZE && !/[.。!！]$/.test(open.lines[0]?.text ?? "");
      if (!open || (!isLead && (open.size + size > PASSAGE_SIZE || NEW_TOPIC.test(text)))) {
        const header = line.header ? [{ ...line, text: line.header }] : [];
        open = { heading: trail.map((each) => each.text).join(" › "), lines: header, size: 0 };
        groups.push(open);
      }
      open.lines.push({ ...line, text });
      open.size += size;
    }
  }
  return groups;
}

/** Cuts a document into passages of a few paragraphs. None crosses a heading, and each part of a table has its first row. */
export function passagesOf(file: string, blocks: readonly Block[]): Passage[] {
  const passages = new Map<string, Passage>();
  for (const { heading, lines } of groupsOf(linesOf(blocks))) {
    const text = lines.map((line) => line.text).join("\n");
    const id = `p${sha256(JSON.stringify([file, heading, text])).slice(0, 12)}`;
    const [first, last] = [lines[0]?.number, lines.at(-1)?.number];
    if (!passages.has(id))
      passages.set(id, { id, file, heading, place: first === last ? `¶${first}` : `¶${first}–${last}`, text });
  }
  return [...passages.values()];
}
