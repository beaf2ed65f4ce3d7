import { type Draft, quoteOf, type Sentence } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import { aliasOf, type Fault, follow, languageOf, otherThan, reword, say, wording } from "./finding.js";
import { liableIn, MUTUAL, type Penalty, penaltiesOf } from "./penalties.js";
import { totalsOf } from "./prices.js";
import { BREACH, PENALTY } from "./topics.js";

const ONE_SIDED = "fairness.one-sided-penalty";
const EXEMPT = either(
  /(?:不|无[需须]|毋须|免于?|概不|均不|不予)(?:向.方)?(?:承担|支付|负)[^，。；]{0,6}(?:违约责任|违约金|责任|滞纳金|利息)|免责|不(?:视为|构成)违约|不得(?:向.方)?(?:主张|要求|追究)[^，。；]{0,8}(?:违约|赔偿|利息)/,
  /\b(?:no|not|never)\b[^.;]{0,40}\b(?:liab\w+|penalt\w+|interest|damages)|\b(?:no|without) (?:penalty|interest|liability)/,
);
const EXCUSED = either(
  /不可抗力|原因|导致|造成|致使|因[甲乙第]|由于|顺延|间接|除外|宽限|日内的/,
  /force majeure|caused by|due to|beyond|result|indirect|consequential|to the extent|disputed|unless|except|warrant|\bexceed/,
);
const OWN_BREACH = either(
  /^[^，。；]{0,4}(?:逾期|迟延|延迟|延期|延误|[晚迟][付交]|违约|违反|未按|拖欠)/,
  /^(?:(?:无论|不论|在任何)[^。；]{0,10})?[均概]?(?:不|无[需须])承担(?:任何)?违约责任/,
  /^[^.;]{0,90}\b(?:late (?:payment|delivery)|pays late|delivers late|its (?:own )?(?:breach|delay)|any (?:breach|delay)|fails to (?:pay|deliver)|delay in|is late)/,
);
const RECIPROCAL = either(
  /同等(?:标准|比例|的?违约)|同样(?:标准|适用)|对等|相同(?:标准|比例)|同一标准|参照[^，。]{0,8}执行/,
  /on the same (?:terms|basis)|(?:the same|an? (?:equal|equivalent|like)) (?:\w+ )?(?:rate|penalty|sum|amount)|applies equally|reciprocal|vice versa/,
);

function exemptions(draft: Draft): Fault[] {
  return draft.sentences.flatMap((sentence): Fault[] => {
    const { text } = sentence;
    if (!EXEMPT.test(text) || EXCUSED.test(text) || MUTUAL.test(text) || /neither|互不/i.test(text)) return [];
    const named = draft.mentions(text);
    const at = EXEMPT.exec(text)?.index ?? 0;
    const breaker = named.findLast(
      ({ end }) => end <= at + 40 && OWN_BREACH.test(text.slice(end)) && (end <= at || languageOf(sentence) === "en"),
    );
    const isBarred = text.startsWith("不得", at);
    const freed = isBarred ? breaker : (named.findLast(({ start }) => start <= at + 1) ?? breaker);
    if (!breaker || freed?.side !== breaker.side || /有权|\bmay\b|解除|terminat/.test(text.slice(0, at))) return [];
    const who = aliasOf(draft, breaker.side);
    const isWhole = sentence.rates.length + sentence.money.length === 0;
    return [
      {
        rule: ONE_SIDED,
        severity: "error",
        span: sentence.span,
        message: say(`${who}违约却不承担责任。`, `${who} is freed from liability for its own breach.`),
        fix: isWhole
          ? reword(sentence, wording(draft, "liable", languageOf(sentence), breaker.side), EXEMPT)
          : undefined,
        favours: breaker.side,
      },
    ];
  });
}

const isPaymentInterest = ({ sentence, everyDays = 0 }: Penalty): boolean =>
  everyDays >= 30 ||
  (languageOf(sentence) === "en" &&
    /interest|late (?:payment|fee|charge)|overdue/i.test(sentence.text) &&
    !/liquidated|penalt/i.test(sentence.text));

/** Whether the side without a figure still pays for its breach: by a credit, or by another clause's terms. */
function answersOtherwise(draft: Draft, side: number): boolean {
  return draft.sentences.some((sentence) => {
    const { text, line } = sentence;
    const isUnder = PENALTY.test(text) || /违约/.test(line.topic);
    if (RECIPROCAL.test(text) && (isUnder || BREACH.test(text))) return true;
    const pays =
      /按(?:照)?(?:本合同)?(?:第.{1,5}条|附件)|双倍返还|▢|service credits?/i.test(text) ||
      (PENALTY.test(text) &&
        /支付|承担|\bpay\b/.test(text) &&
        !EXEMPT.test(text) &&
        !/不足|不影响|不免除|扣除/.test(text));
    return (isUnder || /service credits?/i.test(text)) && pays && BREACH.test(text) && liableIn(draft, text) === side;
  });
}

function unequal(draft: Draft, penalties: readonly Penalty[]): Fault[] {
  const price = totalsOf(draft)[0]?.minor;
  const sizeOf = ({ percent, minor = 0, everyDays = 1 }: Penalty): number =>
    (percent ?? (price ? (100 * minor) / price : minor)) / everyDays;
  const sorts = [
    ({ everyDays }: Penalty) => everyDays !== undefined,
    ({ everyDays, isCap }: Penalty) => !everyDays && !isCap,
    ({ isCap }: Penalty) => isCap,
  ];
  return sorts.flatMap((isSort): Fault[] => {
    const [first, second] = [0, 1].map(
      (side) =>
        penalties
          .filter((each) => each.payer === side && isSort(each) && !each.onPart)
          .sort((a, b) => sizeOf(b) - sizeOf(a))[0],
    );
    if (!first || !second || (!price && (first.percent === undefined) !== (second.percent === undefined))) return [];
    const [high, low] = sizeOf(first) > sizeOf(second) ? [first, second] : [second, first];
    if (sizeOf(high) <= sizeOf(low) * draft.playbook.limits.penalty_ratio + 1e-9) return [];
    const [dear, cheap] = [high, low].map((each) => quoteOf(draft, each.sentence.locate(each)));
    const [payer, gainer] = [aliasOf(draft, high.payer as number), aliasOf(draft, low.payer as number)];
    const isAlike =
      high.percent !== undefined &&
      low.percent !== undefined &&
      high.everyDays === low.everyDays &&
      !high.multiple &&
      !low.multiple &&
      high.sentence.money.length === 0;
    return [
      {
        rule: ONE_SIDED,
        severity: "error",
        span: high.sentence.span,
        subject: dear,
        related: [low.sentence.line.index],
        message: say(
          `违约金不对等：${payer}为 ${dear}，${gainer}为 ${cheap}。`,
          `The penalties are unequal: ${dear} for ${payer}, ${cheap} for ${gainer}.`,
        ),
        fix: isAlike ? [{ span: high.sentence.locate(high), text: cheap as string }] : undefined,
        favours: low.payer as number,
      },
    ];
  });
}

export function oneSidedPenalty(draft: Draft): Fault[] {
  const exempt = exemptions(draft);
  // Under an NDA either side may be the one that receives, and under an employment contract the law sets the rest.
  const penalties = penaltiesOf(draft).filter(
    ({ sentence }) =>
      draft.kind !== "nda" || !/接[收受]方|披露方|receiving|recipient|disclos(?:er|ing)/i.test(sentence.text),
  );
  const charged = penalties.filter(
    ({ isCap, payer, sentence }) => !isCap && (payer !== undefined || !sentence.line.row),
  );
  const payers = new Set(charged.map(({ payer }) => payer));
  const [only] = payers;
  if (payers.size !== 1 || typeof only !== "number") return [...exempt, ...unequal(draft, penalties)];
  const other = otherThan(only);
  if (exempt.length > 0 || answersOtherwise(draft, other)) return exempt;
  const { sentence } = charged[0] as Penalty;
  const last = draft.sentences.findLast(({ line }) => line === (charged.at(-1) as Penalty).sentence.line) as Sentence;
  const isOneWay =
    draft.kind === "nda" &&
    !draft.sentences.some(({ text }) => /双方[^。]{0,30}保密|双向|互为|mutual|each party/i.test(text));
  const [bound, free] = [aliasOf(draft, only), aliasOf(draft, other)];
  return [
    {
      rule: ONE_SIDED,
      severity:
        charged.every(isPaymentInterest) || isOneWay || ["loan", "employment"].includes(draft.kind)
          ? "warning"
          : "error",
      span: sentence.span,
      related: [last.line.index],
      message: say(
        `只有${bound}须支付违约金，${free}违约则没有。`,
        `Only ${bound} pays a penalty. ${free} pays none for its own breach.`,
      ),
      fix: [follow(last, wording(draft, "mirror", languageOf(last), only))],
      favours: other,
    },
  ];
}
