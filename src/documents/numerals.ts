const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});
const SMALL =
  "Zero One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen Seventeen Eighteen Nineteen";
const TENS = "Twenty Thirty Forty Fifty Sixty Seventy Eighty Ninety";
const ORDINAL_ENDS: Record<string, string> = {
  one: "irst",
  two: "econd",
  three: "hird",
  five: "ifth",
  eight: "ighth",
  nine: "inth",
  twelve: "welfth",
};

function roman(value: number): string {
  let rest = value;
  return ROMAN.map(([letters, worth]) => {
    const times = Math.floor(rest / worth);
    rest %= worth;
    return letters.repeat(times);
  }).join("");
}

/** After z come aa and bb. */
const letters = (value: number): string => String.fromCharCode(97 + ((value - 1) % 26)).repeat(Math.ceil(value / 26));

function counting(value: number, digits: string, units: string): string {
  const text = [...String(value)]
    .map(
      (digit, place, all) => digits.charAt(Number(digit)) + (digit === "0" ? "" : units.charAt(all.length - place - 2)),
    )
    .join("");
  return text.replace(/零+/g, "零").replace(/零$/, "").replace(/^一十/, "十");
}

function words(value: number): string {
  if (value < 20 || value > 99) return SMALL.split(" ")[value] ?? String(value);
  return TENS.split(" ")[Math.floor(value / 10) - 2] + (value % 10 ? `-${words(value % 10).toLowerCase()}` : "");
}

function ordinalWords(value: number): string {
  return words(value).replace(/[a-z]+$/i, (word) => {
    const end = ORDINAL_ENDS[word.toLowerCase()];
    if (!end) return `${word.replace(/y$/, "ie")}th`;
    const first = { irst: "F", econd: "S" }[end] ?? word.charAt(0);
    return (/^[a-z]/.test(word) ? first.toLowerCase() : first) + end;
  });
}

const ordinal = (value: number): string =>
  value + ((Math.floor(value / 10) % 10 !== 1 && ["th", "st", "nd", "rd"][value % 10]) || "th");
const chinese = (value: number): string => counting(value, "零一二三四五六七八九", "十百千");
const inDigits = (digits: string) => (value: number) =>
  String(value).replace(/\d/g, (digit) => digits.charAt(Number(digit)));
const oneOf = (signs: string) => (value: number) => signs[value - 1] ?? String(value);
const enclosed = (first: number) => (value: number) =>
  value <= 20 ? String.fromCharCode(first + value - 1) : String(value);

/** By the names that Word gives them. */
const FORMATS: Record<string, (value: number) => string> = {
  decimalZero: (value) => String(value).padStart(2, "0"),
  lowerLetter: letters,
  upperLetter: (value) => letters(value).toUpperCase(),
  lowerRoman: roman,
  upperRoman: (value) => roman(value).toUpperCase(),
  ordinal,
  cardinalText: words,
  ordinalText: ordinalWords,
  chineseCounting: chinese,
  chineseCountingThousand: chinese,
  japaneseCounting: chinese,
  taiwaneseCounting: chinese,
  taiwaneseCountingThousand: chinese,
  chineseLegalSimplified: (value) => counting(value, "零壹贰叁肆伍陆柒捌玖", "拾佰仟"),
  ideographLegalTraditional: (value) => counting(value, "零壹貳參肆伍陸柒捌玖", "拾佰仟"),
  ideographDigital: inDigits("〇一二三四五六七八九"),
  ideographTraditional: oneOf("甲乙丙丁戊己庚辛壬癸"),
  ideographZodiac: oneOf("子丑寅卯辰巳午未申酉戌亥"),
  ideographEnclosedCircle: oneOf("㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩"),
  decimalFullWidth: inDigits("０１２３４５６７８９"),
  decimalEnclosedCircle: enclosed(0x2460),
  decimalEnclosedCircleChinese: enclosed(0x2460),
  decimalEnclosedParen: enclosed(0x2474),
  decimalEnclosedFullstop: enclosed(0x2488),
};

/** An unknown format, or a value outside the format's range, gives plain digits. */
export function numeral(value: number, format: string): string {
  if (format === "none") return "";
  return value >= 1 && value < 10_000 && Object.hasOwn(FORMATS, format)
    ? (FORMATS[format]?.(value) ?? "")
    : String(value);
}
