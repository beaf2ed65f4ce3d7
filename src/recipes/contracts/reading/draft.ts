import type { Block } from "../../../documents.js";
import type { Language } from "../../../index.js";
import type { Playbook } from "../playbook.js";
import { type Choice, choicesIn, type Option } from "./choices.js";
import { allOf, anyOf, either, isChinese } from "./fold.js";
import { type Line, linesOf, type Span } from "./lines.js";
import { CONTRACT_WORD } from "./outline.js";
import { type Mention, mentioner, type Side, sidesOf } from "./parties.js";
import { type Money, moneyIn, type Range, type Rate, ratesIn } from "./quantities.js";
import { Recent, sha256 } from "./recent.js";
import { flatten, splitSentences } from "./sentences.js";

export interface Sentence {
  line: Line;
  span: Span;
  /** As the rules read it. Positions in `money` and `rates` count in this. */
  text: string;
  /** Where a part of `text` lies in the paragraph. */
  locate(range: Range): Span;
  money: Money[];
  rates: Rate[];
}

/** A contract as the rules see it. */
export interface Draft {
  playbook: Playbook;
  language: Language;
  /** One of the playbook's kinds. */
  kind: string;
  lines: Line[];
  /** Its terms: no titles, notes, signature lines, or alternatives that were not chosen. */
  sentences: Sentence[];
  sides: Side[];
  mentions(text: string): Mention[];
  choices: Choice[];
  /** The alternatives on which a place depends, and which are not chosen. */
  conditions(span: Span): { choice: Choice; option: Option }[];
}

function conditionsOf(choices: readonly Choice[]): Draft["conditions"] {
  const byLine = new Map<number, { choice: Choice; option: Option; span: Span }[]>();
  for (const choice of choices)
    for (const option of choice.options.filter(({ chosen }) => !chosen))
      for (const span of option.spans)
        byLine.set(span.line, [...(byLine.get(span.line) ?? []), { choice, option, span }]);
  return ({ line, start, end }) =>
    (byLine.get(line) ?? []).filter(({ span }) => span.start <= start && end <= span.end);
}

export function sentencesOf(line: Line): Sentence[] {
  const { heading, text, blanks } = line;
  if (heading && heading.end >= text.trimEnd().length && blanks.length === 0) return [];
  // A title that ends in a colon is the label of its value, and so part of the sentence.
  const from = heading && !text.slice(0, heading.end).includes(":") && heading.end < text.length ? heading.end : 0;
  return splitSentences(text, from).map((range) => {
    const within = blanks.filter(({ start, end }) => start >= range.start && end <= range.end);
    const flat = flatten(text, range, within);
    return {
      line,
      span: { line: line.index, ...range },
      text: flat.text,
      locate: (part) => ({ line: line.index, ...flat.locate(part) }),
      money: moneyIn(flat.text),
      rates: ratesIn(flat.text),
    };
  });
}

function kindOf(lines: readonly Line[], playbook: Playbook): string {
  const head = lines.slice(0, 25).map(({ text }) => text.replace(/(?<=[一-龥]) +(?=[一-龥])/g, ""));
  const titles = head.filter((text) => text.length < 90 && CONTRACT_WORD.test(text) && !/[:。]/.test(text)).slice(0, 2);
  const named = head.flatMap(
    (text) =>
      /\bthis (?:[A-Z][\w-]+ ){1,5}(?:Agreement|Contract)/i.exec(text)?.[0] ??
      /本[^，。]{2,8}(?:合同|协议)/.exec(text)?.[0] ??
      [],
  );
  const kinds = Object.entries(playbook.kinds).map(
    ([kind, { titles }]) => [kind, new RegExp(anyOf(titles), "gi")] as const,
  );
  for (const text of [...titles, ...named.slice(0, 2)]) {
    const fitting = kinds
      .map(([kind, pattern]) => ({ kind, at: allOf(pattern, text).at(-1)?.index ?? -1 }))
      .filter(({ at }) => at >= 0);
    const { kind } = (isChinese(text) ? fitting.sort((a, b) => b.at - a.at) : fitting)[0] ?? {};
    if (kind) return kind;
  }
  return "other";
}

function analyse(blocks: readonly Block[], playbook: Playbook): Draft {
  const lines = linesOf(blocks);
  const isZh = isChinese(
    lines
      .slice(0, 300)
      .map(({ text }) => text)
      .join(""),
  );
  const choices = choicesIn(lines);
  const conditions = conditionsOf(choices);
  const isTerm = ({ line, span }: Sentence): boolean => {
    const start = Math.max(span.start, line.boxes[0]?.start === span.start ? line.boxes[0].end : 0);
    return conditions({ ...span, start, end: Math.max(start, span.end - 1) }).length === 0;
  };
  const sentences = lines.flatMap((line) => (line.aside || line.signing ? [] : sentencesOf(line).filter(isTerm)));
  const sides = sidesOf(lines, playbook, isZh);
  const kind = kindOf(lines, playbook);
  return {
    playbook,
    language: isZh ? "zh" : "en",
    kind,
    lines,
    sentences,
    sides,
    mentions: mentioner(sides),
    choices,
    conditions,
  };
}

const drafts = new Recent<Draft>(4);

/** The steps of a round look at the same text one after another, so the last few readings are kept. */
export function draftOf(blocks: readonly Block[], playbook: Playbook): Draft {
  return drafts.get(sha256(JSON.stringify([blocks, playbook])), () => analyse(blocks, playbook));
}

const SELF = either(
  /本(?:合同|协议|合约|契约)/,
  /\b(?:this|these) (?:[\w-]+ ){0,5}(?:agreement|contract|terms|lease|m?nda|sow|deed)\b/,
);
const PARTY = either(/[甲乙双各]方|当事人/, /\bpart(?:y|ies)\b/);
const DUTY = either(/应|须|不得|负责|支付|承担|同意|有权/, /\b(?:shall|will|must|agrees?)\b/);

/** A contract on one line has no title line or signature block to go by, only two sides and what they must do. */
function isOneParagraph(lines: readonly Line[], text: string): boolean {
  const isOfTerms = /合同|协议|价|[元款]/.test(text) && !/会议|纪要|您好|你好|通知书?:/.test(text);
  return lines.length === 1 && text.includes("甲方") && text.includes("乙方") && DUTY.test(text) && isOfTerms;
}

/** Whether a text binds parties to anything, as minutes, a report or a letter about a contract do not. */
export function isContract({ lines, sides, mentions }: Draft): boolean {
  const text = lines
    .slice(0, 600)
    .map((line) => line.text)
    .join("\n");
  const title = lines
    .slice(0, 6)
    .some(
      ({ text }) =>
        text.length < 70 &&
        /(?:合同|协议|合约|契约)书? *(?:\(.*\))?$|\b(?:agreement|contract|terms|lease)$/i.test(text.trim()),
    );
  const signs = [
    title,
    SELF.test(text),
    sides.some(({ places }) => places.length > 0),
    lines.some(({ signing }) => signing),
  ];
  const hasParties =
    PARTY.test(text) || sides.every(({ name }) => name) || new Set(mentions(text).map(({ side }) => side)).size > 1;
  const count = [...signs, DUTY.test(text), text.length > 3000 && SELF.test(text)].filter(Boolean).length;
  const isMail = lines.slice(0, 5).some((line) => /^(?:From|Subject|发件人|主题):/.test(line.text));
  if (isOneParagraph(lines, text)) return true;
  return hasParties && (count >= (isMail ? 4 : 3) || (title && sides.every(({ places }) => places.length > 0)));
}

/** What the paragraph really says there. */
export function quoteOf({ lines }: Pick<Draft, "lines">, { line, start, end }: Span): string {
  return lines[line]?.block.text.slice(start, end).trim() ?? "";
}
