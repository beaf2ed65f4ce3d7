import { posix } from "node:path";
import { zipSync } from "fflate";
import { attempt, utf16Of } from "../decode.js";
import { DOCUMENT_LIMITS, unreadable } from "../limits.js";
import { checkSums, unpack } from "../zip.js";
import { parseXml, type XmlNode } from "./xml.js";

export const CONTENT_TYPES = "[Content_Types].xml";
export const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';

export const relationsName = (part: string): string =>
  posix.join(posix.dirname(part), "_rels", `${posix.basename(part)}.rels`);

/** The parts of a .docx. Their names do not depend on case. */
export class Archive {
  readonly #parts = new Map<string, { name: string; bytes: Uint8Array }>();

  static open(bytes: Uint8Array): Archive {
    const archive = new Archive();
    const parts = unpack(bytes, DOCUMENT_LIMITS.unpackedBytes, (name) => !name.endsWith("/"));
    checkSums(bytes, parts);
    for (const [name, part] of Object.entries(parts)) archive.set(name.replaceAll("\\", "/"), part);
    return archive;
  }

  get names(): string[] {
    return [...this.#parts.values()].map(({ name }) => name);
  }

  has(name: string): boolean {
    return this.#parts.has(name.toLowerCase());
  }

  text(name: string): string {
    const bytes = this.#parts.get(name.toLowerCase())?.bytes;
    const text = bytes && attempt(utf16Of(bytes) ?? "utf-8", bytes);
    if (text === undefined) throw new Error(`${name} is ${bytes ? "not UTF-8" : "missing"}`);
    return text;
  }

  xml(name: string | undefined): XmlNode | undefined {
    return name !== undefined && this.has(name) ? parseXml(this.text(name)) : undefined;
  }

  set(name: string, content: string | Uint8Array): void {
    const bytes =
      typeof content === "string"
        ? Buffer.from(content.replace(/^(<\?xml[^>]*encoding=.)UTF-16/i, "$1UTF-8"))
        : content;
    this.#parts.set(name.toLowerCase(), { name: this.#parts.get(name.toLowerCase())?.name ?? name, bytes });
  }

  /** The parts that a part refers to, with the last word of each relation's type. */
  related(part: string): { kind: string; name: string }[] {
    return (this.xml(relationsName(part))?.children ?? []).map(({ attributes: { Type = "", Target = "" } }) => ({
      kind: posix.basename(Type),
      name: Target.startsWith("/") ? Target.slice(1) : posix.join(posix.dirname(part), Target),
    }));
  }

  /** The name of the part that holds the body. */
  main(): string {
    const name = this.related("").find(({ kind }) => kind === "officeDocument")?.name ?? "word/document.xml";
    if (/^(?:xl|ppt)\//.test(name) || this.has("xl/workbook.xml"))
      throw unreadable("It is a spreadsheet or a presentation. Copy its text into a .docx.");
    if (this.has("content.xml")) throw unreadable("It is an OpenDocument file. Save it as .docx.");
    if (!this.has(name) && !this.has(CONTENT_TYPES))
      throw unreadable("It is a zip archive, and not a Word document. Unpack it first.");
    if (/macroEnabled\w*\.main/.test(this.text(CONTENT_TYPES)))
      throw unreadable("It is a Word document with macros. Save it as .docx, which has none.");
    return name;
  }

  pack(): Uint8Array {
    const entries = [...this.#parts.values()].map(({ name, bytes }) => [name, bytes]);
    // A zip holds local time, so this gives the same bytes in every time zone.
    return zipSync(Object.fromEntries(entries), { mtime: new Date(2000, 0, 1, 12) });
  }
}
