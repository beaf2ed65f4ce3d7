import type { Passage } from "./passages.js";
import { fold } from "./terms.js";

/** One pair of brackets in a text, at [start, end). */
export interface Citation {
  ids: string[];
  start: number;
  end: number;
}

export interface CitationCheck<Found> {
  /** The passages that are cited, in the order of their first citation. */
  cited: Found[];
  /** What is cited and is no passage. */
  unknown: string[];
  /** Words in quotation marks that no passage cited in their paragraph holds. */
  misquoted: string[];
  /** Paragraphs that cite nothing. Each line is a paragraph. One that ends in a colon leads into the next, and needs none. */
  uncited: string[];
}

const BRACKETS = /[[【［]\^?([^[\]【】［］\n]{1,400})[\]】］]/g;
const ID = /^(?:[\w-]*\d[\w-]*|p[a-f]{12})$/;
const QUOTED =
  /"([^"\n]+)"|“([^“”\n]+)”|「([^「」\n]+)」|『([^『』\n]+)』|«([^«»\n]+)»|(?<![\p{L}\d])['‘](\S.{10,400}?)['’](?![\p{L}\d])/gu;
const ELLIPSIS = /\[?(?:\.{3,}|…+)\]?/;

/** Finds `[id]`, `[id, id]` and `【id】`. Any word with a digit in it counts as an id, so an invented `[3]` is found too. */
export function citationsIn(text: string): Citation[] {
  return [...text.matchAll(BRACKETS)].flatMap(({ 0: whole, 1: inner = "", index }) => {
    const ids = inner
      .normalize("NFKC")
      .split(/[\s,;、]+/)
      .filter(Boolean);
    return ids.length > 0 && ids.every((id) => ID.test(id)) ? [{ ids, start: index, end: index + whole.length }] : [];
  });
}

function withoutCitations(text: string): string {
  return citationsIn(text).reduceRight((rest, { start, end }) => rest.slice(0, start) + rest.slice(end), text);
}

/** Letters and numbers. A number is fenced, so that 85 is not found in 185. */
const bare = (text: string): string =>
  fold(text).replace(/(\d+(?:\.\d+)*)|[^\p{L}\p{N}]/gu, (_, number) => (number ? `<${number}>` : ""));

function holds({ heading, text }: Passage, quote: string): boolean {
  const source = bare(`${heading} ${text}`);
  let from = 0;
  return quote.split(ELLIPSIS).every((part) => {
    const words = bare(part);
    const at = source.indexOf(words, from);
    from = at + words.length;
    return at >= 0;
  });
}

/** Checks a text's citations and quotations against the passages that its writer was given. */
export function checkCitations<Found extends Passage>(text: string, passages: readonly Found[]): CitationCheck<Found> {
  const byId = new Map(passages.map((passage) => [passage.id, passage]));
  const all = new Set<string>();
  const misquoted: string[] = [];
  const uncited: string[] = [];
  for (const paragraph of text.split("\n").map((line) => line.trim())) {
    const ids = citationsIn(paragraph).flatMap((citation) => citation.ids);
    for (const id of ids) all.add(id);
    if (ids.length === 0 && bare(paragraph) !== "" && !/[:：]$/.test(paragraph)) uncited.push(paragraph);
    const sources = ids.length > 0 ? ids.flatMap((id) => byId.get(id) ?? []) : passages;
    for (const [, ...groups] of withoutCitations(paragraph).matchAll(QUOTED)) {
      const quote = groups.find(Boolean) as string;
      if (bare(quote) !== "" && !sources.some((source) => holds(source, quote))) misquoted.push(quote);
    }
  }
  const cited = [...all].flatMap((id) => byId.get(id) ?? []);
  return { cited, unknown: [...all].filter((id) => !byId.has(id)), misquoted, uncited };
}
