import type { Text } from "../playbook.js";
import { type Blank, labelBefore } from "../reading/blanks.js";
import type { Choice } from "../reading/choices.js";
import { type Draft, quoteOf, sentencesOf } from "../reading/draft.js";
import { clip, either, escaped, fold, squeeze } from "../reading/fold.js";
import type { Line, Span } from "../reading/lines.js";
import { moneyIn } from "../reading/quantities.js";
import { hasCoverPage, NO_AMOUNT, priceText } from "./elements.js";
import { aliasOf, type Fault, type Fix, type Query, say } from "./finding.js";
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

const OTHER = "completeness.blank";
const overlap = (a: Span, b: Span): boolean => a.line === b.line && a.start <= b.end && b.start <= a.end;

/** Writes an answer into a blank, without saying twice what is printed beside it: "5个工作日" before 个工作日内. */
function fill(line: Line, span: Span, answer: string): Fix {
  const [before, after] = [line.text.slice(0, span.start), line.text.slice(span.end)];
  let text = answer;
  const unit =
    /(?<=[\d\p{Script=Han}]) ?(?:个?工作日|个月|万?元|[%年月日天份]|人民法院|仲裁委员会)$|(?<=\d) (?:business )?(?:days|months|years)$/u.exec(
      text,
    )?.[0];
  if (unit && after.trimStart().startsWith(unit.trim())) text = text.slice(0, -unit.length);
  const sign = /^(?:人民币|[¥$€£]|USD|RMB) ?/.exec(text)?.[0];
  if (sign && before.trimEnd().endsWith(sign.trim())) text = text.slice(sign.length);
  const pad = (beside: string): string =>
    /[A-Za-z:]/.test(beside) &&
    !/\p{Script=Han}/u.test(line.text) &&
    line.text.slice(span.start, span.end).trim() === ""
      ? " "
      : "";
  return { span, text: pad(before.slice(-1)) + text + pad(after.slice(0, 1)) };
}

function partyQuery(draft: Draft, index: number): { query: Query; taken: Span[] } {
  const { gaps = [] } = draft.sides[index] ?? {};
  const who = aliasOf(draft, index);
  const standIn = gaps
    .map((gap) => quoteOf(draft, gap))
    .find((text) => /[xX_*×]/.test(text) && /公司|Ltd|Inc/.test(text));
  const isShared = draft.sides.some(
    (side, other) => other !== index && side.gaps.some((gap) => quoteOf(draft, gap) === standIn),
  );
  const copies =
    standIn && !isShared
      ? draft.lines.flatMap(({ index: line, block }) =>
          [...block.text.matchAll(new RegExp(escaped(standIn), "g"))].map(({ index: start }) => ({
            line,
            start,
            end: start + standIn.length,
          })),
        )
      : [];
  const taken = [...gaps, ...copies.filter((copy) => !gaps.some((gap) => overlap(gap, copy)))];
  const isLabel = ({ line, start }: Span): boolean =>
    /^[^。]{0,30}: *$/.test(draft.lines[line]?.text.slice(0, start) ?? "");
  const beside = draft.sides
    .flatMap(({ places }) => places)
    .find((place) => !draft.lines[place.line]?.signing && isLabel(place));
  const isInHead = taken.some(({ line }) => !draft.lines[line]?.signing);
  const after = beside ? beside.line - (index === 0 ? 1 : 0) : 0;
  const apply = (name: string): Fix[] => [
    ...taken.map((span) => fill(draft.lines[span.line] as Line, span, name)),
    ...(isInHead ? [] : [{ after, text: draft.language === "zh" ? `${who}：${name}` : `${who}: ${name}` }]),
  ];
  return {
    query: {
      id: `party_${"abcdefgh"[index] ?? index}`,
      text: say(`${who}的全称是什么？`, `What is the full legal name of ${who}?`),
      apply,
    },
    taken,
  };
}

function partyFaults(draft: Draft): { faults: Fault[]; taken: Span[] } {
  const rule = "completeness.parties";
  if (hasCoverPage(draft))
    return {
      faults: [
        {
          rule,
          severity: "warning",
          subject: "elsewhere",
          message: say(
            "当事人在另页载明，不在本文件中。",
            "The parties are named on a separate page, which is not in this file.",
          ),
        },
      ],
      taken: [],
    };
  const taken: Span[] = [];
  const faults = draft.sides.flatMap(({ name, gaps, places }, index): Fault[] => {
    const who = aliasOf(draft, index);
    const place = gaps[0] ?? places[0];
    const span = place && { line: place.line, start: Math.max(0, place.start - 40), end: place.end };
    if (name)
      return /某某|^某(?:公司|单位)$/.test(name)
        ? [
            {
              rule,
              severity: "warning",
              span,
              subject: who,
              message: say(`${who}的名称像是化名。`, `The name of ${who} looks like a stand-in.`),
            },
          ]
        : [];
    const asked = partyQuery(draft, index);
    taken.push(...asked.taken);
    return [
      {
        rule,
        severity: "error",
        span,
        subject: who,
        message: say(`未写明${who}的名称。`, `${who} is not named.`),
        fact: true,
        queries: [asked.query],
      },
    ];
  });
  return { faults, taken };
}

const CONTACT = either(
  /地 *址|住所|代表|代理人|负责人|联系|电 *话|传真|邮[编政箱]|证件|代码|接收人/,
  /address|\bADD\b|\btel\b|\bfax\b|e-?mail|contact|signatory/,
);
const ASIDE = either(/其他|其它|如有|可填写|例外|除外|如$/, /\bother\b|if any|optional/);

/** The rule that a blank leaves unmet, and whether the contract can do without it. */
function ruleFor(line: Line, blank: Blank): { rule: string; optional: boolean } {
  const sentence = sentencesOf(line).find(({ span }) => span.start <= blank.start && blank.end <= span.end);
  const label = `${labelBefore(line.text, blank.start) || (line.row?.[0]?.text ?? "")} ${blank.name?.replaceAll("_", " ") ?? ""}`;
  const [text, after] = [sentence?.text ?? line.text, line.text.slice(blank.end).trimStart()];
  const nearest = `${labelBefore(line.text, blank.start).slice(/[a-z]/i.test(label) ? -24 : -8) || (line.row?.[0]?.text ?? "")} ${blank.name ?? ""}`;
  const isCount = /^(?:个|[日天%‰年月]|工作日|万?元|(?:business )?days|months|years)/.test(after);
  const needed = (rule: string): { rule: string; optional: boolean } => ({ rule, optional: ASIDE.test(label.trim()) });
  if (
    line.signing ||
    /附件|附录|Schedule|Exhibit|Annex/.test(line.topic.slice(0, 12)) ||
    INVOICE.test(`${label} ${/开票[^ ]*$/.exec(line.topic) ?? ""}`)
  )
    return { rule: OTHER, optional: true };
  if (CONTACT.test(nearest) && !isCount)
    return { rule: line.clause < 0 ? "completeness.parties" : OTHER, optional: true };
  if (ACCOUNT.test(nearest)) return needed("completeness.payment");
  if (sentence && (isPenalty(sentence) || (PENALTY.test(line.topic) && isCount))) return needed("completeness.penalty");
  if (
    /^(?:人民)?法院|^仲裁/.test(after) ||
    (/^种/.test(after) && DISPUTE.test(line.topic)) ||
    /courts?\b[^.]*$|jurisdiction/i.test(label)
  )
    return needed("clarity.dispute-forum");
  const isPrice =
    /[价费酬租][款格用金]?(?:总额)?[为:(]*(?:人民币)?$|金额|单价|^ *\(?describe fees|\b(?:price|fees?|rent|salary)\b(?: (?:is|of|shall be|will be))?(?: USD)? *$/i.test(
      label.trim(),
    );
  if (
    (isTotalLabel(label) && !/^%/.test(after) && !/第.笔/.test(text)) ||
    (isPrice && !/^[%日天个]/.test(after) && !/第.[笔期]|%/.test(text) && !/承担/.test(after.slice(0, 3))) ||
    /^种方式计算/.test(after)
  )
    return needed("completeness.amount");
  if (
    /[¥$€£] *$|(?:USD|RMB|EUR) *$/.test(line.text.slice(0, blank.start)) &&
    /\b(?:price|fees?|rent)\b[^%]*$/i.test(label) &&
    !/\bcap\b|claim|insur/i.test(line.topic)
  )
    return needed("completeness.amount");
  if (/\b(?:deliver|ship|complete)\b.*\b(?:than|by|before|on) *$/i.test(line.text.slice(0, blank.start)))
    return needed("completeness.delivery");
  if (/解除|终止|terminat|\bcap\b|claim/i.test(`${text} ${line.topic}`)) return { rule: OTHER, optional: true };
  if (
    (PAY.test(text) && (isCount || /^种|大写|金额/.test(after + label))) ||
    /payment (?:terms|period)/i.test(label) ||
    (PAYMENT_TOPIC.test(line.topic) && isCount)
  )
    return needed("completeness.payment");
  if (
    DELIVERY_LABEL.test(label) ||
    (/交付|交货|完工|\bdeliver\b/.test(text) && (isCount || /^种/.test(after)) && !/质量|验收|保修/.test(text)) ||
    (/^种/.test(after) && /交付/.test(line.topic))
  )
    return needed("completeness.delivery");
  if (SECRECY.test(text) && isCount) return needed("completeness.confidentiality");
  return IP.test(text) && /^方?所有|^方/.test(after) ? needed("completeness.ip") : { rule: OTHER, optional: true };
}

/** Boxes, none of them ticked, leave an element open where they are its whole content. */
function ruleForChoice({ text, topic }: Line, { options }: Choice, { start }: Span): string {
  const [lead, names] = [text.slice(0, start).trim() || topic, options.map(({ name }) => name).join(" ")];
  if (/法院|仲裁|\bcourts?\b|arbitra/i.test(names)) return "clarity.dispute-forum";
  if (IP.test(lead) && /(?:归属?于?|属于|owned by|belongs to) ?:?$/.test(lead)) return "completeness.ip";
  return /(?:付款|支付|结算)方式[为:]*$/.test(lead) && /分期|一次/.test(names) ? "completeness.payment" : OTHER;
}

function contextOf({ block, row, column }: Line, { start, end }: Span): string {
  const around = `${block.text.slice(Math.max(0, start - 40), start)}【？】${block.text.slice(end, end + 24)}`.replace(
    /\{\{?[^{}]*\}\}?|^[^{}]*\}\}|\{\{[^{}]*$/g,
    "＿",
  );
  return around === "【？】" && row
    ? `${clip(row[0]?.block.text ?? "", 40)} · ${clip(column ?? "", 30)}`
    : around.toWellFormed();
}

/** Says on which alternatives a place depends. Nothing, if one of them was passed over for another. */
function provisoOf(draft: Draft, span: Span): Text | undefined {
  const conditions = draft.conditions(span);
  if (conditions.some(({ choice }) => choice.options.some(({ chosen }) => chosen))) return undefined;
  const names = conditions.map(({ option }) => `“${clip(option.name, 20)}”`).join(", ");
  return names ? say(`（仅在选择 ${names} 时填写）`, ` (only with choice ${names})`) : say("", "");
}

function choiceQuery(draft: Draft, { options, selector }: Choice, span: Span, proviso: Text): Query {
  const list = options
    .map(({ name, spans: [first] }, index) =>
      selector && first ? clip(quoteOf(draft, first), 24) : `${index + 1}. ${name}`,
    )
    .join("  ");
  const apply = (answer: string): Fix[] | Text => {
    const whole = options.find(({ name }) => squeeze(name) === squeeze(answer));
    const picks = whole
      ? [whole]
      : fold(answer)
          .split(/[,，、;； ]+/)
          .map((word) =>
            options.find(({ name }, index) => [name, String(index + 1)].includes(word.replace(/[()第种]/g, ""))),
          );
    if (picks.some((pick) => !pick)) return say(`请从以下各项中选择：${list}`, `Choose from: ${list}`);
    if (selector) return [{ span: selector, text: picks.map((pick) => pick?.name).join("、") }];
    return options.flatMap(({ box }, index) => {
      const [isPicked, mark] = [picks.includes(options[index]), box ? quoteOf(draft, box) : ""];
      const text = isPicked ? (/^[[(]/.test(mark) ? `${mark[0]} x ${mark.at(-1)}` : "☑") : "☐";
      return box && (isPicked || mark.startsWith("{")) ? [{ span: box, text }] : [];
    });
  };
  const lead = clip(
    (selector
      ? contextOf(draft.lines[span.line] as Line, span)
      : labelBefore(draft.lines[span.line]?.text ?? "", span.start)) ||
      (draft.lines[span.line]?.topic.trim().slice(-30) ?? ""),
    70,
  );
  return {
    id: { stem: "choice", span },
    text: say(`${lead} 请选择${proviso.zh}：${list}`, `${lead} Choose${proviso.en}: ${list}`),
    apply,
  };
}

interface Gap {
  rule: string;
  span: Span;
  query: Query;
}

function blankQuery(draft: Draft, line: Line, blank: Blank, rule: string, proviso: Text): Query {
  const span = { line: line.index, start: blank.start, end: blank.end };
  const [before, after] = [line.text.slice(0, blank.start), line.text.slice(blank.end)];
  const isSum = rule === "completeness.amount" || /金额为 *$/.test(before);
  const hasUnit =
    /[¥$€£]\s*$|(?:USD|RMB) *$/.test(before) || /^ *(?:万?元|dollars)/.test(after) || line.column?.includes("元");
  const apply = (answer: string): Fix[] | Text => {
    const isFigure = /^[\d,.]+万?$/.test(fold(answer));
    const text = isSum && isFigure && !hasUnit ? priceText(draft, answer) : answer;
    if (
      isSum &&
      isTotalLabel(labelBefore(line.text, blank.start)) &&
      !/\d/.test(fold(answer)) &&
      moneyIn(`${answer}元`).length === 0
    )
      return NO_AMOUNT;
    return typeof text === "string" ? [fill(line, span, text)] : text;
  };
  const context = `${blank.name ? `${clip(blank.name, 80)}: ` : ""}${contextOf(line, span)}`;
  return {
    id: { stem: rule === OTHER ? "blank" : (/\w+$/.exec(rule)?.[0] as string), span },
    text: say(context + proviso.zh, context + proviso.en),
    apply,
  };
}

function gapsIn(draft: Draft, taken: readonly Span[]): Gap[] {
  const selectors = new Map(
    draft.choices.flatMap((choice) =>
      choice.selector ? [[`${choice.selector.line} ${choice.selector.start}`, choice] as const] : [],
    ),
  );
  const takenLines = new Set(taken.map(({ line }) => line));
  const gaps = draft.lines.flatMap((line) =>
    line.blanks.flatMap((blank, index): Gap[] => {
      const span = { line: line.index, start: blank.start, end: blank.end };
      const proviso = provisoOf(draft, span);
      const isToSign = line.signing && (!blank.name || /签字|盖章|[年月日]$|signature|date/i.test(blank.name));
      const lead = line.text.slice(0, blank.start);
      const followsSum =
        /\(?大写[:)]* *(?:人民币)? *$/.test(lead) && (index > 0 || moneyIn(lead.replaceAll(" ", "")).length > 0);
      if (
        !proviso ||
        line.aside ||
        isToSign ||
        followsSum ||
        (takenLines.has(line.index) && taken.some((each) => overlap(each, span)))
      )
        return [];
      const { rule, optional } = ruleFor(line, blank);
      const choice = selectors.get(`${span.line} ${span.start}`);
      const query = choice ? choiceQuery(draft, choice, span, proviso) : blankQuery(draft, line, blank, rule, proviso);
      return [{ rule: proviso.en ? OTHER : rule, span, query: { ...query, optional: optional || proviso.en !== "" } }];
    }),
  );
  const boxes = draft.choices.flatMap((choice): Gap[] => {
    const span = choice.options[0]?.box;
    const proviso = span && provisoOf(draft, { ...span, end: span.start });
    if (!span || !proviso || draft.lines[span.line]?.aside || choice.options.some(({ chosen }) => chosen)) return [];
    const rule =
      proviso.en === "" && choice.options.length > 1
        ? ruleForChoice(draft.lines[span.line] as Line, choice, span)
        : OTHER;
    return [{ rule, span, query: { ...choiceQuery(draft, choice, span, proviso), optional: rule === OTHER } }];
  });
  return [...gaps, ...boxes].sort((a, b) => a.span.line - b.span.line || a.span.start - b.span.start);
}

/** Everything that waits to be filled in: one finding for each rule, with a question for each blank. */
export function unfilled(draft: Draft): Fault[] {
  const { faults, taken } = partyFaults(draft);
  const groups = new Map<string, Gap[]>();
  for (const gap of gapsIn(draft, taken)) {
    const key = `${gap.rule} ${gap.query.optional}`;
    (groups.get(key) ?? groups.set(key, []).get(key))?.push(gap);
  }
  for (const gaps of groups.values()) {
    const { rule, span, query } = gaps[0] as Gap;
    const line = draft.lines[span.line] as Line;
    const sentence = sentencesOf(line).find((each) => overlap(each.span, span))?.span;
    const severity = query.optional ? "warning" : "error";
    const message =
      gaps.length === 1
        ? say("此处尚未填写。", "This is not filled in.")
        : say(
            `此处及同类共 ${gaps.length} 处尚未填写。`,
            `This and ${gaps.length - 1} more like it are not filled in.`,
          );
    faults.push({
      rule,
      severity,
      span: sentence ?? { line: span.line, start: 0, end: line.text.length },
      subject: `blank ${severity}`,
      message,
      fact: true,
      queries: gaps.map((gap) => gap.query),
    });
  }
  return faults;
}

/** A printed form, of which only the blanks may change. */
export function isForm({ lines, sides }: Draft): boolean {
  const blanks = lines.reduce((count, line) => count + (line.signing || line.aside ? 0 : line.blanks.length), 0);
  return blanks >= 40 || (blanks >= 10 && sides.every(({ name }) => !name));
}
