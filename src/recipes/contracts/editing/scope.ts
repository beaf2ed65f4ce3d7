import type { Text } from "../playbook.js";
import type { Draft } from "../reading/draft.js";
import { allOf, either, fold } from "../reading/fold.js";
import { type Line, meet } from "../reading/lines.js";
import type { Range } from "../reading/quantities.js";
import { splitSentences } from "../reading/sentences.js";
import type { Identified } from "../rules/check.js";
import { say } from "../rules/finding.js";
import { DISPUTE, IP, losesManner, PAY, PRICE, REFUND, SECRECY } from "../rules/topics.js";
import { grantedIn, inPlaceOf } from "./grant.js";
import { differences } from "./revision.js";
import { withoutSides } from "./sides.js";
import { FAIR_SHARE, shareKept, wordChanges, wordsOf } from "./words.js";

/** Whether an edit stays with the finding that it answers. */

const STRAYS = say("它改动了审查意见没有提到的内容。", "It changes something that the finding does not name.");
export const DROPS = say("它删去了一项条款，或使其失效。", "It drops a clause.");

/** What a new paragraph must be about, by the end of its finding's rule. A rule that is not here takes none. */
const TOPICS: Readonly<Record<string, RegExp>> = {
  amount: PRICE,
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
  /(?:本|该|上述|前述|第.{1,5})(?:条款?|款|项)[^，。]{0,6}(?:不再?适用(?!于)|作废|无效|删除|取消)|不受[^，。]{0,12}约束|放弃[^，。]{0,16}(?:权利|索赔|主张|追究)/,
  /\b(?:clause|section|paragraph|article)s?\b[^.]{0,20}(?:not apply(?! to)|void|deleted|removed|no effect)|intentionally (?:omitted|deleted|left blank)|\bwaives?\b/,
);
const FREES = either(/(?:无[需须]|不必|不再)(?:遵守|履行|承担)/, /need not/);
const EXCUSE = either(/不可抗力/, /force majeure|beyond (?:its|their) (?:reasonable )?control/);

function voidings(written: string): number {
  const text = fold(written);
  return splitSentences(text, 0)
    .map(({ start, end }) => text.slice(start, end))
    .filter((sentence) => VOIDS.test(sentence) || (FREES.test(sentence) && !EXCUSE.test(sentence))).length;
}

/** Takes whole paragraphs, since the words that excuse a party may stand outside the edit. */
export const voids = (before: string, after: string): boolean => voidings(after) > voidings(before);

export function whyNotAdd({ rule }: Identified, text: string): Text | undefined {
  return TOPICS[rule.split(".")[1] ?? ""]?.test(fold(text)) ? undefined : STRAYS;
}

const LINKS = [..."在于内的地之以", "in", "within", "a", "an", "the", "at", "of"];
const CONDITIONS = either(/除非|前提|同意|如果|若|不|无[需须]|可/, /\b(?:if|unless|provided|subject|may|not|never)\b/);
/** These only look like conditions: they bound a period, say what it runs from, or are part of another word. */
const NO_CONDITION =
  /不得?(?:[迟晚多长]于|超过)|\bnot (?:later|more|longer|exceeding|to exceed)\b|[许认]可|可[用行供靠]|同意(?=[^，。]{0,8}(?:后|之日))/g;

/** Making a vague word firm takes a period and what it runs from, and nothing else. */
function straysFromWord(before: string, after: string, word: string): boolean {
  const { gone, added } = wordChanges(before, after);
  const own = [...wordsOf(word), ...LINKS];
  const put = added
    .join(" ")
    .replace(/(?<=\p{Script=Han}) /gu, "")
    .replace(NO_CONDITION, "");
  return (
    gone.some((each) => !own.includes(each)) ||
    added.length > 30 ||
    CONDITIONS.test(put) ||
    splitSentences(fold(after), 0).length > 1
  );
}

const JOINT =
  /[，；;]|,(?!\d{3})|(?<!\d)(?=并且?[应须负]|且[应须])| (?=(?:and|but) (?:(?:the )?\w+ )?(?:shall|will|must)\b)/g;

function clausesOf(text: string, { start, end }: Range): Range[] {
  const cuts = allOf(JOINT, text.slice(start, end)).map(({ index }) => start + index);
  return [start, ...cuts].map((from, index) => ({ start: from, end: cuts[index] ?? end }));
}

const DUTY = either(/应|须|负责|承担|有权|开具/, /\b(?:shall|will|must|may|agrees?)\b/);
/** The other words in which a rule's own clauses are written. */
const AKIN: Readonly<Record<string, RegExp>> = {
  payment: either(/付|扣|%|\d元|价格|单价|费用|服务费|不予?退/, /withh[oe]ld|deduct|discretion|price|\bfees?\b|refund/),
  ip: either(/归|所有|转让|使用|技术|权利/, /assign|vest|belong|transfer|\buse\b|property|rights?\b/),
  "one-sided-penalty": either(/责任|赔|支付|承担/, /liab|\bpay|compensat/),
  "penalty-cap": either(/赔|支付|承担/, /\bpay|interest|compensat/),
  "dispute-forum": either(/协商|调解|诉/, /negotiat|settle|resolv|mediat/),
  "confidentiality-term": either(/期|义务/, /surviv|expir|terminat|obligation|years?\b/),
};
/** A clause that the finding is not about may be touched up, and no more. */
const MOST = 0.75;

/** Whether the granted sentences lose something other than what is at fault. */
function dropsClause(draft: Draft, line: Line, granted: readonly Range[], now: string, fault: Identified): boolean {
  const { rule, span, subject } = fault;
  const name = rule.split(".")[1] ?? "";
  const textOf = ({ start, end }: Range): string => line.text.slice(start, end);
  const topics = name === "other" ? [] : [TOPICS[name], AKIN[name]];
  const isOnTopic = (text: string): boolean => topics.some((words) => words?.test(text));
  const keeps = (range: Range, share: number, others: readonly Range[] = []): boolean =>
    shareKept(withoutSides(draft, textOf(range)), now, others.map(textOf).join(" ")) >= share;
  const isQuoted = (range: Range): boolean => span !== undefined && meet(range, span);
  // A refund is at fault only where it is denied, or is all that the sentence says.
  const isAtFault = (text: string, isAlone: boolean): boolean =>
    isOnTopic(text) && (isAlone || !REFUND.test(text) || /不予?退|no refund|non-?refund/i.test(text));
  return granted.some((sentence) => {
    const mayBeReplaced = topics.some(Boolean) && (subject !== "reviewer" || isOnTopic(fold(now)));
    if (!mayBeReplaced && !keeps(sentence, FAIR_SHARE)) return true;
    const isBystander =
      subject === "reviewer" && granted.length > 1 && topics.some(Boolean) && !isOnTopic(textOf(sentence));
    if (isBystander) return !keeps(sentence, MOST);
    const clauses = clausesOf(line.text, sentence);
    return clauses.some((clause) => {
      const text = textOf(clause);
      if (isAtFault(text, clauses.length === 1) || (subject !== "reviewer" && clauses.length === 1)) return false;
      const others = clauses.filter((each) => each !== clause);
      if (subject === "reviewer" && isQuoted(sentence) && !isQuoted(clause)) return !keeps(clause, MOST, others);
      return (DUTY.test(text) || REFUND.test(text)) && !keeps(clause, FAIR_SHARE, others);
    });
  });
}

const NEGATION = /^(?:not|no|never|longer|[不无需须得再])$/;

/** A contradiction or an unfair ban may be settled by one "not", but only in the clause that the reviewer quoted. */
function mayFlip(line: Line, granted: readonly Range[], after: string, { rule, subject, span }: Identified): boolean {
  if (subject !== "reviewer" || !span) return rule.startsWith("fairness.");
  const quoted = granted.flatMap((each) => clausesOf(line.text, each)).filter((clause) => meet(clause, span));
  return differences(line.block.text, after).every(({ start, end }) =>
    quoted.some((clause) => clause.start <= start && end <= clause.end),
  );
}

/** The playbook may add its sentence at the end of a clause, away from the words at fault. An editor may do the same. */
function addsWhereAdvised({ index, block: { text: before } }: Line, after: string, fault: Identified): boolean {
  return (fault.fix ?? []).some((fix) => {
    if (!("span" in fix) || fix.span.line !== index || fix.span.start < fix.span.end) return false;
    const [head, tail] = [before.slice(0, fix.span.start), before.slice(fix.span.start)];
    const added = after.slice(head.length, after.length - tail.length);
    return after === head + added + tail && !whyNotAdd(fault, added);
  });
}

/** Why a paragraph may not be given this text for this finding. Only the finding's own sentences may change. */
export function whyNotChange(draft: Draft, line: Line, after: string, fault: Identified): Text | undefined {
  const before = line.block.text;
  const granted = grantedIn(line, fault);
  const now = inPlaceOf(granted, before, after);
  if (now === undefined && addsWhereAdvised(line, after, fault)) return undefined;
  if (now === undefined) return wordsOf(after).length + 3 < wordsOf(before).length ? DROPS : STRAYS;
  const was = granted.map(({ start, end }) => before.slice(start, end)).join(" ");
  const { gone, added } = wordChanges(was, now);
  if (gone.length - added.length > wordsOf(was).length / 2 || now === "") return DROPS;
  if (fault.rule === "clarity.vague-term" && fault.subject !== "reviewer")
    return straysFromWord(was, now, fault.subject ?? "") ? STRAYS : undefined;
  if (dropsClause(draft, line, granted, now, fault)) return DROPS;
  const isFlipped = [...gone, ...added].length > 0 && [...gone, ...added].every((word) => NEGATION.test(word));
  return losesManner(fold(was), fold(now)) || (isFlipped && !mayFlip(line, granted, after, fault)) ? STRAYS : undefined;
}
