import { GAP } from "./blanks.js";
import { allOf } from "./fold.js";
import type { Range } from "./quantities.js";

const ABBREVIATION = /\b(?:Co|Corp|Inc|Ltd|No|Nos|Mr|Mrs|Ms|Dr|St|Art|Sec|vs|etc|approx|[A-Z]|[a-z]\.[a-z])$/;
const STOP =
  /[。；！？]+[")]?|;(?= |$|\p{Script=Han})|[.!?][")]?(?= +["([]?[A-Z\d]|$|(?<=\p{Script=Han}.)\p{Script=Han})/gu;

/** A longer sentence is read in pieces, since the rules look back and forth within one. */
const LONGEST = 1500;

/** The sentences of a folded paragraph. A semicolon ends one too. */
export function splitSentences(text: string, from: number): Range[] {
  const ranges: Range[] = [];
  let start = from;
  const close = (end: number): void => {
    while (text[start] === " ") start++;
    while (end - start > LONGEST) {
      const cut = start + (/^.*[，、 ]/s.exec(text.slice(start, start + LONGEST))?.[0].length ?? LONGEST);
      ranges.push({ start, end: cut });
      start = cut;
    }
    if (end > start) ranges.push({ start, end });
    start = end;
  };
  for (const { index, 0: stop } of allOf(STOP, text)) {
    const lead = text.slice(Math.max(start, index - 12), index);
    if (
      index < start ||
      (stop[0] === "." &&
        ((ABBREVIATION.test(lead) && !/(?:Party|Exhibit|Schedule) [A-Z]$/.test(lead)) || /^ *[\d.]+$/.test(lead)))
    )
      continue;
    close(index + stop.length);
  }
  close(text.length);
  return ranges;
}

const NOISE =
  / +(?=[\p{Script=Han}，。；、])|(?<=[\p{Script=Han}，。；、]) +|(?<= ) +|[【】]|_+|\[(?=[\d,.%]+\])|(?<=\[[\d,.%]{1,20})\]/gu;

export interface Flat {
  text: string;
  /** Where a part of `text` lies in the paragraph. */
  locate(range: Range): Range;
}

/** A sentence as the rules read it: without the spaces and brackets around values, and with one mark for each blank. */
export function flatten(folded: string, { start, end }: Range, blanks: readonly Range[]): Flat {
  const pieces: { at: number; from: number; to: number; isGap?: true }[] = [];
  let text = "";
  const keep = (from: number, to: number): void => {
    if (to <= from) return;
    pieces.push({ at: text.length, from, to });
    text += folded.slice(from, to);
  };
  const keepClean = (from: number, to: number): void => {
    let next = from;
    for (const { index, 0: noise } of allOf(NOISE, folded.slice(from, to))) {
      keep(next, from + index);
      next = from + index + noise.length;
    }
    keep(next, to);
  };
  let next = start;
  for (const blank of blanks) {
    keepClean(next, blank.start);
    pieces.push({ at: text.length, from: blank.start, to: blank.end, isGap: true });
    text += GAP;
    next = blank.end;
  }
  keepClean(next, end);
  const place = (at: number, after: 0 | 1): number => {
    const piece = pieces.findLast((each) => each.at <= at - after);
    if (!piece) return start;
    return piece.isGap && after ? piece.to : Math.min(piece.to, piece.from + at - piece.at);
  };
  return {
    text,
    locate: (range) => ({ start: place(range.start, range.start === range.end ? 1 : 0), end: place(range.end, 1) }),
  };
}
