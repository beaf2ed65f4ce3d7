import { allOf } from "./fold.js";
import { ENGLISH_NUMBER, FIGURE, fenOf, HAN_NUMBER, numberOf } from "./numerals.js";

export interface Range {
  start: number;
  end: number;
}

export interface Money extends Range {
  /** In hundredths. */
  minor: number;
  /** Empty where the text names none. */
  currency: string;
  written: "figures" | "capitals" | "words";
  /** The part to replace when the amount changes: it leaves out the currency. */
  value: Range;
}

export interface Rate extends Range {
  percent: number;
}

export interface Period extends Range {
  days: number;
  /** It is written as a day, so no number of years can take its place. */
  isAnniversary?: boolean;
}

const CURRENCIES: readonly (readonly [string, RegExp])[] = [
  ["HKD", /HK|港/i],
  ["USD", /\$|USD|美[元金]|dollar/i],
  ["EUR", /€|EUR|欧元/i],
  ["GBP", /£|GBP|英镑|pound/i],
  ["JPY", /JPY|日元|yen/i],
  ["CNY", /¥|RMB|CNY|人民币|元|圆|yuan/i],
];
const currencyIn = (text: string): string => CURRENCIES.find(([, pattern]) => pattern.test(text))?.[0] ?? "";

const SIGN = String.raw`(?:人民币[:(]?¥?|[¥€£]|(?:\b(?:US|HK|AU?|CA?|S|NZ) ?)?\$|\b(?:RMB|CNY|USD|EUR|GBP|HKD|JPY|AUD|CAD|SGD|CHF|INR) ?[¥$]?|美[元金]|港[币元]|欧元)`;
const NAME = String.raw`(?:(?:US |U\.S\. |United States |Hong Kong )?dollars?|euros?|pounds sterling|yuan|RMB|CNY|USD|EUR|GBP)\b`;
const HAN_UNIT = "(?:美元|美金|港元|港币|欧元|英镑|日元|元|圆)";
const SCALES: Readonly<Record<string, number>> = {
  万: 1e4,
  亿: 1e8,
  k: 1e3,
  thousand: 1e3,
  m: 1e6,
  million: 1e6,
  billion: 1e9,
};
const MONEY = new RegExp(
  [
    String.raw`(?<sign>${SIGN} ?)?(?<![\d.])(?<value>(?<figure>${FIGURE})(?<scale>[万亿]| ?(?:thousand|million|billion|k|m)\b)?)(?<unit>${HAN_UNIT}| ?${NAME})?`,
    `(?<han>(?<![\\d单多])${HAN_NUMBER}(?:${HAN_UNIT}(?:零?[壹贰叁肆伍陆柒捌玖一二三四五六七八九]角)?(?:零?[壹贰叁肆伍陆柒捌玖一二三四五六七八九]分)?[整正]?|(?<=[万仟佰])整))`,
    String.raw`(?<words>${ENGLISH_NUMBER})(?: and (?<fraction>\d\d|no)/100)?(?: \(${FIGURE}\))? (?:${NAME}|pounds\b)(?: and (?<cents>${ENGLISH_NUMBER}) cents)?`,
    String.raw`\b(?:US Dollars|Dollars|USD|RMB|Euros?) (?<said>${ENGLISH_NUMBER})`,
  ].join("|"),
  "gid",
);

function moneyOf(match: RegExpExecArray, text: string): Money | undefined {
  const { sign, figure, scale, unit, han, words, said, fraction, cents } = match.groups ?? {};
  const whole = { start: match.index, end: match.index + match[0].length, currency: currencyIn(match[0]) };
  const [start, end] = match.indices?.groups?.[figure ? "value" : han ? "han" : words ? "words" : "said"] ?? [0, 0];
  const value = { start, end };
  if (figure) {
    const isPriced = scale === "万" && /[价款费额金][为计:]{0,2}$/.test(text.slice(Math.max(0, start - 4), start));
    if ((!sign && !unit && !isPriced) || /^ ?[%‰]/.test(text.slice(end, end + 2))) return undefined;
    const minor = Math.round(numberOf(figure) * (SCALES[scale?.trim().toLowerCase() ?? ""] ?? 1) * 100);
    return { ...whole, minor, written: "figures", value };
  }
  if (han) {
    if (/^[万亿千百]+[美港欧日]?元$/.test(han)) return undefined;
    const written = /[壹贰叁肆伍陆柒捌玖拾佰仟]/.test(han) ? "capitals" : "figures";
    return { ...whole, minor: fenOf(han.replace(new RegExp(HAN_UNIT), "元")), written, value };
  }
  const small = cents ? numberOf(cents) : Number(fraction) || 0;
  return { ...whole, minor: numberOf(words ?? said ?? "") * 100 + small, written: "words", value };
}

export function moneyIn(text: string): Money[] {
  if (!/[¥€£$元圆万币整镑]|美金|RMB|CNY|USD|EUR|GBP|[A-Z]{3} ?\d|dollar|pound|yuan/i.test(text)) return [];
  return allOf(MONEY, text).flatMap((match) => moneyOf(match, text) ?? []);
}

const NEGATIVE = new RegExp(
  String.raw`(?:^|[^\da-z ]|${SIGN}|^\D* )(?:[-−负]|minus )(?:${SIGN} ?)?(?:\d|${HAN_NUMBER})|^[-−] |^(?:${SIGN} ?)?\((?:${SIGN} ?)?[\d,.]+\)$`,
  "i",
);

/** Whether a folded answer is a sum below zero: -5000, USD -5,000, 负5000元, or (5,000) as accounts write it. */
export const isNegative = (text: string): boolean => NEGATIVE.test(text.replace(/(?<=\d[万元%]*) ?-(?= ?\d)/g, "~"));

const HAN_OR_FIGURE = `(?:${FIGURE}|${HAN_NUMBER})`;
const RATE = new RegExp(
  [
    String.raw`(?<![\d.])(?:${ENGLISH_NUMBER}(?: and (?:one|a)[- ]half)? (?:percent|per cent) \(${FIGURE} ?%\)|${ENGLISH_NUMBER} \(${FIGURE} ?%?\) (?:percent|per cent)\b)`,
    String.raw`(?<![\d.])(?<figure>${FIGURE}) ?(?<mark>%|‰|‱|percent\b|per cent\b)(?:\(百分之${HAN_NUMBER}\))?`,
    String.raw`(?<base>[百千万])分之(?<share>${HAN_OR_FIGURE})(?:\(${FIGURE}[%‰‱]\))?`,
    String.raw`(?<words>${ENGLISH_NUMBER}) (?:percent|per cent)\b`,
    "(?<tenths>[一二两三四五六七八九])成(?![员本果品功交立为])",
    String.raw`(?<half>(?<=[的价款额费])一半|\b(?:one[- ])?half(?= of the (?:total |contract )*(?:price|fees?|value)))`,
  ].join("|"),
  "gi",
);
const PER: Readonly<Record<string, number>> = { "‰": 10, "‱": 100, 千: 10, 万: 100 };

function percentOf({ 0: whole, groups = {} }: RegExpExecArray): number {
  const { figure, mark = "", base = "", share, words, tenths, half } = groups;
  if (tenths || half) return tenths ? numberOf(tenths) * 10 : 50;
  return numberOf(figure ?? share ?? words ?? /[\d.]+/.exec(whole)?.[0] ?? "") / (PER[mark || base] ?? 1);
}

/** Shares, however written: 0.05%, 万分之五, 0.5‰, 百分之二十, thirty percent (30%). */
export function ratesIn(text: string): Rate[] {
  if (!/[%‰‱成半]|分之|per ?cent|half/i.test(text)) return [];
  return allOf(RATE, text).map((match) => ({
    start: match.index,
    end: match.index + match[0].length,
    percent: percentOf(match),
  }));
}

const ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split(" ");
const PERIOD = new RegExp(
  [
    String.raw`(?<![\d年月.第])(?<count>${HAN_OR_FIGURE}|半)(?:\(${HAN_OR_FIGURE}\))?个?(?<unit>工作日|自然日|日历日|日历天|小时|分钟|星期|周年|[日天周月年])`,
    String.raw`(?<![\d.])(?<number>${FIGURE}|${ENGLISH_NUMBER}|\ban?(?= (?:year|month|week)))(?: \((?:${FIGURE}|${ENGLISH_NUMBER})\))?[ -](?<kind>business |working |calendar )?(?<name>minute|hour|day|week|month|year)s?\b`,
    `(?<=the )(?<nth>${ORDINALS.join("|")}) anniversary`,
  ].join("|"),
  "gi",
);
const DAYS: readonly (readonly [RegExp, number])[] = [
  [/年|year/i, 365],
  [/月|month/i, 365 / 12],
  [/周|星期|week/i, 7],
  [/分钟|minute/i, 1 / 1440],
  [/小时|hour/i, 1 / 24],
  [/工作|business|working/i, 7 / 5],
];
const MONTH = String.raw`(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?`;
export const DATE = String.raw`(?:(?:\d{4}|[二〇零一三四五六七八九]{4})年(?:[\d一二三四五六七八九十]{1,2}月(?:[\d一二三四五六七八九十]{1,3}[日号])?)?|\d{1,2}月\d{1,2}[日号]|\b\d{4}[-./]\d{1,2}[-./]\d{1,2}|\b\d{1,2}[-./]\d{1,2}[-./]\d{4}|\b${MONTH} \d{1,2}(?:st|nd|rd|th)?\b(?:,? \d{4})?|\b\d{1,2}(?:st|nd|rd|th)? (?:of )?${MONTH}(?:,? \d{4}|\b))`;
const DATES = new RegExp(DATE, "g");

export function datesIn(text: string): Range[] {
  return allOf(DATES, text).map(({ index, 0: found }) => ({ start: index, end: index + found.length }));
}

/** Lengths of time. A date is not one. */
export function periodsIn(text: string): Period[] {
  return allOf(
    PERIOD,
    text.replace(DATES, (date) => "·".repeat(date.length)),
  ).map((match) => {
    const { count, number, unit, kind = "", name = "", nth } = match.groups ?? {};
    const range = { start: match.index, end: match.index + match[0].length };
    if (nth) return { ...range, days: 365 * (ORDINALS.indexOf(nth.toLowerCase()) + 1), isAnniversary: true };
    const written = count ?? number ?? "";
    const times = written === "半" ? 0.5 : /^an?$/i.test(written) ? 1 : numberOf(written);
    const days = times * (DAYS.find(([pattern]) => pattern.test(unit ?? kind + name))?.[1] ?? 1);
    return { ...range, days };
  });
}
