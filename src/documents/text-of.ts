import { type Block, sameCell, sameRow } from "./document.js";

/** Readable text: a line for each paragraph, after its label, and one for each table row, as `| a | b |`. */
export function textOf(blocks: readonly Block[]): string {
  const shown = blocks.filter(({ text, before, cell }) => text !== "" || (cell && before === undefined));
  const parts = shown.map(({ text, label, cell }, index) => {
    const line = label ? `${label} ${text}` : text;
    if (!cell) return `${line}\n`;
    const previous = shown[index - 1]?.cell;
    const opening = sameCell(cell, previous) ? " " : sameRow(cell, previous) ? " | " : "| ";
    return opening + line.replaceAll("\n", " ") + (sameRow(cell, shown[index + 1]?.cell) ? "" : " |\n");
  });
  return parts.join("").slice(0, -1);
}
