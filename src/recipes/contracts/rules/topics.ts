import { GAP } from "../reading/blanks.js";
import type { Sentence } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import { ENGLISH_NUMBER, HAN_NUMBER } from "../reading/numerals.js";
import { DATE } from "../reading/quantities.js";
import { once } from "../reading/recent.js";

/** What sentences are about, by the words that contracts use for it. */

export const PENALTY = either(
  /违约金|滞纳金|罚金|罚款|罚息|赔偿金|逾期(?:付款)?利息|误期赔偿/,
  /liquidated damages|(?<!without |no |not as a |not a )\bpenalt(?:y|ies)\b|\blate (?:payment |delivery )?(?:fee|charge|interest)|\bdelay damages|default interest/,
);
export const BREACH = either(
  /违约|违反|逾期|迟延|延迟|延期|延误|[晚迟][交付]|拖延|拖欠|未按|未能|未达|未履行|不履行|不符合|不合格|擅自|无故/,
  /\b(?:breach|default|miss(?:es)?\b|fails? to|failure to|late\b|delay|overdue|past due)/,
);
const CHARGE = either(
  /支付|赔[偿付给]|偿付|扣除|扣减|承担|加收|计收/,
  /\b(?:pays?|charge|deduct|credit|forfeit|interest|owes?)\b/,
);

/** It sets a sum for a breach, with or without calling it a penalty. */
export const isPenalty = once(({ text, line, rates, money }: Sentence): boolean => {
  if (PENALTY.test(text)) return true;
  if (rates.length + money.length === 0 || /liabilit|indemn|insur|责任(?:总额|上限|限额)|保险/i.test(text))
    return false;
  const isUnderIt = PENALTY.test(line.topic) || (/违约责任/.test(line.topic) && CHARGE.test(text));
  return (
    isUnderIt ||
    (BREACH.test(text) &&
      CHARGE.test(text) &&
      !/质保金|保证金|余款|尾款|验收合格后|退还|返还|refund|balance|retention/i.test(text))
  );
});

export const SECRECY = either(/保密|商业秘密|机密/, /confidential|non-disclosure|secrecy|trade secret/);
export const IP = either(
  /知识产权|智慧财产权|著作(?:财产)?权|版权|专利|技术成果|智力成果/,
  /intellectual property|\bIPRs?\b|\bIP\b|copyright|patent|work product|right, title,? and interest|works? made for hire/,
);
export const DISPUTE = either(
  /争议|纠纷|争端|分歧/,
  /\bdisputes?\b|controvers|disagreement|differences? (?:arising|between)/,
);
export const PRICE = either(
  /价|费|租金|酬|款|金额|工资|薪|佣金|合计|总计|总额|利率|分成/,
  /\b(?:price|fees?|rent|salary|wages?|compensation|remuneration|royalt|commission|consideration|rate|charges?|cost|sum|amount|total|value|pays?|payable|principal|retainer)/,
);
export const PAY = either(
  /支付|付清|付款|付讫|预付|首付|结算|结清|缴纳|交纳|缴付|汇入|汇至|汇款|转账|转给|打款|给付|发放|偿还|还款|还清|[内前时后再即]付|尾款|余款|月结|[季月年]付/,
  /\b(?:pays?|paid|payable|payments?|prepay|due|remit|wire|repay|instal+ments?|deposit|upfront|net \d+|letter of credit)\b/,
);
export const PAYMENT_TOPIC = either(
  /付款|支付|结算|价款|费用|报酬|合同金额|货款|还款/,
  /payment|\bfees\b|\bprice\b|compensation|instal+ment|invoic/,
);
export const ACCOUNT = either(
  /[账帐] *[号户]|户 *名|开户/,
  /\baccount (?:no|number|name)|\bIBAN\b|\bSWIFT\b|bank account/,
);
export const REFUND = either(/退[还回款费]|返还/, /refund|reimburs|pay back/);
export const INVOICE = either(/发票|开票|纳税人|税率|增值税/, /\bVAT\b|tax rate/);

const MANNER = new RegExp(
  either(
    /[不未]?含?税|人民币|.?币|[美欧港日]元|美金|英镑|转[账帐]|电汇|汇[款票]|承兑|支票|现金(?!流)|信用[证卡]|支付宝|微信/,
    /\b(?:VAT|GST|tax|dollar|euro\b|sterling|yuan|currenc|(?:USD|EUR|GBP|RMB|CNY|HKD|JPY)\b)/,
    /\b(?:wire|transfer|remittance|cheque|by check|cash(?! ?flow)|letter of credit|ACH\b|direct debit|credit card)/,
  ),
  "gi",
);

/** Whether new wording leaves out a tax, a currency or a way of paying that the old gave. Both are folded. */
export function losesManner(before: string, after: string): boolean {
  const isOfRights = IP.test(before) && !PAY.test(before);
  return (before.match(MANNER) ?? [])
    .map((word) => word.toLowerCase())
    .some((word) => !after.toLowerCase().includes(word) && !(isOfRights && word === "transfer"));
}

const COUNT = String.raw`(?:\d+|${HAN_NUMBER}|${GAP})`;
/** A period, a date, or a blank where one would stand. */
export const WHEN = String.raw`(?:${COUNT}\)?个?(?:工作日|自然日|日历[日天]|小时|星期|[日天周月年号])|${DATE}|(?:\d+\)?|${ENGLISH_NUMBER}|${GAP}|\[\*+\])[ -](?:business |working |calendar )?(?:hour|day|week|month|year)s?\b)`;

export const DELIVERY_LABEL = either(
  /(?:交付|交货|供货|到货|发货|交房|完工|竣工|完成|上线|履行|服务|开发|租赁|合作|委托|项目|实施|许可|授权|运输|建设|开通)(?:完成|起止)?(?:的)?(?:时间|日期|期限|周期|期间|进度|计划|期(?![内间满]))|工期|租期|里程碑/,
  /\b(?:delivery|shipment|shipping|completion|launch|go-live) (?:date|time|schedule|deadline|period)|\b(?:date|time) of (?:delivery|shipment|completion)|\blead time|\bmilestone|\btimeline|\b(?:service|subscription|lease|SOW|initial) (?:term|period)/,
);

/** Words that leave a term to another paper: an order, a cover page, a schedule. */
export const ELSEWHERE = either(
  /(?:以|见|按|按照|根据|依据|详见|在)[^，。；]{0,10}(?:订单|订货单|采购单|附件|附表|报价单|工作说明书|任务书|确认单)/,
  /\b(?:purchase orders?|the orders?|an order|specific order|order forms?|statements? of work|SOW|cover page|schedule [A-Z\d]\b|exhibit [A-Z\d]\b|annex|price list|quotation)/,
);

export const UNSETTLED = either(
  /(?:另行|另外|再行|届时|以后|日后|后续|稍后)(?:书面)?(?:协商|商定|商议|约定|确定|确认|通知)|留待|协商确定|面议|另议|再议|待定/,
  /\bto follow\b[^.\]]{0,24}[.]?\]|remains? open|to be (?:mutually )?(?:agreed|determined|confirmed|negotiated|decided)|\bagree\w*\b[^.;]{0,40}(?:later date|later stage|at a later)|(?:will|shall) be (?:mutually )?(?:agreed|negotiated|determined) (?:later|separately|at a later|by the parties|between)/,
);
