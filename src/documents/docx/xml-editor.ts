import { pushTo } from "../document.js";
import type { XmlNode } from "./xml.js";

/** Collects changes to elements, and prints the source with them. What was not changed is copied byte for byte. */
export class XmlEditor {
  readonly #source: string;
  readonly #touched = new Set<XmlNode>();
  readonly #before = new Map<XmlNode, string[]>();
  readonly #after = new Map<XmlNode, string[]>();
  readonly #prepended = new Map<XmlNode, string[]>();
  readonly #appended = new Map<XmlNode, string[]>();
  readonly #replaced = new Map<XmlNode, () => string>();

  constructor(source: string) {
    this.#source = source;
  }

  before(node: XmlNode, xml: string): void {
    pushTo(this.#before, this.#touch(node), xml);
  }

  after(node: XmlNode, xml: string): void {
    pushTo(this.#after, this.#touch(node), xml);
  }

  prepend(node: XmlNode, xml: string): void {
    pushTo(this.#prepended, this.#touch(node), xml);
  }

  append(node: XmlNode, xml: string): void {
    pushTo(this.#appended, this.#touch(node), xml);
  }

  /** `print` runs last, so it may use `inside` to take in changes to the children. */
  replace(node: XmlNode, print: () => string): void {
    this.#replaced.set(this.#touch(node), print);
  }

  remove(node: XmlNode): void {
    this.replace(node, () => "");
  }

  original(node: XmlNode): string {
    return this.#source.slice(node.from, node.to);
  }

  opening(node: XmlNode): string {
    return this.#source.slice(node.from, node.opened).replace(/\/>$/, ">");
  }

  closing(node: XmlNode): string {
    return `</${/^<([^\s/>]+)/.exec(this.opening(node))?.[1]}>`;
  }

  inside(node: XmlNode): string {
    const children = node.children.map((each) => this.print(each));
    return [this.#prepended.get(node) ?? [], children, this.#appended.get(node) ?? []].flat().join("");
  }

  print(node: XmlNode): string {
    if (!this.#touched.has(node)) return this.original(node);
    const hasContent = node.children.length > 0 || this.#prepended.has(node) || this.#appended.has(node);
    const own =
      this.#replaced.get(node)?.() ??
      (hasContent ? this.opening(node) + this.inside(node) + this.closing(node) : this.original(node));
    return (this.#before.get(node)?.join("") ?? "") + own + (this.#after.get(node)?.join("") ?? "");
  }

  /** The whole part. What we write uses the prefix `w`, so it is declared if the part has another. */
  finish(root: XmlNode): string {
    const declared = "xmlns:w" in root.attributes ? "" : ` xmlns:w="${namespaceOf(root)}"`;
    const printed = this.print(root).replace(/^<[^\s/>]+/, (start) => start + declared);
    return this.#source.slice(0, root.from) + printed;
  }

  #touch(node: XmlNode): XmlNode {
    for (let each: XmlNode | undefined = node; each && !this.#touched.has(each); each = each.parent)
      this.#touched.add(each);
    return node;
  }
}

/** The transitional or the strict one. */
export const namespaceOf = (root: XmlNode): string =>
  Object.values(root.attributes).find((uri) => /\/wordprocessingml\/(?:2006\/)?main$/.test(uri)) ?? "";
