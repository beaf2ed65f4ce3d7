import { strToU8, zipSync } from "fflate";

export const W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
const RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const NAMESPACES = [
  `xmlns:w="${W}" xmlns:r="${RELATIONS}" xmlns:v="urn:schemas-microsoft-com:vml"`,
  'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"',
  'xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml"',
].join(" ");

let lastId = 0;
export const stamp = (author = "Other side") => `w:id="${++lastId}" w:author="${author}" w:date="2025-01-01T00:00:00Z"`;

export const run = (text, format = "", name = "t") =>
  `<w:r>${format && `<w:rPr>${format}</w:rPr>`}<w:${name} xml:space="preserve">${text}</w:${name}></w:r>`;
const asRuns = (content) => (content === "" || content.startsWith("<") ? content : run(content));
export const p = (content = "", format = "") => `<w:p>${format && `<w:pPr>${format}</w:pPr>`}${asRuns(content)}</w:p>`;
export const ins = (content, author?) => `<w:ins ${stamp(author)}>${asRuns(content)}</w:ins>`;
export const del = (text, author?) => `<w:del ${stamp(author)}>${run(text, "", "delText")}</w:del>`;
export const mark = (kind) => `<w:rPr><w:${kind} ${stamp()}/></w:rPr>`;
export const style = (id) => `<w:pStyle w:val="${id}"/>`;
export const item = (list, depth = 0) => `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="${list}"/></w:numPr>`;
export const cell = (content, format = "") =>
  `<w:tc><w:tcPr>${format}</w:tcPr>${content.startsWith("<") ? content : p(content)}</w:tc>`;
export const row = (...cells) =>
  `<w:tr>${cells.map((each) => (/^<w:t(c|rPr)>/.test(each) ? each : cell(each))).join("")}</w:tr>`;
export const table = (...rows) => `<w:tbl><w:tblPr/><w:tblGrid/>${rows.join("")}</w:tbl>`;
export const control = (content, settings = "") =>
  `<w:sdt><w:sdtPr>${settings}</w:sdtPr><w:sdtContent>${content}</w:sdtContent></w:sdt>`;

const fieldMark = (type, data = "") => `<w:r><w:fldChar w:fldCharType="${type}">${data}</w:fldChar></w:r>`;
export const field = (instruction, result, data = "") =>
  fieldMark("begin", data) +
  run(instruction, "", "instrText") +
  (result && fieldMark("separate") + asRuns(result)) +
  fieldMark("end");

export function textBox(content) {
  const shape = `<w:pict><v:shape style="width:200pt;height:40pt"><v:textbox><w:txbxContent>${content}</w:txbxContent></v:textbox></v:shape></w:pict>`;
  return `<w:r><mc:AlternateContent><mc:Choice Requires="v">${shape}</mc:Choice><mc:Fallback>${shape}</mc:Fallback></mc:AlternateContent></w:r>`;
}

export const level = (depth, format, text, more = "") =>
  `<w:lvl w:ilvl="${depth}"><w:start w:val="1"/><w:numFmt w:val="${format}"/>${more}<w:lvlText w:val="${text}"/></w:lvl>`;
export const abstract = (id, ...levels) => `<w:abstractNum w:abstractNumId="${id}">${levels.join("")}</w:abstractNum>`;
export const list = (id, abstractId, overrides = "") =>
  `<w:num w:numId="${id}"><w:abstractNumId w:val="${abstractId}"/>${overrides}</w:num>`;

/** A Word file with this body. `parts` gives the content of others, by kind: `{ numbering: "…" }`. */
export function wordFile(body, parts = {}, change = (xml) => xml) {
  const kinds = Object.keys(parts);
  const type = (kind) => `application/vnd.openxmlformats-officedocument.wordprocessingml.${kind}+xml`;
  const relations = (pairs) =>
    `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${pairs.map(([kind, target]) => `<Relationship Id="${kind}" Type="${RELATIONS}/${kind}" Target="${target}"/>`).join("")}</Relationships>`;
  const files = {
    "[Content_Types].xml": `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Override PartName="/word/document.xml" ContentType="${type("document.main")}"/>${kinds.map((kind) => `<Override PartName="/word/${kind}.xml" ContentType="${type(kind)}"/>`).join("")}</Types>`,
    "_rels/.rels": relations([["officeDocument", "word/document.xml"]]),
    "word/_rels/document.xml.rels": relations(kinds.map((kind) => [kind, `${kind}.xml`])),
    "word/document.xml": `<w:document ${NAMESPACES}><w:body>${body}<w:sectPr/></w:body></w:document>`,
    ...Object.fromEntries(
      kinds.map((kind) => [`word/${kind}.xml`, `<w:${kind} ${NAMESPACES}>${parts[kind]}</w:${kind}>`]),
    ),
  };
  const bytes = zipSync(Object.fromEntries(Object.entries(files).map(([name, xml]) => [name, strToU8(change(xml))])));
  return { name: "draft.docx", bytes };
}

export const CLAUSES =
  abstract(0, level(0, "decimal", "%1."), level(1, "decimal", "%1.%2"), level(2, "lowerLetter", "(%3)")) + list(1, 0);

/** A draft that has been back and forth, with most of what Word can put in a paragraph. */
export const negotiatedDraft = () =>
  wordFile(
    [
      p("Lease of a crane", style("Heading1")),
      p(
        run("Rent", "<w:b/>") +
          run(" is due ") +
          del("weekly") +
          ins(run("on the first ") + run("working day", "<w:i/>")) +
          run("."),
        item(1),
      ),
      p(
        `${run("See ")}<w:hyperlink w:anchor="a">${run("the annex", "<w:u/>")}</w:hyperlink>${run(" and clause ")}${field("REF a", "4")}`,
        item(1, 1),
      ),
      p(del("The tenant may sublet."), item(1, 1) + mark("del")),
      p(ins("The owner insures the crane 🏗."), item(1, 1) + mark("ins")),
      p(
        `<w:commentRangeStart w:id="900"/>${run("承租人应于")}<w:commentRangeEnd w:id="900"/><w:r><w:commentReference w:id="900"/></w:r>${run("    ", '<w:u w:val="single"/>')}${run("日内归还。")}`,
        item(1),
      ),
      table(
        row("Item", "Price"),
        row(cell(p("Crane") + p("with jib")), ""),
        row(cell(table(row("a", "b")) + p()), "<w:p/>"),
      ),
      p(run("Joined "), mark("del")),
      p(
        `<w:r><w:rPr><w:b/><w:rPrChange ${stamp()}><w:rPr/></w:rPrChange></w:rPr><w:t>by</w:t><w:tab/><w:t>them</w:t><w:br/><w:t>later</w:t></w:r>`,
      ),
      p(
        `${control(run("Acme"), "<w:showingPlcHdr/>")}<w:fldSimple w:instr="DATE">${run("1 May")}</w:fldSimple><w:r><w:sym w:font="Wingdings" w:char="F0A8"/></w:r>`,
      ),
      p(`<w:moveTo ${stamp()}>${run("Moved here.")}</w:moveTo>${textBox(p("Seal here") + p("and here"))}`),
      control(p("In a control.")),
      p(textBox(p("Stamp"))),
      p(`<w:bookmarkStart w:id="901" w:name="a"/>${run("Signed &amp; sealed.")}<w:bookmarkEnd w:id="901"/>`, item(1)),
    ].join(""),
    { numbering: CLAUSES, comments: `<w:comment w:id="900" w:author="Other side">${p("Too short?")}</w:comment>` },
  );
