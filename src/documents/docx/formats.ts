import { commonest } from "../document.js";
import { markOf, type Site } from "./body.js";
import { type Atom, DELETIONS, INSERTIONS } from "./inline.js";
import { symbolFont } from "./symbols.js";
import { child, valueIn, type XmlNode } from "./xml.js";
import type { XmlEditor } from "./xml-editor.js";

/** The content of `w:pPr` and of `w:rPr`. */
export interface Formats {
  paragraph: string;
  run: string;
}

const NEVER_IN_RUNS = [...INSERTIONS, ...DELETIONS, "w:rPrChange", "w:vanish", "w:specVanish", "w:strike", "w:dstrike"];
/** What follows the mark's properties in `w:pPr`. */
export const AFTER_MARK = ["w:sectPr", "w:pPrChange"];
/** How far from a new paragraph its model is looked for, in blocks. */
const NEARBY = 30;

export function contentWithout(xml: XmlEditor, properties: XmlNode | undefined, names: readonly string[]): string {
  const kept = properties?.children.filter(({ name }) => !names.includes(name)) ?? [];
  return kept.map((node) => xml.original(node)).join("");
}

export function runFormat(xml: XmlEditor, properties: XmlNode | undefined, without: readonly string[] = []): string {
  const placeholder = /placeholder/i.test(valueIn(properties, "w:rStyle") ?? "");
  const names = [...NEVER_IN_RUNS, ...without, symbolFont(properties) ? "w:rFonts" : "", placeholder ? "w:rStyle" : ""];
  return contentWithout(xml, properties, names);
}

export const propertiesOf = ({ node }: Atom): XmlNode | undefined => child(node.parent, "w:rPr");

/** The format of most of the words, and not that of a bold opening or of a blank. */
function prevailingRun(xml: XmlEditor, sites: readonly Site[], without: string[] = []): string | undefined {
  const atoms = sites.flatMap((site) => site.atoms);
  const formatOf = (atom: Atom): string => runFormat(xml, propertiesOf(atom), ["w:highlight", ...without]);
  return commonest(atoms, formatOf, ({ text }) => text.trim().length);
}

function paragraphFormat(xml: XmlEditor, { paragraph }: Site): string {
  const properties = child(paragraph, "w:pPr");
  // An earlier change of the number is recorded inside `w:numPr`, and is not the new paragraph's.
  return contentWithout(xml, properties, [
    "w:rPr",
    "w:pageBreakBefore",
    "w:framePr",
    "w:cnfStyle",
    ...AFTER_MARK,
  ]).replace(/<(?:\w+:)?(?:ins|numberingChange)\s[^<>]*\/>/g, "");
}

export function formatsLike(xml: XmlEditor, site: Site): Formats {
  return {
    paragraph: paragraphFormat(xml, site),
    run: prevailingRun(xml, [site]) ?? runFormat(xml, markOf(site.paragraph)),
  };
}

/** Body text as it is near a block. Where all of it is numbered or in tables, only its font is taken. */
export function bodyFormats(xml: XmlEditor, sites: readonly Site[], near: number): Formats {
  const nearby = sites.slice(Math.max(0, near - NEARBY), near + NEARBY).filter(({ host }) => !host);
  const plain = nearby.filter(({ block, paragraph }) => {
    const aligned = valueIn(child(paragraph, "w:pPr"), "w:jc") ?? "";
    return (
      !block.cell &&
      !block.heading &&
      !block.label &&
      block.text !== "" &&
      !["center", "right", "end"].includes(aligned)
    );
  });
  const paragraph = commonest(
    plain,
    (site) => paragraphFormat(xml, site),
    ({ block }) => block.text.length,
  );
  const run = prevailingRun(xml, plain.length > 0 ? plain : nearby, ["w:b", "w:bCs", "w:u", "w:i", "w:iCs"]);
  return { paragraph: paragraph ?? "", run: run ?? "" };
}
