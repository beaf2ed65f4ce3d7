import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { agent, graph, loop, pass } from "loopwright";
import { toMermaid } from "loopwright/graph";
import { scriptedModel } from "loopwright/testing";
import ts from "typescript";
import { expect, test } from "vitest";
import { desk, inRepo } from "../support/command.js";
import { payments, scratch } from "../support/rig.js";

const ORDER = inRepo("examples/order-flow.ts");
const ESSAY = `
import { graph } from "loopwright";
export default graph({
  name: "essay",
  nodes: {
    write: { task: ({ take }) => ({ words: take * 10 }), input: ({ input, visits }) => ({ topic: input.topic, take: visits.write }) },
    aside: () => "unrelated",
    publish: () => "published",
  },
  start: ["write", "aside"],
  edges: [
    { from: "write", to: "publish", when: ({ get }) => get("write").words > 99, label: "long enough" },
    { from: "write", to: "write", otherwise: true, max: 1 },
  ],
});`;

test("show says why a run went to a person, and what each node was given", async () => {
  const { run, write } = desk();
  await run("run", write("essay.mjs", ESSAY), write("in.json", '{"id":"e","topic":"tea"}'));
  const why = [
    "  write · done",
    '    write = {"words":10}',
    "    not publish (long enough)",
    "    → write (otherwise)",
    "  write 2 · done",
    '    write = {"words":20}',
    "    not publish (long enough)",
    "    → write (otherwise), at its bound of 1",
    "  write 2 again to write · max_rounds",
  ].join("\n");
  const [whole, chinese, json, input, diff, changes, unknown] = await Promise.all(
    [
      [],
      ["--why", "--lang", "zh"],
      ["--why", "--json"],
      ["--input", "write 2", "--json"],
      ["--diff", "write", "write 2"],
      ["--changes", "--json"],
      ["--input", "wirte"],
    ].map((flags) => run("show", "e", ...flags)),
  );
  expect(whole.stdout).toContain(why);
  expect(whole.stdout).toMatch(/after write: \d+ ms · not publish \(long enough\) · → write \(otherwise\)/);
  expect(chinese.stdout).toMatch(/转人工的原因[\s\S]*未走 publish/);
  expect(json.lines[0].way.map(({ step }) => step)).toEqual(["write", "write 2"]);
  expect(input.lines).toEqual([{ step: "write 2", input: { topic: "tea", take: 2 } }]);
  expect(diff.stdout).toBe("  ~ /take: 1 → 2\n");
  expect(changes.lines.at(-1)).toMatchObject({ name: "write", diff: [{ path: "/words", before: 10, after: 20 }] });
  expect([unknown.code, unknown.stderr]).toEqual([2, expect.stringContaining('"write 2"')]);
});

test("cancel undoes nothing and says what does; rollback undoes, and retry is then refused", async () => {
  const { run, write } = desk();
  const order = (id, address, cents) => JSON.stringify({ id, address, lines: [{ sku: "s", cents }] });
  const first = await run(
    "run",
    ORDER,
    write("in.jsonl", `${order("big", "here", 200_000)}\n${order("lost", "", 5)}\n`),
  );
  expect([first.code, first.stderr]).toEqual([
    1,
    "order/lost failed: The carrier needs an address. Undone: charge, reserve.\n",
  ]);
  expect((await run("retry", "lost")).stderr).toContain("was undone");
  expect((await run("cancel", "big")).stdout).toContain("rollback order/big");
  expect((await run("rollback", "big", "--dry-run")).stdout).toContain("Dry run");
  expect((await run("rollback", "big", "--by", "ann")).stdout).toContain("go on with");
  expect((await run("run", ORDER, "--json")).lines).toMatchObject([
    { item: "big", status: "cancelled", reason: "rolled_back", undone: ["reserve"] },
  ]);
  expect(await run("rollback", "big")).toMatchObject({ code: 1, stderr: expect.stringContaining("undone already") });
});

test("graph prints Mermaid", async () => {
  const { stdout } = await desk().run("graph", ORDER);
  expect(stdout.split("\n")).toEqual(
    expect.arrayContaining(["flowchart TD", '  n4[/"charge<br/>join all"/]', '  n1 -->|"over 1,000"| n2']),
  );
});

test("in a diagram, names and conditions stay text, and loops, agents and nested graphs have their shapes", () => {
  const inner = graph({ name: "inner", nodes: { end: () => 0 } });
  const edges = [{ from: "退款", to: "inner", on: "failed", label: 'a "b" | <i>\n%% `c`' }];
  expect(
    toMermaid(graph({ name: "g", nodes: { 退款: () => 0, inner }, edges }))
      .split("\n")
      .slice(2),
  ).toEqual([
    '  n1["退款"]',
    '  subgraph n2 ["inner"]',
    '    n2_0((" "))',
    '    n2_1["end"]',
    "    n2_0 --> n2_1",
    "  end",
    "  n0 --> n1",
    '  n1 -.->|"failed, a #34;b#34; #124; #60;i#62; #37;#37; #96;c#96;"| n2',
  ]);
  const model = scriptedModel([]);
  expect(toMermaid(agent({ name: "a", model, tools: [payments().pay] }))).toContain('n1 -->|"may call"| n2');
  expect(toMermaid(loop({ name: "l", maker: agent({ name: "a", model }), checkers: [() => pass()] }))).toContain(
    'n2 -->|"revise, 3 rounds"| n1',
  );
});

test("a misspelt node, and a wrong input or output, do not compile", () => {
  const file = join(scratch(), "typed.mts");
  const lines = [
    `import { graph, task } from ${JSON.stringify(inRepo("dist/index.js"))};`,
    'const count = task({ name: "count", run: (text: string) => text.length });',
    'const flow = graph({ name: "g", nodes: { count, twice: { task: (n: number) => [n, n], input: ({ get }) => get("count") } },',
    '  edges: [{ from: "count", to: "twice", when: ({ outputs }) => outputs.count === 1 }], result: ({ get }) => get("twice") });',
    'task({ name: "t", run: async (_, ctx): Promise<number[]> => ctx.call("g", flow, "x") });',
    'task({ name: "t", run: async (_, ctx): Promise<string> => ctx.call("g", flow, "x") }); // wrong',
    'graph({ name: "g", nodes: { count }, edges: [{ from: "count", to: "cuont" }] }); // wrong',
    'graph({ name: "g", nodes: { count }, edges: [{ from: ["cuont"], to: "count" }] }); // wrong',
    'graph({ name: "g", nodes: { count }, edges: [{ from: "count", to: "count", max: 1, exhausted: "cuont" }] }); // wrong',
    'graph({ name: "g", nodes: { count }, start: "cuont" }); // wrong',
    'graph({ name: "g", nodes: { count }, result: ({ outputs }) => outputs.cuont }); // wrong',
    'graph({ name: "g", nodes: { count }, result: ({ get }) => get("count").length }); // wrong',
    'graph({ name: "g", nodes: { count, next: { task: count, input: ({ get }) => get("cuont") } } }); // wrong',
    'graph({ name: "g", nodes: { count, next: { task: count, input: ({ get }) => get("count") } } }); // wrong',
    'graph({ name: "g", nodes: { count }, invariants: { a: ({ outputs }) => outputs.cuont === 1 } }); // wrong',
  ];
  writeFileSync(file, lines.join("\n"));
  const options = { strict: true, noEmit: true, skipLibCheck: true, module: ts.ModuleKind.NodeNext, types: [] };
  const errors = ts.getPreEmitDiagnostics(ts.createProgram([file], options));
  const found = errors.map(({ file, start }) => lines[file.getLineAndCharacterOfPosition(start).line]);
  expect([...new Set(found)]).toEqual(lines.filter((line) => line.endsWith("// wrong")));
});
