// PostgreSQL's text holds neither NUL nor a lone surrogate, so each is stored as U+0001 and four hexadecimal digits, as is
// U+0001 itself. JSON has none of the three, and is stored as it is.

const MARK = "\u0001";
const UNSTORABLE = new RegExp(`[\0${MARK}\\p{Cs}]`, "gu");
const ESCAPED = new RegExp(`${MARK}([0-9a-f]{4})`, "g");

export function toStored(text: string): string {
  if (text.isWellFormed() && !text.includes("\0") && !text.includes(MARK)) return text;
  return text.replace(UNSTORABLE, (unit) => MARK + unit.charCodeAt(0).toString(16).padStart(4, "0"));
}

export function fromStored(text: string): string {
  if (!text.includes(MARK)) return text;
  return text.replace(ESCAPED, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}
