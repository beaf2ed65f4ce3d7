import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import booking from "loopwright/recipes/booking";
import fix from "loopwright/recipes/fix";
import research from "loopwright/recipes/research";
import support from "loopwright/recipes/support";
import { expect, test } from "vitest";
import { SAMPLES, scripted } from "../research/rig.js";
import { desk } from "../support/command.js";
import { fixing } from "../support/fixing.js";
import { served } from "../support/service.js";
import { withGit } from "../support/workspaces.js";
import { pages } from "./pages.js";

/** A server on the store that a command left, with that command's output folder gone. */
async function after(cwd, loop) {
  rmSync(join(cwd, "loopwright-out"), { recursive: true, force: true });
  return pages((await served([loop], { store: join(cwd, ".loopwright") })).approver);
}

withGit("whoever approves a deployment sees the command and the patch, which comes from the store", async () => {
  const { fix: run, cwd } = fixing();
  const [{ run: id, result }] = (await run("--maker-command", "node agent.js", "--deploy", "echo deployed")).lines;
  const patch = readFileSync(result.patch, "utf8");
  const see = await after(cwd, fix);
  const { panels, titles } = await see.request(id);
  expect(titles).toEqual(["To deploy, outside the sandbox", "Job", "Patch"]);
  expect([panels[titles[0]].Command, panels.Patch.text]).toEqual(["echo deployed", patch]);
  expect((await see.download(id, "fix.patch")).body).toBe(patch);
});

test("research shows its report, and the sections that fail to whoever must decide", async () => {
  const { run, cwd } = desk();
  const ask = async (...flags) =>
    (await run("run", "research", SAMPLES, "--json", "--question", "What is the winter range?", ...flags)).lines[0];
  const digest = await ask();
  const report = readFileSync(digest.result.report, "utf8");
  const { flags } = await scripted({ write: () => ({ paragraphs: ["It is far [p1]."] }) });
  const failing = await ask(...flags, "--max-rounds", "1");
  expect(failing.reason).toBe("max_rounds");
  const see = await after(cwd, research);
  expect((await see.run(digest.run, "done")).panels.Report.text).toBe(report);
  expect((await see.download(digest.run, "report.md")).body).toBe(report);
  const asked = await see.request(failing.run, "zh");
  expect([asked.titles, asked.hints.publish.label]).toEqual([["调研", "未通过的章节"], "按现状发布？"]);
  expect(asked.panels.未通过的章节.columns).toEqual(["章节", "现有内容", "审查意见"]);
  expect(asked.summary).not.toContain("--");
});

test("a ticket shows what the customer wrote and why it needs a person, and then the reply", async () => {
  const see = pages((await served([{ loop: support, options: { knowledge: "samples/support/knowledge" } }])).approver);
  const text = "The lamp caught fire <script>";
  const [{ id }] = (await see.upload("support", "t.json", JSON.stringify({ id: "T", text }))).runs;
  const asked = await see.request(id);
  expect(asked.titles).toEqual(["Ticket", "What the customer wrote", "Handling"]);
  expect([asked.panels["What the customer wrote"].text, asked.panels.Handling.Why]).toEqual([text, "a safety matter"]);
  await see.decide(asked, "answer", { value: { reply: "We will call you." } });
  expect((await see.run(id, "done")).panels.Handling["Reply written by"]).toBe("a person");
  expect((await see.download(id, "reply.txt")).body).toBe("We will call you.");
});

test("a booking words its questions, and its approver sees the flight, the price and who flies", async () => {
  const see = pages((await served([booking])).approver);
  const trip = JSON.parse(readFileSync("samples/booking/trip.json", "utf8"));
  trip.passengers[1].document = undefined;
  const [{ id }] = (await see.upload("booking", "trip.json", JSON.stringify(trip))).runs;
  const question = await see.request(id, "zh");
  expect([question.hints.document_2.label, question.panels.乘机人["乘机人 2：姓名"]]).toEqual([
    "乘机人 2：证件号",
    "Sample Child",
  ]);
  await see.decide(question, "answer", { value: { document_2: "X00000102" } });
  const asked = await see.request(id);
  expect(asked.summary).toContain(`Pay ${asked.panels.Flight["Price for all"]} in all`);
  expect(asked.panels.Passengers.rows[1]).toEqual(["Sample Child", "2015-07-29", "X00000102"]);
  await see.decide(asked, "approve");
  const done = await see.run(id, "done");
  expect(done.panels.Booking.Ticket).toBe(done.result.ticket.reference);
});
