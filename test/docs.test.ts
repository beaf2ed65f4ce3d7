import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { inRepo } from "./support/command.js";

const pages = [
  "README.md",
  ...readdirSync(inRepo("docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

test.each(pages)("in %s, every link leads somewhere and every snippet comes from an example", (page) => {
  const text = readFileSync(inRepo(page), "utf8");
  const links = [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, link]) => join(dirname(inRepo(page)), link));
  expect(links.filter((link) => !existsSync(link))).toEqual([]);
  const squeezed = (code) => code.replace(/\s+/g, "");
  const examples = links
    .filter((link) => /examples.*\.ts$/.test(link))
    .map((link) => squeezed(readFileSync(link, "utf8")));
  const snippets = [...text.matchAll(/```ts\n([^`]+)```/g)].map(([, code]) => code);
  expect(snippets.filter((code) => !examples.some((example) => example.includes(squeezed(code))))).toEqual([]);
});
