import type { Document } from "../document.js";
import { bufferOf, damaged, unreadable } from "../limits.js";
import { regionsOf } from "./columns.js";
import { extractPages, type Page } from "./extract.js";
import { merged } from "./fragments.js";
import { dropFurniture } from "./furniture.js";
import { paragraphsOf } from "./paragraphs.js";

const REMEDY = "Run text recognition (OCR) on it, or ask for the Word file.";

const wordingOf = ({ fragments }: Page): string => fragments.map(({ text }) => text).join("");

/** Bullets and boxes from the fonts of signs. */
const withSigns = (text: string): string =>
  text
    .replace(/[\uf06f-\uf072\uf0a8\uf0a3]/g, "☐")
    .replace(/[\uf0fe\uf052]/g, "☑")
    .replace(/[\uf0b7\uf0a7\uf0d8\uf06c]/g, "•");

export async function readPdf(bytes: Uint8Array): Promise<Document> {
  const { pages, repaired } = await extractPages(bytes);
  if (!bufferOf(bytes).includes("%%EOF")) throw damaged("PDF", new Error("its end is missing"));
  for (const page of pages)
    page.fragments = merged(page.fragments.map((each) => ({ ...each, text: withSigns(each.text) })));
  const furniture = dropFurniture(pages);
  const text = pages.map(wordingOf).join("");
  const bare = pages.flatMap((page, index) => (page.fragments.length === 0 ? [index + 1] : []));
  if (text === "" && repaired) throw damaged("PDF", new Error("its pages cannot be read"));
  // A scanner's app often prints its name on the page.
  if (
    text === "" ||
    (text.length < 40 * pages.length && /\/Subtype\s*\/Image/.test(bufferOf(bytes).toString("latin1")))
  )
    throw unreadable(`It is a scan, or has no text. ${REMEDY}`);
  if (
    (text.match(/[\p{Co}\uFFFD\x80-\x9f]/gu)?.length ?? 0) > text.length / 10 ||
    (text.match(/\p{L}/gu)?.length ?? 0) < text.length / 20
  )
    throw unreadable(`Its fonts do not say which characters they draw. ${REMEDY}`);
  const paragraphs = paragraphsOf(regionsOf(pages)).filter((each) => each.trim() !== "");
  const warnings = [
    repaired && "Parts of the file are damaged, and their text may be missing. Compare the result with the original.",
    bare.length > 0 &&
      `These pages have no text, and may be scans: ${bare.slice(0, 20).join(", ")}${bare.length > 20 ? " and more" : ""}.`,
    furniture.length > 0 && `Running headers and footers were left out, such as "${furniture[0]?.slice(0, 80)}".`,
    pages.some(({ slanted }) => slanted) && "Text at an angle, such as a watermark, was not read.",
    pages.some(({ commented }) => commented) && "Comments and notes on the pages were not read.",
    paragraphs.some((each) => each.includes("\t")) &&
      "A PDF does not mark its tables or blanks. Wide gaps were read as tabs.",
  ];
  return {
    format: "pdf",
    blocks: paragraphs.map((each) => ({ text: each })),
    warnings: warnings.filter((each) => each !== false),
  };
}
