import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  cpSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { task, tool } from "loopwright";
import { findSandbox } from "loopwright/workspace";
import { onTestFinished, test } from "vitest";
import { gate, runOnce, scratch } from "./rig.js";

const sandbox = findSandbox();
const hasGit = spawnSync("git", ["--version"]).status === 0;
export const hasBubblewrap = sandbox.kind === "bubblewrap";

const needing = (lack) => (name, body) => (lack ? test.skip(`${name} (skipped: ${lack})`, body) : test(name, body));
const noGit = !hasGit && "git is not installed";
export const withGit = needing(noGit);
export const withBubblewrap = needing(sandbox.why);
export const withBoth = needing(noGit || sandbox.why);
if (noGit || sandbox.why) console.warn(`Some workspace tests are skipped: ${noGit || sandbox.why}.`);

export function git(folder, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", GIT_OPTIONAL_LOCKS: "0" };
  const identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.test"];
  return execFileSync("git", ["-C", folder, ...identity, ...args], { env, encoding: "utf8", stdio: "pipe" }).trimEnd();
}

export function writeAll(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  return folder;
}

/** A repository with one commit, of these files and a copy of the folder `from`. */
export function repository(files = {}, from = undefined, under = "") {
  const top = join(realpathSync(scratch()), "my project");
  mkdirSync(top);
  if (from) cpSync(from, join(top, under), { recursive: true });
  git(writeAll(top, files), "init", "--quiet");
  git(top, "add", "--all");
  git(top, "commit", "--quiet", "--message", "Begin");
  return top;
}

/** Everything under a folder, with modes and hashes. */
export function contents(folder, leaveOut = /^$/, inner = "") {
  return Object.fromEntries(
    readdirSync(join(folder, inner)).flatMap((name) => {
      const path = inner ? `${inner}/${name}` : name;
      if (leaveOut.test(path)) return [];
      const stats = lstatSync(join(folder, path));
      if (stats.isSymbolicLink()) return [[path, `link ${readlinkSync(join(folder, path))}`]];
      if (stats.isDirectory()) return [[path, "folder"], ...Object.entries(contents(folder, leaveOut, path))];
      const hash = createHash("sha256")
        .update(readFileSync(join(folder, path)))
        .digest("hex");
      return [[path, `${(stats.mode & 0o777).toString(8)} ${hash}`]];
    }),
  );
}

/** All of a checkout, its index, hooks and config too, but for the objects and branches that a run may add. */
export const checkoutOf = (top) =>
  contents(top, /^\.git\/(objects|(logs\/)?refs\/heads\/loopwright)|^\.loopwright|^loopwright-out/);

export const look = tool({
  name: "look",
  effect: "read",
  workspace: "read",
  run: (_, { workspace }) => Object.entries(contents(workspace.folder, /^\.git$/)),
});

/** Makes these calls in order in one run, and gives each one's output, or else its code and message. */
export async function calling(calls, options = {}) {
  const all = task({
    name: "calls",
    async run(_, ctx) {
      const results = [];
      for (const [index, [callee, input]] of calls.entries()) {
        const outcome = await ctx.try(`call ${index}`, callee, input);
        results.push(outcome.status === "done" ? outcome.output : `${outcome.error?.code}: ${outcome.detail}`);
      }
      return results;
    },
  });
  const { outcome } = await runOnce(all, undefined, options);
  return outcome.output ?? outcome;
}

/** A listener on a Unix socket, which tells when a process has connected and when that process has gone. */
export async function lifeline() {
  const folder = realpathSync(scratch());
  const [path, connected, closed] = [join(folder, "s"), gate(), gate()];
  const server = createServer((socket) => {
    connected.open();
    socket
      .on("error", () => {})
      .on("close", closed.open)
      .resume();
  });
  await new Promise((resolve) => server.listen(path, resolve));
  onTestFinished(() => void server.close());
  const script = `require("net").connect(${JSON.stringify(path)}, () => console.log("connected")).on("error", (e) => console.log(e.code));`;
  // The holder is a grandchild in a session of its own, as a server that a test starts may be.
  const parent = `require("child_process").spawn(process.execPath, [__dirname + "/hold.cjs"], { detached: true, stdio: "inherit" });`;
  writeAll(folder, { "hold.cjs": script, "parent.cjs": parent });
  return {
    folder,
    hold: `node ${folder}/hold.cjs`,
    holdApart: `node ${folder}/parent.cjs`,
    connected: connected.opened,
    closed: closed.opened,
  };
}

/** A `PATH` on which bubblewrap refuses, as it does on a machine without user namespaces. */
export function pathWithRefusal() {
  const bwrap = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n";
  return `${writeAll(scratch(), { bwrap })}:${process.env.PATH}`;
}
