import { pushTo } from "../document.js";
import { INSERTIONS } from "./inline.js";
import { textXml } from "./markup.js";
import type { Pen } from "./pen.js";
import type { XmlNode } from "./xml.js";
import type { XmlEditor } from "./xml-editor.js";

/** A point in a child of a run. Anything but text has only the points 0 and `Infinity`. */
export interface Point {
  node: XmlNode;
  offset: number;
}

interface Cuts {
  deleted: [number, number][];
  placed: Map<number, string[]>;
}

type Segment = { state: "kept" | "deleted" | "placed"; xml: string };

const DELETED_NAMES: Record<string, string> = { "w:t": "w:delText", "w:instrText": "w:delInstrText" };

/** Splits runs, to delete parts of them and to put markup between the parts. */
export class RunEditor {
  readonly #xml: XmlEditor;
  readonly #pen: Pen;
  readonly #cuts = new Map<XmlNode, Cuts>();

  constructor(xml: XmlEditor, pen: Pen) {
    this.#xml = xml;
    this.#pen = pen;
  }

  delete(node: XmlNode, start = 0, end = Number.POSITIVE_INFINITY): void {
    this.#cutsOf(node).deleted.push([start, clamped(node, end)]);
  }

  /** What is placed at one point keeps its order. */
  place({ node, offset }: Point, xml: string): void {
    if (xml !== "") pushTo(this.#cutsOf(node).placed, clamped(node, offset), xml);
  }

  #cutsOf(node: XmlNode): Cuts {
    const cuts = this.#cuts.get(node) ?? { deleted: [], placed: new Map() };
    this.#cuts.set(node, cuts);
    const run = node.parent ?? node;
    this.#xml.replace(run, () => this.#printRun(run));
    const wrapper = insertionAround(run);
    if (wrapper) this.#xml.replace(wrapper, () => this.#printInsertion(wrapper));
    return cuts;
  }

  #segmentsOf(node: XmlNode): Segment[] {
    const cuts = this.#cuts.get(node);
    if (!cuts) return [{ state: "kept", xml: this.#xml.print(node) }];
    const length = clamped(node, Number.POSITIVE_INFINITY);
    const points = [...new Set([0, length, ...cuts.deleted.flat(), ...cuts.placed.keys()])].sort((a, b) => a - b);
    return points.flatMap((start, index) => {
      const segments: Segment[] = (cuts.placed.get(start) ?? []).map((xml) => ({ state: "placed", xml }));
      const end = points[index + 1];
      if (end === undefined) return segments;
      const deleted = cuts.deleted.some(([from, to]) => from <= start && start < to);
      const name = deleted ? DELETED_NAMES[node.name] : node.name === "w:t" ? "w:t" : undefined;
      const text = node.name === "w:t" ? node.text.slice(start, end) : node.text;
      return [
        ...segments,
        { state: deleted ? "deleted" : "kept", xml: name ? textXml(text, name) : this.#xml.print(node) },
      ];
    });
  }

  #printRun(run: XmlNode): string {
    const [properties] = run.children.filter(({ name }) => name === "w:rPr");
    const groups: Segment[] = [];
    for (const segment of run.children.flatMap((node) => (node === properties ? [] : this.#segmentsOf(node)))) {
      const last = groups.at(-1);
      if (last?.state === segment.state) last.xml += segment.xml;
      else groups.push(segment);
    }
    const format = properties ? this.#xml.original(properties) : "";
    const wrapper = insertionAround(run);
    let copies = 0;
    const printed = groups.map(({ state, xml }) => {
      // Word cannot nest insertions, so ours interrupts the earlier one. A deletion does go inside it.
      if (state === "placed") return wrapper ? `${INTERRUPTION}${xml}${INTERRUPTION}` : xml;
      const part =
        this.#xml.opening(run) + (copies++ === 0 ? format : this.#pen.copy(format)) + xml + this.#xml.closing(run);
      return state === "kept" ? part : this.#pen.deleted(part);
    });
    return printed.join("");
  }

  #printInsertion(wrapper: XmlNode): string {
    const opening = this.#xml.opening(wrapper);
    let copies = 0;
    const parts = this.#xml.inside(wrapper).split(INTERRUPTION);
    const printed = parts.map((xml, index) => {
      if (index % 2 === 1 || xml === "") return xml;
      return (copies++ === 0 ? opening : this.#pen.copy(opening)) + xml + this.#xml.closing(wrapper);
    });
    return printed.join("");
  }
}

/** XML cannot hold this character, so it cannot come from the file. */
const INTERRUPTION = "\0";

const insertionAround = ({ parent }: XmlNode): XmlNode | undefined =>
  parent && INSERTIONS.includes(parent.name) ? parent : undefined;

function clamped(node: XmlNode, offset: number): number {
  return Math.min(offset, node.name === "w:t" ? node.text.length : 1);
}
