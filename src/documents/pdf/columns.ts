import type { Fragment, Page } from "./extract.js";
import { level, percentile, rowsOf } from "./fragments.js";

/** A column, or a stretch of a page that has only one. */
export interface Region {
  /** In reading order. */
  fragments: Fragment[];
  /** Where its full lines end. */
  margin: number;
}

const crosses = ({ left, right }: Fragment, gutter: number): boolean => left < gutter && right > gutter;
const marginOf = (fragments: readonly Fragment[]): number =>
  percentile(
    rowsOf(fragments).map((row) => row.at(-1)?.right ?? 0),
    0.9,
  );

/** Whether most rows fill the column, as a table's and a signature block's do not. */
function isProse(fragments: readonly Fragment[], width: number): boolean {
  const rows = rowsOf(fragments);
  const filled = rows.filter((row) => row.reduce((sum, { left, right }) => sum + right - left, 0) > width * 0.7);
  return filled.length >= 3 && filled.length >= rows.length * 0.4;
}

function gutterOf({ fragments }: Page, previous: number | undefined): number | undefined {
  const [start, end] = [
    percentile(
      fragments.map(({ left }) => left),
      0,
    ),
    percentile(
      fragments.map(({ right }) => right),
      1,
    ),
  ];
  const crossing = (gutter: number): number => fragments.filter((fragment) => crosses(fragment, gutter)).length;
  const middle = ({ left }: Fragment): boolean => Math.abs((left - start) / (end - start) - 0.53) < 0.15;
  const candidates = [...new Set(fragments.filter(middle).map(({ left }) => Math.floor(left) - 1))];
  const [best] = candidates
    .map((gutter) => ({ gutter, count: crossing(gutter) }))
    .sort((a, b) => a.count - b.count || a.gutter - b.gutter);
  if (best && best.count <= fragments.length / 4) {
    const { gutter } = best;
    const [first, second] = [
      fragments.filter(({ right }) => right <= gutter),
      fragments.filter(({ left }) => left >= gutter),
    ];
    if (isProse(first, gutter - start) && isProse(second, end - gutter)) return gutter;
  }
  // The last page of a text in columns may have too little in the second to tell.
  const fits = previous !== undefined && crossing(previous) <= fragments.length / 10;
  return fits &&
    isProse(
      fragments.filter(({ right }) => right <= previous),
      previous - start,
    )
    ? previous
    : undefined;
}

/** Rows that run across the gutter cut the page into bands, and each band is read column by column. */
function inColumns({ fragments }: Page, gutter: number): Region[] {
  const margins = [
    marginOf(fragments.filter(({ right }) => right <= gutter)),
    marginOf(fragments.filter(({ right }) => right > gutter)),
  ];
  const bands: { wide: boolean; fragments: Fragment[] }[] = [];
  for (const row of rowsOf(fragments)) {
    const [wide, band] = [row.some((fragment) => crosses(fragment, gutter)), bands.at(-1)];
    if (band?.wide === wide) band.fragments.push(...row);
    else bands.push({ wide, fragments: row });
  }
  return bands.flatMap((band) => {
    const side = (second: boolean): Fragment[] =>
      rowsOf(band.fragments.filter(({ left }) => left >= gutter === second)).flat();
    const sides = band.wide ? [[], band.fragments] : [side(false), side(true)];
    return sides.map((each, index) => ({ fragments: each, margin: margins[index] ?? 0 }));
  });
}

/** The order of drawing keeps a table's cells whole, so it is trusted unless it goes back over the page. */
function inOrder(fragments: Fragment[]): Fragment[] {
  const goesBack = fragments.some((fragment, index) => {
    const previous = fragments[index - 1];
    if (!previous || fragment.y - previous.y >= fragment.size * 0.5) return false;
    if (level(previous, fragment) ? fragment.left < previous.left : fragment.left < previous.right - 1) return true;
    // Up and to the right is the next cell, unless it lands in a line that is already there.
    return fragments
      .slice(Math.max(0, index - 200), index)
      .some((other) => level(other, fragment) && other.right > fragment.left + 1);
  });
  return goesBack ? rowsOf(fragments).flat() : fragments;
}

export function regionsOf(pages: readonly Page[]): Region[] {
  const edges = pages.map(({ fragments, width }) => width - marginOf(fragments));
  const usual = percentile(edges, 0.25);
  let gutter: number | undefined;
  return pages.flatMap((page) => {
    gutter = gutterOf(page, gutter);
    if (gutter !== undefined) return inColumns(page, gutter);
    // A page may have no full line. Its right margin is then like the other pages', or not far from its left one.
    const mirrored =
      page.width * 0.9 -
      percentile(
        page.fragments.map(({ left }) => left),
        0,
      );
    return [
      { fragments: inOrder(page.fragments), margin: Math.max(page.width - usual, marginOf(page.fragments), mirrored) },
    ];
  });
}
