import { unzipSync } from "fflate";
import { applyChanges, textOf, writeClean, writeRedline } from "loopwright/documents";
import { describe, expect, test, vi } from "vitest";
import { allNamed, parseStrictly, partOf, resolveChanges } from "../support/redline.js";
import { blocksOf, expectRoundTrip, expectSound, OPTIONS, replacing, textFile, textsOf } from "./checks.js";
import {
  abstract,
  CLAUSES,
  control,
  field,
  ins,
  item,
  level,
  list,
  negotiatedDraft,
  p,
  row,
  run,
  style,
  table,
  textBox,
  wordFile,
} from "./word.js";

const draft = negotiatedDraft();
const blocks = await blocksOf(draft);
const bodyOf = (bytes) => /<w:body>(.*)<w:sectPr\/>/s.exec(partOf(bytes))[1];
/** The markup without attributes that only identify. */
const outline = (bytes) => bodyOf(bytes).replace(/ (w:id|w:date|xml:space)="[^"]*"|w:/g, "");

async function redlineOf(file, quote, text) {
  return expectRoundTrip(file, [replacing(await blocksOf(file), quote, text)]);
}

describe("a redline", () => {
  test("tracks a change in the format of the text that it replaces", async () => {
    const redline = await redlineOf(wordFile(p(run("Pay soon", "<w:b/>"))), "soon", "now");
    const bold = "<r><rPr><b/></rPr>";
    expect(outline(redline)).toBe(
      `<p>${bold}<t>Pay </t></r><del author="Our side">${bold}<delText>soon</delText></r></del><ins author="Our side">${bold}<t>now</t></r></ins></p>`,
    );
  });

  test("leaves every other part, and every other paragraph, byte for byte", async () => {
    const redline = await writeRedline(draft, [replacing(blocks, "Lease", "Hire")], OPTIONS);
    const others = (bytes) => ({
      ...unzipSync(bytes),
      "word/document.xml": partOf(bytes).replace(/<w:p>.*?<\/w:p>/, ""),
    });
    expect(others(redline)).toEqual(others(draft.bytes));
  });

  test("edits inside the other side's insertion, which stays theirs", async () => {
    const redline = await redlineOf(wordFile(p(ins("in 60 days"))), "60", "30");
    expect(outline(redline)).toBe(
      '<p><ins author="Other side"><r><t>in </t></r><del author="Our side"><r><delText>60</delText></r></del></ins><ins author="Our side"><r><t>30</t></r></ins><ins author="Other side"><r><t> days</t></r></ins></p>',
    );
  });

  test("can be revised again under the same name, and the second round rejected alone", async () => {
    const first = { name: "a.docx", bytes: await redlineOf(draft, "Lease", "Long hire") };
    const date = new Date("2026-04-01T00:00:00Z");
    const second = await writeRedline(first, [replacing(await blocksOf(first), "hire", "loan", { comment: "Why" })], {
      ...OPTIONS,
      date,
    });
    expectSound(second);
    expect((await textsOf(second))[0]).toBe("Long loan of a crane");
    expect(await blocksOf(resolveChanges(second, "reject", OPTIONS.author, date))).toEqual(await blocksOf(first));
  });

  test("adds our comments to theirs, and without comments holds no trace of ours", async () => {
    const changes = [
      replacing(blocks, "Rent", "Hire", { comment: "Our floor is <800>" }),
      { after: 0, text: "New", comment: "Fallback" },
      { block: 1, start: 0, end: 9, comment: "Rule" },
    ];
    const comments = allNamed(
      parseStrictly(partOf(await expectRoundTrip(draft, changes), "word/comments.xml")),
      "comment",
    );
    expect(comments.map((each) => each.textContent).sort()).toEqual([
      "Fallback",
      "Our floor is <800>",
      "Rule",
      "Too short?",
    ]);
    const silent = changes.slice(0, 2).map(({ comment, ...change }) => change);
    expect(await writeRedline(draft, changes, { ...OPTIONS, comments: false })).toEqual(
      await writeRedline(draft, silent, OPTIONS),
    );
  });

  test("numbers a new clause like its model, and a deleted clause gives up its number", async () => {
    const file = wordFile(
      [p("A", item(1)), p("a", item(1, 1)), p("B", item(1)), p("b", item(1, 1)), p("c", item(1, 1)), p("End")].join(""),
      { numbering: CLAUSES },
    );
    const changes = [
      { after: 1, text: "N", like: 0 },
      { after: 1, text: "n" },
      { block: 3, start: 0, end: 1, text: "" },
    ];
    const expected = "1. A\n1.1 a\n2. N\n2.1 n\n3. B\n3.1 c\nEnd";
    expect(textOf(await blocksOf(await expectRoundTrip(file, changes)))).toBe(expected);
    expect(textOf(await blocksOf((await writeClean(file, changes)).bytes))).toBe(expected);
    expect(textOf(applyChanges(await blocksOf(file), changes))).toBe(expected);
  });

  test("gives a paragraph after a heading or a table the format of the body text", async () => {
    const body =
      p("Rent", style("Heading1")) +
      table(row("a", "b")) +
      p(run("Some body text.", '<w:sz w:val="21"/>'), '<w:jc w:val="both"/>');
    const { bytes } = await writeClean(wordFile(body), [
      { after: 0, text: "X" },
      { after: 1, text: "Y" },
    ]);
    expect(await textsOf(bytes)).toEqual(["Rent", "X", "a", "b", "Y", "Some body text."]);
    expect(outline(bytes).match(/<jc val="both"\/>.{0,40}<r><rPr><sz val="21"\/><\/rPr><t>[XY]/g)).toHaveLength(2);
  });

  test("does not give a sentence the look of a heading that is only bold", async () => {
    const file = wordFile(p(run("第四条 租金", "<w:b/>")) + p("按月支付。", '<w:ind w:firstLine="420"/>'));
    const { bytes } = await writeClean(file, [{ after: 0, text: "不含税。" }]);
    expect(outline(bytes)).toContain('<p><pPr><ind firstLine="420"/></pPr><r><t>不含税。</t></r></p>');
  });

  test("leaves no empty paragraph when an addition at the very end is rejected", async () => {
    const file = wordFile(p("Last", '<w:jc w:val="center"/>'));
    const rejected = resolveChanges(
      await expectRoundTrip(file, [
        { after: 0, text: "One" },
        { after: 0, text: "Two", like: 0 },
      ]),
      "reject",
      OPTIONS.author,
    );
    expect(outline(rejected)).toBe(outline(file.bytes));
  });

  test.each([field("REF a", "4.2"), `<w:fldSimple w:instr="REF a">${run("4.2")}</w:fldSimple>`])(
    "deletes a field with its result, so that Word cannot bring it back",
    async (reference) => {
      const redline = await redlineOf(wordFile(p(run("See ") + reference)), "4.2", "the annex");
      expect(outline(resolveChanges(redline, "accept", OPTIONS.author))).toBe(
        "<p><r><t>See </t></r><r><t>the annex</t></r></p>",
      );
    },
  );

  test("frees a content control from the data that would overwrite the change", async () => {
    const redline = await redlineOf(
      wordFile(p(control(run("Name"), '<w:showingPlcHdr/><w:dataBinding w:xpath="/a"/>'))),
      "Name",
      "Acme",
    );
    expect(outline(redline)).toContain("<sdtPr></sdtPr>");
  });

  test("changes both copies of a text box", async () => {
    const redline = await redlineOf(wordFile(p(textBox(p("Seal")))), "Seal", "Stamp");
    expect(outline(redline).match(/Stamp/g)).toHaveLength(2);
  });

  test("puts a paragraph after a free-standing text box into the body", async () => {
    const redline = await expectRoundTrip(wordFile(p(textBox(p("Seal")))), [{ after: 0, text: "New", comment: "Why" }]);
    expect(outline(redline).split("New")).toEqual([
      expect.stringContaining("</mc:AlternateContent>"),
      expect.anything(),
    ]);
  });

  test("keeps markup and control characters in a user's text from becoming XML", async () => {
    const author = 'A & "B" <c>';
    const redline = await writeRedline(draft, [replacing(blocks, "Lease", "</w:t>&amp;$&\u0000\ud800")], {
      ...OPTIONS,
      author,
    });
    expect((await textsOf(resolveChanges(redline, "accept", author)))[0]).toBe("</w:t>&amp;$&\uFFFD of a crane");
  });

  test("of Markdown is a new Word file with its headings, lists, tables and bold text", async () => {
    const file = textFile("a.md", "# 合同\n\n1. **租金**按月\n2. 其他\n\n| a | b |\n|-|-|\n| 1 | |");
    const redline = await redlineOf(file, "按月", "按周");
    expect((await blocksOf(redline)).slice(0, 2)).toMatchObject([{ heading: 1 }, { label: "1.", text: "租金按周" }]);
    expect(partOf(redline)).toMatch(/<w:b\/><\/w:rPr><w:t[^>]*>租金<.*<w:tbl>/);
    expect(partOf(redline, "word/styles.xml")).toContain('w:eastAsia="SimSun"');
  });

  test.each([draft, textFile("a.txt", "Lease")])("of $name has the same bytes on another day", async (file) => {
    const write = () => writeRedline(file, [{ block: 0, start: 0, end: 5, text: "Hire", comment: "Why" }], OPTIONS);
    const first = await write();
    vi.setSystemTime("2031-05-05");
    expect(await write().finally(() => vi.useRealTimers())).toEqual(first);
  });
});

test("a clean Word file has our changes untracked and without comments, and the other side's still tracked", async () => {
  const { extension, bytes } = await writeClean(draft, [replacing(blocks, "first", "last", { comment: "Secret" })]);
  expect([extension, (await blocksOf(bytes))[1]]).toMatchObject([
    "docx",
    { text: "Rent is due on the last working day.", before: "Rent is due weeklylast." },
  ]);
  expect(partOf(bytes) + partOf(bytes, "word/comments.xml")).not.toMatch(/Our side|Secret/);
});

describe("applyChanges", () => {
  test("counts offsets in the original, moves the blanks that are left, and changes no argument", () => {
    const block = Object.freeze({
      text: "a  b  c",
      underlined: [
        [1, 3],
        [4, 6],
      ],
    });
    const changes = [
      { block: 0, start: 1, end: 3, text: "XYZ" },
      { block: 0, start: 0, end: 0, text: ">" },
    ];
    expect(applyChanges([block], changes)).toEqual([{ text: ">aXYZb  c", underlined: [[6, 8]] }]);
  });

  test.each([
    ["chineseCounting", "第%1条", ["第一条", "第二条", "第三条"]],
    ["lowerRoman", "(%1)", ["(i)", "(ii)", "(iii)"]],
    ["upperLetter", "Part %1", ["Part A", "Part B", "Part C"]],
  ])("renumbers in %s", async (format, pattern, labels) => {
    const numbered = await blocksOf(
      wordFile(p("x", item(1)).repeat(2), { numbering: abstract(0, level(0, format, pattern)) + list(1, 0) }),
    );
    expect(applyChanges(numbered, [{ after: 0, text: "New" }]).map(({ label }) => label)).toEqual(labels);
  });

  test.each([
    [[{ block: 1, start: 0, end: 0, text: "x" }], /no block 1/],
    [[{ after: -2, text: "x" }], /no block -2/],
    [[{ block: 0, start: 2, end: 9, comment: "x" }], /not within block 0/],
    [[{ block: 0, start: 4, end: 4, text: "x" }], /in half/],
    [
      [
        { block: 0, start: 0, end: 2, text: "x" },
        { block: 0, start: 1, end: 3, text: "y" },
      ],
      /overlap at 1/,
    ],
  ])("refuses %j", (changes, message) => {
    const error = expect.objectContaining({ code: "INVALID_CHANGE", message: expect.stringMatching(message) });
    expect(() => applyChanges([{ text: "abc🏗" }], changes)).toThrow(error);
  });
});
