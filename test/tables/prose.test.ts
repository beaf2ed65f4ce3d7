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
