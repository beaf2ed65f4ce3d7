import { child, childrenOf, numberIn, switchIn, valueIn, type XmlNode } from "./xml.js";

const MAX_ANCESTORS = 30;

export class Styles {
  readonly #styles = new Map<string, XmlNode>();
  readonly #chains = new Map<string, XmlNode[]>();
  readonly #standard: string = "";

  constructor(root: XmlNode | undefined) {
    for (const style of childrenOf(root, "w:style")) {
      const { "w:styleId": id = "", "w:type": type, "w:default": standard = "" } = style.attributes;
      this.#styles.set(id, style);
      if (type === "paragraph" && ["1", "true", "on"].includes(standard)) this.#standard = id;
    }
  }

  /** A style, and then those that it is based on. */
  chain(id = this.#standard): XmlNode[] {
    let chain = this.#chains.get(id);
    if (chain) return chain;
    chain = [];
    let style = this.#styles.get(id);
    for (; style && chain.length < MAX_ANCESTORS; style = this.#styles.get(valueIn(style, "w:basedOn") ?? ""))
      chain.push(style);
    this.#chains.set(id, chain);
    return chain;
  }

  /** A paragraph's own properties, and then those that it inherits. */
  paragraphLayers(properties: XmlNode | undefined): (XmlNode | undefined)[] {
    return [properties, ...this.chain(valueIn(properties, "w:pStyle")).map((style) => child(style, "w:pPr"))];
  }

  heading(properties: XmlNode | undefined): number | undefined {
    const id = valueIn(properties, "w:pStyle");
    const outline = this.paragraphLayers(properties)
      .map((layer) => numberIn(layer, "w:outlineLvl"))
      .find((level) => level !== undefined);
    if (outline !== undefined) return outline >= 0 && outline < 9 ? outline + 1 : undefined;
    const name = valueIn(this.chain(id)[0], "w:name") ?? id ?? "";
    return /^title$/i.test(name) ? 1 : Number(/^heading ?([1-9])$/i.exec(name)?.[1]) || undefined;
  }

  /** Whether a run has a switch such as `w:u` on, by itself or through its style or its paragraph's. */
  isOn(name: string, run: XmlNode | undefined, paragraphStyle: string | undefined): boolean {
    const own = switchIn(run, name);
    if (own !== undefined) return own;
    for (const id of [valueIn(run, "w:rStyle") ?? "\0", paragraphStyle]) {
      for (const style of this.chain(id)) {
        const inherited = switchIn(child(style, "w:rPr"), name);
        if (inherited !== undefined) return inherited;
      }
    }
    return false;
  }
}
