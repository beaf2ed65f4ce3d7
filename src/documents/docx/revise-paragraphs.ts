import { pushTo } from "../document.js";
import { flowOf, markOf, type Site } from "./body.js";
import { AFTER_MARK, contentWithout, type Formats } from "./formats.js";
import { DELETIONS, INSERTIONS, isPageBreak, SHAPES } from "./inline.js";
import { element, runXml } from "./markup.js";
import type { Tools } from "./revise-text.js";
import { child, findAll, type XmlNode } from "./xml.js";

export interface NewParagraph extends Formats {
  text: string;
  comment?: string;
}

interface Neighbours {
  previous?: XmlNode;
  next?: XmlNode;
}

/** These show though they are not text, so their paragraph stays when its text goes. */
const VISIBLE = [...SHAPES, "w:sectPr", "w:footnoteReference", "w:endnoteReference", "m:oMath"];
const RANGE_MARK = /^w:(?:bookmark|commentRange|perm|move\w+Range)(?:Start|End)$/;

function containerOf(node: XmlNode): XmlNode {
  let each = node.parent;
  while (each?.parent && !["w:body", "w:tc", "w:txbxContent"].includes(each.name)) each = each.parent;
  return each ?? node;
}

/** Adds and removes whole paragraphs. */
export class ParagraphReviser {
  readonly #tools: Tools;
  readonly #marks = new Map<XmlNode, string[]>();
  readonly #removed = new Set<XmlNode>();
  readonly #around = new Map<XmlNode, Neighbours>();

  constructor(tools: Tools) {
    this.#tools = tools;
  }

  /** Takes away the marks of a block whose text is all deleted. One must stay to end a cell or to part two tables. */
  remove(site: Site, followed: boolean): void {
    const { xml, pen } = this.#tools;
    const { paragraph } = site;
    const keeps = ({ name }: XmlNode): boolean => !pen.tracks && [...DELETIONS, "w:commentReference"].includes(name);
    const stays = (node: XmlNode): boolean => VISIBLE.includes(node.name) || isPageBreak(node) || keeps(node);
    if (site.paragraphs.some((each) => findAll(each, stays).length > 0) || hasOpenField(paragraph)) return;
    let { previous, next } = this.#neighbours(paragraph);
    while (previous && this.#removed.has(previous)) ({ previous } = this.#neighbours(previous));
    if (!followed && (!next || (next.name === "w:tbl" && previous?.name === "w:tbl"))) return;
    this.#removed.add(paragraph);
    if (pen.tracks) pushTo(this.#marks, paragraph, "w:del");
    else
      xml.replace(paragraph, () =>
        findAll(paragraph, ({ name }) => RANGE_MARK.test(name))
          .map((node) => xml.original(node))
          .join(""),
      );
  }

  addBefore(node: XmlNode, paragraphs: readonly NewParagraph[]): void {
    this.#tools.xml.before(node, paragraphs.map((each) => this.#print(each)).join(""));
  }

  addAfter({ anchor, host }: Site, paragraphs: readonly NewParagraph[]): void {
    const { xml, pen } = this.#tools;
    const tracked = findAll(child(anchor, "w:pPr") ?? { ...anchor, children: [] }, ({ name }) =>
      [...INSERTIONS, ...DELETIONS, ...AFTER_MARK].includes(name),
    );
    // The last mark of a story cannot be rejected. As when typing there, the new mark goes to the paragraph before.
    const last = pen.tracks && anchor.name === "w:p" && !this.#neighbours(anchor).next && tracked.length === 0;
    if (last) pushTo(this.#marks, anchor, "w:ins");
    const printed = paragraphs.map((each, index) =>
      this.#print(each, host, last && index === paragraphs.length - 1 ? anchor : undefined),
    );
    let place = anchor;
    while (place.parent?.name === "w:sdtContent" && place.parent.parent && flowOf(place.parent).at(-1) === anchor)
      place = place.parent.parent;
    xml.after(place, printed.join(""));
  }

  /** `heir` is the paragraph whose mark this one takes over. */
  #print({ text, comment, paragraph, run }: NewParagraph, host?: XmlNode, heir?: XmlNode): string {
    const { xml, pen } = this.#tools;
    const mark = pen.tracks && !heir ? `<w:ins ${pen.stamp()}/>` : "";
    const old = heir ? contentWithout(xml, child(heir, "w:pPr"), ["w:rPr"]) : paragraph;
    const change = old === paragraph ? "" : `<w:pPrChange ${pen.stamp()}><w:pPr>${old}</w:pPr></w:pPrChange>`;
    const { open, close } = pen.comment(comment, !host);
    const content = pen.inserted(runXml(text, run));
    if (host) xml.append(host, open + close);
    return `<w:p>${element("w:pPr", paragraph + element("w:rPr", mark + run) + change)}${host ? content : open + content + close}</w:p>`;
  }

  finish(): void {
    for (const [paragraph, names] of this.#marks) this.#trackMark(paragraph, names);
  }

  #trackMark(paragraph: XmlNode, names: string[]): void {
    const { xml, pen } = this.#tools;
    const [properties, mark] = [child(paragraph, "w:pPr"), markOf(paragraph)];
    // The schema fixes the order of all these.
    const missing = ["w:ins", "w:del"].filter((name) => names.includes(name) && !child(mark, name));
    const tracked = missing.map((name) => `<${name} ${pen.stamp()}/>`).join("");
    const put = (parent: XmlNode, next: XmlNode | undefined, markup: string): void =>
      next ? xml.before(next, markup) : xml.append(parent, markup);
    if (mark)
      put(
        mark,
        mark.children.find((node) => node.name !== "w:ins"),
        tracked,
      );
    else if (properties)
      put(
        properties,
        properties.children.find((node) => AFTER_MARK.includes(node.name)),
        element("w:rPr", tracked),
      );
    else xml.prepend(paragraph, element("w:pPr", element("w:rPr", tracked)));
  }

  #neighbours(node: XmlNode): Neighbours {
    if (!this.#around.has(node)) {
      const items = flowOf(containerOf(node));
      for (const [index, item] of items.entries())
        this.#around.set(item, { previous: items[index - 1], next: items[index + 1] });
    }
    return this.#around.get(node) ?? {};
  }
}

function hasOpenField(paragraph: XmlNode): boolean {
  const types = findAll(paragraph, ({ name }) => name === "w:fldChar").map(
    ({ attributes }) => attributes["w:fldCharType"],
  );
  return types.filter((type) => type === "begin").length !== types.filter((type) => type === "end").length;
}
