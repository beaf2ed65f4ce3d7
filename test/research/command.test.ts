import { cpSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, until } from "../support/command.js";
import { serve } from "../support/http.js";
import { citing, SAMPLES, scripted } from "./rig.js";

const QUESTION = ["--question", "What is the winter range?"];

test("gives a labelled digest with no model, in the language of the question", async () => {
  const { lines, code } = await desk().run(
    "run",
    "research",
    SAMPLES,
    "--json",
    "--question",
    "冬天续航下降多少？如何申请退款？",
  );
  const [{ result }] = lines;
  expect([code, result.kind, result.sections.map(({ status }) => status)]).toEqual([
    0,
    "digest",
    ["found", "not_found"],
  ]);
  expect(readFileSync(result.report, "utf8")).toMatch(/这是摘录，不是报告.*１８５公里.*没有找到相关资料/s);
});

test("the same folder and question are one run, and other documents, questions or editions are another", async () => {
  const { cwd, run, write } = desk();
  write("notes.md", "Winter range is 185 km.");
  write("photo.png", "?");
  const once = async (...flags) => (await run("run", "research", ".", "--json", ...flags)).lines[0];
  const first = await once(...QUESTION);
  expect(readFileSync(first.result.report, "utf8")).toContain("Not read: photo.png");
  rmSync(first.result.report);
  expect(await once(...QUESTION)).toEqual(first);
  expect(existsSync(first.result.report)).toBe(true);
  expect(await once(...QUESTION)).toEqual(first);
  const others = [await once("--question", "What is the range?"), await once(...QUESTION, "--edition", "2")];
  write("notes.md", "Winter range is 190 km.");
  others.push(await once(...QUESTION));
  expect(new Set([first, ...others].map((line) => line.run)).size).toBe(4);
  expect(first.result.report.startsWith(join(cwd, "loopwright-out/research"))).toBe(true);
});

test("killed while writing, it goes on without the folder, and asks the model nothing twice that it had answered", async () => {
  const { cwd, run, start } = desk();
  cpSync(SAMPLES, join(cwd, "notes"), { recursive: true });
  let isKilled = false;
  const { flags, briefs } = await scripted({
    write: (brief) =>
      !isKilled && brief.previous
        ? { stall: true }
        : brief.section.heading === "Cost" && !brief.previous
          ? { paragraphs: ["Uncited."] }
          : citing(brief),
    review: (_, count) => ({ findings: count > 1 ? [] : [{ section: 2, problem: "More.", queries: ["warranty"] }] }),
  });
  const { child, ended } = start(["run", "research", "notes", ...QUESTION, ...flags]);
  await until(() => briefs.write.length === 3);
  child.kill("SIGKILL");
  await ended;
  isKilled = true;
  rmSync(join(cwd, "notes"), { recursive: true });
  const { lines } = await run("run", "research", "--json", ...flags);
  expect(lines).toMatchObject([{ status: "done", result: { rounds: 3 } }]);
  expect([briefs.plan.length, ...briefs.write.slice(2).map(({ section }) => section.heading)]).toEqual([
    1,
    "Cost",
    "Cost",
    "Cost",
  ]);
  expect(JSON.stringify(briefs.write.at(-1).passages)).toContain("battery-warranty.pdf");
});

test("a dry run writes nothing", async () => {
  const { cwd, run } = desk();
  const { code, stdout } = await run("run", "research", SAMPLES, ...QUESTION, "--dry-run");
  expect([code, stdout.includes("digest"), existsSync(join(cwd, "loopwright-out"))]).toEqual([0, true, false]);
});

test.each([
  [["empty", ...QUESTION], "no document that can be read"],
  [["absent", ...QUESTION], "no such file or folder"],
  [[SAMPLES], "--question"],
  [[SAMPLES, "--question", " "], "--question is empty"],
  [[SAMPLES, ...QUESTION, "--search", "localhost:8080"], "an http or https URL"],
  [[SAMPLES, ...QUESTION, "--source-timeout", "20"], "such as"],
  [[SAMPLES, ...QUESTION, "--knowledge-graph", "two.json"], "The enabled ones are: a, b"],
])("refuses %j, and names the cause", async (words, cause) => {
  const { cwd, run, write } = desk();
  mkdirSync(join(cwd, "empty"));
  write("two.json", JSON.stringify({ mcpServers: { a: { command: "a" }, b: { command: "b" } } }));
  const { code, stderr } = await run("run", "research", ...words);
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
});

test("a search key that cannot go in a header is refused at the start, and is not shown", async () => {
  const args = ["run", "research", SAMPLES, ...QUESTION, "--search", await serve(() => {})];
  const { code, stderr } = await desk().start(args, { LOOPWRIGHT_SEARCH_TOKEN: "made-up“key”" }).ended;
  expect([code, stderr.includes("made-up")]).toEqual([2, false]);
  expect(stderr).toContain("The token for --search has characters that cannot go in a header");
});
