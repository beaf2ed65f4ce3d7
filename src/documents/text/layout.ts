import type { Block } from "../document.js";

export interface Span {
  from: number;
  to: number;
}

/** A stretch of the source and what a reader sees of it. Only one that is as long as its text can be cut. */
export interface Piece extends Span {
  text: string;
  /** For a mark that has a partner, as `**` has: where the first of the two stands. */
  pair?: number;
  style?: "bold" | "italic";
}

/** Where a block stands in a text file. */
export interface Place extends Span {
  block: Block;
  /** They cover `from` to `to` without a gap. */
  pieces: Piece[];
  /** Where a paragraph that follows it goes: at the end of its line, or of its table. */
  end: number;
  /** What a paragraph like it starts with: indentation, `## `, `> 1. `. */
  prefix: string;
  /** Nothing in it is a Markdown mark. */
  literal?: boolean;
}

export interface Layout {
  source: string;
  places: Place[];
  warnings: string[];
}

export function linesOf(source: string, { from, to }: Span = { from: 0, to: source.length }): Span[] {
  const lines: Span[] = [];
  let start = from;
  for (const { index, 0: ending } of source.slice(from, to).matchAll(/\r{0,2}\n|[\r\f\v\u0085\u2028\u2029]/g)) {
    lines.push({ from: start, to: from + index });
    start = from + index + ending.length;
  }
  return [...lines, { from: start, to }];
}

export function lineEnd(source: string, offset: number): number {
  let end = offset;
  while (end < source.length && source[end] !== "\n" && source[end] !== "\r") end++;
  return end;
}

export function lineStart(source: string, offset: number): number {
  let start = offset;
  while (start > 0 && source[start - 1] !== "\n" && source[start - 1] !== "\r") start--;
  return start;
}

export const shownText = (pieces: readonly Piece[]): string => pieces.map(({ text }) => text).join("");

/** Cuts a span at every match, which shows as `show` says. The rest shows as it is. */
export function piecesOf(source: string, span: Span, special: RegExp, show: (found: string) => string): Piece[] {
  const pieces: Piece[] = [];
  let start = span.from;
  const literal = (to: number): void => {
    if (to > start) pieces.push({ from: start, to, text: source.slice(start, to) });
  };
  for (const { index, 0: found } of source.slice(span.from, span.to).matchAll(special)) {
    const from = span.from + index;
    literal(from);
    start = from + found.length;
    pieces.push({ from, to: start, text: show(found) });
  }
  literal(span.to);
  return pieces;
}

/** The cells of a row of a pipe table, without their padding. An empty one sits after its first space. */
export function cellsOf(source: string, row: Span): Span[] {
  const line = source.slice(row.from, row.to);
  const bars = [...line.matchAll(/\\.|\|/g)].filter(([found]) => found === "|").map(({ index }) => index);
  const edges = [-1, ...bars, line.length];
  const cells = edges.slice(1).map((end, place) => {
    const start = (edges[place] ?? 0) + 1;
    const cell = line.slice(start, end);
    const padding = cell.trim() === "" ? Math.min(1, cell.length) : cell.length - cell.trimStart().length;
    const from = row.from + start + padding;
    return { from, to: from + cell.trim().length };
  });
  return cells.filter(({ from, to }, place) => to > from || (place > 0 && place < cells.length - 1));
}
