/** The characters that the rules look for, each followed by its simplified form. */
const TRADITIONAL =
  "約约違违協协議议爭争決决額额價价費费幣币萬万億亿貳贰參叁叄叁陸陆圓圆個个內内後后應应當当時时間间盡尽儘尽適适識识產产權权歸归屬属於于雙双簽签蓋盖貨货驗验務务責责賠赔償偿過过計计總总訴诉訟讼員员會会終终滿满滯滞納纳遲迟週周條条項项買买賣卖購购開开發发術术賃赁託托稱称為为與与給给預预餘余結结匯汇帳账賬账號号戶户銀银稅税機机業业洩泄續续長长該该擔担負负無无單单專专轉转讓让許许對对據据訂订糾纠紛纷轄辖請请聯联電电話话寫写數数筆笔還还繳缴實实際际兩两書书罰罚損损設设廣广製制諮咨詢询顧顾問问採采銷销貸贷勞劳動动運运輸输補补維维變变財财經经繼继貼贴節节報报資资訊讯";
const FOLDS = new Map<string, string>([
  ...[...TRADITIONAL.matchAll(/(.)(.)/g)].map(([, from = "", to = ""]) => [from, to] as const),
  ...[..."“”„「」＂"].map((quote) => [quote, '"'] as const),
  ...[..."‘’"].map((quote) => [quote, "'"] as const),
  ...[..."\t\n\u00a0\u2002\u2003\u2009\u202f\u3000\u200b\ufeff"].map((space) => [space, " "] as const),
  ...[..."‐‑–"].map((dash) => [dash, "-"] as const),
  ["￥", "¥"],
]);
const FOLDABLE = new RegExp(
  `[\uff01-\uff0b\uff0d-\uff1a\uff1c-\uff5e${[...FOLDS.keys()].join("")}]|(?<=[\\d０-９])，(?=[\\d０-９]{3}(?![\\d０-９年]))`,
  "g",
);

/** One spelling for what people type in several: full-width forms, quotes, spaces, traditional characters. It keeps the length. */
export function fold(text: string): string {
  return text.replace(FOLDABLE, (char) => FOLDS.get(char) ?? String.fromCharCode(char.charCodeAt(0) - 0xfee0));
}

/** For telling whether two passages are the same, whatever their spacing. */
export const squeeze = (text: string): string => fold(text).replace(/\s+/g, "");

export const isChinese = (text: string): boolean =>
  (text.match(/\p{Script=Han}/gu)?.length ?? 0) * 5 > (text.match(/[a-z]/gi)?.length ?? 0);

export const escaped = (text: string): string => text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");

/** A pattern for any of these words. English ones match whole words only. */
export function anyOf(words: readonly string[]): string {
  const patterns = words
    .toSorted((a, b) => b.length - a.length)
    .map((word) => escaped(fold(word)).replace(/^\w/, "\\b$&").replace(/\w$/, "$&\\b"));
  return `(?:${patterns.join("|") || "(?!)"})`;
}

/** Joins patterns, such as a Chinese and an English one, into one that ignores case. */
export const either = (...patterns: (RegExp | string)[]): RegExp =>
  new RegExp(patterns.map((each) => (typeof each === "string" ? each : each.source)).join("|"), "i");

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;

/** Text from a person or a model, fit to go into one paragraph. */
export const tidy = (text: string): string =>
  text
    .toWellFormed()
    .replace(/\s*[\r\n]\s*/g, " ")
    .replace(/[\p{Cc}\ufeff\ufffe\uffff]/gu, "");

/** About this many characters before a place, from the start of a word. */
export function leadUpTo(text: string, at: number, length: number): string {
  let start = Math.max(0, at - length);
  while (
    start > 0 &&
    at - start < length + 24 &&
    /^(?:\w\w|[\s\S][\udc00-\udfff])/.test(text.slice(start - 1, start + 1))
  )
    start--;
  return text.slice(start, at);
}

/** As `matchAll`, which copies its pattern at each call. With patterns as long as these, that is most of its cost. */
export function allOf(pattern: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    matches.push(match);
    if (match[0] === "") pattern.lastIndex += (text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1;
  }
  return matches;
}
