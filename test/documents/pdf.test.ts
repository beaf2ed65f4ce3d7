import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { readDocument } from "loopwright/documents";
import { expect, test } from "vitest";
import { inRepo, startNode } from "../support/command.js";
import { scratch } from "../support/rig.js";
import { blocksOf, expectRoundTrip, replacing, textsOf } from "./checks.js";
import { at, linesAt, PICTURE, pdfFile } from "./pdf.js";

const CLAUSE =
  "出租人应当在收到首期租金之后将吊车运至承租人指定的工地并完成安装调试，承租人应当提供平整坚实的场地以及必要的电源，逾期提供的，交付日期相应顺延。";
const chinese = () =>
  pdfFile([
    [
      at(250, 100, "吊车租赁合同", 16),
      at(92, 140, CLAUSE.slice(0, 43)),
      linesAt(72, 154, CLAUSE.slice(43), "第二条 租金"),
    ],
  ]);

test("reads Chinese in a font that is not embedded, and joins a line that is broken inside a word", async () => {
  expect(await textsOf(chinese())).toEqual(["吊车租赁合同", CLAUSE, "第二条 租金"]);
});

test("takes out a hyphen that breaks a word, and keeps one that belongs to it", async () => {
  const lines = [
    "1. The tenant shall hold the owner harmless, and shall in every case indem-",
    "nify the owner against all claims that arise on the site under this non-",
    "exclusive lease.",
    "2. Rent is due monthly.",
  ];
  expect(await textsOf(pdfFile([[linesAt(72, 150, ...lines)]]))).toEqual([
    "1. The tenant shall hold the owner harmless, and shall in every case indemnify the owner against all claims that arise on the site under this non-exclusive lease.",
    "2. Rent is due monthly.",
  ]);
});

test("drops running headers, footers and page numbers, and joins the sentence that they interrupt", async () => {
  const bodies = [
    "The tenant shall return the crane, clean and in good order, to the yard of",
    "Acme within ten days.",
    "Signed.",
  ];
  const pages = bodies.map((body, page) => [
    at(72, 40, "Crane lease, draft 7"),
    at(72, 400, body),
    at(280, 810, `Page ${page + 1} of 3`),
  ]);
  const { blocks, warnings } = await readDocument(pdfFile(pages));
  expect(blocks.map(({ text }) => text)).toEqual([`${bodies[0]} ${bodies[1]}`, "Signed."]);
  expect(warnings).toEqual([expect.stringContaining("Crane lease, draft 7")]);
});

test("keeps the titles of annexes that open one page after another", async () => {
  const pages = ["Prices.", "Drawings."].map((body, page) => [at(72, 80, `Annex ${page + 1}`), at(72, 200, body)]);
  expect(await textsOf(pdfFile(pages))).toEqual(["Annex 1", "Prices.", "Annex 2", "Drawings."]);
});

test("reads two columns one after the other, even when they are drawn line by line across the page", async () => {
  const left = [
    "1. The owner shall bring the crane to",
    "the site and set it up there, and the",
    "tenant shall give it a firm base and",
    "the power that it needs, and shall not",
  ];
  const right = [
    "move it from there without consent.",
    "2. The tenant shall pay the rent by",
    "the first day of each month into the",
    "account that the owner has named.",
  ];
  const rows = left.map((line, index) => [at(50, 150 + 14 * index, line), at(310, 150 + 14 * index, right[index])]);
  expect(await textsOf(pdfFile([[at(220, 120, "LEASE OF ONE TOWER CRANE"), ...rows]]))).toEqual([
    "LEASE OF ONE TOWER CRANE",
    [...left, right[0]].join(" "),
    right.slice(1).join(" "),
  ]);
});

test("keeps a table's row together, with the wrapped lines of each cell", async () => {
  const page = [
    linesAt(72, 150, "Tower", "Crane"),
    linesAt(200, 150, "With jib and", "Hook"),
    at(400, 150, "900"),
    at(72, 185, "Driver"),
    at(400, 185, "50"),
  ];
  expect(await textsOf(pdfFile([page]))).toEqual(["Tower Crane\tWith jib and Hook\t900", "Driver\t50"]);
});

test("reads what was typed into a form's field, and leaves out a watermark", async () => {
  const page = "/Annots[<</Type/Annot/Subtype/Widget/FT/Tx/T(name)/V(Acme Ltd)/Rect[120 689 250 703]>>]";
  const watermark = "BT /Courier 60 Tf .7 .7 -.7 .7 150 300 Tm (DRAFT) Tj ET";
  const { blocks, warnings } = await readDocument(
    pdfFile([[linesAt(72, 150, "Tenant:", "Owner: Lift plc"), watermark]], { page }),
  );
  expect(blocks).toEqual([{ text: "Tenant: Acme Ltd" }, { text: "Owner: Lift plc" }]);
  expect(warnings).toEqual([expect.stringContaining("watermark")]);
});

test("names the pages that may be scans", async () => {
  const { warnings } = await readDocument(pdfFile([[at(72, 150, "The rent is due monthly.")], [PICTURE]]));
  expect(warnings).toEqual(["These pages have no text, and may be scans: 2."]);
});

test("gives a PDF a redline and a clean Word file, and leaves the caller's bytes alone", async () => {
  const file = chinese();
  await expectRoundTrip(file, [replacing(await blocksOf(file), "之后", "后五日内"), { after: 2, text: "每月支付。" }]);
  expect(file.bytes).toEqual(chinese().bytes);
});

test("prints nothing while it reads a PDF that needs repair", async () => {
  const folder = scratch();
  writeFileSync(
    join(folder, "a.pdf"),
    chinese()
      .bytes.toString("latin1")
      .replace(/startxref\n\d+/, "startxref\n7"),
    "latin1",
  );
  const program = `const { readDocument } = await import(${JSON.stringify(pathToFileURL(inRepo("dist/documents.js")))});
    await readDocument({ name: "a.pdf", bytes: (await import("node:fs")).readFileSync("a.pdf") });`;
  expect(await startNode(["--input-type=module", "-e", program], folder).ended).toMatchObject({
    code: 0,
    stdout: "",
    stderr: "",
  });
});
