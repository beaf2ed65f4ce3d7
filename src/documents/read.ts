import type { Block, Document, DocumentFile, ReadOptions } from "./document.js";
import type { WordFile } from "./docx/read.js";
import { bufferOf, checkBytes, DOCUMENT_LIMITS, startsWith, unreadable } from "./limits.js";
import { decodeProse } from "./text/encoding.js";
import type { Layout } from "./text/layout.js";
import { readPlain } from "./text/plain.js";

/** A document, with what a writer needs to find its blocks again. */
export interface Opened extends Document {
  word?: WordFile;
  layout?: Layout;
}

const SCAN = "It is a picture. Run text recognition (OCR) on it, or ask for the Word file.";
const OTHER_FORMATS: [string, string][] = [
  ["\x89PNG", SCAN],
  ["\xff\xd8\xff", SCAN],
  ["II*\0", SCAN],
  ["MM\0*", SCAN],
  ["GIF8", SCAN],
  ["{\\rtf", "It is in Rich Text Format. Open it in Word, and save it as .docx."],
  ["\x1f\x8b", "It is compressed with gzip. Unpack it first."],
  ["Rar!\x1a", "It is a RAR archive. Unpack it first."],
  ["7z\xbc\xaf", "It is a 7z archive. Unpack it first."],
];

async function openText(name: string, bytes: Uint8Array): Promise<Opened> {
  const [, claimed] = /\.(docx|pdf)$/i.exec(name) ?? [];
  checkBytes("is no Word or PDF file and has", bytes.length, DOCUMENT_LIMITS.textBytes);
  const source = await decodeProse(bytes).catch((error: unknown) => {
    if (!claimed) throw error;
    throw unreadable(
      `It is named .${claimed}, but is damaged, encrypted or another kind of file. Save or copy it again.`,
    );
  });
  const markdown = /\.(?:md|markdown|mdown|mkd)$/i.test(name);
  if (
    /^\s*(?:<\?xml|<!doctype html|MIME-Version:[\s\S]{0,400}multipart\/related)/i.test(source) ||
    (!markdown && /^\s*<(?:html|head|meta|body|div)\b/i.test(source))
  )
    throw unreadable("It is a web page or XML. Open it in Word, and save it as .docx.");
  const layout = markdown ? (await import("./text/markdown.js")).readMarkdown(source) : readPlain(source);
  const warnings = [...layout.warnings];
  if (source.includes("\uFFFD"))
    warnings.push("Some characters were lost before the file was saved, and show as \uFFFD.");
  if ((claimed || /\.doc$/i.test(name)) && layout.places.length > 0)
    warnings.push("Despite its name, the file is plain text, and was read as such.");
  return { format: markdown ? "md" : "txt", blocks: layout.places.map(({ block }) => block), warnings, layout };
}

async function openByContent({ name, bytes }: DocumentFile, options: ReadOptions): Promise<Opened> {
  if (startsWith(bytes, "PK\x03\x04") || startsWith(bytes, "PK\x05\x06")) {
    const word = (await import("./docx/read.js")).readWordFile(bytes, options);
    return { format: "docx", blocks: word.sites.map(({ block }) => block), warnings: word.warnings, word };
  }
  if (startsWith(bytes, "\xd0\xcf\x11\xe0")) return (await import("./doc/read.js")).readDoc(bytes);
  if (/(?:^|[\r\n\xbf\0])\s*%PDF-\d/.test(bufferOf(bytes).toString("latin1", 0, 1024)))
    return (await import("./pdf/read.js")).readPdf(bytes);
  const other = OTHER_FORMATS.find(([magic]) => startsWith(bytes, magic));
  if (other) throw unreadable(other[1]);
  return openText(name, bytes);
}

const hasText = ({ text, before }: Block): boolean => text.trim() !== "" || Boolean(before);

export async function openDocument(file: DocumentFile, options: ReadOptions = {}): Promise<Opened> {
  checkBytes("has", file.bytes.length, DOCUMENT_LIMITS.fileBytes, "Split it, or compress its pictures.");
  const opened = await openByContent(file, options);
  if (opened.blocks.some(hasText)) return opened;
  if (opened.warnings.some((warning) => warning.startsWith("Pictures")))
    throw unreadable(
      "It holds pictures and no text, as a scan does. Run text recognition (OCR) on it, or ask for the original.",
    );
  throw unreadable(
    ["It is empty.", ...opened.warnings, "Check that it is the right file, and was copied whole."].join(" "),
  );
}

/**
 * Reads a .txt, .md, .docx, .doc or text PDF by what its bytes are. The name only tells Markdown from plain text.
 * Throws `UNREADABLE_INPUT`, with the cause and the remedy.
 */
export async function readDocument(file: DocumentFile, options?: ReadOptions): Promise<Document> {
  const { format, blocks, warnings, word } = await openDocument(file, options);
  return { format, blocks, warnings, ...(word?.tracked.length ? { tracked: word.tracked } : {}) };
}
