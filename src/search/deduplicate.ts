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
  words: Set<string>;
  pairs: Set<string>;
  /** Its figures and negations, in order. */
  claims: string;
}

function printOf(passage: Passage): Print {
  const words = wordsOf(passage.text);
  const claims = [...(fold(passage.text).match(FIGURES) ?? []), ...words.filter((word) => NEGATION.test(word))];
  const pairs = new Set(words.length > 1 ? pairsOf(words, " ") : [passage.text]);
  return { passage, length: words.length, words: new Set(words), pairs, claims: claims.join(" ") };
}

const addsWords = (one: Print, other: Print): boolean =>
  [...one.words].some((word) => !other.words.has(word) && !STOP_WORDS.has(word));

function areAlike(one: Print, other: Print): boolean {
  if (one.claims !== other.claims) return false;
  const [a, b] = [one.passage, other.passage];
  if (a.heading !== b.heading && (a.file === b.file || one.length < SHORT)) return false;
  const shared = [...one.pairs].filter((pair) => other.pairs.has(pair)).length;
  if (shared < ALIKE * Math.max(one.pairs.size, other.pairs.size)) return false;
  return !(addsWords(one, other) && addsWords(other, one));
}

/**
 * Keeps the first of passages that differ only in spacing, punctuation, case or a few added words. Those that differ in
 * a figure, a negation or a replaced word are all kept, since they may disagree. It compares every pair: give it hits.
 */
export function deduplicate<Found extends Passage>(passages: readonly Found[]): Found[] {
  const kept: Print[] = [];
  return passages.filter((passage) => {
    const print = printOf(passage);
    if (kept.some((earlier) => earlier.passage.id === passage.id || areAlike(earlier, print))) return false;
    kept.push(print);
    return true;
  });
}
