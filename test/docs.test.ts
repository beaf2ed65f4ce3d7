import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { dashed } from "../src/cli/flags.js";
import { buildProgram } from "../src/cli/program.js";
import { builtInRecipes } from "../src/harness/user-code.js";
import { inRepo } from "./support/command.js";
import { filesIn, linksIn, nodesOf, PAGES, read, textOf, within } from "./support/pages.js";

const READMES = ["README.md", "README.zh-CN.md"];
const nodes = Object.fromEntries(PAGES.map((page) => [page, nodesOf(page)]));
const blocksIn = (page, languages) =>
  nodes[page].filter(({ type, lang }) => type === "code" && languages.includes(lang)).map(({ value }) => value);
/** What a reader may paste into a shell. */
const typedIn = (page) => [
  ...blocksIn(page, ["sh"]),
  ...nodes[page].filter(({ type }) => type === "inlineCode").map(({ value }) => value),
];

/** As GitHub makes them. */
function anchorsOf(page) {
  const slugs = (nodes[page] ?? nodesOf(page))
    .filter(({ type }) => type === "heading")
    .map((heading) =>
      textOf(heading)
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  return slugs.map((slug, place) => {
    const earlier = slugs.slice(0, place).filter((other) => other === slug).length;
    return earlier ? `${slug}-${earlier}` : slug;
  });
}

const squeezed = (code) => code.replace(/\s+/g, "");
const tests = ["test", "examples"]
  .flatMap((folder) => filesIn(folder, /\.test\.ts$/))
  .map((path) => [path, read(path)]);
/** A test names the file, or the example's folder that it is in, or lies beside it. */
function isTested(path) {
  const [, folder] = /^(examples\/[^/]+)\//.exec(path) ?? [];
  const name = path.replace(/^examples\//, "").replace(/\.ts$/, "");
  const named = new RegExp(`["/]${name}\\.[jt]s"|${name.replaceAll(".", "\\.")}"${folder ? `|${folder}["/]` : ""}`);
  return tests.some(([test, text]) => named.test(text) || (folder && test.startsWith(`${folder}/`)));
}
const tested = [
  ...filesIn("examples", /\.(ts|m?js|yaml)$/).filter(isTested),
  // Those that examples/reminders.ts loads.
  ...filesIn("examples/skills", /\.(ts|md)$/),
  ...filesIn("skills", /\.(yaml|md)$/),
  ...filesIn("samples", /\.yaml$/),
].map((path) => squeezed(read(path)));

const program = buildProgram();
const recipeFlags = new Map();
for (const name of builtInRecipes()) {
  const { options = {} } = (await import(`../src/recipes/${name}/index.ts`)).default;
  recipeFlags.set(
    name,
    Object.keys(options).map((option) => `--${dashed(option)}`),
  );
}

/** The words after each `loopwright` that is used as a command. */
function commandsIn(script) {
  const bare = script
    .replaceAll("\\\n", " ")
    .replace(/"[^"]*"|'[^']*'/g, "TEXT")
    .replace(/(^|\s)#.*/g, "");
  const uses = bare.matchAll(/(?:^|&&|[|;(]|\bexec \w+)[ \t]*(?:\w+=\S+ +)*(?:npx )?loopwright +([^\n&|;)]+)/gm);
  return [...uses].map(([, words]) => words.trim().split(/ +/));
}

/** Those of a command's words that the command line does not know. */
function unknownAmong(words) {
  const inside = (parent, word) => parent.commands.find((command) => command.name() === word);
  const first = inside(program, words[0]);
  if (!first && /^[a-z]/.test(words[0])) return [words[0]];
  const isGroup = first?.commands.length > 0;
  const second = isGroup ? inside(first, /^[a-z]/.test(words[1] ?? "") ? words[1] : "list") : undefined;
  if (isGroup && !second) return [words[1]];
  const known = [
    "--help",
    ...[program, first, second].flatMap((command) => command?.options.map(({ long }) => long) ?? []),
    // A fork takes the flags of the loop that its run is of.
    ...(words[0] === "fork" ? [...recipeFlags.values()].flat() : []),
    ...words.flatMap((word) => recipeFlags.get(word.split("/")[0]) ?? []),
  ];
  return words.map((word) => word.split("=")[0]).filter((word) => /^--\w/.test(word) && !known.includes(word));
}

const FETCHES_BY_NAME =
  /\b(?:npx|bunx|(?:npm|pnpm|yarn|bun) +(?:i|install|add|exec|x|dlx|create|global add)\b(?: +[\w@/.-]+)*?)(?: +-\S+)* +loopwright(?![\w./-])/g;

describe.each(PAGES)("%s", (page) => {
  test("has links and anchors that lead somewhere", () => {
    const broken = linksIn(page, nodes[page]).filter(
      ({ path, anchor }) => !existsSync(inRepo(path)) || (anchor && !anchorsOf(path).includes(anchor)),
    );
    expect(broken).toEqual([]);
  });

  test("takes its snippets from files that tests use", () => {
    // The YAML page's own are loaded where they stand, by yaml/command.test.ts.
    const languages = page === "docs/yaml.md" ? ["ts", "js"] : ["ts", "js", "yaml"];
    const snippets = blocksIn(page, languages).map((code) => code.replace(/^# \S+\.yaml\n/, ""));
    expect(snippets.filter((code) => !tested.some((file) => file.includes(squeezed(code))))).toEqual([]);
  });

  test("shows only commands and flags that exist", () => {
    expect(typedIn(page).flatMap(commandsIn).flatMap(unknownAmong)).toEqual([]);
  });

  test("does not fetch the package by name, since it is not on the registry", () => {
    expect(read(page).match(FETCHES_BY_NAME) ?? []).toEqual([]);
  });
});

test.each(READMES)("the table in %s lists every page", (readme) => {
  const tables = nodes[readme].filter(({ type }) => type === "table").flatMap(within);
  const listed = [...READMES, ...linksIn(readme, tables).map(({ path }) => path)];
  expect(PAGES.filter((page) => !listed.includes(page))).toEqual([]);
});

test("the checks notice a wrong command, a wrong flag and a fetch by name", () => {
  const script = "loopwright rnu && loopwright tokens make\nA=1 loopwright run refunds --today 1 --party x # --no";
  expect(commandsIn(script).flatMap(unknownAmong)).toEqual(["rnu", "make", "--party"]);
  const fetches = ["npx -y loopwright", "npm i -g loopwright@1", "pnpm add zod loopwright", "npm i loopwright-1.tgz"];
  expect(fetches.map((command) => command.match(FETCHES_BY_NAME) !== null)).toEqual([true, true, true, false]);
});
