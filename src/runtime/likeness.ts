import type { Likeness } from "../journal/events.js";
import { canonical, type Json, sha256 } from "../journal/json.js";

/** What masking may change, besides any digit: a reference to a secret, and the name in an e-mail address. */
const MASKABLE = /\[\[secret[^\]]{0,200}\]\]|(?<![\w.+-])[\w.+-]+(?=@)/g;
const [ZERO, NINE] = [0x30, 0x39];

function withDigitsZeroed(bytes: Buffer): Buffer {
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    if (byte <= NINE && byte > ZERO) bytes[at] = ZERO;
  }
  return bytes;
}

export function likenessOf(value: Json | undefined): Required<Likeness> {
  const text = canonical(value);
  const bytes = Buffer.from(text);
  const exact = sha256(bytes).slice(0, 16);
  const masked = text.includes("@") || text.includes("[[secret") ? Buffer.from(text.replace(MASKABLE, "0")) : bytes;
  return { exact, rough: sha256(withDigitsZeroed(masked)).slice(0, 12) };
}
