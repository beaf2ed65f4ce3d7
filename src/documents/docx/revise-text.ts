import type { Edit, Remark } from "../document.js";
import { markOf, type Site } from "./body.js";
import { propertiesOf, runFormat } from "./formats.js";
import type { Atom, Field } from "./inline.js";
import { runXml, textXml } from "./markup.js";
import type { Anchors, Pen } from "./pen.js";
import type { RunEditor } from "./run-editor.js";
import { child, findAll, type XmlNode } from "./xml.js";
import type { XmlEditor } from "./xml-editor.js";

export interface Tools {
  xml: XmlEditor;
  runs: RunEditor;
  pen: Pen;
}

interface Placed extends Atom {
  start: number;
  end: number;
}

/** Text that is typed beside one of these does not become part of it. */
const CONTAINERS = ["w:hyperlink", "w:fldSimple", "w:sdt", "w:ruby"];

/** From the inside out, up to the paragraph. */
function wrappersOf(node: XmlNode): XmlNode[] {
  const wrappers: XmlNode[] = [];
  for (let each = node.parent; each && each.name !== "w:p"; each = each.parent) wrappers.push(each);
  return wrappers;
}

const containerOf = (atom: Atom | undefined): XmlNode | undefined =>
  atom && wrappersOf(atom.node).findLast(({ name }) => CONTAINERS.includes(name));

/** A form's text field is there to be typed in. The result of any other is worked out again by Word. */
const isComputed = (field: Field | undefined): field is Field =>
  Boolean(field?.closed) && !/FORMTEXT/.test(field?.instruction ?? "");

/** Makes the changes inside one block. */
export class TextReviser {
  readonly #tools: Tools;
  readonly #site: Site;
  readonly #atoms: Placed[];

  constructor(tools: Tools, site: Site) {
    this.#tools = tools;
    this.#site = site;
    let end = 0;
    this.#atoms = site.atoms.map((atom) => {
      end += atom.text.length;
      return { ...atom, start: end - atom.text.length, end };
    });
  }

  edit({ start, end, text, comment }: Omit<Edit, "block">): void {
    const { xml, runs, pen } = this.#tools;
    const covered = this.#between(start, end);
    const { open, close } = this.#anchors(comment);
    const [first, last] = [covered[0], covered.at(-1)];
    if (!first || !last) {
      this.#insert(start, (format) => open + pen.inserted(runXml(text, format)) + close);
      return;
    }
    const overlap = (atom: Placed): number => Math.min(end, atom.end) - Math.max(start, atom.start);
    const model = covered.reduce((best, atom) => (overlap(atom) > overlap(best) ? atom : best));
    const whole = covered.filter((atom) => overlap(atom) === atom.text.length);
    runs.place({ node: first.node, offset: Math.max(0, start - first.start) }, open);
    for (const atom of covered) {
      runs.delete(atom.node, Math.max(0, start - atom.start), end - atom.start);
      this.#release(atom, text);
    }
    const added = pen.inserted(runXml(text, runFormat(xml, propertiesOf(model)))) + close;
    const fieldEnd = this.#deleteFields(whole, last);
    const simple = this.#deleteSimpleFields(whole);
    const container = containerOf(last);
    const spills =
      container && container !== containerOf(first) && container !== containerOf(this.#between(end, end + 1)[0]);
    if (fieldEnd) runs.place({ node: fieldEnd, offset: 1 }, added);
    else if (container && (simple.has(container) || spills)) xml.after(container, added);
    else runs.place({ node: last.node, offset: end - last.start }, added);
  }

  remark({ start, end, comment }: Remark): void {
    const { open, close } = this.#anchors(comment);
    if (open === "") return;
    const covered = this.#between(start, end);
    const [first, last] = [covered[0], covered.at(-1)];
    if (first && last) {
      this.#tools.runs.place({ node: first.node, offset: Math.max(0, start - first.start) }, open);
      this.#tools.runs.place({ node: last.node, offset: end - last.start }, close);
    } else this.#insert(start, () => open + close);
  }

  /** Word allows no comment in a text box, so it goes on the paragraph that the box hangs on. */
  #anchors(comment: string | undefined): Anchors {
    const anchors = this.#tools.pen.comment(comment);
    if (!this.#site.host || anchors.open === "") return anchors;
    this.#tools.xml.append(this.#site.host, anchors.open + anchors.close);
    return { open: "", close: "" };
  }

  #between(start: number, end: number): Placed[] {
    return start < end ? this.#atoms.filter((atom) => atom.start < end && atom.end > start) : [];
  }

  #insert(offset: number, markup: (format: string) => string): void {
    const { xml, runs } = this.#tools;
    const [previous] = this.#between(offset - 1, offset);
    const [next] = this.#between(offset, offset + 1);
    const atom = previous ?? next;
    if (!atom) {
      xml.append(this.#site.paragraph, markup(runFormat(xml, markOf(this.#site.paragraph))));
      return;
    }
    const other = previous && next;
    const container = containerOf(atom);
    const leavesField = isComputed(atom.field) && atom.field !== other?.field && this.#holds(atom.field);
    const edge = leavesField ? atom.field?.parts.at(previous ? -1 : 0) : undefined;
    const leaves = container && container !== containerOf(other);
    const added = markup(runFormat(xml, propertiesOf(atom), edge || leaves ? ["w:rStyle", "w:u", "w:color"] : []));
    if (edge) runs.place({ node: edge, offset: previous ? 1 : 0 }, added);
    else if (leaves) xml[previous ? "after" : "before"](container, added);
    else runs.place({ node: atom.node, offset: offset - atom.start }, added);
    if (!edge && !leaves) this.#release(atom);
  }

  #holds(field: Field): boolean {
    return field.parts.every((part) => this.#site.paragraphs.some(({ from, to }) => from < part.from && part.to < to));
  }

  /** A field whose whole result is deleted goes too, or Word would bring the result back. Gives the last one's end. */
  #deleteFields(whole: readonly Placed[], last: Placed): XmlNode | undefined {
    const fields = [...new Set(whole.map(({ field }) => field))]
      .filter(isComputed)
      .filter((field) => this.#holds(field) && whole.filter((atom) => atom.field === field).length === field.atoms);
    for (const part of fields.flatMap(({ parts }) => parts)) this.#tools.runs.delete(part);
    return fields.find((field) => field === last.field)?.parts.at(-1);
  }

  /** The one-element form of a field cannot be tracked, so it is written out as marks, which can. */
  #deleteSimpleFields(whole: readonly Placed[]): Set<XmlNode | undefined> {
    const { xml, pen } = this.#tools;
    const fields = new Set(whole.map(containerOf).filter((node) => node?.name === "w:fldSimple"));
    for (const atom of fields.size > 0 ? this.#atoms : []) if (!whole.includes(atom)) fields.delete(containerOf(atom));
    const mark = (type: string): string => `<w:r><w:fldChar w:fldCharType="${type}"/></w:r>`;
    for (const field of fields) {
      if (!field) continue;
      const instruction = `<w:r>${textXml(field.attributes["w:instr"] ?? "", "w:delInstrText")}</w:r>`;
      xml.replace(
        field,
        () =>
          pen.deleted(mark("begin") + instruction + mark("separate")) + xml.inside(field) + pen.deleted(mark("end")),
      );
    }
    return fields;
  }

  /** Word would overwrite a content control that is bound to data, and treat a placeholder's text as none. */
  #release({ node }: Atom, text = ""): void {
    const { xml } = this.#tools;
    for (let each = node.parent; each; each = each.parent) {
      const properties = each.name === "w:sdt" ? child(each, "w:sdtPr") : undefined;
      if (!properties) continue;
      for (const found of findAll(properties, ({ name }) => /:(?:dataBinding|showingPlcHdr|checked)$/.test(name))) {
        if (!found.name.endsWith("checked")) xml.remove(found);
        else if (!this.#tools.pen.tracks && /^[☐☑☒]$/.test(text))
          xml.replace(found, () => xml.original(found).replace(/val="\w+"/, `val="${Number(text !== "☐")}"`));
      }
    }
  }
}
