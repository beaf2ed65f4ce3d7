import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { fieldOf, read } from "../console/src/form/fields.js";
import { majorOf, minorIn } from "../console/src/form/numbers.js";
import { choicesFor, grantOf } from "../console/src/inbox/choices.js";
import { en } from "../console/src/words/en.js";
import { zh } from "../console/src/words/zh.js";
import { WORDS } from "../src/cli/words.js";

const SEEDED = { seed: 7, numRuns: 300 };
const WORDING = { hints: {}, yes: "Yes", no: "No" };
const typed = (texts) =>
  Object.fromEntries(Object.entries(texts).map(([name, text]) => [JSON.stringify(name.split("/")), text]));

function filled(field, texts) {
  const problems = new Map();
  const value = read(field, typed(texts), problems);
  return problems.size > 0 ? [...problems.values()].map(({ is }) => is) : value;
}

test("any amount comes back from its text exactly", () => {
  fc.assert(
    fc.property(fc.maxSafeInteger(), (minor) => minorIn(majorOf(minor)) === minor),
    SEEDED,
  );
});

test("an amount is read as people type it, and refused where it could mean two things", () => {
  expect(["0.29", "1,234.5", "￥１２。３０", " 8元 ", ".5"].map(minorIn)).toEqual([29, 123_450, 1230, 800, 50]);
  const unclear = ["1,5", "0,500", "1.234,50", "1.005", "1e3", "0x10", "1 000", "", ".", "-", "9".repeat(20)];
  expect(unclear.filter((text) => minorIn(text) !== undefined)).toEqual([]);
});

test("arguments that nobody touched come out of a form as they went in", () => {
  fc.assert(
    fc.property(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { minKeys: 1 }), (data) => {
      const [, edit] = choicesFor({ kind: "approval", tool: "pay", data, hints: {} }, en);
      expect(edit.body(filled(edit.field, {}))).toEqual({ set: {} });
    }),
    SEEDED,
  );
});

test("an edit offers only what is editable, and keeps the rest of a nested value", () => {
  const schema = z.toJSONSchema(z.object({ id: z.string(), to: z.object({ city: z.string(), zip: z.string() }) }));
  const data = { id: "7", to: { city: "Bath", zip: " 01 ", extra: 1 } };
  const [, edit] = choicesFor({ kind: "approval", tool: "ship", schema, data, editable: ["to"], hints: {} }, en);
  expect(edit.body(filled(edit.field, { id: "8", "to/city": "York" }))).toEqual({
    set: { to: { ...data.to, city: "York" } },
  });
});

test("what is optional and empty is left out, but a group that was begun must be finished", () => {
  const shape = z.object({
    figure: z.union([z.string(), z.number()]).optional(),
    to: z.object({ a: z.string(), b: z.int() }).optional(),
  });
  const field = fieldOf(z.toJSONSchema(shape), WORDING, [], true);
  expect([{}, { figure: "12.5" }, { figure: "1.50" }, { "to/b": "1.5" }].map((texts) => filled(field, texts))).toEqual([
    {},
    { figure: 12.5 },
    { figure: "1.50" },
    ["required", "integer"],
  ]);
});

test("each kind of request offers what the runtime accepts for it", () => {
  const names = (request) =>
    choicesFor({ kind: "escalation", retry: true, hints: {}, ...request }, en).map(
      ({ name, route }) => `${name} ${route}`,
    );
  expect(names({ reason: "crashing" })).toEqual(["retry retry", "reject reject"]);
  expect(names({ reason: "stuck" })).toEqual(["guide answer", "retry retry", "reject reject"]);
  expect(names({ reason: "invariant" })).toEqual(["recheck retry", "override answer", "end reject"]);
  const [{ grant }] = choicesFor({ kind: "escalation", reason: "deadline", needs: "deadline", hints: {} }, en);
  expect(grantOf(grant, 1.5)).toEqual({ deadline: "5400s" });
});

test("the console has a word in both languages for every reason that the command knows", () => {
  expect(Object.keys(zh.reason).sort()).toEqual(Object.keys(en.reason).sort());
  expect(Object.keys(WORDS.zh.reason).filter((reason) => !(reason in en.reason))).toEqual([]);
});
