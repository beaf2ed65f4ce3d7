import { GAP } from "../reading/blanks.js";
import type { Draft, Sentence } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import { type Period, periodsIn } from "../reading/quantities.js";
import { aliasOf, clauseAt, type Fault, languageOf, otherThan, payerOf, reword, say, wording } from "./finding.js";
import { totalsOf } from "./prices.js";
import { isPenalty, PAY, PAYMENT_TOPIC } from "./topics.js";

type Unfairness = Pick<Fault, "message" | "favours" | "fix">;

const PAYER_DECIDES = either(
  /(?:付款|支付|结算)[^，。；]{0,10}由.{1,4}方(?:自行|单方面?|另行|视[^，。]{0,10}|根据[^，。]{0,12})?(?:决定|确定|安排)/,
  /(?:自行|单方面?)(?:决定|确定)[^，。；]{0,8}(?:付款|支付)/,
  /(?:视|根据)[^，。；]{0,8}(?:资金|财务|经营|预算)[^，。；]{0,8}(?:支付|付款|安排)/,
  /(?:随时|任意|无条件|无需理由|无需说明理由|任何理由)[^，。；不]{0,8}(?:拒付|扣[减除留]|(?:拒绝|延[期迟]|暂停)(?:支付|付款))/,
  /背靠背|(?:收到|取得)[^，。；]{0,6}(?:业主|最终用户|[最终][终端]客户|第三方|上游|其客户|财政)[^，。；]{0,12}(?:款|资金)[^，。；]{0,6}(?:后|前提|条件)/,
  /\b(?:withhold|defer|delay|reduce|refuse|suspend)[^.;]{0,40}(?:payment|fees?|amount)[^.;]{0,60}(?:sole discretion|any (?:or no )?reason|without (?:cause|reason))/,
  /sole discretion[^.;]{0,40}\b(?:withhold|defer|whether[^.;]{0,12} to pay|when to pay)/,
  /\b(?:pay|paid|payment)\b[^.;]{0,60}(?:sole discretion|of its (?:own )?choosing|sees fit|funds (?:are available|permit))/,
  /pay[- ](?:when|if)[- ]paid|\bonly (?:if|after|when|once)[^.;]{0,50}(?:been paid|receive[sd]? (?:payment|funds))[^.;]{0,20}(?:by|from) (?:its|the end)/,
);
const PROVIDER_DECIDES = either(
  /(?:单方面?|随时|自行)(?:调整|提高|上调|变更)[^，。；]{0,6}(?:价格|费用|服务费|单价|价款)/,
  /(?:无论|不论|任何情况|任何原因|即使)[^。；]{0,30}(?:[不概]予?退(?:还|款|回)|不退)/,
  /\b(?:increase|raise|change|adjust)[^.;]{0,20}\b(?:prices?|fees?)[^.;]{0,50}(?:sole discretion|without (?:prior )?(?:notice|consent))/,
  /(?:non-?refundable|no refund)[^.;]{0,50}(?:even if|under any circumstances|regardless)/,
);
const FORBIDDEN = /(?:不得|无权|\b(?:not|neither|no right)\b).{0,24}$/;

/** A sentence with a sum in it cannot be replaced, since the sum is a fact. */
const isReplaceable = ({ money, line }: Sentence): boolean => money.length === 0 && !line.row;

function atWill(draft: Draft, sentence: Sentence): Unfairness | undefined {
  const byPayer = PAYER_DECIDES.exec(sentence.text);
  const found = byPayer ?? PROVIDER_DECIDES.exec(sentence.text);
  if (!found || FORBIDDEN.test(sentence.text.slice(0, found.index))) return undefined;
  const favours = byPayer ? payerOf(draft) : otherThan(payerOf(draft));
  const who = aliasOf(draft, favours);
  const canFix = byPayer && isReplaceable(sentence) && sentence.rates.length === 0;
  return {
    message: say(
      `付款与否、何时付款或金额多少取决于${who}一方。`,
      `Whether, when or how much is paid rests with ${who} alone.`,
    ),
    favours,
    fix: canFix ? reword(sentence, wording(draft, "due", languageOf(sentence)), PAYER_DECIDES) : undefined,
  };
}

const UP_FRONT = either(
  /签[订署约字合完]|生效|预付|首付|定金|先付|(?:发货|交货|交付|开工|服务开始|启动|开始[^，。]{0,4})之?前|款到/,
  /in advance|up[- ]?front|prepa|(?:on|upon|at|of|after|from|following) (?:the )?(?:date of )?(?:sign|execution|effective date)/,
  /(?:before|prior to) (?:any |the )?(?:\w+ ){0,3}(?:deliver|ship|work|commenc|start|begin|perform)/,
);
const LATER = either(
  /(?:验收|交付|交货|到货|完成|完工|上线|收货)[^，。前]{0,8}[后起]|验收单|验收报告/,
  /(?:after|upon|on|of|following) (?:final |the |successful )?(?:acceptance|delivery|completion)|letter of credit|\bL\/C/,
);
const IN_FULL = either(
  /全额|全款|全部(?:合同|的)?(?:价款|款项|费用|货款|服务费|金额|报酬|开发费)|一次性?(?:向.{2,4})?(?:付清|支付|预付|结清)|付清/,
  /\bin full\b|\b(?:full|entire|whole|total) (?:contract |purchase )?(?:price|fees?|amount|payment|sum|value)|\ball (?:of the )?fees/,
);
/** Rent and subscriptions are usually paid ahead, and a deposit is no payment. */
const USUALLY_AHEAD = either(/每[月年季]|按[月年季]|退还|返还|保证金|押金|保函/, /annual|month|quarter|refund|insur/);
const NOT_THE_WHOLE = either(`余款|尾款|剩余|知识产权|所有权|${GAP}`, /balance|remain|title/);

const SCHEDULE = either(IN_FULL, /%|分之|款到|余款|尾款|收到[钱款]再/, /in advance|up[- ]?front|of signing|balance/);

const isUpFront = (text: string): boolean => UP_FRONT.test(text) && !LATER.test(text);

/** The largest share of the price that a sentence makes due before delivery. */
function shareAhead({ text, rates, money, line }: Sentence, price: number | undefined): number {
  const row = line.row?.map((cell) => cell.text).join(" ");
  if (USUALLY_AHEAD.test(row ?? text)) return 0;
  const figures =
    rates.length > 0 || !price ? rates : money.map((sum) => ({ ...sum, percent: (100 * sum.minor) / price }));
  if (figures.length === 0)
    return IN_FULL.test(text) && isUpFront(text) && PAY.test(text) && !NOT_THE_WHOLE.test(text) ? 100 : 0;
  const ahead = figures.filter(({ start, end, percent }, index) => {
    const own = text.slice(index === 0 ? 0 : clauseAt(text, start).start, clauseAt(text, end).end);
    const isTax = /税|VAT|\btax/.test(text.slice(Math.max(0, start - 4), end + 5));
    return isUpFront(row ?? own) && !isTax && percent <= 100 && (rates.length > 0 || PAY.test(row ?? own));
  });
  return Math.max(0, ...ahead.map(({ percent }) => percent));
}

function tooEarly(
  draft: Draft,
  sentence: Sentence,
  price: number | undefined,
  isWholeSchedule: boolean,
): Unfairness | undefined {
  const limit = draft.playbook.limits.advance_percent;
  const share = Math.round(shareAhead(sentence, price));
  if (share <= limit || draft.kind === "licence") return undefined;
  return {
    message: say(
      `交付之前须先付 ${share}% 的价款，超过 ${limit}% 的内部上限。`,
      `${share}% of the price is due before anything is delivered, above the house limit of ${limit}%.`,
    ),
    favours: otherThan(payerOf(draft)),
    fix:
      isReplaceable(sentence) && isWholeSchedule
        ? reword(sentence, wording(draft, "schedule", languageOf(sentence)), SCHEDULE)
        : undefined,
  };
}

const HELD_BACK = either(
  /质保|保修|保证金|退还/,
  /retention|warranty|refund|valid|letter of credit|terminat|disput|repay|audit/,
);
const TERM_BEFORE = either(/(?:付款期限?|账期|月结)[为:]?$/, /\b(?:within|due|payable|paid|terms (?:are|of)) $/);
const AFTER_INVOICE =
  /^ (?:after|from|of|following) (?:the )?(?:date of )?(?:\w+ ){0,3}(?:invoice|acceptance|delivery)/;

function isTimeToPay(text: string, { start, end }: Period): boolean {
  const [before, after] = [text.slice(0, start), text.slice(end)];
  const followsDelivery =
    /验收|发票|交付|交货|到货|收货|完成|对账/.test(before) && /^[之以]?[内后][^。；]{0,16}(?:付|结算|结清)/.test(after);
  return followsDelivery || TERM_BEFORE.test(before) || AFTER_INVOICE.test(after);
}

function tooLate(draft: Draft, sentence: Sentence): Unfairness | undefined {
  const { text, rates } = sentence;
  const { limits, terms } = draft.playbook;
  // A small share that is held back for a while is a retention. Three months count as 90 days.
  if (HELD_BACK.test(text) || rates.some(({ percent }) => percent <= 10 && !/税|tax|VAT/.test(text))) return undefined;
  const period = periodsIn(text).find((each) => each.days > limits.payment_days + 2 && isTimeToPay(text, each));
  const net = /\bnet[ -](\d+)|(?:月结|账期为?)(\d+)(?![\d天日个])/di.exec(text);
  const [start = 0, end = 0] = net?.indices?.[1] ?? net?.indices?.[2] ?? [];
  const days = Math.round(period?.days ?? Number(text.slice(start, end)));
  if (days <= limits.payment_days) return undefined;
  const unit = !period ? "" : languageOf(sentence) === "zh" ? "日" : " days";
  return {
    message: say(
      `付款期限长达 ${days} 日，超过 ${limits.payment_days} 日的内部上限。`,
      `Payment takes ${days} days, beyond the house limit of ${limits.payment_days}.`,
    ),
    favours: payerOf(draft),
    fix: [{ span: sentence.locate(period ?? { start, end }), text: `${terms.payment_days}${unit}` }],
  };
}

export function paymentBalance(draft: Draft): Fault[] {
  const price = totalsOf(draft)[0]?.minor;
  const isSchedule = ({ text, line, rates }: Sentence): boolean =>
    PAY.test(text) || (rates.length > 0 && PAYMENT_TOPIC.test(line.topic));
  const about = draft.sentences.filter(
    (each) => (isSchedule(each) || /价格|费用|拒付|扣|退|price|fees|refund/i.test(each.text)) && !isPenalty(each),
  );
  const withShares = about.filter(
    (each) => isSchedule(each) && each.rates.some(({ percent }) => percent >= 20 || !/税|tax|VAT/.test(each.text)),
  );
  return about.flatMap((sentence): Fault[] => {
    const isWholeSchedule = withShares.every((each) => each === sentence);
    const hasTiming = isSchedule(sentence) && !["lease", "loan"].includes(draft.kind);
    const found =
      atWill(draft, sentence) ??
      (hasTiming ? (tooEarly(draft, sentence, price, isWholeSchedule) ?? tooLate(draft, sentence)) : undefined);
    return found ? [{ rule: "fairness.payment", severity: "error", span: sentence.span, ...found }] : [];
  });
}
