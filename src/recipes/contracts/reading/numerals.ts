const DIGITS: Readonly<Record<string, number>> = Object.fromEntries(
  ["零〇", "一壹", "二贰两", "三叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖"].flatMap((chars, value) =>
    [...chars].map((char) => [char, value]),
  ),
);
const PLACES: Readonly<Record<string, number>> = { 十: 10, 拾: 10, 百: 100, 佰: 100, 千: 1000, 仟: 1000 };

/** Patterns for a number, to build others from. */
export const HAN_NUMBER =
  "[零〇一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟]{1,24}(?:点[零一二三四五六七八九]{1,4})?";
export const FIGURE = String.raw`(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,15})(?:\.\d{1,6})?`;

function hanInteger(text: string): number {
  for (const [mark, size] of [
    ["亿", 1e8],
    ["万", 1e4],
  ] as const) {
    const at = text.lastIndexOf(mark);
    if (at >= 0) return (at === 0 ? 1 : hanInteger(text.slice(0, at))) * size + hanInteger(text.slice(at + 1));
  }
  let [sum, digit] = [0, 0];
  for (const char of text) {
    const place = PLACES[char];
    if (place) [sum, digit] = [sum + (digit || 1) * place, 0];
    else digit = digit * 10 + (DIGITS[char] ?? 0);
  }
  return sum + digit;
}

const SMALL =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const SCALES = ["", "thousand", "million", "billion"];
const WORD = `(?:${[...TENS, ...SMALL.toReversed(), "hundred", ...SCALES.slice(1)].join("|")})\\b`;
export const ENGLISH_NUMBER = String.raw`\b${WORD}(?:(?:,? and |,? |-)${WORD}){0,16}`;

function englishInteger(text: string): number {
  let [sum, group] = [0, 0];
  for (const word of text.toLowerCase().split(/[ ,-]+/)) {
    if (SMALL.includes(word)) group += SMALL.indexOf(word);
    else if (TENS.includes(word)) group += 20 + 10 * TENS.indexOf(word);
    else if (word === "hundred") group = (group || 1) * 100;
    else if (SCALES.indexOf(word) > 0) [sum, group] = [sum + (group || 1) * 1000 ** SCALES.indexOf(word), 0];
  }
  return sum + group;
}

/** A number in figures, in Chinese or in English words. */
export function numberOf(text: string): number {
  if (/^\d/.test(text)) return Number(text.replaceAll(",", ""));
  if (/^[a-z]/i.test(text)) return englishInteger(text);
  const [whole = "", fraction = ""] = text.split("点");
  return hanInteger(whole) + Number(`0.${[...fraction].map((char) => DIGITS[char]).join("")}`);
}

/** An amount such as 壹佰元伍角, in fen. */
export function fenOf(text: string): number {
  const part = (unit: string): number => DIGITS[new RegExp(`(.)${unit}`).exec(text)?.[1] ?? ""] ?? 0;
  const yuan = /^[^元圆角分整正]*(?=[元圆整正]|$)/.exec(text)?.[0] ?? "";
  return Math.round(numberOf(yuan) * 100) + part("角") * 10 + part("分");
}

const CAPITALS = "零壹贰叁肆伍陆柒捌玖";

function capitalInteger(value: number): string {
  for (const [mark, size] of [
    ["亿", 1e8],
    ["万", 1e4],
    ["仟", 1000],
    ["佰", 100],
    ["拾", 10],
  ] as const) {
    if (value < size) continue;
    const rest = value % size;
    const tail = rest === 0 ? "" : (rest < size / 10 ? "零" : "") + capitalInteger(rest);
    return capitalInteger(Math.floor(value / size)) + mark + tail;
  }
  return CAPITALS[value] as string;
}

/** An amount in fen as a bank would have it written: 壹拾贰万元整. */
export function inCapitals(fen: number): string {
  const [yuan, jiao, rest] = [Math.floor(fen / 100), Math.floor(fen / 10) % 10, fen % 10];
  const whole = yuan > 0 || fen === 0 ? `${capitalInteger(yuan)}元` : "";
  const middle = jiao > 0 ? `${CAPITALS[jiao]}角` : rest > 0 && yuan > 0 ? "零" : "";
  return whole + middle + (rest > 0 ? `${CAPITALS[rest]}分` : jiao > 0 ? "" : "整");
}

export function inEnglish(value: number): string {
  if (value < 20) return SMALL[value] as string;
  if (value < 100) return TENS[Math.floor(value / 10) - 2] + (value % 10 ? `-${SMALL[value % 10]}` : "");
  const scale = Math.min(3, Math.floor((String(value).length - 1) / 3));
  const size = scale === 0 ? 100 : 1000 ** scale;
  const head = `${inEnglish(Math.floor(value / size))} ${SCALES[scale] || "hundred"}`;
  return value % size ? `${head} ${inEnglish(value % size)}` : head;
}

export function inFigures(minor: number): string {
  return (minor / 100).toLocaleString("en", { minimumFractionDigits: minor % 100 ? 2 : 0 });
}
