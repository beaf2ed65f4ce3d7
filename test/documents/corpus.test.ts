import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import fc from "fast-check";
import { readDocument, textOf, writeClean, writeRedline } from "loopwright/documents";
import { describe, expect, test } from "vitest";
import { scratch } from "../support/rig.js";
import { blocksOf, changesFor, expectRoundTrip, OPTIONS, textFile } from "./checks.js";
import { negotiatedDraft } from "./word.js";

const folder = process.env.LOOPWRIGHT_CORPUS && join(process.env.LOOPWRIGHT_CORPUS, "contracts");
const names = folder ? readdirSync(folder).filter((name) => name !== "SOURCES.md") : [];
const contracts = names.map((name) => ({ name, bytes: readFileSync(join(folder, name)) }));
const someChanges = async (file, numRuns) => fc.sample(changesFor(await blocksOf(file)), { seed: 4, numRuns });

describe.skipIf(!folder)("the public contracts (skipped unless LOOPWRIGHT_CORPUS is set)", () => {
  test("are all read, with no marks or page numbers left in their text", async () => {
    for (const file of contracts) {
      const { format, blocks } = await readDocument(file);
      expect([file.name.endsWith(format), textOf(blocks).length > 1000], file.name).toEqual([true, true]);
      expect(
        blocks.filter(
          ({ text, cell }) => /<span|(?<![[*])\*\*(?![*\]])/.test(text) || (!cell && /^(Page )?\d+$/.test(text)),
        ),
      ).toEqual([]);
    }
  });

  test("give the original when our changes are rejected, and the result when they are accepted", async () => {
    for (const file of contracts)
      for (const changes of await someChanges(file, 2)) await expectRoundTrip(file, changes);
  });

  test("come back unchanged as text and Markdown when nothing is changed", async () => {
    for (const file of contracts.filter(({ name }) => /\.(md|txt)$/.test(name)))
      expect(file.bytes.equals((await writeClean(file, [])).bytes), file.name).toBe(true);
  });
});

test.skipIf(!folder || spawnSync("soffice", ["--version"]).status !== 0)(
  "LibreOffice opens every Word redline and sees its tracked changes (skipped without soffice or LOOPWRIGHT_CORPUS)",
  async () => {
    const cwd = scratch();
    const files = [
      negotiatedDraft(),
      textFile("a.md", "# 合同\n\n1. 租金\n\n| a |\n|-|"),
      ...contracts.filter(({ name }) => name.endsWith(".docx")),
    ];
    for (const [index, file] of files.entries()) {
      const [changes] = await someChanges(file, 1);
      writeFileSync(
        join(cwd, `${index}.docx`),
        await writeRedline(file, [...changes, { after: 0, text: "Added clause", comment: "Reason" }], OPTIONS),
      );
    }
    const profile = `-env:UserInstallation=${pathToFileURL(join(cwd, "profile"))}`;
    spawnSync("soffice", [profile, "--headless", "--convert-to", "fodt", ...files.map((_, index) => `${index}.docx`)], {
      cwd,
    });
    for (const index of files.keys()) {
      const opened = readFileSync(join(cwd, `${index}.fodt`), "utf8");
      expect(opened).toMatch(/<text:insertion>\s*<office:change-info>\s*<dc:creator>Our side</);
      expect(["Added clause", "Reason"].filter((text) => !opened.includes(text))).toEqual([]);
    }
  },
);
