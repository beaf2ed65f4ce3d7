import { readFileSync } from "node:fs";
import { readDocument, textOf } from "loopwright/documents";
import { expect, test } from "vitest";
import { inRepo } from "../support/command.js";
import { blocksOf, expectRoundTrip, replacing, textsOf } from "./checks.js";
import {
  abstract,
  CLAUSES,
  cell,
  control,
  del,
  field,
  ins,
  item,
  level,
  list,
  mark,
  negotiatedDraft,
  p,
  row,
  run,
  stamp,
  style,
  table,
  textBox,
  W,
  wordFile,
} from "./word.js";

const labelsOf = async (body, parts) => (await blocksOf(wordFile(body.join(""), parts))).map(({ label }) => label);

test("numbers clauses as Word does, across levels, restarts and lists that share a definition", async () => {
  const restart = list(2, 0, '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>');
  const body = [
    [1, 0],
    [1, 1],
    [1, 2],
    [1, 2],
    [1, 1],
    [1, 2],
    [3, 0],
    [2, 0],
    [2, 1],
    [2, 0],
    [0, 0],
  ].map(([id, depth]) => p("x", item(id, depth)));
  expect(await labelsOf(body, { numbering: CLAUSES + restart + list(3, 0) })).toEqual([
    "1.",
    "1.1",
    "(a)",
    "(b)",
    "1.2",
    "(a)",
    "2.",
    "7.",
    "7.1",
    "8.",
    undefined,
  ]);
});

test("counts an empty numbered paragraph, but not a deleted one or a bare section break", async () => {
  const body = [
    p("a", item(1)),
    p("", item(1)),
    p(del("b"), item(1) + mark("del")),
    p("", `${item(1)}<w:sectPr/>`),
    p("c", item(1)),
  ];
  expect(await labelsOf(body, { numbering: CLAUSES })).toEqual(["1.", undefined, "3."]);
});

test("takes numbers and heading levels from styles and the styles that they are based on", async () => {
  const styles = `<w:style w:type="paragraph" w:styleId="1"><w:name w:val="heading 1"/><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr><w:outlineLvl w:val="0"/></w:pPr></w:style>
    <w:style w:type="paragraph" w:styleId="Own"><w:basedOn w:val="1"/></w:style>`;
  const numbering =
    abstract(0, level(0, "chineseCountingThousand", "第%1条"), level(1, "decimal", "%1.%2", "<w:isLgl/>")) + list(1, 0);
  const blocks = await blocksOf(
    wordFile(p("标的", style("Own")).repeat(21) + p("细则", item(1, 1)), { styles, numbering }),
  );
  expect([0, 9, 10, 20, 21].map((index) => blocks[index].label)).toEqual([
    "第一条",
    "第十条",
    "第十一条",
    "第二十一条",
    "21.1",
  ]);
  expect(blocks[0]).toEqual({ text: "标的", label: "第一条", depth: 0, heading: 1 });
});

test.each([
  ["upperRoman", "IV"],
  ["upperLetter", "D"],
  ["ideographTraditional", "丁"],
  ["chineseLegalSimplified", "肆"],
  ["decimalEnclosedCircle", "④"],
  ["ordinalText", "Fourth"],
  ["decimalZero", "04"],
])("writes the fourth number in %s as %s", async (format, label) => {
  const numbering = abstract(0, level(0, format, "%1")) + list(1, 0);
  expect((await labelsOf([p("x", item(1)).repeat(4)], { numbering })).at(-1)).toBe(label);
});

test("places the cells of merged and nested tables, and keeps the empty ones", async () => {
  const inner = cell(table(row("in")) + p());
  const body = table(
    row(cell("wide", '<w:gridSpan w:val="2"/>'), cell("tall", '<w:vMerge w:val="restart"/>')),
    row(cell(p() + p()), inner, cell("", "<w:vMerge/>")),
  );
  expect((await blocksOf(wordFile(body + p()))).map(({ text, cell }) => [text, ...Object.values(cell)])).toEqual([
    ["wide", 0, 0, 0],
    ["tall", 0, 0, 2],
    ["", 0, 1, 0],
    ["in", 1, 0, 0, 0],
  ]);
});

test("reads earlier tracked changes as accepted, and keeps the text from before them", async () => {
  const body = [
    p(run("Pay in ") + del("60") + ins("30") + run(" days.")),
    p(del("Gone."), mark("del")),
    p(ins("New."), mark("ins")),
    p(`<w:moveFrom ${stamp()}>${run("Moved ")}</w:moveFrom>${run("One")}`, mark("del")),
    p(" sentence."),
    p("Split", mark("ins")),
    p(" here."),
    table(row(`<w:trPr><w:del ${stamp()}/></w:trPr>`, "Row")),
  ];
  expect((await blocksOf(wordFile(body.join("")))).map(({ text, before }) => [text, before])).toEqual([
    ["Pay in 30 days.", "Pay in 60 days."],
    ["", "Gone."],
    ["New.", ""],
    ["One sentence.", "Moved One\n sentence."],
    ["Split", "Split here."],
    [" here.", ""],
    ["", "Row"],
  ]);
});

test("reads the results of fields and content controls, and each text box once", async () => {
  const nested = field(`IF </w:instrText></w:r>${field("REF a", "unseen")}<w:r><w:instrText>= 1`, "yes");
  const body =
    p(run("See ") + field("REF a \\h", "4.2") + control(run(" Acme ")) + nested + textBox(p("Seal"))) +
    control(p("Block"));
  expect(await textsOf(wordFile(body))).toEqual(["Seal", "See 4.2 Acme yes", "Block"]);
});

test("reads boxes and ticks however Word stores them, with tabs and breaks", async () => {
  const box = (state) =>
    field("FORMCHECKBOX", "", `<w:ffData><w:checkBox><w:default w:val="0"/>${state}</w:checkBox></w:ffData>`);
  const signs =
    '<w:r><w:br w:type="page"/><w:sym w:font="Wingdings 2" w:char="0052"/><w:tab/><w:sym w:font="Wingdings" w:char="F0A8"/><w:br/></w:r>';
  const body = p(signs + box("") + box("<w:checked/>") + run("£", '<w:rFonts w:ascii="Wingdings 2"/>'));
  expect(await textsOf(wordFile(body))).toEqual(["☑\t☐\n☐☑☐"]);
});

test("marks underlined white space as a blank, but not the spaces between underlined words", async () => {
  const under = (text) => run(text, '<w:u w:val="single"/>');
  const blocks = await blocksOf(
    wordFile(p(under("Due date") + run("于") + under(" ") + run("日")) + p(under("    ")) + p("   ")),
  );
  expect(blocks.map(({ underlined }) => underlined)).toEqual([[[9, 10]], [[0, 4]]]);
});

test("marks the prompt of a content control that nobody has filled in", async () => {
  const empty = (content) => control(content, "<w:showingPlcHdr/>");
  const blocks = await blocksOf(
    wordFile(p(run("To ") + empty(run("Na") + run("me")) + control(run(" Ltd"))) + empty(p("Terms")) + p("End")),
  );
  expect(blocks.map(({ placeholders }) => placeholders)).toEqual([[[3, 7]], [[0, 5]], undefined]);
});

test("says what holds text that it did not read, and nothing of a footer with only a page number", async () => {
  const parts = {
    footnotes: `<w:footnote w:id="2">${p("Net of tax")}</w:footnote>`,
    header: p("Draft"),
    footer: p("Page 1 of 2"),
  };
  const { blocks, warnings } = await readDocument(wordFile(p(run("Rent") + run("floor 800", "<w:vanish/>")), parts));
  expect(blocks).toEqual([{ text: "Rent" }]);
  expect(warnings).toEqual([/headers/, /Footnotes/, /Hidden/].map((pattern) => expect.stringMatching(pattern)));
});

test.each([
  ["the strict namespace", (xml) => xml.replaceAll(W, "http://purl.oclc.org/ooxml/wordprocessingml/main")],
  ["another prefix", (xml) => xml.replace(/\bw:/g, "ns0:").replace("xmlns:w=", "xmlns:ns0=")],
  ["indented XML", (xml) => xml.replace(/<w:(r|t|p)\b/g, "\r\n  $&")],
])("reads and revises a file with %s", async (_, change) => {
  const file = wordFile(p("Pay soon 🏗.", item(1)) + p("End"), { numbering: CLAUSES }, change);
  const blocks = await blocksOf(file);
  expect(textOf(blocks)).toBe("1. Pay soon 🏗.\nEnd");
  await expectRoundTrip(file, [replacing(blocks, "soon", "now", { comment: "Vague" }), { after: 0, text: "New" }]);
});

test("goes by a file's content and not its name, and gives plain data", async () => {
  const document = await readDocument({ ...negotiatedDraft(), name: "draft.doc" });
  expect(document.format).toBe("docx");
  expect(JSON.parse(JSON.stringify(document))).toStrictEqual(document);
});

test("reads a .doc with its table, and gives it a redline and a clean Word file", async () => {
  const file = { name: "lease.doc", bytes: readFileSync(inRepo("test/fixtures/data/lease.doc")) };
  const { format, blocks, warnings } = await readDocument(file);
  expect([format, textOf(blocks)]).toEqual([
    "doc",
    "吊车租赁合同\nThe “Rent” is payable\tmonthly, see the annex.\n| Item | Price |\n| Crane | 900 per day |\n| Driver |  |\n完。",
  ]);
  expect(warnings[0]).toContain("automatic numbers");
  await expectRoundTrip(file, [replacing(blocks, "monthly", "weekly")]);
});
