import type { Draft } from "../reading/draft.js";
import { either, fold } from "../reading/fold.js";
import { splitSentences } from "../reading/sentences.js";
import { differences } from "./revision.js";
import { wordChanges, wordsOf } from "./words.js";

/** Whether an edit puts one side in the other's place. */

export function withoutSides({ mentions }: Draft, written: string): string {
  const text = fold(written);
  return mentions(text).reduceRight((left, { start, end }) => `${left.slice(0, start)} ${left.slice(end)}`, text);
}

/** Anywhere in the paragraph. */
export function swapsSides(draft: Draft, before: string, after: string): boolean {
  return differences(before, after).some(({ start, end, text }) => {
    const [had, has] = [before.slice(start, end + 1), text + before.slice(end, end + 1)].map((part) =>
      draft.mentions(fold(part)),
    );
    return had?.length === 1 && has?.length === 1 && had[0]?.side !== has[0]?.side && text.length < 12;
  });
}

const MUTUAL = either(/双方|各方|一方|对方|彼此/, /\b(?:either|each|both|neither|mutual)/);

/** Throughout a sentence that otherwise says much the same, which leaves it as one-sided as it was. */
export function turnsRound(draft: Draft, before: string, after: string): boolean {
  const [had, has] = [before, after]
    .map(fold)
    .map((text) => splitSentences(text, 0).map(({ start, end }) => text.slice(start, end))) as [string[], string[]];
  const isMirror = (was: string, now: string): boolean => {
    const [one, other] = [draft.mentions(was), draft.mentions(now)];
    if (one.length === 0 || one.length !== other.length || one.some(({ side }, at) => side === other[at]?.side))
      return false;
    const { gone, added } = wordChanges(withoutSides(draft, was), withoutSides(draft, now));
    return Math.max(gone.length, added.length) <= wordsOf(was).length / 4 && MUTUAL.test(was) === MUTUAL.test(now);
  };
  // A mirror beside a sentence that still binds the first side makes the term mutual.
  const sidesIn = (text: string): string =>
    draft
      .mentions(text)
      .map(({ side }) => side)
      .join();
  const fresh = has.filter((now) => !had.includes(now));
  return had.some(
    (was) =>
      !has.includes(was) &&
      fresh.some((now) => isMirror(was, now)) &&
      !fresh.some((now) => sidesIn(now) === sidesIn(was)),
  );
}
