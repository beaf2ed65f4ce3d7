import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { agent, loop, tool } from "loopwright";
import { loadSkill, skills } from "loopwright/skills";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { until } from "../support/command.js";
import { isAlive } from "../support/mcp.js";
import { rig, runOnce } from "../support/rig.js";
import { shelf } from "../support/skills.js";

const calls = (name, input = {}) => ({ calls: [{ name, input }] });
const MARKING = `import { appendFileSync } from "node:fs";
appendFileSync(new URL("../loaded.txt", import.meta.url), import.meta.url.split("/").at(-2) + " ");
export default {};`;
const TOOLS = `import { tool } from "loopwright";
import { rate } from "./rate.ts";
export default { tools: [
  tool({ name: "rate", effect: "read", run: () => rate }),
  tool({ name: "send", effect: "unrepeatable", approval: true, run: () => "Sent." }),
] };`;
const toolFiles = { "skill.ts": TOOLS, "rate.ts": "export const rate: number = 7;" };
const ruleFiles = (word) => ({
  "skill.mjs": `export default { rules: [({ work }) => work.includes("${word}") ? { verdict: "pass" } : { verdict: "revise", findings: ["Say ${word}."] }] };`,
});
const trusting = (folder) => skills(folder, { trust: true, use: "all" });

test("code runs only with trust, which a skill cannot get by taking another's name", async () => {
  const { folder, put, write } = shelf();
  put("mine", { files: { "skill.mjs": MARKING } });
  put("theirs", { files: { "skill.mjs": MARKING, "scripts/a.sh": "" } });
  write("impostor/SKILL.md", "---\nname: mine\ndescription: Not really.\n---\nText.");
  write("impostor/skill.mjs", MARKING);
  const model = scriptedModel([{ text: "Done.", expect: "The way of theirs." }]);
  await runOnce(agent({ name: "a", model, skills: skills(folder, { trust: ["mine"], use: "all" }) }), "Go.");
  expect([existsSync(join(folder, "loaded.txt")), model.requests[0].tools]).toEqual([false, ["read_skill"]]);
  expect((await loadSkill(join(folder, "theirs"))).warnings).toEqual([
    'It is not trusted, so only its text is used, and not skill.mjs and scripts/. Trust it with --trust-skill, or trust: ["theirs"].',
  ]);
  await loadSkill(join(folder, "mine"), { trust: ["mine"] });
  expect(readFileSync(join(folder, "loaded.txt"), "utf8")).toBe("mine ");
});

test("code is loaded once, in the order of dependencies", async () => {
  const { folder, put } = shelf();
  const files = { "skill.mjs": MARKING };
  put("a", { files, front: "loopwright:\n  requires: [c, b]" });
  put("b", { files });
  put("c", { files, front: "loopwright:\n  requires: b" });
  for (const _ of [1, 2]) await trusting(folder).list();
  expect(readFileSync(join(folder, "loaded.txt"), "utf8")).toBe("b c a ");
});

test("a skill's tools come with it, go through approval and a restart, and are loaded again when edited", async () => {
  const { folder, put, write } = shelf();
  put("s", { files: toolFiles });
  const model = scriptedModel([
    calls("read_skill", { skill: "s" }),
    calls("rate"),
    calls("send"),
    calls("rate"),
    "Done.",
  ]);
  const clerk = agent({ name: "clerk", model, skills: skills(folder, { trust: true }) });
  const { outcome, deploy } = await runOnce(clerk, "Go.");
  write("s/rate.ts", "export const rate: number = 8;");
  const later = await deploy([clerk]);
  await later.approve(outcome.requests[0].id);
  expect((await later.result("run")).output).toBe("Done.");
  expect(model.requests.slice(0, 2).map(({ tools }) => tools)).toEqual([["read_skill"], ["rate", "send"]]);
  expect((await later.observations("run")).slice(1).map(({ payload }) => payload)).toEqual([7, "Sent.", 8]);
});

test("a maker gets no effect from a skill, and rules judge its work but not a checker's verdict", async () => {
  const { folder, put } = shelf();
  put("tools", { files: toolFiles });
  put("polite", { files: ruleFiles("please") });
  put("thankful", { files: ruleFiles("thanks") });
  const making = scriptedModel([
    calls("send"),
    "Pay.",
    { text: "Pay please, thanks.", expect: "1. Say please.\n2. Say thanks." },
  ]);
  const maker = agent({ name: "maker", model: making, skills: trusting(folder) });
  const checker = agent({
    name: "checker",
    model: scriptedModel([{ json: { verdict: "pass" } }]),
    skills: trusting(folder),
  });
  const { outcome } = await runOnce(loop({ name: "l", maker, checkers: [checker] }), "Go.");
  expect([outcome.output, making.requests[0].tools]).toEqual(["Pay please, thanks.", ["rate"]]);
  expect(making.requests[1].text).toContain("FORBIDDEN");
});

test("a rule that throws is no pass, and once it is mended the run goes on", async () => {
  const { folder, put } = shelf();
  put("s", { files: { "skill.mjs": 'export default { rules: [() => { throw new Error("Oops."); }] };' } });
  const model = scriptedModel(["Fine.", "Fine."]);
  const { outcome, runtime } = await runOnce(agent({ name: "a", model, skills: trusting(folder) }), "Go.");
  expect(outcome).toMatchObject({
    status: "escalated",
    detail: expect.stringContaining("A rule of s gave no readable verdict. Oops."),
  });
  put("s", { files: ruleFiles("Fine") });
  await runtime.answer(outcome.requests[0].id, { note: "Mended." });
  expect((await runtime.result("run")).output).toBe("Fine.");
});

test.each([
  ["export default {", "Unexpected token"],
  ['throw new Error("No database.");', "No database."],
  ['import "left-pad-that-is-missing";', "left-pad-that-is-missing"],
  ["export default { tool: [] };", 'no option "tool"'],
  ["export default { tools: [() => 1] };", "must be a task"],
  ['export default { rules: ["be nice"] };', "must be a function"],
])("a module of %s sets its skill aside, and the others go on", async (source, cause) => {
  const { folder, put } = shelf();
  put("bad", { files: { "skill.ts": source } });
  put("good");
  expect(await trusting(folder).list()).toMatchObject({
    skills: [{ name: "good" }],
    setAside: [{ name: "bad", phase: "code", cause: expect.stringContaining(cause) }],
  });
});

test("a skill cannot replace a tool of the agent's own", async () => {
  const own = tool({ name: "rate", effect: "read", run: () => 1 });
  const model = scriptedModel([calls("rate"), "Done."]);
  const clerk = agent({ name: "clerk", model, tools: [own], skills: trusting(shelf().put("s", { files: toolFiles })) });
  const { runtime } = await runOnce(clerk, "Go.");
  expect((await runtime.observations("run"))[0].payload).toBe(1);
  expect(JSON.stringify(await runtime.events("run"))).toContain("clerk already has a tool named rate.");
});

const SCRIPTS = {
  "scripts/look.mjs": `import { readFileSync } from "node:fs";
console.log(process.argv[2], readFileSync(0, "utf8"), process.env.SKILL_TEST_SECRET); process.exitCode = 3;`,
  "scripts/touch.mjs": 'import { writeFileSync } from "node:fs"; writeFileSync("touched", "");',
  "scripts/hang.mjs": `import { writeFileSync } from "node:fs"; writeFileSync("pid", String(process.pid)); setInterval(() => {}, 1000);`,
};
const running = (script, more = {}) => calls("run_skill_script", { skill: "s", script, ...more });

test("a script runs with its arguments as given and no secrets, and in a maker only if it is said to change nothing", async () => {
  process.env.SKILL_TEST_SECRET = "hush";
  const path = shelf().put("s", { files: SCRIPTS, front: "loopwright:\n  read-only-scripts: [./scripts/look.mjs]" });
  const script = [
    running("scripts/look.mjs", { args: ["$HOME;"], stdin: "in" }),
    running("scripts/touch.mjs"),
    running("SKILL.md"),
    "Done.",
  ];
  const clerk = () => agent({ name: "clerk", model: scriptedModel(script), skills: trusting(path) });
  const resultsOf = async (task) =>
    (await (await runOnce(task, "Go.")).runtime.observations("run")).map(({ payload }) => payload);
  expect(await resultsOf(loop({ name: "l", maker: clerk(), checkers: [() => ({ verdict: "pass" })] }))).toMatchObject([
    { exitCode: 3, output: "$HOME; in undefined\n" },
    { code: "FORBIDDEN" },
    { code: "NOT_FOUND" },
  ]);
  expect(existsSync(join(path, "touched"))).toBe(false);
  await resultsOf(clerk());
  expect(existsSync(join(path, "touched"))).toBe(true);
});

test("cancelling a run ends its script", async () => {
  const path = shelf().put("s", { files: SCRIPTS });
  const clerk = agent({ name: "clerk", model: scriptedModel([running("scripts/hang.mjs")]), skills: trusting(path) });
  const runtime = await rig().deploy([clerk]);
  const outcome = runtime.run(clerk, "Go.", { id: "run" });
  await until(() => existsSync(join(path, "pid")) && readFileSync(join(path, "pid"), "utf8"));
  await runtime.cancel("run");
  expect((await outcome).status).toBe("cancelled");
  await until(() => !isAlive(Number(readFileSync(join(path, "pid"), "utf8"))));
});
