import { attempt, decodeWith } from "../../documents/decode.js";
import { unreadable } from "./table.js";

/** Reads UTF-8, UTF-16 or GB18030. A table has too little prose to tell other encodings apart. */
export function decodeText(bytes: Uint8Array): string {
  const text = decodeWith(bytes, () => attempt("gb18030", bytes));
  if (text === undefined) throw unreadable("Its encoding is not UTF-8, GB18030 or UTF-16. Save it again as UTF-8.");
  return text;
}
