import fc from "fast-check";
import { expect, test } from "vitest";
import { literal, numbered, quotation } from "../../src/recipes/research/markdown.js";
import { nodesOf } from "./rig.js";

const MARKUP = [
  ..."[]()<>*_`~#!|\\:-+=&$@. \n\t\r\u202e\u200b字a1",
  ...[
    "[1]",
    "[p1]",
    "【2】",
    "[[3]]",
    "[^1]",
    "![x](y)",
    "http://",
    "https://a.example/x",
    "www.",
    "a.example",
    "me@a.example",
  ],
  ...["mailto:", "<img src=x>", "<!--", "&amp;", "```", "1. ", "2) ", "---", "    ", "[x]: y", "- [ ] "],
];
const markup = fc.array(fc.constantFrom(...MARKUP), { maxLength: 12 }).map((parts) => parts.join(""));
const typesIn = (markdown) => nodesOf(markdown).map(({ type }) => type);
const shownIn = (markdown) =>
  nodesOf(markdown)
    .map(({ value = "" }) => value)
    .join("");

test("no text in a passage becomes a link, markup or a citation", () => {
  fc.assert(
    fc.property(markup, (text) => {
      expect(typesIn(literal(text)).filter((type) => !["paragraph", "text", "inlineCode"].includes(type))).toEqual([]);
      expect(typesIn(quotation(text)).filter((type) => type === "blockquote").length).toBeLessThan(2);
      expect(shownIn(literal(text))).not.toMatch(/\[\d+\]/);
    }),
    { seed: 6, numRuns: 500 },
  );
});

test("no text beside a citation makes a link of it", () => {
  fc.assert(
    fc.property(markup, markup, (before, after) => {
      const markdown = numbered(`${before}[p1]${after}`.replace(/\s/g, " "), () => 7);
      expect(typesIn(markdown).filter((type) => !["paragraph", "text", "inlineCode"].includes(type))).toEqual([]);
      expect(
        shownIn(markdown)
          .match(/\[\d+\]/g)
          .filter((each) => each !== "[7]"),
      ).toEqual([]);
    }),
    { seed: 6, numRuns: 500 },
  );
});

test.each(["-8 °C & 5 * 3 <b>x</b>", "1. See https://a.example/x_y, or me@a.example.", "价格：$5 #1 `a` C:\\b [sic]"])(
  "shows %s as it is written",
  (text) => expect(shownIn(literal(text))).toBe(text),
);
