// Accepts or rejects tracked changes as Word does, with no code of the product's.
import { DOMParser, type Element, XMLSerializer } from "@xmldom/xmldom";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";

const elementsIn = (node: Element) => Array.from(node.childNodes).filter((each) => each.nodeType === 1) as Element[];
const childOf = (node: Element, name: string) => elementsIn(node).find((each) => each.localName === name);
const remove = (node: Element) => node.parentNode?.removeChild(node);

export function parseStrictly(xml: string): Element {
  const onError = (level: string, message: string) => {
    if (level !== "warning") throw new Error(message);
  };
  return new DOMParser({ onError }).parseFromString(xml, "text/xml").documentElement as Element;
}

export const partOf = (bytes: Uint8Array, name = "word/document.xml"): string =>
  strFromU8(unzipSync(bytes)[name] ?? new Uint8Array());

export const allNamed = (root: Element, name: string): Element[] =>
  Array.from(root.getElementsByTagNameNS(root.namespaceURI, name));

function unwrap(node: Element): void {
  for (const [from, to] of [
    ["delText", "t"],
    ["delInstrText", "instrText"],
  ]) {
    for (const old of node.localName === "del" ? allNamed(node, from) : []) {
      const text = old.ownerDocument.createElementNS(old.namespaceURI, `w:${to}`);
      text.setAttribute("xml:space", "preserve");
      text.textContent = old.textContent;
      old.parentNode.replaceChild(text, old);
    }
  }
  while (node.firstChild) node.parentNode.insertBefore(node.firstChild, node);
  remove(node);
}

/** Without its mark, a paragraph runs into the next. The last one of a cell or of the body cannot go. */
function dropMark(paragraph: Element): void {
  const content = elementsIn(paragraph).filter((each) => each.localName !== "pPr");
  let story = paragraph.parentNode as Element;
  while (!["body", "tc", "txbxContent"].includes(story.localName)) story = story.parentNode as Element;
  const flow = (node: Element): Element[] =>
    elementsIn(node).flatMap((each) => (["p", "tbl"].includes(each.localName) ? [each] : flow(each)));
  const items = flow(story);
  const next = items[items.indexOf(paragraph) + 1];
  if (!next) return;
  if (next.localName === "p") {
    const first = elementsIn(next).find((each) => each.localName !== "pPr") ?? null;
    for (const node of content) next.insertBefore(node, first);
  } else if (allNamed(paragraph, "t").length > 0) return;
  remove(paragraph);
}

function restoreFormat(change: Element): void {
  const properties = change.parentNode as Element;
  for (const node of elementsIn(properties)) if (!["rPr", "sectPr"].includes(node.localName)) remove(node);
  const first = properties.firstChild;
  for (const node of elementsIn(childOf(change, "pPr"))) properties.insertBefore(node, first);
}

/** Resolves the changes of one author. With `date`, only those made then, for when two rounds share a name. */
export function resolveChanges(bytes: Uint8Array, how: "accept" | "reject", author: string, date?: Date): Uint8Array {
  const parts = unzipSync(bytes);
  const root = parseStrictly(strFromU8(parts["word/document.xml"]));
  const attribute = (node: Element, name: string) => node.getAttributeNS(root.namespaceURI, name);
  const ours = (name: string) =>
    allNamed(root, name).filter(
      (node) =>
        attribute(node, "author") === author &&
        (!date || Math.abs(Date.parse(attribute(node, "date")) - date.getTime()) < 1000),
    );
  const [going, staying] = how === "accept" ? [ours("del"), ours("ins")] : [ours("ins"), ours("del")];
  const isMark = (node: Element) => (node.parentNode as Element).localName === "rPr";
  const unmarked = going.filter(isMark).map((node) => node.parentNode.parentNode.parentNode as Element);
  for (const node of going) remove(node);
  for (const node of staying) unwrap(node);
  for (const node of ours("pPrChange")) (how === "accept" ? remove : restoreFormat)(node);
  for (const paragraph of unmarked) dropMark(paragraph);
  return zipSync({ ...parts, "word/document.xml": strToU8(new XMLSerializer().serializeToString(root)) });
}
