import type { ReadOptions, TrackedChange } from "../document.js";
import { damaged } from "../limits.js";
import { Archive } from "./archive.js";
import { BodyReader, type Site } from "./body.js";
import { DELETIONS, INSERTIONS } from "./inline.js";
import { Styles } from "./styles.js";
import { child, findAll, parseXml, type XmlNode } from "./xml.js";

export interface WordFile {
  archive: Archive;
  /** The part that holds the body: its name, its text and its elements. */
  main: string;
  source: string;
  root: XmlNode;
  body: XmlNode;
  sites: Site[];
  warnings: string[];
  tracked: TrackedChange[];
}

const UNREAD = {
  header: "Text in page headers was not read.",
  footer: "Text in page footers was not read.",
  footnotes: "Footnotes were not read.",
  endnotes: "Endnotes were not read.",
  comments: "The comments in the file were not read. They stay in the redline and in the clean result.",
  aFChunk: "Content that is embedded from another file was not read. Open the file in Word and save it again.",
  hidden: "Hidden text was not read. It stays in the redline and in the clean result.",
  equations: "Equations were not read.",
  pictures: "Pictures and embedded objects were not read.",
  struck: "Text that is struck through without tracking was read as ordinary text.",
};

/** Whether a part holds more than a page number. */
function hasWords(part: XmlNode | undefined): boolean {
  const text = (part ? findAll(part, ({ name }) => name === "w:t") : []).map((node) => node.text).join("");
  return /\p{L}/u.test(text.replace(/page|of|[第页頁共]/gi, ""));
}

/** Lists the tracked changes, and makes those that are agreed read as if they had been accepted. */
function trackedIn(
  parent: XmlNode,
  agreed: ReadOptions["agreed"],
  found = new Map<string, TrackedChange>(),
): Map<string, TrackedChange> {
  for (const node of parent.children) {
    if (INSERTIONS.includes(node.name) || DELETIONS.includes(node.name)) {
      // Word keeps only the minute.
      const change = {
        author: node.attributes["w:author"] ?? "",
        date: (node.attributes["w:date"] ?? "").slice(0, 16),
      };
      found.set(JSON.stringify(change), change);
      if (agreed?.(change)) Object.assign(node, INSERTIONS.includes(node.name) ? { name: "agreed" } : { children: [] });
    }
    trackedIn(node, agreed, found);
  }
  return found;
}

function open(archive: Archive, { agreed }: ReadOptions): WordFile {
  const main = archive.main();
  const source = archive.text(main);
  const root = parseXml(source);
  const body = child(root, "w:body");
  if (!body) throw new Error("it has no body");
  const related = archive.related(main);
  const part = (wanted: string): XmlNode | undefined => archive.xml(related.find(({ kind }) => kind === wanted)?.name);
  const reader = new BodyReader(new Styles(part("styles")), part("numbering"));
  const tracked = [...trackedIn(body, agreed).values()];
  reader.flow(body, { inserted: false, deleted: false });
  const { sites, notes } = reader;
  for (const { block } of sites) if (block.before === block.text) delete block.before;
  for (const { kind, name } of related) {
    if (kind === "aFChunk" || (kind in UNREAD && !notes.has(kind) && hasWords(archive.xml(name)))) notes.add(kind);
  }
  const warnings = Object.entries(UNREAD).flatMap(([kind, warning]) => (notes.has(kind) ? [warning] : []));
  return { archive, main, source, root, body, sites, warnings, tracked };
}

export function readWordFile(file: Uint8Array | Archive, options: ReadOptions = {}): WordFile {
  try {
    return open(file instanceof Archive ? file : Archive.open(file), options);
  } catch (error) {
    throw damaged("Word document", error);
  }
}
