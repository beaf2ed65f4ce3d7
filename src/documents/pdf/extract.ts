import { createRequire } from "node:module";
import { dirname } from "node:path";
import { getDocument, type PDFPageProxy, Util, VerbosityLevel } from "pdfjs-dist/legacy/build/pdf.mjs";
import { commonest, printable } from "../document.js";
import { DOCUMENT_LIMITS, damaged, encrypted, unreadable } from "../limits.js";

/** Text on one baseline, in points from the top left of the page as it is read. */
export interface Fragment {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
}

export interface Page {
  width: number;
  height: number;
  /** In the order in which they are drawn. */
  fragments: Fragment[];
  /** It has text at an angle, such as a watermark, which was left out. */
  slanted: boolean;
  commented: boolean;
}

interface Annotation {
  subtype?: string;
  fieldType?: string;
  fieldValue?: unknown;
  checkBox?: boolean;
  radioButton?: boolean;
  buttonValue?: unknown;
  hidden?: boolean;
  rect: number[];
}

const PDFJS = dirname(createRequire(import.meta.url).resolve("pdfjs-dist/package.json"));

/** Some programs write radicals and ligatures in place of the characters that they look like. */
const normalised = (text: string): string =>
  printable(text)
    .replace(/[\u2f00-\u2fdf\ufb00-\ufb06]/g, (sign) => sign.normalize("NFKC"))
    .replace(/[\u2e80-\u2eff]/g, (sign) => RADICALS[sign] ?? sign)
    .replace(/[\n\t]/g, " ");

const RADICALS: Record<string, string> = Object.fromEntries(
  "⺠民 ⻄西 ⻅见 ⻆角 ⻉贝 ⻋车 ⻓长 ⻔门 ⻘青 ⻚页 ⻛风 ⻜飞 ⻝食 ⻢马 ⻣骨 ⻥鱼 ⻦鸟 ⻨麦 ⻩黄 ⻬齐 ⻰龙"
    .split(" ")
    .map((pair) => [...pair]),
);

function filledIn({ fieldType, fieldValue, checkBox, radioButton, buttonValue }: Annotation): string {
  if (checkBox) return fieldValue && fieldValue !== "Off" ? "☑" : "☐";
  if (radioButton) return fieldValue === buttonValue ? "☑" : "☐";
  return fieldType === "Tx" || fieldType === "Ch" ? [fieldValue ?? ""].flat().join(", ") : "";
}

async function extractPage(page: PDFPageProxy): Promise<Page> {
  const items = (await page.getTextContent()).items
    .filter((item) => "str" in item)
    .filter(({ str }) => str.trim() !== "");
  const angleOf = ({ transform: [a, b] }: { transform: number[] }): number =>
    (Math.round((Math.atan2(b ?? 0, a ?? 1) * 18) / Math.PI) * 10 + 360) % 360;
  const angle = commonest(items, angleOf, (item) => (angleOf(item) % 90 === 0 ? item.str.length : 0)) ?? 0;
  const { width, height, transform } = page.getViewport({ scale: 1, rotation: angle % 90 === 0 ? angle : 0 });
  const upright = items.filter((item) => angleOf(item) === angle && angle % 90 === 0);
  const fragments = upright.map((item): Fragment => {
    const [, , , size = 0, left = 0, y = 0]: number[] = Util.transform(transform, item.transform);
    return { text: normalised(item.str), left, right: left + item.width, y, size: Math.abs(size) || 10 };
  });
  const annotations: Annotation[] = await page.getAnnotations();
  for (const annotation of annotations) {
    const text = annotation.hidden ? "" : normalised(filledIn(annotation)).trim();
    const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = annotation.rect;
    const [, , , , left = 0, y = 0]: number[] = Util.transform(transform, [1, 0, 0, 1, x1, Math.max(y1 + 3, y2 - 14)]);
    if (text !== "") fragments.push({ text, left, right: left + x2 - x1, y, size: fragments[0]?.size ?? 10 });
  }
  const commented = annotations.some(({ subtype = "" }) =>
    ["Text", "FreeText", "StrikeOut", "Caret"].includes(subtype),
  );
  page.cleanup();
  return { width, height, fragments, slanted: upright.length < items.length, commented };
}

async function extractAll(bytes: Uint8Array, strict: boolean): Promise<Page[]> {
  const task = getDocument({
    // A copy, since pdf.js takes the buffer away from its owner.
    data: new Uint8Array(bytes),
    // Without these, Chinese in a font that is not embedded gives no text and no error.
    cMapUrl: `${PDFJS}/cmaps/`,
    standardFontDataUrl: `${PDFJS}/standard_fonts/`,
    verbosity: VerbosityLevel.ERRORS,
    isEvalSupported: false,
    stopAtErrors: strict,
  });
  try {
    const pdf = await task.promise;
    if (pdf.numPages > DOCUMENT_LIMITS.pdfPages)
      throw unreadable(`It has ${pdf.numPages} pages, and the limit is ${DOCUMENT_LIMITS.pdfPages}. Split it.`);
    const pages: Page[] = [];
    for (let number = 1; number <= pdf.numPages; number++) pages.push(await extractPage(await pdf.getPage(number)));
    return pages;
  } finally {
    await task.destroy();
  }
}

/** A file with faults gets a second, forgiving reading, as it would in a viewer, and `repaired` says so. */
export async function extractPages(bytes: Uint8Array): Promise<{ pages: Page[]; repaired: boolean }> {
  try {
    const sound = await extractAll(bytes, true).catch(() => undefined);
    return { pages: sound ?? (await extractAll(bytes, false)), repaired: !sound };
  } catch (error) {
    throw error instanceof Error && error.name === "PasswordException" ? encrypted() : damaged("PDF", error);
  }
}
