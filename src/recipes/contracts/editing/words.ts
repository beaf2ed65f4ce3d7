import { diffArrays } from "diff";
import { fold } from "../reading/fold.js";
import { tokensOf } from "./revision.js";

/** How much of one wording is in another. A Chinese character counts as a word. */

export const wordsOf = (text: string): string[] =>
  tokensOf(fold(text).toLowerCase()).filter((token) => /[\p{L}\d]/u.test(token));

/** The words that an edit takes out, and those that it puts in. */
export function wordChanges(before: string, after: string): { gone: string[]; added: string[] } {
  const parts = diffArrays(wordsOf(before), wordsOf(after));
  return {
    gone: parts.flatMap(({ removed, value }) => (removed ? value : [])),
    added: parts.flatMap(({ added, value }) => (added ? value : [])),
  };
}

/** Any two sentences of a contract have these in common. */
const FILLER =
  /^(?:s|an?|the|this|that|its?|of|to|in|on|at|by|for|with|and|or|but|any|all|is|are|be|shall|will|must|may|not|party|parties|agreement|contract|[甲乙双方应当须的地在于对向将及和或并且本合同])$/;
const stemOf = (word: string): string => word.replace(/(?<=[a-z]{3})(?:ing|e?[sd]|e)$/, "").slice(0, 6);

/** The share of a text's telling words that another has too, in any order. Those that stand `elsewhere` tell nothing. */
export function shareKept(before: string, after: string, elsewhere = ""): number {
  const common = new Set(wordsOf(elsewhere));
  const had = wordsOf(before).filter((word) => !FILLER.test(word) && !common.has(word));
  const has = new Set(wordsOf(after).map(stemOf));
  return had.length === 0 ? 1 : had.filter((word) => has.has(stemOf(word))).length / had.length;
}

/** Below this share a sentence has been replaced, and not reworded. */
export const FAIR_SHARE = 0.4;
