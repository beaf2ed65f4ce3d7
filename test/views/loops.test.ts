import fc from "fast-check";
import { recipe, ToolFailure, task, tool } from "loopwright";
import { writeRedline } from "loopwright/documents";
import { expect, test } from "vitest";
import { z } from "zod";
import listings from "../../examples/listings.js";
import { redlineOfTexts } from "../../src/sources/views/redline.js";
import { served } from "../support/service.js";
import { load, problems } from "../yaml/support.js";
import { marked, pages } from "./pages.js";

const echo = task({ name: "echo", run: (input) => input });
const asking = (question) =>
  task({ name: "asking", run: (_, ctx) => ctx.ask("ask", { summary: "Well?", ...question }) });

/** Serves a loop, and uploads one item, whose id is `a`. */
async function given(loop, item = {}) {
  const { approver, logged, runtime } = await served([loop]);
  const see = pages(approver);
  await see.upload(loop.name, "a.json", JSON.stringify({ id: "a", ...item }));
  return { see, logged, runtime, id: `${loop.name}/a` };
}

test("the example's approver sees fields, a redline and a table, and its output can be downloaded", async () => {
  const item = { text: "Our best-ever mug.\nHolds 300 ml.", price_minor: 1250, stock: [{ size: "S", count: 0 }] };
  const { see, id } = await given(listings, item);
  const asked = await see.request(id, "zh");
  expect([asked.titles, asked.files]).toEqual([["Listing", "Wording", "Stock"], []]);
  expect([asked.panels.Listing, asked.panels.Stock.rows]).toEqual([{ 价格: "US$12.50" }, [["small", "0"]]]);
  expect(marked(asked.panels.Wording)).toEqual(["Our [-best-ever -]mug.", "Holds 300 ml."]);
  expect(asked.hints).toMatchObject({ price_minor: { label: "价格", format: "money" }, text: { label: "Text" } });
  await see.decide(asked, "approve", { set: { text: "Our mug.\nHolds 350 ml." } });
  const done = await see.run(id, "done");
  expect([done.cells, marked(done.panels.Wording)[1]]).toEqual([["US$12.50"], "Holds [-300-]{+350+} ml."]);
  expect((await see.download(id, "listing.txt")).body).toBe("Our mug.\nHolds 350 ml.");
});

test("a loop with no views shows the request's data and its input readably, and words its form by the schema", async () => {
  const data = { order: { dueDate: "soon", rush: true }, lines: [{ sku: "<b>", unit_price: 3 }], log: "x".repeat(400) };
  const size = z.enum(["s", "l"]).meta({ title: "Box", description: "Which box?", words: { zh: { s: "小" } } });
  const { see, id } = await given(asking({ data, schema: z.object({ parcel: z.object({ size }) }) }));
  const { panels, titles, hints } = await see.request(id, "zh");
  expect(titles).toEqual(["详情", "详情 › Lines", "详情 › Log", "输入"]);
  expect(panels).toMatchObject({
    详情: { "Order › Due date": "soon", "Order › Rush": "是" },
    "详情 › Lines": { columns: ["Sku", "Unit price"], rows: [["<b>", "3"]] },
  });
  expect(hints).toEqual({
    parcel: { label: "Parcel" },
    "parcel.size": { label: "Box", description: "Which box?", words: { s: "小" } },
  });
});

test("an effect in doubt shows what was sent and explains both answers, in either language", async () => {
  const wire = tool({
    name: "wire",
    effect: "unrepeatable",
    run() {
      throw new ToolFailure("The line went dead.", { uncertain: true });
    },
  });
  const { see, id } = await given(task({ name: "paying", run: (_, ctx) => ctx.call("wire", wire, { amount: 5 }) }));
  const [en, zh] = [await see.request(id), await see.request(id, "zh")];
  expect([en.reason, en.panels["The call"].Tool, en.panels["What was sent"]]).toEqual([
    "in_doubt",
    "wire",
    { Amount: "5" },
  ]);
  expect([en.hints.happened.words.false, zh.hints.happened.words.true]).toEqual([
    "No: do it again",
    "已执行：视为完成",
  ]);
});

test.each([
  [{ format: "money", currency: "result.code" }, -123_456, "-€1,234.56"],
  [{ format: "money" }, "n/a", "n/a"],
  [{ format: "amount", currency: "CNY" }, 12.5, "¥12.50"],
  [{ format: "amount" }, 0.125, "0.125"],
  [{ format: "date" }, "2026-06-01T23:30:00+08:00", "1 Jun 2026 23:30 UTC+08:00"],
  [{ format: "date" }, 86_400_000, "2 Jan 1970 00:00 UTC"],
  [{ format: "date" }, "2026-02-30", "2026-02-30"],
  [{ format: "date" }, 9e15, "9000000000000000"],
  [{ words: { a: "A" } }, ["a", "constructor"], "A, constructor"],
])("with %j, %j is written as %s", async (style, value, text) => {
  const loop = recipe({ task: echo, views: { result: [{ label: "V", field: "value", ...style }] } });
  const { see, id } = await given(loop, { value, code: "EUR" });
  expect((await see.run(id, "done")).cells).toEqual([text]);
});

test.each([
  [{ panel: [] }, "views.panel is not known. Use: result, panels"],
  [
    { panels: [{ title: "A", text: "reslt.a" }] },
    "views.panels.0.text must be a path that begins with input or result or data",
  ],
  [{ panels: [{ title: "A", feilds: [] }] }, "views.panels.0 must have exactly one of fields, text, table, redline"],
  [{ panels: [{ title: { en: "A" }, text: "data" }] }, "views.panels.0.title must be text, or { zh, en }"],
  [{ panels: [{ title: "A", text: "data", only: { page: "run", tool: ["a"] } }] }, "fits no page"],
  [{ result: [{ label: "A", field: "a", format: "mony" }] }, 'one of text, money, amount, date. It is "mony"'],
  [{ files: [{ name: "../a", text: "result" }] }, "views.files.0.name must be a file's name"],
])("the views %j are refused when the recipe is defined", (views, message) => {
  expect(() => recipe({ task: echo, views } as never)).toThrow(message);
});

test("a hook that throws, or a file that cannot be read, is logged and keeps nobody from answering", async () => {
  const views = { panels: [{ title: "Draft", redline: { output: ".docx" } }] };
  const broken = [
    { name: "a.docx", content: () => "PK\x03\x04" },
    { name: "b", path: "package.json" },
    { name: "../c" },
  ];
  for (const outputs of [() => Promise.reject(new Error("no")), () => broken]) {
    const { see, id, logged } = await given(recipe({ task: asking({ data: { n: 1 } }), views, outputs } as never));
    const asked = await see.request(id);
    expect([asked.panels.Details, asked.panels.Input]).toEqual([{ N: "1" }, { Id: "a" }]);
    expect(logged.some(({ message }) => message === "view failed")).toBe(true);
    expect([(await see.download(id, "b")).status, (await see.decide(asked, "answer")).status]).toEqual([404, 200]);
    expect((await see.run(id, "done")).files).toContain("result.json");
  }
});

test("a path in a run's data is never read from the disk", async () => {
  const outputs = ({ run }) => [{ name: "a", hash: run.result.path }];
  const views = { files: [{ name: "b", text: "result.path" }] };
  const { see, id } = await given(recipe({ task: echo, outputs, views }), { path: "package.json" });
  expect((await see.run(id, "done")).files).toEqual(["b", "result.json"]);
  expect((await see.download(id, "b")).body).toBe("package.json");
});

test("a page stays small however much a run holds, and counts what it leaves out", async () => {
  const wide = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`k${index}`, index]));
  const { see, id } = await given(echo, { rows: Array(5000).fill({ a: 1 }), text: "😀".repeat(400_000), wide });
  const { panels } = await see.run(id, "done");
  expect([panels["Result › Rows"].more, panels.Result["Fields left out"]]).toEqual([4800, "4901"]);
  expect([panels["Result › Text"].text.isWellFormed(), JSON.stringify(panels).length < 250_000]).toEqual([true, true]);
});

test("the redline of a long Word output keeps every changed paragraph, between its neighbours", async () => {
  const lines = Array.from({ length: 1000 }, (_, index) => `Clause ${index} is due in 30 days.`);
  const changes = [10, 998].map((block) => ({ block, start: 0, end: 6, text: "Term" }));
  const file = { name: "a.md", bytes: Buffer.from(lines.join("\n\n")) };
  const outputs = () => [
    { name: "a.docx", content: () => writeRedline(file, changes, { author: "A", date: new Date(0) }) },
  ];
  const views = { panels: [{ title: "Draft", redline: { output: "a.docx" } }] };
  const { see, id } = await given(recipe({ task: echo, outputs, views }));
  const { Draft } = (await see.run(id, "done")).panels;
  const around = (at) => [lines[at - 1], lines[at].replace("Clause", "[-Clause-]{+Term+}"), lines[at + 1]];
  expect([marked(Draft), Draft.more]).toEqual([[lines[0], "⋯", ...around(10), "⋯", ...around(998)], 993]);
});

test("a redline of any two texts gives the one with its changes rejected, and the other with them accepted", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b ", "12", ".", "合", "同", "😀", "\n", " "), maxLength: 60 });
  const linesOf = (all) => all.filter((line) => line.trim() !== "");
  const gives = (before, after) => {
    const { paragraphs = [] } = (redlineOfTexts(before, after) ?? {}) as { paragraphs? };
    const without = (dropped) =>
      linesOf(paragraphs.map((parts) => parts.map((part) => (part.change === dropped ? "" : part.text)).join("")));
    expect([without("inserted"), without("deleted")]).toEqual([
      linesOf(before.split("\n")),
      linesOf(after.split("\n")),
    ]);
  };
  fc.assert(fc.property(text, text, gives), { seed: 7, numRuns: 500 });
});

test("a YAML loop declares the same views", async () => {
  const loop = await load(`
    nodes:
      ask: { question: How much?, answer: { total: number, rush: boolean } }
    views:
      result: { field: total, label: Total, format: amount, currency: EUR }
      panels:
        - { title: { en: Note, zh: 备注 }, text: input.note, only: { page: request } }
      answers:
        rush: { label: Rush?, words: { true: today, false: later } }
      files: { name: note.txt, text: input.note }
  `);
  const { see, id } = await given(loop, { note: "Fragile" });
  const asked = await see.request(id, "zh");
  expect([asked.panels.备注.text, asked.hints.rush.words.true]).toEqual(["Fragile", "today"]);
  await see.decide(asked, "answer", { value: { total: 9.5, rush: true } });
  const done = await see.run(id, "done");
  expect([done.cells, done.titles, done.files]).toEqual([["€9.50"], ["Result", "Input"], ["note.txt", "result.json"]]);
});

test("a slip in a YAML loop's views is named with its line", async () => {
  const file = (panel) => `nodes:\n  a: { value: 1 }\nviews:\n  panels:\n    - title: A\n      ${panel}\n`;
  expect(await problems(file("feilds: { label: A, field: input.a }"))).toEqual([
    expect.stringMatching(/^6:7: .*Did you mean "fields"/),
  ]);
  expect(await problems(file("fields: [{ label: A, field: total }]"))).toEqual([
    expect.stringMatching(/^6:28: "field" must be a path that begins with input/),
  ]);
  expect(await problems(file("text: output.a"), { lang: "zh" })).toEqual([
    expect.stringMatching(/^6:7: “text”应当是以 input/),
  ]);
});

test("a redline of a long text that was all rewritten is bounded, and counts the paragraphs that it leaves out", () => {
  const text = (word) => Array.from({ length: 2000 }, (_, line) => `${line} ${`${word} `.repeat(200)}`).join("\n");
  const body = redlineOfTexts(text("old"), text("new")) as { paragraphs; more };
  expect([body.paragraphs.length - 1 + body.more, JSON.stringify(body).length < 1_200_000]).toEqual([2000, true]);
});
