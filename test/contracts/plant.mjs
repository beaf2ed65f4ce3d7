import { readFileSync } from "node:fs";
import { parse } from "yaml";

function at(blocks, words, from = 0) {
  const index = blocks.findIndex(({ text }, place) => place >= from && text.includes(words));
  if (index < 0) throw new Error(`No paragraph has "${words}".`);
  return index;
}

/**
 * A contract's blocks with one defect put in. An edit is `{ find, text }` (the first place, or with `all` every one),
 * `{ after, text }` (a new paragraph), `{ paragraph, text }` (the whole of one) or `{ drop, to }` (whole paragraphs).
 */
export function plant(original, edits) {
  const blocks = structuredClone(original);
  for (const { find, all, after, paragraph, drop, to = drop, text } of edits) {
    const index = at(blocks, String(find ?? after ?? paragraph ?? drop));
    if (drop !== undefined) blocks.splice(index, at(blocks, String(to), index) - index + 1);
    else if (after !== undefined) blocks.splice(index + 1, 0, { text });
    else if (paragraph !== undefined) blocks[index].text = text;
    else
      for (const block of all ? blocks : [blocks[index]])
        block.text = block.text[all ? "replaceAll" : "replace"](find, () => text);
  }
  return blocks;
}

export const plantings = (file) => parse(readFileSync(file, "utf8"));

/** A defect counts as found if its rule raises an error that the contract did not have before. */
export function isFound({ rule }, before, after) {
  const known = new Set(before.map(({ id, message }) => `${id} ${message}`));
  return after.some(
    (finding) =>
      finding.rule === rule && finding.severity === "error" && !known.has(`${finding.id} ${finding.message}`),
  );
}
