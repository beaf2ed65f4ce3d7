import { fold } from "./fold.js";
import type { Line, Span } from "./lines.js";

const loose = (text: string): string => text.replaceAll("，", ",").replaceAll("；", ";");
/** It keeps the length, which lowering İ would not. */
const lower = (text: string): string => text.replaceAll("İ", "i").toLowerCase();

/** Every place where these words stand within one paragraph, whatever their spacing and kind of quotes. */
export function locate(lines: readonly Line[], words: string, anyCase = false): Span[] {
  const plain = (text: string): string => loose(anyCase ? lower(text) : text).replace(/\s+/g, "");
  const wanted = plain(fold(words));
  const spans: Span[] = [];
  for (const line of wanted ? lines : []) {
    const text = line.blanks.length > 0 ? fold(line.block.text) : line.text;
    const bare = plain(text);
    if (!bare.includes(wanted)) continue;
    const places = [...text.matchAll(/\S/g)].map((char) => char.index);
    for (let at = bare.indexOf(wanted); at >= 0; at = bare.indexOf(wanted, at + wanted.length))
      spans.push({
        line: line.index,
        start: places[at] as number,
        end: (places[at + wanted.length - 1] as number) + 1,
      });
  }
  return spans;
}

const LEFT_OUT = /\[?(?:\.{3,}|…+)\]?|\|/;
const LABEL = /^(?:\(?[\da-z]{1,3}(?:\.\d+)*[.)、]|\d{1,3}(?:\.\d+)*|第.{1,4}条|[•-]) +/;
/** How many paragraphs on the next fragment of a quote may stand, as in the cells of a row. */
const REACH = 12;

/** Less than this is found in any contract. */
const isTelling = (words: string): boolean =>
  (words.match(/[a-z\d%]/gi)?.length ?? 0) + 2 * (words.match(/\p{Script=Han}/gu)?.length ?? 0) >= 4 ||
  /\d\d%/.test(words);

function wholeWords(lines: readonly Line[], words: string, all: readonly Line[]): Span[] {
  return locate(lines, words, true).filter(({ line, start, end }) => {
    const text = all[line]?.text ?? "";
    return ![start, end].some((at) => at > 0 && /^(?:[a-z]{2}|\d\d)$/i.test(text.slice(at - 1, at + 1)));
  });
}

/** The fragments that follow a first one, as one stretch. Of several paragraphs, it is the one with most of the quote. */
function runOn(lines: readonly Line[], first: Span, rest: readonly string[]): Span[] {
  const spans = [{ ...first }];
  for (const fragment of rest) {
    const last = spans.at(-1) as Span;
    const next = wholeWords(lines.slice(last.line, last.line + REACH), fragment, lines).find(
      ({ line, start }) => line > last.line || start >= last.end,
    );
    if (!next) return [];
    if (next.line === last.line) last.end = next.end;
    else spans.push(next);
  }
  return spans.sort((a, b) => b.end - b.start - (a.end - a.start)).slice(0, 1);
}

/** Every place that a quote may mean. Its case does not matter, and `...` or `|` stands for words that are left out. */
export function locateQuote(lines: readonly Line[], quote: string): Span[] {
  for (const words of new Set([quote, quote.replace(LABEL, "")])) {
    const fragments = words.split(LEFT_OUT).filter((fragment) => fragment.trim() !== "");
    if (!fragments.some(isTelling)) continue;
    const exact = wholeWords(lines, words, lines);
    const [first = "", ...rest] = fragments;
    const found =
      exact.length > 0 ? exact : wholeWords(lines, first, lines).flatMap((span) => runOn(lines, span, rest));
    if (found.length > 0) return found;
  }
  return [];
}
