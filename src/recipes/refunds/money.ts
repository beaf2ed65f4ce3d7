/** Ten billion in major units: far above any refund, and far below where sums stop being exact. */
const MAX_MINOR = 1e12;

const SYMBOLS: Readonly<Record<string, readonly string[]>> = {
  CNY: ["¥", "元", "RMB", "CN¥", "人民币"],
  USD: ["$", "US$"],
  EUR: ["€"],
  GBP: ["£"],
  HKD: ["HK$"],
};

/** The ways in which a currency is written, the usual one first. */
export function symbolsOf(currency: string): readonly string[] {
  return [...(SYMBOLS[currency] ?? []), currency];
}

/** Whole digits and decimals. A separator before exactly three digits is taken for thousands only where that is sure. */
const FORMS = [
  /^(\d+)(?:\.(\d{1,2})0*)?$/,
  /^([1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.(\d{1,2})0*)?$/,
  /^(\d+|[1-9]\d{0,2}(?:\.\d{3})+),(\d{1,2})$/,
];

/** An amount in minor units, by its digits and never through a float. Undefined if it cannot be read for certain. */
export function parseMoney(written: string, currency: string): number | undefined {
  let text = written.normalize("NFKC").toUpperCase();
  for (const symbol of [...symbolsOf(currency)].sort((a, b) => b.length - a.length)) text = text.replace(symbol, "");
  text = text.trim().replace(/(?<=\d)[ '’](?=\d{3}(\D|$))/g, "");
  const [, sign = "", digits = ""] = /^([-−+(]?)\s*([\d.,]+)\)?$/.exec(text) ?? [];
  // "1.000" is one in Beijing and a thousand in Berlin.
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(digits)) return undefined;
  const match = FORMS.map((form) => form.exec(digits)).find((found) => found !== null);
  if (!match) return undefined;
  const minor = Number((match[1] as string).replace(/\D/g, "")) * 100 + Number((match[2] ?? "").padEnd(2, "0"));
  if (minor > MAX_MINOR) return undefined;
  return sign === "" || sign === "+" ? minor : 0 - minor;
}

/** `8999.00`, for files. */
export function plainMoney(minor: number): string {
  const size = Math.abs(minor);
  return `${minor < 0 ? "-" : ""}${Math.trunc(size / 100)}.${String(size % 100).padStart(2, "0")}`;
}

/** `¥8,999.00`, for people. */
export function formatMoney(minor: number, currency: string): string {
  const symbol = SYMBOLS[currency]?.[0] ?? `${currency} `;
  return symbol + plainMoney(minor).replace(/\B(?=(\d{3})+\.)/g, ",");
}

/** Major units as a person types them, to minor. */
export const toMinor = (major: number): number => Math.round(major * 100);
export const isWholeMinor = (major: number): boolean => Math.abs(major * 100 - toMinor(major)) < 1e-6;
