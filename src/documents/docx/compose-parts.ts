import { Archive, CONTENT_TYPES, DECLARATION } from "./archive.js";
import { MAIN_NAMESPACE, overrideXml, relationsXml, relationXml } from "./markup.js";

/** Of an A4 page between its margins, in twentieths of a point. */
export const TEXT_WIDTH = 9026;
const HEADING_SIZES = [32, 26, 24, 22, 22, 22];
const PAGE =
  '<w:sectPr><w:pgSz w:w="11906" w:h="16838"/><w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="720" w:footer="720" w:gutter="0"/></w:sectPr>';

const part = (root: string, content: string): string =>
  `${DECLARATION}<w:${root} xmlns:w="${MAIN_NAMESPACE}">${content}</w:${root}>`;

function eastAsianOf(text: string): { font: string; language: string } {
  if (/[\u3041-\u30fa]/.test(text)) return { font: "MS Mincho", language: "ja-JP" };
  return /[\uac00-\ud7a3]/.test(text) ? { font: "Batang", language: "ko-KR" } : { font: "SimSun", language: "zh-CN" };
}

function stylesXml(sample: string): string {
  const { font, language } = eastAsianOf(sample);
  const latin = "Times New Roman";
  const style = (id: string, name: string, paragraph: string, run = ""): string =>
    `<w:style w:type="paragraph" w:styleId="${id}"><w:name w:val="${name}"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr>${paragraph}</w:pPr><w:rPr>${run}</w:rPr></w:style>`;
  const headings = HEADING_SIZES.map((size, level) =>
    style(
      `Heading${level + 1}`,
      `heading ${level + 1}`,
      `<w:keepNext/><w:spacing w:before="240" w:after="120"/><w:outlineLvl w:val="${level}"/>`,
      `<w:b/><w:sz w:val="${size}"/>`,
    ),
  );
  const borders = ["top", "left", "bottom", "right", "insideH", "insideV"].map(
    (side) => `<w:${side} w:val="single" w:sz="4" w:space="0" w:color="808080"/>`,
  );
  return [
    `<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="${latin}" w:hAnsi="${latin}" w:eastAsia="${font}" w:cs="${latin}"/><w:sz w:val="22"/><w:lang w:val="en-US" w:eastAsia="${language}"/></w:rPr></w:rPrDefault>`,
    '<w:pPrDefault><w:pPr><w:spacing w:after="120" w:line="276" w:lineRule="auto"/></w:pPr></w:pPrDefault></w:docDefaults>',
    '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>',
    ...headings,
    style(
      "TableText",
      "Table Text",
      '<w:spacing w:before="40" w:after="40" w:line="240" w:lineRule="auto"/>',
      '<w:sz w:val="20"/>',
    ),
    `<w:style w:type="table" w:styleId="TableGrid"><w:name w:val="Table Grid"/><w:tblPr><w:tblBorders>${borders.join("")}</w:tblBorders><w:tblCellMar><w:left w:w="108" w:type="dxa"/><w:right w:w="108" w:type="dxa"/></w:tblCellMar></w:tblPr></w:style>`,
  ].join("");
}

/** Every part of a new Word file. */
export function packageOf(body: string, numbering: string): Archive {
  const parts = {
    styles: stylesXml(body),
    numbering,
    // Without this, Word opens the file in compatibility mode.
    settings:
      '<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>',
  };
  const kinds = Object.keys(parts);
  const overrides = [
    overrideXml("word/document.xml", "document.main"),
    ...kinds.map((kind) => overrideXml(`word/${kind}.xml`, kind)),
  ];
  const archive = new Archive();
  archive.set(
    CONTENT_TYPES,
    `${DECLARATION}<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>${overrides.map((each) => `<Override ${each}/>`).join("")}</Types>`,
  );
  archive.set("_rels/.rels", DECLARATION + relationsXml([relationXml("rId1", "officeDocument", "word/document.xml")]));
  archive.set("word/document.xml", part("document", `<w:body>${body}${PAGE}</w:body>`));
  archive.set(
    "word/_rels/document.xml.rels",
    DECLARATION + relationsXml(kinds.map((kind, index) => relationXml(`rId${index + 1}`, kind, `${kind}.xml`))),
  );
  for (const [kind, content] of Object.entries(parts)) archive.set(`word/${kind}.xml`, part(kind, content));
  return archive;
}
