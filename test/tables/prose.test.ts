import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { readTables } from "loopwright/tables";
import { expect, test } from "vitest";

const rowsOf = async (text) => (await readTables(Buffer.from(text)))[0].rows;
const cellsOf = async (text) => (await rowsOf(text)).map(({ cells }) => cells);

test("a quoted letter of many lines and commas is one cell", async () => {
  const words = fc.constantFrom(
    "Hello,",
    "a lamp,",
    "¥1,000 or so\n",
    "where is it?",
    "\n",
    "\n\n",
    '"now"',
    "你好，",
    "Thanks",
  );
  const letter = fc.array(words, { minLength: 1, maxLength: 30 }).map((parts) => `Hi ${parts.join(" ")}`);
  await fc.assert(
    fc.asyncProperty(fc.array(letter, { minLength: 1, maxLength: 5 }), async (letters) => {
      const rows = [["id", "customer", "subject", "text"], ...letters.map((text, n) => [`T${n}`, "A", "Lamp", text])];
      expect(await cellsOf(stringify(rows))).toEqual(rows);
    }),
    { seed: 6, numRuns: 300 },
  );
});

test("full-width commas in a cell part nothing, and in a header they do", async () => {
  expect(await cellsOf("工单号,内容\nT1,你好，我想问一下，怎么开发票，谢谢\n")).toEqual([
    ["工单号", "内容"],
    ["T1", "你好，我想问一下，怎么开发票，谢谢"],
  ]);
  expect((await cellsOf("工单号，内容\nT1，你好\n"))[1]).toEqual(["T1", "你好"]);
});

test("rows between two stray quotes are still not taken for one cell", async () => {
  const rows = await rowsOf('id,product,amount\n1,"Lamp,10\n2,Kettle,20\n3,Screen 27",30\n');
  expect(rows.map(({ cells, problem }) => problem ?? cells[0])).toEqual([
    "id",
    expect.stringMatching(/quote/),
    "2",
    "3",
  ]);
});

test("two stray quotes hide no row of an export, however it is spaced, and whether or not its rows are even", async () => {
  const row = fc.record({
    amount: fc.constantFrom("10", " 10", "1,299"),
    reason: fc.constantFrom("no", "big, heavy"),
    width: fc.constantFrom(6, 7, 8, 8),
  });
  const place = fc.constantFrom(2, 5);
  const parts = [fc.array(row, { minLength: 2, maxLength: 7 }), place, place, fc.nat(), fc.nat()];
  await fc.assert(
    fc.asyncProperty(...parts, fc.constantFrom(",", ", ", ";"), async (given, opens, closes, from, span, parting) => {
      const rows = given.map(({ amount, reason, width }, n) =>
        [`R${n + 8}`, `O${n}`, "Lamp", amount, "paid", reason, "", ""].slice(0, width),
      );
      const first = from % (rows.length - 1);
      rows[first][opens] = `"${rows[first][opens]}`;
      rows[first + 1 + (span % (rows.length - first - 1))][closes] += '"';
      const header = "id,order,product,amount,status,reason,x,y".replaceAll(",", parting.trim());
      const read = await cellsOf(`${[header, ...rows.map((cells) => cells.join(parting))].join("\n")}\n`);
      expect(read.map(([id]) => id)).toEqual(["id", ...rows.map(([id]) => id)]);
    }),
    { seed: 6, numRuns: 500 },
  );
});

test("nor do they when no id comes first", async () => {
  for (const parting of [",", ", "]) {
    const rows = ['Ann,R1,"Lamp,10,paid,no', "Bob,R2,Fan,10,paid", 'Cy,R3,Screen 27",10,paid,no'];
    const text = `name,id,product,amount,status,reason\n${rows.join("\n").replaceAll(",", parting)}\n`;
    expect((await cellsOf(text)).map(([name]) => name)).toEqual(["name", "Ann", "Bob", "Cy"]);
  }
});

test("an address or a list on two lines stays in its cell", async () => {
  const header = ["id", "name", "text", "order", "status", "email"];
  for (const text of ["Send it to\n12, Main Street, Town", "Hi, I bought a lamp, a kettle,\nand a fan, thanks"]) {
    const rows = [header, ["10432", "Ann", text, "O-1", "open", "a@example.com"]];
    expect(await cellsOf(stringify(rows))).toEqual(rows);
  }
});
