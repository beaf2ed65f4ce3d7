import type { Block } from "../../../documents.js";
import { type Blank, type Box, boxesIn, withBlanks } from "./blanks.js";
import { fold } from "./fold.js";
import {
  ANNEX,
  ASIDE,
  CLOSING,
  CONTRACT_WORD,
  type Heading,
  headingOf,
  isSigningLine,
  numberingOf,
} from "./outline.js";
import type { Range } from "./quantities.js";

/** A stretch of one paragraph. */
export interface Span extends Range {
  line: number;
}

/** Stretches that only touch count too, since a blank may have no width. */
export const overlap = (a: Span, b: Span): boolean => a.line === b.line && a.start <= b.end && b.start <= a.end;

/** Whether two stretches of one paragraph share a character. */
export const meet = (a: Range, b: Range): boolean => a.start < b.end && b.start < a.end;

/** A paragraph, with its place in the contract. */
export interface Line {
  index: number;
  block: Block;
  /** Folded, and as long as the block's own text. A control's prompt is a line of underscores here. */
  text: string;
  heading: Heading | undefined;
  /** The paragraph that opens its clause, or -1 before the first. */
  clause: number;
  /** The titles above it, the words that introduce it, and for a cell its row's first cell and column's head. */
  topic: string;
  /** For a cell, the paragraphs of its row. */
  row?: Line[];
  column?: string;
  blanks: Blank[];
  boxes: Box[];
  /** It is a note to the reader, and no term. */
  aside: boolean;
  /** It belongs to a signature block. */
  signing: boolean;
}

function toLine(block: Block, index: number, next: Block | undefined): Line {
  const besideIt = block.cell && next?.cell?.row === block.cell.row && next.cell.table === block.cell.table;
  const valueFollows =
    next !== undefined &&
    next.text !== "" &&
    (besideIt
      ? !/[:：]/.test(next.text)
      : (!/^.{0,16}[:：]/.test(next.text) &&
          /[间点期额价][:：] *$/.test(fold(block.text)) &&
          !/^第.{1,4}条/.test(next.text)) ||
        (next.depth ?? 0) > (block.depth ?? 0));
  const { text, blanks } = withBlanks(block, valueFollows || (Boolean(besideIt) && next?.text === ""));
  const heading = headingOf(text, block);
  return {
    index,
    block,
    text,
    heading,
    clause: -1,
    topic: "",
    blanks,
    boxes: boxesIn(text),
    aside: false,
    signing: false,
  };
}

function placeInClauses(lines: readonly Line[]): void {
  const numbered = lines.filter(({ heading }) => heading?.level === 1).length;
  const top = numbered >= 3 ? 1 : 2;
  let titles: Heading[] = [];
  let [clause, lead, aside] = [-1, "", false];
  for (const line of lines) {
    const { heading, text, block } = line;
    if (heading && ASIDE.test(heading.title)) aside = true;
    else if (
      /^ *(?:第.{1,5}条|甲 *方)/.test(text) ||
      (aside && heading && (block.heading || /^[A-Z]/.test(heading.title)))
    )
      aside = false;
    const isTitle = clause < 0 && !block.label && !numberingOf(text.trim()) && CONTRACT_WORD.test(heading?.title ?? "");
    if (heading && !isTitle) {
      titles = [...titles.filter(({ level }) => level < heading.level), heading];
      if (heading.level <= top && !aside) [clause, lead] = [line.index, ""];
    }
    const isItem = block.cell || block.label || /^ *(?:[-•·(\d]|第.[笔期]|[^:，。]{2,8}:)/.test(text);
    if (!isItem || (heading && heading.level <= 3 && heading.title)) lead = "";
    line.topic = [...titles.map(({ title }) => title), lead].join(" ");
    line.clause = clause;
    line.aside = aside || /^ *\[(?:Drafting )?note\b/i.test(text);
    if (!block.cell && /: *$/.test(text)) lead = text.slice(-60);
  }
}

function placeInTables(lines: readonly Line[]): void {
  const rows = new Map<string, Line[]>();
  const heads = new Map<string, string>();
  for (const line of lines) {
    const { cell } = line.block;
    if (!cell) continue;
    const [rowKey, columnKey] = [`${cell.table} ${cell.row}`, `${cell.table} ${cell.column}`];
    line.row = rows.get(rowKey) ?? [];
    rows.set(rowKey, line.row);
    line.row.push(line);
    if (cell.row === 0) heads.set(columnKey, line.text);
    else line.column = heads.get(columnKey);
    const label = cell.column > 0 ? line.row[0]?.text : "";
    line.topic = `${line.topic} ${line.column?.slice(0, 40) ?? ""} ${label?.slice(0, 40)}`;
  }
}

const IS_PROSE = /[。；]|，.{6}|应|不得|提交|起诉|仲裁|支付|保密|\b(?:shall|will|must|may)\b|[a-z]{2}[.;] *$/;

/** A short line that is no clause and no sentence, such as a name, a date or an address. */
function isFormLine({ text, heading, block }: Line): boolean {
  const isNumbered = heading !== undefined && (heading.end > heading.title.length || block.label !== undefined);
  if (heading && heading.level <= 3 && (isNumbered || ANNEX.test(heading.title))) return false;
  return text.replace(/[_\s]/g, "").length < 90 && !IS_PROSE.test(text.replace(/\b(?:Inc|Ltd|Co|Corp)\./g, ""));
}

/** A signature block is the run of short lines around a place to sign. */
function markSigning(lines: readonly Line[]): void {
  for (const line of lines) {
    if (
      line.signing ||
      line.aside ||
      !(isSigningLine(line.text) || (CLOSING.test(line.text) && line.text.length < 250))
    )
      continue;
    if (line.text.includes("。") && !CLOSING.test(line.text)) continue;
    line.signing = true;
    for (const step of [-1, 1]) {
      for (let at = line.index + step, left = step < 0 ? 8 : 40; left > 0; at += step, left--) {
        const near = lines[at];
        const leavesTable = near?.block.cell?.table !== line.block.cell?.table;
        if (
          !near ||
          near.signing ||
          !isFormLine(near) ||
          (step < 0 && (leavesTable || near.block.label || CLOSING.test(line.text)))
        )
          break;
        near.signing = true;
      }
    }
  }
}

export function linesOf(blocks: readonly Block[]): Line[] {
  const lines = blocks.map((block, index) => toLine(block, index, blocks[index + 1]));
  placeInClauses(lines);
  placeInTables(lines);
  markSigning(lines);
  return lines;
}
