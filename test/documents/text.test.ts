import { readDocument, textOf, writeClean } from "loopwright/documents";
import { describe, expect, test } from "vitest";
import { blocksOf, replacing, textFile, textsOf } from "./checks.js";

const txt = (text) => textFile("draft.txt", text);
const md = (text) => textFile("draft.md", text);

async function cleaned(file, changesOf) {
  return Buffer.from((await writeClean(file, changesOf(await blocksOf(file)))).bytes).toString();
}

/** Node decodes these and cannot encode them, so every pair of bytes is tried. */
function encoded(text, encoding) {
  const decoder = new TextDecoder(encoding);
  const codes = new Map();
  for (let code = 0xfefe; code >= 0x0a; code--) {
    const bytes = code > 0xff ? [code >> 8, code & 0xff] : [code];
    codes.set(decoder.decode(Uint8Array.from(bytes), { stream: true }) + decoder.decode(), bytes);
  }
  return Buffer.from([...text].flatMap((character) => codes.get(character)));
}

describe("plain text", () => {
  test.each([
    ["gb18030", "甲方应付款。"],
    ["big5", "雙方同意本合約之租金為每月壹萬元。"],
    ["shift_jis", "甲は乙に対し、賃料を毎月支払う。"],
    ["euc-kr", "임차인은 매월 임대료를 지급하여야 한다."],
    ["windows-1252", "The tenant’s “Rent” is €900 – due monthly to the owner."],
    ["windows-1252", "Le loyer est payé à la société au début de chaque période."],
    ["windows-1251", "Арендатор обязан вносить плату ежемесячно и вернуть имущество в срок."],
  ])("reads %s: %s", async (encoding, text) => {
    expect(await textsOf(txt(encoded(text, encoding)))).toEqual([text]);
  });

  test.each(["Rent is due.", "承租人应当按月支付租金。", "第一条双方一致同意。"])(
    "reads UTF-16 in both orders, with or without a mark: %s",
    async (text) => {
      for (const marked of [text, `\uFEFF${text}`]) {
        const little = Buffer.from(marked, "utf16le");
        for (const bytes of [little, Buffer.from(little).swap16()]) expect(await textsOf(txt(bytes))).toEqual([text]);
      }
    },
  );

  test("joins hard-wrapped lines, and keeps clauses and fields apart", async () => {
    const lines = [
      "1. The tenant shall pay each invoice of the owner, in full, within thirty",
      "(30) days of its date. A late sum bears interest at the rate stated in",
      "Section 4 of the annex.",
      "2. The owner shall keep the crane insured for its full value at all times;",
      "(a) fire is covered.",
      "Name: A. Smith",
      "Title: Director",
    ];
    expect(await textsOf(txt(lines.join("\n")))).toEqual([lines.slice(0, 3).join(" "), ...lines.slice(3)]);
  });

  test("joins wrapped Chinese without a space", async () => {
    const lines = [
      "第一条 出租人应当在收到首期租金之后将吊车运至承租人指定的工地并完成安",
      "装调试。",
      "第二条 租金按月支付。",
    ];
    expect(await textsOf(txt(lines.join("\r\n")))).toEqual([lines[0] + lines[1], lines[2]]);
  });

  test.each(["7", "- 7 -", "Page 7 of 9", "7\n<PAGE>"])(
    "drops the page number %j from the middle of a sentence",
    async (number) => {
      const [start, end] = ["The tenant shall return the crane to the yard of the", "owner within ten days."];
      expect(await textsOf(txt(`${start}\n\n${number}\n\f\n${end}`))).toEqual([`${start} ${end}`]);
    },
  );

  test("keeps a number that stands alone and interrupts nothing", async () => {
    expect(await textsOf(txt("Quantity\n\n12\n\nPrice\n\n13"))).toEqual(["Quantity", "12", "Price", "13"]);
  });

  test("keeps the spaces that are a form's blanks", async () => {
    const lines = ["地址： ", "期限为   日。", "    年  月  日"];
    expect(await textsOf(txt(lines.join("\n")))).toEqual(lines);
  });

  test("reads a pipe table as cells, the empty ones too", async () => {
    const blocks = await blocksOf(txt("Prices\n| Item | Price |\n| --- | --- |\n| Crane | |\nEnd"));
    expect(blocks.at(-2)).toEqual({ text: "", cell: { table: 0, row: 1, column: 1 } });
    expect(textOf(blocks)).toBe("Prices\n| Item | Price |\n| Crane |  |\nEnd");
  });

  test("writes a clean result in UTF-8 that keeps the line ends and the spacing", async () => {
    const file = txt(
      encoded("甲方应尽快付款。\r\n\r\n多余的一段。\r\n\r\n| 名称 | |\r\n|---|---|\r\n\r\n完。\r\n", "gb18030"),
    );
    const changes = (blocks) => [
      replacing(blocks, "尽快", "在十日内"),
      replacing(blocks, "多余的一段。", ""),
      { block: 3, start: 0, end: 0, text: "吊车" },
      { after: 2, text: "新条款。" },
    ];
    expect(await cleaned(file, changes)).toBe(
      "甲方应在十日内付款。\r\n\r\n| 名称 | 吊车 |\r\n|---|---|\r\n\r\n新条款。\r\n\r\n完。\r\n",
    );
  });
});

describe("Markdown", () => {
  test("gives the text without marks, with headings and labels beside it", async () => {
    const source =
      '## Rent\n\n3. Pay **in _full_** to <span class="x">[Acme](https://a.example)</span> &amp; Co\\.\n   - by `wire`\n4. Later\n\n> Note';
    expect(await blocksOf(md(source))).toEqual([
      { text: "Rent", heading: 2 },
      { text: "Pay in full to Acme & Co.", label: "3.", depth: 0 },
      { text: "by wire", label: "•", depth: 1 },
      { text: "Later", label: "4.", depth: 0 },
      { text: "Note" },
    ]);
  });

  test("reads markers that are followed by a no-break space", async () => {
    expect(await blocksOf(md("#\u00a0Rent\n\n2.\u00a0Pay"))).toMatchObject([
      { text: "Rent", heading: 1 },
      { text: "Pay", label: "2." },
    ]);
  });

  test("counts a list whose items are all written as 1", async () => {
    expect(textOf(await blocksOf(md("1. a\n1. b\n1. c")))).toBe("1. a\n2. b\n3. c");
  });

  test("gives each labelled line its own block, and joins wrapped prose", async () => {
    expect(await textsOf(md("**甲方：**某公司\n**乙方：** \n**地址：** 某路"))).toEqual([
      "甲方：某公司",
      "乙方： ",
      "地址： 某路",
    ]);
    const lines = ["The tenant shall keep the crane on the site that is named in the", "Annex, and shall not move it."];
    expect(await textsOf(md(lines.join("\n")))).toEqual([lines.join(" ")]);
  });

  test.each([
    "____年____月__日",
    "[***] and [***]",
    "{{a_b_c}} {{*x*}}",
    "[ ] yes [x] no",
    "To <Company name> at 3~5 or 6~7",
    "138****0000, 5*3*2",
    "[甲方]: 某公司",
    "[Tenant](the lessee)",
    "________",
  ])("keeps %s as it is written", async (text) => expect(await textsOf(md(text))).toEqual([text]));

  test("reads HTML tables, and a document that is wrapped in a fence", async () => {
    const html = "<table><tr><td>Crane<br>jib</td><td></td></tr>\n<tr><td>a</td><td>b</td></tr></table>";
    expect(textOf(await blocksOf(md(`\`\`\`markdown\n# Lease\n\n${html}\n\`\`\`\n`)))).toBe(
      "Lease\n| Crane jib |  |\n| a | b |",
    );
  });

  test("says that front matter and comments were not read", async () => {
    const { blocks, warnings } = await readDocument(
      md("---\ntitle: x\n---\n\n<!-- our floor\n\nis 800 -->\n\nRent <!-- ask -->is due."),
    );
    expect([textOf(blocks), warnings.length]).toEqual(["Rent is due.", 2]);
  });

  test.each([
    ["Pay **within a while** of it.", "a while", "30 days", "Pay **within 30 days** of it."],
    ["Pay **very soon** after it.", "soon after", "on", "Pay **very on** it."],
    ["Pay **very soon** after it.", "soon after ", "", "Pay **very** it."],
    ["Pay **soon** after it.", "soon ", "", "Pay after it."],
    ["**甲方：**某", "某", "Acme", "**甲方：**Acme"],
    ["应**尽快**付款", "应尽快", "应在十日内", "应在十日内付款"],
    ["Sign: ____ here", "____", "A*B*C", "Sign: A\\*B\\*C here"],
    ["| a |\n|-|\n| b |", "b", "x|y", "| a |\n|-|\n| x\\|y |"],
  ])("in %j, changes %j to %j and nothing else", async (source, quote, text, result) => {
    expect(await cleaned(md(source), (blocks) => [replacing(blocks, quote, text)])).toBe(result);
  });

  test("puts what follows a bold label outside it", async () => {
    expect(await cleaned(md("**甲方：**\n"), () => [{ block: 0, start: 3, end: 3, text: "某公司" }])).toBe(
      "**甲方：**某公司\n",
    );
  });

  test("adds paragraphs in the form of their models, and renumbers the list", async () => {
    const changes = () => [
      { after: 1, text: "New" },
      { after: 2, text: "Law", like: 0 },
      { after: 2, text: "Dutch.", like: 3 },
      { after: -1, text: "Draft" },
    ];
    expect(await cleaned(md("## Rent\n\n1. One\n2. Two\n\nEnd.\n"), changes)).toBe(
      "Draft\n\n## Rent\n\n1. One\n2. New\n3. Two\n\n## Law\n\nDutch.\n\nEnd.\n",
    );
  });

  test("reads a long table as one table", async () => {
    const rows = Array.from({ length: 700 }, (_, row) => `| ${row} | part |`);
    const blocks = await blocksOf(md(["| No. | Item |", "|-|-|", ...rows].join("\r\n")));
    expect([textOf(blocks).split("\n").slice(1), blocks.at(-1).cell]).toEqual([
      rows,
      { table: 0, row: 700, column: 1 },
    ]);
  });

  test("reads a long file in parts as it would read it whole", async () => {
    const blocks = await blocksOf(
      md(`${"1. See [the annex][a] for **all** of it.\n".repeat(400)}\n[a]: https://a.example`),
    );
    expect([blocks.length, new Set(blocks.map(({ text }) => text)), blocks.at(-1).label]).toEqual([
      400,
      new Set(["See the annex for all of it."]),
      "400.",
    ]);
  });
});
