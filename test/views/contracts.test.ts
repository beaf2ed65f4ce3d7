import { readFileSync, rmSync } from "node:fs";
import { readDocument } from "loopwright/documents";
import contracts from "loopwright/recipes/contracts";
import { expect, test } from "vitest";
import { served } from "../support/service.js";
import { marked, pages } from "./pages.js";

const sample = (name) => readFileSync(`samples/contracts/${name}`);
const DRAFT = sample("design-services.docx");

test("an uploaded contract shows its redline and questions, and its files outlive the output folder and a restart", async () => {
  const first = await served([contracts]);
  const see = pages(first.approver);
  const [{ id }] = (await see.upload("contracts", "design.docx", DRAFT)).runs;
  const asked = await see.request(id);
  expect(asked.titles).toEqual(["Contract", "Questions", "Redline", "Open findings"]);
  expect(asked.summary).not.toMatch(/--|\.csv/);
  const [{ id: field, question }] = asked.data.questions;
  expect([asked.hints[field], asked.panels.Questions.rows]).toEqual([{ label: question }, [[question, "needed"]]]);
  expect(marked(asked.panels.Redline).join("\n")).toMatch(/\{\+/);
  expect(asked.outputs.slice(0, 2)).toEqual([
    { name: "design.redline-to-send.docx", label: "Redline to send (no comments)" },
    { name: "design.redline-internal.docx", label: expect.stringContaining("do not send") },
  ]);
  expect((await see.upload("contracts", "design.docx", DRAFT)).runs).toEqual([{ id, as: "known" }]);

  await see.decide(asked, "answer", { value: { [field]: "26,000" } });
  await see.run(id, "done");
  await first.service.close();
  rmSync(first.out, { recursive: true });
  const later = pages((await served([contracts], { store: first.store })).approver);
  const done = await later.run(id, "done");
  expect(marked(done.panels.Redline).join("\n")).toMatch(/\{\+[^}]*26,000/);
  const endings = [".redline-to-send.docx", ".redline-internal.docx", ".clean.docx", ".report.md", ".docx"];
  expect(done.files).toEqual([...endings.map((ending) => `design${ending}`), "result.json"]);
  const [send, internal, , , original] = await Promise.all(done.files.map((name) => later.download(id, name)));
  const hasComments = async ({ bytes }) =>
    /comments/.test((await readDocument({ name: "a.docx", bytes })).warnings.join());
  expect([await hasComments(send), await hasComments(internal), original.bytes.equals(DRAFT)]).toEqual([
    false,
    true,
    true,
  ]);
  expect((await later.upload("contracts", "design.docx", DRAFT)).runs).toEqual([{ id, as: "known" }]);
});

test("two drafts uploaded under one name each keep their own files, and a waiver is shown with who gave it", async () => {
  const see = pages((await served([contracts], { lang: "zh" })).approver);
  const text = sample("软件开发合同.md").toString();
  const ids = [];
  for (const draft of [text, `${text}\n\n附件：验收标准。\n`]) {
    const [{ id }] = (await see.upload("contracts", "合同.md", draft)).runs;
    const { panels } = await see.run(id, "done", "zh");
    expect(marked(panels.修订稿).join("")).toMatch(/\[-.+-\]\{\+/);
    expect((await see.download(id, "合同.md")).bytes.toString()).toBe(draft);
    ids.push(id);
  }
  expect(new Set(ids).size).toBe(2);

  const [{ id }] = (await see.upload("contracts", "design.docx", DRAFT)).runs;
  const asked = await see.request(id, "zh");
  const [finding] = Object.keys(asked.schema.properties.waive.properties);
  expect(asked.hints[`waive.${finding}`].label).toBe(asked.panels.未解决的审查意见.rows[0][1]);
  await see.decide(asked, "answer", { value: { waive: { [finding]: "另行约定" } } });
  expect((await see.run(id, "done", "zh")).panels.已豁免.rows[0].slice(-2)).toEqual(["另行约定", "the approver"]);
});
