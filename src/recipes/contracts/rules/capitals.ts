import { GAP } from "../reading/blanks.js";
import type { Draft } from "../reading/draft.js";
import { inCapitals } from "../reading/numerals.js";
import { type Fault, languageOf, say } from "./finding.js";
import { areTwins, labelOf, type Sum, sumsOf, totalsOf } from "./prices.js";
import { PRICE } from "./topics.js";

/** A blank for the capitals of the sum before it. Code fills it, so nobody is asked. */
const CAPITALS_BLANK = new RegExp(`^[^${GAP}\\d]{0,3}\\(?(?:人民币)?大写[:)]*(?:人民币)?(${GAP})(元整?|整)?`, "d");

function inWords(sum: Sum, fix: Fault["fix"]): Fault {
  const capitals = inCapitals(sum.minor);
  const message = say(`金额缺少中文大写（${capitals}）。`, `The price is not also given in capitals (${capitals}).`);
  return {
    rule: "completeness.amount-words",
    severity: "error",
    span: sum.sentence.span,
    subject: String(sum.minor),
    message,
    fix,
    mechanical: true,
  };
}

/** With no total, the price is the largest sum that is called one. */
function priceOf(draft: Draft): Sum | undefined {
  const priced = sumsOf(draft).filter(
    (sum) =>
      (PRICE.test(labelOf(sum)) || /共计?$/.test(labelOf(sum))) &&
      !/%|保险|注册资本|保证金|押金|单价/.test(labelOf(sum)) &&
      !sum.sentence.line.row,
  );
  return (
    totalsOf(draft).find(({ written }) => written === "figures") ??
    priced
      .filter(({ sentence }) => sentence.rates.every(({ percent }) => percent < 20))
      .sort((a, b) => b.minor - a.minor)[0]
  );
}

export function amountWords(draft: Draft): Fault[] {
  const sums = sumsOf(draft).filter(
    ({ sentence, currency }) => languageOf(sentence) === "zh" && ["CNY", ""].includes(currency),
  );
  const faults = sums.flatMap((sum) => {
    const blank = sum.written === "figures" ? CAPITALS_BLANK.exec(sum.sentence.text.slice(sum.end)) : null;
    const [start = 0, end = 0] = blank?.indices?.[1] ?? [];
    if (!blank) return [];
    const printed = blank[2] ?? "";
    const capitals = inCapitals(sum.minor);
    const text = printed === "整" ? capitals.replace(/整$/, "") : printed ? capitals.replace(/元整$/, "") : capitals;
    const takesUnit = printed !== "" && sum.minor % 100 !== 0;
    return [
      inWords(sum, [
        {
          span: sum.sentence.locate({ start: sum.end + start, end: sum.end + end + (takesUnit ? printed.length : 0) }),
          text,
        },
      ]),
    ];
  });
  const price = priceOf(draft);
  const at = sums.findIndex(({ sentence, start }) => sentence === price?.sentence && start === price.start);
  if (!price || at < 0 || price.written !== "figures" || faults.some(({ subject }) => subject === String(price.minor)))
    return faults;
  const [before, after] = [sums[at - 1], sums[at + 1]];
  const isGiven =
    [...sums, ...totalsOf(draft)].some(
      ({ written, minor }, index) => written === "capitals" && (minor === price.minor || index >= sums.length),
    ) ||
    (before && areTwins(before, price)) ||
    (after && areTwins(price, after));
  if (isGiven) return faults;
  const end = price.end + (price.sentence.text[price.end] === "整" ? 1 : 0);
  return [
    ...faults,
    inWords(price, [
      { span: price.sentence.locate({ start: end, end }), text: `（大写：${inCapitals(price.minor)}）` },
    ]),
  ];
}
