import type { Text } from "../playbook.js";
import { type Draft, quoteOf, sentencesOf } from "../reading/draft.js";
import { clip, either, isChinese } from "../reading/fold.js";
import { meet, type Span } from "../reading/lines.js";
import type { Identified } from "../rules/check.js";
import { type Fix, type Query, say } from "../rules/finding.js";
import { FAIR_SHARE, shareKept, wordsOf } from "./words.js";

const NO_SENTENCE = say(
  "这不是完整的句子，而答复将取代整句。请写出修改后的整句。",
  "That is not a sentence, and the answer takes the place of one. Write out the whole sentence as it should read.",
);
const VERB = either(
  /应|须|不得|有权|可以?[向在于按]|负责|承担|支付|付清|交付|[为是归由按]./,
  /\b(?:shall|will|must|may(?! \d)|is|are|has|have|means|pays?|owns?|keeps?|agrees?|applies|bears?)\b/,
);
const LEAST_WORDS = 4;

/** `old` is what it replaces. A fact goes into a sentence, so one that supplies a fact is not much shorter. */
function isSentence(answer: string, old: string, isFact: boolean): boolean {
  const [size, oldSize] = [wordsOf(answer).length, wordsOf(old).length];
  // A figure in a cell is no sentence either.
  if (old !== "" && oldSize < LEAST_WORDS) return true;
  const isAsLong = size >= oldSize / 2;
  if (old !== "" && isAsLong && shareKept(old, answer) >= FAIR_SHARE) return true;
  const least = isChinese(answer) ? 2 * LEAST_WORDS : LEAST_WORDS;
  return VERB.test(answer) && size >= Math.min(least, oldSize || least) && (isAsLong || !isFact);
}

function sentencesAround({ lines }: Draft, span: Span): Span {
  const line = lines[span.line];
  const around = [span, ...(line ? sentencesOf(line) : []).flatMap((each) => (meet(each.span, span) ? each.span : []))];
  return {
    ...span,
    start: Math.min(...around.map(({ start }) => start)),
    end: Math.max(...around.map(({ end }) => end)),
  };
}

/** An error that no editor settled goes to a person, who may word it. */
export function wordingQuery(draft: Draft, { id: name, span: at, message, fact, fix = [] }: Identified): Query[] {
  const id = `wording_${name.slice(-6)}`;
  if (!at) {
    const text = say(`${message.zh}请写出要增加的完整条款。`, `${message.en} Write out the whole clause to add.`);
    return fix.slice(0, 1).map((place) => ({
      id,
      text,
      apply: (answer) => (isSentence(answer, "", false) ? [{ ...place, text: answer }] : NO_SENTENCE),
    }));
  }
  const span = sentencesAround(draft, at);
  const old = quoteOf(draft, span);
  const text = say(
    `${message.zh}请写出修改后的整句，以替换：“${clip(old, 600)}”`,
    `${message.en} Write out the whole sentence as it should read, in place of: "${clip(old, 600)}"`,
  );
  const apply = (answer: string): Fix[] | Text => {
    if (!isSentence(answer, old, fact === true)) return NO_SENTENCE;
    const stop = /[。；;.!?！？]["”)）]?$/.test(answer) ? "" : (/[。；;.]$/.exec(old)?.[0] ?? "");
    return [{ span, text: answer + stop }];
  };
  return [{ id, text, apply }];
}
