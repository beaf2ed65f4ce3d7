import { diffArrays } from "diff";
import { applyChanges, type Block, type Change } from "../../../documents.js";
import type { Range } from "../reading/quantities.js";

/** Why a change was made. */
export interface Reason {
  /** The finding or question that it settles. */
  id: string;
  rule: string;
  text: string;
  by: "playbook" | "model" | "person";
  round: number;
}

/** Counted in the original paragraph. */
interface Replacement extends Range {
  block: number;
  text: string;
  reasons: Reason[];
}

interface Insertion {
  after: number;
  text: string;
  like?: number;
  reasons: Reason[];
}

/** Every change so far, against the original. However many rounds made it, it is one redline. */
export interface Revision {
  replacements: Replacement[];
  insertions: Insertion[];
}

export const UNREVISED: Revision = { replacements: [], insertions: [] };

/** A paragraph of the revised draft: one of the original's, or a new one. */
export type Origin = { block: number } | { insertion: number };

export interface Revised {
  blocks: Block[];
  origins: Origin[];
}

const toChanges = ({ replacements, insertions }: Revision): Change[] => [
  ...replacements.map(({ block, start, end, text }) => ({ block, start, end, text })),
  ...insertions.map(({ after, text, like }) => ({ after, text, like })),
];

export function revised(original: readonly Block[], revision: Revision): Revised {
  const origins: Origin[] = [];
  const byPlace = new Map<number, Origin[]>();
  for (const [insertion, { after }] of revision.insertions.entries())
    byPlace.set(after, [...(byPlace.get(after) ?? []), { insertion }]);
  for (let block = -1; block < original.length; block++)
    origins.push(...(block < 0 ? [] : [{ block }]), ...(byPlace.get(block) ?? []));
  return { blocks: applyChanges(original, toChanges(revision)), origins };
}

const inBlock = ({ replacements }: Revision, block: number): Replacement[] =>
  replacements.filter((each) => each.block === block).sort((a, b) => a.start - b.start);

/** Where a stretch of the revised paragraph lies in the original, widened to take in the changes that it touches. */
export function traceBack(
  revision: Revision,
  block: number,
  { start, end }: Range,
): { was: Range; now: Range; touched: Replacement[] } {
  const [now, touched] = [{ start, end }, [] as Replacement[]];
  let [shift, before] = [0, 0];
  let within = 0;
  for (const change of inBlock(revision, block)) {
    const [from, growth] = [change.start + shift, change.text.length - (change.end - change.start)];
    const to = from + change.text.length;
    shift += growth;
    if (to < start) before += growth;
    else if (from <= end) {
      touched.push(change);
      [now.start, now.end, within] = [Math.min(now.start, from), Math.max(now.end, to), within + growth];
    }
  }
  return { was: { start: now.start - before, end: now.end - before - within }, now, touched };
}

function textNow(original: string, changes: readonly Replacement[]): string {
  return changes.reduceRight(
    (text, change) => text.slice(0, change.start) + change.text + text.slice(change.end),
    original,
  );
}

const withReason = (reasons: readonly Reason[], reason: Reason): Reason[] => [
  ...reasons.filter(({ id }) => id !== reason.id),
  reason,
];

/** Replaces a stretch of a paragraph as it now stands. */
export function replace(
  original: readonly Block[],
  revision: Revision,
  origin: Origin,
  range: Range,
  text: string,
  reason: Reason,
): Revision {
  if ("insertion" in origin) {
    const edit = (each: Insertion): Insertion => ({
      ...each,
      text: each.text.slice(0, range.start) + text + each.text.slice(range.end),
      reasons: withReason(each.reasons, reason),
    });
    return {
      ...revision,
      insertions: revision.insertions.map((each, index) => (index === origin.insertion ? edit(each) : each)),
    };
  }
  const { block } = origin;
  const first = original[block]?.text ?? "";
  const current = textNow(first, inBlock(revision, block));
  const { was, now, touched } = traceBack(revision, block, range);
  const merged = current.slice(now.start, range.start) + text + current.slice(range.end, now.end);
  const reasons = [...touched.flatMap((each) => each.reasons), reason].reduce<Reason[]>(withReason, []);
  const others = revision.replacements.filter((each) => !touched.includes(each));
  return {
    ...revision,
    replacements:
      merged === first.slice(was.start, was.end) ? others : [...others, { block, ...was, text: merged, reasons }],
  };
}

/** Adds a paragraph after another, and after any that were added there before. One that follows a cell follows its table. */
export function insert(
  original: readonly Block[],
  revision: Revision,
  origin: Origin | undefined,
  added: Omit<Insertion, "after">,
): Revision {
  let after = !origin ? -1 : "block" in origin ? origin.block : (revision.insertions[origin.insertion]?.after ?? -1);
  const tableOf = (block: number): number | undefined => original[block]?.cell?.within ?? original[block]?.cell?.table;
  while (tableOf(after) !== undefined && tableOf(after + 1) === tableOf(after)) after++;
  return { ...revision, insertions: [...revision.insertions, { ...added, after }] };
}

const TOKEN = /[A-Za-z]+(?:'[a-z]+)?|\d+(?:[.,]\d+)*|\{\{[^{}]*\}\}|_+|\s+|[\s\S]/gu;
export const tokensOf = (text: string): string[] => text.match(TOKEN) ?? [];

/** Text shorter than this between two changes is struck out with them, since a redline in splinters is hard to read. */
const WORTH_KEEPING = { han: 5, other: 14 };

/** The smallest readable changes that turn one text into another. */
export function differences(before: string, after: string): (Range & { text: string })[] {
  const parts = diffArrays(tokensOf(before), tokensOf(after), { maxEditLength: 2000 });
  if (!parts) return [{ start: 0, end: before.length, text: after }];
  const changes: (Range & { text: string })[] = [];
  let at = 0;
  for (const [index, { value, added, removed }] of parts.entries()) {
    const text = value.join("");
    const isInside = index > 0 && index < parts.length - 1;
    const isKept =
      !added && !removed && (!isInside || text.length >= WORTH_KEEPING[/\p{Script=Han}/u.test(text) ? "han" : "other"]);
    if (!isKept) {
      if (changes.at(-1)?.end !== at) changes.push({ start: at, end: at, text: "" });
      const open = changes.at(-1) as Range & { text: string };
      if (!added) open.end += text.length;
      if (!removed) open.text += text;
    }
    if (!added) at += text.length;
  }
  return changes;
}

/** The revision as the document writers take it. */
export function changesOf(
  original: readonly Block[],
  revision: Revision,
  comment: (reasons: Reason[]) => string,
): Change[] {
  const replaced = revision.replacements.flatMap(({ block, start, end, text, reasons }) =>
    differences(original[block]?.text.slice(start, end) ?? "", text).map((part, index) => ({
      block,
      start: start + part.start,
      end: start + part.end,
      text: part.text,
      comment: index === 0 ? comment(reasons) : undefined,
    })),
  );
  const inserted = revision.insertions.map(({ after, text, like, reasons }, index, all) => {
    const isRepeat = all[index + 1]?.reasons[0]?.id === reasons[0]?.id && all[index + 1]?.after === after;
    return { after, text, like, comment: isRepeat ? undefined : comment(reasons) };
  });
  return [...replaced, ...inserted];
}
