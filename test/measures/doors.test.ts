import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "loopwright";
import { expect, test } from "vitest";
import { desk, inRepo, until } from "../support/command.js";
import { served, serving } from "../support/service.js";
import { drafting, stepping } from "./loops.js";

async function halved() {
  const own = desk();
  cpSync(inRepo("examples/goals"), own.cwd, { recursive: true });
  own.write("in.jsonl", [2, 8, 16, 1000].map((from) => JSON.stringify({ id: `n${from}`, from })).join("\n"));
  expect(await own.run("run", "halving.ts", "in.jsonl")).toMatchObject({ code: 0 });
  return own;
}

test("stats shows the goals of a recipe and of the config file, and the service shows the same", async () => {
  const own = await halved();
  const [plain, json, text, chinese] = await Promise.all([
    own.run("stats", "--json"),
    own.run("stats", "halving.ts", "--json", "--strict"),
    own.run("stats", "--window", "5m"),
    own.run("stats", "--by", "loop", "--lang", "zh"),
  ]);
  expect(plain.lines).toMatchObject([{ task: "halving", status: "done", runs: 4 }]);
  const expected = {
    ...{ kind: "loop", name: "halving", calls: 4, steps: { p50: 3, max: 9 } },
    rewards: { unaided: { mean: 1 }, "reached one": { runs: 4, mean: 1 }, "steps per unit": { errors: 0 } },
    objectives: [
      { name: "finish within a minute", status: "unproven" },
      { name: "finish within 5 steps", target: 0.999, share: 0.75, status: "missed" },
      { name: "reach one", status: "met" },
    ],
  };
  expect(json).toMatchObject({ code: 3, lines: [expected, { kind: "load", backlog: 0, cpu: null }] });
  expect(text.stdout).toMatch(/finish within 5 steps +99\.9% +75% +4 +MISSED/);
  expect(chinese.stdout).toContain("未达标");

  const { admin } = await serving(own, ["halving.ts"]);
  await until(async () => (await admin.get("/api/workers")).body.workers.length > 0);
  const { body } = await admin.get("/api/measures?window=5m");
  expect(body).toMatchObject({ measures: [expected], load: [{ loop: "halving", workers: 1 }] });
  expect(body.load[0].memoryBytes).toBeGreaterThan(1e7);
  expect(body.load[0].cpu).toBeGreaterThan(0);
});

test("the manual's snippets are the example's", () => {
  const [manual, ...files] = ["docs/measures.md", "examples/goals/loopwright.yaml", "examples/goals/halving.ts"].map(
    (file) => readFileSync(inRepo(file), "utf8"),
  );
  for (const file of files) expect(manual).toContain(file.slice(Math.max(0, file.indexOf("export default"))));
});

test.each([
  ["", ["--window", "soon"], '--window must be a duration such as "250ms"'],
  ["", ["--by", "agent"], '--by takes loop, node, tool, model, or several with commas between, not "agent"'],
  [
    "goals:\n  a:\n    rewards:\n      b: step < 5",
    [],
    'loopwright.yaml:4:10: There is no "step" here. Did you mean "steps"?',
  ],
  ["goals:\n  a:\n    objectives:\n      b: { target: 99.9 }", [], 'The goals of a: the objective "b": target must be'],
])("bad input is refused with its cause: %j %j", async (yaml, args, message) => {
  const own = desk();
  own.write("loopwright.yaml", yaml);
  const ended = await own.run("stats", "--window", "1h", ...args);
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("stats suggests budgets where there is enough history, and says where there is not", async () => {
  const [own, loop] = [desk(), drafting({ turns: 4 })];
  const runtime = await open({ store: join(own.cwd, ".loopwright"), tasks: [loop] });
  const inputs = [...Array(19).fill({ round: 1, turns: 2 }), { round: 9, turns: 1 }, { round: 1, turns: 6 }];
  await Promise.all(inputs.map((input) => runtime.run(loop, input)));
  await runtime.close();
  own.write("loopwright.yaml", "goals: { draftng: { objectives: { all: { target: 1 } } } }");
  expect((await own.run("stats", "--by", "loop")).stderr).toContain('goals for "draftng", but the store has no run');
  const { stdout } = await own.run("stats", "--suggest-budgets");
  expect(stdout).toMatch(/drafting +drafting +turns +21 +19 +2 +2 +2 +- +- +1\n/);
  expect(stdout).toMatch(/drafting +writer +turns +21 +20 +2 +2 +2 +3 +1 \(0 finished\) +1\n/);
  expect(stdout).toMatch(/With fewer than 20 finished runs.*the suggestion is too low/s);
});

test("a service takes goals as an option, and its measures can be narrowed and need a token", async () => {
  const goals = { stepping: { objectives: { quick: { target: 0.5, steps: 1 } } } };
  const { runtime, viewer, as } = await served([stepping], { goals });
  const ask = async (query) => (await viewer.get(`/api/measures?${query}`)).body;
  expect((await ask("")).measures).toEqual([]);
  await Promise.all([1, 2].map((steps) => runtime.run(stepping, steps)));
  expect((await ask("task=stepping")).measures).toMatchObject([{ objectives: [{ runs: 2, met: 1, status: "met" }] }]);
  expect((await ask("kind=model")).measures).toEqual([]);
  expect((await viewer.get("/api/measures?window=9y")).status).toBe(400);
  expect((await as(undefined).get("/api/measures")).status).toBe(401);
});
