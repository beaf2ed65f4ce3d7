import { child, type XmlNode } from "./xml.js";

/** These fonts draw their signs at the codes of ordinary letters. */
const FONTS: Record<string, Record<number, string>> = {
  wingdings: {
    108: "●",
    110: "■",
    111: "☐",
    112: "☐",
    113: "☐",
    114: "☐",
    117: "◆",
    120: "☒",
    161: "○",
    167: "▪",
    168: "☐",
    216: "➢",
    251: "✗",
    252: "✓",
    253: "☒",
    254: "☑",
  },
  "wingdings 2": { 42: "☐", 79: "✗", 80: "✓", 81: "☒", 82: "☑", 83: "☒", 84: "☒", 163: "☐" },
  webdings: { 97: "✓", 99: "☐", 114: "✗" },
  symbol: {
    45: "−",
    127: "☐",
    163: "≤",
    176: "°",
    177: "±",
    179: "≥",
    180: "×",
    183: "•",
    210: "®",
    211: "©",
    212: "™",
    214: "√",
  },
};

/** The font of a run, if it is one of signs. */
export function symbolFont(properties: XmlNode | undefined): string | undefined {
  const font = child(properties, "w:rFonts")?.attributes["w:ascii"]?.toLowerCase();
  return font !== undefined && Object.hasOwn(FONTS, font) ? font : undefined;
}

/** One character, whatever the code. */
export function symbolOf(font: string, code: number): string {
  const low = code >= 0xf000 && code <= 0xf0ff ? code - 0xf000 : code;
  const known = FONTS[font.toLowerCase()]?.[low];
  if (known) return known;
  const drawn = /dings/i.test(font) && low > 32 && low < 256;
  return drawn || !(low >= 32 && low < 0xd800) ? "•" : String.fromCharCode(low);
}

export const inSymbols = (font: string, text: string): string =>
  text.replace(/[!-\xff\uf020-\uf0ff]/g, (sign) => symbolOf(font, sign.charCodeAt(0)));
