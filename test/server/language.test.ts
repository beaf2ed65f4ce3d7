import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { loop, revise } from "loopwright";
import contracts from "loopwright/recipes/contracts";
import refunds from "loopwright/recipes/refunds";
import { poll } from "loopwright/sources";
import { expect, test } from "vitest";
import { REFUSAL_WORDS } from "../../dist/server/refusal-words.js";
import { READERS_WORDS } from "../../dist/sources/readers-words.js";
import { translate } from "../../dist/sources/translate.js";
import { inRepo, until } from "../support/command.js";
import { served } from "../support/service.js";

const ZH = { "accept-language": "zh-CN" };
const CHINESE = /\p{Script=Han}/u;

test("an English server tells a Chinese reader of its loops, bad rows, dead letters and refusals in Chinese", async () => {
  const sources = [poll({ name: "shop", fetch: () => ({ items: [{ a: 1, b: 2 }] }) })];
  const { approver, viewer } = await served([{ loop: refunds, sources }]);
  const csv = "退款编号,订单号,商品,金额,订单状态,签收日期\nR1,A1,鞋,5,已签收,昨天\nR2,A2,鞋,5,待发货,\n";
  const upload = (who, headers, text = csv) => who.post("/api/loops/refunds/files?name=a.csv", text, headers);
  expect((await upload(approver, ZH)).body.problems).toMatchObject([
    { row: 2, message: "签收日期“昨天”不是日期。请写成 2026-06-16 的形式。退款 R1 未受理。" },
  ]);
  expect((await upload(approver, {})).body.problems[0].message).toContain("is not a date");
  expect((await upload(approver, ZH, " ")).body.error.message).toBe("a.csv: 文件是空的。");
  expect((await viewer.get("/api/runs/none", ZH)).body.error.message).toBe("没有 none 这个运行。");
  const letters = async () => (await viewer.get("/api/dead-letters", ZH)).body.deadLetters;
  const described = async () => (await viewer.get("/api/loops", ZH)).body.loops[0];
  await until(async () => (await letters()).length > 0 && (await described()).report);
  expect((await letters())[0].message).toMatch(/^缺少这些列/);
  const { description, report } = await described();
  for (const text of [description, report.totals[0].label, ...report.notes]) expect(text).toMatch(CHINESE);
});

test("a contract's question is whole, has no id in it, and is in each reader's language", async () => {
  const { admin } = await served([contracts]);
  const draft = readFileSync(inRepo("samples/contracts/design-services.docx"));
  const { runs } = (await admin.post("/api/loops/contracts/files?name=a.docx", draft)).body;
  const [{ id, summary }] = (await admin.when(runs[0].id, "escalated")).requests;
  expect(summary).toMatch(/^a\.docx: 1 question needs an answer\. The price .* What is the right figure\?$/);
  const { body } = await admin.get(`/api/requests/${id}`, ZH);
  const tables = body.panels.filter(({ kind }) => kind === "table").flatMap(({ rows }) => rows.flat());
  const said = [body.summary, ...Object.values(body.hints).flatMap(Object.values), ...tables].join("\n");
  expect(said).toContain("正确的数额是多少？");
  expect(said).not.toMatch(/is given both|amount_/);
});

test("rounds that run out are told of in both languages", async () => {
  const fussy = loop({ name: "fussy", rounds: 1, maker: () => 1, checkers: [() => revise("再短一些。")] });
  const { admin } = await served([fussy]);
  await admin.post("/api/runs", { task: "fussy", input: { id: "a" } });
  expect((await admin.when("fussy/a", "escalated")).requests[0].summary).toContain("did not pass");
  const [{ id, summary }] = (await admin.get("/api/requests", ZH)).body.requests;
  expect(summary).toMatch(/^fussy 经过 1 轮仍未通过.*再短一些/s);
  await admin.post("/api/runs/fussy/a/cancel");
  const { why, panels } = (await admin.get(`/api/requests/${id}`, ZH)).body;
  expect([why, panels[1].columns]).toEqual(["运行已取消", ["序号", "修改建议"]]);
});

test("text that is not known stays as it is, and so does what a known sentence quotes", () => {
  const own = { 'It says "{text}" here.': "这里写着“{text}”。" };
  const text = fc.string({ unit: fc.constantFrom(..."$&{}\\.: a文\n<"), maxLength: 60 });
  const holds = (each) =>
    translate(each, "zh", own) === each && translate(`It says "${each}" here.`, "zh", own) === `这里写着“${each}”。`;
  fc.assert(fc.property(text, holds), { seed: 7 });
});

test("every sentence that has a translation is still in the source", async () => {
  const files = readdirSync(inRepo("dist"), { recursive: true }).filter((name) => /^(?!console).*\.js$/.test(name));
  const isCatalogue = (name) => /(translations|readers-words|refusal-words)\.js$/.test(name);
  const source = files
    .filter((name) => !isCatalogue(name))
    .map((name) => readFileSync(inRepo(`dist/${name}`), "utf8"))
    .join();
  const recipes = await Promise.all(
    files.filter((name) => name.endsWith("translations.js")).map((name) => import(inRepo(`dist/${name}`))),
  );
  const english = [READERS_WORDS, REFUSAL_WORDS, ...recipes.flatMap(Object.values)].flatMap(Object.keys);
  const pieces = english.flatMap((each) => each.split(/\{\w+\}|(?<=[.:]) /)).map((piece) => piece.trim());
  // These are put together from parts.
  const composed = [
    "It unpacks to",
    ...["Page headers and footers", "Comments", "Text boxes"].map((part) => `${part} were not read.`),
    "Some characters were lost before the file was saved, and show as \uFFFD.",
    'was withdrawn because the signal "',
    '" arrived.',
    "It is not valid JSON:",
    "It is not valid JSON on line",
    "already exists with other input.",
  ];
  const isGone = (piece) => !source.includes(piece.replace(/^The (answer|edit) /, "")) && !composed.includes(piece);
  expect(pieces.filter(isGone)).toEqual([]);
});
