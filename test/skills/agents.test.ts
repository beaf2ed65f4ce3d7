import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { agent, loop, pass, revise, session, task } from "loopwright";
import { skills } from "loopwright/skills";
import { scriptedModel } from "loopwright/testing";
import { expect, test } from "vitest";
import { payments, rig, runOnce } from "../support/rig.js";
import { shelf } from "../support/skills.js";

const calls = (name, input = {}) => ({ calls: [{ name, input }] });
const reads = (skill, file = undefined) => calls("read_skill", { skill, file });
const systemOf = ({ prompt }) => (prompt[0].role === "system" ? prompt[0].content : "");
const paying = calls("pay", { id: "A", cents: 5 });

test("only a name and description are shown until a trigger matches or the agent asks", async () => {
  const { folder, put } = shelf();
  put("always");
  put("asked", { files: { "references/fees.md": "The fee is 7.", "LICENSE.txt": "MIT" } });
  put("triggered", { front: "triggers: [Late Parcel, 退款]" });
  put("idle", { front: "triggers: [arc]" });
  put("manual", { front: "disable-model-invocation: true" });
  const model = scriptedModel([reads("asked"), reads("asked", "references/fees.md"), reads("manual"), "Done."]);
  const clerk = agent({ name: "clerk", model, skills: skills(folder, { use: ["always"] }) });
  expect((await runOnce(clerk, "Two late  parcels.")).outcome.output).toBe("Done.");
  const [first, second, third, last] = model.requests;
  expect(first.text.match(/The way of \w+/g)).toEqual(["The way of always", "The way of triggered"]);
  expect(first.text.match(/^- .*/gm)).toEqual(["- asked: About asked.", "- idle: About idle."]);
  expect(systemOf(second)).toContain("The way of asked.\n\nIts files, for read_skill: references/fees.md\n");
  expect([second.text.includes("The fee is 7."), third.text.includes("The fee is 7.")]).toEqual([false, true]);
  expect(last.text).toContain('There is no skill "manual"');
});

test.each([
  ["退款", "我要申请退款。", true],
  ["pdf", "把PDF合并", true],
  ["refund", '{"note":"hello\\nrefund me"}', true],
  ["c++", "Port it to C++.", true],
  ["art", "Start the party.", false],
])("the trigger %s, in %s: %s", async (trigger, goal, matches) => {
  const model = scriptedModel(["Done."]);
  await runOnce(agent({ name: "a", model, skills: skills(shelf().put("s", { front: `triggers: ${trigger}` })) }), goal);
  expect(model.requests[0].text.includes("The way of s.")).toBe(matches);
});

test("no path leaves a skill's folder, by .., from the root, by a link or to a hidden file", async () => {
  const { folder, put, write } = shelf();
  write("private.txt", "TOP SECRET");
  const path = put("s", { files: { ".env": "TOP SECRET", "references/a.md": "Fine.", "assets/a.bin": "\0\x01\0\0a" } });
  symlinkSync(join(folder, "private.txt"), join(path, "references/link.md"));
  symlinkSync(folder, join(path, "up"));
  const files = [
    "../private.txt",
    "..\\private.txt",
    join(folder, "private.txt"),
    "references/link.md",
    "up/private.txt",
    ".env",
  ];
  const more = ["references", "assets/a.bin", "nothing.md", "./references/a.md"];
  const model = scriptedModel([{ calls: [...files, ...more].flatMap((file) => reads("s", file).calls) }, "Done."]);
  const { runtime } = await runOnce(agent({ name: "a", model, skills: skills(path) }), "Go.");
  const seen = (await runtime.observations("run")).map(({ payload }) => payload.code ?? payload);
  expect(seen.sort()).toEqual([
    ...files.map(() => "FORBIDDEN"),
    "Fine.",
    "INVALID_INPUT",
    "INVALID_INPUT",
    "NOT_FOUND",
  ]);
  expect(model.requests[1].text).not.toContain("TOP SECRET");
});

test("G3: a skill that is added, edited or deleted between rounds shows in the next prompt", async () => {
  const { folder, put } = shelf();
  put("first", { body: "Version one." });
  const changes = [
    () => put("second"),
    () => put("first", { body: "Version two." }),
    () => rmSync(join(folder, "first"), { recursive: true }),
  ];
  const model = scriptedModel(["a", "b", "c", "d"]);
  const maker = agent({ name: "maker", model, skills: skills(folder, { use: "all" }) });
  const meddle = () => {
    if (changes.length === 0) return pass();
    changes.shift()();
    return revise("Again.");
  };
  const { outcome } = await runOnce(loop({ name: "l", maker, checkers: [meddle], rounds: 4 }), "Go.");
  expect(outcome.output).toBe("d");
  expect(model.requests.map(({ text }) => text.match(/Version \w+|way of \w+/g).join())).toEqual([
    "Version one",
    "Version one,way of second",
    "Version two,way of second",
    "way of second",
  ]);
});

test("G3: a replay uses the text that the run saw, and the turn after it the new", async () => {
  const { folder, put } = shelf();
  put("s", { body: "Old text." });
  const { pay } = payments({ approval: true });
  const model = scriptedModel([paying, "Done."]);
  const clerk = agent({ name: "clerk", model, tools: [pay], skills: skills(folder, { use: "all" }) });
  const { runtime, outcome, deploy } = await runOnce(clerk, "Go.");
  const { payload } = (await runtime.events("run")).find(({ path }) => path.endsWith("equip 1"));
  put("s", { body: "New text." });
  const later = await deploy([clerk]);
  expect(await later.check()).toMatchObject({ replayed: 1, changed: [] });
  await later.approve(outcome.requests[0].id);
  expect((await later.result("run")).output).toBe("Done.");
  expect(model.requests.map(({ text }) => text.match(/\w+ text/g))).toEqual([["Old text"], ["New text"]]);
  expect(Buffer.from(await later.files.get(payload.skills.using[0].text)).toString()).toContain("Old text.");
});

test("G3: a replay builds the very prompts of the run, though the skill is gone", async () => {
  async function lastPromptHash(interrupted) {
    const { folder, put } = shelf();
    put("s");
    const remove = () => rmSync(join(folder, "s"), { recursive: true, force: true });
    const { pay } = payments({ approval: interrupted, run: () => remove() ?? { receipt: "r" } });
    const model = scriptedModel([reads("s"), paying, "Done."]);
    const { runtime, outcome } = await runOnce(
      agent({ name: "a", model, tools: [pay], skills: skills(folder) }),
      "Go.",
    );
    remove();
    if (interrupted) await runtime.approve(outcome.requests[0].id);
    await runtime.result("run");
    // Each prompt's hash is chained from those before it.
    return (await runtime.events("run")).findLast(({ kind }) => kind === "model").hash;
  }
  expect(await lastPromptHash(true)).toBe(await lastPromptHash(false));
});

test("a skill that is mended while a turn waits for more budget is in that turn's prompt", async () => {
  const { folder, put } = shelf();
  put("s", { body: "Old text." });
  const { pay } = payments({ approval: true });
  const model = scriptedModel([reads("s"), { ...paying, expect: "New text." }, "Done."]);
  const clerk = agent({ name: "clerk", model, tools: [pay], skills: skills(folder), budget: { turns: 1 } });
  const { runtime, outcome } = await runOnce(clerk, "Go.");
  expect(outcome.reason).toBe("max_turns");
  put("s", { body: "New text." });
  expect((await runtime.check()).changed).toEqual([]);
  await runtime.answer(outcome.requests[0].id, { grant: { turns: 5 } });
  await runtime.approve((await runtime.result("run")).requests[0].id);
  expect((await runtime.result("run")).output).toBe("Done.");
  expect(model.requests[1].text).not.toContain("Old text.");
  expect((await runtime.events("run")).findLast(({ path }) => path.endsWith("turn 2"))).toHaveProperty(
    "hash",
    expect.any(String),
  );
});

test.each([
  ["added", false, { approval: true }, {}],
  ["removed", true, { approval: true }, {}],
  ["added", false, {}, { turns: 1 }],
  ["removed", true, {}, { turns: 1 }],
])("skills may be %s while a run waits", async (_, before, approval, budget) => {
  const given = skills(shelf().put("s"), { use: "all" });
  const model = scriptedModel([paying, "Done."]);
  const { pay } = payments(approval);
  const clerk = (has) => agent({ name: "clerk", model, tools: [pay], budget, skills: has ? given : undefined });
  const { outcome, deploy } = await runOnce(clerk(before), "Go.");
  const later = await deploy([clerk(!before)]);
  const [{ id }] = outcome.requests;
  await (budget.turns ? later.answer(id, { grant: { turns: 1 } }) : later.approve(id));
  expect((await later.result("run")).output).toBe("Done.");
  expect(model.requests.map(({ text }) => text.includes("The way of s."))).toEqual([before, !before]);
});

test("a session keeps a skill that it took up, and sees it edited, across laps", async () => {
  const { folder, put } = shelf();
  put("s", { body: "Old text." });
  const model = scriptedModel([reads("s"), ...Array(23).fill("Yes.")]);
  const desk = session({ agent: agent({ name: "desk", model, skills: skills(folder) }) });
  const runtime = await rig().deploy([desk]);
  for (let count = 0; count < 21; count++) await desk.chat(runtime, "one").send(`Message ${count}`);
  put("s", { body: "New text." });
  await desk.chat(runtime, "one").send("More.");
  await desk.chat(runtime, "other").send("Hello.");
  const texts = model.requests.map(({ text }) => text.match(/\w+ text/g)?.join());
  expect(texts).toEqual([undefined, ...Array(21).fill("Old text"), "New text", undefined]);
});

test("an agent that is built in task code on each replay has its skills, and so has its planner", async () => {
  const path = shelf().put("s");
  const plan = { steps: ["One", "Two", "Three"], replanAfter: 3 };
  const model = scriptedModel([
    { json: plan, expect: "The way of s." },
    { text: "Did it.", expect: "The way of s." },
  ]);
  const outer = task({
    name: "outer",
    run: (_, ctx) =>
      ctx.call(
        "a",
        agent({ name: "a", model, plan: true, budget: { turns: 2 }, skills: skills(path, { use: "all" }) }),
        "Go.",
      ),
  });
  const { outcome, runtime } = await runOnce(outer);
  expect([outcome.reason, (await runtime.check()).changed]).toEqual(["max_turns", []]);
  model.verify();
});

test("many runs keep one copy of a skill's text, and a turn in which nothing changed adds none", async () => {
  const body = Array.from({ length: 2000 }, (_, index) => `Rule ${index}.`).join(" ");
  const { pay } = payments();
  const model = scriptedModel(Array(20).fill([paying, "Done."]).flat());
  const clerk = agent({
    name: "clerk",
    model,
    tools: [pay],
    skills: skills(shelf().put("s", { body }), { use: "all" }),
  });
  const runtime = await rig().deploy([clerk]);
  const looks = [];
  for (let count = 0; count < 20; count++) {
    const events = await runtime.events((await runtime.run(clerk, "Go.")).id);
    expect(JSON.stringify(events)).not.toContain("Rule 1999");
    looks.push(JSON.stringify(events.filter(({ source }) => source === "equipment").map(({ payload }) => payload)));
  }
  expect([...new Set(looks)]).toEqual([expect.stringMatching(/^\[\{.{100,250}\},null\]$/)]);
});

test("a declared secret in a skill's text reaches neither the prompt nor the store", async () => {
  process.env.SKILL_TEST_KEY = "sk-0123456789abcdef";
  const model = scriptedModel(["Done."]);
  const given = skills(shelf().put("s", { body: "Use sk-0123456789abcdef." }), { use: "all" });
  const { runtime, store } = await runOnce(agent({ name: "a", model, skills: given }), "Go.", {
    secrets: { env: ["SKILL_TEST_KEY"] },
  });
  const { payload } = (await runtime.events("run")).find(({ source }) => source === "equipment");
  const kept = Buffer.from(await runtime.files.get(payload.skills.using[0].text)).toString();
  expect(kept + model.requests[0].text + readFileSync(join(store, "journal.db-wal"), "latin1")).not.toContain(
    "sk-0123",
  );
});

test("a skill whose permissions the run lacks is set aside, with those that require it", async () => {
  const { folder, put } = shelf();
  put("paying", { front: "loopwright:\n  permissions: [pay]" });
  put("closing", { front: "loopwright:\n  requires: [paying]" });
  put("plain");
  const model = scriptedModel(["Done.", "Done."]);
  const clerk = agent({ name: "clerk", model, tools: [payments().pay], skills: skills(folder, { use: "all" }) });
  const runtime = await rig({ permissions: { roles: { boss: { tools: ["*"] }, temp: { tools: [] } } } }).deploy([
    clerk,
  ]);
  for (const role of ["boss", "temp"]) await runtime.run(clerk, "Go.", { id: role, role });
  expect(model.requests.map(({ text }) => text.match(/(?<=way of )\w+/g))).toEqual([
    ["paying", "closing", "plain"],
    ["plain"],
  ]);
  expect((await runtime.events("temp")).find(({ source }) => source === "equipment").payload.skills.setAside).toEqual([
    { name: "paying", phase: "permissions", cause: 'The role "temp" may not call pay.' },
    { name: "closing", phase: "dependencies", cause: "It requires paying, which was set aside." },
  ]);
});

test("a role is told only of the skills that it may read", async () => {
  const { folder, put } = shelf();
  for (const name of ["open", "closed"]) put(name);
  const model = scriptedModel([reads("closed"), "Done."]);
  const permissions = { roles: { default: { tools: ["read_*"], scope: { read_skill: { skill: ["open"] } } } } };
  await runOnce(agent({ name: "a", model, skills: skills(folder) }), "Go.", { permissions });
  expect(systemOf(model.requests[1])).toMatch(/name:\n- open: About open\.$/);
  expect(model.requests[1].text).toContain("FORBIDDEN");
});

test("misuse is refused where it is written", () => {
  expect(() => skills("a", { trusted: true })).toThrow('no option "trusted"');
  expect(() => skills("a", { use: "one" })).toThrow('use must be "all" or a list');
  expect(() => skills("a", { trust: "yes" })).toThrow("trust must be");
  expect(() => skills(undefined)).toThrow("must be a path");
  expect(() => agent({ name: "a", model: scriptedModel([]), skills: "./skills" })).toThrow("what skills()");
});
