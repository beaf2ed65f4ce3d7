import type { Language } from "../runtime/wording.js";
import { READERS_WORDS } from "./readers-words.js";

/** English sentences with their Chinese. `{name}` stands for what varies. An entry of one word translates only such a part. */
export type Translations = Readonly<Record<string, string>>;

interface Phrase {
  pattern: RegExp;
  chinese: string;
}

const SLOT = /\{(\w+)\}/g;
/** Longer messages are mostly quoted data, and would be slow to match. */
const LONGEST = 2000;
const SENTENCE = /.*?(?:[.:;] |$)/sy;
const NONE: Translations = {};
const compiled = new WeakMap<Translations, Phrase[]>();

function patternOf(english: string): RegExp {
  const parts = english.split(SLOT).map((part, place, all) => {
    if (place % 2 === 0) return part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    // With no words before it, a wider slot would swallow earlier sentences.
    return place === 1 && all[0] === "" ? `(?<${part}>\\S{1,200})` : `(?<${part}>.{0,400}?)`;
  });
  return new RegExp(`${parts.join("")}(?: |$)`, "sy");
}

/** The most specific comes first. */
function phrasesOf(own: Translations): Phrase[] {
  const fixed = (english: string): number => english.replace(SLOT, "").length;
  const phrases =
    compiled.get(own) ??
    Object.entries({ ...READERS_WORDS, ...own })
      .filter(([english]) => english.includes(" "))
      .sort(([a], [b]) => fixed(b) - fixed(a))
      .map(([english, chinese]) => ({ pattern: patternOf(english), chinese }));
  compiled.set(own, phrases);
  return phrases;
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/**
 * A problem or an error in its reader's language. These are thrown, logged and stored in English, so they are translated
 * at the door, sentence by sentence. A sentence that is not known stays as it is.
 */
export function translate(message: string, lang: Language, own: Translations = NONE): string {
  if (lang === "en" || message.length > LONGEST) return message;
  const wordFor = (part = ""): string => (Object.hasOwn(own, part) ? (own[part] as string) : part);
  const next = (at: number): [read: string, written: string] => {
    for (const { pattern, chinese } of phrasesOf(own)) {
      const found = matchAt(pattern, message, at);
      if (found) return [found[0], chinese.replace(SLOT, (_, name: string) => wordFor(found.groups?.[name]))];
    }
    const [sentence] = matchAt(SENTENCE, message, at) as RegExpExecArray;
    return [sentence, sentence];
  };
  let result = "";
  for (let at = 0; at < message.length; ) {
    const [read, written] = next(at);
    at += read.length;
    result += written;
  }
  return result;
}
