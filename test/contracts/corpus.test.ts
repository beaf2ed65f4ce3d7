import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readDocument, textOf } from "loopwright/documents";
import { checkContract, playbookWith } from "loopwright/recipes/contracts";
import { describe, expect, test } from "vitest";
import { inRepo } from "../support/command.js";
import { review, textIn } from "../support/drafts.js";
import { resolveChanges } from "../support/redline.js";
import { isFound, plant, plantings } from "./plant.mjs";

const FORM = ["parties", "parties", "delivery", "amount", "payment", "dispute-forum"];
/** The errors in each public contract. A model read each against the text, and the contracts page has its verdicts. */
const ERRORS = {
  "en-bonterms-cloud-terms.pdf": [],
  "en-commonpaper-mutual-nda.md": [],
  "en-commonpaper-psa.docx": ["parties", "parties", "amount", "payment", "delivery", "dispute-forum"],
  "en-cuad-bellring-supply.txt": ["vague-term", "confidentiality-term"],
  "en-cuad-loha-supply.pdf": ["parties", "one-sided-penalty", "penalty-cap", "confidentiality-term"],
  "zh-data-processing-GF-2025-2616.docx": FORM,
  "zh-data-processing-GF-2025-2616.txt": FORM,
  "zh-data-provision-GF-2025-2615.docx": FORM,
  "zh-nda.md": ["parties"],
  "zh-purchase.md": ["parties", "payment", "vague-term", "one-sided-penalty", "penalty-cap", "penalty-cap"],
  "zh-service.md": ["payment", "penalty-cap"],
  "zh-tech-development.md": ["payment", "vague-term", "penalty-cap", "penalty-cap"],
};

const { LOOPWRIGHT_CORPUS } = process.env;
const bytesOf = (name) => readFileSync(join(LOOPWRIGHT_CORPUS, "contracts", name));
const blocksIn = async (name, bytes = bytesOf(name)) => (await readDocument({ name, bytes })).blocks;
const playbook = playbookWith();

describe.skipIf(!LOOPWRIGHT_CORPUS)("the public contracts (skipped unless LOOPWRIGHT_CORPUS is set)", () => {
  test.each(Object.keys(ERRORS))("%s has the errors that were judged, and none for 约", async (name) => {
    const findings = checkContract(await blocksIn(name), playbook);
    const errors = findings.filter(({ severity }) => severity === "error").map(({ rule }) => rule.split(".")[1]);
    expect(errors.sort()).toEqual(ERRORS[name].toSorted());
    expect(findings.filter(({ message }) => /^"大?约"/.test(message))).toEqual([]);
  });

  test.each(["first", "second"])("at least 9 in 10 of the %s set of planted defects are found", async (set) => {
    const defects = plantings(inRepo(`test/contracts/planted/${set}.yaml`));
    let found = 0;
    for (const name of Object.keys(ERRORS)) {
      const blocks = await blocksIn(name);
      const before = checkContract(blocks, playbook);
      found += defects.filter(
        (defect) =>
          defect.file === name && isFound(defect, before, checkContract(plant(blocks, defect.edits), playbook)),
      ).length;
    }
    console.log(`Found ${found} of ${defects.length} defects in the ${set} set.`);
    expect([new Set(defects.map(({ rule }) => rule)).size, found >= defects.length * 0.9]).toEqual([17, true]);
  });

  test.each(Object.keys(ERRORS))("%s goes through the loop, and its redline gives back both texts", async (name) => {
    let { outcome, answer } = await review(bytesOf(name), {}, { name });
    for (let left = 4; outcome.status === "escalated" && left > 0; left--) {
      const answerTo = ({ id }) =>
        id.startsWith("choice")
          ? "1"
          : id.startsWith("party")
            ? `Sample ${id} Ltd`
            : id.startsWith("amount")
              ? "USD 90"
              : id.startsWith("delivery")
                ? "2027-03-01"
                : "30";
      const needed = outcome.result.questions.filter(({ optional }) => !optional);
      const clashes = outcome.result.findings.filter(({ rule }) => rule === "completeness.amount-mismatch");
      const waive = Object.fromEntries(clashes.map(({ id }) => [id, "The answers are made up."]));
      outcome = await answer(outcome, {
        ...Object.fromEntries(needed.map((each) => [each.id, answerTo(each)])),
        waive,
      });
    }
    expect(outcome.status).toBe("done");
    const { files, counts } = outcome.result;
    const resolved = async (how) =>
      textOf(await blocksIn("a.docx", resolveChanges(readFileSync(files.redline_internal), how, "Loopwright")));
    const words = (text) => (name.endsWith(".docx") ? text : text.replace(/[\s•-]+/g, ""));
    expect(words(await resolved("reject"))).toBe(words(await textIn(files.original)));
    expect(words(await resolved("accept"))).toBe(words(await textIn(files.clean)));
    expect(counts.changes > 0).toBe(ERRORS[name].length > 0);
  });
});
