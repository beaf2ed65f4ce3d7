const DECIMAL = /^(-?)(\d{1,3}(?:,\d{3})+|\d*)(?:\.(\d*))?$/;

/** A Chinese keyboard gives wide digits, and 。 for the point. A comma counts only between thousands. */
function decimalIn(text: string): { sign: string; whole: string; fraction: string } | undefined {
  const [, sign = "", whole = "", fraction = ""] = DECIMAL.exec(text.normalize("NFKC").replace("。", ".").trim()) ?? [];
  if ((whole === "" && fraction === "") || /^0.*,/.test(whole)) return undefined;
  return { sign, whole: whole.replaceAll(",", "") || "0", fraction };
}

export function numberIn(text: string): number | undefined {
  const found = decimalIn(text);
  const value = found && Number(`${found.sign}${found.whole}.${found.fraction}`);
  return value !== undefined && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : undefined;
}

/** An amount in hundredths. It goes by digits, so nothing is rounded. */
export function minorIn(text: string): number | undefined {
  const found = decimalIn(text.replace(/^\s*[¥￥$€£]|元\s*$/g, ""));
  if (!found || found.fraction.length > 2) return undefined;
  const minor = Number(`${found.sign}${found.whole}${found.fraction.padEnd(2, "0")}`);
  return Number.isSafeInteger(minor) ? minor : undefined;
}

export function majorOf(minor: number): string {
  const digits = String(Math.abs(minor)).padStart(3, "0");
  return `${minor < 0 ? "-" : ""}${digits.slice(0, -2)}.${digits.slice(-2)}`;
}
