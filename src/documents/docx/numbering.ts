import { numeral } from "../numerals.js";
import type { Styles } from "./styles.js";
import { inSymbols, symbolFont } from "./symbols.js";
import { child, childrenOf, findAll, numberIn, switchIn, valueIn, type XmlNode } from "./xml.js";

const LEVELS = 9;

interface List {
  levels: (XmlNode | undefined)[];
  /** Shared by all the lists of one abstract definition, as Word shares them. */
  counts: (number | undefined)[];
  starts: (number | undefined)[];
  /** Levels that start again when this list first reaches them. */
  restarts: Set<number>;
}

const byAttribute = (nodes: XmlNode[], name: string): Map<string, XmlNode> =>
  new Map(nodes.map((node) => [node.attributes[name] ?? "", node]));

/** A custom format comes wrapped, with a standard one to fall back on. */
const formatOf = (level: XmlNode | undefined): string =>
  (level && findAll(level, ({ name }) => name === "w:numFmt").at(-1)?.attributes["w:val"]) ?? "decimal";

/** Counts numbered paragraphs as Word does. Ask for each one once, in order. */
export class Numbering {
  readonly #styles: Styles;
  readonly #abstracts: Map<string, XmlNode>;
  readonly #instances: Map<string, XmlNode>;
  readonly #lists = new Map<string, List>();
  readonly #counts = new Map<XmlNode | undefined, List["counts"]>();

  constructor(root: XmlNode | undefined, styles: Styles) {
    this.#styles = styles;
    this.#abstracts = byAttribute(childrenOf(root, "w:abstractNum"), "w:abstractNumId");
    this.#instances = byAttribute(childrenOf(root, "w:num"), "w:numId");
  }

  next(properties: XmlNode | undefined): { label?: string; depth?: number } {
    const layers = this.#styles.paragraphLayers(properties).map((layer) => child(layer, "w:numPr"));
    const id = layers.map((layer) => valueIn(layer, "w:numId")).find((each) => each !== undefined);
    if (id === undefined || id === "0") return {};
    const list = this.#list(id);
    const depth =
      numberIn(layers[0], "w:ilvl") ??
      this.#levelOfStyle(list, valueIn(properties, "w:pStyle")) ??
      layers.map((layer) => numberIn(layer, "w:ilvl")).find((each) => each !== undefined) ??
      0;
    if (!list.levels[depth]) return {};
    count(list, depth);
    const label = labelOf(list, depth).trim();
    return label === "" ? {} : { label, depth };
  }

  #levelOfStyle({ levels }: List, id: string | undefined): number | undefined {
    const [style] = this.#styles.chain(id);
    const depth = style
      ? levels.findIndex((level) => valueIn(level, "w:pStyle") === style.attributes["w:styleId"])
      : -1;
    return depth < 0 ? undefined : depth;
  }

  #abstract(id: string | undefined): XmlNode | undefined {
    return this.#abstracts.get(valueIn(this.#instances.get(id ?? ""), "w:abstractNumId") ?? "");
  }

  #list(id: string): List {
    const known = this.#lists.get(id);
    if (known) return known;
    let abstract = this.#abstract(id);
    const link = valueIn(abstract, "w:numStyleLink");
    if (link)
      abstract =
        this.#abstract(valueIn(child(child(this.#styles.chain(link)[0], "w:pPr"), "w:numPr"), "w:numId")) ?? abstract;
    const defined = byAttribute(childrenOf(abstract, "w:lvl"), "w:ilvl");
    const overrides = byAttribute(childrenOf(this.#instances.get(id), "w:lvlOverride"), "w:ilvl");
    const list: List = { levels: [], counts: this.#counts.get(abstract) ?? [], starts: [], restarts: new Set() };
    for (let depth = 0; depth < LEVELS; depth++) {
      const override = overrides.get(String(depth));
      const restart = numberIn(override, "w:startOverride");
      list.levels[depth] = child(override, "w:lvl") ?? defined.get(String(depth));
      list.starts[depth] = restart ?? numberIn(list.levels[depth], "w:start");
      if (restart !== undefined) list.restarts.add(depth);
    }
    this.#counts.set(abstract, list.counts);
    this.#lists.set(id, list);
    return list;
  }
}

function count({ levels, counts, starts, restarts }: List, depth: number): void {
  const last = restarts.delete(depth) ? undefined : counts[depth];
  counts[depth] = last === undefined ? (starts[depth] ?? 0) : last + 1;
  for (let above = 0; above < depth; above++) counts[above] ??= starts[above] ?? 0;
  for (let below = depth + 1; below < LEVELS; below++) {
    if (depth < (numberIn(levels[below], "w:lvlRestart") ?? below)) counts[below] = undefined;
  }
}

function labelOf({ levels, counts }: List, depth: number): string {
  const level = levels[depth];
  const pattern = valueIn(level, "w:lvlText") ?? "";
  if (formatOf(level) === "bullet") {
    const font = symbolFont(child(level, "w:rPr"));
    return (font ? inSymbols(font, pattern) : pattern).replace(/^o$|\p{Co}/u, "•");
  }
  return pattern.replace(/%([1-9])/g, (_, digit: string) => {
    const format = formatOf(levels[Number(digit) - 1]);
    const legal = switchIn(level, "w:isLgl") && format !== "decimalZero";
    return numeral(counts[Number(digit) - 1] ?? 0, legal ? "decimal" : format);
  });
}
