import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { devNull } from "node:os";
import { buffer } from "node:stream/consumers";
import { codeOf } from "../../journal/errors.js";
import { ToolFailure } from "../tool-contract.js";
import { type Entry, FOLDER, IN_GIT } from "./manifest.js";

/** The commit that a workspace starts from. */
export interface GitBase {
  /** The top of the user's checkout. */
  top: string;
  /** The repository itself, which its worktrees share. */
  gitDir: string;
  commit: string;
  branch: string;
}

/** No hook or monitor runs, and no index but the one that is named is written. */
const SETTINGS = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "index.sparse=false",
].flatMap((setting) => ["-c", setting]);

/** Any other `GIT_` variable, such as those that a hook gets, could point a call at another repository or index. */
const KEPT_VARIABLES = /^(?!GIT_)|^GIT_(AUTHOR_|COMMITTER_|CONFIG_|EXEC_PATH|SSH|CEILING_)/;

interface GitOptions {
  input?: string | Uint8Array;
  env?: Record<string, string>;
  /** Exit codes beside 0 that are an answer. */
  allow?: readonly number[];
}

function start(
  folder: string,
  args: readonly string[],
  options: GitOptions,
): [ChildProcessWithoutNullStreams, Promise<void>] {
  const inherited = Object.entries(process.env).filter(([name]) => KEPT_VARIABLES.test(name));
  const own = { GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", GIT_NO_REPLACE_OBJECTS: "1", LC_ALL: "C" };
  const env = { ...Object.fromEntries(inherited), ...own, ...options.env };
  // In a group of its own, so that the Ctrl-C which lets effects finish does not end it.
  const child = spawn("git", ["-C", folder, ...SETTINGS, ...args], { env, detached: process.platform !== "win32" });
  child.stdin.on("error", () => {}).end(options.input);
  let said = "";
  child.stderr.on("data", (text) => {
    said = `${said}${text}`.slice(-2000);
  });
  const ended = new Promise<void>((resolve, reject) => {
    child.on("error", (cause) =>
      reject(
        codeOf(cause) === "ENOENT"
          ? new ToolFailure("git is not installed, or not on PATH.", { code: "NO_GIT" })
          : cause,
      ),
    );
    child.on("close", (code) => {
      if (code === 0 || options.allow?.includes(code ?? -1)) resolve();
      else reject(new ToolFailure(`git: ${said.trim() || `exit ${code}`}`, { code: "GIT_FAILED" }));
    });
  });
  ended.catch(() => {});
  return [child, ended];
}

export async function gitBytes(folder: string, args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
  const [child, ended] = start(folder, args, options);
  return (await Promise.all([buffer(child.stdout), ended]))[0];
}

/** Runs git in a folder that no maker can write, or with `--git-dir` naming one. Gives its output, less the last newline. */
export async function git(folder: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(folder, args, options)).toString().replace(/\n$/, "");
}

export const records = (output: string): string[] => output.split("\0").filter(Boolean);

/** Runs git on the repository alone, with no work tree. */
export function inRepository({ gitDir }: GitBase, args: readonly string[], options?: GitOptions): Promise<string> {
  return git(gitDir, [`--git-dir=${gitDir}`, ...args], options);
}

/** The paths of the submodules in a checkout's index. */
export async function submodulesOf(top: string): Promise<string[]> {
  const lines = records(await git(top, ["ls-files", "-z", "--stage"]));
  return lines.flatMap((line) => (line.startsWith("160000") ? [line.slice(line.indexOf("\t") + 1)] : []));
}

export const isGitFolder = (name: string): boolean => name.toLowerCase() === ".git";
export const hashAlgorithm = ({ commit }: GitBase): string => (commit.length === 40 ? "sha1" : "sha256");

/** The files of the commit. Submodules are left out. */
export async function readTree(base: GitBase): Promise<Map<string, Entry>> {
  const listing = await inRepository(base, ["ls-tree", "-r", "-t", "-z", "--full-tree", base.commit]).catch((cause) => {
    const message = `The workspace starts from commit ${base.commit} of ${base.top}, which cannot be read`;
    throw new ToolFailure(message, { code: codeOf(cause), cause });
  });
  const entries = new Map<string, Entry>();
  for (const record of records(listing)) {
    const tab = record.indexOf("\t");
    const [mode, type, id] = record.slice(0, tab).split(" ");
    const path = record.slice(tab + 1);
    if (type === "commit" || /(^|\/)(\.\.?|\.git)(\/|$)/i.test(path)) continue;
    const hash = `${IN_GIT}${id}`;
    if (type === "tree") entries.set(path, FOLDER);
    else if (mode === "120000") entries.set(path, { kind: "link", mode: 0, hash });
    else entries.set(path, { kind: "file", mode: mode === "100755" ? 0o755 : 0o644, hash });
  }
  return entries;
}

/** The content of blobs, in order, as they are stored: no filter runs. */
export async function* readBlobs(base: GitBase, ids: readonly string[]): AsyncGenerator<Buffer> {
  const input = ids.map((id) => `${id}\n`).join("");
  const [child, ended] = start(base.gitDir, [`--git-dir=${base.gitDir}`, "cat-file", "--batch"], { input });
  let chunks: Buffer[] = [];
  let [held, needed] = [0, 0];
  try {
    for await (const chunk of child.stdout as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      held += chunk.length;
      if (held < needed) continue;
      let rest = Buffer.concat(chunks);
      for (needed = 0; rest.includes(10); needed = 0) {
        const body = rest.indexOf(10) + 1;
        const [id, type, size] = rest.toString("latin1", 0, body - 1).split(" ");
        if (type !== "blob") throw new ToolFailure(`${base.top} has lost the blob ${id}.`, { code: "GIT_FAILED" });
        needed = body + Number(size) + 1;
        if (rest.length < needed) break;
        yield rest.subarray(body, needed - 1);
        rest = rest.subarray(needed);
      }
      [chunks, held] = [[rest], rest.length];
    }
    await ended;
  } finally {
    child.kill();
  }
}

/** Which of these paths git ignores. Only the folder's `.gitignore` files are read, and never its `.git`. */
export async function ignoredByGit(base: GitBase, folder: string, paths: readonly string[]): Promise<string[]> {
  const args = [`--git-dir=${base.gitDir}`, `--work-tree=${folder}`, "check-ignore", "--no-index", "--stdin", "-z"];
  const input = paths.map((path) => `./${path}\0`).join("");
  return records(await git(folder, args, { input, allow: [1] })).map((path) => path.slice(2));
}
