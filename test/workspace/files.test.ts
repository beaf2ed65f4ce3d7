import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { agent, loop, pass, revise, task, tool } from "loopwright";
import { scriptedModel } from "loopwright/testing";
import { changes, commandTool, file, fileTools, populate } from "loopwright/workspace";
import { expect, test } from "vitest";
import { locate } from "../../src/harness/workspace/paths.js";
import { runOnce, scratch } from "../support/rig.js";
import { calling, contents, look, writeAll } from "../support/workspaces.js";

const given = (files, more = {}) => [
  populate,
  { files: Object.entries(files).map(([path, text]) => ({ path, text })), ...more },
];
const shell = commandTool({ sandbox: "none" });
const failure = (code) => expect.stringMatching(new RegExp(`^${code}: `));

/** Populates a workspace, runs a task in it, and gives the files before and after. */
async function around(inner, files, more = {}) {
  const outer = task({
    name: "outer",
    async run(_, ctx) {
      await ctx.call("populate", ...given(files, more));
      const before = Object.fromEntries(await ctx.call("before", look, {}));
      await ctx.call("inner", inner, "Go.");
      return {
        before,
        after: Object.fromEntries(await ctx.call("after", look, {})),
        ...(await ctx.call("changes", changes, {})),
      };
    },
  });
  const { outcome } = await runOnce(outer);
  expect(outcome).toMatchObject({ status: "done" });
  return outcome.output;
}

test("the file tools read, list, search, edit, write and delete", async () => {
  const results = await calling([
    given({ "src/a.js": "one\ntwo\nthree\n", "win.txt": "a\r\nb\r\n", "old/x": "x" }),
    [file.read, { path: "src/a.js", offset: 2, limit: 1 }],
    [file.edit, { path: "src/a.js", old_text: "two", new_text: "$& 二" }],
    [file.edit, { path: "win.txt", old_text: "a\nb", new_text: "c\nd" }],
    [file.read, { path: "win.txt" }],
    [file.write, { path: "new/deep/b.py", content: "TWO\n" }],
    [file.delete, { path: "old" }],
    [file.list, {}],
    [file.list, { glob: "*.py" }],
    [file.search, { pattern: "$&" }],
    [file.search, { pattern: "^t", regex: true, ignore_case: true }],
    [changes, {}],
  ]);
  expect(results.slice(1, -1)).toEqual([
    "two\n[Lines 2 to 2 of 3. Go on with offset 3.]",
    "Edited src/a.js.",
    "Edited win.txt.",
    "c\r\nd\r\n",
    "Wrote new/deep/b.py.",
    "Deleted old.",
    "new/deep/b.py\nsrc/a.js\nwin.txt",
    "new/deep/b.py",
    "src/a.js:2: $& 二",
    "src/a.js:3: three\nnew/deep/b.py:1: TWO",
  ]);
  expect(results.at(-1).files.map(({ path, change }) => `${change} ${path}`)).toEqual([
    "added new/deep/b.py",
    "deleted old/x",
    "edited src/a.js",
    "edited win.txt",
  ]);
  expect(results.at(-1).diff).toContain("--- a/src/a.js\n+++ b/src/a.js\n@@ -1,3 +1,3 @@\n one\n-two\n+$& 二\n");
});

test("a call that cannot work says why", async () => {
  const [, ...results] = await calling([
    given({ a: "x x", "bin/b": "\0", slow: `${"a".repeat(60)}!` }),
    [file.read, { path: "none" }],
    [file.read, { path: "bin" }],
    [file.read, { path: "bin/b" }],
    [file.edit, { path: "a", old_text: "x", new_text: "y" }],
    [file.edit, { path: "a", old_text: "z", new_text: "y" }],
    [file.write, { path: "a/b", content: "" }],
    [file.write, { path: "node_modules/x/index.js", content: "" }],
    [file.delete, { path: "." }],
    [file.search, { pattern: "(", regex: true }],
    [file.search, { pattern: "^(a+)+$", regex: true }],
    [populate, { folder: "/no/such/folder" }],
    [tool({ name: "bare", effect: "read", retry: { attempts: 1 }, run: (_, call) => call.workspace.folder }), {}],
  ]);
  const said = [
    /no none/,
    /not a file/,
    /not UTF-8/,
    /2 times/,
    /not in a/,
    /is a file/,
    /ignored/,
    /itself/,
    /Invalid regular/,
    /too long/,
    /no folder/,
    /has no workspace/,
  ];
  expect(results).toEqual(said.map((words) => expect.stringMatching(words)));
  expect(() => tool({ name: "t", effect: "workspace", key: () => 1, run() {} })).toThrow(/no use for key/);
  expect(() => fileTools({ readonly: true })).toThrow(/no option "readonly"/);
});

test("no path leaves the workspace, by .., an absolute path or a link", async () => {
  const outside = writeAll(scratch(), { "private.txt": "mine" });
  const folder = writeAll(scratch(), { "src/a": "inside" });
  const links = { abs: outside, up: "..", dangling: "../made", "src/near": "../src/a", loop: "loop" };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(folder, path));
  const paths = [
    "../run",
    "src/../../run",
    join(outside, "private.txt"),
    "abs/private.txt",
    "up/run",
    "dangling",
    ".git/config",
    "src/.GIT/x",
  ];
  const [, near, loops, found, unlinked, ...refusals] = await calling([
    [populate, { folder }],
    [file.read, { path: "src/near" }],
    [file.read, { path: "loop" }],
    [file.search, { pattern: "mine" }],
    [file.delete, { path: "src/near" }],
    ...paths.flatMap((path) => [
      [file.read, { path }],
      [file.write, { path, content: "x" }],
      [file.list, { path }],
    ]),
    [file.delete, { path: "abs/private.txt" }],
    given({ "../x": "" }),
  ]);
  expect([near, loops, found, unlinked]).toEqual([
    "inside",
    failure("INVALID_INPUT"),
    "No matches.",
    "Deleted src/near.",
  ]);
  expect(refusals).toEqual(refusals.map(() => failure("FORBIDDEN")));
  expect(readFileSync(join(outside, "private.txt"), "utf8")).toBe("mine");
});

test("a path that is accepted has no link and no .. left in it", () => {
  const top = writeAll(scratch(), { "a/b/f": "" });
  const links = { "a/up": "..", "a/out": "../..", "a/b/far": "../up/a/out", root: "/", in: "a/b" };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(top, path));
  const parts = fc.array(fc.constantFrom("a", "b", "f", "up", "out", "far", "root", "in", "..", ".", "new"), {
    maxLength: 7,
  });
  const holds = (path, subfolder) => {
    try {
      return !/(^|\/)\.\.(\/|$)|^(root|in|a\/(up|out|b\/far))(\/|$)/.test(locate(top, subfolder, path.join("/")));
    } catch (error) {
      return error.code === "FORBIDDEN";
    }
  };
  fc.assert(fc.property(parts, fc.constantFrom("", "a", "in"), holds), { seed: 5, numRuns: 3000 });
});

test("G6: two edits to one file in the same turn both apply, in order, or the later is refused", async () => {
  const edit = (old_text, new_text) => ({ name: "edit_file", input: { path: "f", old_text, new_text } });
  const calls = [
    edit("a", "A"),
    { name: "run_command", input: { command: "sleep 0.1; echo c >> f" } },
    edit("b", "B"),
    edit("a", "X"),
    { name: "read_file", input: { path: "f" } },
  ];
  const model = scriptedModel([{ calls }, { expect: /old_text is not in f[\s\S]*A\nB\nc\n/, text: "Done." }]);
  const { diff } = await around(agent({ name: "editor", model, tools: [...fileTools(), shell] }), { f: "a\nb\n" });
  expect(diff).toContain("+A\n+B\n+c\n");
  model.verify();
});

test("G2: a checker's writes by file tool are refused and by shell are thrown away, and every hash stays", async () => {
  const own = tool({
    name: "own",
    effect: "workspace",
    run: (_, { workspace }) => writeFileSync(workspace.resolve("a"), "own"),
  });
  const checking = scriptedModel([
    {
      calls: [
        { name: "write_file", input: { path: "a", content: "mine" } },
        { name: "delete_file", input: { path: "a" } },
        { name: "own" },
      ],
    },
    {
      expect: /FORBIDDEN.*checker may not/,
      calls: [{ name: "run_command", input: { command: "cat a; echo shell > a; mkdir node_modules" } }],
    },
    { expect: '"output":"first"', calls: [{ name: "run_command", input: { command: "cat a; ls" } }] },
    { expect: '"output":"firsta\\n"', json: { verdict: "pass" } },
  ]);
  const checker = agent({ name: "checker", model: checking, tools: [...fileTools(), shell, own] });
  const bare = tool({
    name: "bare",
    effect: "workspace",
    run: (_, { workspace }) => writeFileSync(workspace.resolve("a"), "bare") ?? pass(),
  });
  const { before, after } = await around(loop({ name: "l", maker: () => "work", checkers: [checker, bare] }), {
    a: "first",
  });
  expect(after).toEqual(before);
  checking.verify();
});

test("G2: a maker cannot change the check by file tool, link, shell or a tool of the user's, and every hash stays", async () => {
  const own = tool({
    name: "own",
    effect: "workspace",
    run: (_, { workspace }) => void writeAll(workspace.folder, { "test/check.js": "own", other: "own" }),
  });
  const run = (command) => ({ name: "run_command", input: { command } });
  const making = scriptedModel([
    {
      calls: [
        { name: "write_file", input: { path: "test/new.js", content: "" } },
        { name: "delete_file", input: { path: "lib" } },
        run("ln -s test/check.js link"),
      ],
    },
    {
      expect: /test\/new.js is protected[\s\S]*protected \(lib\/a.test.js\)/,
      calls: [{ name: "write_file", input: { path: "link", content: "" } }, { name: "own" }, run("rm link")],
    },
    // The size and the modification time stay as they were.
    {
      expect: /link is protected[\s\S]*all of it was undone/,
      calls: [run("cp -p test/check.js t; printf skip > test/check.js; touch -r t test/check.js; rm t")],
    },
    {
      expect: '"undone":[{"path":"test/check.js","change":"edited"}]',
      calls: [
        run("rm -r test; ln -s lib test; rm lib/a.test.js; mkdir lib/a.test.js; touch lib/a.test.js/x conftest.py"),
      ],
    },
    { expect: '{"path":"conftest.py","change":"added"}', text: "Done." },
  ]);
  const maker = agent({ name: "maker", model: making, tools: [...fileTools(), shell, own] });
  const files = { "test/check.js": "real", "lib/a.test.js": "real" };
  const { before, after } = await around(loop({ name: "l", maker, checkers: [pass] }), files, {
    protect: ["test", "*.test.js", "conftest.py"],
  });
  expect(after).toEqual(before);
  making.verify();
});

test("a read-only view offers nothing that writes, and its commands leave no trace", async () => {
  expect(fileTools({ readOnly: true }).map(({ name, effect }) => `${name} ${effect}`)).toEqual([
    "read_file read",
    "list_files read",
    "search_files read",
  ]);
  const [, ran, after] = await calling([
    given({ a: "1" }),
    [commandTool({ sandbox: "none", readOnly: true }), { command: "rm a" }],
    [file.list, {}],
  ]);
  expect([ran.exitCode, after]).toEqual([0, "a"]);
});

test("a maker that says the same and changes the files has not given unchanged work", async () => {
  const write = (content) => ({ calls: [{ name: "write_file", input: { path: "a", content } }] });
  const maker = agent({
    name: "maker",
    model: scriptedModel([write("1"), "Done.", write("2"), "Done.", write("2"), "Done."]),
    tools: fileTools(),
  });
  const { outcome } = await runOnce(loop({ name: "l", maker, checkers: [() => revise("More.")], rounds: 5 }), "Go.", {
    environment: "production",
  });
  expect(outcome).toMatchObject({ status: "escalated", reason: "stuck", rounds: 3 });
});

test("a folder is copied in without being changed, and without what is ignored", async () => {
  const folder = writeAll(scratch(), {
    "run.sh": "#!/bin/sh\n",
    "node_modules/x": "",
    "build/y": "",
    "a/.git/config": "",
  });
  const before = contents(folder);
  const [, , seen] = await calling([
    [populate, { folder, ignore: ["/build"] }],
    [file.write, { path: "run.sh", content: "#!" }],
    [look, {}],
  ]);
  expect(Object.fromEntries(seen)).toEqual({ a: "folder", "run.sh": expect.stringMatching(/^755/) });
  expect(contents(folder)).toEqual(before);
});
