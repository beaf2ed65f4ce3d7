import { readFileSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { matching } from "../../src/harness/workspace/patterns.js";
import { protectedPaths } from "../../src/recipes/fix/protected.js";
import { inRepo, runExample, startNode } from "../support/command.js";
import { fixing, MEND, modelFlags, TEST } from "../support/fixing.js";
import { serve } from "../support/http.js";
import { modelServer } from "../support/model-server.js";
import { scratch } from "../support/rig.js";
import { git, pathWithRefusal, withBoth, withGit, writeAll } from "../support/workspaces.js";

const AGENT = ["--maker-command", "node agent.js"];

withGit("bad input gets a message that names the cause", async () => {
  const { top, run, fix, branches } = fixing();
  const empty = scratch();
  git(empty, "init", "--quiet");
  const at = (folder) => run("run", "fix", folder, "--test", TEST, ...AGENT);
  const cases = [
    [() => run("run", "fix", "--test", TEST), 1, "Name the repository"],
    [() => at("nowhere"), 2, "There is no folder nowhere"],
    [() => at(scratch()), 2, "is not in a git checkout"],
    [() => at(empty), 2, "has no commit yet"],
    [() => run("run", "fix", top, ...AGENT), 2, 'as in --test "npm test"'],
    [() => fix(), 2, "Give a maker"],
    [() => fix(...AGENT, "--review"), 2, "--review needs a model"],
    [() => fix(...AGENT, "--test-timeout", "0s"), 2, "must be a duration"],
    [() => fix(...AGENT, "--maker-env", "UNSET_NAME"), 2, "UNSET_NAME is not set"],
    [() => fix(...AGENT, "--test", "no-such-runner"), 1, /test command could not be started.*no-such-runner/],
    [() => fix(...AGENT, "--test", "npm run nothing"), 1, /test command could not be started.*Missing script/],
    [() => fix("--maker-command", "touch check.js", "--test", "node check.js"), 1, /could not be started.*Cannot find/],
    [() => fix(...AGENT, "--unsandboxed", "--test", `${TEST} '${top}/test'`), 2, /--test names .* your own checkout/],
    [() => fix("--unsandboxed", "--maker-command", `cd '${top}' && node agent.js`), 2, "give a relative path"],
    [() => fix(...AGENT, "--test", "true"), 1, "The tests already pass"],
    [() => fix(...AGENT, "--test", "sleep 600", "--test-timeout", "300ms"), 1, "did not end within 300ms"],
    [() => fix("--maker-command", "no-such-agent"), 1, /maker command could not be started.*no-such-agent/],
  ];
  for (const [attempt, code, words] of cases)
    expect(await attempt()).toMatchObject({ code, stderr: expect.stringMatching(words) });
  expect(branches()).toBe("");
});

withGit(
  "run inside a subfolder, with an uncommitted test and installed dependencies, it leaves git status as it was",
  async () => {
    const { top, home, passes } = fixing({ under: "spec/tokens", files: { ".gitignore": "node_modules\n" } });
    const folder = join(top, "spec/tokens");
    writeAll(top, { "node_modules/dep/index.js": "", "spec/tokens/check.cjs": 'require("dep");' });
    writeAll(home, { ".gitconfig": "[user]\nname = Grace\nemail = grace@example.test\n[commit]\ngpgSign = true\n" });
    const status = git(top, "status", "--porcelain");
    const server = await modelServer((_, count) => (count === 1 ? { calls: [MEND] } : { text: "Done." }));
    const args = [
      inRepo("dist/cli/main.js"),
      "run",
      "fix",
      ".",
      "--test",
      `node check.cjs && ${TEST}`,
      "--out",
      "results",
      "--json",
      ...modelFlags(server),
    ];
    const again = () => startNode(args, folder, { PATH: process.env.PATH, HOME: home }).ended;
    const { lines, stderr } = await again();
    expect([lines[0].status, stderr, (await again()).lines]).toEqual([
      "done",
      expect.stringContaining("1 uncommitted"),
      lines,
    ]);
    const { branch, patch } = lines[0].result;
    expect([git(top, "status", "--porcelain"), passes(branch), git(top, "log", "-1", "--format=%an", branch)]).toEqual([
      status,
      true,
      "Grace",
    ]);
    expect(readFileSync(patch, "utf8").match(/^diff .*/gm)).toEqual([
      "diff --git a/spec/tokens/src/token.js b/spec/tokens/src/token.js",
    ]);
  },
);

withGit("the same command is the same run until the files or the installed dependencies change", async () => {
  const log = scratch();
  const { top, fix } = fixing({ files: { ".gitignore": "node_modules\n" } });
  const again = () =>
    fix(
      "--test",
      `node_modules/runner && ${TEST}`,
      "--maker-command",
      `node agent.js; echo x >> ${log}/log`,
      "--maker-write",
      log,
    );
  expect((await again()).lines).toMatchObject([{ status: "failed", reason: "command_not_found" }]);
  writeAll(top, { "node_modules/runner": "#!/bin/sh\n" });
  const [first, second] = [await again(), await again()];
  expect([first.lines[0].status, second.lines, readFileSync(join(log, "log"), "utf8")]).toEqual([
    "done",
    first.lines,
    "x\n",
  ]);
  expect([first.stderr, second.stderr].map((text) => text.includes("ended earlier"))).toEqual([false, true]);
  writeAll(top, { "src/more.js": "" });
  expect((await again()).lines[0].run).not.toBe(first.lines[0].run);
});

withGit("--protect and --unprotect may each be given many times", async () => {
  const maker = [
    "--maker-command",
    "node agent.js; echo >> package.json; touch test/more.js test/other.js NOTES.md notes.txt",
  ];
  const { top, fix } = fixing();
  const { lines } = await fix(
    ...maker,
    "--unprotect",
    "package.json",
    "--unprotect",
    "test/more.js",
    "--protect",
    "*.{md,rst},docs",
    "--protect",
    "*.txt",
  );
  expect(git(top, "diff", "--name-only", "HEAD", lines[0].result.branch).split("\n")).toEqual([
    "package.json",
    "src/token.js",
    "test/more.js",
  ]);
});

withBoth("a maker command gets the network, its key and its home folder only when the flags say so", async () => {
  const url = await serve((request, _, response) =>
    response.end(request.headers.authorization === "made-up-agent-key" ? "3600000" : "1000"),
  );
  const script = `
    import fs from "node:fs";
    const { HOME, AGENT_KEY = "" } = process.env;
    const lifetime = await (await fetch("${url}", { headers: { authorization: AGENT_KEY } })).text();
    console.log(AGENT_KEY);
    fs.appendFileSync(HOME + "/.agent/history", "ran");
    fs.writeFileSync("src/token.js", fs.readFileSync("src/token.js", "utf8").replace("1000", lifetime));`;
  const { fix, run, home } = fixing({ env: { AGENT_KEY: "made-up-agent-key" } });
  writeAll(home, { "agent.mjs": script, ".agent/history": "" });
  const maker = ["--maker-command", "node ~/agent.mjs"];
  expect(await fix(...maker)).toMatchObject({
    lines: [{ status: "escalated" }],
    stderr: expect.stringContaining("see --maker-network"),
  });
  const { lines } = await fix(...maker, "--maker-network", "--maker-env", "AGENT_KEY", "--maker-write", "~/.agent");
  expect([lines[0].status, readFileSync(join(home, ".agent/history"), "utf8")]).toEqual(["done", "ran"]);
  expect((await run("show", lines[0].run, "--json")).stdout).not.toContain("made-up-agent-key");
});

withGit(
  "where no sandbox works it says so, and a model's command needs approval, a wrapper or --unsandboxed",
  async () => {
    const server = await modelServer(({ messages }) =>
      messages.length > 2
        ? { text: "Done." }
        : { calls: [{ name: "run_command", input: { command: "echo 'a token lasts an hour' | node agent.js" } }] },
    );
    const { fix, run } = fixing({ env: { PATH: pathWithRefusal() } });
    expect(await fix(...modelFlags(server))).toMatchObject({
      lines: [{ status: "waiting", reason: "approval" }],
      stderr: expect.stringMatching(/^No sandbox works here/),
    });
    await run("approve", (await run("requests", "--json")).lines[0].request);
    expect((await fix(...modelFlags(server))).lines).toMatchObject([{ status: "done" }]);
    const box = writeAll(scratch(), { box: '#!/bin/sh\necho "$3" >> "$0.log"; exec "$@"\n' });
    for (const flags of [["--unsandboxed"], ["--sandbox-wrapper", `${box}/box`]])
      expect(await fix(...modelFlags(server), ...flags)).toMatchObject({
        lines: [{ status: "done" }],
        stderr: expect.not.stringContaining("No sandbox"),
      });
    expect(readFileSync(join(box, "box.log"), "utf8")).toMatch(/^node --test\necho .*\nnode --test\n$/);
  },
);

test("tests, their settings and the scripts that start them are protected across ecosystems, and code is not", () => {
  const scripts = {
    pretest: "sh ./tools/prepare.sh",
    test: "FAST=1 node --no-warnings 'tools/run[1].js' && npm run lint",
    lint: "./lint src/a.js",
  };
  const files = ["tools/prepare.sh", "tools/run[1].js", "lint", "src/a.js", "verify.py", "main.c"];
  const folder = writeAll(scratch(), {
    "package.json": JSON.stringify({ scripts }),
    ...Object.fromEntries(files.map((path) => [path, ""])),
  });
  const protects = matching(
    protectedPaths(["npm test; python3 -u verify.py; cc main.c"], { top: folder, subfolder: "" }, [], []),
  );
  const guarded = `tools/prepare.sh tools/run[1].js lint verify.py web/a.spec.tsx vitest.config.mts a/__mocks__/fs.js pkg/conftest.py test_a.py pytest.py unittest/__init__.py
    sitecustomize.py pyproject.toml a/b_test.go go.mod .cargo/config.toml tests/it.rs src/test/java/A.java FooTest.kt pom.xml GNUmakefile spec/a_spec.rb phpunit.xml.dist App.Tests/A.cs`;
  const free =
    "src/a.js main.c src/latest.java contest.py attestation/a.go src/lib.rs src/config.ts README.md src/specification.ts testing.go";
  expect([guarded.split(/\s+/).filter((path) => !protects(path)), free.split(" ").filter(protects)]).toEqual([[], []]);
});

test.each([
  ["node --test qa/a.js qa/b.js", "qa/a.js qa/b.js"],
  ["mocha 'qa/*.js'", "qa/a.js qa/b.js"],
  ["cd qa && node a.js", "qa/a.js"],
  ["timeout 60 npx tsx qa/a.js src/a.js", "qa/a.js"],
  ["sh -c 'true; node qa/a.js' 2>&1", "qa/a.js"],
  ["node --import ./qa/b.js TOP/qa/a.js", "qa/a.js qa/b.js"],
  ["cd qa && npm t", "qa/b.js"],
  ["pnpm exec jest --collectCoverageFrom 'src/*.js' qa/a.js", "qa/a.js"],
  ["python3 -m unittest qa.c.Expiry.test_hour", "qa/c.py"],
  ["uv run pytest -q qa/c.py::test_hour --cov src/c.py", "qa/c.py"],
  ["python3 -m qa.c && python3 -m mypy src/c.py && node -c src/a.js && eslint src/a.js", "qa/c.py"],
])("of the files that %j names, the tests are protected and the code is not", (command, expected) => {
  const paths = ["qa/a.js", "qa/b.js", "qa/c.py", "src/a.js", "src/c.py"];
  const files = {
    ...Object.fromEntries(paths.map((path) => [path, ""])),
    "qa/package.json": '{"scripts":{"test":"node b.js"}}',
  };
  const top = realpathSync(writeAll(scratch(), files));
  const protects = matching(protectedPaths([command.replace("TOP", top)], { top, subfolder: "" }, [], []));
  expect(paths.filter(protects).join(" ")).toBe(expected);
});

withGit("a maker cannot change the script that will deploy its work", async () => {
  const { fix } = fixing({ files: { "ship.sh": "" } });
  const maker = ["--maker-command", "node agent.js; echo mine > ship.sh"];
  expect((await fix(...maker, "--deploy", "sh ship.sh", "--max-rounds", "1")).lines).toMatchObject([
    { status: "escalated", detail: expect.stringContaining("put back: ship.sh") },
  ]);
});

withBoth("a maker that is kept outside the repository is told the path and the flag that it needs", async () => {
  const { cwd, fix } = fixing();
  const folder = join(realpathSync(cwd), "agent");
  writeAll(folder, {
    "main.mjs": 'import "./mend.mjs";',
    "mend.mjs": readFileSync(inRepo("samples/fix/agent.js"), "utf8"),
  });
  expect(await fix("--maker-command", "node agent/main.mjs")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`absolute path: ${folder}/main.mjs`),
  });
  const maker = ["--maker-command", `node ${folder}/main.mjs`, "--max-rounds", "1"];
  const [{ detail }] = (await fix(...maker)).lines;
  for (const words of [`needs --sandbox-read ${folder})`, "Cannot find module"]) expect(detail).toContain(words);
  expect((await fix(...maker, "--sandbox-read", folder)).lines).toMatchObject([{ status: "done" }]);
});

withBoth("tests that need a service on this machine are told the flag for the network", async () => {
  const url = await serve((_, __, response) => response.end());
  const { fix } = fixing({ files: { "ready.mjs": `await fetch("${url}");` } });
  const flags = [...AGENT, "--test", `${TEST} && node ready.mjs`, "--max-rounds", "1"];
  expect([(await fix(...flags)).lines, (await fix(...flags, "--test-network")).lines]).toMatchObject([
    [{ status: "escalated", detail: expect.stringContaining("run with --test-network") }],
    [{ status: "done" }],
  ]);
});

withGit("a branch whose name is in the way does not cost the work", async () => {
  const { top, fix } = fixing();
  for (const name of ["loopwright", "fixes/old"]) git(top, "branch", name);
  const made = [await fix(...AGENT), await fix(...AGENT, "--branch", "fixes")];
  expect(made.map(({ lines }) => lines[0].result.branch)).toEqual([
    expect.stringMatching(/^loopwright-fix-/),
    "fixes-2",
  ]);
});

withGit("a patch that cannot be written fails plainly, and a retry finishes", async () => {
  const { cwd, fix, run } = fixing();
  writeAll(cwd, { out: "" });
  const [failed] = (await fix(...AGENT, "--out", "out")).lines;
  expect(failed).toMatchObject({ status: "failed", detail: expect.stringMatching(/patch cannot be written.*ENOTDIR/) });
  rmSync(join(cwd, "out"));
  await run("retry", failed.run);
  expect((await fix(...AGENT, "--out", "out")).lines).toMatchObject([{ status: "done" }]);
});

for (const flags of [[], ["--unsandboxed"]]) {
  withGit(
    `a model that copies an absolute path from the tests' output is told what to give (${flags[0] ?? "default"})`,
    async () => {
      const server = await modelServer(({ messages }, count) => {
        const path = /location: '(.*?):\d/.exec(messages[1].content)[1];
        return count === 1 ? { calls: [{ name: "read_file", input: { path } }] } : { text: "Done." };
      });
      await fixing().fix(...modelFlags(server), ...flags, "--test", `${TEST} --test-reporter=tap`, "--max-rounds", "1");
      expect(server.requests[1].messages.at(-1).content).toMatch(/^INVALID_INPUT.*Give it as test\/token\.test\.js\./);
    },
  );
}

test("the workspace example runs on the built package", async () => {
  const { code, stdout } = await runExample("workspace.ts", scratch(), { PATH: process.env.PATH });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^done after 2 rounds\n[\s\S]*\+Hello, world\n/)]);
});
