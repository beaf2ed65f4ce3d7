import { LoopwrightError } from "../journal/errors.js";
import {
  type Addition,
  type Block,
  type Change,
  type Edit,
  outerTable,
  printable,
  pushTo,
  type Remark,
  sameCell,
} from "./document.js";
import { type Numbered, renumber } from "./labels.js";

/** Changes that were checked and put in order, so that every writer understands them alike. */
export interface Plan {
  /** By block, from left to right. */
  edits: Map<number, Edit[]>;
  remarks: Map<number, Remark[]>;
  /** By the block that they really follow. No `like` means body text. */
  additions: Map<number, Addition[]>;
  /** Blocks whose edits leave no paragraph. */
  removed: Set<number>;
}

export const invalidChange = (message: string): LoopwrightError => new LoopwrightError("INVALID_CHANGE", message);

function blockAt(blocks: readonly Block[], index: number): Block {
  const block = blocks[index];
  if (block) return block;
  throw invalidChange(
    `There is no block ${index} among ${blocks.length}. Use the blocks that were read from this file.`,
  );
}

function checkRange({ block, start, end }: Edit | Remark, text: string): void {
  if (!Number.isInteger(start) || !Number.isInteger(end) || start < 0 || end < start || end > text.length)
    throw invalidChange(`${start} to ${end} is not within block ${block}, which has ${text.length} characters.`);
  if ([start, end].some((offset) => (text.codePointAt(offset - 1) ?? 0) > 0xffff))
    throw invalidChange(`${start} to ${end} in block ${block} cuts a character in half. Take in both of its halves.`);
}

function placed(blocks: readonly Block[], addition: Addition): Addition {
  const anchor = addition.after === -1 ? undefined : blockAt(blocks, addition.after);
  if (addition.like !== undefined) blockAt(blocks, addition.like);
  const like = addition.like ?? (anchor && !anchor.cell && !anchor.heading ? addition.after : undefined);
  let { after } = addition;
  while (anchor?.cell && outerTable(blocks[after + 1]) === outerTable(anchor)) after++;
  return { ...addition, after, like, text: printable(addition.text) };
}

function editedText(text: string, edits: readonly Edit[]): string {
  const kept = edits.map((edit, index) => text.slice(edits[index - 1]?.end ?? 0, edit.start) + edit.text);
  return kept.join("") + text.slice(edits.at(-1)?.end ?? 0);
}

/** A cell always keeps one paragraph. */
function canGo(blocks: readonly Block[], index: number, removed: Set<number>): boolean {
  const cell = blocks[index]?.cell;
  if (!cell || sameCell(cell, blocks[index + 1]?.cell)) return true;
  let other = index - 1;
  while (removed.has(other)) other--;
  return sameCell(cell, blocks[other]?.cell);
}

export function planChanges(blocks: readonly Block[], changes: readonly Change[]): Plan {
  const plan: Plan = { edits: new Map(), remarks: new Map(), additions: new Map(), removed: new Set() };
  for (const change of changes) {
    if ("after" in change) {
      const addition = placed(blocks, change);
      if (addition.text.trim() !== "") pushTo(plan.additions, addition.after, addition);
      continue;
    }
    const { block, start, end, comment } = change;
    const original = blockAt(blocks, block).text;
    checkRange(change, original);
    const text = change.text === undefined ? undefined : printable(change.text);
    if (text !== undefined && text !== original.slice(start, end)) pushTo(plan.edits, block, { ...change, text });
    else if (comment) pushTo(plan.remarks, block, { block, start, end, comment });
  }
  for (const [block, edits] of [...plan.edits].sort(([one], [other]) => one - other)) {
    edits.sort((one, other) => one.start - other.start || one.end - other.end);
    const clash = edits.find((edit, index) => edit.start < (edits[index - 1]?.end ?? 0));
    if (clash) throw invalidChange(`Two changes overlap at ${clash.start} in block ${block}. Merge them into one.`);
    if (editedText(blockAt(blocks, block).text, edits) === "" && canGo(blocks, block, plan.removed))
      plan.removed.add(block);
  }
  return plan;
}

/** What is left of the blanks. Text that was typed into one is no longer a blank. */
function movedBlanks(block: Block, edits: readonly Edit[]): [number, number][] {
  const marks = [...block.text.replace(/[\s\S]/g, "-")];
  for (const [start, end] of block.underlined ?? []) marks.fill("_", start, end);
  const filled = edits.map((edit) => ({ ...edit, text: "-".repeat(edit.text.length) }));
  return [...editedText(marks.join(""), filled).matchAll(/_+/g)].map(({ index, 0: run }) => [
    index,
    index + run.length,
  ]);
}

/** A control that an edit reaches into no longer shows a prompt. */
function movedPlaceholders({ placeholders = [] }: Block, edits: readonly Edit[]): [number, number][] {
  return placeholders.flatMap(([start, end]): [number, number][] => {
    if (edits.some((edit) => edit.start < end && start < edit.end)) return [];
    const earlier = edits.filter((edit) => edit.end <= start);
    const shift = earlier.reduce((sum, edit) => sum + edit.text.length - (edit.end - edit.start), 0);
    return [[start + shift, end + shift]];
  });
}

function edited(block: Block, edits: readonly Edit[] | undefined): Block {
  if (!edits) return { ...block };
  const { underlined, placeholders: _, ...rest } = block;
  const blanks = underlined ? movedBlanks(block, edits) : [];
  const placeholders = movedPlaceholders(block, edits);
  return {
    ...rest,
    text: editedText(block.text, edits),
    ...(blanks.length > 0 && { underlined: blanks }),
    ...(placeholders.length > 0 && { placeholders }),
  };
}

export interface Outcome extends Numbered {
  source: number | Addition;
}

/** Every block, old and new, in order and with its new label. */
export function outcomesOf(blocks: readonly Block[], plan: Plan): Outcome[] {
  const added = (after: number): Outcome[] =>
    (plan.additions.get(after) ?? []).map((source) => {
      const { label, heading, depth } = blocks[source.like ?? -1] ?? {};
      const format = { ...(label && { label }), ...(heading && { heading }), ...(depth !== undefined && { depth }) };
      return { block: { text: source.text, ...format }, fate: "added", source };
    });
  const outcomes = added(-1).concat(
    blocks.flatMap((block, source): Outcome[] => [
      { block: edited(block, plan.edits.get(source)), fate: plan.removed.has(source) ? "removed" : "kept", source },
      ...added(source),
    ]),
  );
  if (outcomes.some(({ block, fate }) => fate !== "kept" && block.label)) renumber(outcomes);
  return outcomes;
}

/**
 * The blocks with these changes made. A paragraph whose whole text is deleted goes, though a cell stays, and labels
 * are renumbered. Throws `INVALID_CHANGE` for changes that overlap or lie outside their block.
 */
export function applyChanges(blocks: readonly Block[], changes: readonly Change[]): Block[] {
  return outcomesOf(blocks, planChanges(blocks, changes)).flatMap(({ block, fate }) =>
    fate === "removed" ? [] : [block],
  );
}
