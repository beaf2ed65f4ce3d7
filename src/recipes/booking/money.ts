const CURRENCIES = new Set(Intl.supportedValuesOf("currency"));
const NAMES: Readonly<Record<string, string>> = { RMB: "CNY", 人民币: "CNY", 元: "CNY", "€": "EUR", "£": "GBP" };
/** Signs that several currencies share, so that they settle nothing. */
const SIGNS: Readonly<Record<string, RegExp>> = { "¥": /^(CNY|JPY)$/, $: /^(USD|CAD|AUD|NZD|HKD|SGD|TWD|MXN)$/ };
/** Where ISO 4217, which suppliers count in, has more decimals than everyday use and so than `Intl`. */
const ISO_DECIMALS: readonly [RegExp, number][] = [
  [/^(AFN|ALL|COP|HUF|IDR|IRR|KPW|LAK|LBP|MGA|MMK|PKR|RSD|SOS|SYP|YER)$/, 2],
  [/^IQD$/, 3],
];

/** Far above any fare, and far below where sums stop being exact. */
export const MAX_MINOR = 1e13;

/** The ISO 4217 code for what a person wrote. */
export function currencyOf(written: string): string | undefined {
  const name = written.toUpperCase();
  return CURRENCIES.has(name) ? name : Object.hasOwn(NAMES, name) ? NAMES[name] : undefined;
}

const known = new Map<string, number>();

export function decimalsOf(currency: string): number {
  const decimals =
    known.get(currency) ??
    ISO_DECIMALS.find(([codes]) => codes.test(currency))?.[1] ??
    new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits ??
    2;
  known.set(currency, decimals);
  return decimals;
}

/** `1,200.50` in minor units, by its digits and never through a float. Undefined if it cannot be read for certain. */
export function minorOf(written: string, currency: string): number | undefined {
  const [, before = "", number = "", after = ""] = /^([^\d\s]*)\s*(\d(?:[\d.,'’ ]*\d)?)\s*(\D*)$/.exec(written) ?? [];
  const fits = (mark: string): boolean =>
    mark === "" || currencyOf(mark) === currency || (Object.hasOwn(SIGNS, mark) && !!SIGNS[mark]?.test(currency));
  const decimals = decimalsOf(currency);
  // "1.200" is a little over one in Beijing and twelve hundred in Berlin.
  if (!fits(before) || !fits(after) || (decimals !== 3 && /^\d{1,3}\.\d{3}$/.test(number))) return undefined;
  const [, whole, fraction = ""] =
    /^(\d+|[1-9]\d{0,2}(?:[,'’ ]\d{2,3})*[,'’ ]\d{3})(?:\.(\d*?)0*)?$/.exec(number) ??
    /^(\d+|[1-9]\d{0,2}(?:[. ]\d{3})+),(\d\d?)$/.exec(number) ??
    [];
  if (whole === undefined || /[1-9]/.test(fraction.slice(decimals))) return undefined;
  const minor = Number(whole.replace(/\D/g, "") + fraction.slice(0, decimals).padEnd(decimals, "0"));
  return minor > 0 && minor <= MAX_MINOR ? minor : undefined;
}

/** `1200.50`, for files. */
export function plainAmount(minor: number, currency: string): string {
  const decimals = decimalsOf(currency);
  const digits = String(minor).padStart(decimals + 1, "0");
  return decimals === 0 ? digits : `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}`;
}

/** `CNY 1,200.50`, for people. */
export function priceOf(minor: number, currency: string): string {
  const grouped = plainAmount(minor, currency).replace(/^\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
  return `${currency} ${grouped}`;
}
