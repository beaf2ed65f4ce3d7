import { misuse, shown } from "./definition.js";

/** No day is this long, even where the clocks go back. */
const TWO_DAYS_MS = 48 * 3_600_000;

export function checkTimeZone(timeZone: unknown, what: string): void {
  try {
    if (typeof timeZone === "string") return void new Intl.DateTimeFormat("en", { timeZone });
  } catch {}
  throw misuse(`${what} must be a time zone such as "Asia/Shanghai" or "UTC", not ${shown(timeZone)}.`);
}

/** The first millisecond of the next date. It is searched for, since a change of the clocks may leave out midnight. */
export function endOfDay(now: number, timeZone: string): number {
  const { format } = new Intl.DateTimeFormat("en", { timeZone });
  const today = format(now);
  let [within, after] = [Math.floor(now), Math.floor(now) + TWO_DAYS_MS];
  while (after - within > 1) {
    const middle = Math.floor((within + after) / 2);
    if (format(middle) === today) within = middle;
    else after = middle;
  }
  return after;
}
