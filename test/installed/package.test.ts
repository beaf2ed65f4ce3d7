// The tarball, installed as the README says, in a project that cannot see the checkout.
import { execFile } from "node:child_process";
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { inRepo, startNode } from "../support/command.js";
import { serving } from "../support/service.js";

const project = mkdtempSync(join(tmpdir(), "loopwright-project-"));
const manifest = JSON.parse(readFileSync(inRepo("package.json"), "utf8"));
const SAMPLES = "node_modules/loopwright/samples";
const ENTRIES = Object.keys(manifest.exports)
  .filter((entry) => !entry.endsWith(".json"))
  .map((entry) => `loopwright${entry.slice(1)}`);

// `npm run` passes on its own project's settings, such as the folder to install in.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(config_local_prefix|config_allow_scripts|package_)/.test(name),
  ),
);
const npm = (cwd, ...args) => promisify(execFile)("npm", args, { cwd, env, maxBuffer: 2 ** 26 });
const write = (name, text) => writeFileSync(join(project, name), text);
const node = (...args) => startNode(args, project).ended;
const start = (args, more = {}) => startNode(["node_modules/.bin/loopwright", ...args], project, more);
const loopwright = (...args) => start([...args, "--json"]).ended;
const statuses = ({ lines }) => lines.flatMap(({ status }) => status ?? []).sort();

beforeAll(async () => {
  await npm(inRepo(""), "pack", "--pack-destination", project);
  write("package.json", JSON.stringify({ private: true, type: "module" }));
  const own = ["typescript", "@types/node"].map((name) => `${name}@${manifest.devDependencies[name]}`);
  await npm(project, "install", `./loopwright-${manifest.version}.tgz`, `zod@${manifest.dependencies.zod}`, ...own);
});
afterAll(() => rmSync(project, { recursive: true, force: true }));

test("decides the sample refunds, and writes their payouts", async () => {
  const pass = await loopwright("run", "refunds", `${SAMPLES}/refunds/orders.csv`, "--today", "2026-06-16");
  expect([pass.code, statuses(pass).length]).toEqual([0, 15]);
  expect(readdirSync(join(project, "loopwright-out/refunds"))).toContainEqual(expect.stringMatching(/^payouts-/));
});

test("redlines the sample contracts, and reads a PDF", async () => {
  const pass = await loopwright("run", "contracts", `${SAMPLES}/contracts`);
  expect([pass.code, statuses(pass).length]).toEqual([0, 2]);
  for (const { result } of pass.lines) expect(existsSync(join(project, result.files.redline_send))).toBe(true);
  const research = await loopwright("run", "research", `${SAMPLES}/research`, "--question", "battery warranty");
  expect(research.lines[0].result.sources[0].file).toBe("battery-warranty.pdf");
});

test("serves the API, and the console with every file that it names", async () => {
  const { admin, as } = await serving({ start }, ["refunds", "contracts"]);
  expect((await admin.get("/api/loops")).body.loops.map(({ name }) => name)).toEqual(["refunds", "contracts"]);
  const page = (await as(undefined).get("/")).body;
  const files = [...page.matchAll(/(?:src|href)="\.?(\/assets\/[^"]+)"/g)].map(([, path]) => path);
  expect(files.map((path) => path.split(".").at(-1))).toEqual(expect.arrayContaining(["js", "css"]));
  for (const path of files) expect([path, (await as(undefined).get(path)).status]).toEqual([path, 200]);
});

test("runs the loop that init writes", async () => {
  await loopwright("init");
  const pass = await loopwright("run", "loop.yaml", "loop-input.jsonl");
  expect([pass.code, statuses(pass)]).toEqual([0, expect.arrayContaining(["done"])]);
});

test("runs a user's TypeScript task, whose types are checked along with those of every entry point", async () => {
  copyFileSync(inRepo("test/fixtures/typed-task.ts"), join(project, "task.ts"));
  write("entries.ts", ENTRIES.map((entry, place) => `export * as entry${place} from "${entry}";`).join("\n"));
  const compilerOptions = { strict: true, module: "nodenext", target: "es2023", types: ["node"], outDir: "built" };
  write("tsconfig.json", JSON.stringify({ compilerOptions, include: ["*.ts"] }));
  const compiled = await node("node_modules/typescript/bin/tsc");
  expect([compiled.stdout, compiled.code]).toEqual(["", 0]);
  expect(await node("built/entries.js")).toMatchObject({ stderr: "", code: 0 });

  write("prices.jsonl", '{"id":"a","cents":21}\n');
  for (const file of ["task.ts", "built/task.js"]) {
    const pass = await loopwright("run", file, "prices.jsonl", "--store", `${file}.store`);
    expect(pass.lines).toMatchObject([{ status: "done", result: 42 }]);
  }
});

test("says what to install for PostgreSQL, which is left out", async () => {
  const { code, stderr } = await loopwright("runs", "--store", "postgres://127.0.0.1:1/loops");
  expect([code > 0, stderr]).toEqual([true, expect.stringMatching(/npm install.* pg-boss/)]);
});

test("says how to mend an install whose SQLite driver was not built", async () => {
  const built = join(project, "node_modules/better-sqlite3/build");
  renameSync(built, `${built}-away`);
  onTestFinished(() => renameSync(`${built}-away`, built));
  const { code, stderr } = await loopwright("run", "refunds", `${SAMPLES}/refunds/orders.csv`);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/not built .* npm rebuild better-sqlite3\n$/)]);
});
