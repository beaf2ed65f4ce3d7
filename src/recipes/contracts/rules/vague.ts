import type { Text } from "../playbook.js";
import { GAP } from "../reading/blanks.js";
import { type Draft, quoteOf, type Sentence } from "../reading/draft.js";
import { allOf, anyOf, clip, either, fold } from "../reading/fold.js";
import { ENGLISH_NUMBER, FIGURE, HAN_NUMBER } from "../reading/numerals.js";
import { DATE, periodsIn, type Range } from "../reading/quantities.js";
import { clauseAt, type Fault, type Fix, languageOf, say, wording } from "./finding.js";
import { WHEN } from "./topics.js";

const RULE = "clarity.vague-term";

/** Characters that make 约 the end of another word: 违约, 签约, 履约. */
const BOUND = "违签履解续合条契预公邀节简制租守毁缔失如盟纽要旧密按依相特爽赴商背践废换原本此新婚和规成";
const UNIT = "(?:个|工作日|自然日|[日天周月年元人台套件吨米次份名家万亿成箱批页]|小时|分钟|星期|平方|公[里斤]|千克|%)";
const QUANTITY = String.raw`(?:(?:人民币|RMB ?|USD ?|US\$|[¥$€£])?(?:\d|${GAP})|(?:${HAN_NUMBER}|半)${UNIT}|[百千万]分之|${ENGLISH_NUMBER}|an? (?:day|week|month|year)|half\b)`;
const FIRM = either(
  /最[迟晚长]|至迟|不[得]?(?:迟于|晚于|超过)/,
  /in any (?:event|case)|(?:no|not|no event|no case) (?:later|more) than|at the latest|\b(?:but|and) within/,
);

const URGENT = either(
  /火灾|事故|泄[露漏密]|报警|安全事件|紧急|故障|中断/,
  /\b(?:leak|incident|emergenc|unauthori[sz]ed|fire|outage|accident|(?:data|security) breach)/,
);
/** It says why, or what is hoped, and so binds nobody to a time. */
const AIM = either(
  /为了?[使让]|为了|以便|以期|希望|争取|力争|预计|鉴于/,
  /\b(?:expects?|hopes?|intends?|plans?|wish(?:es)?|aims?|whereas|in order)\b/,
);
const RIGHT = either(/有权|(?<![不认许])可以?(?![用能靠行])/, /\b(?:may|is entitled)\b/);
const NOUN = /期[限间]$|时[间候机]$/;

function deadlineFix(draft: Draft, sentence: Sentence, found: Range): Fix[] | undefined {
  const { text } = sentence;
  const language = languageOf(sentence);
  const period = wording(draft, URGENT.test(text) ? "urgent" : "deadline", language);
  const [lead, rest] = [text.slice(clauseAt(text, found.start).start, found.start), text.slice(found.end)];
  if (RIGHT.test(lead) && !/要求|require/.test(lead)) return undefined;
  const span = sentence.locate(found);
  if (language === "en") return [{ span, text: `${found.start === 0 ? "Within" : "within"} ${period}` }];
  const isLed = /[在于]$|[在于自].*(?:后|起)的?$|[后起]的$/.test(lead);
  const isClosed = /^[之以]?内/.test(rest);
  // 给予合理的时间 names a length of time, and is no deadline.
  if (NOUN.test(text.slice(found.start, found.end)) && !isLed && !isClosed && /给|超[过出]|[为经]$|提前|留/.test(lead))
    return [{ span, text: period }];
  return [{ span, text: (isLed ? "" : "在") + period + (isClosed ? "" : "内") }];
}

function vague(draft: Draft, sentence: Sentence, found: Range, more: Partial<Fault>): Fault {
  const word = quoteOf(draft, sentence.locate(found));
  const message = say(
    `“${word}”含义不确定，应写明具体的期限或数量。`,
    `"${word}" is vague. State the deadline or the quantity.`,
  );
  return { rule: RULE, severity: "error", span: sentence.span, subject: word, message, ...more };
}

/** Striking out "about" makes a period firm, which is a term. How much or how many is a fact. */
function hedge(draft: Draft, sentence: Sentence, word: Range, isBefore: boolean): Fault {
  const { text, money, rates } = sentence;
  const dates = [...text.matchAll(new RegExp(DATE, "g"))].map(({ index, 0: date }) => ({
    start: index,
    end: index + date.length,
  }));
  const beside = ({ start, end }: Range): boolean =>
    isBefore ? start >= word.end && start - word.end <= 2 : end <= word.start + 1 && word.start - end <= 2;
  const cut = {
    start: word.start - (!isBefore && text[word.start - 1] === " " ? 1 : 0),
    end: word.end + (isBefore && text[word.end] === " " ? 1 : 0),
  };
  if ([...periodsIn(text), ...dates].some(beside)) {
    const needsBound = !isBefore && languageOf(sentence) === "zh" && /^[^，。；,;内的前)]/.test(text.slice(word.end));
    return vague(draft, sentence, word, {
      fix: [{ span: sentence.locate(cut), text: !needsBound ? "" : dates.some(beside) ? "前" : "内" }],
    });
  }
  const counted = [...text.matchAll(new RegExp(String.raw`[\d,.]*\d|${HAN_NUMBER}|${ENGLISH_NUMBER}`, "gi"))].map(
    ({ index, 0: figure }) => ({ start: index, end: index + figure.length }),
  );
  const figures = [...money.map(({ value }) => value), ...rates, ...counted].sort(
    (a, b) => a.start - b.start || b.end - a.end,
  );
  const figure = isBefore
    ? figures.find(({ start }) => start >= word.end)
    : figures.filter(({ end }) => end <= word.start).sort((a, b) => b.end - a.end || a.start - b.start)[0];
  if (!figure) return vague(draft, sentence, word, {});
  const now = quoteOf(draft, sentence.locate(figure));
  const apply = (answer: string): Fix[] | Text => {
    const [, exact] =
      new RegExp(
        String.raw`^(?:人民币|[¥$€£]|[A-Z]{3} ?)?(${FIGURE}[万亿%]?|${HAN_NUMBER}|${ENGLISH_NUMBER})[^\d]{0,16}$`,
        "i",
      ).exec(fold(answer).trim()) ?? [];
    if (exact === undefined) return say("请给出一个数字。", "Give a number.");
    const unit = now.endsWith("%") && !exact.endsWith("%") ? "%" : "";
    return [
      { span: sentence.locate(cut), text: "" },
      { span: sentence.locate(figure), text: exact + unit },
    ];
  };
  const words = clip(quoteOf(draft, sentence.locate(clauseAt(text, word.start))), 100);
  const question = say(
    `“${words}”中的 ${now} 是约数。确切的数字是多少？`,
    `In "${words}", ${now} is approximate. What is the exact figure?`,
  );
  return vague(draft, sentence, word, {
    fact: true,
    queries: [{ id: { stem: "exact", span: sentence.locate(figure) }, text: question, apply }],
  });
}

/** "About" is as often a preposition: "captions about 18 birds". */
function isMeasure({ text, money, rates }: Sentence, word: Range): boolean {
  const isLedUpTo =
    /\b(?:of|within|in|is|are|be|for|at|by|to|takes?|costs?|pay|deliver|supply|provide|purchase|after|on) $/i.test(
      text.slice(0, word.start),
    );
  return isLedUpTo || [...money, ...rates, ...periodsIn(text)].some(({ start }) => start === word.end + 1);
}

function softWords(draft: Draft): Fault[] {
  const pattern = new RegExp(`(?<![不未])${anyOf(draft.playbook.vague.warnings)}`, "gi");
  const uses = new Map<string, { sentence: Sentence; times: number }>();
  for (const sentence of draft.sentences)
    for (const word of (sentence.text.match(pattern) ?? []).map((each) => each.toLowerCase()))
      uses.set(word, { sentence: uses.get(word)?.sentence ?? sentence, times: (uses.get(word)?.times ?? 0) + 1 });
  return [...uses].map(([word, { sentence, times }]) => ({
    rule: RULE,
    severity: "warning",
    span: sentence.span,
    subject: word,
    message: say(
      `“${word}”没有确定的标准（共 ${times} 处）。`,
      `"${word}" sets no firm standard (${times === 1 ? "once" : `${times} times`}).`,
    ),
  }));
}

export function vagueTerms(draft: Draft): Fault[] {
  const { deadlines, before_quantity, after_quantity, errors } = draft.playbook.vague;
  const pattern = new RegExp(
    [
      `(?<deadline>(?<![合不舒])${anyOf(deadlines)})`,
      `(?<before>(?<!(?:[${BOUND}](?=约)|on or |information |notice |complaints? ))${anyOf(before_quantity)})(?=[为计合需有在于]?:? ?${QUANTITY})`,
      String.raw`(?<=(?:\d|${GAP}|${HAN_NUMBER}|${ENGLISH_NUMBER})\)?(?:[%‰]|[^\d，。；,;:(]{1,4}| [a-z]+(?: days)?,?)? ?)(?<after>${anyOf(after_quantity)})(?![游班两侧浮限])`,
      `(?<other>${anyOf(errors)})`,
    ].join("|"),
    "gi",
  );
  const quick = new RegExp(anyOf([...deadlines, ...before_quantity, ...after_quantity, ...errors]), "i");
  const faults = draft.sentences
    .filter(({ text }) => quick.test(text))
    .flatMap((sentence) => {
      const { text } = sentence;
      return allOf(pattern, text).flatMap(({ index, 0: word, groups = {} }): Fault[] => {
        const found = { start: index, end: index + word.length };
        if (/^(?:about|around)$/i.test(word) && !isMeasure(sentence, found)) return [];
        if (groups.before || groups.after) return [hedge(draft, sentence, found, Boolean(groups.before))];
        if (groups.other) return [vague(draft, sentence, found, {})];
        const bounded =
          new RegExp(`${WHEN}[之以]?[内前]$`).test(text.slice(0, index)) ||
          new RegExp(`^[之以]?内?\\([^()]{0,6}${WHEN}`).test(text.slice(found.end));
        if (bounded || (FIRM.test(text) && new RegExp(WHEN, "i").test(text)) || /holder $/i.test(text.slice(0, index)))
          return [];
        if (AIM.test(text.slice(clauseAt(text, index).start, index)))
          return [vague(draft, sentence, found, { severity: "warning" })];
        return [vague(draft, sentence, found, { fix: deadlineFix(draft, sentence, found) })];
      });
    });
  return [...faults, ...softWords(draft)];
}
