import type { Nodes } from "mdast";
import { printable, UNPRINTABLE } from "../document.js";
import { type Piece, piecesOf, type Span } from "./layout.js";
import { decodeEntity, TAG } from "./markdown-parse.js";

const SPECIAL = new RegExp(`\\\\[!-/:-@[-\`{-~]|&#?\\w{1,31};|${TAG.source}|${UNPRINTABLE.source}`, "g");

export function spanOf(node: Nodes, base: number): Span {
  return { from: base + (node.position?.start.offset ?? 0), to: base + (node.position?.end.offset ?? 0) };
}

/** The marks of one part of a Markdown file, by where they start. */
export class Marks {
  readonly #source: string;
  readonly #comments: Map<number, number>;
  readonly #marks = new Map<number, Piece>();
  readonly #entities = new Map<string, string>();
  readonly seen = new Set<Nodes["type"]>();

  constructor(source: string, comments: Map<number, number>) {
    this.#source = source;
    this.#comments = comments;
  }

  /** Notes the marks in a paragraph, a heading or a row. */
  collect(node: Nodes, base: number): void {
    const { from, to } = spanOf(node, base);
    this.seen.add(node.type);
    const around = (inner: Span, style?: Piece["style"]): void => {
      this.#marks.set(from, { from, to: inner.from, text: "", pair: from, style });
      this.#marks.set(inner.to, { from: inner.to, to, text: "", pair: from, style });
    };
    const children = "children" in node ? node.children : [];
    const [first, last] = [children[0], children.at(-1)];
    if (["strong", "emphasis", "delete", "link", "linkReference"].includes(node.type) && first && last) {
      const style = node.type === "strong" ? "bold" : node.type === "emphasis" ? "italic" : undefined;
      around({ from: spanOf(first, base).from, to: spanOf(last, base).to }, style);
    } else if (node.type === "inlineCode") {
      const ticks = /^`+/.exec(this.#source.slice(from, to))?.[0].length ?? 1;
      around({ from: from + ticks, to: to - ticks });
    } else if (/^(?:image|link)/.test(node.type)) this.#marks.set(from, { from, to, text: "" });
    else if (node.type === "break" && this.#source[from] === "\\")
      this.#marks.set(from, { from, to: from + 1, text: "" });
    for (const child of children) this.collect(child, base);
  }

  pieces({ from, to }: Span): Piece[] {
    const parts: Piece[][] = [];
    let start = from;
    let inCode = false;
    const text = (end: number): Piece[] =>
      piecesOf(this.#source, { from: start, to: end }, inCode ? UNPRINTABLE : SPECIAL, (found) => this.#shown(found));
    for (let at = from; at < to; at++) {
      const comment = this.#comments.get(at);
      const mark = comment === undefined ? this.#marks.get(at) : { from: at, to: comment, text: "" };
      if (!mark || mark.to <= at) continue;
      parts.push(text(at), [mark]);
      if (this.#source[at] === "`") inCode = mark.pair === at;
      start = mark.to;
      at = start - 1;
    }
    return [...parts, text(to)].flat();
  }

  #shown(found: string): string {
    if (found.startsWith("\\")) return found.slice(1);
    if (!found.startsWith("&")) return "";
    const text = this.#entities.get(found) ?? printable(decodeEntity(found));
    this.#entities.set(found, text);
    return text;
  }
}
