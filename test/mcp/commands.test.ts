import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { desk, inRepo, startNode, until } from "../support/command.js";
import { byNode, isAlive, oddServer, official } from "../support/mcp.js";
import { modelServer } from "../support/model-server.js";

const loopOn = (odd, name, settings = {}) => `import { task } from "loopwright";
  import { mcp } from "loopwright/mcp";
  const servers = mcp(${JSON.stringify({ odd: { ...odd.entry, ...settings } })});
  export default task({ name: "job", run: (_, ctx) => ctx.call("it", servers.tool("odd", "${name}"), {}) });`;

test("the filing example reads through the filesystem server, and writes after an approval and a restart", async () => {
  const script = [{ calls: [{ name: "files__read_text_file", input: { path: "note.txt" } }] }, { text: "Tea." }];
  const server = await modelServer(() => script.shift());
  const { start, write, cwd } = desk();
  mkdirSync(join(cwd, "notes"));
  write("notes/note.txt", "Buy tea.");
  write("mcp.json", JSON.stringify({ mcpServers: { files: byNode(official("filesystem"), "notes") } }));
  const run = (...args) => start([...args, "--json"], { MODEL_URL: server.url }).ended;
  const example = inRepo("examples/filing.ts");
  const first = await run("run", example, write("a.json", '{"id":"a","question":"What to buy?"}'));
  expect([first.lines[0].reason, server.requests[1].messages.at(-1).content]).toEqual(["approval", "Buy tea."]);
  await run("approve", (await run("requests")).lines[0].request);
  expect(await run("run", example)).toMatchObject({ code: 0, lines: [{ status: "done" }] });
  expect(readFileSync(join(cwd, "notes/a.txt"), "utf8")).toBe("Tea.");
});

test("doctor lists a server's tools and calls none, and replays runs though it is down", async () => {
  const odd = oddServer();
  const { run, write } = desk();
  const file = write(
    "job.ts",
    loopOn(odd, "book", { env: { DB_KEY: "hunter2-hunter2" }, tools: { book: { approval: true }, bok: {} } }),
  );
  await run("run", file, write("a.json", "{}"));
  expect(await run("doctor", file)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(
      /mcp odd: It offers 4 tools: 4 unrepeatable\.\nwarning mcp odd: It has no tool "bok"/,
    ),
  });
  expect([odd.calls(), odd.pids().some(isAlive)]).toEqual([[], false]);
  odd.goDown();
  expect(await run("doctor", file)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/fault +mcp odd: .*database is away. Key: \[\[secret]].*1 of 1 unfinished runs fit/s),
  });
});

test("a process that is killed during a call leaves it in doubt, and does not make it again", async () => {
  const odd = oddServer();
  const { start, run, write } = desk();
  const args = ["run", write("job.ts", loopOn(odd, "hang")), write("a.json", "{}"), "--json"];
  const { child, ended } = start(args);
  await until(() => odd.calls().length > 0);
  child.kill("SIGKILL");
  await ended;
  expect([(await run(...args)).lines[0].reason, odd.calls()]).toEqual(["in_doubt", ["hang"]]);
});

test.skipIf(process.platform === "win32")("Ctrl-C at a terminal lets a call in flight finish", async () => {
  const odd = oddServer();
  const { run, write, cwd } = desk();
  const args = ["run", write("job.ts", loopOn(odd, "slow")), write("a.json", "{}"), "--json"];
  const child = spawn(process.execPath, [inRepo("dist/cli/main.js"), ...args], { cwd, env: {}, detached: true });
  onTestFinished(() => void child.kill("SIGKILL"));
  await until(() => odd.calls().length > 0);
  process.kill(-child.pid, "SIGINT");
  await once(child.stderr, "data");
  odd.release();
  await once(child, "close");
  expect([(await run(...args)).lines[0].result, odd.calls()]).toEqual([{ text: "Did slow." }, ["slow"]]);
});

test.each(["await runtime.close();", ""])(
  "a program that ends with %j exits by itself, and leaves no server",
  async (last) => {
    const odd = oddServer("stubborn");
    const { write, cwd } = desk();
    const from = (file) => JSON.stringify(inRepo(`dist/${file}`));
    const program = `import { open } from ${from("index.js")}; import { mcp } from ${from("mcp.js")};
    const runtime = await open();
    console.log((await runtime.run(mcp({ odd: ${JSON.stringify(odd.entry)} }).tool("odd", "book"), {})).output.text); ${last}`;
    expect(await startNode([write("main.mjs", program)], cwd).ended).toMatchObject({ code: 0, stdout: "Did book.\n" });
    await until(() => !odd.pids().some(isAlive));
  },
);
