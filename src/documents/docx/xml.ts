import { SaxesParser } from "saxes";
import { DOCUMENT_LIMITS, unreadable } from "../limits.js";

/** An element and where it stands in the source, so that a writer can leave everything else as it is. */
export interface XmlNode {
  /** With the usual prefix of its namespace, whichever the file uses. */
  name: string;
  attributes: Record<string, string>;
  children: XmlNode[];
  parent: XmlNode | undefined;
  /** Its character data, if it has no children. */
  text: string;
  from: number;
  /** The end of its opening tag. */
  opened: number;
  to: number;
}

const MAX_DEPTH = 250;
const NAMESPACES: [RegExp, string][] = [
  [/\/wordprocessingml\/(?:2006\/)?main$/, "w:"],
  [/\/markup-compatibility\/2006$/, "mc:"],
  [/\/package\/2006\/(?:relationships|content-types)$/, ""],
];

/** Prefixes of the root that are not the usual ones. */
function aliasesOf(attributes: Record<string, string>): Map<string, string> {
  const aliases = new Map<string, string>();
  for (const [name, uri] of Object.entries(attributes)) {
    const usual = name.startsWith("xmlns") ? NAMESPACES.find(([pattern]) => pattern.test(uri))?.[1] : undefined;
    const own = name === "xmlns" ? "" : `${name.slice(6)}:`;
    if (usual !== undefined && usual !== own) aliases.set(own, usual);
  }
  return aliases;
}

function renamed(name: string, aliases: Map<string, string>): string {
  const cut = name.indexOf(":") + 1;
  return (aliases.get(name.slice(0, cut)) ?? name.slice(0, cut)) + name.slice(cut);
}

const NONE: never[] = [];
const NO_ATTRIBUTES = {};

export function parseXml(source: string): XmlNode {
  const parser = new SaxesParser();
  const top: XmlNode = {
    name: "",
    attributes: {},
    children: [],
    parent: undefined,
    text: "",
    from: 0,
    opened: 0,
    to: 0,
  };
  let [parent, depth, count] = [top, 0, 0];
  let aliases: Map<string, string> | undefined;
  parser.on("opentag", (tag) => {
    if (++count > DOCUMENT_LIMITS.xmlElements || ++depth > MAX_DEPTH)
      throw unreadable(
        `It has over ${DOCUMENT_LIMITS.xmlElements / 1e6} million XML elements, or nests them over ${MAX_DEPTH} deep. Split it.`,
      );
    let { name, attributes } = tag as { name: string; attributes: Record<string, string> };
    aliases ??= aliasesOf(attributes);
    const opened = parser.position;
    const from = source.lastIndexOf("<", opened - 1);
    if (opened - from <= name.length + 3) attributes = NO_ATTRIBUTES;
    if (aliases.size > 0) {
      const known = aliases;
      name = renamed(name, known);
      const pairs = Object.entries(attributes);
      attributes = Object.fromEntries(
        pairs.map(([key, value]) => [key.includes(":") ? renamed(key, known) : key, value]),
      );
    }
    const node = { name, attributes, children: NONE, parent, text: "", from, opened, to: opened };
    if (parent.children === NONE) parent.children = [node];
    else parent.children.push(node);
    parent = node;
  });
  parser.on("closetag", () => {
    parent.to = parser.position;
    parent = parent.parent ?? top;
    depth--;
  });
  const addText = (text: string): void => {
    if (parent.children === NONE) parent.text += text;
  };
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.write(source).close();
  const [root = top] = top.children;
  root.parent = undefined;
  return root;
}

export const child = (node: XmlNode | undefined, name: string): XmlNode | undefined =>
  node?.children.find((each) => each.name === name);

export const childrenOf = (node: XmlNode | undefined, name: string): XmlNode[] =>
  node?.children.filter((each) => each.name === name) ?? [];

/** The `w:val` of a child. */
export const valueIn = (node: XmlNode | undefined, name: string): string | undefined =>
  child(node, name)?.attributes["w:val"];

export function numberIn(node: XmlNode | undefined, name: string): number | undefined {
  const value = Number.parseInt(valueIn(node, name) ?? "", 10);
  return Number.isNaN(value) ? undefined : value;
}

/** A switch is on when it is there, unless it says otherwise. */
export function switchIn(node: XmlNode | undefined, name: string): boolean | undefined {
  const found = child(node, name);
  return found && !["0", "false", "off", "none"].includes(found.attributes["w:val"] ?? "");
}

/** The outermost descendants that pass the test. */
export function findAll(node: XmlNode, test: (node: XmlNode) => boolean, found: XmlNode[] = []): XmlNode[] {
  for (const each of node.children) {
    if (test(each)) found.push(each);
    else findAll(each, test, found);
  }
  return found;
}

export const escapeXml = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;");
