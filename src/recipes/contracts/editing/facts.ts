import { withBlanks } from "../reading/blanks.js";
import { type Draft, type Sentence, sentencesOf } from "../reading/draft.js";
import { either, fold, squeeze } from "../reading/fold.js";
import type { Line } from "../reading/lines.js";
import { datesIn, type Money, periodsIn, type Range } from "../reading/quantities.js";
import { clauseAt } from "../rules/finding.js";
import { isPenalty, PENALTY } from "../rules/topics.js";

export interface Fact {
  kind: "sum" | "share" | "date" | "number" | "name" | "condition" | "blank";
  value: string;
  /** As the text has it. */
  written: string;
  /** Of a sum, in hundredths; of a share, in percent. */
  size?: number;
  /** Of a share: it only bounds something else. */
  isCap?: boolean;
  /** Of a change of price: a side may make it, or not. */
  isRight?: boolean;
}

const everywhere = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "gu");

const ENTITY = everywhere(
  /[\p{Script=Han}()A-Za-z\d]{2,8}?(?:有限责任公司|股份有限公司|有限公司|集团|事务所|工作室|合伙企业|大学|学院|研究[院所]|医院|先生|女士)/u,
  /\p{Script=Han}{2,8}?(?:(?<![何该本他子分母险联递流属资])公司|(?<![的定户过])银行(?!转账|[账帐]|汇款|同期|贷款|承兑|保函))|[丙丁]方/u,
  /\b(?:[A-Z][\w&'-]*,? ){1,4}(?:(?:Ltd|Limited|Inc|LLC|LLP|LP|Corp|Corporation|GmbH|AG|SA|BV|plc|Bank|Holdings|Group|Partners|University|Co)\b|[LSBN]\.[PAV]\.)/,
  /\b(?:Mr|Mrs|Ms|Dr)\.? [A-Z]\w+|\bParty [C-Z]\b|[\w.+-]+@[\w.-]+|https?:\/\/\S+/,
);
/** Words that change what is paid without changing a figure. */
const CONDITION = new RegExp(
  either(
    /不?含税|未税|税[前后]|[一二三四五六七八九\d.]{1,3}折|折扣|减半|免收|免费(?!使用|许可)|加收|另[付收]/,
    /(?:in|ex)clu(?:sive of|ding) (?:all )?(?:VAT|tax)|plus (?:VAT|tax)|\b(?:discount|rebate|surcharge|mark-?up|(?:additional|extra) (?:fee|charge))|free of charge/,
  ),
  "gi",
);
const REPRICING = new RegExp(
  either(
    /[价款费额][^，。；]{0,4}(?:上[浮调涨]|下[浮调降]|翻[倍番]|加倍|增加|减少|提高|降低)|[涨降加]价|(?:上调|提高|下调|降低)[^，。；]{0,4}[价费]/,
    /\b(?:price|fees?) (?:\w+ ){0,3}(?:doubled?|halved|tripled?|increased?|reduced?|rises?|waived)/,
    /\b(?:increase|raise|double|reduce)s? (?:\w+ ){0,2}(?:prices?|fees?)\b/,
  ),
  "gi",
);
/** A change that is forbidden, or that takes the other side's consent, changes no price. */
const HELD_IN_CHECK = either(
  /(?:[须需应未非]经|仅|只有|除非)[^。；]{0,12}(?:同意|协商一致|书面协议|书面确认)|(?:同意|协商一致|书面确认)后?[，]?[^，。；]{0,4}[方才]可|(?:不得|无权)[^，。；]{0,8}(?:[调涨降加]|提高)/,
  /\b(?:only|unless|except|requires?)\b[^.;]{0,40}\b(?:agree|consent)|\b(?:not|neither party may|no) (?:be )?(?:price |fee )?(?:increase|raise|rise|reduce)/,
);
const RIGHT = either(/有权|可/, /\b(?:may|can|entitled|right to)\b/);
const CAP = either(
  /不得?应?(?:超过|高于|多于)|最高|至多|[上为]限/,
  /\b(?:not?|never)\b[^.;]{0,60}\b(?:exceed|more than)|limited to|capped at|up to|maximum|at most/,
);
const COUNTED = /\d+(?:[.,]\d+)*|[零一二两三四五六七八九十百千万壹贰叁肆伍陆柒捌玖拾佰仟]+(?=[台套件吨箱批辆])/g;
const NO_COUNT =
  /第 ?[\d.]+ ?[条款项章]|\b(?:Sections?|Clauses?|Articles?) [\d.]+(?:\(\w+\))?|^ *\(?\d{1,2}(?:\.\d+)*[.、) ]|(?:\bnet[ -]|月结|账期为?)\d+/gi;
const PER_UNIT = /^(?: (?:per|each|a) \w+|[/每].)/;

/** The sum of a penalty is a term. A price or a fee in the same sentence is still a fact. */
function isPenaltySum(sentence: Sentence, { start }: Money): boolean {
  if (!isPenalty(sentence)) return false;
  const lead = sentence.text.slice(clauseAt(sentence.text, start).start, start);
  const isPrice = /(?:[价款费]|金额|\b(?:price|fees?|charge)(?: of| is)?)[(为 ]*$/.test(lead);
  return !isPrice || PENALTY.test(lead.slice(-24));
}

function factsOfSentence(sentence: Sentence, penaltyIsTerm: boolean): Fact[] {
  const { text, money, rates } = sentence;
  const said = ({ start, end }: Range): string => text.slice(start, end);
  const dates = datesIn(text);
  const rest = [...money, ...rates, ...dates, ...periodsIn(text)].reduce(
    (left, { start, end }) => left.slice(0, start) + "·".repeat(end - start) + left.slice(end),
    text,
  );
  const matches = (kind: Fact["kind"], pattern: RegExp, within: string): Fact[] =>
    (within.match(pattern) ?? []).map((written) => ({ kind, value: written.toLowerCase(), written }));
  const sumFact = (sum: Money): Fact => {
    const per = PER_UNIT.exec(text.slice(sum.end))?.[0] ?? "";
    return {
      kind: "sum",
      value: `${sum.currency} ${sum.minor}${per}`,
      written: said(sum) + per,
      size: per ? undefined : sum.minor,
    };
  };
  return [
    ...money.filter((sum) => !(penaltyIsTerm && isPenaltySum(sentence, sum))).map(sumFact),
    ...(penaltyIsTerm && isPenalty(sentence) ? [] : rates).map(
      (rate): Fact => ({
        kind: "share",
        value: String(rate.percent),
        written: said(rate),
        size: rate.percent,
        isCap: CAP.test(said(clauseAt(text, rate.start))),
      }),
    ),
    ...dates.map((date): Fact => ({ kind: "date", value: said(date), written: said(date) })),
    ...matches("number", COUNTED, rest.replace(NO_COUNT, "")),
    ...matches("condition", CONDITION, text),
    ...(HELD_IN_CHECK.test(text) ? [] : matches("condition", REPRICING, text)).map((fact) => ({
      ...fact,
      isRight: RIGHT.test(text),
    })),
  ];
}

/**
 * What a paragraph would state as fact if it had this text. Facts of one kind come in the text's order.
 * `penaltyIsTerm`: the size of a penalty is open to the editor, and so left out.
 */
export function factsIn(draft: Draft, line: Line | undefined, written: string, penaltyIsTerm: boolean): Fact[] {
  const { text, blanks } = withBlanks({ text: written }, true);
  const place = line ?? { index: 0, clause: -1, topic: "", aside: false, signing: false };
  const stand: Line = { ...place, block: { text: written }, heading: undefined, text, blanks, boxes: [] };
  const parties = draft.sides.flatMap(({ name }) => (name ? [fold(name)] : []));
  const others = parties.reduce((left, name) => left.replaceAll(name, "·"), text);
  // A Chinese name has no clear start, so its last characters stand for it.
  const nameFact = (name: string): Fact => ({
    kind: "name",
    value: /\p{Script=Han}/u.test(name) ? name.slice(-6) : squeeze(name),
    written: name,
  });
  return [
    ...sentencesOf(stand).flatMap((sentence) => factsOfSentence(sentence, penaltyIsTerm)),
    ...parties.flatMap((name) =>
      text
        .split(name)
        .slice(1)
        .map((): Fact => ({ kind: "name", value: name, written: name })),
    ),
    ...(others.match(ENTITY) ?? []).map(nameFact),
    ...blanks.map(({ start, end }): Fact => ({ kind: "blank", value: "", written: written.slice(start, end) })),
  ];
}
