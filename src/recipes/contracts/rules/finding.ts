import type { Language } from "../../../index.js";
import { type ClauseName, fillSlots, type SentenceName, type Text } from "../playbook.js";
import type { Draft, Sentence } from "../reading/draft.js";
import { allOf, fold, isChinese } from "../reading/fold.js";
import type { Span } from "../reading/lines.js";
import { once } from "../reading/recent.js";
import { losesManner, PAY } from "./topics.js";

export type Severity = "error" | "warning";

/** A change to the draft as it stands. */
export type Fix =
  | { span: Span; text: string }
  /** A new clause after the last one, numbered to follow it. */
  | { title: string; text: string }
  /** A new paragraph after this one. */
  | { after: number; text: string };

/** Something that only a person can supply. */
export interface Query {
  /** A fixed name, or the place from which one is made. */
  id: string | { stem: string; span: Span };
  text: Text;
  /** The run can finish without it. */
  optional?: boolean;
  /** The edits that an answer makes, or why it cannot be used. */
  apply(answer: string): Fix[] | Text;
}

/** What a rule has found. */
export interface Fault {
  rule: string;
  severity: Severity;
  message: Text;
  /** The words at fault. Something missing has none. */
  span?: Span;
  /** What tells it from the rule's other faults, where the words do not. */
  subject?: string;
  /** Other paragraphs that an editor may have to change. */
  related?: number[];
  /** The playbook's remedy. */
  fix?: Fix[];
  /** The fix follows from the draft's own facts, so code makes it even where a model edits. */
  mechanical?: boolean;
  /** No editor may settle it. */
  fact?: boolean;
  queries?: Query[];
  /** The side that gains by it. */
  favours?: number;
}

export const say = (zh: string, en: string): Text => ({ zh, en });

export const NEGATIVE_SUM = say("数额不能是负数。", "An amount cannot be negative.");

export const languageOf = ({ text }: Sentence): Language => (isChinese(text) ? "zh" : "en");

export const otherThan = (side: number): number => (side === 0 ? 1 : 0);

export const aliasOf = ({ sides }: Draft, side: number): string => sides[side]?.aliases[0] ?? "";

/** How this draft speaks: of "the Supplier" or "Supplier", and of itself as a contract or an agreement. */
const habitsOf = once((draft: Draft) => {
  const opening = draft.sentences.slice(0, 300);
  const uses = (words: string): number => opening.filter(({ text }) => text.includes(words)).length;
  const names = draft.sides
    .map((_, side) => aliasOf(draft, side))
    .map((alias) => (uses(`he ${alias}`) * 2 > uses(alias) ? `the ${alias}` : alias));
  return { names, isXieyi: uses("本协议") > uses("本合同"), isContract: uses("his Contract") > uses("his Agreement") };
});

function findPayer({ sides, playbook, sentences, mentions }: Draft): number {
  for (const sentence of sentences.filter(
    ({ text }) => /支付|\bpay\b/.test(text) && !/违约|逾期|赔偿|damages|refund|penalt/i.test(text),
  )) {
    const paying = mentions(sentence.text).find(({ end }) =>
      /^(?:[应须需向]|[^，。甲乙]{0,25}支付| (?:shall|will|must|agrees to) pay)/.test(
        sentence.text.slice(end, end + 30),
      ),
    );
    if (paying && !/[向给]$/.test(sentence.text.slice(0, paying.start))) return Math.min(paying.side, 1);
  }
  const playing = (part: 0 | 1): number =>
    sides.findIndex(({ aliases }) => playbook.roles.some((pair) => aliases.includes(pair[part])));
  return playing(0) >= 0 ? Math.min(playing(0), 1) : playing(1) >= 0 ? otherThan(playing(1)) : 0;
}

/** The side that pays the price. */
export const payerOf = once(findPayer);

function worded(draft: Draft, template: string, side: number, more: Record<string, string> = {}): string {
  const { names, isXieyi, isContract } = habitsOf(draft);
  const payer = payerOf(draft);
  const parts = Object.entries({ payer, provider: otherThan(payer), side, other: otherThan(side) });
  const slots = { ...Object.fromEntries(parts.map(([slot, index]) => [slot, names[index] ?? ""])), ...more };
  const own = isXieyi
    ? template.replace(/(?<=本)合同|合同(?=期|终止|签订)/g, "协议")
    : isContract
      ? template.replaceAll("this Agreement", "this Contract")
      : template;
  return fillSlots(own, draft.playbook, slots).replace(/(?<=^|\. )the /g, "The ");
}

/** One of the playbook's sentences, with this draft's names. */
export function wording(
  draft: Draft,
  name: SentenceName,
  language: Language,
  side = 0,
  slots: Record<string, string> = {},
): string {
  return worded(draft, draft.playbook.sentences[name][language], side, slots);
}

export function fallbackClause(
  draft: Draft,
  name: ClauseName,
  slots: Record<string, string> = {},
): Fix & { title: string } {
  const { title, text } = draft.playbook.clauses[name][draft.language];
  return { title, text: worded(draft, text, 0, slots) };
}

const stopOf = ({ line, span }: Sentence): number =>
  /[。；;.]? *$/.exec(line.text.slice(span.start, span.end))?.[0].length ?? 0;

/** Adds words before a sentence's full stop. */
export function extend(sentence: Sentence, text: string): Fix {
  const end = sentence.span.end - stopOf(sentence);
  return { span: { ...sentence.span, start: end, end }, text };
}

/** Adds a sentence after another. */
export function follow(sentence: Sentence, text: string): Fix {
  const { line, span } = sentence;
  const isZh = languageOf(sentence) === "zh";
  const end = line.text.slice(0, span.end).trimEnd().length;
  const stop = /[。；;.]/.test(line.text[end - 1] ?? "") ? "" : isZh ? "。" : ".";
  return { span: { ...span, start: end, end }, text: `${stop}${isZh ? "" : " "}${text}` };
}

const LABEL = /^(?:\(?\d{1,2}(?:\.\d+)*[.、)] *)?(?:[^，。,:]{2,16}: *)?/;
const JOINT =
  /，(?:并且?|但是?|且|同时)?|,? (?:and|but) (?=(?:the )?[A-Z]\w+ (?:shall|will|must|may|receives|has|is)\b|(?:shall|will|must)\b)|, (?:and|but) /g;
const DUTY = /应|须|负责|承担|开具|\b(?:shall|will|must)\b/;

/**
 * Replaces the part of a sentence that is at fault, up to the last clause that `atFault` fits. What follows stays as a
 * sentence of its own. If another duty, an account, a tax, a currency or a way of paying would go with it, there is no
 * fix.
 */
export function reword(sentence: Sentence, text: string, atFault: RegExp): Fix[] | undefined {
  const { line, span } = sentence;
  const start = span.start + (LABEL.exec(line.text.slice(span.start, span.end))?.[0].length ?? 0);
  const whole = line.text.slice(start, span.end);
  const joints = [
    ...allOf(JOINT, whole).map(({ index, 0: joint }) => ({ end: index, next: index + joint.length })),
    { end: whole.length, next: whole.length },
  ];
  const clauses = joints.map(({ end }, index) => whole.slice(joints[index - 1]?.next ?? 0, end));
  const last = clauses.findLastIndex((clause) => atFault.test(clause));
  const lost = clauses.slice(0, last + 1);
  if (
    last < 0 ||
    losesManner(lost.join(" "), fold(text)) ||
    lost.some(
      (clause) =>
        /[账帐][户号]|\baccount\b|\bbank\b/i.test(clause) ||
        (DUTY.test(clause) && !atFault.test(clause) && !PAY.test(clause)),
    )
  )
    return undefined;
  const next = joints[last]?.next ?? whole.length;
  const [letter = ""] = /^[a-z]/.exec(whole.slice(next)) ?? [];
  const isEnglishTail = next < whole.length && languageOf(sentence) === "en";
  if (isEnglishTail && /^(?:shall|will|must)\b/.test(whole.slice(next))) return undefined;
  // A Chinese clause with no subject of its own cannot stand as a sentence.
  const carriesOn = /^(?:[还也均]?[应须需]|不得|负责|承担|开具|提供)/.test(whole.slice(next));
  return [
    {
      span: { ...span, start, end: start + next + letter.length },
      text: carriesOn ? text.replace(/。?$/, "，并") : text + (isEnglishTail ? ` ${letter.toUpperCase()}` : ""),
    },
  ];
}

/** The clause of a sentence that holds a place: from one comma to the next. */
export function clauseAt(text: string, at: number): { start: number; end: number } {
  const comma = /[，；;。]|,(?!\d{3})/g;
  let [start, end] = [0, text.length];
  for (const { index } of text.matchAll(comma)) {
    if (index < at) start = index + 1;
    else {
      end = index;
      break;
    }
  }
  return { start, end };
}
