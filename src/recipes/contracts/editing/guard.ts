import { diffArrays } from "diff";
import type { Text } from "../playbook.js";
import { quoteOf } from "../reading/draft.js";
import { fold } from "../reading/fold.js";
import type { Line, Span } from "../reading/lines.js";
import { splitSentences } from "../reading/sentences.js";
import type { Identified } from "../rules/check.js";
import { type Fix, say } from "../rules/finding.js";
import { penaltiesOf } from "../rules/penalties.js";
import { type Fact, factsIn } from "./facts.js";
import { differences, type Revision, tokensOf } from "./revision.js";
import type { Amendment, Working } from "./working.js";

/** What a model's edit must respect, besides the facts. */
export interface Bounds {
  /** The side that we act for. */
  side: number | undefined;
  /** Findings that are waived, or in our favour. Their words stay. */
  kept: readonly Identified[];
}

const KINDS: Readonly<Record<Fact["kind"], Text>> = {
  sum: say("金额", "an amount"),
  share: say("比例", "a percentage"),
  date: say("日期", "a date"),
  number: say("数字", "a number"),
  name: say("名称", "a name"),
  tax: say("计价条件", "a condition of the price"),
  blank: say("空白处", "a blank"),
};
const GIVES_AWAY =
  /\b(?:completeness|clarity|fairness|compliance)\.[a-z]|playbook|house (?:policy|limit|standard)|fallback|internal (?:policy|limit)|内部(?:上限|标准|政策)|底线|审查(?:标准|规则)/i;
const VOIDS =
  /(?:本|该|上述|前述|第.{1,5})(?:条款?|款|项)[^，。]{0,6}(?:不适用|不再适用|作废|无效|删除|取消)|(?:this|that|foregoing) (?:clause|section|paragraph)[^.]{0,20}(?:not apply|void|deleted|no effect)|intentionally (?:omitted|deleted|left blank)/i;

function without(facts: readonly Fact[], others: readonly Fact[]): Fact | undefined {
  const left = others.map(({ kind, value }) => `${kind} ${value}`);
  return facts.find(({ kind, value }) => {
    const at = left.indexOf(`${kind} ${value}`);
    return at < 0 || left.splice(at, 1).length === 0;
  });
}

function changedFact(
  working: Working,
  line: Line | undefined,
  before: string,
  after: string,
  rule: string,
): Text | undefined {
  const { draft } = working;
  // Rebalancing a schedule moves its shares, and the rules then check that they still add up.
  const counts = ({ kind }: Fact): boolean => !(kind === "share" && /\.payment$/.test(rule));
  const [had, has] = [factsIn(draft, line, before).filter(counts), factsIn(draft, line, after).filter(counts)];
  const isPartyName = ({ kind, value }: Fact): boolean =>
    kind === "name" && draft.sides.some(({ name }) => name && fold(name) === value);
  const lost = without(had, has);
  const made = without(
    has.filter((fact) => !isPartyName(fact) && !(fact.kind === "blank" && rule === "completeness.signatures")),
    had,
  );
  const fact = lost ?? made;
  if (!fact) return undefined;
  const { zh, en } = KINDS[fact.kind];
  return lost
    ? say(
        `它改动了${zh}“${fact.written}”。事实只能由人来改。`,
        `It changes ${en}, "${fact.written}". Only a person may change a fact.`,
      )
    : say(
        `它写入了原文没有的${zh}“${fact.written}”。事实只能由人提供。`,
        `It brings in ${en}, "${fact.written}", which only a person may supply.`,
      );
}

const wordsOf = (text: string): string[] =>
  tokensOf(fold(text).toLowerCase()).filter((token) => /[\p{L}\d]/u.test(token));

/** The words that a finding quotes may be reworded, though not cut by half. Every other sentence must stay much as it is. */
function dropsClause(before: string, after: string, quote: string): boolean {
  const sentences = splitSentences(fold(before), 0).map(({ start, end }) => before.slice(start, end).trim());
  const [had, has] = [sentences.flatMap(wordsOf), wordsOf(after)];
  const isKept = diffArrays(had, has).flatMap(({ value, added, removed }) => (added ? [] : value.map(() => !removed)));
  let named = 0;
  for (const sentence of sentences) {
    const words = isKept.splice(0, wordsOf(sentence).length);
    if (quote !== "" && (quote.includes(sentence) || sentence.includes(quote))) named += words.length;
    else if (words.filter(Boolean).length < words.length * 0.8) return true;
  }
  return had.length - has.length > named / 2;
}

function swapsSides({ draft }: Working, before: string, after: string): boolean {
  return differences(before, after).some(({ start, end, text }) => {
    const [had, has] = [before.slice(start, end + 1), text + before.slice(end, end + 1)].map((part) =>
      draft.mentions(fold(part)),
    );
    return had?.length === 1 && has?.length === 1 && had[0]?.side !== has[0]?.side && text.length < 12;
  });
}

const touches = (edit: Span, kept: Span): boolean =>
  edit.line === kept.line && edit.start < kept.end && kept.start < Math.max(edit.end, edit.start + 1);

function whyNotReplace(
  working: Working,
  span: Span,
  text: string,
  fault: Identified,
  { side, kept }: Bounds,
): Text | undefined {
  const { draft } = working;
  const line = draft.lines[span.line] as Line;
  const before = line.block.text;
  const after = before.slice(0, span.start) + text + before.slice(span.end);
  const parts = differences(before, after).map((part) => ({ line: span.line, ...part }));
  if (
    !fault.span
      ? parts.some(({ start, end }) => end > start)
      : ![fault.span.line, ...(fault.related ?? [])].includes(span.line)
  )
    return say("它改动了审查意见没有提到的文字。", "It changes words that the finding does not name.");
  const names = draft.sides.flatMap(({ places }) => places);
  if (
    parts.some((part) =>
      names.some((name) => part.line === name.line && part.start <= name.end && name.start <= part.end),
    ) ||
    swapsSides(working, before, after)
  )
    return say("它改动了当事人。", "It changes who a party is, or which party is bound.");
  const ours =
    side === undefined ? [] : penaltiesOf(draft).filter(({ payer }) => typeof payer === "number" && payer !== side);
  const fixed = [
    ...kept.flatMap((each) => (each.span && !(fault.span && touches(fault.span, each.span)) ? [each.span] : [])),
    ...ours.map((each) => each.sentence.locate(each)),
  ];
  if (parts.some((part) => fixed.some((each) => touches(part, each))))
    return say("它改动了对我方有利或已获豁免的条款。", "It changes a term that is in our favour, or was waived.");
  if (dropsClause(before, after, fault.quote)) return say("它删去了一项条款。", "It drops a clause.");
  return changedFact(working, line, before, after, fault.rule);
}

/** Why a model's fix may not be made, going by its own words. */
export function whyNot(working: Working, fix: Fix, fault: Identified, bounds: Bounds): Text | undefined {
  const was = "span" in fix ? quoteOf(working.draft, fix.span) : "";
  const text = "title" in fix ? `${fix.title}\n${fix.text}` : fix.text;
  if (GIVES_AWAY.test(text) && !GIVES_AWAY.test(was))
    return say("它把内部标准写进了合同。", "It writes the house standard into the contract.");
  if (VOIDS.test(fold(text)) && !VOIDS.test(fold(was))) return say("它使一项条款失效。", "It drops a clause.");
  if ("span" in fix) return whyNotReplace(working, fix.span, fix.text, fault, bounds);
  const isNaming = working.draft
    .mentions(fold(text))
    .some(({ end }) => /^(?:\([^()]*\))? ?: *(?![_ ]|$)/.test(fold(text).slice(end)));
  if (isNaming || /^[\p{Script=Han}]{1,4}[方人] ?[:：]|^[A-Z]\w+: [A-Z]/u.test(fix.text))
    return say("它写入了一方当事人。", "It brings in a party.");
  return changedFact(working, undefined, "", text, fault.rule);
}

/** Why a revised draft is worse than the last, going by the whole: an element is gone, or a term of ours is weakened. */
function harmIn(working: Working, revision: Revision, { kept }: Bounds): Text | undefined {
  const next = working.with(revision);
  const isBroken = ({ rule, subject }: Identified): boolean =>
    subject === "missing" || rule === "completeness.amount-mismatch" || rule === "completeness.parties";
  const count = ({ faults }: Working, rule: string): number =>
    faults.filter((fault) => fault.rule === rule && isBroken(fault)).length;
  const broken = next.faults.find((fault) => isBroken(fault) && count(next, fault.rule) > count(working, fault.rule));
  if (broken) return say(`改动之后：${broken.message.zh}`, `After it: ${broken.message.en}`);
  const favouring = ({ faults }: Working, { rule, favours }: Identified): number =>
    faults.filter((fault) => fault.rule === rule && fault.favours === favours).length;
  const isWeakened = kept.some(
    (fault) =>
      fault.favours !== undefined &&
      favouring(next, fault) <
        kept.filter(({ rule, favours }) => rule === fault.rule && favours === fault.favours).length &&
      working.faults.some(({ id }) => id === fault.id),
  );
  return isWeakened ? say("它削弱了对我方有利的条款。", "It weakens a term that is in our favour.") : undefined;
}

/** Parts amendments that each look sound into those that leave the whole sound too, and the rest with their cause. */
export function sift(
  working: Working,
  amendments: readonly Amendment[],
  bounds: Bounds,
): { sound: Amendment[]; harmful: [Amendment, Text][] } {
  const harmOf = (some: readonly Amendment[]): Text | undefined =>
    some.length === 0 ? undefined : harmIn(working, working.amend(some).revision, bounds);
  const result = { sound: [] as Amendment[], harmful: [] as [Amendment, Text][] };
  const halve = (some: readonly Amendment[]): void => {
    const harm = harmOf([...result.sound, ...some]);
    if (!harm) result.sound.push(...some);
    else if (some.length === 1) result.harmful.push([some[0] as Amendment, harm]);
    else for (const half of [some.slice(0, some.length >> 1), some.slice(some.length >> 1)]) halve(half);
  };
  halve(amendments);
  return result;
}
