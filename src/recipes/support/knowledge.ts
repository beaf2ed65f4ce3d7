import type { Language } from "../../index.js";
import { citationsIn, type Hit, type Passage, search } from "../../search.js";
import { languageOf } from "./signs.js";
import type { CitedPassage, Draft, Referral } from "./ticket.js";
import { REPLIES } from "./words.js";

/** With no model to judge a passage, it must hold most of the question. */
const QUOTABLE = 0.6;
const RELATED = 0.4;
const MAX_QUESTIONS = 3;
const MAX_PASSAGES = 6;

export interface Retrieved {
  passages: Passage[];
}

const distinct = (hits: readonly Passage[]): Passage[] => [
  ...new Map(hits.map(({ id, file, heading, place, text }) => [id, { id, file, heading, place, text }])).values(),
];

function passageFor(all: readonly Passage[], question: string, language: Language): Passage | undefined {
  const best = (words: string): Hit | undefined =>
    search(all, words, { minCoverage: RELATED, limit: 20 }).find(({ text }) => languageOf(text) === language);
  const hit = best(question);
  if (!hit || hit.coverage >= QUOTABLE) return hit;
  // A story before the question dilutes it. The last clause alone is too little to go by, unless the two agree.
  const last = best(question.split(/[,;]/).at(-1) ?? "");
  return last?.id === hit.id && last.coverage === 1 ? hit : undefined;
}

/** A passage in the ticket's language for each of its questions. Half an answer would close the ticket on the rest. */
export function passagesToQuote(
  all: readonly Passage[],
  questions: readonly string[],
  language: Language,
): Retrieved | Referral {
  if (questions.length > MAX_QUESTIONS) return { why: "unclear" };
  const best = questions.flatMap((question) => passageFor(all, question, language) ?? []);
  return best.length === questions.length ? { passages: distinct(best) } : { why: "no_answer" };
}

/** The passages that a model may answer from: the best for each query, then the second best, and so on. */
export function passagesToRead(all: readonly Passage[], queries: readonly string[]): Retrieved | Referral {
  const ranked = queries
    .slice(0, 12)
    .flatMap((query) => search(all, query, { limit: 4 }).map((hit, rank) => ({ hit, rank })))
    .sort((a, b) => a.rank - b.rank);
  const passages = distinct(ranked.map(({ hit }) => hit)).slice(0, MAX_PASSAGES);
  return passages.length > 0 ? { passages } : { why: "no_answer" };
}

/** Puts other text in place of each citation. */
export function recite(answer: string, replace: (ids: string[], written: string) => string): string {
  return citationsIn(answer).reduceRight(
    (text, { ids, start, end }) => text.slice(0, start) + replace(ids, text.slice(start, end)) + text.slice(end),
    answer,
  );
}

/** A page's own `[2]` would be read as one of the reply's sources. */
const withoutFootnotes = (text: string): string =>
  recite(text, (ids, written) => (ids.every((id) => /^\d+$/.test(id)) ? `(${ids.join(", ")})` : written));

/** Puts the list of sources under a text whose `[1]`, `[2]` mean these passages. */
export function withSources(text: string, cited: readonly Passage[], language: Language, by: Draft["by"]): Draft {
  const citations = cited.map(
    ({ file, heading, text }, index): CitedPassage => ({ number: index + 1, file, heading, text }),
  );
  const listed = citations.map(({ number, file, heading }) => `[${number}] ${heading ? `${heading} (${file})` : file}`);
  return { message: [text, "", REPLIES[language].sources, ...listed].join("\n"), by, citations };
}

/** The reply with no model: the passages word for word, and a line that says so. */
export function quote(passages: readonly Passage[], language: Language): Draft {
  const quoted = passages.map(({ text }, index) => `“${withoutFootnotes(text)}” [${index + 1}]`).join("\n\n");
  return withSources(REPLIES[language].quoted(quoted), passages, language, "rules");
}
