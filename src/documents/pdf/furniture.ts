import { pushTo } from "../document.js";
import { isPageMark, startsItem } from "../wrapping.js";
import type { Fragment, Page } from "./extract.js";
import { rowsOf } from "./fragments.js";

/** The share of a page's height, at each end, in which headers and footers stand. */
const MARGIN = 0.13;

const wording = (row: readonly Fragment[]): string => row.map(({ text }) => text).join(" ");

/** Rows that come again at the same height on other pages, with no change but in a page number. */
function running(pages: readonly Page[]): Fragment[][] {
  const alike = new Map<string, { row: Fragment[]; page: number; y: number }[]>();
  for (const [page, { fragments, height }] of pages.entries()) {
    const outer = fragments.filter(({ y }) => y < height * MARGIN || y > height * (1 - MARGIN));
    for (const row of rowsOf(outer)) {
      const text = wording(row);
      // One key for each number that could be the page's, and one for none. An annex's number is not.
      const numbers = startsItem(text) && /\p{L}/u.test(text) ? [] : [...text.matchAll(/\d+/g)].slice(-4);
      const keys = numbers.map(
        ({ index, 0: digits }) =>
          `${text.slice(0, index)}\0${Number(digits) - page}\0${text.slice(index + digits.length)}`,
      );
      for (const key of [text, ...keys]) pushTo(alike, key, { row, page, y: row[0]?.y ?? 0 });
    }
  }
  return [...alike].flatMap(([key, found]) => {
    const middle = found[found.length >> 1]?.y ?? 0;
    const aligned = found.filter(({ y }) => Math.abs(y - middle) < 4);
    const count = new Set(aligned.map(({ page }) => page)).size;
    // One section may have a header of its own, further out than the body ever goes.
    const outermost = aligned.every(({ y, page }) => Math.abs(y / (pages[page]?.height ?? 1) - 0.5) > 0.45);
    return count >= 2 && (count >= pages.length / 3 || outermost || (key.includes("\0") && count >= 3))
      ? aligned.map(({ row }) => row)
      : [];
  });
}

/** A number alone that opens or ends a page, wherever the text happens to end. */
function pageNumbers(pages: readonly Page[]): Fragment[][] {
  const series = new Map<number, Fragment[][]>();
  const found: Fragment[][] = [];
  for (const [page, { fragments, height }] of pages.entries()) {
    const rows = rowsOf(fragments);
    for (const row of new Set([rows[0] ?? [], rows.at(-1) ?? []])) {
      const text = wording(row);
      const bare = /^(\d{1,4})(?: ?\/ ?\d+)?$/.exec(text);
      const low = (row[0]?.y ?? 0) > height * (1 - MARGIN);
      if (isPageMark(text) || (low && (/^[ivx]+$/.test(text) || Number(bare?.[1]) <= pages.length))) found.push(row);
      if (bare) pushTo(series, Number(bare[1]) - page, row);
    }
  }
  return found.concat([...series.values()].filter((rows) => rows.length >= 2).flat());
}

/** Takes out running headers, footers and page numbers. Gives the wording of those that say more than a number. */
export function dropFurniture(pages: readonly Page[]): string[] {
  const drop = (rows: Fragment[][]): void => {
    const dropped = new Set(rows.flat());
    for (const page of pages) page.fragments = page.fragments.filter((fragment) => !dropped.has(fragment));
  };
  const repeated = running(pages);
  // Pages that are all alike have no furniture.
  const all = new Set(repeated.flat()).size === pages.reduce((sum, { fragments }) => sum + fragments.length, 0);
  if (all) return [];
  drop(repeated);
  drop(pageNumbers(pages));
  return repeated.map(wording).filter((text) => !isPageMark(text) && /\p{L}/u.test(text));
}
