import type { Likeness } from "../journal/events.js";
import { canonical, type Json, sha256 } from "../journal/json.js";

/** What masking may change: a reference to a secret, the name in an e-mail address, and any digit. */
const MASKABLE = /\[\[secret[^\]]{0,200}\]\]|(?<![\w.+-])[\w.+-]+(?=@)|\d/g;

export function likenessOf(value: Json | undefined): Required<Likeness> {
  const text = canonical(value);
  return { exact: sha256(text).slice(0, 16), rough: sha256(text.replace(MASKABLE, "0")).slice(0, 12) };
}
