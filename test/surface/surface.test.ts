// The public surface, against the reports in surface/. `npm run surface` rewrites them.
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { flagSyntax } from "../../src/cli/flags.js";
import { buildProgram } from "../../src/cli/program.js";
import { EXIT } from "../../src/cli/usage.js";
import { builtInRecipes } from "../../src/harness/user-code.js";
import { openApiOf } from "../../src/server/api/openapi.js";
import { ROUTES } from "../../src/server/api/routes.js";
import { inRepo } from "../support/command.js";
import { exportsReport } from "./exports.js";

const block = (title, lines) => [title, ...lines.map((line) => `  ${line}`)].join("\n");

function blocksOf(command, before = []) {
  const words = [...before, command.name()];
  const given = command.registeredArguments.map(({ required, variadic }, place) => {
    const name = command.registeredArguments[place].name() + (variadic ? "..." : "");
    return required ? `<${name}>` : `[${name}]`;
  });
  const flags = command.options.map((option) => option.flags);
  return [block([...words, ...given].join(" "), flags), ...command.commands.flatMap((each) => blocksOf(each, words))];
}

async function flagsOfRecipe(name) {
  const { options = {} } = (await import(`../../src/recipes/${name}/index.ts`)).default;
  const flags = Object.entries(options).map(([flag, { value }]) => flagSyntax(flag, value));
  return block(`loopwright run ${name}`, flags);
}

function variables() {
  const sources = readdirSync(inRepo("src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
  const named = sources.flatMap(
    (file) => readFileSync(inRepo(`src/${file}`), "utf8").match(/\bLOOPWRIGHT_[A-Z_]+/g) ?? [],
  );
  return [...new Set(named)].sort();
}

test("the exports and their types are those on record", async () => {
  await expect(exportsReport()).toMatchFileSnapshot(inRepo("surface/exports.txt"));
});

test("the commands, flags, variables and exit codes are those on record", async () => {
  const exits = Object.entries(EXIT).map(([name, code]) => `${code} ${name}`);
  const blocks = [
    ...blocksOf(buildProgram()),
    ...(await Promise.all(builtInRecipes().map(flagsOfRecipe))),
    block("Variables", variables()),
    block("Exit codes", exits),
  ];
  await expect(`${blocks.join("\n\n")}\n`).toMatchFileSnapshot(inRepo("surface/commands.txt"));
});

test("the routes and their shapes are those on record", async () => {
  const { info, ...document } = openApiOf(ROUTES);
  const text = JSON.stringify({ ...document, info: { title: info.title, version: "any" } }, null, 1);
  await expect(`${text}\n`).toMatchFileSnapshot(inRepo("surface/openapi.json"));
});
