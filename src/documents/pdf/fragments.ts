import { isCjk, startsItem } from "../wrapping.js";
import type { Fragment } from "./extract.js";

export const level = (one: Fragment, other: Fragment): boolean =>
  Math.abs(one.y - other.y) < Math.max(one.size, other.size) * 0.5;

/** What a gap stands for: nothing, a space, or a tab for a column or a form's blank. */
export function gapText(one: Fragment, next: Fragment): string {
  const gap = (next.left - one.right) / Math.max(one.size, next.size);
  const chinese = isCjk(one.text.slice(-1)) || isCjk(next.text.charAt(0));
  if (gap < (chinese ? 0.45 : 0.12)) return "";
  const number =
    one.text.length <= 8 && !/\s/.test(one.text) && /^[^\p{L}\d]|[.)、]$|\d\.\d|^第.+[条章]$/u.test(one.text);
  return gap < 1.5 || (number && startsItem(`${one.text} A`)) ? " " : "\t";
}

/** Spread-out Chinese comes with a space after every character. */
function unspaced(text: string): string {
  const spaced = /(?<=[\u3001-\u9fff\uff00-\uffef]) (?=[\u3001-\u9fff\uff00-\uffef])/g;
  const close = text.match(/[\u4e00-\u9fff](?=[\u4e00-\u9fff])/g)?.length ?? 0;
  return (text.match(spaced)?.length ?? 0) > Math.max(2, close) ? text.replace(spaced, "") : text;
}

/** Joins what is drawn in one go, up to a gap as wide as that between columns. */
export function merged(pieces: readonly Fragment[]): Fragment[] {
  const fragments: Fragment[] = [];
  for (const [index, piece] of pieces.entries()) {
    const [last, previous] = [fragments.at(-1), pieces[index - 1]];
    // Bold is sometimes faked by printing twice.
    if (
      previous?.text === piece.text &&
      level(previous, piece) &&
      Math.abs(previous.left - piece.left) < piece.size * 0.1
    )
      continue;
    const gap = last ? (piece.left - last.right) / piece.size : 0;
    if (last && level(last, piece) && gap > -0.7 && gap < 0.9) {
      last.text += gapText(last, piece) + piece.text;
      last.right = piece.right;
      if (piece.text.length * 2 > last.text.length) Object.assign(last, { y: piece.y, size: piece.size });
    } else fragments.push({ ...piece });
  }
  return fragments.map((fragment) => ({ ...fragment, text: unspaced(fragment.text.trim()) }));
}

/** From the top down, each from left to right. */
export function rowsOf(fragments: readonly Fragment[]): Fragment[][] {
  const rows: Fragment[][] = [];
  for (const fragment of fragments.toSorted((one, other) => one.y - other.y)) {
    const row = rows.at(-1);
    if (row?.[0] && level(row[0], fragment)) row.push(fragment);
    else rows.push([fragment]);
  }
  return rows.map((row) => row.sort((one, other) => one.left - other.left));
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((one, other) => one - other)[Math.round((values.length - 1) * share)] ?? 0;
}
