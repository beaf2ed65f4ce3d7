import { baseOf } from "./irregular.js";
import { STOP_WORDS } from "./stop-words.js";

/** Scripts that put no space between words. They are indexed by character and by pair, so no dictionary has to know a word. */
const DENSE = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー`;
const RUNS = new RegExp(String.raw`([${DENSE}]+)|(?:(?![${DENSE}])[\p{L}\p{N}\p{M}])+`, "gu");
const DENSE_CHARACTERS = new RegExp(`[${DENSE}]`, "gu");
const GAP_IN_CHINESE = /(?<=\p{sc=Han})\n(?=\p{sc=Han})/gu;
const MAX_QUESTION = 20_000;
const MAX_UNITS = 256;

let segmenter: Intl.Segmenter | undefined;

/** One spelling for full-width forms, ligatures, case, invisible characters, `1,000` and `user's`. */
export const fold = (text: string): string =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Cf}/gu, "")
    .replace(GAP_IN_CHINESE, "")
    .replace(/(?<=\d),(?=\d{3}(?!\d))/g, "")
    .replace(/\b(?:can|won|shan)['’]t\b|n['’]t\b/g, " not")
    .replace(/(?<=\p{L})['’](?:s|re|ve|ll|d|m)\b/gu, "");

/** About how much a text says, in Latin letters: a Chinese character counts as three. */
export const sizeOf = (text: string): number => text.length + 2 * (text.match(DENSE_CHARACTERS)?.length ?? 0);

export const pairsOf = (parts: readonly string[], glue = ""): string[] =>
  parts.slice(1).map((part, index) => `${parts[index]}${glue}${part}`);

/** The words of a text in order, where each Chinese character is a word. */
export const wordsOf = (text: string): string[] =>
  [...fold(text).matchAll(RUNS)].flatMap(([run, dense]) => (dense ? [...run] : [run]));

/** What the index holds of a text. SQLite then reduces English words to their stems. */
export const termsOf = (text: string): string =>
  [...fold(text).matchAll(RUNS)]
    .map(([run, dense]) => (dense ? [...run, ...pairsOf([...run])].join(" ") : baseOf(run)))
    .join(" ");

/** A part of a question. A passage covers it by holding any of its terms. */
export interface Unit {
  terms: string[];
  weight: number;
}

function segmentsOf(run: string): string[] {
  segmenter ??= new Intl.Segmenter("zh", { granularity: "word" });
  return [...segmenter.segment(run)].map(({ segment }) => segment);
}

/** The stretches of a Chinese run that lie between its stop words. */
function stretchesOf(run: string): string[] {
  const words = segmentsOf(run).map((word) => (STOP_WORDS.has(word) ? " " : word));
  return words.join("").split(" ").filter(Boolean);
}

/** A character is half a word, and is covered by a pair with either neighbour. */
function denseUnits(stretch: string): Unit[] {
  const characters = [...stretch];
  if (characters.length === 1) return [{ terms: characters, weight: 0.3 }];
  const pairs = pairsOf(characters);
  return characters.map((_, index) => ({ terms: pairs.slice(Math.max(0, index - 1), index + 1), weight: 0.5 }));
}

function runsOf(question: string): RegExpExecArray[] {
  const folded = fold(question.slice(0, MAX_QUESTION));
  return [...folded.replace(/\bhow (?:far|long|often|soon|old|big|fast|well)\b/g, "").matchAll(RUNS)];
}

/** What a question is about. It has no units if it is all stop words. */
export function unitsOf(question: string): Unit[] {
  const units: Unit[] = [];
  const seen = new Set<string>();
  // "IT" and "US" are no stop words, unless the whole question is in capitals.
  const capitals = /\p{Ll}|\p{sc=Han}/u.test(question) ? question.normalize("NFKC").match(/\b(?:IT|US|WHO)\b/g) : null;
  for (const [run, dense] of runsOf(question)) {
    if (!dense && STOP_WORDS.has(run) && !capitals?.includes(run.toUpperCase())) continue;
    for (const part of dense ? stretchesOf(run) : [baseOf(run)]) {
      if (seen.has(part)) continue;
      seen.add(part);
      units.push(...(dense ? denseUnits(part) : [{ terms: [part], weight: part.length === 1 ? 0.5 : 1 }]));
    }
  }
  return units.slice(0, MAX_UNITS);
}

/** The words of a stretch. The segmenter leaves a word that it does not know as single characters, which are joined again. */
function wordsIn(stretch: string): string[] {
  const words = segmentsOf(stretch).map((word) => ([...word].length > 1 ? ` ${word} ` : word));
  return words.join("").split(" ");
}

/** The words that a question is about, each once, for a service that matches one word at a time. */
export function keywordsOf(question: string): string[] {
  const words = runsOf(question).flatMap(([run, dense]) => (dense ? stretchesOf(run).flatMap(wordsIn) : [run]));
  return [...new Set(words)].filter((word) => [...word].length > 1 && !STOP_WORDS.has(word));
}
