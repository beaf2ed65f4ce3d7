const literal = (text) => `(${text.replace(/[\\()]/g, "\\$&")})`;
const ucs2 = (text) => `<${Buffer.from(text, "utf16le").swap16().toString("hex")}>`;

/** One line at [x, y] from the top left, in Courier, or in a Chinese font that is named and not embedded. */
export const at = (x, y, text, size = 10) =>
  `BT /${/[^ -~]/.test(text) ? "Song" : "Courier"} ${size} Tf ${x} ${842 - y} Td ${/[^ -~]/.test(text) ? ucs2(text) : literal(text)} Tj ET`;

export const linesAt = (x, y, ...lines) => lines.map((line, index) => at(x, y + 14 * index, line));

export const PICTURE = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q";

/** A PDF of A4 pages, each given as its drawing commands. */
export function pdfFile(pages, { trailer = "", page = "" } = {}) {
  const song =
    "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 4>>/FontDescriptor<</Type/FontDescriptor/FontName/STSong-Light/Flags 6/FontBBox[0 -200 1000 900]/ItalicAngle 0/Ascent 880/Descent -120/CapHeight 880/StemV 90>>>>]>>";
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${5 + 2 * index} 0 R`).join(" ")}]>>`,
    "<</Type/Font/Subtype/Type1/BaseFont/Courier>>",
    song,
    ...pages.flatMap((commands, index) => {
      const stream = commands.flat().join("\n");
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</Courier 3 0 R/Song 4 0 R>>>>/Contents ${6 + 2 * index} 0 R${page}>>`,
        `<</Length ${stream.length}>>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let text = "%PDF-1.4\n";
  const entries = objects.map((object, index) => {
    const entry = `${String(text.length).padStart(10, "0")} 00000 n \n`;
    text += `${index + 1} 0 obj\n${object}\nendobj\n`;
    return entry;
  });
  const size = objects.length + 1;
  text += `xref\n0 ${size}\n0000000000 65535 f \n${entries.join("")}trailer\n<</Size ${size}/Root 1 0 R${trailer}>>\nstartxref\n${text.length}\n%%EOF\n`;
  return { name: "draft.pdf", bytes: Buffer.from(text, "latin1") };
}
