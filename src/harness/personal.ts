import type { LanguageModelV3Message } from "@ai-sdk/provider";
import { type Json, mapStrings, sha256 } from "../journal/json.js";
import type { Reply } from "./reply.js";

export const PERSONAL_KINDS = ["email", "national_id", "bank_card", "phone"] as const;
export type PersonalKind = (typeof PERSONAL_KINDS)[number];

function passesLuhn(text: string): boolean {
  const digits = [...text.replace(/\D/g, "")].reverse().map(Number);
  return (
    digits.reduce((sum, digit, place) => sum + (place % 2 === 0 ? digit : ((digit * 2) % 10) + Number(digit > 4)), 0) %
      10 ===
    0
  );
}

/** In the order in which they are looked for. A card must pass its check digit, so that most order ids stay readable. */
const PATTERNS: Record<PersonalKind, { pattern: RegExp; holds?: (text: string) => boolean }> = {
  email: { pattern: /(?<![\w.+-])[\w.+-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,8}/gi },
  national_id: {
    pattern:
      /(?<!\d)(?:[1-9]\d{5}(?:19|20)\d{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\d{3}[\dXx]|\d{3}-\d{2}-\d{4})(?!\d)/g,
  },
  bank_card: {
    pattern: /(?<!\d)(?:\d{13,19}|\d{4}(?:[ -]\d{4}){3}(?:[ -]\d{3})?|\d{4}[ -]\d{6}[ -]\d{5})(?!\d)/g,
    holds: passesLuhn,
  },
  phone: {
    pattern:
      /(?<![\d+])(?:(?:\+?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0\d{2,3}-\d{7,8}|\+\d(?:[ ()-]{0,2}\d){7,14}|\(\d{3}\) ?\d{3}-\d{4}|\d{3}-\d{3}-\d{4})(?!\d)/g,
  },
};
const PLACEHOLDER = /<?\b((?:EMAIL|NATIONAL_ID|BANK_CARD|PHONE)_[a-p]{8})\b>?/g;

/** Swaps personal data in one prompt for placeholders, and back again in the reply. */
export class Disguise {
  readonly #kinds: readonly PersonalKind[];
  readonly #salt: string;
  readonly #real = new Map<string, string>();

  /** With the same salt a value always gets the same placeholder, which keeps a prompt's prefix cached. */
  constructor(kinds: readonly PersonalKind[], salt: string) {
    this.#kinds = PERSONAL_KINDS.filter((kind) => kinds.includes(kind));
    this.#salt = salt;
  }

  #hide = (original: string): string =>
    this.#kinds.reduce((text, kind) => {
      const { pattern, holds } = PATTERNS[kind];
      return text.replace(pattern, (found) => {
        if (holds && !holds(found)) return found;
        // Letters only, so that no placeholder looks like a number to a later pattern.
        const tag = sha256(this.#salt + found)
          .slice(0, 8)
          .replace(/./g, (hex) => String.fromCharCode(97 + Number.parseInt(hex, 16)));
        const name = `${kind.toUpperCase()}_${tag}`;
        this.#real.set(name, found);
        return `<${name}>`;
      });
    }, original);

  #restore = (text: string): string =>
    text.replace(PLACEHOLDER, (whole, name: string) => this.#real.get(name) ?? whole);

  hide(messages: readonly LanguageModelV3Message[]): LanguageModelV3Message[] {
    return messages.map((message) => {
      if (message.role === "system") return { ...message, content: this.#hide(message.content) };
      const content = message.content.map((part) => {
        if (part.type === "text") return { ...part, text: this.#hide(part.text) };
        if (part.type === "tool-call") return { ...part, input: mapStrings(part.input as Json, this.#hide) };
        if (part.type !== "tool-result" || !("value" in part.output)) return part;
        return { ...part, output: { ...part.output, value: this.#hide(String(part.output.value)) } };
      });
      return { ...message, content } as LanguageModelV3Message;
    });
  }

  /** Reasoning keeps its placeholders: it is signed, and goes back to the model as it came. */
  restore(reply: Reply): Reply {
    const content = reply.content.map((part) => {
      if (part.type === "text") return { ...part, text: this.#restore(part.text) };
      return part.type === "tool-call" && part.input !== undefined
        ? { ...part, input: mapStrings(part.input, this.#restore) }
        : part;
    });
    return { ...reply, content };
  }
}
