import { commonest } from "../document.js";
import { endsSentence } from "../wrapping.js";
import { markOf, type Site } from "./body.js";
import { type Atom, DELETIONS, INSERTIONS } from "./inline.js";
import { symbolFont } from "./symbols.js";
import { child, switchIn, valueIn, type XmlNode } from "./xml.js";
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

/** Many headings are only bold, with no style to say what they are. */
export function looksLikeHeading({ block, atoms }: Site): boolean {
  const bold = atoms.every((atom) => atom.text.trim() === "" || switchIn(propertiesOf(atom), "w:b"));
  return bold && !block.label && block.text.length < 80 && !endsSentence(block.text);
}

function isRunningText(site: Site): boolean {
  const aligned = valueIn(child(site.paragraph, "w:pPr"), "w:jc") ?? "";
  const titled = looksLikeHeading(site) || (site.block.heading && site.block.text.length < 80);
  return !site.host && !site.block.cell && !titled && !["center", "right", "end"].includes(aligned);
}

/** Body text as it is around a block. Where all of that is numbered, only its font and spacing are taken. */
export function bodyFormats(xml: XmlEditor, sites: readonly Site[], near: number): Formats {
  const within = (reach: number): Site[] => sites.slice(Math.max(0, near - reach), near + reach + 1);
  const nearby = within(NEARBY).filter(isRunningText);
  const closest =
    [within(NEARBY / 6).filter(isRunningText), nearby, within(NEARBY)].find((some) => some.length > 0) ?? [];
  const fontOf = (some: Site[]): string =>
    prevailingRun(xml, some, ["w:b", "w:bCs", "w:u", "w:i", "w:iCs", "w:lang"]) ?? "";
  const run = fontOf(closest);
  const plain = nearby.filter((site) => !site.block.heading && !site.block.label && fontOf([site]) === run);
  const spacingOf = ({ paragraph }: Site): string => {
    const spacing = child(child(paragraph, "w:pPr"), "w:spacing");
    return spacing ? xml.original(spacing) : "";
  };
  const length = ({ block }: Site): number => block.text.length;
  return {
    run,
    paragraph:
      commonest(plain, (site) => paragraphFormat(xml, site), length) ?? commonest(closest, spacingOf, length) ?? "",
  };
}
