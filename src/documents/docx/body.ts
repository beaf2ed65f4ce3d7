import type { Block, Cell } from "../document.js";
import { type Atom, DELETIONS, INSERTIONS, InlineReader, type Tracked } from "./inline.js";
import { Numbering } from "./numbering.js";
import type { Styles } from "./styles.js";
import { child, findAll, numberIn, switchIn, valueIn, type XmlNode } from "./xml.js";

/** Where a block stands in the XML. */
export interface Site {
  block: Block;
  atoms: Atom[];
  /** Several where an earlier change deleted the marks between them. */
  paragraphs: XmlNode[];
  /** The last of them, whose format counts. */
  paragraph: XmlNode;
  /** What a new paragraph follows: that one, or its outermost table. */
  anchor: XmlNode;
  /** What an earlier tracked change removed it with. */
  gone?: "paragraph" | "cell";
  /** In a text box: the paragraph that the box hangs on. */
  host?: XmlNode;
  /** In a text box: the same block in the copy that is kept for older programs. */
  twin?: Site;
}

interface Context extends Tracked {
  cell?: Cell;
  table?: XmlNode;
  host?: XmlNode;
}

const has = (node: XmlNode | undefined, names: string[]): boolean =>
  node?.children.some(({ name }) => names.includes(name)) ?? false;

export const markOf = (paragraph: XmlNode): XmlNode | undefined => child(child(paragraph, "w:pPr"), "w:rPr");

/** Children of these kinds, also inside content controls and other wrappers. */
const itemsIn = (node: XmlNode, ...names: string[]): XmlNode[] =>
  findAll(node, ({ name }) => names.includes(name) || name === "mc:Fallback").filter(
    ({ name }) => name !== "mc:Fallback",
  );

export const flowOf = (node: XmlNode): XmlNode[] => itemsIn(node, "w:p", "w:tbl");

function blanksOf(atoms: Atom[], text: string): [number, number][] {
  if (!atoms.some(({ underlined }) => underlined)) return [];
  const marked = atoms.map((atom) => (atom.underlined ? atom.text : "\0".repeat(atom.text.length))).join("");
  const word = (offset: number): boolean => marked[offset] !== "\0" && /\S/.test(text.charAt(offset));
  return [...marked.matchAll(/[^\S\n]+/g)]
    .map(({ index, 0: spaces }): [number, number] => [index, index + spaces.length])
    .filter(([start, end]) => end - start > 1 || text[start] === "\t" || !(word(start - 1) || word(end)));
}

/** The content control whose prompt this is. Text that was typed into one with tracking is no prompt. */
function promptingControl({ node }: Atom): XmlNode | undefined {
  for (let each = node.parent; each && each.name !== "w:txbxContent"; each = each.parent) {
    if (each.name === "w:sdt") return switchIn(child(each, "w:sdtPr"), "w:showingPlcHdr") ? each : undefined;
    if (INSERTIONS.includes(each.name) && each.parent?.name === "w:sdtContent") return undefined;
  }
  return undefined;
}

function placeholdersOf(atoms: Atom[]): [number, number][] {
  const ranges = new Map<XmlNode, [number, number]>();
  let end = 0;
  for (const atom of atoms) {
    const control = promptingControl(atom);
    if (control) ranges.set(control, [ranges.get(control)?.[0] ?? end, end + atom.text.length]);
    end += atom.text.length;
  }
  return [...ranges.values()];
}

export class BodyReader {
  readonly sites: Site[] = [];
  /** What was met that deserves a warning. */
  readonly notes = new Set<string>();
  readonly #styles: Styles;
  readonly #numbering: Numbering;
  #inline: InlineReader;
  #tables = 0;

  constructor(styles: Styles, numbering: XmlNode | undefined) {
    this.#styles = styles;
    this.#numbering = new Numbering(numbering, styles);
    this.#inline = new InlineReader(styles, this.notes);
  }

  /** Reads the paragraphs and tables of the body, a cell or a text box. Gives its first paragraph, even if empty. */
  flow(container: XmlNode, context: Context): Site | undefined {
    const items = flowOf(container);
    let first: Site | undefined;
    let open: Site | undefined;
    /** The block that this paragraph was part of before a tracked change split them. */
    let origin: Block | undefined;
    for (const [index, item] of items.entries()) {
      if (item.name === "w:tbl") {
        this.#table(item, context);
        origin = undefined;
        continue;
      }
      const { atoms, before, shapes } = this.#inline.read(item, context);
      for (const shape of shapes) this.#shape(shape, item, context);
      const site: Site = open ?? {
        block: { text: "", before: "" },
        atoms: [],
        paragraphs: [],
        paragraph: item,
        anchor: item,
      };
      if (open && !origin && before) site.block.before += "\n";
      (origin ?? site.block).before += before;
      Object.assign(site, {
        atoms: site.atoms.concat(atoms),
        paragraph: item,
        anchor: context.table ?? item,
        host: context.host,
      });
      site.paragraphs.push(item);
      const mark = markOf(item);
      const joined = has(mark, DELETIONS) && items[index + 1]?.name === "w:p";
      origin = has(mark, INSERTIONS) ? (origin ?? (site.block.before ? site.block : undefined)) : undefined;
      open = joined && site.atoms.length > 0 ? site : undefined;
      if (open) continue;
      if (context.deleted) site.gone = "cell";
      else if (joined) site.gone = "paragraph";
      this.#finish(site, context);
      first ??= site;
      // What follows a text box that hangs on an empty paragraph belongs to the body again.
      const last = this.sites.at(-1);
      if (last?.host === item) last.anchor = site.anchor;
    }
    return first;
  }

  #finish(site: Site, { cell }: Context): void {
    const { block, atoms } = site;
    const properties = child(site.paragraph, "w:pPr");
    block.text = atoms.map(({ text }) => text).join("");
    const heading = this.#styles.heading(properties);
    const underlined = blanksOf(atoms, block.text);
    const placeholders = placeholdersOf(atoms);
    // An empty paragraph takes a number, unless it was deleted or is only a section break.
    const bare = block.text === "" && (has(markOf(site.paragraph), DELETIONS) || has(properties, ["w:sectPr"]));
    if (!site.gone && !bare) Object.assign(block, this.#numbering.next(properties));
    Object.assign(
      block,
      heading && { heading },
      cell && { cell: { ...cell } },
      underlined.length > 0 && { underlined },
      placeholders.length > 0 && { placeholders },
    );
    if (block.text.trim() !== "" || block.underlined || block.before?.trim()) this.sites.push(site);
  }

  #table(table: XmlNode, outer: Context): void {
    const number = this.#tables++;
    const within = outer.cell && { within: outer.cell.within ?? outer.cell.table };
    for (const [row, line] of itemsIn(table, "w:tr").entries()) {
      const rowProperties = child(line, "w:trPr");
      let column = numberIn(rowProperties, "w:gridBefore") ?? 0;
      for (const node of itemsIn(line, "w:tc")) {
        const properties = child(node, "w:tcPr");
        const count = this.sites.length;
        const empty = this.flow(node, {
          host: outer.host,
          table: outer.table ?? table,
          cell: { table: number, row, column, ...within },
          inserted: outer.inserted || has(rowProperties, INSERTIONS) || has(properties, ["w:cellIns"]),
          deleted: outer.deleted || has(rowProperties, DELETIONS) || has(properties, ["w:cellDel"]),
        });
        const covered = ["w:vMerge", "w:hMerge"].some(
          (name) => child(properties, name) && valueIn(properties, name) !== "restart",
        );
        if (empty && !empty.gone && !covered && this.sites.length === count) this.sites.push(empty);
        column += numberIn(properties, "w:gridSpan") ?? 1;
      }
    }
  }

  /** Text boxes come before the paragraph that they hang on. */
  #shape(shape: XmlNode, host: XmlNode, context: Context): void {
    const boxes = itemsIn(shape, "w:txbxContent");
    if (
      boxes.length === 0 &&
      findAll(shape, ({ name }) => /^(?:a:blip|v:imagedata|c:chart|dgm:relIds)$/.test(name)).length > 0
    )
      this.notes.add("pictures");
    const [story, count] = [this.#inline, this.sites.length];
    const inner = { ...context, host: context.host ?? host };
    this.#inline = new InlineReader(this.#styles, this.notes);
    for (const box of boxes) this.flow(box, inner);
    this.#inline = story;
    const copy = new BodyReader(this.#styles, undefined);
    for (const box of itemsIn(child(shape, "mc:Fallback") ?? { ...shape, children: [] }, "w:txbxContent"))
      copy.flow(box, inner);
    for (const [index, site] of this.sites.slice(count).entries()) {
      if (copy.sites[index]?.block.text === site.block.text) site.twin = copy.sites[index];
    }
  }
}
