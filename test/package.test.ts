import { appendFileSync, cpSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { inRepo, runExample, startNode } from "./support/command.js";
import { modelServer } from "./support/model-server.js";
import { scratch } from "./support/rig.js";

test("the nightly example runs on the built package, exits by itself, and a second time only resumes", async () => {
  const server = await modelServer((_, count) => ({
    text: JSON.stringify({ cents: count === 1 ? 400 : 500, notice: "Sorry." }),
  }));
  const cwd = scratch();
  const first = await runExample("nightly.ts", cwd, { MODEL_URL: server.url });
  expect(first).toMatchObject({ code: 0, stdout: expect.stringMatching(/^[0-9a-f]{64}\n$/) });
  expect((await runExample("nightly.ts", cwd, { MODEL_URL: server.url })).stdout).toBe(first.stdout);
  expect(server.requests).toHaveLength(2);
});

test("the root entry loads no dependency", () => {
  const seen = new Set([inRepo("dist/index.js")]);
  const outside = [];
  for (const file of seen) {
    for (const [, from] of readFileSync(file, "utf8").matchAll(/^(?:import|export) .*from "(.+)";$/gm)) {
      if (from.startsWith(".")) seen.add(join(dirname(file), from));
      else if (!from.startsWith("node:")) outside.push(from);
    }
  }
  expect([seen.size > 30, outside]).toEqual([true, []]);
});

test("the check of imports fails on a planted cycle, an upward import and a recipe that reaches inside", async () => {
  const copy = scratch();
  for (const name of ["src", ".dependency-cruiser.cjs", "package.json"])
    cpSync(inRepo(name), join(copy, name), { recursive: true });
  symlinkSync(inRepo("node_modules"), join(copy, "node_modules"), "junction");
  appendFileSync(join(copy, "src/journal/errors.ts"), 'import "../runtime/definition.js";\n');
  appendFileSync(join(copy, "src/recipes/refunds/money.ts"), 'import "../../journal/json.js";\n');
  const manifest = JSON.parse(readFileSync(inRepo("node_modules/dependency-cruiser/package.json"), "utf8"));
  const { code, stdout } = await startNode(
    [inRepo(`node_modules/dependency-cruiser/${manifest.bin.depcruise}`), "src"],
    copy,
  ).ended;
  expect(code).toBeGreaterThan(0);
  for (const rule of ["no-cycles", "journal-imports-down", "recipes-use-the-public-api"])
    expect(stdout).toContain(rule);
});

test("the stop-conditions example shows its five endings", async () => {
  const { stdout, code } = await runExample("stop-conditions.ts", scratch());
  expect([code, stdout.trim().replace(/ +/g, " ").split("\n")]).toEqual([
    0,
    [
      "approved done turns: 2",
      "out-of-turns escalated max_turns turns: 3",
      "out-of-budget escalated budget turns: 2",
      "rejected rejected approval turns: 1",
      "stuck escalated stuck turns: 3",
    ],
  ]);
});
