import { diffArrays } from "diff";
import { readDocument } from "../../documents/read.js";
import { MOST, type PanelBody, type ShownOutput, type Stretch } from "./shown.js";
import { clipped } from "./values.js";

type Paragraph = Stretch[];

/** A document with more paragraphs than this shows only its changes, each between its neighbours. */
const WHOLE = 150;
const GAP: Paragraph = [{ text: "⋯" }];
/** Past this many edits, a stretch counts as replaced whole, which keeps a comparison quick. */
const MAX_EDITS = 1000;
/** A comparison costs about the square of its edits. Once a redline has spent this, paragraphs are replaced whole. */
const MAX_EFFORT = 3 * MAX_EDITS ** 2;
const REMEMBERED = 8;

/** Words and numbers stay whole, and Chinese goes by the character. */
const tokensOf = (text: string): string[] =>
  text.match(/\d+(?:[.,]\d+)*|[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}]+|_+|\s+|./gsu) ?? [];

const isChanged = (paragraph: Paragraph | undefined): boolean => paragraph?.some(({ change }) => change) ?? false;

const replaced = (before: string, after: string): Paragraph => [
  ...(before ? [{ text: before, change: "deleted" as const }] : []),
  ...(after ? [{ text: after, change: "inserted" as const }] : []),
];

function compared(before: string, after: string, effort: { left: number }): Paragraph {
  if (before === after) return [{ text: after }];
  if (!before || !after || effort.left <= 0) return replaced(before, after);
  const parts = diffArrays(tokensOf(before), tokensOf(after), { maxEditLength: MAX_EDITS });
  const edits = parts?.reduce((sum, { added, removed, count }) => sum + (added || removed ? count : 0), 0);
  effort.left -= (edits ?? MAX_EDITS) ** 2;
  if (!parts) return replaced(before, after);
  const paragraph: Paragraph = [];
  let [gone, come] = ["", ""];
  for (const [index, { value, added, removed }] of parts.entries()) {
    const text = value.join("");
    // A space or a character that two wordings share by chance would cut one change into crumbs.
    const isCrumb = text.length === 1 && gone !== "" && come !== "" && index < parts.length - 1;
    if (added || removed || isCrumb) [gone, come] = [added ? gone : gone + text, removed ? come : come + text];
    else {
      paragraph.push(...replaced(gone, come), { text });
      [gone, come] = ["", ""];
    }
  }
  return [...paragraph, ...replaced(gone, come)];
}

function excerpted(all: readonly Paragraph[]): PanelBody | undefined {
  const sizeOf = (paragraph: Paragraph): number => paragraph.reduce((sum, { text }) => sum + text.length + 30, 0);
  const isWhole = all.length <= WHOLE && sizeOf(all.flat()) <= MOST.text;
  const paragraphs: Paragraph[] = [];
  // Changes have the first claim on the room, and their neighbours get what is left.
  let spare = MOST.redline - sizeOf(all.filter(isChanged).flat());
  let [room, more] = [MOST.redline, 0];
  for (const [index, full] of all.entries()) {
    const changed = isChanged(full);
    const most = changed || isWhole ? MOST.text : MOST.value;
    const paragraph = full.map((stretch) => ({ ...stretch, text: clipped(stretch.text, most) }));
    const size = sizeOf(paragraph);
    const isNear = isWhole || index === 0 || isChanged(all[index - 1]) || isChanged(all[index + 1]);
    if (changed ? size <= room : isNear && size <= spare) {
      paragraphs.push(paragraph);
      room -= size;
      if (!changed) spare -= size;
    } else {
      more++;
      if (paragraphs.at(-1) !== GAP) paragraphs.push(GAP);
    }
  }
  return all.length === 0 ? undefined : { kind: "redline", paragraphs, more };
}

/** The difference between two texts, whose lines are their paragraphs. */
export function redlineOfTexts(before: string, after: string): PanelBody | undefined {
  const linesOf = (text: string): string[] => text.split(/\r\n?|\n/).filter((line) => line.trim() !== "");
  const [old, fresh] = [linesOf(before), linesOf(after)];
  const parts = diffArrays(old, fresh, { maxEditLength: MAX_EDITS }) ?? [
    { value: old, removed: true, added: false },
    { value: fresh, removed: false, added: true },
  ];
  const effort = { left: MAX_EFFORT };
  const all = parts.flatMap(({ value, added, removed }, index) => {
    if (removed) return parts[index + 1]?.added ? [] : value.map((line) => replaced(line, ""));
    if (!added) return value.map((text) => [{ text }]);
    const gone = parts[index - 1]?.removed ? (parts[index - 1]?.value ?? []) : [];
    const length = Math.max(gone.length, value.length);
    return Array.from({ length }, (_, line) => compared(gone[line] ?? "", value[line] ?? "", effort));
  });
  return excerpted(all);
}

/** By hash. A page that follows a run asks again at every event. */
const recent = new Map<string, PanelBody | undefined>();

/** A Word file as it reads with its tracked changes rejected, against how it reads with them accepted. */
export async function redlineOfFile({ name, hash, bytes: get }: ShownOutput): Promise<PanelBody | undefined> {
  if (hash && recent.has(hash)) return recent.get(hash);
  const bytes = await get();
  if (!bytes) return undefined;
  const { blocks } = await readDocument({ name, bytes });
  const effort = { left: MAX_EFFORT };
  const body = excerpted(
    blocks
      .filter(({ text, before = "" }) => (text + before).trim() !== "")
      .map(({ text, before = text, label }) => [
        ...(label ? [{ text: `${label} ` }] : []),
        ...compared(before, text, effort),
      ]),
  );
  if (hash) recent.set(hash, body);
  for (const oldest of [...recent.keys()].slice(0, -REMEMBERED)) recent.delete(oldest);
  return body;
}
