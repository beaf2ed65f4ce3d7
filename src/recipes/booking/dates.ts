const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/** What a spreadsheet puts after a date that has no time. */
const MIDNIGHT = /[ T]0?0:00(:00(\.0+)?)?Z?$|\s12:00(:00)? AM$/;

function calendarDay(year: number, month: number, day: number): string | undefined {
  const text = `${year}-${String(month).padStart(2, "0")}-${String(day).padStart(2, "0")}`;
  const time = Date.parse(text);
  return year >= 1900 && !Number.isNaN(time) && new Date(time).getUTCDate() === day ? text : undefined;
}

/** `YYYY-MM-DD` for a date as people write it. `03/04/2030` could be either of two days, and gives undefined. */
export function dateOf(written: string): string | undefined {
  const text = written.replace(MIDNIGHT, "").toLowerCase();
  const yearFirst = /^(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?[日号]?$|^(\d{4})(\d\d)(\d\d)$/.exec(text);
  if (yearFirst) return calendarDay(...(yearFirst.slice(1).filter(Boolean).map(Number) as [number, number, number]));
  const [, first = "", second = "", year] = /^(\d\d?|[a-z]+)[-/. ]+(\d\d?|[a-z]+)[-/., ]+(\d{4})$/.exec(text) ?? [];
  const monthOf = (part: string): number => Number(part) || MONTHS.indexOf(part.slice(0, 3)) + 1;
  const readings = new Set([
    calendarDay(Number(year), monthOf(first), Number(second)),
    calendarDay(Number(year), monthOf(second), Number(first)),
  ]);
  readings.delete(undefined);
  return readings.size === 1 ? [...readings][0] : undefined;
}

/** A date, or `in 14 days`, which stays as it is until a run begins. */
export function travelDateOf(written: string): string | undefined {
  const [, english, chinese] = /^in (\d{1,3}) days?$|^(\d{1,3}) ?天[以之]?后$/i.exec(written) ?? [];
  return (english ?? chinese) === undefined ? dateOf(written) : `in ${Number(english ?? chinese)} days`;
}

/** The day on this machine's calendar, some days after a time. */
export function dayAfter(time: Date, days: number): string {
  const day = new Date(time.getFullYear(), time.getMonth(), time.getDate() + days, 12);
  return calendarDay(day.getFullYear(), day.getMonth() + 1, day.getDate()) as string;
}

export function fixDate(date: string, now: Date): string {
  const [, days] = /^in (\d+) days$/.exec(date) ?? [];
  return days === undefined ? date : dayAfter(now, Number(days));
}

/** `HH:MM`. A spreadsheet gives a time of day as one on its day zero. */
export function timeOf(written: string): string | undefined {
  const [, hour, minute, half] = /^(?:1899-12-3[01] )?(\d\d?):([0-5]\d)(?::00)? ?([ap]m)?$/i.exec(written) ?? [];
  if (hour === undefined || Number(hour) > (half ? 12 : 23)) return undefined;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  return `${String(hours).padStart(2, "0")}:${minute}`;
}
