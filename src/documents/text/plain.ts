import { UNPRINTABLE } from "../document.js";
import { isCjk, isPageMark, resumes } from "../wrapping.js";
import { cellsOf, type Layout, linesOf, type Place, piecesOf, type Span, shownText } from "./layout.js";
import { join, marginOf, wrapsInto } from "./unwrap.js";

interface Line extends Span {
  text: string;
  /** An empty line comes before it. */
  apart: boolean;
  kind?: "page" | "row" | "rule";
}

const IN_CELL = new RegExp(`\\\\\\||${UNPRINTABLE.source}`, "g");
const isDivider = (text: string): boolean => /^[\s|:-]+$/.test(text) && text.includes("|") && text.includes("-");

function filledLines(source: string): Line[] {
  const lines: Line[] = [];
  let apart = true;
  for (const span of linesOf(source)) {
    const text = source.slice(span.from, span.to);
    const empty = text.replace(UNPRINTABLE, "").trim() === "";
    if (!empty) lines.push({ ...span, text, apart: apart || source[span.from - 1] === "\f" });
    apart = empty;
  }
  return lines;
}

function markTables(lines: Line[]): void {
  const framed = (line: Line | undefined): boolean => /^\|.*\|$/.test(line?.text.trim() ?? "");
  for (const [index, line] of lines.entries()) {
    const [previous, next] = [lines[index - 1], lines[index + 1]];
    const goesOn = !line.apart && (previous?.kind === "row" || previous?.kind === "rule");
    const starts = next && !next.apart && (isDivider(next.text) || (framed(line) && framed(next)));
    if (line.text.includes("|") && (goesOn || starts)) line.kind = isDivider(line.text) ? "rule" : "row";
  }
}

/** A bare number may be a clause's or a figure. It is a page's if it, or one of its series, cuts a sentence. */
function markPages(lines: Line[]): void {
  const series: { last: number; lines: Line[]; cuts: boolean }[] = [];
  for (const [index, line] of lines.entries()) {
    const text = line.text.trim();
    if (isPageMark(text)) line.kind = "page";
    const [previous, next] = [lines[index - 1], lines[index + 1]];
    if (!/^\d{1,4}$/.test(text) || !previous || !(line.apart || next?.apart)) continue;
    const after = (isPageMark(next?.text.trim() ?? "") ? lines[index + 2] : next)?.text.trim() ?? "";
    const cuts =
      resumes(previous.text.trim(), after) && (/^\p{Ll}/u.test(after) || (isCjk(after) && /[，。；]/.test(after)));
    const value = Number(text);
    const own = series
      .slice(-5)
      .findLast(
        ({ last, lines }) => value === last + 1 && line.from - (lines.at(-1)?.to ?? 0) > (lines.length < 3 ? 300 : 60),
      );
    if (own) {
      own.lines.push(line);
      Object.assign(own, { last: value, cuts: own.cuts || cuts });
    } else series.push({ last: value, lines: [line], cuts });
  }
  for (const line of series.flatMap(({ lines, cuts }) => (cuts ? lines : []))) line.kind = "page";
}

function rowPlaces(source: string, line: Line, table: number, row: number): Place[] {
  return cellsOf(source, line).map((span, column) => {
    const pieces = piecesOf(source, span, IN_CELL, (found) => (found === "\\|" ? "|" : ""));
    const block = { text: "", cell: { table, row, column } };
    return { ...span, block, pieces, end: line.to, prefix: "", literal: true };
  });
}

function linePlace(source: string, line: Line): Place {
  // Spaces before a unit are a blank, and not indentation.
  const indent = /^\s+[年月日元%％]\s/.test(`${line.text} `) ? 0 : line.text.length - line.text.trimStart().length;
  const span = { from: line.from + indent, to: line.to };
  const pieces = piecesOf(source, span, UNPRINTABLE, () => "");
  return { ...span, block: { text: "" }, pieces, end: line.to, prefix: line.text.slice(0, indent), literal: true };
}

export function readPlain(source: string): Layout {
  const lines = filledLines(source);
  markTables(lines);
  markPages(lines);
  const margin = marginOf(
    lines.filter((line, index) => !line.kind && lines[index + 1]?.apart === false).map(({ text }) => text),
  );
  const places: Place[] = [];
  let [table, row] = [-1, 0];
  let previous: Line | undefined;
  for (const [index, line] of lines.entries()) {
    const open = places.at(-1);
    if (line.kind === "page") continue;
    if (line.kind && (line.apart || !previous?.kind)) [table, row] = [table + 1, 0];
    if (line.kind === "row") for (const place of rowPlaces(source, line, table, row++)) places.push(place);
    else if (line.kind === "rule") {
      if (open?.block.cell) open.end = line.to;
    } else {
      const place = linePlace(source, line);
      if (open && previous && !previous.kind && goesOn(previous, line, lines[index - 1] !== previous, margin)) {
        join(source, open.pieces, place.pieces);
        open.to = open.end = line.to;
      } else places.push(place);
    }
    previous = line;
  }
  for (const place of places) place.block.text = shownText(place.pieces);
  return { source, places, warnings: [] };
}

function goesOn(previous: Line, line: Line, newPage: boolean, margin: number): boolean {
  if (!newPage && !line.apart) return wrapsInto(previous.text, line.text, margin);
  const [text, next] = [previous.text.trim(), line.text.trim()];
  // An empty line ends a paragraph, unless it plainly falls in mid-sentence and not between the items of a list.
  const midSentence = /^\p{Ll}+[ ,]/u.test(next) && !/(?:,|\band|\bor)$/.test(text.slice(-5));
  return (newPage || midSentence) && resumes(text, next);
}
