import { diffChars } from "diff";
import { LoopwrightError } from "../journal/errors.js";
import type { Language, Wording } from "../runtime/wording.js";

/** Where something is in the file, counted in characters from its start. */
export type Offset = number;
export type Words = Record<Language, string>;

const LISTED_PROBLEMS = 50;
const LISTED_NAMES = 40;

export const say = (en: string, zh: string): Words => ({ en, zh });

export function both(first: Wording, second: Wording): Words {
  const [a, b] = [first, second].map((each) => (typeof each === "string" ? say(each, each) : each)) as [Words, Words];
  return say(`${a.en} ${b.en}`.trim(), a.zh + b.zh);
}

/** `maxDelay`, `max_delay` and `Max-Delay` are the same word. */
export const folded = (name: string): string => name.replace(/[-_ ]/g, "").toLowerCase();

export function nearest(word: string, known: readonly string[]): string | undefined {
  const typed = folded(word).slice(0, 64);
  const distance = (name: string): number =>
    diffChars(typed, folded(name).slice(0, 64)).reduce(
      (sum, { added, removed, count }) => sum + (added || removed ? count : 0),
      0,
    );
  const [best] = known.map((name) => ({ name, edits: distance(name) })).sort((a, b) => a.edits - b.edits);
  const most = typed.length < 3 ? typed.length - 1 : Math.max(2, typed.length / 2);
  return best && best.edits <= most ? best.name : undefined;
}

/** The name that was probably meant, or else all that there are. */
export function suggestion(word: string, known: readonly string[], meant = nearest(word, known)): Words {
  if (meant !== undefined) return say(`Did you mean "${meant}"?`, `是不是想写“${meant}”？`);
  if (known.length === 0) return say("", "");
  const listed = known.slice(0, LISTED_NAMES);
  return say(`Choose from: ${listed.join(", ")}.`, `可用的有：${listed.join("、")}。`);
}

/** All that is wrong with one file, so that it can be told at once. */
export class Problems {
  readonly file: string;
  readonly text: string;
  readonly #lang: Language;
  readonly #found: { at: Offset; message: string }[] = [];

  constructor(file: string, text: string, lang: Language) {
    this.file = file;
    this.text = text;
    this.#lang = lang;
  }

  get count(): number {
    return this.#found.length;
  }

  /** `file:line:column`. */
  place(at: Offset): string {
    const lines = this.text.slice(0, at).split("\n");
    return `${this.file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  }

  /** It gives nothing, so that a reader can return it in place of a value. */
  add(at: Offset, wording: Wording): undefined {
    this.#found.push({ at, message: typeof wording === "string" ? wording : wording[this.#lang] });
    return undefined;
  }

  /** No line of the file is quoted whole, since one may hold a key. */
  throwIfAny(): void {
    if (this.count === 0) return;
    const distinct = [...new Map(this.#found.map((each) => [`${each.at} ${each.message}`, each])).values()];
    const lines = distinct
      .sort((a, b) => a.at - b.at)
      .slice(0, LISTED_PROBLEMS)
      .map(({ at, message }) => `${this.place(at)}: ${message}`);
    const { length } = distinct;
    const head = say(`${this.file} has ${length} problems:`, `${this.file} 有 ${length} 处问题：`)[this.#lang];
    const message = length === 1 ? lines : [head, ...lines, ...(length > lines.length ? ["…"] : [])];
    throw new LoopwrightError("INVALID_YAML", message.join("\n"));
  }
}
