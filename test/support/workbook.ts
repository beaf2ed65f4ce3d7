import { strToU8, zipSync } from "fflate";

const MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

function cellXml(value, reference) {
  if (value instanceof Date) return `<c r="${reference}" s="1"><v>${value.getTime() / 86_400_000 + 25_569}</v></c>`;
  if (value.share) return `<c r="${reference}" s="${value.isCustom ? 3 : 2}"><v>${value.share}</v></c>`;
  if (value.error) return `<c r="${reference}" t="e"><v>${value.error}</v></c>`;
  if (typeof value === "number") return `<c r="${reference}"><v>${value.toPrecision(17)}</v></c>`;
  const text = value.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return value === "" ? "" : `<c r="${reference}" t="inlineStr"><is><t>${text}</t></is></c>`;
}

export function sheetXml(rows, merged = []) {
  const rowXml = (cells, row) =>
    `<row r="${row + 1}">${cells.map((value, place) => cellXml(value, String.fromCharCode(65 + place) + (row + 1))).join("")}</row>`;
  return `<worksheet xmlns="${MAIN}"><sheetData>${rows.map(rowXml).join("")}</sheetData><mergeCells>${merged.map((ref) => `<mergeCell ref="${ref}"/>`).join("")}</mergeCells></worksheet>`;
}

/** An xlsx file with these sheets. Numbers, dates, `{ share }` and `{ error }` are stored as a spreadsheet stores them. */
export function workbookOf(sheets, replaced = {}) {
  const names = Object.keys(sheets);
  const list = (each) => names.map(each).join("");
  const parts = {
    "xl/workbook.xml": `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONS}"><sheets>${list((name, n) => `<sheet name="${name}" sheetId="${n + 1}" r:id="s${n}"/>`)}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${list((_, n) => `<Relationship Id="s${n}" Type="${RELATIONS}/worksheet" Target="worksheets/sheet${n}.xml"/>`)}<Relationship Id="x" Type="${RELATIONS}/styles" Target="styles.xml"/></Relationships>`,
    "xl/styles.xml": `<styleSheet xmlns="${MAIN}"><numFmts><numFmt numFmtId="164" formatCode="0.000%"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="9"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
    ...Object.fromEntries(names.map((name, n) => [`xl/worksheets/sheet${n}.xml`, sheetXml(sheets[name])])),
    ...replaced,
  };
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)]))));
}
