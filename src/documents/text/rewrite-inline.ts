import type { Edit } from "../document.js";
import type { Piece, Place } from "./layout.js";

/** A piece with the source that it will be written as. */
export interface Token extends Pick<Piece, "text" | "pair"> {
  raw: string;
  /** It comes from an edit. One that is empty stands where text was deleted. */
  fresh?: boolean;
}

const fresh = (text: string): Token => ({ raw: text, text, fresh: true });

function tokensOf(source: string, pieces: readonly Piece[], cuts: readonly number[]): Token[] {
  let offset = 0;
  return pieces.flatMap(({ from, to, text, pair }): Token[] => {
    const [start, raw] = [offset, source.slice(from, to)];
    offset += text.length;
    const inner = [...new Set(cuts.filter((cut) => cut > start && cut < offset).map((cut) => cut - start))];
    if (inner.length === 0) return [{ raw, text, pair }];
    return [0, ...inner].map((cut, index) => text.slice(cut, inner[index])).map((part) => ({ raw: part, text: part }));
  });
}

/** A place with its edits made. Marks stay, and new text takes the format of what it replaces or follows. */
export function editedTokens(source: string, place: Place, edits: readonly Edit[]): Token[] {
  const tokens = tokensOf(
    source,
    place.pieces,
    edits.flatMap(({ start, end }) => [start, end]),
  );
  const result: Token[] = [];
  let [offset, next] = [0, 0];
  const copyTo = (end: number, keep: (token: Token) => boolean): void => {
    for (let token = tokens[next]; token && offset < end; token = tokens[++next]) {
      offset += token.text.length;
      result.push(keep(token) ? token : fresh(""));
    }
  };
  const copyMarks = (test: (token: Token) => boolean): void => {
    for (let token = tokens[next]; token?.text === "" && test(token); token = tokens[++next]) result.push(token);
  };
  for (const { start, end, text } of edits) {
    copyTo(start, () => true);
    const closes = ({ pair }: Token): boolean => result.some((token) => pair !== undefined && token.pair === pair);
    // What follows `**Name:**` or a link is no part of it.
    const label = /[:：]$/.test(place.block.text.slice(0, start).slice(-1));
    copyMarks((token) => end > start || (closes(token) && (label || token.raw.startsWith("]"))));
    result.push(fresh(text));
    copyTo(end, (token) => token.text === "" && !/[\r\n]/.test(token.raw));
  }
  copyTo(Number.POSITIVE_INFINITY, () => true);
  return result;
}

/** Drops marks that have nothing left between them, and moves spaces out of the others, since `**a **` is not bold. */
export function tidied(tokens: readonly Token[]): Token[] {
  const result = tokens.map((token) => ({ ...token }));
  for (const [index, opening] of result.entries()) {
    const last = opening.pair === undefined ? -1 : result.findLastIndex(({ pair }) => pair === opening.pair);
    const closing = result[last];
    const inner = last > index ? result.slice(index + 1, last) : [];
    if (!closing || !inner.some((token) => token.fresh)) continue;
    const words = inner.filter(({ text }) => text.trim() !== "");
    const [first, final] = [words[0], words.at(-1)];
    if (!first || !final) {
      opening.raw = closing.raw = "";
      continue;
    }
    for (const token of inner.slice(0, inner.indexOf(first) + 1)) opening.raw = takeSpace(token, /^\s*/) + opening.raw;
    for (const token of inner.slice(inner.indexOf(final))) closing.raw += takeSpace(token, /(?<!\s)\s*$/);
  }
  return result;
}

function takeSpace(token: Token, edge: RegExp): string {
  const space = edge.exec(token.raw)?.[0] ?? "";
  token.raw = token.raw.replace(edge, "");
  return space;
}

/** Without the pairs of marks that an edit lies in or beside. */
export function withoutTouchedMarks(tokens: readonly Token[]): Token[] {
  const touched = new Set<number | undefined>();
  const open = new Set<number>();
  for (const [index, token] of tokens.entries()) {
    if (token.pair !== undefined && !open.delete(token.pair)) open.add(token.pair);
    if (token.fresh) for (const pair of [...open, tokens[index - 1]?.pair, tokens[index + 1]?.pair]) touched.add(pair);
  }
  return tokens.filter(({ pair }) => pair === undefined || !touched.has(pair));
}
