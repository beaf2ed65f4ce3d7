import { type Block, type Document, printable } from "../document.js";
import { bufferOf, damaged, encrypted, unreadable } from "../limits.js";
import { checkContainer } from "./container.js";
import { extractStories, type Stories } from "./extract.js";

const [FIELD_START, FIELD_RESULT, FIELD_END, CELL_END] = ["\x13", "\x14", "\x15", "\x07"];
const FIELD_MARK = new RegExp(`([${FIELD_START}${FIELD_RESULT}${FIELD_END}])`);

/** Leaves the result of each field, and not its instruction. */
function withoutFields(story: string): string {
  const open: boolean[] = [];
  const parts = story.split(FIELD_MARK).map((part) => {
    if (part === FIELD_START) open.push(false);
    else if (part === FIELD_RESULT) open.splice(-1, 1, true);
    else if (part === FIELD_END) open.pop();
    else if (!open.includes(false)) return part;
    else if (part.includes("FORMCHECKBOX")) return "☐";
    return "";
  });
  return parts.join("");
}

const paragraphsIn = (text: string): string[] =>
  text
    .split(/[\r\f]/)
    .map((paragraph) => printable(paragraph.replaceAll("\v", "\n").replaceAll("\x1e", "\u2011")))
    .filter((paragraph) => paragraph.trim() !== "");

/** Nothing marks where a row starts, so its first cell is taken to have one paragraph. */
function blocksOf(story: string): Block[] {
  let [table, row] = [-1, 0];
  return withoutFields(story)
    .split("\n")
    .flatMap((stretch) => {
      const firstEnd = stretch.indexOf(CELL_END);
      const start = firstEnd < 0 ? stretch.length : stretch.lastIndexOf("\r", firstEnd) + 1;
      const prose: Block[] = paragraphsIn(stretch.slice(0, start)).map((text) => ({ text }));
      if (firstEnd < 0) return prose;
      [table, row] = start > 0 || table < 0 ? [table + 1, 0] : [table, row + 1];
      const contents = stretch.slice(start).split(CELL_END).map(paragraphsIn);
      if (contents.at(-1)?.length === 0) contents.pop();
      const cells = contents.flatMap((texts, column) =>
        (texts.length > 0 ? texts : [""]).map((text) => ({ text, cell: { table, row, column } })),
      );
      return prose.concat(cells);
    });
}

function warningsOf(stories: Stories): string[] {
  const unread = {
    ccpFtn: "Footnotes",
    ccpEdn: "Endnotes",
    ccpHdd: "Page headers and footers",
    ccpAtn: "Comments",
    ccpTxbx: "Text boxes",
  };
  const held = Object.entries(unread).filter(([story]) =>
    /\p{L}/u.test(withoutFields(stories[story as keyof Stories])),
  );
  return [
    ...(stories.ccpText.includes("\x01") && !/\p{L}/u.test(stories.ccpText) ? ["Pictures were not read."] : []),
    "A .doc file is read without its formatting, automatic numbers and the ticks in its form boxes, and with its tracked changes accepted. Save it as .docx to keep them.",
    ...held.map(([, name]) => `${name} were not read.`),
  ];
}

export async function readDoc(bytes: Uint8Array): Promise<Document> {
  const file = bufferOf(bytes);
  const holds = (stream: string): boolean => file.includes(`${stream}\0`, 0, "utf16le");
  if (holds("EncryptedPackage") && !holds("WordDocument")) throw encrypted();
  try {
    checkContainer(file);
    if (!holds("WordDocument"))
      throw unreadable("It is an Office file, but no Word document. Copy its text into a .docx.");
    const stories = await extractStories(file);
    return { format: "doc", blocks: blocksOf(stories.ccpText), warnings: warningsOf(stories) };
  } catch (error) {
    throw damaged("Word document", error);
  }
}
