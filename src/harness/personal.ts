import type { LanguageModelV3Message } from "@ai-sdk/provider";
import { isObject, type Json, sha256 } from "../journal/json.js";
import type { Reply } from "./reply.js";

export const PERSONAL_KINDS = ["email", "national_id", "bank_card", "phone"] as const;
export type PersonalKind = (typeof PERSONAL_KINDS)[number];

export function passesLuhn(text: string): boolean {
  const digits = [...text.replace(/\D/g, "")].reverse().map(Number);
  return (
    digits.reduce((sum, digit, place) => sum + (place % 2 === 0 ? digit : ((digit * 2) % 10) + Number(digit > 4)), 0) %
      10 ===
    0
  );
}

/** The cards among groups of digits, which may have a year before them or a security code after. */
function cardsIn(run: string): string[] {
  const groups = run.split(/(?<=[ -])/);
  for (let from = 0; from < groups.length; from++) {
    for (let to = Math.min(groups.length, from + 5); to > from; to--) {
      const card = groups.slice(from, to).join("").replace(/[ -]$/, "");
      const { length } = card.replace(/\D/g, "");
      if (length >= 13 && length <= 19 && passesLuhn(card)) return [card, ...cardsIn(groups.slice(to).join(""))];
    }
  }
  return [];
}

/** In the order in which they are looked for. A card must pass its check digit, so that most order ids stay readable. */
const PATTERNS: Record<PersonalKind, RegExp> = {
  email: /(?<![\w.+-])[\w.+-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63}){1,8}/gi,
  national_id:
    /(?<!\d)(?:[1-9]\d{5}(?:19|20)\d{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\d{3}[\dXx]|\d{3}-\d{2}-\d{4})(?!\d)/g,
  bank_card: /(?<!\d)(?:\d{13,19}|\d{4}(?:[ -]\d{3,6}){2,20})(?!\d)/g,
  phone:
    /(?<![\d+])(?:(?:\+?86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0\d{2,3}-\d{7,8}|\+\d(?:[ ()-]{0,2}\d){7,14}|\(\d{3}\) ?\d{3}-\d{4}|\d{3}-\d{3}-\d{4})(?!\d)/g,
};
/** Much of a prompt is JSON, where the `n` of a line break is no part of the address after it. */
const ESCAPE = /(\\(?:u[0-9a-f]{4}|[nrtbf\\]))/;
const PLACEHOLDER = /<?\b((?:EMAIL|NATIONAL_ID|BANK_CARD|PHONE)_[a-p]{8})\b>?/g;

/** A text with each piece of personal data of these kinds replaced. */
export function replacePersonal(
  text: string,
  kinds: readonly PersonalKind[],
  replace: (kind: PersonalKind, real: string) => string,
): string {
  const replaceKind = (piece: string, kind: PersonalKind): string =>
    piece.replace(PATTERNS[kind], (found) =>
      (kind === "bank_card" ? cardsIn(found) : [found]).reduce(
        (rest, real) => rest.replace(real, replace(kind, real)),
        found,
      ),
    );
  return text
    .split(ESCAPE)
    .map((piece, index) => (index % 2 === 0 ? kinds.reduce(replaceKind, piece) : piece))
    .join("");
}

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

  #placeholder(kind: PersonalKind, real: string): string {
    // Letters only, so that no placeholder looks like a number to a later pattern.
    const tag = sha256(this.#salt + real)
      .slice(0, 8)
      .replace(/./g, (hex) => String.fromCharCode(97 + Number.parseInt(hex, 16)));
    const name = `${kind.toUpperCase()}_${tag}`;
    this.#real.set(name, real);
    return `<${name}>`;
  }

  #hide = (text: string): string => replacePersonal(text, this.#kinds, (kind, real) => this.#placeholder(kind, real));

  hideIn(value: Json): Json {
    if (Array.isArray(value)) return value.map((item) => this.hideIn(item));
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, this.hideIn(inner)]));
    const hidden = typeof value === "string" || typeof value === "number" ? this.#hide(String(value)) : String(value);
    return hidden === String(value) ? value : hidden;
  }

  /** A model can only write a placeholder as text, even where its tool wants a number. */
  #restoreAs(value: Json, schema: unknown): Json {
    const { type, properties, items } = isObject(schema) ? schema : ({} as Record<string, unknown>);
    if (Array.isArray(value)) return value.map((item) => this.#restoreAs(item, items));
    if (isObject(value)) {
      return Object.fromEntries(
        Object.entries(value).map(([key, inner]) => [
          key,
          this.#restoreAs(inner, isObject(properties) && properties[key]),
        ]),
      );
    }
    if (typeof value !== "string") return value;
    const text = this.#restore(value);
    return (type === "number" || type === "integer") && text !== value && /^[1-9]\d{0,14}$/.test(text)
      ? Number(text)
      : text;
  }

  #restore = (text: string): string =>
    text.replace(PLACEHOLDER, (whole, name: string) => this.#real.get(name) ?? whole);

  hide(messages: readonly LanguageModelV3Message[]): LanguageModelV3Message[] {
    return messages.map((message) => {
      if (message.role === "system") return { ...message, content: this.#hide(message.content) };
      const content = message.content.map((part) => {
        if (part.type === "text") return { ...part, text: this.#hide(part.text) };
        if (part.type === "tool-call") return { ...part, input: this.hideIn(part.input as Json) };
        if (part.type !== "tool-result" || !("value" in part.output)) return part;
        return { ...part, output: { ...part.output, value: this.#hide(String(part.output.value)) } };
      });
      return { ...message, content } as LanguageModelV3Message;
    });
  }

  /** Reasoning keeps its placeholders: it is signed, and goes back to the model as it came. */
  restore(reply: Reply, tools: readonly { name: string; inputSchema: unknown }[]): Reply {
    const content = reply.content.map((part) => {
      if (part.type === "text") return { ...part, text: this.#restore(part.text) };
      return part.type === "tool-call" && part.input !== undefined
        ? { ...part, input: this.#restoreAs(part.input, tools.find(({ name }) => name === part.name)?.inputSchema) }
        : part;
    });
    return { ...reply, content };
  }
}

const NUMBER = /\+?\d[\d ()-]*$/;
const NUMBER_OR_ADDRESS = /(?:\+?\d[\d ()-]*|[\w.+-]+@[\w.-]*)$/;

/** The start of a text, cut a little earlier if it would end inside a number or an address, which could then not be masked. */
export function cutCleanly(text: string, length: number): string {
  const start = text.slice(0, length);
  const end = length < text.length ? start.slice(-80) : "";
  const piece = (end.includes("@") ? NUMBER_OR_ADDRESS : NUMBER).exec(end)?.[0] ?? "";
  return piece.length < Math.min(80, start.length) ? start.slice(0, start.length - piece.length) : start;
}
