import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { policyWith, readExport } from "loopwright/recipes/refunds";
import { CSV_MARK, cleanCell, readTables, toCsv } from "loopwright/tables";
import { expect, test } from "vitest";
import { parseDay } from "../../src/recipes/refunds/dates.js";
import { formatMoney, parseMoney, plainMoney } from "../../src/recipes/refunds/money.js";
import { sample } from "../support/command.js";
import { sheetXml, workbookOf } from "../support/workbook.js";

const policy = policyWith();
const text = readFileSync(sample("orders.csv"), "utf8").replaceAll("\r\n", "\n");
const [header, ...body] = parse(text);
const objects = parse(text, { columns: true });
const read = (content) => readExport(Buffer.from(content), policy);
const casesIn = async (content) => (await read(content)).items.map(({ item }) => item);
const typed = body.map((row) =>
  row.map((cell, place) => (place === 3 ? Number(cell) : /^2026-/.test(cell) ? new Date(cell) : cell)),
);
const withDates = (write) => text.replace(/2026-(\d\d)-(\d\d)/g, (_, month, day) => write(month, day));

test.each(
  Object.entries({
    "GB18030 from a back office": readFileSync(sample("orders-gb18030.csv")),
    "UTF-8 with a BOM and CRLF": `\uFEFF${text.replaceAll("\n", "\r\n")}`,
    "old Mac line breaks and no last one": text.trimEnd().replaceAll("\n", "\r"),
    "Excel's Unicode text": Buffer.from(`\uFEFF${stringify([header, ...body], { delimiter: "\t" })}`, "utf16le"),
    "UTF-16 big-endian with no BOM": Buffer.from(text, "utf16le").swap16(),
    "semicolons and decimal commas": stringify([header, ...body.map((row) => row.with(3, row[3].replace(".", ",")))], {
      delimiter: ";",
    }),
    "a sep= line": `sep=|\n${stringify([header, ...body], { delimiter: "|" })}`,
    "a tab before every cell": stringify([header, ...body.map((row) => row.map((cell) => `\t${cell}`))]),
    "apostrophes before ids": stringify([header, ...body.map((row) => row.with(1, `'${row[1]}`))]),
    "empty cells left off the ends": text.replace(/,+$/gm, ""),
    "a group row above the header": `订单信息,,,,物流信息,,,,,,,,,\n${text}`,
    "a translated header under it": text.replace("\n", "\n退款单号,订单号,商品,订单金额,订单状态,买家,,,,,,,,\n"),
    "two exports joined, and a footer": `${text}${text}总计,,,1,,,,,,,,,,\n导出人：小王\n`,
    "a row of units": text.replace("\n", "\n,,,元,,,,,,,,,,\n"),
    "names in another case": text.replace(/^.*/, (line) => line.toUpperCase().replaceAll("_", " ")),
    "Chinese dates": withDates((month, day) => `2026年${+month}月${+day}日`),
    "day-first dates that the file settles": withDates((month, day) => `${day}/${month}/2026`),
    "month-first dates that the file settles": withDates((month, day) => `${+month}/${+day}/2026 2:03 PM`),
    "xlsx with typed cells behind a cover sheet": workbookOf({
      说明: [["导出说明"]],
      明细: [["退款明细"], [], header, ...typed],
    }),
    "JSON with bare numbers": JSON.stringify(objects, null, 1)
      .replace(/"(\d+(\.\d+)?)"/g, "$1")
      .replaceAll('""', "null"),
    "JSON in an envelope": JSON.stringify({ code: 0, data: { list: objects } }),
    "JSON Lines": objects.map((row) => JSON.stringify(row)).join("\r\n"),
  }),
)("%s gives the same cases", async (_, content) => {
  const { items, problems } = await read(content);
  expect(problems).toEqual([]);
  expect(items.map(({ item }) => item)).toEqual(await casesIn(text));
});

test.each([
  ["a rounded id", text.replace("35153131473293579", "3.52E+16"), 7, /order_id into 3\.52E\+16/],
  [
    "an id too long for a spreadsheet",
    workbookOf({ s: [header, ...typed.with(5, typed[5].with(1, 3.5153131473293576e16))] }),
    7,
    /digits are lost/,
  ],
  ["a date that nothing settles", text.replace("2026-06-12", "03/04/2026"), 4, /sign_date "03\/04\/2026" could be/],
  ["a date that does not exist", text.replace("2026-06-12", "2026-02-30"), 4, /not a date/],
  ["a comma with no quotes", text.replace(",8999,", ",8,999,"), 2, /needs quotes/],
  ["a missing cell", text.replace("客户03,", ""), 4, /cell is missing/],
  ["a quote that is not closed", text.replace("MacBook", '"MacBook'), 4, /never closed/],
  ["a row with no id", text.replace("REF-003", ""), 4, /no refund_id/],
  ["a file that was cut off", text.slice(0, -30), 16, /cut off/],
  [
    "a broken line of JSON",
    objects.map((row, n) => JSON.stringify(row).slice(0, n === 2 ? 30 : undefined)).join("\n"),
    3,
    /not valid JSON/,
  ],
])("%s is named with its row, and stops no other", async (_, content, row, message) => {
  const { items, problems } = await read(content);
  expect(problems).toEqual([{ row, message: expect.stringMatching(message) }]);
  expect(items).toHaveLength(14);
});

test("a bad item holds back its whole refund", async () => {
  const lines = ["R1,O1,A,10,待发货", ",,B,20,", "R2,O2,A,10,待发货", "R2,O2,B,20,待发货,x", "R3,O3,A,10,待发货"];
  expect(await casesIn(`refund_id,order_id,product,amount,order_status\n${lines.join("\n")}\n`)).toMatchObject([
    { refund_id: "R3" },
  ]);
});

const farCorner = '<worksheet><sheetData><row r="900000"><c r="XFD900000"><v>1</v></c></row></sheetData></worksheet>';
const bomb = workbookOf({ s: [header] }, { "xl/padding.xml": randomBytes(600_000).toString("hex") });
bomb.writeUInt32LE(2 ** 29, bomb.lastIndexOf("PK\x01\x02") + 24);

test.each([
  ["nothing", "", /empty/],
  ["a missing column", text.replace("amount", "price"), /no column for amount.*price/],
  ["a column twice", text.replace("customer_level", "amount"), /Two columns/],
  ["amounts in cents", text.replace("amount", "订单金额（分）"), /not in whole CNY/],
  ["a row of units that says cents", text.replace("\n", "\n,,,分,,,,,,,,,,\n"), /not in whole CNY/],
  ["an old workbook", Buffer.from("d0cf11e0a1b11ae1", "hex"), /old \.xls/],
  ["a web page", "<html><table>", /web page/],
  ["half a workbook", workbookOf({ s: [header] }).subarray(0, 300), /damaged/],
  ["broken JSON", '[\n{"refund_id": "R1"},\n{"refund_id" "R2"}\n]', /JSON on line 3/],
  [
    "UTF-8 with a broken character",
    Buffer.concat([Buffer.from(text), Buffer.from([0xe9, 0x80, 0x0a])]),
    /broken characters, first on line 17/,
  ],
  ["too many bytes", Buffer.alloc(65 * 2 ** 20), /limit is 64 MB/],
  ["too many rows", `${header}\n${"a,b\n".repeat(251_000)}`, /250,000 rows/],
  ["a cell in a far corner", workbookOf({ s: [] }, { "xl/worksheets/sheet0.xml": farCorner }), /250,000 rows/],
  ["a workbook that unpacks to 512 MB", bomb, /limit is 400 MB/],
])("a file with %s is refused with its cause", async (_, content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("money survives being written and read, and what is unsure is not read", () => {
  const roundTrip = fc.property(fc.nat(1e12), (minor) =>
    [formatMoney(minor, "CNY"), plainMoney(minor)].every((written) => parseMoney(written, "CNY") === minor),
  );
  fc.assert(roundTrip, { seed: 1, numRuns: 1000 });
  const sure = ["￥１，８９９．００", "1899元", "CNY 1 899", "1.899,00", "1899.0000"];
  expect(sure.map((written) => parseMoney(written, "CNY"))).toEqual(Array(5).fill(189_900));
  const unsure = ["1.899", "1.000", "18,99,0", "1e3", "1.8万", "$5", "", "1.2.3", "0.005"];
  expect(unsure.map((written) => parseMoney(written, "CNY"))).toEqual(Array(9).fill(undefined));
});

test("a date is read in the shop's time zone", () => {
  const forms = [
    "20260601",
    "2026.6.1",
    "2026/6/1 14:03",
    "2026-05-31T16:00:00Z",
    "2026-06-01 00:30:00+08:00",
    "1 Jun 2026",
    "June 1, 2026",
  ];
  expect(forms.map((form) => parseDay(form, undefined, "Asia/Shanghai"))).toEqual(Array(7).fill("2026-06-01"));
});

test("any text survives a CSV file, and no cell is a formula or a number that Excel would round", async () => {
  const awkward = fc
    .string({ unit: fc.constantFrom(...'=+-@",;\t\n 09e退a'), minLength: 1 })
    .map((cell) => cell.trim())
    .filter((cell) => cell && cleanCell(cell) === cell);
  const cells = ["35153131473293579", "007", "=1+1", ...fc.sample(awkward, { seed: 3, numRuns: 500 })];
  const csv = CSV_MARK + toCsv([["n", "text"], ...cells.map((cell, n) => [n, cell])]);
  for (const { text: cell } of parse(csv, { bom: true, columns: true }))
    expect(cell).not.toMatch(/^[=+\-@]|^\d{12,}$|^0\d+$/);
  const [table] = await readTables(
    Buffer.from(CSV_MARK + toCsv([["n", "text"], ...cells.slice(0, 3).map((cell, n) => [n, cell])])),
  );
  expect(table.rows.slice(1).map((row) => cleanCell(row.cells[1]))).toEqual(cells.slice(0, 3));
  expect(parse(csv, { bom: true, columns: true }).map((row) => cleanCell(row.text))).toEqual(cells);
});

test("damaged bytes never crash the reader", async () => {
  const bytes = readFileSync(sample("orders.csv"));
  const damage = fc.asyncProperty(
    fc.array(fc.tuple(fc.nat(bytes.length - 1), fc.constantFrom(0, 9, 10, 34, 44, 61, 200)), { maxLength: 6 }),
    async (edits) => {
      const damaged = Buffer.from(bytes);
      for (const [at, byte] of edits) damaged[at] = byte;
      const result = await read(damaged).catch((error) => error);
      expect(result.code ?? Array.isArray(result.items)).toBeOneOf(["UNREADABLE_INPUT", true]);
    },
  );
  await fc.assert(damage, { seed: 4, numRuns: 300 });
});

const NAMES = "退款单号,订单号,商品名称,订单状态";

test.each([
  `${NAMES},实付金额,退款,\n,,,,,金额,状态\nR1,O1,手机,待发货,5000,50,退款成功\n`,
  `订单信息,,,,,退款信息,\n${NAMES},实付金额,金额,状态\nR1,O1,手机,待发货,5000,50,退款成功\n`,
  '[{"refund_id":"R1","order_id":"O1","product":"p","amount":5000,"order_status":"待发货","refund":{"amount":50,"status":"refunded"}}]',
])("a name made of a group and a part is read as both: %s", async (content) => {
  expect(await casesIn(content)).toMatchObject([
    { paid_minor: 500_000, requested_minor: 5000, refund_status: "refunded" },
  ]);
});

test.each([
  [`${NAMES},订单金额,本次退回金额\nR1,O1,手机,待发货,5000,50\n`, /"本次退回金额" may be the amount requested/],
  [`退款明细（金额单位：分）\n${NAMES},订单金额\nR1,O1,袜子,待发货,1990\n`, /not in whole CNY/],
])("a file that would be overpaid as it stands is refused: %s", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("cells that are merged down over a refund's items count for each", async () => {
  const rows = [
    [...NAMES.split(","), "订单金额", "退款金额"],
    ["R1", "O1", "A", "待发货", 300, 100],
    ["", "", "B", "", "", 50],
  ];
  const merged = sheetXml(rows, ["A2:A3", "B2:B3", "D2:D3", "E2:E3"]);
  expect(await casesIn(workbookOf({ s: [] }, { "xl/worksheets/sheet0.xml": merged }))).toMatchObject([
    { product: "A、B", paid_minor: 30_000, requested_minor: 15_000, doubts: [] },
  ]);
});
