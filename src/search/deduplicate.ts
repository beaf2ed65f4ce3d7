import type { Passage } from "./passages.js";
import { STOP_WORDS } from "./stop-words.js";
import { fold, pairsOf, wordsOf } from "./terms.js";

const ALIKE = 0.8;
/** With fewer words than this, a passage takes its meaning from its heading: "Twelve months." */
const SHORT = 15;
const NEGATION = /^(?:no|not|cannot|never|none|nor|without|unless|except|[不没沒无無未非勿否])$/;
const FIGURES = /(?:(?<![\p{L}\d])[-−])?\d+(?:\.\d+)*%?|[零一二两兩三四五六七八九十百千万萬亿億]+/gu;

interface Print {
  passage: Passage;
  length: number;
  /** Its words in order, with a space on each side of each. */
  sequence: string;
  words: Set<string>;
  pairs: Set<string>;
  /** Its figures and negations, in order. */
  claims: string[];
}

function printOf(passage: Passage): Print {
  const words = wordsOf(passage.text);
  const claims = [...(fold(passage.text).match(FIGURES) ?? []), ...words.filter((word) => NEGATION.test(word))];
  const pairs = new Set(words.length > 1 ? pairsOf(words, " ") : [passage.text]);
  return { passage, length: words.length, sequence: ` ${words.join(" ")} `, words: new Set(words), pairs, claims };
}

const addsWords = (one: Print, other: Print): boolean =>
  [...one.words].some((word) => !other.words.has(word) && !STOP_WORDS.has(word));

function repeats(one: Print, other: Print): boolean {
  const [a, b] = [one.passage, other.passage];
  if (a.id === b.id) return true;
  if (a.heading !== b.heading && (a.file === b.file || one.length < SHORT)) return false;
  if (one.claims.length !== other.claims.length || one.length < other.length * ALIKE)
    return (
      one.length >= SHORT &&
      other.sequence.includes(one.sequence) &&
      one.claims.every((claim) => other.claims.includes(claim))
    );
  if (one.claims.join() !== other.claims.join()) return false;
  const shared = [...one.pairs].filter((pair) => other.pairs.has(pair)).length;
  if (shared < ALIKE * Math.max(one.pairs.size, other.pairs.size)) return false;
  return !(addsWords(one, other) && addsWords(other, one));
}

/**
 * Drops a passage that is an excerpt of an earlier one, or differs from it only in spacing, punctuation, case or a few
 * added words. One with another figure, negation or word stays, since they may disagree. It compares every pair.
 */
export function deduplicate<Found extends Passage>(passages: readonly Found[]): Found[] {
  const kept: Print[] = [];
  return passages.filter((passage) => {
    const print = printOf(passage);
    if (kept.some((earlier) => repeats(print, earlier))) return false;
    kept.push(print);
    return true;
  });
}
