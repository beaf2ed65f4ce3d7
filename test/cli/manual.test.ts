import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { buildProgram } from "../../src/cli/program.js";
import { ROUTES } from "../../src/server/api/routes.js";
import { inRepo } from "../support/command.js";

const page = (name) => readFileSync(inRepo(`docs/${name}`), "utf8");
const within = (command) => [command, ...command.commands.flatMap(within)];

test("the manual has every command and flag", () => {
  const program = buildProgram();
  const all = readdirSync(inRepo("docs")).flatMap((name) => (name.endsWith(".md") ? page(name) : []));
  const commands = program.commands.map((command) => command.name());
  const flags = within(program).flatMap(({ options }) => options.map(({ long }) => long));
  expect(commands.filter((name) => !new RegExp(`\`${name}[ \`]`).test(page("command-line.md")))).toEqual([]);
  expect(flags.filter((flag) => !all.some((text) => new RegExp(`${flag}(?![\\w-])`).test(text)))).toEqual([]);
});

test("the page on the API has every route", () => {
  const text = page("api.md");
  const isThere = (path) => text.includes(`${path}\``) || text.includes(`${path.slice(path.lastIndexOf("/"))}\``);
  expect(ROUTES.map(({ path }) => path).filter((path) => !isThere(path))).toEqual([]);
});
