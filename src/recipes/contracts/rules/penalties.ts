import type { Draft, Sentence } from "../reading/draft.js";
import { allOf, either } from "../reading/fold.js";
import { numberOf } from "../reading/numerals.js";
import type { Range } from "../reading/quantities.js";
import { once } from "../reading/recent.js";
import { clauseAt, otherThan, payerOf } from "./finding.js";
import { isPenalty, PENALTY } from "./topics.js";

/** One figure in a penalty clause. */
export interface Penalty extends Range {
  sentence: Sentence;
  percent?: number;
  minor?: number;
  currency?: string;
  /** It is written as a multiple: 双倍. */
  multiple?: boolean;
  isCap: boolean;
  /** The days for which it is charged each time, if it runs on. */
  everyDays?: number;
  /** It is measured on something less than the price, such as a month's rent. */
  onPart: boolean;
  payer: number | "both" | undefined;
}

export const MUTUAL = either(
  /任何?一方|违约(?:的一)?方|过错方|责任方|各方|双方(?![协商另确约签书同一])|(?<![另对])一方/,
  /\b(?:n?either|whichever|each|any|a|one) party|\b(?:breaching|defaulting|delaying|late) party|\bparty (?:in|at) (?:breach|default|fault|delay)|\b(?:n?either|each) (?:of us|side)|\bboth parties/,
);
const EACH_MUTUAL = new RegExp(MUTUAL, "gi");
const PAYS =
  /^(?:[应须需如若未每因在不]|逾期|延迟|迟延|延期|拖|违|支付|承担|赔偿|擅自|单方|无故|提前|中途|交付|提供|泄|按| (?:shall|will|must|agrees?|fails?|pays?|owes?|is|are|does|delivers|delays|breaches|terminates|cancels)\b)/;
const GAINS =
  /^(?:有权|可以?|均?有权| (?:may|can|(?:shall|will) (?:be entitled|have the right|receive)|(?:is|are) entitled|ha(?:s|ve) the right))/;
const OBJECT = /(?:[向给经予]|赔偿|通知|支付|\bto(?: the)? |\bpays?(?: the)? )$/i;

/** Who is liable, going by the words before `at`. */
export function liableIn(draft: Draft, text: string, at = text.length): Penalty["payer"] {
  const lead = text.slice(0, at);
  const mutual = allOf(EACH_MUTUAL, lead).map(({ index, 0: word }) => ({
    side: "both" as const,
    start: index,
    end: index + word.length,
  }));
  const named = [...draft.mentions(lead), ...mutual].sort((a, b) => a.start - b.start);
  const gains = ({ end }: Range): boolean => GAINS.test(text.slice(end, end + 30));
  const isObject = ({ start }: Range): boolean => OBJECT.test(text.slice(Math.max(0, start - 12), start));
  const isEither =
    new Set(named.map(({ side }) => side)).size > 1 && /或|\bor\b/.test(lead) && /对方|均|the other/.test(text);
  if (isEither || /[甲乙]方?[或、和及][甲乙]方/.test(lead)) return "both";
  const subjects = named.filter((each) => !gains(each) && !isObject(each));
  const payer = subjects.findLast(({ end }) => PAYS.test(text.slice(end, end + 14)));
  if (payer) return payer.side;
  const payee = named.find((each) => gains(each) || isObject(each))?.side;
  return subjects[0]?.side ?? (typeof payee === "number" ? otherThan(payee) : payee);
}

const CAP_BEFORE = either(
  /(?:不[得应能]?(?:超过|超出|高于|多于)|最高|最多|至多|上限|封顶|限额)[^，。；]{0,24}$/,
  /\b(?:not? (?:\w+ ){0,4}exceed(?:ing)?|(?:neither|in no (?:event|case)|never)\b.{0,70}\b(?:exceed|more than)|up to|maximum|capped|a cap|no more than|not more than|limited to|ceiling|the most (?:that )?\w+ party can \w+|(?:until|once|when) (?:they|it|the \w+) reach(?:es)?)\b.{0,50}$/,
);
const CAP_AFTER = /^[^，。；]{0,8}(?:为限|为上限|封顶|为止|[后时](?:即|则)?(?:不再|停止))/;
const THRESHOLD = either(
  /(?:达到?|低于|少于|[^不得]超过|高于|大于|每低|税率)[^，。；]{0,8}$/,
  /\b(?:below|less than|exceeds|more than|falls? under) $/,
);
const LATE = "(?:[逾延迟拖超晚][期迟延误欠过出后]?(?:交[付货]|付款|支付|履行|完[工成])?)?";
const EVERY: readonly (readonly [RegExp, number])[] = [
  [
    either(
      `每${LATE}(?:[7七]个?[日天]|[1一]?个?(?:周|星期))|按周|/周`,
      /\b(?:per|each|every|a) (?:\w+ )?(?:week|seven days|7 days)|weekly/,
    ),
    7,
  ],
  [
    either(
      `每${LATE}[1一壹]?个?(?:工作|自然|日历)?[日天]|[逾延迟][期迟延误][1一][日天]|按[日天]|日(?:息|利率|万分|千分|百分|\\d)|/[日天]`,
      /\b(?:per|each|every|a) (?:\w+ ){0,2}day\b|daily|per diem|\/day/,
    ),
    1,
  ],
  [
    either(
      `每${LATE}[1一]?个?月|按月|月利?[息率]|/月`,
      /\b(?:per|each|every|a) (?:\w+ )?month\b|monthly(?! (?:rent|fee))/,
    ),
    30,
  ],
  [
    either(
      /年利率|年息|年化|LPR|基准利率|市场报价利率|同期/,
      /per (?:annum|year)|annual(?:ly)?(?! fee)|base rate|prime rate/,
    ),
    365,
  ],
];
const PART = either(
  /[当每个]月|月(?:租金|服务费|费用?)|日租金|定金|押金|保证金|利率|利息/,
  /month(?:ly|'s|s')|that month|deposit|interest rate/,
);
const MULTIPLE =
  /(?<zh>[双两二三四五六十]|\d+(?:\.\d)?)倍|\b(?<en>twice|double|triple|(?:two|three|four|five|ten|\d+)(?: \(\d+\))? times)(?= the (?:total |contract |purchase )*(?:price|fees?|value|amount))/gi;

type Figure = Range & Pick<Penalty, "percent" | "minor" | "currency" | "multiple">;

function figuresIn({ text, rates, money }: Sentence): Figure[] {
  const multiples = allOf(MULTIPLE, text).map(({ index, 0: word, groups }): Figure => {
    const written = groups?.zh ?? groups?.en?.split(" ")[0] ?? "";
    const times = /双|twice|double/i.test(written) ? 2 : /triple/i.test(written) ? 3 : numberOf(written);
    return { start: index, end: index + word.length, percent: times * 100, multiple: true };
  });
  const all: Figure[] = [...rates, ...multiples, ...money.map((each) => ({ ...each, ...each.value }))].sort(
    (a, b) => a.start - b.start,
  );
  // A sum that only spells out the figure before it, or is the base of the rate after it, is no penalty of its own.
  return all.filter(({ start, end, minor }, index) => {
    if (minor === undefined) return true;
    const [before, after] = [all[index - 1], all[index + 1]];
    const repeats = before && /^元?[^\d，,]{0,8}(?:[(即]|，即)[^\d]{0,8}$/.test(text.slice(before.end, start));
    return !repeats && !(after?.percent !== undefined && /^元?\)?的$/.test(text.slice(end, after.start)));
  });
}

/** Where no side is named, only the one that pays can pay late, and only the other can deliver late. */
function byBreach(draft: Draft, text: string): number | undefined {
  const paysLate = /(?:逾期|迟延|延迟|未按[时期])(?:付款|支付(?!违约))|拖欠|overdue|late payment|unpaid/i.test(text);
  const deliversLate = /(?:逾期|迟延|延迟|未按[时期])(?:交[付货]|完[工成])|late deliver/i.test(text);
  return paysLate === deliversLate ? undefined : paysLate ? payerOf(draft) : otherThan(payerOf(draft));
}

function penaltiesIn(draft: Draft, sentence: Sentence, earlier: Penalty["payer"]): Penalty[] {
  const { text } = sentence;
  const figures = figuresIn(sentence);
  return figures.flatMap((figure, index) => {
    const clause = clauseAt(text, figure.start);
    const from = figures[index - 1]?.end ?? 0;
    const [lead, tail] = [text.slice(Math.max(clause.start, from), figure.start), text.slice(figure.end, clause.end)];
    const isCap = CAP_BEFORE.test(lead) || CAP_AFTER.test(tail);
    const isOtherSum = /退还|返还|refund|赔偿(?:责任)?(?:总额|上限)/.test(lead) && !PENALTY.test(lead + tail);
    if (isOtherSum || (!isCap && (THRESHOLD.test(lead) || /^(?:以[上下]|时|的$)/.test(tail)))) return [];
    const around = text.slice(
      index === 0 ? 0 : Math.max(from, Math.min(clause.start, clauseAt(text, from).end)),
      Math.min(clause.end, figures[index + 1]?.start ?? clause.end),
    );
    const everyDays = isCap ? undefined : EVERY.find(([pattern]) => pattern.test(around))?.[1];
    const payer =
      liableIn(draft, text, clause.end) ??
      earlier ??
      (isCap ? undefined : (liableIn(draft, sentence.line.topic) ?? byBreach(draft, text)));
    const onPart =
      PART.test(lead) || PART.test(tail.slice(0, 40)) || (sentence.line.row !== undefined && PART.test(text));
    return [{ ...figure, sentence, isCap, everyDays, onPart, payer }];
  });
}

/** Every sum or rate that the draft sets for a breach. */
export const penaltiesOf = once((draft: Draft): Penalty[] => {
  const penalties: Penalty[] = [];
  let last: Sentence | undefined;
  let payer: Penalty["payer"];
  for (const sentence of draft.sentences) {
    const goesOn = last?.line === sentence.line;
    const isTail =
      last?.line.clause === sentence.line.clause &&
      sentence.line.index - last.line.index <= 3 &&
      sentence.rates.length + sentence.money.length > 0 &&
      !/liabilit(?!y under this (?:clause|section|article))|赔偿责任|责任限额/i.test(sentence.text) &&
      /累计|总额|最高|最多|上限|为限|为止|exceed|capped|maximum|accru|limited to|more than|the most|\brate\b/i.test(
        sentence.text,
      );
    if (!isPenalty(sentence) && !isTail) continue;
    if (!goesOn) payer = undefined;
    penalties.push(...penaltiesIn(draft, sentence, payer));
    [last, payer] = [sentence, liableIn(draft, sentence.text) ?? payer];
  }
  return penalties;
});
