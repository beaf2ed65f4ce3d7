import { LoopwrightError } from "../journal/errors.js";
import { planChanges } from "./changes.js";
import type { Change, DocumentFile } from "./document.js";
import type { RedlineOptions } from "./docx/pen.js";
import type { WordFile } from "./docx/read.js";
import { startsWith, unreadable } from "./limits.js";
import { type Opened, openDocument } from "./read.js";
import { rewrite, spellPlain } from "./text/rewrite.js";

async function asWordFile({ word, blocks, layout }: Opened): Promise<WordFile> {
  if (word) return word;
  const [{ compose }, { readWordFile }] = await Promise.all([import("./docx/compose.js"), import("./docx/read.js")]);
  const items = layout?.places ?? blocks.map((block) => ({ block }));
  const composed = readWordFile(compose(items));
  // A change to the wrong paragraph would be worse than none.
  const stray = blocks.findIndex(({ text }, index) => composed.sites[index]?.block.text !== text);
  if (stray >= 0) throw unreadable(`Its paragraph ${stray + 1} cannot be put into a Word file. Save it as .docx.`);
  return composed;
}

async function writeWord(opened: Opened, changes: readonly Change[], options?: RedlineOptions): Promise<Uint8Array> {
  const word = await asWordFile(opened);
  const plan = planChanges(
    word.sites.map(({ block }) => block),
    changes,
  );
  const { reviseWordFile } = await import("./docx/revise.js");
  return reviseWordFile(word, plan, options);
}

/** A .docx with the changes tracked: the user's own file if it is one, and otherwise a new one with its text. */
export async function writeRedline(
  file: DocumentFile,
  changes: readonly Change[],
  options: RedlineOptions,
): Promise<Uint8Array> {
  if (options.author.trim() === "" || Number.isNaN(options.date.getTime()))
    throw new LoopwrightError("INVALID_OPTION", "A redline needs an author's name and a valid date.");
  return writeWord(await openDocument(file), changes, options);
}

/**
 * The document with the changes made, untracked and without their comments. Text and Markdown keep their format, in
 * UTF-8, and the rest become .docx. `extension` has no dot.
 */
export async function writeClean(
  file: DocumentFile,
  changes: readonly Change[],
): Promise<{ extension: string; bytes: Uint8Array }> {
  const opened = await openDocument(file);
  const { layout, format, blocks } = opened;
  if (!layout) return { extension: "docx", bytes: await writeWord(opened, changes) };
  const spell = format === "md" ? (await import("./text/spell-markdown.js")).spellMarkdown : spellPlain;
  const text = rewrite(layout, planChanges(blocks, changes), spell, format === "md");
  const mark = startsWith(file.bytes, "\xef\xbb\xbf") ? "\uFEFF" : "";
  return { extension: format, bytes: new TextEncoder().encode(mark + text) };
}
