import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, inRepo } from "../support/command.js";
import { oddServer } from "../support/mcp.js";
import { serving } from "../support/service.js";
import { typed } from "../yaml/support.js";

const RECIPE = `import { recipe, task } from "loopwright";
  export default recipe({
    name: "job",
    options: { greeting: { value: "text", description: "" } },
    task: ({ options }) => task({ name: "job", run: () => options.greeting }),
  });`;
const told = ({ lines }, status) => lines.filter((each) => each.status === status);

test("the settings take variables, and only a command that uses one needs it set", async () => {
  const { start, write } = desk();
  write("loopwright.yaml", typed("store: $[PLACE:-data]\njob:\n  greeting: $[WORD] $$[WORD]\n"));
  const args = ["run", write("job.mjs", RECIPE), write("a.json", "{}"), "--json"];
  expect(await start(args).ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("job.greeting needs the variable WORD"),
  });
  expect((await start(args, { WORD: "hello" }).ended).lines).toMatchObject([{ result: typed("hello $[WORD]") }]);
  expect((await start(["runs", "--store", "data", "--json"]).ended).lines).toHaveLength(1);
});

test("the manual's settings are sound", async () => {
  const at = desk();
  at.write("loopwright.yaml", readFileSync(inRepo("examples/settings/loopwright.yaml")));
  const own = ["digest", "orders"].map((name) => at.write(`${name}.mjs`, RECIPE.replaceAll("job", name)));
  const checked = await at.run("doctor", "refunds", ...own, "--json");
  const findings = checked.lines.filter(({ check, status }) => status !== "ok" && check !== "sandbox");
  expect([checked.code, findings]).toEqual([0, []]);
  mkdirSync(join(at.cwd, "inbox"));
  // With no loop, it opens no source.
  const { admin } = await serving(at, []);
  const from = async (origin) => (await admin.get("/api/runs", { origin })).status;
  expect([await from("https://shop.example"), await from("https://other.example")]).toEqual([200, 403]);
});

test("doctor names a misspelt section, the sources of no loop, and a source that is wrong", async () => {
  const { run, write } = desk();
  write("loopwright.yaml", "permision: { roles: {} }\nsources:\n  jb: []\n  job: [{ poll: { url: nowhere } }]\n");
  const checked = await run("doctor", write("job.mjs", RECIPE), "--json");
  expect(told(checked, "fault")).toMatchObject([{ detail: expect.stringContaining("source 1 of job") }]);
  expect(told(checked, "warning").map(({ check }) => check)).toEqual(
    expect.arrayContaining(["sources jb", "section permision"]),
  );
});

test.each([
  ["nodes: { it: odd__bok }", "odd__bok"],
  ["agents: { clerk: { instructions: Book., tools: [odd__book, odd__lok*] } }", "odd__lok*"],
])("doctor finds a misspelt MCP tool in %s", async (text, name) => {
  const { run, write } = desk();
  const file = write("flow.yaml", `mcpServers: ${JSON.stringify({ odd: oddServer().entry })}\n${text}\n`);
  expect(told(await run("doctor", file, "--json"), "fault")).toContainEqual({
    check: "mcp odd",
    status: "fault",
    detail: `It has no tool "${name}", which a loop uses.`,
    mend: expect.stringContaining("odd__book"),
  });
});

test("a loop's file says where sources go, and a recipe says that it needs a name", async () => {
  const { run, write } = desk();
  const flow = await run("run", write("flow.yaml", "nodes: { one: { value: 1 } }\nsources: []\n"));
  expect(flow.stderr).toContain("It goes in loopwright.yaml");
  expect((await run("run", write("job.mjs", RECIPE.replace('name: "job",', "")))).stderr).toContain("needs a name");
});

test("a worker refuses a token that could be guessed beyond loopback, as a server does", async () => {
  const { start, write } = desk();
  const args = ["worker", write("job.mjs", RECIPE), "--store", "data", "--host", "0.0.0.0", "--port", "0"];
  expect(await start(args, { LOOPWRIGHT_TOKEN: "short" }).ended).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("could be guessed"),
  });
});

test("under npm, a command to copy is never one that would ask the registry", async () => {
  const { stdout } = await desk().start(["init"], { npm_execpath: "npm" }).ended;
  expect(stdout).toMatch(/node \S*main\.js run loop\.yaml/);
});
