import type { Styles } from "./styles.js";
import { inSymbols, symbolFont, symbolOf } from "./symbols.js";
import { child, findAll, switchIn, valueIn, type XmlNode } from "./xml.js";

/** A child of a run that shows as text. */
export interface Atom {
  node: XmlNode;
  text: string;
  underlined: boolean;
  /** The outermost field whose result it is part of. */
  field?: Field;
}

/** A field that is written as marks and instructions in runs. */
export interface Field {
  /** Those marks and instructions, with those of fields inside it. */
  parts: XmlNode[];
  instruction: string;
  atoms: number;
  closed: boolean;
}

export interface Inline {
  atoms: Atom[];
  /** The text with tracked changes rejected. */
  before: string;
  /** Drawings and shapes, which may hold text boxes. */
  shapes: XmlNode[];
}

export interface Tracked {
  inserted: boolean;
  deleted: boolean;
}

export const INSERTIONS = ["w:ins", "w:moveTo"];
export const DELETIONS = ["w:del", "w:moveFrom"];
export const SHAPES = ["w:drawing", "w:pict", "w:object", "mc:AlternateContent"];
const SIGNS: Record<string, string> = {
  "w:tab": "\t",
  "w:ptab": "\t",
  "w:cr": "\n",
  "w:br": "\n",
  "w:noBreakHyphen": "\u2011",
};

export const isPageBreak = ({ name, attributes }: XmlNode): boolean =>
  name === "w:br" && ["page", "column"].includes(attributes["w:type"] ?? "");

function checkBoxOf(mark: XmlNode): string {
  const data = child(mark, "w:ffData");
  const box = child(data, "w:checkBox");
  if (box) return (switchIn(box, "w:checked") ?? switchIn(box, "w:default")) ? "☑" : "☐";
  const list = child(data, "w:ddList");
  const entries = list?.children.filter(({ name }) => name === "w:listEntry");
  return entries?.[Number(valueIn(list, "w:result") ?? 0)]?.attributes["w:val"] ?? "";
}

function shownBy(node: XmlNode, font: string | undefined): string {
  if (node.name === "w:t" || node.name === "w:delText") {
    const text = node.text.replace(/[\r\n]/g, " ");
    return font ? inSymbols(font, text) : text;
  }
  if (node.name === "w:sym")
    return symbolOf(node.attributes["w:font"] ?? "", Number.parseInt(node.attributes["w:char"] ?? "", 16));
  return SIGNS[node.name] ?? "";
}

/** Reads the paragraphs of one story in order, since a field can span several. */
export class InlineReader {
  readonly #styles: Styles;
  readonly #notes: Set<string>;
  /** For each open field, whether its result has begun. */
  readonly #open: boolean[] = [];
  #field: Field | undefined;
  #inline: Inline = { atoms: [], before: "", shapes: [] };
  #style: string | undefined;

  constructor(styles: Styles, notes: Set<string>) {
    this.#styles = styles;
    this.#notes = notes;
  }

  read(paragraph: XmlNode, tracked: Tracked): Inline {
    this.#inline = { atoms: [], before: "", shapes: [] };
    this.#style = valueIn(child(paragraph, "w:pPr"), "w:pStyle");
    this.#visit(paragraph, tracked);
    const { atoms } = this.#inline;
    // A page break separates words, and is nothing at either end of a paragraph.
    const first = atoms.findIndex(({ node }) => !isPageBreak(node));
    this.#inline.atoms = first < 0 ? [] : atoms.slice(first, atoms.findLastIndex(({ node }) => !isPageBreak(node)) + 1);
    this.#inline.before = this.#inline.before.replace(/^\f+|(?<!\f)\f+$/g, "").replaceAll("\f", "\n");
    return this.#inline;
  }

  #visit(parent: XmlNode, tracked: Tracked): void {
    for (const node of parent.children) {
      if (node.name === "w:r") this.#run(node, tracked);
      else if (INSERTIONS.includes(node.name)) this.#visit(node, { ...tracked, inserted: true });
      else if (DELETIONS.includes(node.name)) this.#visit(node, { ...tracked, deleted: true });
      else if (node.name.startsWith("m:oMath")) this.#notes.add("equations");
      else if (!node.name.endsWith("Pr") && node.name !== "mc:Fallback") this.#visit(node, tracked);
    }
  }

  #run(run: XmlNode, tracked: Tracked): void {
    const properties = child(run, "w:rPr");
    const font = symbolFont(properties);
    const hidden = this.#styles.isOn("w:vanish", properties, this.#style);
    const underlined = this.#styles.isOn("w:u", properties, this.#style);
    for (const node of run.children) {
      if (node === properties) continue;
      let text = shownBy(node, font);
      if (node.name === "w:fldChar" || node.name === "w:instrText") text = tracked.deleted ? "" : this.#fieldPart(node);
      else if (this.#open.includes(false)) continue;
      else if (node.name === "w:ruby") this.#visit(child(node, "w:rubyBase") ?? node, tracked);
      else if (SHAPES.includes(node.name) && !tracked.deleted) this.#shape(node, tracked);
      if (text === "") continue;
      if (hidden) {
        if (text.trim() !== "") this.#notes.add("hidden");
        continue;
      }
      if (!tracked.inserted) this.#inline.before += isPageBreak(node) ? "\f" : text;
      if (tracked.deleted) continue;
      if (switchIn(properties, "w:strike") || switchIn(properties, "w:dstrike")) this.#notes.add("struck");
      const field = this.#open.length > 0 ? this.#field : undefined;
      if (field) field.atoms++;
      this.#inline.atoms.push({ node, text, underlined, field });
    }
  }

  #shape(node: XmlNode, tracked: Tracked): void {
    // Word writes an emoji, such as a ticked box, as a sign with ordinary text to fall back on.
    const [sign] = findAll(node, ({ name }) => name === "w16se:symEx");
    const text = sign && child(child(node, "mc:Fallback"), "w:t")?.text;
    if (!text || node.children.some((branch) => branch.children.length > 1)) this.#inline.shapes.push(node);
    else {
      this.#inline.atoms.push({ node, text, underlined: false });
      if (!tracked.inserted) this.#inline.before += text;
    }
  }

  /** Gives what the part shows by itself, as a form's check box does. */
  #fieldPart(node: XmlNode): string {
    const type = node.attributes["w:fldCharType"];
    if (type === "begin" && this.#open.length === 0)
      this.#field = { parts: [], instruction: "", atoms: 0, closed: false };
    if (!this.#field || this.#field.closed) return "";
    this.#field.parts.push(node);
    this.#field.instruction += node.text;
    if (type === "begin") this.#open.push(false);
    else if (type === "separate") this.#open[this.#open.length - 1] = true;
    else if (type === "end") this.#open.pop();
    this.#field.closed = this.#open.length === 0;
    return type === "begin" ? checkBoxOf(node) : "";
  }
}
