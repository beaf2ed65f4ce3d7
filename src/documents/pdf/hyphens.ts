import { joiner } from "../wrapping.js";

const KEEPS_HYPHEN =
  /^(?:non|self|third|cross|one|two|three|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|well|long|short|full|then|all)$/;
/** With this many different words, a document that hyphenates shows it by breaking a word that it also has whole. */
const ENOUGH_WORDS = 500;

function halvesOf(line: string, next: string): [string, string] | undefined {
  const [, head] = /(\p{L}+)[-‐]$/u.exec(line.slice(-40)) ?? [];
  const [tail] = /^\p{Ll}+/u.exec(next) ?? [];
  return head && tail && !/^(?:and|or)$/.test(tail) ? [head.toLowerCase(), tail] : undefined;
}

/** Tells a hyphen that only breaks a word from one that belongs to it, by the document's other words. */
export class Hyphens {
  readonly #words = new Set<string>();
  readonly #breaksWords: boolean;

  constructor(lines: readonly string[]) {
    const breaks = lines.map((line, index) => halvesOf(line, lines[index + 1] ?? ""));
    for (const [index, line] of lines.entries()) {
      const words = line.toLowerCase().match(/[\p{Ll}-]+/gu) ?? [];
      for (const word of words.slice(breaks[index - 1] ? 1 : 0)) this.#words.add(word);
    }
    this.#breaksWords =
      this.#words.size < ENOUGH_WORDS || breaks.some((halves) => halves && this.#words.has(halves.join("")));
  }

  /** The two lines as parts of one paragraph. */
  join(line: string, next: string): string[] {
    if (line.endsWith("\u00ad")) return [line, next];
    const halves = halvesOf(line, next);
    if (!halves) return [line, joiner(line, next), next];
    return [this.#isOneWord(...halves) ? line.slice(0, -1) : line, next];
  }

  #isOneWord(head: string, tail: string): boolean {
    const has = (word: string): boolean => this.#words.has(word);
    if (has(head + tail)) return true;
    const compound = has(`${head}-${tail}`) || KEEPS_HYPHEN.test(head) || (head.length > 2 && has(head) && has(tail));
    return this.#breaksWords && !compound;
  }
}
