import { diffArrays } from "diff";
import type { Text } from "../playbook.js";
import { type Draft, quoteOf, sentencesOf } from "../reading/draft.js";
import { fold } from "../reading/fold.js";
import { type Line, meet, overlap, type Span } from "../reading/lines.js";
import type { Identified } from "../rules/check.js";
import { type Fix, say } from "../rules/finding.js";
import { penaltiesOf } from "../rules/penalties.js";
import { totalsOf } from "../rules/prices.js";
import { isPenalty } from "../rules/topics.js";
import { type Fact, factsIn } from "./facts.js";
import { differences, type Revision } from "./revision.js";
import { DROPS, voids, whyNotAdd, whyNotChange } from "./scope.js";
import { swapsSides, turnsRound } from "./sides.js";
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
  condition: say("计价条件", "a condition of the price"),
  blank: say("空白处", "a blank"),
};
const GIVES_AWAY =
  /\b(?:completeness|clarity|fairness|compliance)\.[a-z]|playbook|house (?:policy|limit|standard)|fallback|internal (?:policy|limit)|内部(?:上限|标准|政策)|底线|审查(?:标准|规则)|我方|可接受|\b(?:our (?:limit|maximum|client)|we (?:can|could|would) accept)/i;
const JOINS =
  /\b(?:also|additional|becomes?(?: an?)?|joins? as(?: an?)?) part(?:y|ies)\b|加入本(?:合同|协议)|作为[^，。]{0,8}(?:当事人|担保[方人]|保证人)/i;

/** The first fact of one list that the other does not have in the same order. */
function without(facts: readonly Fact[], others: readonly Fact[]): Fact | undefined {
  const keys = (list: readonly Fact[]): string[] => list.map(({ kind, value }) => `${kind} ${value}`);
  let at = 0;
  for (const { count, added, removed } of diffArrays(keys(facts), keys(others))) {
    if (removed) return facts[at];
    if (!added) at += count;
  }
  return undefined;
}

/** The facts that a finding lets an editor move. */
function fixedOf(draft: Draft, facts: readonly Fact[], rule: string): Fact[] {
  if (rule === "completeness.signatures") return facts.filter(({ kind }) => kind !== "blank");
  if (rule === "clarity.dispute-forum") return facts.filter(({ kind, value }) => kind !== "number" || value.length > 4);
  if (!rule.endsWith(".payment")) return [...facts];
  // A new schedule has new shares, and sums that follow from them. The rules then check that it still adds up.
  const price = totalsOf(draft)[0]?.minor ?? Number.NaN;
  const shares = [100, ...facts.flatMap(({ kind, size }) => (kind === "share" && size ? [size] : []))];
  const isPart = ({ kind, size = 0 }: Fact): boolean =>
    kind === "sum" && shares.some((share) => Math.abs((price * share) / 100 - size) <= 100);
  return facts.filter((fact) => fact.kind !== "share" && !isPart(fact));
}

const CHARGES = /(?<!已|已经|实际)(?:支付|收取|赔付|扣除)(?!的)|\b(?:pays?|charges?|deducts?|owes?)\b/gi;
const chargesIn = (text: string): number => text.match(CHARGES)?.length ?? 0;

/** `place` is the words that an edit replaces. A new paragraph has none. */
function changedFact({ draft }: Working, place: Span | undefined, after: string, rule: string): Text | undefined {
  const line = place && draft.lines[place.line];
  const before = line?.block.text ?? "";
  const isOnPenalty = place && line && sentencesOf(line).some((each) => meet(each.span, place) && isPenalty(each));
  const penaltyIsTerm = rule.includes("penalty") || Boolean(isOnPenalty);
  const [had, has] = [before, after].map((text) =>
    fixedOf(draft, factsIn(draft, line, text, penaltyIsTerm), rule).sort((a, b) => a.kind.localeCompare(b.kind)),
  ) as [Fact[], Fact[]];
  // A cap is a term, unless it comes with a new thing to pay.
  const mayCap = penaltyIsTerm || chargesIn(after) <= chargesIn(before);
  const isPartyName = ({ kind, value }: Fact): boolean =>
    kind === "name" && draft.sides.some(({ name }) => name && fold(name) === value);
  const lost = without(
    had.filter(({ isRight }) => !isRight),
    has,
  );
  const made = without(
    has.filter((fact) => !isPartyName(fact) && !(fact.isCap && mayCap)),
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

const within = (edit: Span, kept: Span): boolean =>
  edit.line === kept.line && edit.start < kept.end && kept.start < Math.max(edit.end, edit.start + 1);

/** A vague word may be made firm even in such a sentence, since `whyNotChange` lets nothing else through for it. */
function touchesKept(draft: Draft, parts: readonly Span[], fault: Identified, { side, kept }: Bounds): boolean {
  const ours =
    side === undefined ? [] : penaltiesOf(draft).filter(({ payer }) => typeof payer === "number" && payer !== side);
  const isOneWord = fault.rule === "clarity.vague-term" && fault.subject !== "reviewer";
  const fixed = [...kept.flatMap(({ span }) => span ?? []), ...ours.map(({ sentence }) => sentence.span)];
  return !isOneWord && parts.some((part) => fixed.some((each) => within(part, each)));
}

function whyNotReplace(
  working: Working,
  span: Span,
  text: string,
  fault: Identified,
  bounds: Bounds,
): Text | undefined {
  const { draft } = working;
  const line = draft.lines[span.line] as Line;
  const before = line.block.text;
  const after = before.slice(0, span.start) + text + before.slice(span.end);
  const parts = differences(before, after).map((part) => ({ line: span.line, ...part }));
  const isOnName = draft.sides.some(({ places }) => places.some((place) => parts.some((part) => overlap(part, place))));
  if (voids(before, after)) return DROPS;
  if (isOnName || (fault.rule.startsWith("fairness.") ? turnsRound : swapsSides)(draft, before, after))
    return say("它改动了当事人。", "It changes who a party is, or which party is bound.");
  if (touchesKept(draft, parts, fault, bounds))
    return say("它改动了对我方有利或已获豁免的条款。", "It changes a term that is in our favour, or was waived.");
  if (line.block.placeholders?.some(([start, end]) => parts.some((part) => within(part, { ...span, start, end }))))
    return say("它改动了空白处。", "It changes a blank, which only a person may fill.");
  const [strays, fact] = [whyNotChange(draft, line, after, fault), changedFact(working, span, after, fault.rule)];
  return strays === DROPS ? strays : (fact ?? strays);
}

/** Why a model's fix may not be made, going by its own words. */
export function whyNot(working: Working, fix: Fix, fault: Identified, bounds: Bounds): Text | undefined {
  const was = "span" in fix ? quoteOf(working.draft, fix.span) : "";
  const text = "title" in fix ? `${fix.title}。${fix.text}` : fix.text;
  const bringsIn = (words: RegExp): boolean => words.test(text) && !words.test(was);
  const party = say("它写入了一方当事人。", "It brings in a party.");
  if (bringsIn(GIVES_AWAY)) return say("它把内部标准写进了合同。", "It writes the house standard into the contract.");
  if (bringsIn(JOINS)) return party;
  if ("span" in fix) return whyNotReplace(working, fix.span, fix.text, fault, bounds);
  if (voids("", text)) return DROPS;
  if (/^(?:\p{Script=Han}{1,4}[方人](?:\([^()]*\))?|[A-Z]\w+) ?: *(?![_ ]|$)/u.test(fold(fix.text)) && "after" in fix)
    return party;
  return changedFact(working, undefined, text, fault.rule) ?? whyNotAdd(fault, fix.text);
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
  const [price, newPrice] = [working, next].map(({ draft }) => totalsOf(draft)[0]?.minor);
  if (price !== undefined && newPrice !== price)
    return say("它改动了合同总价。事实只能由人来改。", "It changes the price. Only a person may change a fact.");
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
