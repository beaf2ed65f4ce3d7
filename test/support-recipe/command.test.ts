import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../support/command.js";
import { helpDesk, sample } from "./help-desk.js";

test("the sample runs with no flag, says what it used, and a second time writes no reply or notice again", async () => {
  const { run, lines } = helpDesk();
  const first = await run("run", "support", sample("tickets.csv"));
  expect(first.code).toBe(0);
  for (const note of [/No model was used/, /knowledge \(8 files\), found beside the tickets/, /with --orders/])
    expect(first.stdout).toMatch(note);
  expect(first.stdout).toMatch(/answered from the knowledge folder +8\n/);
  expect((await run("run", "support", sample("tickets.csv"), "--lang", "zh")).stdout).toContain("未使用模型");
  const replies = Object.fromEntries(lines("replies").map(({ ticket_id, message }) => [ticket_id, message]));
  expect([lines("replies").length, lines("notices").length, lines("report").length]).toEqual([8, 10, 18]);
  expect(replies["T-001"]).toMatch(/自动回复[\s\S]+申请发票[\s\S]+\[1\] .*开发票 \(账户\.md\)/);
  expect(replies["T-005"]).toMatch(/automatic reply[\s\S]+within 7 days[\s\S]+\[1\] .*Refund policy \(returns\.md\)/);
  expect(lines("notices-safety")).toMatchObject([{ ticket_id: "T-008", priority: "high", why: "safety" }]);
});

test("a person's answer becomes the reply, their note does not, and a rejection sends nothing", async () => {
  const { pass, run, requests, lines } = helpDesk();
  await pass({ A: "Do you have a shop in London?", B: "转人工" });
  const [urgent, plain] = await requests();
  expect([urgent, plain]).toMatchObject([
    { run: "support/B", priority: "high" },
    { run: "support/A", priority: "normal" },
  ]);
  expect(await run("answer", plain.request, "--note", "internal")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/reply/),
  });
  expect((await run("answer", plain.request, "--set", "reply= ")).code).toBe(2);
  await run("answer", plain.request, "--set", "reply==1+1, we are online only.", "--note", "internal");
  await run("reject", urgent.request);
  const { of } = await pass(undefined);
  expect(of.A).toMatchObject({
    status: "done",
    reply: "=1+1, we are online only.",
    reply_by: "person",
    reply_via: "file",
  });
  expect(of.B).toMatchObject({ status: "rejected", reply: null });
  expect(lines("replies")).toMatchObject([{ ticket_id: "A", message: "'=1+1, we are online only." }]);
  expect(lines("notices")).toHaveLength(2);
});

test("bad rows are named and the rest go on; closed tickets are counted; a known id with other text is refused", async () => {
  const { run, write, lines } = helpDesk();
  const flags = ["--knowledge", sample("knowledge")];
  write(
    "t.csv",
    "工单号,问题描述,状态\nA,满多少包邮？,待处理\nB,,\n3.52E+16,包邮吗,\nC,怎么开发票？,已关闭\nA,别的,\n",
  );
  const { code, stdout, stderr } = await run("run", "support", "t.csv", ...flags);
  expect(code).toBe(2);
  expect(stderr).toMatch(/row 3: It has no text[\s\S]+row 4: .*rounded[\s\S]+row 6: Row 2 is another ticket/);
  expect(stdout).toContain("they are closed: 1.");
  const again = await run("run", "support", write("u.csv", "id,text\nA,怎么开发票？\n"));
  expect([again.code, again.stderr, again.stdout]).toEqual([
    2,
    expect.stringMatching(/support\/A already exists/),
    expect.stringMatching(/as last time/),
  ]);
  expect(lines("replies").map(({ ticket_id }) => ticket_id)).toEqual(["A"]);
});

test("a shop's groups decide who is told, and one may claim tickets that a page would answer", async () => {
  const { pass, write } = helpDesk();
  write(
    "groups.yaml",
    "售后: 水壶、台灯\nvip:\n  always: true\n  keywords: [wholesale]\nrisk:\n  takes: legal, rest\n",
  );
  const tickets = {
    A: "水壶的容量是多少？",
    B: "Wholesale here. Is shipping free?",
    C: "水壶的事我找律师了",
    D: "Hiring?",
  };
  const { of } = await pass(tickets, "--groups", "groups.yaml");
  expect(Object.values(of).map(({ group }) => group)).toEqual(["售后", "vip", "risk", "risk"]);
});

test.each([
  [["--knowledge", "nowhere"], /knowledge folder nowhere cannot be read/],
  [["--knowledge", "empty"], /has no text/],
  [["--orders", "tickets.csv"], /export tickets.csv cannot be read. It has no column/],
  [["--policy", "shop.yaml"], /Give --orders too/],
  [["--groups", "groups.yaml"], /billing: Unrecognized key: "keyword"/],
  [["--webhook", "hooks"], /--webhook must be an http/],
])("%j is refused before any ticket is taken in", async (flags, message) => {
  const { pass, write, cwd } = helpDesk();
  mkdirSync(join(cwd, "empty"));
  write("groups.yaml", "billing:\n  keyword: [invoice]\n");
  const { code, stderr, of } = await pass({ A: "Is shipping free?" }, ...flags);
  expect([code, stderr, of]).toEqual([2, expect.stringMatching(message), {}]);
});

test("a dry run writes nothing, and a folder that cannot be written loses nothing", async () => {
  const { pass, write, cwd, lines } = helpDesk();
  const tickets = { A: "Is shipping free?", B: "Hiring?" };
  expect((await pass(tickets, "--dry-run")).stderr).toMatch(/would write: .*replies-0001/);
  expect(existsSync(join(cwd, "loopwright-out"))).toBe(false);
  write("loopwright-out", "a file");
  expect(await pass(tickets)).toMatchObject({ code: 1, stderr: expect.stringContaining("Nothing is lost") });
  rmSync(join(cwd, "loopwright-out"));
  await pass(undefined);
  expect([lines("replies").length, lines("notices").length]).toEqual([1, 1]);
  const kept = readFileSync(join(cwd, "loopwright-out/support/replies-0001.csv"));
  await pass({ C: "Can I pay cash on delivery?" }, "--store", "another");
  expect(readFileSync(join(cwd, "loopwright-out/support/replies-0001.csv"))).toEqual(kept);
  expect(lines("replies")).toHaveLength(2);
});

test("under --watch, a ticket is answered from the pages as they are when it comes", async () => {
  const { start, write, cwd, lines } = helpDesk();
  mkdirSync(join(cwd, "inbox/knowledge"), { recursive: true });
  write("inbox/knowledge/a.md", "Shipping costs 5.");
  const { child, ended } = start(["run", "support", "inbox", "--watch", "--interval", "0.2"]);
  write("inbox/1.jsonl", '{"id":"A","text":"What does shipping cost?"}\n');
  await until(() => lines("replies").length === 1);
  write("inbox/knowledge/a.md", "Shipping costs 9.");
  write("inbox/2.jsonl", '{"id":"B","text":"What does shipping cost?"}\n');
  await until(() => lines("replies").length === 2);
  child.kill("SIGINT");
  expect((await ended).code).toBe(0);
  expect(lines("replies").map(({ message }) => /costs \d/.exec(message)[0])).toEqual(["costs 5", "costs 9"]);
});
