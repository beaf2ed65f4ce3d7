import { continues, endsSentence, type Fill, isCjk, joiner } from "../wrapping.js";
import type { Piece } from "./layout.js";

const WIDE = /[\u1100-\u115f\u2e80-\ud7a3\uf900-\ufaff\ufe30-\ufe4f\uff00-\uff60]/g;

export const widthOf = (line: string): number => line.length + (line.match(WIDE)?.length ?? 0);

/** The column at which a file was wrapped, judged by lines that have another directly below. Infinite if it was not. */
export function marginOf(lines: readonly string[]): number {
  const broken = lines
    .filter((line) => !endsSentence(line) && !hasColumns(line))
    .map((line) => widthOf(line.trimEnd()));
  const widths = broken.filter((width) => width >= 36).sort((one, other) => one - other);
  const margin = widths[Math.floor((widths.length - 1) * 0.9)] ?? Number.POSITIVE_INFINITY;
  const near = widths.filter((width) => width >= margin * 0.8).length;
  const over = lines.filter((line) => widthOf(line) > margin * 1.25).length;
  const wrapped = margin <= 160 && near >= (margin >= 60 ? 1 : 3) && near > 2 * over;
  return wrapped ? margin : Number.POSITIVE_INFINITY;
}

/** Text set side by side, as in a signature block. In Chinese such a gap is more often a blank. */
const hasColumns = (line: string): boolean => !isCjk(line) && /\S(?: {4}|\t)/.test(line.trim().slice(12));

function fillOf(line: string, next: string, margin: number): Fill {
  const width = widthOf(line.trimEnd());
  const word = isCjk(next.charAt(0)) ? 2 : (/^\S*/.exec(next)?.[0].length ?? 0) + 1;
  if (width + word > margin - 2) return "full";
  return width + word > margin * 0.8 ? "near" : "short";
}

/** Both lines come with their indentation. */
export function wrapsInto(line: string, next: string, margin: number): boolean {
  const [text, nextText] = [line.trimStart(), next.trimStart()];
  if (text === "" || nextText === "" || hasColumns(line) || hasColumns(next)) return false;
  const indented = next.length - nextText.length > line.length - text.length;
  if (indented && endsSentence(text) && /^\u3000|^\s+[^\0-\x7f]/.test(next)) return false;
  return continues(text, nextText, fillOf(line, nextText, margin));
}

/** Adds a line to a paragraph. The break between them, with any page number in it, becomes one piece. */
export function join(source: string, pieces: Piece[], line: readonly Piece[]): void {
  const [last, first] = [pieces.at(-1), line[0]];
  if (last && first) {
    if (last.text === source.slice(last.from, last.to)) {
      last.text = last.text.trimEnd();
      last.to = last.from + last.text.length;
    }
    const before = pieces.findLast(({ text }) => text !== "")?.text ?? "";
    const text = joiner(before, line.find((piece) => piece.text !== "")?.text ?? "");
    pieces.push({ from: last.to, to: first.from, text });
  }
  for (const piece of line) pieces.push(piece);
}
