import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk } from "../support/command.js";

const LOOP = `
name: claims
input: { 金额: number, order_no: string, urgent: boolean, password?: string }
maker: { value: "{{ [input['金额'] * 2, input.order_no, input.urgent] }}" }
checkers: [{ check: "true", fix: none }]
`;

test("a table's rows and a JSON list are items, typed by the input's shape, and a bad row is named", async () => {
  const { run, write, cwd } = desk();
  const table =
    'June claims\nID,金额,Order No,urgent,password\n007,"1,200.5",0012,是,hunter2hunter2\n008,much,1,no,\n009,1,2,no,,extra\n';
  const list = '[{"id":"a","金额":1,"order_no":"x","urgent":false}]';
  const { lines, stderr, code } = await run(
    "run",
    write("loop.yaml", LOOP),
    write("in.csv", table),
    write("in.json", list),
    "--json",
  );
  expect(
    lines.map(({ item, result }) => [item, result]),
    stderr,
  ).toEqual([
    ["007", [2401, "0012", true]],
    ["a", [2, "x", false]],
  ]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(/row 4.*金额[\s\S]*row 5.*no column/)]);
  expect(readFileSync(join(cwd, ".loopwright/journal.db"), "latin1")).not.toContain("hunter2");
  expect((await run("run", "loop.yaml", write("other.csv", "a,b\n1,2\n"))).stderr).toContain(
    "No row of it names the input's fields",
  );
});
