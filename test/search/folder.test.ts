import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { keepCorpus, openCorpus, passagesOf, readFolder } from "loopwright/search";
import { expect, test } from "vitest";
import { inRepo, startNode } from "../support/command.js";
import { rig, scratch } from "../support/rig.js";

function folderOf(files) {
  const folder = scratch();
  for (const [name, content] of Object.entries<string | Buffer>(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

test("reads every format in every folder, and gives the same hash wherever the folder is", async () => {
  const copy = scratch();
  cpSync(inRepo("samples/research"), copy, { recursive: true });
  const corpus = await readFolder(copy);
  expect(new Set(corpus.files.map((file) => file.split(".")[1]))).toEqual(new Set(["pdf", "docx", "md", "txt"]));
  expect(corpus.passages.find(({ text }) => text.includes("280 km"))).toMatchObject({
    file: "reports/pilot-summary.md",
    heading: "Electric bus pilot: first-year summary › Range",
    place: "¶6–7",
  });
  expect(corpus.hash).toBe((await readFolder(inRepo("samples/research"))).hash);
});

test("says which files it skipped and why, and passes over hidden ones", async () => {
  const outside = folderOf({ "private.md": "Not in the folder." });
  const folder = folderOf({
    "a.MD": "Text.",
    "empty.txt": "",
    "bad.pdf": "%PDF-1.4 cut",
    "x/p.png": "?",
    ".git/x.md": "No.",
    "~$a.docx": "?",
    "out/r.md": "Ours.",
  });
  symlinkSync(join(outside, "private.md"), join(folder, "link.md"));
  symlinkSync("gone.md", join(folder, "broken.md"));
  symlinkSync(folder, join(folder, "x/loop"));
  const { files, skipped } = await readFolder(folder, { except: [join(folder, "out")] });
  expect(files).toEqual(["a.MD"]);
  expect(Object.fromEntries(skipped.map(({ file, reason }) => [file, reason]))).toEqual({
    "bad.pdf": expect.stringContaining("damaged"),
    "broken.md": expect.stringContaining("no such file"),
    "empty.txt": expect.stringContaining("empty"),
    "link.md": expect.stringContaining("leads out of the folder"),
    "x/p.png": expect.stringContaining("not a .txt"),
  });
});

test("reads a single file, and refuses a path that is not there", async () => {
  const folder = folderOf({ "a.md": "Text." });
  expect((await readFolder(join(folder, "a.md"))).files).toEqual(["a.md"]);
  await expect(readFolder(join(folder, "b"))).rejects.toMatchObject({ code: "UNREADABLE_INPUT" });
});

test("keeps a passage's id when other parts of its file change", async () => {
  const [before, after] = await Promise.all(
    ["", "# New\n\nMore.\n\n"].map((start) => readFolder(folderOf({ "a.md": `${start}# Old\n\nText.` }))),
  );
  expect(after.passages[1]).toEqual({ ...before.passages[0], place: "¶4" });
  expect(after.hash).not.toBe(before.hash);
});

test("gives each part of a long table its first row, and each question of an FAQ its answer", async () => {
  const rows = Array.from({ length: 200 }, (_, index) => `| item ${index} | ${index} |`);
  const { passages } = await readFolder(
    folderOf({
      "a.md": ["| Name | Price |", "|-|-|", ...rows].join("\n"),
      "b.txt": "问：能开发票吗？\n答：能。\n问：包邮吗？\n答：包邮。",
    }),
  );
  const parts = passages.filter(({ file }) => file === "a.md");
  expect(parts.length).toBeGreaterThan(2);
  for (const { text } of parts) expect(text).toMatch(/^\| Name \| Price \|\n\| item/);
  expect(passages.slice(parts.length).map(({ text }) => text)).toEqual([
    "问：能开发票吗？\n答：能。",
    "问：包邮吗？\n答：包邮。",
  ]);
});

test("loses no text in cutting, and makes no passage long", () => {
  const words = fc.array(fc.constantFrom("word ", "句子", "。", ". ", "😀", "\n", "x".repeat(400)), {
    maxLength: 300,
    size: "max",
  });
  fc.assert(
    fc.property(fc.array(words, { maxLength: 5 }), (paragraphs) => {
      let count = 0;
      // Numbered, since a passage that repeats another word for word is kept once.
      const blocks = paragraphs.map((parts) => ({
        text: parts
          .map((part) => `${count++}${part}`)
          .join("")
          .replace(/x{50}/g, (run) => run + count++),
      }));
      const cut = passagesOf("a.txt", blocks);
      const whole = (all) => all.map(({ text }) => text.replace(/\s/g, "")).join("");
      expect(whole(cut)).toBe(whole(blocks));
      for (const { text } of cut) expect(text.length <= 1200 && text.isWellFormed()).toBe(true);
    }),
    { seed: 6, numRuns: 60 },
  );
});

test("another process searches the kept text, with the folder gone", async () => {
  const { store, deploy } = rig();
  const { files } = await deploy();
  const corpus = await readFolder(folderOf({ "a.md": "退款三天到账。" }));
  expect(await keepCorpus(files, corpus)).toBe(corpus.hash);
  expect(await openCorpus(files, corpus.hash)).toBe(corpus);
  await expect(openCorpus(files, await files.put(Buffer.from("other")))).rejects.toMatchObject({ code: "NO_CORPUS" });
  const program = `
    import { open } from "loopwright";
    import { openCorpus, search } from "loopwright/search";
    const runtime = await open({ store: process.argv[1] });
    console.log(JSON.stringify(search((await openCorpus(runtime.files, process.argv[2])).passages, "退款多久到账")));
    await runtime.close();`;
  const { lines } = await startNode(["--input-type=module", "-e", program, store, corpus.hash], inRepo("")).ended;
  expect(lines).toEqual([[{ ...corpus.passages[0], coverage: 1 }]]);
});
