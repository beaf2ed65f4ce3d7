import type { Text } from "../playbook.js";
import { type Draft, quoteOf, type Sentence } from "../reading/draft.js";
import { fold } from "../reading/fold.js";
import type { Line, Span } from "../reading/lines.js";
import { inCapitals, inEnglish, inFigures } from "../reading/numerals.js";
import { isNegative, type Money, moneyIn, type Rate, ratesIn } from "../reading/quantities.js";
import { type Fault, type Fix, NEGATIVE_SUM, say } from "./finding.js";
import type { Sum } from "./prices.js";

/** A place that states a figure. */
export interface Stated {
  span: Span;
  written: Money["written"] | "percent";
  /** Hundredths of a unit of money, or of a percent. */
  value: number;
  /** Figures whose place takes in their unit: 十二万元. */
  unit?: string;
}

export function stated({ sentence, value, written, minor }: Sum): Stated {
  const unit = /元整?$/.exec(sentence.text.slice(value.start, value.end))?.[0];
  return { span: sentence.locate(value), written, value: minor, unit };
}

export const statedRate = (sentence: Sentence, rate: Rate): Stated => ({
  span: sentence.locate(rate),
  written: "percent",
  value: Math.round(rate.percent * 100),
});
export const statedCell = (line: Line, value: number): Stated => {
  const { index = 0, 0: figure = "" } = /\d[\d,.]*/.exec(line.text) ?? {};
  return { span: { line: line.index, start: index, end: index + figure.length }, written: "figures", value };
};

/** In the case of the words that it replaces. */
function inWordsLike(old: string, value: number): string {
  const words = inEnglish(Math.floor(value / 100)) + (value % 100 ? ` and ${value % 100}/100` : "");
  if (old === old.toLowerCase()) return words;
  if (old === old.toUpperCase()) return words.toUpperCase();
  return words.replace(/\b(?!and\b)\w/g, (letter) => letter.toUpperCase());
}

function rewritten(draft: Draft, { span, written, unit = "" }: Stated, value: number): string {
  if (written === "words") return inWordsLike(quoteOf(draft, span), value);
  return written === "percent"
    ? `${value / 100}%`
    : written === "capitals"
      ? inCapitals(value)
      : inFigures(value) + unit;
}

/** Writes a person's figures, one for each group of places, into those that say otherwise. */
function settle(draft: Draft, groups: readonly Stated[][], answer: string): Fix[] | Text {
  const parts = fold(answer)
    .split(groups.length > 1 ? /[;；/、，]|, |(?<=%),/ : /$^/)
    .map((part) => part.trim());
  if (parts.some(isNegative)) return NEGATIVE_SUM;
  const values = parts.map((part) => {
    const [rate] = ratesIn(part);
    return rate
      ? { isRate: true, value: Math.round(rate.percent * 100) }
      : { isRate: false, value: (moneyIn(part)[0] ?? moneyIn(`${part}元`)[0] ?? moneyIn(`${part} dollars`)[0])?.minor };
  });
  const fixes: Fix[] = [];
  for (const [index, group] of groups.entries()) {
    const { isRate, value } = values[index] ?? {};
    const places = group.filter(({ written }) => (written === "percent") === isRate);
    if (value === undefined || places.length === 0 || values.length !== groups.length)
      return say(
        `需要 ${groups.length} 个数额或比例，以分号分隔。`,
        `It needs ${groups.length === 1 ? "one figure" : `${groups.length} figures, parted by semicolons`}.`,
      );
    fixes.push(
      ...places
        .filter((place) => place.value !== value)
        .map((place) => ({ span: place.span, text: rewritten(draft, place, value) })),
    );
  }
  return fixes;
}

export function mismatch(draft: Draft, span: Span, message: Text, groups: Stated[][]): Fault {
  const now = groups.map(([first]) => (first ? quoteOf(draft, first.span) : "")).join("; ");
  const text =
    groups.length === 1
      ? say(`${message.zh}正确的数额是多少？`, `${message.en} What is the right figure?`)
      : say(
          `${message.zh}请依次给出正确的数额，以分号分隔（现为 ${now}）。`,
          `${message.en} Give the right figures in order, parted by semicolons (now ${now}).`,
        );
  const query = {
    id: { stem: "amount", span: groups[0]?.[0]?.span ?? span },
    text,
    apply: (answer: string) => settle(draft, groups, answer),
  };
  return { rule: "completeness.amount-mismatch", severity: "error", span, message, fact: true, queries: [query] };
}
