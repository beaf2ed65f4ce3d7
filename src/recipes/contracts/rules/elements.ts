import type { Element, Text } from "../playbook.js";
import { GAP } from "../reading/blanks.js";
import type { Draft, Sentence } from "../reading/draft.js";
import { anyOf, either, fold } from "../reading/fold.js";
import { isNegative, moneyIn } from "../reading/quantities.js";
import { clauseAt, type Fault, type Fix, fallbackClause, NEGATIVE_SUM, type Query, reword, say } from "./finding.js";
import { AMOUNT_COLUMN, cellValue, labelOf, sumsOf, TOTAL, totalsOf, UNIT_PRICE_COLUMN } from "./prices.js";
import { signatures } from "./signatures.js";
import {
  BREACH,
  DELIVERY_LABEL,
  ELSEWHERE,
  INVOICE,
  IP,
  isPenalty,
  PAY,
  PAYMENT_TOPIC,
  PENALTY,
  PRICE,
  SECRECY,
  UNSETTLED,
  WHEN,
} from "./topics.js";

const ELEMENT_NAMES: Readonly<Record<Element, Text>> = {
  parties: say("当事人", "the parties"),
  amount: say("合同价款", "the price"),
  payment: say("付款安排", "the payment terms"),
  delivery: say("交付或履行期限", "the time of delivery or performance"),
  penalty: say("违约责任", "the consequences of a breach"),
  confidentiality: say("保密义务", "confidentiality"),
  ip: say("知识产权", "intellectual property"),
  signatures: say("签署栏", "a place to sign"),
};

const SECRET_DUTY = either(
  /(?:承担|负有|履行|遵守|负)[^，。；]{0,12}保密(?:义务|责任)|(?:予以|严格|进行|加以|负责|永久|互相|相互|均|都|要|应当?|须)保密|[应须对][^。；]{0,40}(?:保密[，。；,]|保密$|保守)|(?:不得|不能|不准|不应|禁止|不向)[^。；]{0,40}(?:给别人|告诉|外传|泄露|泄漏|披露|透露|外泄|告知第三|提供给(?:任何)?第三)|[仅只][能可限为][^。；]{0,20}使用保密信息|保密信息[^。；]{0,12}[仅只][^。；]{0,4}用于/,
  /\b(?:keep|hold|treat|maintain|protect|safeguard)\b[^.;]{0,140}\b(?:confiden|secret)|\b(?:not|neither|no party|never)\b[^.;]{0,80}\b(?:disclose|divulge|reveal)|(?:is|are|remains?) (?:the |strictly )?confidential/,
);

export function keepsSecrets({ text, line }: Sentence): boolean {
  const isOfSecrets = SECRECY.test(line.text) || SECRECY.test(line.topic) || /信息|资料|information/i.test(text);
  return (
    isOfSecrets &&
    SECRET_DUTY.test(text) &&
    !/密码|login credential|usage data|externally|excluded because|^"[^"]+" means/i.test(text) &&
    !UNSETTLED.test(text) &&
    !/^(?:在不|不)?泄露|在不泄露/.test(text)
  );
}

const hasTime = new RegExp(WHEN, "i");
const PAYS_WHEN = either(
  `(?:${WHEN}|后|(?<![按及准])时(?!间)|之前|当[日天]|同时|每[月年季期]度?|按[月年季期]度?|[月季年][底末初]|货到|尽快|适时|尽早)[^。；]{0,36}?(?:支付|付清|预付|结算|结清|缴纳|交纳|汇入|汇至|转[账给]|打款|付款|给付|发放|偿还|归还借款|还清|付至|付给|[内前先再]付|付\\d)(?![^，。；]{0,5}[后起])`,
  `(?:付款|支付|结算|还款)(?:方式|时间|期限|条件|节点)[为:][^。]{0,40}(?:${WHEN}|[后前时]|月结|[月季年]付|分期|一次性)|月结|押.付.`,
  String.raw`\b(?:pay|pays|paid|payable|payments?|due|remit|repay)\b[^;]{0,160}\b(?:within|upon|on (?:or before|signing|the|delivery|acceptance|completion|receipt|execution)|by (?:the )?(?:\d|[A-Z][a-z]+ \d|end|first|last)|in advance|in arrears|monthly|quarterly|annually|no later than|before|after|against|at signing|each month|as soon|in due)|\b(?:within|upon|on signing|no later than)\b[^;]{0,120}\b(?:pay|remit)\b|\bnet[ -]\d+|letter of credit`,
);
const HANDS_OVER =
  "(?:交付|交货|交稿|交给|做完|发货|送货|供货|送[达至到]|运[抵至达]|到货|完工|竣工|上线|移交|开通|交房|部署|完成(?!验收|付款|支付|审核|整改|修复|补)|提交[^，。；]{0,12}(?:成果|报告|方案|稿|作品)|提供[^，。；]{0,8}(?:服务|数据|货物|产品))";
const DELIVERS_WHEN = either(
  `(?:${WHEN}|尽快|适时|尽早|合理期限)[^。；]{0,30}?${HANDS_OVER}(?![^，。；]{0,8}[后起]|的)`,
  String.raw`\b(?:deliver|ship|complete|dispatch|install|launch|hand over)(?:s|ed|ped|d|y(?= to| by| within| on))?\b[^;]{0,160}(?:${WHEN}|as soon|in due course|within the)|(?:${WHEN})[^;]{0,80}\b(?:deliver|ship|complete)\b`,
  String.raw`\b(?:services?|work|engagement|lease|tenancy)\b[^.;]{0,60}\b(?:commences?|begins?|starts?|runs?|from|for a (?:period|term))\b[^.;]{0,60}${WHEN}`,
);
const CONTRACT_TERM = either(
  /(?:合同|协议)的?(?:有效)?期限?[为:自从至]/,
  /\b(?:agreement|contract|term)\b[^.;]{0,80}\b(?:commences?|begins?|starts?|continues?|remains? in|is valid|expires?|shall be)\b/,
);
const REMEDY = either(/违约责任|赔偿|损失/, /\b(?:liable|indemnif|damages|remed(?:y|ies)|compensat|service credit)/);
const NO_REMEDY = either(
  /不可抗力|互不|不承担|免除|侵权|侵犯|侵害/,
  /force majeure|not be (?:held )?(?:liable|responsible)|neither party (?:is|will be|shall be) liable/,
);
const OWNS = either(
  /归|属于|所有|独享|享有|拥有|许可|授权|授予|共有|保留|转让|让[与予]/,
  /\b(?:owns?|owned|ownership|retains?|keeps?|passes|assigns?|licen[cs]e|vests?|belongs?|property of|grants?|remains?)/,
);

const INFRINGES = either(/侵[犯害权]/, /infring|violat|misappropriat/);

const isTimed = ({ text, line }: Sentence): boolean =>
  hasTime.test(text) || (line.row?.some((cell) => hasTime.test(fold(cell.text).replaceAll(" ", ""))) ?? false);

function statesPrice(draft: Draft): boolean {
  const isPrice = (text: string): boolean =>
    PRICE.test(text) && !/保险|注册资本|insur|liabilit|indemn|责任/i.test(text);
  const priced = sumsOf(draft).filter((sum) =>
    isPrice(
      `${labelOf(sum)} ${sum.sentence.line.row ? sum.sentence.line.column : sum.sentence.text} ${PAYMENT_TOPIC.test(sum.sentence.line.topic) ? "price" : ""}`,
    ),
  );
  const inTable = draft.lines.some(
    (line) =>
      line.column &&
      (AMOUNT_COLUMN.test(line.column) || UNIT_PRICE_COLUMN.test(line.column)) &&
      cellValue(line) &&
      !line.row?.some(({ text, column }) => text.includes("%") && !/税|tax|VAT|规格/i.test(column ?? "")),
  );
  // A table that was laid out with tabs or spaces, as in a PDF, has its figures on the line under its heads.
  const inRows = draft.lines.some(
    ({ text, index }) =>
      /单价|总价|金额|unit price|amount/i.test(text) &&
      !/[。.:，]/.test(text) &&
      / \d[\d,]{2,}(?:\.\d+)?(?: |$)/.test(draft.lines[index + 1]?.text ?? ""),
  );
  const byShare = draft.sentences.some(
    ({ text, rates }) =>
      (/[价费酬金][^。]{0,20}\[\*+\]|\b(?:price|fees?)\b[^.]{0,30}\[\*+\]|无偿提供|不收取任何费用|\bfree of charge|at no (?:cost|charge)[.;]/i.test(
        text,
      ) &&
        !/replace|repair|维修/.test(text)) ||
      (rates.length > 0 && /销售额|收入|利润|营业额|佣金|分成|提成|revenue|net sales|royalt|commission/i.test(text)),
  );
  // Instalments that are shares of a price do not state it.
  return (
    inTable ||
    inRows ||
    byShare ||
    totalsOf(draft).length > 0 ||
    priced.some(
      ({ sentence }) =>
        !sentence.rates.some(({ percent }) => percent >= 20) && !sentence.line.row?.some(({ text }) => /%/.test(text)),
    )
  );
}

const NO_PAYMENT_TERM =
  /逾期|已付|退还|返还|违约|refund|terminat|^if\b.*disput|dispute within|undisputed amounts on|disputed amounts|indemn|liabilit/i;
const LATENESS = either(BREACH, PENALTY);

/** Whether a sentence says when to pay before it turns to what follows from paying late. */
function paysBeforeBreach({ text }: Sentence): boolean {
  const breach = LATENESS.exec(text);
  const lead = text.slice(0, breach ? clauseAt(text, breach.index).start : 0);
  return (
    PAYS_WHEN.test(lead) && !NO_PAYMENT_TERM.test(lead) && !UNSETTLED.test(lead) && !/赔|损失|解除|damages/.test(lead)
  );
}

const TESTS: Readonly<
  Record<Exclude<Element, "parties" | "signatures" | "amount">, (sentence: Sentence, draft: Draft) => boolean>
> = {
  payment: (sentence) => {
    const { text, line, rates, money } = sentence;
    const isOpen = UNSETTLED.test(text) && !hasTime.test(text);
    const isInvoicing = INVOICE.test(text) && !/支付|付清|结算|汇[入至]|转账|[内前]付款|付\d|\bpa[yi]/.test(text);
    if (isOpen || isInvoicing) return false;
    if (isPenalty(sentence) || NO_PAYMENT_TERM.test(text)) return paysBeforeBreach(sentence);
    const isSchedule =
      /付款|支付|结算|payment/i.test(line.topic) &&
      rates.length + money.length > 0 &&
      (isTimed(sentence) || /签订|验收|交付|sign|accept|deliver/i.test(line.row?.[0]?.text ?? text));
    return isSchedule || PAYS_WHEN.test(text);
  },
  delivery: (sentence, { kind }) => {
    const { text, line } = sentence;
    if (
      isPenalty(sentence) ||
      (BREACH.test(text) && !DELIVERY_LABEL.test(text)) ||
      /保密|保修|质保|维护期|发票|confiden|warrant|notice/i.test(text)
    )
      return false;
    const isApart = text.split("，").some((clause) => DELIVERS_WHEN.test(clause) && !PAY.test(clause));
    const isPayment = PAY.test(text) && PAYS_WHEN.test(text) && !DELIVERY_LABEL.test(text) && !isApart;
    const label = DELIVERY_LABEL.exec(text);
    const isLabelled = label
      ? !/^(?:满|届满|结束|到期)/.test(text.slice(label.index + label[0].length)) &&
        (isTimed(sentence) || text.includes(GAP))
      : DELIVERY_LABEL.test(line.topic) && isTimed(sentence);
    const isOngoing = !["sale", "development"].includes(kind) && CONTRACT_TERM.test(text) && hasTime.test(text);
    return !isPayment && !/期满/.test(text) && (isLabelled || DELIVERS_WHEN.test(text) || isOngoing);
  },
  penalty: (sentence) => {
    const { text, line } = sentence;
    if (UNSETTLED.test(text) && sentence.rates.length + sentence.money.length === 0) return false;
    if (isPenalty(sentence) && sentence.rates.length + sentence.money.length > 0 && !line.row) return true;
    if (PENALTY.test(text) && !/taxes/.test(text))
      return !NO_REMEDY.test(text) || sentence.rates.length + sentence.money.length > 0;
    return (
      !line.row &&
      REMEDY.test(text) &&
      (BREACH.test(text) ||
        /承担[^，。]{0,6}赔偿责任/.test(text) ||
        /违约|indemni|remedies/i.test(line.topic) ||
        /\bindemnif/i.test(text)) &&
      !NO_REMEDY.test(text)
    );
  },
  confidentiality: keepsSecrets,
  ip: ({ text, line }) =>
    (IP.test(line.topic)
      ? IP.test(text)
        ? OWNS.test(text) || INFRINGES.test(text)
        : /归|属于|\bowns?\b|belong|property of/.test(text)
      : IP.test(text) && OWNS.test(text) && !(INFRINGES.test(text) && !/归|属于|\bowns?\b/.test(text))) &&
    !UNSETTLED.test(text) &&
    !/"[^"]+" (?:means|includes)|Confidential Information includes/.test(text),
};

const SUBJECTS: Readonly<Partial<Record<Element, RegExp>>> = {
  amount: either(TOTAL, /价格|价款|单价|报酬|服务费|费用|租金/, /\b(?:prices?|fees?)\b/),
  payment: either(/付款|支付|结算/, /\bpayment/),
  delivery: either(DELIVERY_LABEL, /交货|交付/, /\bdeliver|\bshipment|\bperform/),
  penalty: /违约/,
  ip: IP,
};

export const NO_AMOUNT = say(
  "请写明金额和币种，如 120,000元。",
  "Give an amount with its currency, such as USD 12,000.",
);

/** A price as a person gives it, made fit to stand in a sentence. */
export function priceText(draft: Draft, answer: string): string | Text {
  if (isNegative(fold(answer))) return NEGATIVE_SUM;
  const isBare = /^\d[\d,]*(?:\.\d+)?万?$/.test(fold(answer));
  if (isBare && draft.language === "zh") return `人民币${answer}元`;
  return moneyIn(fold(answer).replace(/ (?=[元万])/g, "")).length > 0 ? answer : NO_AMOUNT;
}

function askPrice(draft: Draft, unsettled: Sentence | undefined): Query {
  const apply = (answer: string): Fix[] | Text => {
    const price = priceText(draft, answer);
    if (typeof price !== "string") return price;
    const clause = fallbackClause(draft, "amount", { price });
    return (unsettled && reword(unsettled, clause.text, UNSETTLED)) ?? [clause];
  };
  return { id: "price", text: say("合同总价是多少？", "What is the total price?"), apply };
}

function missing(draft: Draft, element: Element, severity: Fault["severity"]): Fault {
  const { zh, en } = ELEMENT_NAMES[element];
  const rule = `completeness.${element}`;
  const subject = SUBJECTS[element];
  const about = subject
    ? draft.sentences.filter((each) => subject.test(each.text) && !(element !== "penalty" && isPenalty(each)))
    : [];
  const unsettled = about.find(
    ({ text }) =>
      UNSETTLED.test(text) && text.length < 200 && !/未尽|变更|调整|增加|change|adjust|additional/i.test(text),
  );
  const elsewhere = about.find(
    ({ text }) => ELSEWHERE.test(text) && (element !== "ip" || /归属|ownership/i.test(text)),
  );
  if (elsewhere && (!unsettled || ELSEWHERE.test(unsettled.text))) {
    const message = say(
      `${zh}留待订单或附件约定，请一并核对。`,
      `It leaves ${en} to an order or another paper. Check that too.`,
    );
    return { rule, severity: "warning", span: elsewhere.span, subject: "elsewhere", message };
  }
  const message = unsettled
    ? say(`${zh}尚未确定。`, `It leaves ${en} to be agreed later.`)
    : say(`缺少${zh}。`, `Nothing sets out ${en}.`);
  const fault = {
    rule,
    severity: unsettled ? ("error" as const) : severity,
    span: unsettled?.span,
    subject: "missing",
    message,
  };
  if (element === "amount") return { ...fault, fact: true, queries: [askPrice(draft, unsettled)] };
  const clause = fallbackClause(draft, element as keyof typeof TESTS);
  return { ...fault, fix: unsettled ? reword(unsettled, clause.text, UNSETTLED) : [clause] };
}

const TITLES: Readonly<Partial<Record<Element, RegExp>>> = {
  penalty: /^(?:违约(?:责任|处理|条款)?|(?:breach|default|remedies)(?: and \w+)?)$/i,
  confidentiality: /^(?:保密(?:义务|条款|要求|责任)?|confidential(?:ity| information))$/i,
  ip: /^(?:知识产权(?:归属|条款)?|intellectual property(?: rights)?)$/i,
};

/** A clause that is given over to an element supplies it, in whatever words. */
function isUnderOwnTitle(element: Element, { text, line }: Sentence, title = ""): boolean {
  return (
    Boolean(TITLES[element]?.test(title)) &&
    !line.row &&
    !text.includes(GAP) &&
    text.length > 16 &&
    !UNSETTLED.test(text) &&
    !/^(?:无|不适用|本合同不|双方不|none|not app)|留空|略|omitted|reserved/i.test(text)
  );
}

/** The elements that the draft's kind needs and it lacks. Those with a blank are left to the finding about that blank. */
export function missingElements(draft: Draft, blank: ReadonlySet<string>): Fault[] {
  const { required = [], expected = [] } = draft.playbook.kinds[draft.kind] ?? {};
  const soft = new RegExp(anyOf(draft.playbook.vague.deadlines), "i");
  return [...new Set([...required, ...expected])].flatMap((element) => {
    const isOwed = element === "amount" && draft.sentences.some(({ text }) => TOTAL.test(text));
    const severity = required.includes(element) || isOwed ? "error" : "warning";
    if (element === "signatures") return signatures(draft, severity);
    if (element === "parties" || blank.has(`completeness.${element}`)) return [];
    const isVague = ({ text }: Sentence): boolean =>
      soft.test(text) &&
      Boolean(element !== "penalty" && SUBJECTS[element]?.test(text)) &&
      !BREACH.test(text) &&
      !/缺陷|质量问题/.test(text);
    const isThere =
      element === "amount"
        ? statesPrice(draft)
        : draft.sentences.some(
            (sentence) =>
              TESTS[element](sentence, draft) ||
              isVague(sentence) ||
              isUnderOwnTitle(element, sentence, draft.lines[sentence.line.clause]?.heading?.title),
          );
    return isThere ? [] : [missing(draft, element, severity)];
  });
}
