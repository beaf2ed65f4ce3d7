import type { Draft, Sentence } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import type { Line } from "../reading/lines.js";
import type { Money } from "../reading/quantities.js";
import { once } from "../reading/recent.js";
import { clauseAt } from "./finding.js";
import { isPenalty } from "./topics.js";

export interface Sum extends Money {
  sentence: Sentence;
}

/** Names the whole price, as the label of the sum that follows. */
export const TOTAL = either(
  /(?:合同|协议)的?(?:含税)?总?(?:价[款格]?|金额|额|标的额|费用)|总(?:价[款格]?|金额|额|费用|服务费|报酬|租金|货款|造价)|(?:价款|费用?|报酬|货款|租金|经费)(?:总额|总计|合计|共计|总价)|(?:借款|贷款)(?:金额|本金)/,
  /\b(?:total|aggregate|fixed|lump[- ]sum) (?:contract |purchase |project |service |fixed |annual )*(?:price|fees?|amount|sum|value|consideration|cost|compensation)|\b(?:contract|purchase) (?:price|sum|value|amount)|\bprincipal (?:sum|amount)/,
);
const NOT_THE_PRICE = either(
  /的$|的?\d+(?:\.\d+)?%|不含税(?!\))|未税|税[额金款]|单价|其中|保证金|押金|定金|保险|超过|低于|高于|以上|注册资本|每|第.[笔期]|预付|首付|尾款|余款/,
  /%|percent|\bper\b|exceed|insur|liabilit|deposit|\btax\b(?!\))|\bless than|\bmore than|instal+ment|\bof which/,
);

/** The sums that are not penalties. */
export const sumsOf = once((draft: Draft): Sum[] =>
  draft.sentences.flatMap((sentence) =>
    sentence.money.length === 0 || isPenalty(sentence) ? [] : sentence.money.map((money) => ({ ...money, sentence })),
  ),
);

const BETWEEN_TWINS =
  /^(?:[ ():，,；;、/"]|整|即|计|为|元|含税|金额|合计|人民币|[大小]写|in (?:words|figures)|say|only|being|dollars?|U\.?S\.?D?){0,12}$/i;

/** Whether two sums are one amount, written in figures and again in words. */
export function areTwins(first: Sum, second: Sum): boolean {
  if ((first.written === "figures") === (second.written === "figures")) return false;
  if (
    first.currency &&
    second.currency &&
    first.currency !== second.currency &&
    first.currency !== "CNY" &&
    second.currency !== "CNY"
  )
    return false;
  if (first.sentence === second.sentence) {
    const between = first.sentence.text.slice(first.end, second.start);
    return BETWEEN_TWINS.test(between.replace(/\((?:不?含|其中含|incl|excl)[^()]{0,20}\)/i, "")) && between !== "、";
  }
  const near = second.sentence.line.index - first.sentence.line.index <= (second.sentence.line.row ? 4 : 1);
  const label = `${second.sentence.line.row?.map(({ text }) => text).join("") ?? ""}${second.sentence.text.slice(0, second.start)}`;
  return near && (second.written === "figures" ? /小写|in figures/i : /大写|in words|^say/i).test(label);
}

export function labelOf({ sentence, start }: Pick<Sum, "sentence" | "start">): string {
  const own = sentence.text.slice(clauseAt(sentence.text, start).start, start);
  const { row, block, topic } = sentence.line;
  if (row) return `${block.cell?.column ? row[0]?.text : ""}${own}`;
  return /^(?:[\d.、 ]|人民币|[小大]写|金额|[(:)])*$/.test(own)
    ? `${start === own.length ? topic.slice(-12) : sentence.text.slice(0, start)}${own}`
    : own;
}

export function isTotalLabel(label: string): boolean {
  const found = TOTAL.exec(label);
  if (!found) return false;
  const [before, after] = [label.slice(0, found.index), label.slice(found.index + found[0].length)];
  return after.length < 70 && !NOT_THE_PRICE.test(after) && !NOT_THE_PRICE.test(before.slice(-14).replace(/的$/, ""));
}

/** Whether a label means the whole contract, and not one of its parts, as 设备总价 may. */
export const isWholePrice = (label: string): boolean =>
  /合同|协议|项目|^[\d.、 ()]*总|contract|agreement|^[\d. ]*(?:the )?total (?:price|fees?)\b(?! for)/i.test(
    label.trim(),
  );

/** Each statement of the whole price. One given in both figures and words counts twice. */
export function totalsOf(draft: Draft): Sum[] {
  const sums = sumsOf(draft);
  const totals: Sum[] = [];
  for (const [index, sum] of sums.entries()) {
    const earlier = sums[index - 1];
    const follows = earlier?.sentence === sum.sentence && clauseAt(sum.sentence.text, sum.start).start <= earlier.start;
    const isTwin = earlier !== undefined && earlier === totals.at(-1) && areTwins(earlier, sum);
    const isRate = /^(?:\/|每| per )/.test(sum.sentence.text.slice(sum.end));
    if (isTwin || (!follows && !isRate && isTotalLabel(labelOf(sum)))) totals.push(sum);
  }
  return totals;
}

/** The number in a cell that holds nothing else, in hundredths. */
export function cellValue({ text }: Line): number | undefined {
  const [, figure] =
    /^ *(?:[¥$€£]|RMB|USD)? *(\d[\d,]*(?:\.\d+)?) *(?:[^\d\s%万]{0,2}|units?|pcs|sets?) *$/.exec(text) ?? [];
  return figure === undefined ? undefined : Math.round(Number(figure.replaceAll(",", "")) * 100);
}

export const AMOUNT_COLUMN = either(/金额|总价|小计|合价|合计|费用|价[款格]|报价/, /amount|total|\bfees?\b|price|cost/);
export const UNIT_PRICE_COLUMN = either(/单价/, /unit (?:price|cost)|\brate\b|\bper\b|\beach\b/);
