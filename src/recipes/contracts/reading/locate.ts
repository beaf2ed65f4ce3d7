import { fold } from "./fold.js";
import type { Line, Span } from "./lines.js";

const loose = (text: string): string => fold(text).replaceAll("，", ",").replaceAll("；", ";");

/** Every place where these words stand within one paragraph, whatever their spacing and kind of quotes. */
export function locate(lines: readonly Line[], words: string): Span[] {
  const wanted = loose(words).replace(/\s+/g, "");
  const spans: Span[] = [];
  for (const { index, text } of wanted ? lines : []) {
    const bare = text.replaceAll("，", ",").replaceAll("；", ";").replace(/\s+/g, "");
    if (!bare.includes(wanted)) continue;
    const places = [...text.matchAll(/\S/g)].map((char) => char.index);
    for (let at = bare.indexOf(wanted); at >= 0; at = bare.indexOf(wanted, at + wanted.length))
      spans.push({ line: index, start: places[at] as number, end: (places[at + wanted.length - 1] as number) + 1 });
  }
  return spans;
}
