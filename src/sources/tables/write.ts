import { stringify } from "csv-stringify/sync";

/** What Excel would run as a formula, and text that it would turn into a rounded number or strip of its zeros. */
const NEEDS_GUARD = /^[\s]*[=+\-@＝＋－＠]|^[\t\r]|^0\d+$|^\d{12,}$|^\d+e\d+$/i;

/** Starts a CSV file, so that Excel reads it as UTF-8. */
export const CSV_MARK = "\uFEFF";

/**
 * Rows as CSV lines that open safely in Excel. Numbers are written as they are. Text that Excel would change gets a tab
 * in front, or an apostrophe if it could be a formula; `cleanCell` takes either off again.
 */
export function toCsv(rows: readonly (readonly (string | number | null | undefined)[])[]): string {
  const guard = (text: string): string =>
    !NEEDS_GUARD.test(text) ? text : /^\d/.test(text) ? `\t${text}` : `'${text}`;
  return stringify(rows as unknown[][], {
    record_delimiter: "windows",
    quoted_match: /[\t\r\n;]/,
    cast: { string: guard },
  });
}
