import type { Draft, Sentence } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import { periodsIn } from "../reading/quantities.js";
import {
  aliasOf,
  clauseAt,
  type Fault,
  type Fix,
  languageOf,
  otherThan,
  payerOf,
  reword,
  say,
  wording,
} from "./finding.js";
import { totalsOf } from "./prices.js";
import { isPenalty, PAY, PAYMENT_TOPIC } from "./topics.js";

const UP_FRONT = either(
  /签[订署约字]|生效|预付|首付|定金|(?:发货|交货|交付|开工|服务开始|启动|开始[^，。]{0,4})之?前|款到/,
  /in advance|up-?front|(?:on|upon|at|of|after|from|following) (?:the )?(?:date of )?(?:sign|execution|effective date)|(?:before|prior to) (?:any |the )?(?:\w+ ){0,3}(?:deliver|ship|work|commenc|start|begin|perform)|prepa/,
);
const LATER = either(
  /(?:验收|交付|交货|到货|完成|完工|上线|收货)[^，。前]{0,8}[后起]|验收单|验收报告/,
  /(?:after|upon|on|of|following) (?:final |the |successful )?(?:acceptance|delivery|completion)|letter of credit|\bL\/C/,
);
const IN_FULL = either(
  /全额|全款|全部(?:合同|的)?(?:价款|款项|费用|货款|服务费|金额|报酬|开发费)|一次性?(?:向.{2,4})?(?:付清|支付|预付|结清)|付清/,
  /\bin full\b|\b(?:full|entire|whole|total) (?:contract |purchase )?(?:price|fees?|amount|payment|sum)|\ball (?:of the )?fees/,
);
const AT_WILL: readonly (readonly [RegExp, "payer" | "provider"])[] = [
  [
    either(
      /(?:付款|支付|结算)[^，。；]{0,10}由.{1,4}方(?:自行|单方面?|另行|视[^，。]{0,10}|根据[^，。]{0,12})?(?:决定|确定|安排)|(?:自行|单方面?)(?:决定|确定)[^，。；]{0,8}(?:付款|支付)|(?:视|根据)[^，。；]{0,8}(?:资金|财务|经营|预算)[^，。；]{0,8}(?:支付|付款|安排)|(?:随时|任意|无条件|无需理由|无需说明理由|任何理由)[^，。；不]{0,8}(?:拒付|拒绝(?:支付|付款)|扣[减除留]|延[期迟](?:支付|付款)|暂停(?:支付|付款))|背靠背|(?:收到|取得)[^，。；]{0,6}(?:业主|最终用户|最终客户|终端客户|第三方|上游|其客户|财政)[^，。；]{0,12}(?:款|资金)[^，。；]{0,6}(?:后|前提|条件)/,
      /\b(?:withhold|defer|delay|reduce|refuse|suspend)[^.;]{0,40}(?:payment|fees?|amount)[^.;]{0,60}(?:sole discretion|any (?:or no )?reason|without (?:cause|reason))|sole discretion[^.;]{0,40}\b(?:withhold|defer|whether[^.;]{0,12} to pay|when to pay)|\b(?:pay|paid|payment)\b[^.;]{0,60}(?:sole discretion|of its (?:own )?choosing|sees fit|funds (?:are available|permit))|pay[- ](?:when|if)[- ]paid|\bonly (?:if|after|when|once)[^.;]{0,50}(?:been paid|receive[sd]? (?:payment|funds))[^.;]{0,20}(?:by|from) (?:its|the end)/,
    ),
    "payer",
  ],
  [
    either(
      /(?:单方面?|随时|自行)(?:调整|提高|上调|变更)[^，。；]{0,6}(?:价格|费用|服务费|单价|价款)|(?:无论|不论|任何情况|任何原因|即使)[^。；]{0,30}(?:[不概]予?退(?:还|款|回)|不退)/,
      /\b(?:increase|raise|change|adjust)[^.;]{0,20}\b(?:prices?|fees?)[^.;]{0,50}(?:sole discretion|without (?:prior )?(?:notice|consent))|(?:non-?refundable|no refund)[^.;]{0,50}(?:even if|under any circumstances|regardless)/,
    ),
    "provider",
  ],
];

function advance(draft: Draft, sentence: Sentence, price: number | undefined): number | undefined {
  const { text, rates, money, line } = sentence;
  const context = line.row ? line.row.map((cell) => cell.text).join(" ") : text;
  if (
    /每[月年季]|按[月年季]|annual|month|quarter|退还|返还|refund|保证金|押金|保函|insur/i.test(context) ||
    ["lease", "loan", "licence"].includes(draft.kind)
  )
    return undefined;
  const figures = [
    ...rates,
    ...(price && rates.length === 0 ? money.map((each) => ({ ...each, percent: (100 * each.minor) / price })) : []),
  ];
  const shares = figures.filter(({ start, end }, index) => {
    const own = line.row ? context : text.slice(index === 0 ? 0 : clauseAt(text, start).start, clauseAt(text, end).end);
    return (
      UP_FRONT.test(own) &&
      !LATER.test(own) &&
      !/税|VAT|\btax/.test(text.slice(Math.max(0, start - 4), end + 5)) &&
      (line.row || PAY.test(own) || rates.length > 0)
    );
  });
  if (shares.length > 0) return Math.max(...shares.map(({ percent }) => percent));
  const isWhole =
    figures.length === 0 &&
    IN_FULL.test(text) &&
    UP_FRONT.test(text) &&
    !LATER.test(text) &&
    PAY.test(text) &&
    !/余款|尾款|剩余|balance|remain|▢|知识产权|所有权|title/i.test(text);
  return isWhole ? 100 : undefined;
}

export function paymentBalance(draft: Draft): Fault[] {
  const { limits, terms } = draft.playbook;
  const payer = payerOf(draft);
  const price = totalsOf(draft)[0]?.minor;
  const about = draft.sentences.filter(
    (sentence) =>
      (PAY.test(sentence.text) ||
        PAYMENT_TOPIC.test(sentence.line.topic) ||
        /价格|费用|拒付|退|price|fees|refund/i.test(sentence.text)) &&
      !isPenalty(sentence),
  );
  const isAlone = about.filter(({ rates }) => rates.length > 0).length <= 1;
  return about.flatMap((sentence): Fault[] => {
    const { text } = sentence;
    const language = languageOf(sentence);
    const fault = (message: Fault["message"], favours: number, fix?: Fix): Fault[] => [
      { rule: "fairness.payment", severity: "error", span: sentence.span, message, favours, fix: fix && [fix] },
    ];
    const isBare = sentence.money.length === 0 && !sentence.line.row;
    const [pattern, gainer] = AT_WILL.find(([each]) => each.test(text)) ?? [];
    if (
      pattern &&
      !/不得|无权|\b(?:not|neither|no right)\b/.test(text.slice(0, pattern.exec(text)?.index).slice(-24))
    ) {
      const side = gainer === "payer" ? payer : otherThan(payer);
      const message = say(
        `付款与否、何时付款或金额多少取决于${aliasOf(draft, side)}一方。`,
        `Whether, when or how much is paid rests with ${aliasOf(draft, side)} alone.`,
      );
      return fault(
        message,
        side,
        gainer === "payer" && isBare && sentence.rates.length === 0
          ? reword(sentence, wording(draft, "due", language))
          : undefined,
      );
    }
    if (!PAY.test(text) && !(PAYMENT_TOPIC.test(sentence.line.topic) && sentence.rates.length > 0)) return [];
    const share = advance(draft, sentence, price);
    if (share !== undefined && share > limits.advance_percent && share <= 100) {
      const message = say(
        `交付之前须先付 ${Math.round(share)}% 的价款，超过 ${limits.advance_percent}% 的内部上限。`,
        `${Math.round(share)}% of the price is due before anything is delivered, above the house limit of ${limits.advance_percent}%.`,
      );
      return fault(
        message,
        otherThan(payer),
        isBare && isAlone ? reword(sentence, wording(draft, "schedule", language)) : undefined,
      );
    }
    const net = /(?:\bnet[ -]|月结|账期为?)(\d+)/di.exec(text);
    const late = periodsIn(text).find(({ days, start, end }) => {
      const [before, after] = [text.slice(0, start), text.slice(end)];
      const isDelay =
        language === "zh"
          ? (/^[之以]?[内后][^。；]{0,16}(?:支付|付清|付款|结算|结清|付)/.test(after) &&
              /验收|发票|交付|交货|到货|收货|完成|对账/.test(before)) ||
            /(?:付款期限?|账期|月结)[为:]?$/.test(before)
          : /\b(?:within|due|payable|paid|terms (?:are|of)) $/i.test(before) ||
            /^ (?:after|from|of|following) (?:the )?(?:date of )?(?:\w+ ){0,3}(?:invoice|acceptance|delivery)/.test(
              after,
            );
      return (
        days > limits.payment_days + 2 &&
        isDelay &&
        !/质保|保修|保证金|退还|retention|warranty|refund|valid|letter of credit|terminat|disput|repay|audit/i.test(
          text,
        ) &&
        !sentence.rates.some(({ percent }) => percent <= 10) &&
        !["loan", "lease"].includes(draft.kind)
      );
    });
    const [start = 0, end = 0] = net?.indices?.[1] ?? [];
    const slow = late ?? (Number(net?.[1]) > limits.payment_days ? { start, end, days: Number(net?.[1]) } : undefined);
    if (!slow) return [];
    const days = Math.round(slow.days);
    const message = say(
      `付款期限约 ${days} 日，超过 ${limits.payment_days} 日的内部上限。`,
      `Payment takes ${days} days, beyond the house limit of ${limits.payment_days}.`,
    );
    return fault(message, payer, {
      span: sentence.locate(slow),
      text: `${terms.payment_days}${!late ? "" : language === "zh" ? "日" : " days"}`,
    });
  });
}
