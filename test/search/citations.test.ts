import { checkCitations, citationsIn } from "loopwright/search";
import { expect, test } from "vitest";

const passages = [
  {
    id: "p1",
    file: "a.md",
    heading: "Range",
    place: "¶1",
    text: "In January, range fell to 18.5 km.\nIt's the heating.",
  },
  { id: "p2", file: "b.md", heading: "", place: "¶1", text: "续航降至１８５公里，下降约三成。" },
];
const check = (text) => checkCitations(text, passages);

test("finds citations as models write them, and leaves other brackets alone", () => {
  const text = "a [p1] b [p1, p2] c【p2、p1】 d [^p1] e [sic] [see page 3] []";
  expect(citationsIn(text).map(({ ids }) => ids)).toEqual([["p1"], ["p1", "p2"], ["p2", "p1"], ["p1"]]);
  expect(citationsIn(text).map(({ start, end }) => text.slice(start, end))[2]).toBe("【p2、p1】");
});

test("gives the cited passages in order, and what resolves to none", () => {
  expect(check("One [p2][p9]. Two [p1] [3] [p2].")).toEqual({
    cited: [passages[1], passages[0]],
    unknown: ["p9", "3"],
    misquoted: [],
    uncited: [],
  });
});

test("names each paragraph that cites nothing, but not one that leads into a list", () => {
  expect(check("There are two:\n- One [p1]\n\n- Two\n---").uncited).toEqual(["- Two"]);
});

test.each([
  'It "fell to 18.5 km. It’s the heating" [p1].',
  "“In January … the heating” [p1]",
  "报告称「续航降至185公里」[p2]",
  "The drivers' and the owners' view isn't known [p1].",
])("accepts %s", (text) => expect(check(text).misquoted).toEqual([]));

test.each([
  ['It "fell to 185 km" [p1].', "fell to 185 km"],
  ['It "fell to 18" [p1].', "fell to 18"],
  ["报告称“续航降至85公里”[p2]", "续航降至85公里"],
  ["报告称“85公里”[p2]", "85公里"],
  ["It “fell to 18.5 km” [p2].", "fell to 18.5 km"],
  ["“the heating … In January” [p1]", "the heating … In January"],
  ["It was 'a complete disaster' [p1].", "a complete disaster"],
])("finds the misquotation in %s", (text, quote) => expect(check(text).misquoted).toEqual([quote]));
