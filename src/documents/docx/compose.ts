import { type Block, pushTo } from "../document.js";
import type { Piece } from "../text/layout.js";
import { widthOf } from "../text/unwrap.js";
import type { Archive } from "./archive.js";
import { packageOf, TEXT_WIDTH } from "./compose-parts.js";
import { element, runXml } from "./markup.js";
import { escapeXml } from "./xml.js";

export interface Styled {
  block: Block;
  /** From Markdown, with its marks for bold and italic. */
  pieces?: readonly Piece[];
}

/** Real numbering, so that Word renumbers a list when an item is accepted or rejected. */
class Lists {
  readonly #definitions: string[] = [];
  readonly #open: ({ id: number; next: string } | undefined)[] = [];

  /** The properties of a paragraph with this label. */
  item(label: string, level: number): string {
    const depth = Math.min(level, 8);
    const [, digits, stop = ""] = /^(\d+)(.*)$/.exec(label) ?? [];
    const open = this.#open[depth];
    const id = open?.next === label ? open.id : this.#define(depth, digits, digits ? stop : label);
    this.#open[depth] = { id, next: digits ? `${Number(digits) + 1}${stop}` : label };
    this.#open.length = depth + 1;
    return `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${id}"/></w:numPr>`;
  }

  /** `text` is the bullet, or what follows the number. The levels above are defined too, as Word expects. */
  #define(depth: number, start: string | undefined, text: string): number {
    const format = `<w:start w:val="${start ?? 1}"/><w:numFmt w:val="${start ? "decimal" : "bullet"}"/>`;
    const levels = Array.from({ length: depth + 1 }, (_, level) => {
      const pattern = escapeXml(start ? `%${level + 1}${text}` : text);
      const indent = `<w:pPr><w:ind w:left="${480 * (level + 1)}" w:hanging="480"/></w:pPr>`;
      return `<w:lvl w:ilvl="${level}">${format}<w:lvlText w:val="${pattern}"/><w:lvlJc w:val="left"/>${indent}</w:lvl>`;
    });
    return this.#definitions.push(levels.join(""));
  }

  get xml(): string {
    const abstracts = this.#definitions.map(
      (level, index) => `<w:abstractNum w:abstractNumId="${index}">${level}</w:abstractNum>`,
    );
    const instances = this.#definitions.map(
      (_, index) => `<w:num w:numId="${index + 1}"><w:abstractNumId w:val="${index}"/></w:num>`,
    );
    return abstracts.join("") + instances.join("");
  }
}

function runsXml({ block, pieces }: Styled): string {
  // Quotation marks otherwise take the Latin font in Chinese text.
  const hint = /[\u4e00-\u9fff]/.test(block.text) ? '<w:rFonts w:hint="eastAsia"/>' : "";
  if (!pieces) return runXml(block.text, hint);
  const depth = { bold: 0, italic: 0 };
  const runs = pieces.map(({ text, style, pair, from }) => {
    if (style) depth[style] = Math.max(0, depth[style] + (pair === from ? 1 : -1));
    return runXml(text, hint + (depth.bold ? "<w:b/>" : "") + (depth.italic ? "<w:i/>" : ""));
  });
  return runs.join("");
}

function paragraphXml(item: Styled, lists: Lists, title = false): string {
  const { cell, heading, label, depth = 0 } = item.block;
  const style = cell ? "TableText" : heading ? `Heading${Math.min(heading, 6)}` : undefined;
  const properties = [
    style && `<w:pStyle w:val="${style}"/>`,
    label && lists.item(label, depth),
    title && '<w:jc w:val="center"/>',
  ];
  return `<w:p>${element("w:pPr", properties.filter(Boolean).join(""))}${runsXml(item)}</w:p>`;
}

/** Each column gets room by its longest text, within bounds. */
function columnWidths(items: readonly Styled[]): number[] {
  const longest: number[] = [];
  for (const { cell, text } of items.map(({ block }) => block)) {
    const column = cell?.column ?? 0;
    longest[column] = Math.max(longest[column] ?? 8, Math.min(40, widthOf(text) + 4));
  }
  const shares = Array.from(longest, (share = 8) => share);
  const total = shares.reduce((sum, share) => sum + share, 0);
  return shares.map((share) => Math.floor((TEXT_WIDTH * share) / total));
}

function tableXml(items: readonly Styled[], lists: Lists): string {
  const widths = columnWidths(items);
  const rows = new Map<number | undefined, Styled[]>();
  for (const item of items) pushTo(rows, item.block.cell?.row, item);
  const rowsXml = [...rows.values()].map((row) => {
    const cells = new Map<number, string[]>();
    for (const item of row) pushTo(cells, item.block.cell?.column ?? 0, paragraphXml(item, lists));
    const cellsXml = [...cells].map(([column, paragraphs], index) => {
      // The last cell of a short row takes the rest of it.
      const spanned = widths.slice(column, index === cells.size - 1 ? undefined : column + 1);
      const span = spanned.length > 1 ? `<w:gridSpan w:val="${spanned.length}"/>` : "";
      const width = spanned.reduce((sum, each) => sum + each, 0);
      return `<w:tc><w:tcPr><w:tcW w:w="${width}" w:type="dxa"/>${span}</w:tcPr>${paragraphs.join("")}</w:tc>`;
    });
    return element("w:tr", cellsXml.join(""));
  });
  const grid = element("w:tblGrid", widths.map((width) => `<w:gridCol w:w="${width}"/>`).join(""));
  const properties = `<w:tblPr><w:tblStyle w:val="TableGrid"/><w:tblW w:w="${TEXT_WIDTH}" w:type="dxa"/></w:tblPr>`;
  // The empty paragraph keeps the table apart from what follows.
  return `<w:tbl>${properties}${grid}${rowsXml.join("")}</w:tbl><w:p><w:pPr><w:spacing w:after="0"/></w:pPr></w:p>`;
}

const TITLE =
  /^[^，。；：:,;.]{0,30}(?:合同|协议|協議|契約|书|書)(?:[（(].{1,12}[)）])?$|^[^，。；：:,;.]{0,50}\b(?:agreement|contract|terms|lease)$/i;
const SECTION =
  /^(?:第\S{1,6}[条條章]|[一二三四五六七八九十]+、)[^，。；：]{1,24}$|^(?:(?:Article|Section|ARTICLE|SECTION) [\dIVX]+|\d{1,2})\.? +[A-Z][^.:;,]{2,45}$/;

/** Where the format marks no headings, lines that read like them are set as such. */
function withHeadings(items: readonly Styled[]): readonly Styled[] {
  if (items.some(({ block }) => block.heading)) return items;
  const title = items.slice(0, 6).findIndex(({ block }) => TITLE.test(block.text.trim()));
  return items.map((item, index) => {
    const heading = index === title ? 1 : SECTION.test(item.block.text.trim()) ? 3 : undefined;
    return heading && !item.block.cell && !item.block.label ? { ...item, block: { ...item.block, heading } } : item;
  });
}

/** A new Word file that reads as the same blocks, so that changes to them can be made in it. */
export function compose(given: readonly Styled[]): Archive {
  const items = withHeadings(given);
  const lists = new Lists();
  const titled = items.filter(({ block }) => block.heading === 1).length === 1;
  const parts: string[] = [];
  let table: Styled[] = [];
  for (const [index, item] of items.entries()) {
    const { cell, heading } = item.block;
    if (!cell) parts.push(paragraphXml(item, lists, titled && heading === 1));
    else if (table.push(item) && items[index + 1]?.block.cell?.table !== cell.table) {
      parts.push(tableXml(table, lists));
      table = [];
    }
  }
  return packageOf(parts.join(""), lists.xml);
}
