import { readFileSync } from "node:fs";
import { strToU8, unzipSync, zipSync } from "fflate";
import { readDocument } from "loopwright/documents";
import { expect, test } from "vitest";
import { DOCUMENT_LIMITS } from "../../src/documents/limits.js";
import { inRepo } from "../support/command.js";
import { workbookOf } from "../support/workbook.js";
import { at, PICTURE, pdfFile } from "./pdf.js";
import { negotiatedDraft, p, wordFile } from "./word.js";

function oldWord(change) {
  const bytes = readFileSync(inRepo("test/fixtures/data/lease.doc"));
  return change(bytes) ?? bytes;
}

function withPassword(bytes) {
  bytes[bytes.indexOf(Buffer.of(0xec, 0xa5)) + 11] |= 1;
}

const asEncryptedPackage = (bytes) =>
  void bytes.write("EncryptedPackage\0", bytes.indexOf("WordDocument", 0, "utf16le"), "utf16le");

function inCircle(bytes) {
  const table = (bytes.readInt32LE(76) + 1) * 512;
  bytes.writeInt32LE(4, table + 3 * 4);
  bytes.writeInt32LE(3, table + 4 * 4);
}

/** A small archive that says it holds more than the limit. */
function swollen() {
  const bytes = Buffer.from(zipSync({ "word/document.xml": [new Uint8Array(300_000), { level: 0 }] }));
  bytes.writeUInt32LE(DOCUMENT_LIMITS.unpackedBytes + 1, bytes.indexOf("PK\x01\x02") + 24);
  return bytes;
}

function spoiltPrice() {
  const bytes = Buffer.from(zipSync(unzipSync(wordFile(p("Rent: 900")).bytes), { level: 0 }));
  bytes.write("Rent: 100", bytes.indexOf("Rent: 900"));
  return bytes;
}

const page = [at(72, 150, "Rent is due.")];
const ENCRYPT = `/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<${"11".repeat(32)}>/U<${"22".repeat(32)}>>>`;
const noise = () => Buffer.from(Array.from({ length: 3000 }, (_, index) => (index * index * 31 + index * 7) % 251));

test.each([
  ["an empty file", "a.txt", () => "", /empty/],
  ["only white space", "a.md", () => " \n\n", /empty/],
  ["a Word file with no text", "a.docx", () => wordFile(p()).bytes, /empty/],
  ["binary data", "a.txt", noise, /binary/],
  ["binary data under a Word name", "a.docx", noise, /named \.docx, but is damaged/],
  ["UTF-8 with a broken character", "a.txt", () => Buffer.from("甲方应当按月支付租金\n乙方").subarray(0, -1), /line 2/],
  ["a photograph", "a.pdf", () => Buffer.of(0xff, 0xd8, 0xff, 0xe0), /OCR/],
  ["a scanned PDF", "a.pdf", () => pdfFile([[PICTURE]]).bytes, /scan.*OCR/],
  [
    "a scan pasted into Word",
    "a.docx",
    () => wordFile(p("<w:r><w:pict><v:imagedata/></w:pict></w:r>")).bytes,
    /scan.*OCR/,
  ],
  ["an encrypted PDF", "a.pdf", () => pdfFile([page], { trailer: ENCRYPT }).bytes, /encrypted.*password/],
  ["an encrypted .doc", "a.doc", () => oldWord(withPassword), /encrypted.*password/],
  ["an encrypted .docx", "a.docx", () => oldWord(asEncryptedPackage), /encrypted.*password/],
  ["half a PDF", "a.pdf", () => pdfFile([page]).bytes.subarray(0, 600), /damaged or incomplete PDF/],
  ["half a .docx", "a.docx", () => negotiatedDraft().bytes.subarray(0, 900), /damaged or incomplete Word/],
  ["half a .doc", "a.doc", () => oldWord((bytes) => bytes.subarray(0, 4096)), /damaged or incomplete Word/],
  ["a .doc whose sectors run in a circle", "a.doc", () => oldWord(inCircle), /damaged.*circle/],
  ["a .docx with one digit spoilt", "a.docx", spoiltPrice, /damaged.*checksum/],
  ["broken XML", "a.docx", () => wordFile("<w:p>").bytes, /damaged/],
  [
    "an XML entity",
    "a.docx",
    () => wordFile(p("&x;"), {}, (xml) => `<!DOCTYPE a [<!ENTITY x "y">]>${xml}`).bytes,
    /damaged/,
  ],
  ["RTF saved as .doc", "a.doc", () => "{\\rtf1 Rent}", /Rich Text.*\.docx/],
  ["a web page saved as .doc", "a.doc", () => "<html><body>Rent</body></html>", /web page.*\.docx/],
  ["a workbook", "a.docx", () => workbookOf({ Sheet: [["a"]] }), /spreadsheet/],
  ["another archive", "a.docx", () => zipSync({ "a.txt": strToU8("a") }), /zip archive/],
  ["too large a file", "a.pdf", () => Buffer.alloc(DOCUMENT_LIMITS.fileBytes + 1), /limit is 50 MB/],
  ["too long a text", "a.txt", () => Buffer.alloc(DOCUMENT_LIMITS.textBytes + 1, "a"), /limit is 10 MB/],
  ["too much when unpacked", "a.docx", swollen, /unpacks to 201 MB/],
  ["too deep a nesting", "a.docx", () => wordFile(`${"<w:sdt>".repeat(300)}${"</w:sdt>".repeat(300)}`).bytes, /deep/],
  ["too many pages", "a.pdf", () => pdfFile(Array(2001).fill([])).bytes, /2001 pages/],
])("refuses %s, and names the cause", async (_, name, content, message) => {
  await expect(readDocument({ name, bytes: Buffer.from(content()) })).rejects.toMatchObject({
    code: "UNREADABLE_INPUT",
    message: expect.stringMatching(message),
  });
});
