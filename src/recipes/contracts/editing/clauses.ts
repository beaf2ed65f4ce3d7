import type { Draft } from "../reading/draft.js";
import type { Line } from "../reading/lines.js";
import { numberOf } from "../reading/numerals.js";
import { ANNEX } from "../reading/outline.js";

/** A paragraph to add. `after` and `like` count in the draft as it stands. */
export interface Addition {
  after: number;
  text: string;
  like?: number;
}

const DIGITS = "零一二三四五六七八九";
const inChinese = (n: number): string =>
  (n < 10 ? "" : `${n < 20 ? "" : DIGITS[Math.floor(n / 10)]}十`) + (n % 10 ? DIGITS[n % 10] : "");

/** The number that follows a clause's own, written the same way: 第十二条 gives 第十三条. */
function nextNumber(line: Line, skip: number): string {
  const [, before = "", count, after = ""] =
    /^ *(第 ?|(?:Article|Section|Clause) |)(\d+|[一二三四五六七八九十]{1,3})( ?[条章][ \u3000：:、]*|[、.．)][ \u3000]*|[ \u3000]+)/i.exec(
      line.block.text,
    ) ?? [];
  if (count === undefined || line.block.label) return "";
  const next = numberOf(count) + 1 + skip;
  return before + (/\d/.test(count) || next > 99 ? next : inChinese(next)) + after;
}

/** The last paragraph of the contract's own clauses, before its signatures and annexes. */
function endOfBody({ lines, sentences }: Draft): Line | undefined {
  const isPast = ({ signing, heading, clause }: Line): boolean =>
    clause >= 0 && (signing || ANNEX.test(heading?.title ?? ""));
  const half = sentences[Math.floor(sentences.length / 2)]?.line.index ?? 0;
  const end =
    lines.find((line) => line.index > half && (isPast(line) || (line.signing && line.clause < 0)))?.index ??
    lines.length;
  return lines.slice(0, end).findLast(({ text }) => text.trim() !== "" && !/^[甲乙]方.{0,12}:|^日期:/.test(text));
}

/**
 * A new clause, dressed as its neighbours are. It goes last, so that no number changes and every cross-reference holds.
 * `earlier` is how many others go in ahead of it.
 */
export function placeClause(draft: Draft, title: string, text: string, earlier: number): Addition[] {
  const last = endOfBody(draft);
  const after = last?.index ?? draft.lines.length - 1;
  const opening = last && draft.lines[last.clause];
  const stop = draft.language === "zh" ? "：" : ". ";
  const plain = draft.sentences.findLast(
    ({ line }) => line.index <= after && !line.heading?.title && !line.block.label && !line.row && line.clause >= 0,
  )?.line.index;
  if (!opening) return [{ after, text: title + stop + text }];
  const number = nextNumber(opening, earlier);
  const isOwnLine = (opening.heading?.end ?? 0) >= opening.text.trimEnd().length;
  const cased = /^[^a-z]*[A-Z]{3}[^a-z]*$/.test(opening.heading?.title ?? "") ? title.toUpperCase() : title;
  if (!isOwnLine)
    return [{ after, text: number + (opening.heading?.title ? cased + stop : "") + text, like: opening.index }];
  const isSubNumbered = last.block.label !== undefined && /\d\.\d/.test(last.block.label);
  return [
    { after, text: number + cased, like: opening.index },
    { after, text, like: isSubNumbered ? last.index : plain },
  ];
}
