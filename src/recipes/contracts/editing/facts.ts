import { blanksIn } from "../reading/blanks.js";
import { type Draft, type Sentence, sentencesOf } from "../reading/draft.js";
import { fold, squeeze } from "../reading/fold.js";
import type { Line } from "../reading/lines.js";
import { datesIn, periodsIn, type Range } from "../reading/quantities.js";
import { isPenalty } from "../rules/topics.js";

export interface Fact {
  kind: "sum" | "share" | "date" | "number" | "name" | "tax" | "blank";
  value: string;
  /** As the text has it. */
  written: string;
}

const ENTITY =
  /[\p{Script=Han}()A-Za-z\d]{2,8}?(?:有限责任公司|股份有限公司|有限公司|集团|事务所|合伙企业|(?<![何该本他子分母险联递流属资])公司|银行(?!转账|账户|汇款|同期|贷款|承兑|保函)|先生|女士)|[丙丁]方|\b(?:[A-Z][\w&'-]*,? ){1,4}(?:Ltd|Limited|Inc|LLC|LLP|Corp|Corporation|GmbH|plc|Bank|Holdings|Group|Co\b)|\b(?:Mr|Mrs|Ms|Dr)\.? [A-Z]\w+|\bParty [C-Z]\b|[\w.+-]+@[\w.-]+|https?:\/\/\S+/gu;
const TAX =
  /不?含税|未税|税[前后]|(?:in|ex)clu(?:sive of|ding) (?:all )?(?:VAT|tax)|plus (?:VAT|tax)|[一二三四五六七八九\d.]{1,3}折|折扣|减半|免收|免费|\bdiscount|free of charge|\brebate/gi;
const COUNTED = /\d+(?:[.,]\d+)*|[零一二两三四五六七八九十百千万壹贰叁肆伍陆柒捌玖拾佰仟]+(?=[台套件吨箱批辆])/g;
const REFERENCE =
  /第 ?[\d.]+ ?[条款项章]|\b(?:Sections?|Clauses?|Articles?) [\d.]+(?:\(\w+\))?|^ *\(?\d{1,2}(?:\.\d+)*[.、) ]/gi;

function factsOfSentence(sentence: Sentence): Fact[] {
  const { text, money, rates } = sentence;
  const said = ({ start, end }: Range): string => text.slice(start, end);
  const [dates, isTerm] = [datesIn(text), isPenalty(sentence)];
  const hidden = [...money, ...rates, ...dates, ...periodsIn(text)];
  const rest = hidden.reduce(
    (left, { start, end }) => left.slice(0, start) + "·".repeat(end - start) + left.slice(end),
    text,
  );
  const matches = (kind: Fact["kind"], pattern: RegExp, within: string): Fact[] =>
    (within.match(pattern) ?? []).map((written) => ({ kind, value: written.toLowerCase(), written }));
  // In a penalty clause a sum is a term, unless it is the price on which the penalty is reckoned.
  const sums = money.filter(
    ({ start, end }) =>
      !isTerm ||
      (/(?:总价|价款|金额|price(?: of)?)[(为 ]*$/.test(text.slice(0, start)) && /^\)?的/.test(text.slice(end))),
  );
  return [
    ...sums.map((sum): Fact => ({ kind: "sum", value: `${sum.currency} ${sum.minor}`, written: said(sum) })),
    ...(isTerm ? [] : rates).map((rate): Fact => ({ kind: "share", value: String(rate.percent), written: said(rate) })),
    ...dates.map((date): Fact => ({ kind: "date", value: said(date), written: said(date) })),
    ...matches("number", COUNTED, rest.replace(REFERENCE, "")),
    ...matches("tax", TAX, text),
  ];
}

/** What a paragraph would state as fact if it had this text. */
export function factsIn(draft: Draft, line: Line | undefined, written: string): Fact[] {
  const text = fold(written);
  const blanks = blanksIn(text, [], true);
  const stand: Line = {
    ...(line ?? { index: 0, clause: -1, topic: "", aside: false, signing: false }),
    block: { text: written },
    heading: undefined,
    text,
    blanks,
    boxes: [],
  };
  const parties = draft.sides.flatMap(({ name }) => (name ? [fold(name)] : []));
  const others = parties.reduce((left, name) => left.replaceAll(name, "·"), text);
  return [
    ...sentencesOf(stand).flatMap(factsOfSentence),
    ...parties.flatMap((name) =>
      text
        .split(name)
        .slice(1)
        .map((): Fact => ({ kind: "name", value: name, written: name })),
    ),
    // A Chinese name has no clear start, so its last characters stand for it.
    ...(others.match(ENTITY) ?? []).map(
      (name): Fact => ({
        kind: "name",
        value: /\p{Script=Han}/u.test(name) ? name.slice(-6) : squeeze(name),
        written: name,
      }),
    ),
    ...blanks.map(({ start, end }): Fact => ({ kind: "blank", value: "", written: written.slice(start, end) })),
  ];
}
