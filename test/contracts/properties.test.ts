import fc from "fast-check";
import { applyChanges } from "loopwright/documents";
import { checkContract, playbookWith } from "loopwright/recipes/contracts";
import { expect, test } from "vitest";
import { changesOf, insert, replace, revised, UNREVISED } from "../../src/recipes/contracts/editing/revision.js";
import { inCapitals, inEnglish } from "../../src/recipes/contracts/reading/numerals.js";
import { moneyIn, ratesIn } from "../../src/recipes/contracts/reading/quantities.js";
import { draft } from "../support/drafts.js";

const SEEDED = { seed: 4, numRuns: 300 };
const sparse = fc
  .array(fc.constantFrom(0, 0, 0, 1, 5, 9), { minLength: 1, maxLength: 13 })
  .map((digits) => Number(digits.join("")) || 1);

test("every amount reads back from its capitals, and from its English words", () => {
  fc.assert(
    fc.property(sparse, (minor) => {
      expect(moneyIn(`人民币${inCapitals(minor * 100 + (minor % 100))}。`).map((sum) => sum.minor)).toEqual([
        minor * 100 + (minor % 100),
      ]);
      expect(moneyIn(`for ${inEnglish(minor % 1e12)} dollars`).map((sum) => sum.minor)).toEqual([(minor % 1e12) * 100]);
    }),
    SEEDED,
  );
});

test.each([
  ["壹佰元伍角", [10_050]],
  ["壹拾万零伍佰元整", [10_050_000]],
  ["12.5万元", [12_500_000]],
  ["US$1.2 million", [120_000_000]],
  ["一式肆份，各执贰份", []],
  ["单位：万元", []],
])("%s is read as money rightly", (text, sums) => {
  expect(moneyIn(text).map(({ minor }) => minor)).toEqual(sums);
});

test("rates are read however they are written", () => {
  expect(
    ratesIn("0.05%、万分之五、0.5‰、百分之二十、千分之0.5、thirty percent (30%)").map(({ percent }) => percent),
  ).toEqual([0.05, 0.05, 0.05, 20, 0.05, 30]);
});

test("edits made one on top of another come to one set of changes against the original", () => {
  const words = fc.string({ unit: fc.constantFrom(..."ab 1,甲方。"), maxLength: 8 });
  const step = fc.record({ line: fc.nat(), from: fc.nat(), length: fc.nat(6), text: words, isNew: fc.boolean() });
  fc.assert(
    fc.property(fc.array(words, { minLength: 1, maxLength: 3 }), fc.array(step, { maxLength: 12 }), (texts, steps) => {
      const original = texts.map((text) => ({ text: `${text}#` }));
      const reason = { id: "a", rule: "a", text: "", by: "person", round: 1 };
      let revision = UNREVISED;
      for (const { line, from, length, text, isNew } of steps) {
        const { blocks, origins } = revised(original, revision);
        const at = line % blocks.length;
        const before = blocks[at].text;
        const start = from % before.length;
        const end = Math.min(before.length - 1, start + length);
        if (isNew) revision = insert(original, revision, origins[at], { text: `${text}#`, reasons: [reason] });
        else {
          revision = replace(original, revision, origins[at], { start, end }, text, reason);
          expect(revised(original, revision).blocks.map((block) => block.text)).toEqual(
            blocks.map((block) => block.text).with(at, before.slice(0, start) + text + before.slice(end)),
          );
        }
      }
      expect(
        applyChanges(
          original,
          changesOf(original, revision, () => ""),
        ),
      ).toEqual(revised(original, revision).blocks);
    }),
    SEEDED,
  );
});

test("whatever the text, the rules do not fail, and quote only what is there", () => {
  const playbook = playbookWith();
  const scraps = [
    draft("zh"),
    draft("en"),
    "____ {{x}} □ ☑ 第 种 （1） （2） 约3日左右 尽快 😀 [x] 50% ¥ 合计",
  ].flatMap((text) => text.split(/(?<=[，。；\s])/));
  const block = fc.record({
    text: fc.array(fc.constantFrom(...scraps), { maxLength: 8 }).map((parts) => parts.join("")),
    cell: fc.option(fc.record({ table: fc.constant(0), row: fc.nat(3), column: fc.nat(2) }), {
      nil: undefined,
      freq: 2,
    }),
  });
  fc.assert(
    fc.property(fc.array(block, { maxLength: 25 }), (blocks) => {
      const findings = checkContract(blocks, playbook);
      expect(findings.filter(({ quote }) => quote && !blocks.some(({ text }) => text.includes(quote)))).toEqual([]);
      expect(new Set(findings.map(({ id }) => id)).size).toBe(findings.length);
    }),
    SEEDED,
  );
});
