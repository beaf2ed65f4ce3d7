import { type Blank, labelBefore } from "../reading/blanks.js";
import type { Choice } from "../reading/choices.js";
import { sentencesOf } from "../reading/draft.js";
import { either } from "../reading/fold.js";
import type { Line, Span } from "../reading/lines.js";
import { ANNEX } from "../reading/outline.js";
import { isTotalLabel } from "./prices.js";
import {
  ACCOUNT,
  DELIVERY_LABEL,
  DISPUTE,
  INVOICE,
  IP,
  isPenalty,
  PAY,
  PAYMENT_TOPIC,
  PENALTY,
  SECRECY,
} from "./topics.js";

/** For a blank that belongs to none of the elements. */
export const OTHER = "completeness.blank";

/** A blank's surroundings. */
interface Around {
  line: Line;
  /** Its sentence. */
  text: string;
  before: string;
  after: string;
  /** The words that lead up to it, with its own name. */
  label: string;
  /** The last of those words. */
  nearest: string;
  /** A unit follows it. */
  isCount: boolean;
  isPenalty: boolean;
}

const CONTACT = either(
  /地 *址|住所|代表|代理人|负责人|联系|电 *话|传真|邮[编政箱]|证件|代码|接收人/,
  /address|\bADD\b|\btel\b|\bfax\b|e-?mail|contact|signatory/,
);
const IF_ANY = either(/其他|其它|如有|可填写|例外|除外|如$/, /\bother\b|if any|optional/);
const PRICE_LABEL = either(
  /[价费酬租][款格用金]?(?:总额)?[为:(]*(?:人民币)?$|金额|单价/,
  /\b(?:price|fees?|rent|salary)\b(?: (?:is|of|shall be|will be))?(?: USD)?$/,
);
const LIABILITY = /\bcap\b|claim|insur/i;

function isPrice({ line, text, before, after, label }: Around): boolean {
  if (/^种方式计算/.test(after)) return true;
  if (/^[%日天个]|^承担/.test(after) || /第.[笔期]/.test(text) || LIABILITY.test(line.topic)) return false;
  const followsSign = /(?:[¥$€£]|USD|RMB|EUR) *$/.test(before) && /\b(?:price|fees?|rent)\b[^%]*$/i.test(label);
  return followsSign || isTotalLabel(label) || (PRICE_LABEL.test(label.trim()) && !text.includes("%"));
}

function isOfPayment({ line, text, after, label, isCount }: Around): boolean {
  if (/payment (?:terms|period)|invoice period/i.test(label)) return true;
  if (/^[之以]?[前内][^，。；]{0,16}(?:支付|付[清款]|结[清算])/.test(after)) return true;
  return PAY.test(text) ? isCount || /^种|大写|金额/.test(after + label) : isCount && PAYMENT_TOPIC.test(line.topic);
}

function isOfDelivery({ line, text, before, after, label, isCount }: Around): boolean {
  if (DELIVERY_LABEL.test(label) || /\b(?:deliver|ship|complete)\b.*\b(?:than|by|before|on) *$/i.test(before))
    return true;
  if (/^[之以]?[前内][^，。；]{0,16}(?:交付|交货|发货|供货|完工|竣工|上线)/.test(after)) return true;
  if (after.startsWith("种")) return /交付|交货/.test(text + line.topic);
  return isCount && /交付|交货|完工|\bdeliver\b/.test(text) && !/质量|验收|保修/.test(text);
}

/** The first row that fits says which rule a blank leaves unmet. */
const TOPICS: readonly (readonly [rule: string, fits: (around: Around) => boolean])[] = [
  [
    OTHER,
    ({ line, label }) =>
      line.signing || ANNEX.test(line.topic) || INVOICE.test(label) || /开票[^ ]*$/.test(line.topic.trim()),
  ],
  [OTHER, ({ nearest, isCount }) => CONTACT.test(nearest) && !isCount],
  ["completeness.payment", ({ nearest }) => ACCOUNT.test(nearest)],
  ["completeness.penalty", ({ line, isPenalty, isCount }) => isPenalty || (isCount && PENALTY.test(line.topic))],
  [
    "clarity.dispute-forum",
    ({ after, label }) => /^(?:人民)?法院|^仲裁/.test(after) || /courts?\b[^.]*$|jurisdiction/i.test(label),
  ],
  ["clarity.dispute-forum", ({ line, after }) => after.startsWith("种") && DISPUTE.test(line.topic)],
  ["completeness.amount", isPrice],
  [OTHER, ({ line, text }) => [LIABILITY, /解除|终止|terminat/i].some((words) => words.test(`${text} ${line.topic}`))],
  ["completeness.payment", isOfPayment],
  ["completeness.delivery", isOfDelivery],
  ["completeness.confidentiality", ({ text, isCount }) => isCount && SECRECY.test(text)],
  [
    "completeness.ip",
    ({ text, before, after }) =>
      IP.test(text) && (/^方|^所有/.test(after) || /(?:owned by|belongs? to|vests? in) *$/.test(before)),
  ],
];

/** The rule that a blank leaves unmet, and whether the contract can do without it. */
export function ruleFor(line: Line, blank: Blank): { rule: string; optional: boolean } {
  const sentence = sentencesOf(line).find(({ span }) => span.start <= blank.start && blank.end <= span.end);
  const after = line.text.slice(blank.end).trimStart();
  const lead = labelBefore(line.text, blank.start) || (line.row?.[0]?.text ?? "");
  // A long name is advice on what to write, and may mention anything.
  const name = blank.name && blank.name.length < 40 ? blank.name.replaceAll("_", " ") : "";
  const around: Around = {
    line,
    text: sentence?.text ?? line.text,
    before: line.text.slice(0, blank.start),
    after,
    label: `${lead} ${name}`,
    nearest: `${lead.slice(/[a-z]/i.test(lead) ? -24 : -8)} ${name}`,
    isCount: /^(?:个|[日天%‰年月]|工作日|万?元|(?:business )?days|months|years)/.test(after),
    isPenalty: sentence !== undefined && isPenalty(sentence),
  };
  const [rule = OTHER] = TOPICS.find(([, fits]) => fits(around)) ?? [];
  return { rule, optional: rule === OTHER || IF_ANY.test(around.label.trim()) };
}

/** Boxes, none of them ticked, leave an element open where they are its whole content. */
export function ruleForChoice({ text, topic }: Line, { options }: Choice, { start }: Span): string {
  const [lead, names] = [text.slice(0, start).trim() || topic, options.map(({ name }) => name).join(" ")];
  if (/法院|仲裁|\bcourts?\b|arbitra/i.test(names)) return "clarity.dispute-forum";
  if (IP.test(lead) && /(?:归属?于?|属于|owned by|belongs to) ?:?$/.test(lead)) return "completeness.ip";
  return /(?:付款|支付|结算)方式[为:]*$/.test(lead) && /分期|一次/.test(names) ? "completeness.payment" : OTHER;
}
