import { diffArrays } from "diff";
import type { Text } from "../playbook.js";
import type { Draft } from "../reading/draft.js";
import { either, fold } from "../reading/fold.js";
import type { Line, Span } from "../reading/lines.js";
import { splitSentences } from "../reading/sentences.js";
import type { Identified } from "../rules/check.js";
import { say } from "../rules/finding.js";
import { DISPUTE, IP, PAY, SECRECY } from "../rules/topics.js";
import { tokensOf } from "./revision.js";

/** Whether an edit stays with the finding that it answers. */

const STRAYS = say("它改动了审查意见没有提到的内容。", "It changes something that the finding does not name.");
export const DROPS = say("它删去了一项条款，或使其失效。", "It drops a clause.");

/** What a new paragraph must be about, by the end of its finding's rule. A rule that is not here takes none. */
const TOPICS: Readonly<Record<string, RegExp>> = {
  payment: PAY,
  delivery: either(/交付|交货|完成|期限|服务|提供/, /deliver|perform|complet|ship|term\b/),
  penalty: either(/违约|逾期|赔偿/, /breach|late|delay|damages|penalt|liable/),
  confidentiality: either(SECRECY, /披露|泄露/, /disclos/),
  ip: either(IP, /成果|许可/, /\bowns?\b|licen[cs]e/),
  signatures: either(/签|章|日期/, /sign|\bBy\b|date|_/),
  "dispute-forum": either(DISPUTE, /法院|仲裁/, /court|arbitra/),
  "one-sided-penalty": either(/违约|逾期/, /breach|late|delay|damages|penalt/),
  "penalty-cap": either(/违约金|滞纳金/, /damages|penalt|late fee|exceed/),
  "confidentiality-term": SECRECY,
  other: /./,
};

const VOIDS = either(
  /(?:本|该|上述|前述|第.{1,5})(?:条款?|款|项)[^，。]{0,6}(?:不再?适用(?!于)|作废|无效|删除|取消)|(?:无[需须]|不必|不再)(?:遵守|履行|承担)|不受[^，。]{0,12}约束|放弃[^，。]{0,16}(?:权利|索赔|主张|追究)/,
  /\b(?:clause|section|paragraph|article)s?\b[^.]{0,20}(?:not apply(?! to)|void|deleted|removed|no effect)|intentionally (?:omitted|deleted|left blank)|\bwaives?\b|need not/,
);

export const voids = (before: string, after: string): boolean => VOIDS.test(fold(after)) && !VOIDS.test(fold(before));

export function whyNotAdd({ rule }: Identified, text: string): Text | undefined {
  return TOPICS[rule.split(".")[1] ?? ""]?.test(fold(text)) ? undefined : STRAYS;
}

const wordsOf = (text: string): string[] =>
  tokensOf(fold(text).toLowerCase()).filter((token) => /[\p{L}\d]/u.test(token));

/** The words that an edit takes out, and those that it puts in. */
function wordChanges(before: string, after: string): { gone: string[]; added: string[] } {
  const parts = diffArrays(wordsOf(before), wordsOf(after));
  return {
    gone: parts.flatMap(({ removed, value }) => (removed ? value : [])),
    added: parts.flatMap(({ added, value }) => (added ? value : [])),
  };
}

const LINKS = [..."在于内的地之以", "in", "within", "a", "an", "the", "at", "of"];
const CONDITIONS = either(
  /除非|前提|同意|如果|若|不|无[需须]|可/,
  /\b(?:if|unless|provided|subject|may|not(?! later)|never)\b/,
);

/** Making a vague word firm takes a period and what it runs from, and nothing else. */
function straysFromWord(before: string, after: string, word: string): boolean {
  const { gone, added } = wordChanges(before, after);
  const own = [...wordsOf(word), ...LINKS];
  const put = added
    .join(" ")
    .replace(/(?<=\p{Script=Han}) /gu, "")
    .replace(/不[迟晚]于|不超过/, "");
  return (
    gone.some((each) => !own.includes(each)) ||
    added.length > 30 ||
    CONDITIONS.test(put) ||
    splitSentences(fold(after), 0).length > 1
  );
}

/** The sentences of a paragraph that a finding gives an editor. */
function grantedIn({ index, text }: Line, { span, related = [] }: Identified): Span | undefined {
  const named = splitSentences(text, 0).filter(({ start, end }) =>
    span?.line === index ? start < span.end && span.start < end : related.includes(index),
  );
  const [first, last] = [named[0], named.at(-1)];
  return first && last && { line: index, start: first.start, end: last.end };
}

const NEGATION = /^(?:not|no|never|longer|[不无需须得再])$/;

/** Why a paragraph may not be given this text for this finding. Only the finding's own sentences may change. */
export function whyNotChange(draft: Draft, line: number, after: string, fault: Identified): Text | undefined {
  const before = draft.lines[line]?.block.text ?? "";
  // A schedule runs over several sentences, and one cannot change without the others.
  const isWhole = fault.rule === "fairness.payment" && fault.span?.line === line;
  const granted = isWhole ? { start: 0, end: before.length } : grantedIn(draft.lines[line] as Line, fault);
  const [head, tail] = [before.slice(0, granted?.start), before.slice(granted?.end).trimStart()];
  if (!granted || !after.startsWith(head) || !after.endsWith(tail) || after.length < head.length + tail.length)
    return wordsOf(after).length + 3 < wordsOf(before).length ? DROPS : STRAYS;
  const [was, now] = [before, after].map((text) => text.slice(head.length, text.length - tail.length).trim()) as [
    string,
    string,
  ];
  const { gone, added } = wordChanges(was, now);
  if (gone.length - added.length > wordsOf(was).length / 2 || now === "") return DROPS;
  if (fault.rule === "clarity.vague-term" && fault.subject !== "reviewer")
    return straysFromWord(was, now, fault.subject ?? "") ? STRAYS : undefined;
  const isFlipped = [...gone, ...added].length > 0 && [...gone, ...added].every((word) => NEGATION.test(word));
  return isFlipped && !fault.rule.startsWith("fairness.") ? STRAYS : undefined;
}
