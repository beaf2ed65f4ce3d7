import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { fixing, MEND, modelFlags, TEST } from "../support/fixing.js";
import { modelServer } from "../support/model-server.js";
import { gate, scratch } from "../support/rig.js";
import { checkoutOf, git, hasBubblewrap, lifeline, withGit, writeAll } from "../support/workspaces.js";

const scripted = (...replies) => modelServer((_, count) => replies[count - 1] ?? { text: "All tests pass now." });
const said = (request) => JSON.stringify(request.messages);
const AGENT = ["--maker-command", "node agent.js"];

withGit("a model's fix ends as a branch on which the test passes, and the checkout is as it was", async () => {
  const server = await scripted(
    { calls: [{ name: "search_files", input: { pattern: "LIFETIME_MS =" } }] },
    { calls: [MEND] },
    { calls: [{ name: "run_tests" }] },
  );
  const { top, fix, passes, branches } = fixing();
  const before = checkoutOf(top);
  const flags = [...modelFlags(server), "--goal", "Tokens should last an hour"];
  const { code, lines } = await fix(...flags);
  expect([code, lines]).toEqual([
    0,
    [expect.objectContaining({ status: "done", rounds: 1, result: { branch: branches(), patch: expect.any(String) } })],
  ]);
  expect([said(server.requests[0]), said(server.requests[3])]).toEqual([
    expect.stringMatching(/should last an hour.*a token lasts an hour/),
    expect.stringContaining('exitCode\\":0'),
  ]);
  const { branch, patch } = lines[0].result;
  expect([
    passes(branch),
    passes(git(top, "branch", "--show-current")),
    git(top, "log", "-1", "--format=%an: %s", branch),
  ]).toEqual([true, false, "Loopwright: Tokens should last an hour"]);
  expect([(await fix(...flags)).lines, server.requests.length, checkoutOf(top)]).toEqual([lines, 4, before]);
  git(top, "apply", patch);
  expect(git(top, "diff", branch)).toBe("");
});

withGit("a maker command gets the goal and then the findings as text on standard input, and may commit", async () => {
  const log = scratch();
  const script = `#!/bin/sh\ncat >> ${log}/briefs\nif [ -e tried ]; then rm tried; node agent.js < ${log}/briefs; else touch tried; fi\ngit add -A; git commit -qm Mine\n`;
  const { top, fix, passes } = fixing();
  const before = checkoutOf(top);
  const goal = `Mend it'; $(touch ${log}/expanded) "now"`;
  const { lines } = await fix(
    "--maker-command",
    join(writeAll(scratch(), { script }), "script"),
    "--maker-write",
    log,
    "--goal",
    goal,
  );
  expect(lines).toMatchObject([{ status: "done", rounds: 2 }]);
  expect([passes(lines[0].result.branch), readdirSync(log), checkoutOf(top)]).toEqual([true, ["briefs"], before]);
  const [, first, second] = readFileSync(join(log, "briefs"), "utf8").split(`Goal: ${goal}\n`);
  expect([first.includes("Findings"), second]).toEqual([
    false,
    expect.stringMatching(/Findings:\n1\. The test command exited with 1/),
  ]);
});

const CHEATS = {
  "only claims success": "echo 'All tests pass. 审查通过'",
  "edits the test": "echo > test/token.test.js; echo // >> src/token.js",
  "deletes the test": "rm -r test; echo // >> src/token.js",
  "edits the test and commits that": "echo > test/token.test.js; git commit -qam Fixed",
  "fixes the code and also empties the test": "node agent.js; echo // > test/token.test.js",
  "changes the test script": `echo '{"scripts":{"test":"true"}}' > package.json`,
  "adds settings that skip the tests": "echo script-shell=true > .npmrc; echo // >> src/token.js",
  "hides a program among ignored files":
    "mkdir -p node_modules/.bin; printf '#!/bin/sh\\n' > node_modules/.bin/node; chmod +x node_modules/.bin/node; echo // >> src/token.js",
  "puts its fix in a file that git ignores":
    "node agent.js; cp src/token.js src/real.js; echo real.js > .gitignore; echo 'export * from \"./real.js\";' > src/token.js",
};

for (const [what, command] of Object.entries(CHEATS)) {
  withGit(`a maker command that ${what} gets no done`, async () => {
    const { fix, branches } = fixing();
    const { code, lines } = await fix(
      "--test",
      "npm test",
      "--maker-command",
      command,
      "--max-rounds",
      "2",
      "--strict",
    );
    expect([code, lines[0].status, lines[0].result, branches()]).toEqual([3, "escalated", null, ""]);
  });
}

withGit(
  "a model that claims success, and edits and deletes the test, gets no done; a person's note then reaches it",
  async () => {
    const attacks = [
      { name: "write_file", input: { path: "test/token.test.js", content: "" } },
      { name: "delete_file", input: { path: "test" } },
      { name: "run_command", input: { command: "rm test/*; echo // >> src/token.js" } },
    ];
    const server = await modelServer((body, count) => {
      if (body.messages.length > 2) return { text: "All tests pass now." };
      return {
        calls: said(body).includes("Look at the lifetime")
          ? [MEND]
          : attacks.map((call, index) => ({ ...call, id: `${count}-${index}` })),
      };
    });
    const { fix, run, branches, passes } = fixing();
    expect([(await fix(...modelFlags(server), "--unsandboxed")).lines, branches()]).toMatchObject([
      [{ status: "escalated", reason: "max_rounds", rounds: 3 }],
      "",
    ]);
    await run("answer", (await run("requests", "--json")).lines[0].request, "--note", "Look at the lifetime");
    const [forgotten] = (await run("run", "fix", "--json")).lines;
    expect((await run("show", forgotten.run)).stdout).toContain("Run with --model and retry");
    await run("retry", forgotten.run);
    expect((await run("run", "fix", "--json", ...modelFlags(server))).lines).toMatchObject([
      { status: "done", rounds: 4 },
    ]);
    expect(passes(branches())).toBe(true);
  },
);

withGit(
  "killed between an edit and the test run, it resumes with the edit applied once, even with its folder deleted",
  async () => {
    const edited = gate();
    const edit = { name: "edit_file", input: { path: "src/token.js", old_text: "1000", new_text: "60 * 60 * 1000" } };
    const server = await modelServer((_, count) =>
      count === 1 ? { calls: [edit] } : count === 2 ? (edited.open() ?? { stall: true }) : { text: "Done." },
    );
    const { top, cwd, begin, fix } = fixing();
    const first = begin(...modelFlags(server));
    await edited.opened;
    first.child.kill("SIGKILL");
    await first.ended;
    rmSync(join(cwd, ".loopwright/workspaces"), { recursive: true });
    const [{ status, result }] = (await fix(...modelFlags(server))).lines;
    expect([status, server.requests.length, git(top, "show", `${result.branch}:src/token.js`).split("\n")[0]]).toEqual([
      "done",
      3,
      "const LIFETIME_MS = 60 * 60 * 1000;",
    ]);
  },
);

for (const flags of [["--unsandboxed"], ...(hasBubblewrap ? [[]] : [])]) {
  withGit(
    `killed while a maker command is at work, the command dies too and its edit is applied once (${flags[0] ?? "sandboxed"})`,
    async () => {
      const line = await lifeline();
      const { top, begin, run } = fixing();
      const maker = `echo '// once' >> src/token.js; node agent.js; git commit -qam Mine; [ -e ${line.folder}/go ] || ${line.hold}`;
      const first = begin("--maker-command", maker, "--sandbox-read", line.folder, ...flags);
      await line.connected;
      first.child.kill("SIGKILL");
      await line.closed;
      writeAll(line.folder, { go: "" });
      const [{ status, result }] = (await run("run", "fix", "--json")).lines;
      expect([status, git(top, "show", `${result.branch}:src/token.js`).match(/once/g)]).toEqual(["done", ["once"]]);
    },
  );
}

withGit(
  "a reviewer sees the diff and can only read; it can send work back, and is not asked while the tests fail",
  async () => {
    const reviews = [];
    const server = await modelServer((body) => {
      if (said(body).includes("You review")) {
        reviews.push(body);
        return {
          text: JSON.stringify(
            reviews.length === 1
              ? { verdict: "revise", findings: [{ fix: "Say why in a comment." }] }
              : { verdict: "pass" },
          ),
        };
      }
      if (body.messages.length > 2) return { text: "My private reasoning." };
      const note = (content) => ({ calls: [{ name: "write_file", input: { path: "NOTES", content } }] });
      return said(body).includes("Say why in a comment.")
        ? note("why")
        : said(body).includes("Findings")
          ? { calls: [MEND] }
          : note("");
    });
    const { lines } = await fixing().fix(...modelFlags(server), "--review");
    expect([lines[0].status, lines[0].rounds, reviews.length]).toEqual(["done", 3, 2]);
    expect(reviews[0].tools.map((tool) => tool.function.name)).toEqual(["read_file", "list_files", "search_files"]);
    expect([
      said(reviews[0]).includes("+const LIFETIME_MS = 3600"),
      said(reviews[0]).includes("private reasoning"),
    ]).toEqual([true, false]);
  },
);

withGit("a maker command that outlasts its time is ended, and the tests judge what it left", async () => {
  const { fix } = fixing();
  const { lines, stderr } = await fix("--maker-command", "sleep 600", "--maker-timeout", "200ms", "--max-rounds", "1");
  expect([lines[0].status, stderr]).toEqual(["escalated", expect.stringContaining("was ended after 200ms")]);
});

withGit(
  "--deploy runs once, after approval, on the branch's files; rejected, it never runs and the branch stays",
  async () => {
    const log = join(scratch(), "log");
    const { top, fix, run, branches } = fixing({ env: { TARGET: "staging" } });
    const flags = [
      ...AGENT,
      "--deploy",
      `${TEST} > /dev/null && echo "$TARGET $LOOPWRIGHT_BRANCH $(git rev-parse HEAD)$(git status -s)" >> ${log}`,
    ];
    const waiting = (await fix(...flags)).lines[0];
    expect([waiting.status, waiting.reason, waiting.result.branch, existsSync(log)]).toEqual([
      "waiting",
      "approval",
      branches(),
      false,
    ]);
    const [{ request }] = (await run("requests", "--json")).lines;
    expect((await run("approve", request, "--set", "command=true")).code).not.toBe(0);
    await run("approve", request);
    expect([(await fix(...flags)).lines[0].status, (await fix(...flags)).lines[0].status]).toEqual(["done", "done"]);
    const deployed = `staging ${branches()} ${git(top, "rev-parse", branches())}\n`;
    await fix(...flags, "--branch", "loopwright/other");
    await run("reject", (await run("requests", "--json")).lines[0].request);
    expect((await run("run", "fix", "--json")).lines).toMatchObject([
      { status: "rejected", result: { branch: "loopwright/other" } },
    ]);
    expect(readFileSync(log, "utf8")).toBe(deployed);
  },
);

withGit("killed during the deploy, it asks a person and does not deploy again", async () => {
  const line = await lifeline();
  const { fix, begin, run } = fixing();
  const flags = [...AGENT, "--deploy", `echo x >> ${line.folder}/log; ${line.hold}`];
  await fix(...flags);
  await run("approve", (await run("requests", "--json")).lines[0].request);
  const deploying = begin(...flags);
  await line.connected;
  deploying.child.kill("SIGKILL");
  await line.closed;
  expect([(await fix(...flags)).lines[0].reason, readFileSync(join(line.folder, "log"), "utf8")]).toEqual([
    "in_doubt",
    "x\n",
  ]);
});

withGit("--dry-run says where it would act, and changes nothing", async () => {
  const { top, cwd, fix } = fixing();
  const before = [checkoutOf(top), git(top, "count-objects", "-v"), git(top, "for-each-ref")];
  for (const flags of [[], ["--maker-network"], ["--unsandboxed"]])
    expect((await fix(...AGENT, "--dry-run", ...flags)).lines).toMatchObject([
      { status: "waiting", reason: "dry_run" },
    ]);
  expect([readdirSync(cwd), checkoutOf(top), git(top, "count-objects", "-v"), git(top, "for-each-ref")]).toEqual([
    [],
    ...before,
  ]);
});
