/** A calendar day in the shop's time zone: `2026-06-16`. */
export type Day = string;

/** Which of the first two numbers in `03/04/2026` is the day. */
export type DayOrder = "day first" | "month first";

export const DAY_MS = 86_400_000;
const TIME = String.raw`(?:[\sT,]*(?:[上下]午\s*)?\d{1,2}[:时]\d{1,2}分?(?::?\d{1,2}(?:\.\d+)?秒?)?\s*(?:[AP]M)?)?`;
const YEAR_FIRST = new RegExp(String.raw`^(\d{4})\s*[-/.年]\s*(\d{1,2})\s*[-/.月]\s*(\d{1,2})\s*[日号]?${TIME}$`, "i");
const YEAR_LAST = new RegExp(String.raw`^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4})${TIME}$`, "i");
const COMPACT = /^(20\d{2})(\d{2})(\d{2})(?:\s?\d{6})?$/;
const WITH_ZONE = /^(\d{4})-(\d{2})-(\d{2})[T ]\d{2}:\d{2}(?::\d{2}(?:\.\d+)?)?\s?(?:Z|UTC|[+-]\d{2}:?\d{2})$/;
const MONTH_NAMED = new RegExp(
  String.raw`^(?:(\d{1,2})[\s-]+([a-z]{3})[a-z]*\.?|([a-z]{3})[a-z]*\.?\s+(\d{1,2})),?[\s-]+(\d{4})${TIME}$`,
  "i",
);
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

const formats = new Map<string, Intl.DateTimeFormat>();

export function dayAt(time: number, timeZone: string): Day {
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("en-US", { timeZone, year: "numeric", month: "2-digit", day: "2-digit" });
  formats.set(timeZone, format);
  const [month, day, year] = format.format(time).split("/");
  return `${year}-${month}-${day}`;
}

export const daysBetween = (from: Day, to: Day): number => (Date.parse(to) - Date.parse(from)) / DAY_MS;

function dayOf(year: unknown, month: unknown, day: unknown): Day | undefined {
  const date = new Date(Date.UTC(Number(year), Number(month) - 1, Number(day)));
  // Exports write 1970 or 1900 for "no date", which must not count as long ago.
  const real = date.getUTCMonth() === Number(month) - 1 && date.getUTCDate() === Number(day) && Number(year) >= 2000;
  return real ? date.toISOString().slice(0, 10) : undefined;
}

/** The order that a file's own dates prove, such as by a 16 in one place. None if they prove neither, or both. */
export function dayOrderOf(texts: Iterable<string>): DayOrder | undefined {
  const proven = new Set<DayOrder>();
  for (const text of texts) {
    const [, first, second] = YEAR_LAST.exec(text.normalize("NFKC")) ?? [];
    if (Number(first) > 12 && Number(second) <= 12) proven.add("day first");
    if (Number(second) > 12 && Number(first) <= 12) proven.add("month first");
  }
  return proven.size === 1 ? [...proven][0] : undefined;
}

/** Reads a date, and never guesses. */
export function parseDay(
  written: string,
  order: DayOrder | undefined,
  timeZone: string,
): Day | "ambiguous" | undefined {
  const text = written.normalize("NFKC");
  const plain = YEAR_FIRST.exec(text) ?? COMPACT.exec(text);
  if (plain) return dayOf(plain[1], plain[2], plain[3]);
  const zoned = WITH_ZONE.exec(text);
  if (zoned) {
    const time = Date.parse(text.replace(" ", "T").replace(" ", "").replace("UTC", "Z"));
    return dayOf(zoned[1], zoned[2], zoned[3]) && !Number.isNaN(time) ? dayAt(time, timeZone) : undefined;
  }
  const named = MONTH_NAMED.exec(text);
  if (named)
    return dayOf(named[5], MONTHS.indexOf((named[2] ?? named[3] ?? "").toLowerCase()) + 1, named[1] ?? named[4]);
  const [, first, second, year] = YEAR_LAST.exec(text) ?? [];
  const [dayFirst, monthFirst] = [dayOf(year, second, first), dayOf(year, first, second)];
  if (!dayFirst || !monthFirst || dayFirst === monthFirst) return dayFirst ?? monthFirst;
  return order === undefined ? "ambiguous" : order === "day first" ? dayFirst : monthFirst;
}
