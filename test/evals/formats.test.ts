// People commit exports and baselines. The two files in fixtures/formats are never made again: every later version must read them.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compare, evaluate, readBaseline } from "loopwright/evals";
import { assertReplays } from "loopwright/testing";
import { expect, test } from "vitest";
import { CASES, letters } from "../fixtures/formats/letters.mjs";
import { inRepo } from "../support/command.js";
import { scratch } from "../support/rig.js";

const [RUN, BASELINE] = ["run-1.json", "baseline-1.json"].map((name) => inRepo(`test/fixtures/formats/${name}`));

test("an export of format 1 replays, and shows a changed prompt", async () => {
  await assertReplays(letters([]), RUN);
  await expect(assertReplays(letters([], "Be curt."), RUN)).rejects.toThrow(/the prompt has changed/);
});

test("a baseline of format 1 is read, and still knows its cases", async () => {
  const today = await evaluate(letters(["Dear Ann.", "Dear Bo."]), CASES, { trials: 1 });
  expect(compare(readBaseline(BASELINE), today)).toMatchObject({ cases: 2, leftOut: [], regression: false });
});

test.each([
  ['"format":1', '"format":2', "It has format 2, and this version reads format 1. Upgrade Loopwright."],
  ['"baseline"', '"run"', "It is not a baseline."],
  ['"passed":1', '"passed":2', "It is damaged at cases.0: passed is above scored."],
  ['"id":"bo"', '"id":"ann"', "It is damaged at cases: an id occurs twice."],
  ["]}", "", "It is not valid JSON."],
])("a baseline with %s changed to %j is refused with the cause", (was, now, cause) => {
  const file = join(scratch(), "baseline.json");
  writeFileSync(file, readFileSync(BASELINE, "utf8").replace(was, now));
  expect(() => readBaseline(file)).toThrow(cause);
});
