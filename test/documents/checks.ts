import fc from "fast-check";
import { unzipSync } from "fflate";
import { applyChanges, readDocument, writeClean, writeRedline } from "loopwright/documents";
import { expect } from "vitest";
import { allNamed, parseStrictly, partOf, resolveChanges } from "../support/redline.js";

export const OPTIONS = { author: "Our side", date: new Date("2026-03-01T09:30:00Z"), comments: true };

export const textFile = (name, text) => ({ name, bytes: Buffer.from(text) });
export const blocksOf = async (file) =>
  (await readDocument(file.bytes ? file : { name: "a.docx", bytes: file })).blocks;
export const textsOf = async (file) => (await blocksOf(file)).map(({ text }) => text);

/** The change that replaces the first `quote` in the blocks. */
export function replacing(blocks, quote, text, more = {}) {
  const block = blocks.findIndex((each) => each.text.includes(quote));
  const start = blocks[block].text.indexOf(quote);
  return { block, start, end: start + quote.length, text, ...more };
}

const WORDS = [
  "",
  "",
  "x",
  "30 days",
  "三十日",
  " and ",
  "<a & b>",
  "**",
  "_",
  "a|b",
  "1. ",
  "# ",
  "\t",
  "😀",
  "a\nb",
  "\u0007",
  "[",
  "`",
  "：",
  "\\",
];

/** Valid changes of every kind. */
export function changesFor(blocks) {
  const index = fc.nat(blocks.length - 1);
  const offset = fc.oneof(fc.nat(1000), fc.constantFrom(0, 1000));
  const comment = fc.constantFrom(undefined, "Why <this> & that");
  const words = fc.constantFrom(...WORDS);
  const ranges = fc.record({
    block: index,
    one: offset,
    other: offset,
    text: fc.option(words, { nil: undefined }),
    comment,
  });
  const additions = fc.record({
    after: fc.integer({ min: -1, max: blocks.length - 1 }),
    text: words.map((word) => `${word}New${word}`),
    like: fc.option(index, { nil: undefined, freq: 2 }),
    comment,
  });
  return fc
    .tuple(fc.array(ranges, { maxLength: 14, size: "max" }), fc.array(additions, { maxLength: 4 }))
    .map(([drafts, added]) => {
      const changes = [];
      for (const { block, one, other, text, comment } of drafts) {
        const characters = [...blocks[block].text];
        const at = (share) => characters.slice(0, Math.round((share * characters.length) / 1000)).join("").length;
        const [start, end] = [at(Math.min(one, other)), at(Math.max(one, other))];
        const clashes = changes.some(
          (each) => each.block === block && each.text !== undefined && each.start < end && start < each.end,
        );
        changes.push(
          text === undefined || clashes ? { block, start, end, comment: "Note" } : { block, start, end, text, comment },
        );
      }
      return [...changes, ...added];
    });
}

/** What Word insists on, and other programs forgive. */
export function expectSound(bytes) {
  for (const name of Object.keys(unzipSync(bytes)))
    if (/(comments|Types\])\.xml$|\.rels$/.test(name)) parseStrictly(partOf(bytes, name));
  const root = parseStrictly(partOf(bytes));
  const shown = (name) => allNamed(root, name).filter((node) => !within(node, ["Fallback"]));
  const ids = (nodes) => nodes.map((node) => node.getAttributeNS(root.namespaceURI, "id")).sort();
  const tracked = ids(
    ["ins", "del", "moveTo", "moveFrom", "rPrChange", "pPrChange", "bookmarkStart"].flatMap((name) =>
      allNamed(root, name),
    ),
  );
  expect(tracked).toEqual([...new Set(tracked)]);
  const comments = partOf(bytes, "word/comments.xml");
  for (const name of ["commentRangeStart", "commentRangeEnd", "commentReference"])
    expect(ids(shown(name))).toEqual(comments ? ids(allNamed(parseStrictly(comments), "comment")) : []);
  expect(allNamed(root, "t").filter((node) => within(node, ["del"])).length).toBe(0);
  expect(allNamed(root, "ins").filter((node) => within(node, ["ins", "del", "moveTo", "r"], "p")).length).toBe(0);
  expect(allNamed(root, "pPr").filter((node) => node.previousSibling).length).toBe(0);
  expect(allNamed(root, "tc").filter((node) => !["p", "sdt"].includes(node.lastChild.localName)).length).toBe(0);
}

function within(node, names, limit?) {
  for (let each = node.parentNode; each && each.localName !== limit; each = each.parentNode)
    if (names.includes(each.localName)) return true;
  return false;
}

const words = (blocks) =>
  blocks.filter(({ text }) => text.trim() !== "").map(({ text, cell }) => (cell ? { text, cell } : text));

/** The promise of both writers, for any format. */
export async function expectRoundTrip(file, changes) {
  const { blocks, format } = await readDocument(file);
  const result = applyChanges(blocks, changes);
  const redline = await writeRedline(file, changes, OPTIONS);
  expectSound(redline);
  const rejected = await blocksOf(resolveChanges(redline, "reject", OPTIONS.author));
  const unheaded = (all) => all.map((block) => (format === "docx" ? block : { ...block, heading: undefined }));
  // An edit takes a content control out of its placeholder state, which cannot be tracked.
  const settled = (all) => unheaded(all).map((block) => ({ ...block, placeholders: undefined }));
  expect(settled(rejected)).toEqual(settled(blocks));
  expect(words(await blocksOf(resolveChanges(redline, "accept", OPTIONS.author)))).toEqual(words(result));
  const { extension, bytes } = await writeClean(file, changes);
  const clean = await blocksOf({ name: `clean.${extension}`, bytes });
  const squeezed = (all) => all.map(({ text }) => text.replace(/\s/g, "")).join("");
  if (format === "txt" || format === "md") expect(squeezed(clean)).toBe(squeezed(result));
  else {
    expectSound(bytes);
    expect(words(clean)).toEqual(words(result));
  }
  return redline;
}
