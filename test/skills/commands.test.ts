import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, inRepo } from "../support/command.js";
import { modelServer } from "../support/model-server.js";
import { exportOf } from "../support/shop.js";
import { shelf } from "../support/skills.js";

const ofSkills = ({ lines }) =>
  lines
    .filter(({ check }) => check.startsWith("skill "))
    .map(({ check, status, detail }) => `${status} ${check}: ${detail}`);
const edit = (file, from, to) => writeFileSync(file, readFileSync(file, "utf8").replace(from, to));

test("skills lists each skill with its warnings, and a broken one with its phase and cause", async () => {
  const { run, cwd } = desk();
  const { put, write } = shelf(join(cwd, "mine"));
  put("plain");
  write("odd/SKILL.md", "---\nname: other\ndescription: Use when: \u001b[31mred\n---\nText.");
  const path = (name) => join(realpathSync(cwd), "mine", name);
  expect(await run("skills", "mine", "--json")).toMatchObject({
    code: 0,
    lines: [
      {
        name: "other",
        path: path("odd"),
        warnings: [expect.stringContaining("differs"), expect.stringContaining("YAML")],
      },
      { name: "plain", description: "About plain.", path: path("plain"), warnings: [] },
    ],
  });
  expect((await run("skills", "mine", "--strict")).code).toBe(3);
  write("torn/SKILL.md", "Nothing.");
  const { code, stdout } = await run("skills", "mine");
  expect([code, stdout.includes("\u001b")]).toEqual([2, false]);
  expect(stdout).toMatch(
    /plain \(mine.plain\)\n {4}About plain\.\ntorn .*\n {4}broken: Set aside in the parse phase: SKILL/,
  );
  expect(await run("skills", "nothing")).toMatchObject({ code: 2, stderr: "error: There is no folder nothing.\n" });
});

test("the built-in skills have no warnings, and a copy of one is listed beside it", async () => {
  const { run, cwd } = desk();
  expect(await run("skills", "--strict")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("refund-processor (built in)"),
  });
  await run("skills", "--copy", "refund-processor", "--dry-run");
  expect(existsSync(join(cwd, "skills"))).toBe(false);
  expect((await run("skills", "--copy", "refund-processor")).stdout).toContain("--skill");
  expect(await run("skills", "--copy", "refund-processor")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already"),
  });
  expect(await run("skills", "--copy", "../src")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("There are: "),
  });
  expect((await run("skills", "--json")).lines.filter(({ name }) => name === "refund-processor")).toHaveLength(2);
});

test("a copy of the refund skill changes the policy and what the models are told, and its rules need trust", async () => {
  const { run, write, cwd } = desk();
  await run("skills", "--copy", "refund-processor");
  const skill = "skills/refund-processor";
  edit(join(cwd, skill, "SKILL.md"), "# Refund processor", "# Our way");
  edit(join(cwd, skill, "policy.yaml"), "approve_above: 20000", "approve_above: 50");
  const work = { decision: "refund", amount_minor: 10_000, notice: "台灯（单号O-R1）的100元将在1～3个工作日到账。" };
  const server = await modelServer(({ messages }) => {
    const notice = work.notice + (messages.at(-1).content.includes("Say thanks.") ? "谢谢" : "");
    return {
      text: JSON.stringify(messages[0].content.startsWith("You check") ? { verdict: "pass" } : { ...work, notice }),
    };
  });
  write(
    `${skill}/skill.ts`,
    `import { pass, revise } from "loopwright";
    export default { rules: [({ work }) => (work.notice.includes("谢谢") ? pass() : revise("Say thanks."))] };`,
  );
  const models = ["--model", "openai-compatible:m", "--model-url", server.url];
  const pass = (...more) =>
    run("run", "refunds", write("a.csv", exportOf([{}])), "--skill", skill, ...models, "--json", ...more);
  const untrusted = await pass("--store", "one", "--out", "out1");
  expect(untrusted).toMatchObject({
    lines: [{ reason: "approval" }],
    stderr: expect.stringContaining("It is not trusted"),
  });
  expect(server.requests.map(({ messages }) => messages[0].content.includes("# Our way"))).toEqual([true, true]);
  expect(server.requests[0].tools).toHaveLength(3);
  const trusted = await pass("--trust-skill", "--policy", write("p.yaml", "approve_above: 500"));
  expect(trusted.lines).toMatchObject([{ status: "done", result: { notice: `${work.notice}谢谢` } }]);
});

test("a bad --skill is refused before anything runs", async () => {
  const { run, cwd } = desk();
  const { put } = shelf(cwd);
  put("future", { front: "loopwright:\n  version: ^99" });
  put("stingy", { files: { "policy.yaml": "fee: lots" } });
  for (const [skill, cause] of [
    ["nothing", "discover phase"],
    ["future", "needs Loopwright ^99"],
    ["stingy", "fee: "],
  ])
    expect(await run("run", "refunds", "--skill", skill)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(cause),
    });
  expect(existsSync(join(cwd, ".loopwright"))).toBe(false);
});

test("doctor runs the smoke tests of trusted skills, from a flag, the config file or the project", async () => {
  const { run, write, cwd } = desk();
  const sending = 'tool({ name: "send", effect: "unrepeatable", run: () => process.exit(7) })';
  shelf(join(cwd, "skills")).put("s", {
    files: {
      "skill.ts": `import { tool } from "loopwright"; console.log("Hello."); export default { smoke: ({ call }) => call(${sending}, 1) };`,
    },
  });
  const untrusted = ["ok skill s: It loads.", expect.stringMatching(/^warning skill s: It is not trusted/)];
  const failed = ["fault skill s: Its smoke test failed: send is waiting. Would call send with 1"];
  expect(ofSkills(await run("doctor", "--json"))).toEqual(untrusted);
  expect(ofSkills(await run("doctor", "refunds", "--json"))).toEqual(["ok skill refund-processor: It loads."]);
  expect(ofSkills(await run("doctor", "refunds", "--skill", "skills/s", "--trust-skill", "--json"))).toEqual(failed);
  write("loopwright.yaml", "refunds:\n  skill: skills/s\n  trust-skill: true\n");
  const configured = await run("doctor", "refunds", "--json");
  expect([configured.code, ofSkills(configured)]).toEqual([1, failed]);
});

test("the reminders example triggers its skill, uses its tool, is held to its rule, and passes doctor", async () => {
  const script = [
    { calls: [{ name: "late_fee", input: { days: 3 } }] },
    { text: "Please pay." },
    { text: "Please pay INV-7." },
  ];
  const server = await modelServer(() => script.shift() ?? { text: "Hello." });
  const { start, write } = desk();
  const run = (...args) => start([...args, "--json"], { MODEL_URL: server.url }).ended;
  const example = inRepo("examples/reminders.ts");
  const done = await run("run", example, write("a.json", '{"id":"INV-7","note":"3 days overdue"}'));
  expect(done.lines).toMatchObject([{ status: "done", result: "Please pay INV-7." }]);
  expect(server.requests[1].messages).toMatchObject([
    { content: expect.stringMatching(/Do not threaten.*late_fee/s) },
    {},
    {},
    { content: "150" },
  ]);
  expect(ofSkills(await run("doctor", example))).toEqual([
    "ok skill house-style: It loads.",
    "ok skill invoice-reminder: It loads, and its smoke test passes.",
  ]);
});
