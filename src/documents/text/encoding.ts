import { attempt, decodeWith, unpadded } from "../decode.js";
import { UNPRINTABLE } from "../document.js";
import { unreadable } from "../limits.js";

const SAMPLE = 65_536;
const EAST_ASIAN = ["gb18030", "big5", "shift_jis", "euc-jp", "euc-kr"];
/** Frequent in Chinese, Japanese and Korean agreements, and rare in what a wrong decoding gives. */
const FREQUENT =
  /[，。、：；（）“”’《》「」的一是不在有和为為以及或本合同方甲乙条條款约約定应應付年月日元公司人双雙协協议議金额額期保密服务務第内內のにはをとするがでし이의는을를에한다하계약]/g;

function familiarity(text: string): number {
  const sample = text.slice(0, SAMPLE);
  return (sample.match(FREQUENT)?.length ?? 0) / (sample.match(/[^\0-\x7f]/g)?.length ?? 1);
}

/** Most bytes decode in several of these, so the one that gives everyday characters wins. */
function mostFamiliar(bytes: Uint8Array, encodings: string[]): string | undefined {
  const readings = encodings.map((encoding) => attempt(encoding, bytes) ?? "");
  const [best] = readings.map((text) => ({ text, score: familiarity(text) })).sort((a, b) => b.score - a.score);
  return best && best.score >= 0.1 ? best.text : undefined;
}

async function detect(bytes: Uint8Array): Promise<string | undefined> {
  const { analyse } = await import("chardet");
  for (const { name, lang } of analyse(bytes.subarray(0, SAMPLE))) {
    if (/^(UTF|ASCII|ISO.2022)/i.test(name)) continue;
    const text = attempt(lang === "en" ? "windows-1252" : name, bytes);
    if (text !== undefined) return text;
  }
  return undefined;
}

function checkNotCut(bytes: Uint8Array): void {
  const spoilt = EAST_ASIAN.map((encoding) => new TextDecoder(encoding).decode(bytes.subarray(0, SAMPLE)));
  if (spoilt.some((text) => familiarity(text) >= 0.2 && (text.match(FREQUENT)?.length ?? 0) >= 10))
    throw unreadable("It is Chinese, Japanese or Korean text with broken characters. Save it again as UTF-8.");
}

function isBinary(text: string): boolean {
  const sample = text.slice(0, SAMPLE).replace(/[\f\v\uFEFF]/g, "");
  const odd = (sample.match(UNPRINTABLE)?.length ?? 0) + (sample.match(/\p{Co}/gu)?.length ?? 0) / 2;
  return odd > 2 && odd > sample.length / 50;
}

/** Reads text in any common encoding. */
export async function decodeProse(bytes: Uint8Array): Promise<string> {
  // Chinese in UTF-16 has too few zeros to show its byte order by them.
  const wide = bytes.includes(0) ? mostFamiliar(bytes, ["utf-16le", "utf-16be"]) : undefined;
  let text = wide ?? decodeWith(bytes, () => mostFamiliar(bytes, [...EAST_ASIAN, "utf-16le", "utf-16be"]));
  if (text === undefined) {
    checkNotCut(bytes);
    text = await detect(bytes);
  }
  if (text !== undefined) text = unpadded(text);
  if (text === undefined || isBinary(text))
    throw unreadable("It is a binary file, or text in an unknown encoding. Save it as .docx, or as text in UTF-8.");
  return text;
}
