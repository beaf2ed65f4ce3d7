import { cleanCell, type TableRow } from "../../tables.js";

const SEARCHED_ROWS = 50;

export interface Header {
  /** One name for each column. */
  names: string[];
  /** The index of its first row, and of the row after its last. */
  from: number;
  to: number;
}

/** A group's name stands over its first column only, so it is carried to the right. "退款" over "金额" is 退款金额. */
function joined(upper: readonly string[], lower: readonly string[], isKnown: (name: string) => boolean): string[] {
  let group = "";
  return Array.from({ length: Math.max(upper.length, lower.length) }, (_, place) => {
    const [above, below] = [cleanCell(upper[place] ?? ""), cleanCell(lower[place] ?? "")];
    if (above !== "") group = above.replace(/(信息|明细|详情|\s+(info|details))$/i, "");
    if (below !== "" && isKnown(group + below)) return group + below;
    return below === "" || (!isKnown(below) && isKnown(above)) ? above : below;
  });
}

/** Finds the header under any title rows. It may take two: a name in one, and its group or translation in the other. */
export function findHeader(rows: readonly TableRow[], isKnown: (name: string) => boolean): Header | undefined {
  const score = (names: readonly string[]): number => names.filter(isKnown).length;
  const scores = rows.slice(0, SEARCHED_ROWS).map(({ cells }) => score(cells));
  const best = scores.indexOf(Math.max(...scores));
  if ((scores[best] ?? 0) < 2) return undefined;
  const own = (rows[best] as TableRow).cells;
  for (const from of [best, best - 1]) {
    const other = rows[from === best ? best + 1 : from]?.cells ?? [];
    const filled = other.filter((cell) => cleanCell(cell) !== "").length;
    // Data has digits, and a title is one cell.
    if (/\p{Nd}/u.test(other.join()) || filled === 0 || (from < best && filled === 1 && other[0] !== "")) continue;
    const names = from === best ? joined(own, other, isKnown) : joined(other, own, isKnown);
    if (from < best || score(other) > 0 || score(names) > score(own)) return { names, from, to: from + 2 };
  }
  return { names: own, from: best, to: best + 1 };
}
