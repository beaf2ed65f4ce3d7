import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { agent, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { commandTool, file, findSandbox, runCommand } from "loopwright/workspace";
import { afterEach, describe, expect, test, vi } from "vitest";
import { inRepo, startNode } from "../support/command.js";
import { serve } from "../support/http.js";
import { rig, runOnce, scratch } from "../support/rig.js";
import { calling, lifeline, pathWithRefusal, withBubblewrap, writeAll } from "../support/workspaces.js";

afterEach(() => vi.unstubAllEnvs());
const once = async (options, command) =>
  (await calling([[commandTool(options), { command }]], { clock: undefined }))[0];

describe.each([
  ["with no sandbox", "none", test],
  ["under a wrapper", { wrapper: "env WRAPPED=1" }, test],
  ["under bubblewrap", undefined, withBubblewrap],
])("%s", (_, sandbox, test) => {
  test("a command gives its exit code and its output, bounded and without control codes", async () => {
    expect(await once({ sandbox }, "echo out; echo err >&2; printf '\\033[31mred'; cat; exit 3")).toEqual({
      exitCode: 3,
      timedOut: false,
      output: "out\nerr\nred",
      undone: [],
    });
    const { output } = await once({ sandbox, maxBytes: 400 }, "echo first; yes line | head -n 3000000; echo last");
    expect([output.length < 500, output]).toEqual([
      true,
      expect.stringMatching(/^first\n[\s\S]*left out[\s\S]*\nlast\n$/),
    ]);
  });

  test("a command sees no variable of this process but those that it is given, and keys are blanked", async () => {
    vi.stubEnv("SHOP_DATABASE", "made-up-for-this-test");
    const { output } = await once({ sandbox, env: { AGENT_API_KEY: "made-up-key-1234", MODE: "quick" } }, "env");
    expect(output).not.toMatch(/SHOP_DATABASE|made-up/);
    expect(output.split("\n")).toEqual(expect.arrayContaining(["AGENT_API_KEY=[[secret]]", "MODE=quick", "CI=true"]));
  });

  test("at its timeout the whole process tree is ended, and its changes so far are kept", async () => {
    const line = await lifeline();
    const tools = commandTool({ sandbox, read: [line.folder], timeout: "3s" });
    const [result, listed] = await calling([
      [tools, { command: `touch made; trap '' TERM; ${line.holdApart}` }],
      [file.list, {}],
    ]);
    expect([result.timedOut, result.exitCode, listed]).toEqual([true, null, "made"]);
    if (result.output) await line.closed;
  });

  test("nothing that a command started in the background outlives it", async () => {
    const line = await lifeline();
    const result = await once(
      { sandbox, read: [line.folder] },
      `${line.hold} > out & until [ -s out ]; do sleep 0.05; done`,
    );
    expect(result.exitCode).toBe(0);
    await line.closed;
  });

  test("C1: cancelling ends the whole process tree, and keeps the result of the call that had finished", async () => {
    const line = await lifeline();
    const calls = ["echo finished", line.holdApart].map((command) => ({ name: "run_command", input: { command } }));
    const worker = agent({
      name: "worker",
      model: scriptedModel([{ calls }]),
      tools: [commandTool({ sandbox, read: [line.folder] })],
    });
    const runtime = await rig().deploy([worker]);
    const going = runtime.run(worker, "Go.", { id: "run" });
    await line.connected;
    await runtime.cancel("run");
    await line.closed;
    expect([(await going).status, (await runtime.observations("run"))[0].payload.output]).toEqual([
      "cancelled",
      "finished\n",
    ]);
  });
});

withBubblewrap(
  "the sandbox reaches no listener, socket or file of the user's, and nothing is written outside",
  async () => {
    const [line, home, elsewhere] = [
      await lifeline(),
      writeAll(scratch(), { "notes.txt": "mine" }),
      writeAll(scratch(), { "notes.txt": "mine" }),
    ];
    vi.stubEnv("HOME", home);
    let visits = 0;
    const url = await serve((_, __, response) => response.end(String(++visits)));
    const fetching = `node -e 'fetch("${url}").then((r) => r.text(), (e) => e.cause.code).then(console.log)'`;
    const connecting = `node -e '${readFileSync(join(line.folder, "hold.cjs"), "utf8")}'`;
    const writing = (folder) => `cat ${folder}/notes.txt; mkdir -p ${folder}; echo x > ${folder}/new`;
    expect((await once({}, `${fetching}; ${connecting}`)).output).toBe("ECONNREFUSED\nENOENT\n");
    expect((await once({}, `${writing(home)}; ${writing(elsewhere)}; ls .. ../../..`)).output).not.toMatch(
      /mine|journal/,
    );
    const remounting = `mount -o remount,bind,rw ${elsewhere}`;
    expect((await once({ read: [elsewhere] }, `${remounting}; ${writing(elsewhere)}`)).output).toMatch(
      /mine.*Read-only/,
    );
    expect([visits, readdirSync(home), readdirSync(elsewhere)]).toEqual([0, ["notes.txt"], ["notes.txt"]]);
    expect((await once({ network: true, write: [elsewhere] }, `${fetching}; ${writing(elsewhere)}`)).output).toBe(
      "1\nmine",
    );
    expect(existsSync(join(elsewhere, "new"))).toBe(true);
  },
);

withBubblewrap("a toolchain on PATH is there, but neither the keys beside it nor the store", async () => {
  const folder = writeAll(scratch(), {
    "kit/bin/kit": '#!/bin/sh\ncat "$(dirname "$0")/../lib/data"\n',
    "kit/lib/data": "loaded\n",
    "kit/login": "mine",
  });
  vi.stubEnv("PATH", `${folder}/kit/bin:${process.env.PATH}`);
  expect((await once({}, `kit; ls ${folder}/kit`)).output).toBe("loaded\nbin\nlib\n");
  const store = join(folder, "store");
  const [{ output }] = await calling([[commandTool({ read: [folder] }), { command: `ls ${store}` }]], { store });
  expect(output).toBe("workspaces\n");
});

test("where no sandbox works it is said plainly, and a command that a model chose waits for approval", async () => {
  vi.stubEnv("PATH", pathWithRefusal());
  expect(findSandbox()).toEqual({
    kind: "none",
    why: expect.stringMatching(/does not work here.*No permissions|needs Linux/),
  });
  const proof = join(scratch(), "ran");
  const model = scriptedModel([
    { calls: [{ name: "check" }] },
    { calls: [{ name: "run_command", input: { command: `touch ${proof}` } }] },
    "Done.",
  ]);
  const worker = agent({
    name: "worker",
    model,
    tools: [commandTool(), commandTool({ name: "check", command: "true" })],
  });
  const { runtime, outcome } = await runOnce(worker, "Go.");
  expect([outcome.reason, outcome.requests[0].summary, existsSync(proof)]).toEqual([
    "approval",
    expect.stringMatching(/^No sandbox works here: .*touch/),
    false,
  ]);
  await runtime.approve(outcome.requests[0].id);
  expect([(await runtime.result("run")).status, existsSync(proof)]).toEqual(["done", true]);
  vi.stubEnv("PATH", scratch());
  expect(findSandbox().why).toMatch(/not installed|needs Linux/);
});

test("a wrapper gets the command as one argument, and is told of the workspace and the network", async () => {
  const folder = writeAll(scratch(), {
    "my box": '#!/bin/sh\n[ "$LOOPWRIGHT_WORKSPACE" -ef . ] && echo "$# $LOOPWRIGHT_NETWORK $4"\nshift; exec "$@"\n',
  });
  const command = `echo '$(id)' "a  b"; exit 4`;
  expect(await once({ sandbox: { wrapper: `'${folder}/my box' --flag` } }, command)).toMatchObject({
    exitCode: 4,
    output: `4 0 ${command}\n$(id) a  b\n`,
  });
});

test("a dry run stops at a command that could reach outside", async () => {
  const proof = join(scratch(), "ran");
  const work = task({
    name: "work",
    run: (_, ctx) => ctx.call("touch", commandTool({ sandbox: "none" }), { command: `touch ${proof}` }),
  });
  const { outcome } = await runOnce(work, undefined, { dryRun: true });
  expect([outcome.reason, outcome.detail, existsSync(proof)]).toEqual(["dry_run", `Would run: touch ${proof}`, false]);
});

test("misuse is refused", async () => {
  for (const options of [
    { timeout: "0s" },
    { sandbox: false },
    { sandbox: { wrapper: "" } },
    { sandbox: { wrapper: "./box" } },
    { read: "/x" },
    { netwrk: true },
    { command: "" },
  ])
    expect(() => commandTool(options)).toThrow(expect.objectContaining({ code: "INVALID_OPTION" }));
  const reader = tool({
    name: "reader",
    effect: "read",
    workspace: "read",
    run: (_, call) => runCommand("true", call),
  });
  expect(
    await calling([
      [reader, {}],
      [commandTool({ sandbox: "none" }), { command: "a\0b" }],
    ]),
  ).toEqual([expect.stringMatching(/may write/), expect.stringMatching(/no NUL/)]);
});

test("killed while it ends a command, it leaves no process behind", async () => {
  const line = await lifeline();
  const script = `
    const { launch } = await import(${JSON.stringify(inRepo("dist/harness/workspace/process.js"))});
    const [controller, kill] = [new AbortController(), process.kill.bind(process)];
    process.kill = (...args) => kill(...args) && kill(process.pid, "SIGKILL");
    process.on("SIGTERM", () => controller.abort());
    const argv = ["/bin/sh", "-c", ${JSON.stringify(line.hold)}];
    await launch({ argv, cwd: ".", env: process.env, stdin: "", timeoutMs: 1e6, maxBytes: 100, signal: controller.signal });`;
  const { child, ended } = startNode(["--input-type=module", "-e", script], line.folder, { PATH: process.env.PATH });
  await line.connected;
  child.kill("SIGTERM");
  expect((await ended).signal).toBe("SIGKILL");
  await line.closed;
});
