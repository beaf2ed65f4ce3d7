import type { List, Nodes, Table } from "mdast";
import { type Block, type Cell, sameCell, UNPRINTABLE } from "../document.js";
import {
  cellsOf,
  type Layout,
  lineEnd,
  lineStart,
  linesOf,
  type Piece,
  type Place,
  piecesOf,
  type Span,
  shownText,
} from "./layout.js";
import { Marks, spanOf } from "./markdown-inline.js";
import { type Masked, mask, parseInParts } from "./markdown-parse.js";
import { join, marginOf, wrapsInto } from "./unwrap.js";

const BREAKING_TAG = /^<(\/?)(br|hr|p|div|h[1-6]|li|t[drh]|table|center|caption|blockquote)\b/;

interface Line extends Place {
  /** It is a later line of a paragraph, after no forced break. */
  soft?: boolean;
}

class MarkdownReader {
  readonly lines: Line[] = [];
  readonly marks: Marks;
  readonly #source: string;
  readonly #masked: Masked;
  #base = 0;
  #tables = 0;
  #depth = -1;
  /** Of the list item whose first line is still to come. */
  #label: string | undefined;
  /** The last number written and shown at each depth. */
  #numbers: ({ written: number; shown: number } | undefined)[] = [];
  /** Where an HTML table has got to. */
  #html: { cell: Cell; open: boolean; first: number } | undefined;

  constructor(source: string, masked: Masked) {
    this.#source = source;
    this.#masked = masked;
    this.marks = new Marks(source, masked.comments);
    for (const { root, base, continued } of parseInParts(masked.text)) {
      this.#base = base;
      const [first] = root.children;
      const last = this.lines.at(-1)?.block.cell;
      if (continued && first?.type === "table") {
        root.children.shift();
        this.#table({ ...first, children: first.children.slice(1) }, last);
      }
      this.#visit(root);
    }
  }

  #visit(node: Nodes): void {
    const span = spanOf(node, this.#base);
    if (node.type !== "list" && node.type !== "root") this.#numbers.length = this.#depth + 1;
    if (node.type === "list") this.#list(node);
    else if (node.type === "table") this.#table(node);
    else if (node.type === "code") this.#code(span);
    else if (node.type === "paragraph" || node.type === "heading") {
      const [first, last] = [node.children[0], node.children.at(-1)];
      if (!first || !last) return;
      this.marks.collect(node, this.#base);
      const end = lineEnd(this.#masked.text, span.to);
      const to = node.type === "heading" ? spanOf(last, this.#base).to : end;
      this.#prose({ from: spanOf(first, this.#base).from, to }, end, node.type === "heading" ? node.depth : undefined);
    } else if ("children" in node) for (const child of node.children) this.#visit(child);
  }

  /** A number counts as written, since references go by it, unless every item is written with the same one. */
  #list(list: List): void {
    const depth = ++this.#depth;
    for (const item of list.children) {
      const { from } = spanOf(item, this.#base);
      const [, digits, stop] = /^\s*(\d+)([.)])/.exec(this.#source.slice(from, from + 20)) ?? [];
      const [written, last] = [Number(digits), this.#numbers[depth]];
      const shown = last?.written === written && written <= 1 ? last.shown + 1 : written;
      this.#numbers[depth] = { written, shown };
      this.#label = list.ordered ? `${shown}${stop}` : "•";
      this.#visit(item);
      this.#label = undefined;
    }
    this.#depth--;
  }

  /** `last` is the cell that it goes on from. */
  #table(table: Table, last?: Cell): void {
    const [number, top] = last ? [last.table, last.row + 1] : [this.#tables++, 0];
    const end = lineEnd(this.#source, spanOf(table, this.#base).to);
    for (const [row, node] of table.children.entries()) {
      this.marks.collect(node, this.#base);
      for (const [column, span] of cellsOf(this.#source, spanOf(node, this.#base)).entries()) {
        const cell = { table: number, row: top + row, column };
        for (const part of this.#split(this.marks.pieces(span), span.from))
          this.#add(part.span, part.pieces, end, { cell });
      }
    }
  }

  #code(span: Span): void {
    const end = lineEnd(this.#source, span.to);
    for (const line of linesOf(this.#source, span).slice(1)) {
      if (/^[\s>]*(?:```+|~~~+)?$/.test(this.#source.slice(line.from, line.to).trimEnd())) continue;
      const pieces = piecesOf(this.#source, line, UNPRINTABLE, () => "");
      this.lines.push({ ...line, block: { text: shownText(pieces) }, pieces, end, prefix: "", literal: true });
    }
  }

  #prose(span: Span, end: number, heading: number | undefined): void {
    const lines = linesOf(this.#masked.text, span);
    let soft = false;
    for (const [index, line] of lines.entries()) {
      const raw = this.#masked.text.slice(line.from, line.to);
      const from = line.from + (index === 0 ? 0 : (/^[ \t>]*/.exec(raw)?.[0].length ?? 0));
      const last = index === lines.length - 1;
      const forced = !last && (raw.endsWith("  ") || raw.endsWith("\\"));
      const pieces = this.marks.pieces({ from, to: line.to });
      // Two spaces force a break. After a colon they are also a blank.
      const tail = pieces.at(-1);
      if (forced && tail?.text.endsWith("  ") && !/[:：]$/.test(shownText(pieces).trimEnd())) {
        tail.text = tail.text.trimEnd();
        tail.to = tail.from + tail.text.length;
      }
      let level = heading;
      for (const part of this.#split(pieces, from)) {
        level = Number(/^h(\d)/.exec(part.tag ?? "")?.[1]) || (part.tag ? heading : level);
        if (part.tag) this.#followTable(part.tag, last ? end : line.to);
        const format = this.#html?.open ? { cell: { ...this.#html.cell } } : level ? { heading: level } : {};
        this.#add(part.span, part.pieces, last ? end : line.to, format, soft && !part.tag);
      }
      soft = !forced;
    }
  }

  /** Cuts a line at the HTML tags that end a paragraph. Each part has the tag that came before it. */
  #split(pieces: Piece[], from: number): { span: Span; pieces: Piece[]; tag?: string }[] {
    let part: { span: Span; pieces: Piece[]; tag?: string } = { span: { from, to: from }, pieces: [] };
    const parts = [part];
    for (const piece of pieces) {
      const [, slash, name] = (piece.text === "" && BREAKING_TAG.exec(this.#source.slice(piece.from, piece.to))) || [];
      if (name) {
        part = { span: { from: piece.to, to: piece.to }, pieces: [], tag: slash + name };
        parts.push(part);
      } else {
        part.pieces.push(piece);
        part.span.to = piece.to;
      }
    }
    return parts;
  }

  #followTable(tag: string, end: number): void {
    if (tag === "table")
      this.#html ??= { cell: { table: this.#tables++, row: -1, column: -1 }, open: false, first: this.lines.length };
    const html = this.#html;
    if (!html) return;
    if (tag === "tr") Object.assign(html.cell, { row: html.cell.row + 1, column: -1 });
    if (/^t[dh]$/.test(tag)) html.cell.column++;
    if (/^\/?t[drh]$/.test(tag)) html.open = /^t[dh]$/.test(tag);
    if (tag !== "/table") return;
    for (const line of this.lines.slice(html.first)) line.end = end;
    this.#html = undefined;
  }

  #add(span: Span, pieces: Piece[], end: number, format: Partial<Block>, soft = false): void {
    const block: Block = { text: shownText(pieces), ...format };
    const previous = this.lines.at(-1)?.block;
    const shares = sameCell(block.cell, previous?.cell);
    if (block.text.trim() === "" && (!block.cell || shares)) return;
    if (shares && previous?.text.trim() === "") this.lines.pop();
    if (this.#label && !block.cell) Object.assign(block, { label: this.#label, depth: this.#depth });
    this.#label = undefined;
    const lead = block.cell ? "" : this.#source.slice(lineStart(this.#source, span.from), span.from);
    const markers = /^(?:[\s>]|[-*+]\s|\d+[.)]\s)*/.exec(lead)?.[0] ?? "";
    const prefix = markers + (block.heading ? `${"#".repeat(block.heading)} ` : "");
    this.lines.push({ ...span, to: pieces.at(-1)?.to ?? span.to, block, pieces, end, prefix, soft });
  }
}

/** Markdown would run all the lines of a paragraph together. They are joined only where they were wrapped. */
function joinWrapped(source: string, lines: Line[]): Place[] {
  // Marks took up room when the lines were wrapped, so they count as indentation.
  const texts = lines.map(({ prefix, from, to, block }) => block.text.padStart(prefix.length + to - from));
  const margin = marginOf(texts.filter((_, index) => lines[index + 1]?.soft));
  const places: Place[] = [];
  for (const [index, { soft, ...line }] of lines.entries()) {
    const open = places.at(-1);
    const labelled = line.pieces[0]?.style === "bold" && /^[^:：]{1,40}[:：]/.test(line.block.text);
    const adjoins = soft && open && !labelled && /^[\s>]*$/.test(source.slice(open.to, line.from));
    if (adjoins && wrapsInto(texts[index - 1] ?? "", line.block.text, margin)) {
      join(source, open.pieces, line.pieces);
      Object.assign(open, { to: line.to, end: line.end });
    } else places.push(line);
  }
  for (const place of places) place.block.text = shownText(place.pieces);
  return places;
}

export function readMarkdown(source: string): Layout {
  const masked = mask(source);
  const { lines, marks } = new MarkdownReader(source, masked);
  const warnings = [
    masked.frontMatter && "The front matter was not read.",
    masked.comments.size > 0 && "HTML comments were not read. They stay in the clean result.",
    marks.seen.has("image") && "Pictures were not read.",
    marks.seen.has("delete") && "Text that is struck through was read as ordinary text.",
  ];
  return { source, places: joinWrapped(source, lines), warnings: warnings.filter((warning) => warning !== false) };
}
