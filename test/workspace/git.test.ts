import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { task } from "loopwright";
import { changes, checkout, commandTool, commit, file, inspectRepository } from "loopwright/workspace";
import { afterEach, expect, vi } from "vitest";
import { onPath } from "../../src/harness/workspace/toolchains.js";
import { runOnce, scratch } from "../support/rig.js";
import { calling, checkoutOf, git, repository, withBoth, withGit, writeAll } from "../support/workspaces.js";

afterEach(() => vi.unstubAllEnvs());
const sh = (command, options = { sandbox: "none" }) => [commandTool(options), { command }];
const from = (top, more = {}) => [checkout, { repository: top, branch: "loopwright/work", ...more }];

withGit("the branch and the patch hold edits, new files, modes, links and deletions, and nothing ignored", async () => {
  const top = repository({
    a: "1\n",
    gone: "",
    run: "",
    "was/file": "",
    "becomes-folder": "",
    ".gitignore": "*.log\n",
  });
  const [before, patch] = [checkoutOf(top), join(scratch(), "out/work.patch")];
  const command =
    "echo 2 > a; rm -r gone was becomes-folder; touch was x.log ':(odd) 名'; mkdir becomes-folder; printf '\\0' > becomes-folder/bin; chmod +x run; ln -s a link";
  const [, , made] = await calling([from(top), sh(command), [commit, { message: "Change $(things)", patch }]]);
  expect(checkoutOf(top)).toEqual(before);
  expect([made.branch, git(top, "log", "-1", "--format=%H %s", made.branch)]).toEqual([
    "loopwright/work",
    `${made.commit} Change $(things)`,
  ]);
  const listed = git(top, "ls-tree", "-r", "-z", made.branch)
    .replace(/ blob \w+\t/g, " ")
    .split("\0");
  expect(listed).toEqual([
    "100644 .gitignore",
    "100644 :(odd) 名",
    "100644 a",
    "100644 becomes-folder/bin",
    "120000 link",
    "100755 run",
    "100644 was",
    "",
  ]);
  git(top, "apply", "--index", patch);
  expect([git(top, "diff", "--cached", made.branch), git(top, "fsck", "--no-dangling")]).toEqual(["", ""]);
});

withGit("uncommitted changes come too, in a commit of their own, but keys and ignored files do not", async () => {
  const top = repository({ a: "1\n", b: "1\n", gone: "", ".gitignore": "*.log\n" });
  const { version } = await inspectRepository(top);
  rmSync(
    join(writeAll(top, { a: "2\n", "new/staged": "", untracked: "", "x.log": "", ".env": "KEY=made-up" }), "gone"),
  );
  git(top, "add", "new");
  const before = checkoutOf(top);
  const [began, , changed, made] = await calling([
    from(top),
    sh("echo 3 > b"),
    [changes, {}],
    [commit, { message: "Work" }],
  ]);
  expect([began.uncommitted, changed.files]).toEqual([
    ["a", "gone", "new/staged", "untracked"],
    [{ path: "b", change: "edited" }],
  ]);
  expect(git(top, "log", "--format=%s", "--name-only", "--no-renames", `HEAD..${made.branch}`).split(/\n+/)).toEqual([
    "Work",
    "b",
    "Add uncommitted changes",
    "a",
    "gone",
    "new/staged",
    "untracked",
  ]);
  expect((await calling([from(top, { uncommitted: false }), [file.list, {}]]))[1]).toBe(".gitignore\na\nb\ngone");
  expect((await inspectRepository(top)).version).not.toBe(version);
  expect(checkoutOf(top)).toEqual(before);
});

withGit("no hook, filter or setting runs in Loopwright's own git calls, whoever wrote it", async () => {
  const proofs = scratch();
  const trap = (name) => `#!/bin/sh\ntouch ${proofs}/${name}\n`;
  const top = repository({ a: "1\n" });
  writeAll(
    top,
    Object.fromEntries(
      ["post-checkout", "pre-commit", "reference-transaction", "post-index-change"].map((hook) => [
        `.git/hooks/${hook}`,
        trap(hook),
      ]),
    ),
  );
  // The user's own settings name a script by a relative path, and the maker supplies one.
  for (const key of ["filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.x.command", "core.fsmonitor"])
    git(top, "config", key, "./trap");
  const planted = { trap: trap("script"), ".gitattributes": "* filter=x diff=x\n" };
  const settings =
    "for k in core.fsmonitor filter.x.clean diff.external; do git config $k ./trap; done; mkdir .git/hooks; cp trap .git/hooks/pre-commit";
  const results = await calling([
    from(top),
    ...Object.entries(planted).map(([path, content]) => [file.write, { path, content }]),
    sh(`chmod +x trap; ${settings}; echo 2 > a`),
    sh(
      "mv .git planted; echo 'gitdir: planted' > .git; mkdir inner; cp -r planted inner/.git; touch inner/f; mkfifo .gitignore",
    ),
    sh("true", { sandbox: "none", readOnly: true }),
    [changes, {}],
    [commit, { message: "Work", patch: join(scratch(), "p") }],
  ]);
  expect([results.at(-1).branch, readdirSync(proofs)]).toEqual(["loopwright/work", []]);
});

withGit("a branch is never moved: the same work takes it as it is, and other work gets the next name", async () => {
  const top = repository({ a: "1\n" });
  const attempt = async (text) =>
    (await calling([from(top), sh(`echo ${text} > a`), [commit, { message: "Work" }]]))[2];
  const [first, same, other] = [await attempt(2), await attempt(2), await attempt(3)];
  expect([same, other.branch]).toEqual([first, "loopwright/work-2"]);
  expect(await calling([from(top, { branch: "a b" }), [commit, { message: "Work" }]])).toEqual([
    expect.stringMatching(/name of a branch/),
    expect.stringMatching(/checkout first/),
  ]);
});

withGit(
  "a run resumes with its folder deleted, after the user has moved on, and whatever git's variables say",
  async () => {
    const top = repository({ a: "1\n", b: "1\n" });
    const work = task({
      name: "work",
      async run(_, ctx) {
        await ctx.call("checkout", ...from(top));
        await ctx.call("edit", ...sh("echo 2 >> a"));
        await ctx.waitFor("go");
        return (await ctx.call("look", ...sh("cat a b; git status --short --branch"))).output;
      },
    });
    const { store, deploy } = await runOnce(work);
    rmSync(join(store, "workspaces"), { recursive: true });
    git(writeAll(top, { b: "later\n" }), "commit", "--all", "--message", "Later");
    const before = checkoutOf(top);
    vi.stubEnv("GIT_DIR", join(top, ".git"));
    vi.stubEnv("GIT_INDEX_FILE", join(top, ".git/index"));
    const runtime = await deploy([work]);
    await runtime.signal("run", "go");
    expect((await runtime.result("run")).output).toBe("1\n2\n1\n## loopwright/work\n M a\n");
    expect(checkoutOf(top)).toEqual(before);
  },
);

const PLACES = [
  ["with no sandbox", { sandbox: "none" }, withGit],
  ["under bubblewrap", {}, withBoth],
];

for (const [how, options, test] of PLACES) {
  test(`${how}, commands get the dependencies that git lacks, and cannot change the originals`, async () => {
    const top = repository({ "packages/own/index.js": "old", ".gitignore": "node_modules\ngenerated\n" });
    writeAll(top, {
      "node_modules/dep/index.js": "dep",
      "packages/own/node_modules/inner": "inner",
      generated: "made",
    });
    symlinkSync("../packages/own", join(top, "node_modules/own"));
    const before = checkoutOf(top);
    const reading = "cat node_modules/dep/index.js node_modules/own/index.js packages/own/node_modules/inner generated";
    const [began, , , seen, changed] = await calling([
      from(top, { borrow: ["generated"] }),
      [file.write, { path: "packages/own/index.js", content: "new" }],
      sh("echo bent > node_modules/dep/index.js; echo bent > generated; mkdir node_modules/.cache", options),
      sh(reading, { ...options, readOnly: true }),
      [changes, {}],
    ]);
    expect([began.borrowed, seen.output, changed.files.length]).toEqual([
      ["generated", "node_modules", "packages/own/node_modules"],
      "depnewinnermade",
      1,
    ]);
    expect(checkoutOf(top)).toEqual(before);
  });

  test(`${how}, a link in place of a borrowed folder's parent leads no write outside`, async () => {
    const [top, outside] = [repository({ "app/a": "" }), scratch()];
    writeAll(top, { "app/node_modules/dep": "" });
    const results = await calling([
      from(top),
      [file.delete, { path: "app" }],
      sh(`ln -s ${outside} app; rm -rf .git; ln -s ${outside} .git`, options),
      sh("true", options),
    ]);
    expect([results.at(-1).exitCode, readdirSync(outside)]).toEqual([0, []]);
  });

  test(`${how}, git works in a linked worktree of a shallow clone, and reaches no ref of the user's`, async () => {
    const origin = repository({ a: "1\n" });
    git(writeAll(origin, { a: "2\n" }), "commit", "--all", "--message", "Second");
    const [clone, top] = [join(scratch(), "clone"), join(scratch(), "linked")];
    git(origin, "clone", "--quiet", "--depth=1", `file://${origin}`, clone);
    git(clone, "worktree", "add", "--quiet", top);
    const refs = git(clone, "for-each-ref");
    const [, ran] = await calling([
      from(top),
      sh("echo 3 > a; git commit -qam Third && git tag mine && git log --format=%s", options),
    ]);
    expect([ran.output, git(clone, "for-each-ref"), readFileSync(join(top, "a"), "utf8")]).toEqual([
      "Third\nSecond\n",
      refs,
      "2\n",
    ]);
  });
}

withBoth(
  "under bubblewrap the checkout's own path leads to the workspace, and the user's objects are read-only",
  async () => {
    const top = repository({ a: "1\n", ".gitignore": ".env\n" });
    const before = checkoutOf(writeAll(top, { ".env": "KEY=made-up" }));
    const [, ran, changed] = await calling([
      from(top),
      sh(`echo 2 > '${top}/a'; cat '${top}/.env'; touch .git/lent/objects/mine`, {}),
      [changes, {}],
    ]);
    expect([ran.output, changed.files.length]).toEqual([expect.stringMatching(/No such file[\s\S]*Read-only/), 1]);
    expect([checkoutOf(top), existsSync(join(top, ".git/objects/mine"))]).toEqual([before, false]);
  },
);

for (const [how, options, test] of PLACES) {
  test(`${how}, what one command does to the dependencies of a copy is not there for the next`, async () => {
    const top = writeAll(repository({ a: "" }), { "node_modules/a/index.js": "a", "node_modules/b/index.js": "b" });
    const onCopy = (command) => sh(`cd node_modules; ${command}`, { ...options, readOnly: true });
    const results = await calling([
      from(top),
      onCopy("rm -r a; cp -r b a; echo x > b/index.js; touch c; cat a/*"),
      onCopy("cat */*; ls"),
    ]);
    expect(results.slice(1).map(({ output }) => output)).toEqual(["b", "aba\nb\n"]);
  });

  test(`${how}, an active Python environment with an editable install leads to the workspace`, async () => {
    const top = repository({ "src/module": "old" });
    const script = `#!/bin/sh\ncat "$(cat '${top}/.venv/lib/site-packages/own.pth')/module"\n`;
    writeAll(top, {
      ".venv/pyvenv.cfg": "",
      ".venv/lib/site-packages/own.pth": `${top}/src`,
      ".venv/bin/runner": script,
    });
    vi.stubEnv("PATH", `${top}/.venv/bin:${process.env.PATH}`);
    const results = await calling([
      from(top),
      [file.write, { path: "src/module", content: "new" }],
      sh("runner", options),
    ]);
    expect(results.at(-1).output).toBe("new");
  });

  test(`${how}, a submodule's files are there, git works beside them, and the branch keeps it`, async () => {
    const top = repository({ a: "1\n" });
    git(top, "-c", "protocol.file.allow=always", "submodule", "add", repository({ b: "inner\n" }), "libs/sub");
    git(top, "commit", "--message", "Add a submodule");
    const command = "cat libs/sub/b; echo 2 > a; git status --short && git add -A && git commit -qm Mine";
    const [, ran, made] = await calling([from(top), sh(command, options), [commit, { message: "Work" }]]);
    expect([ran.exitCode, ran.output, git(top, "diff", "--name-only", "HEAD", made.branch)]).toEqual([
      0,
      "inner\n M a\n",
      "a",
    ]);
  });
}

withBoth("a bubblewrap that is too old for overlays gets a copy of the dependencies", async () => {
  const old = `#!/bin/sh\ncase "$*" in *--tmp-overlay*) echo 'bwrap: Unknown option' >&2; exit 1;; esac\nexec '${onPath("bwrap")}' "$@"\n`;
  vi.stubEnv("PATH", `${writeAll(scratch(), { bwrap: old })}:${process.env.PATH}`);
  const top = writeAll(repository({ a: "" }), { "node_modules/dep": "dep" });
  const before = checkoutOf(top);
  const [, ran] = await calling([from(top), sh("cat node_modules/dep; echo x > node_modules/dep; pwd", {})]);
  expect([ran.output, checkoutOf(top)]).toEqual([`dep${top}\n`, before]);
});
