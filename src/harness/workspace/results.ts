import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { z } from "zod";
import { tool } from "../tool.js";
import { type Tool, ToolFailure } from "../tool-contract.js";
import { gitBytes } from "./git.js";
import { type FileChange, leaseOf } from "./lease.js";
import { changedFiles, type Entry, isExecutable, leaf } from "./manifest.js";
import { invalid } from "./paths.js";
import { Publisher } from "./publish.js";
import type { Snapshot } from "./snapshot.js";

const MAX_DIFF = 200_000;
const MAX_COMPARED = 2_000_000;

export interface Changes {
  files: FileChange[];
  /** A unified diff for people and models to read, of at most about 200,000 characters. */
  diff: string;
}

async function textOf(snapshot: Snapshot, entry: Entry | undefined): Promise<string | undefined> {
  for await (const [, bytes] of snapshot.contents(entry ? [[0, entry]] : []))
    return bytes.length <= MAX_COMPARED && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
  return "";
}

const kindOf = (entry: Entry): string =>
  entry.kind === "link" ? "a link" : isExecutable(entry) ? "executable" : "a plain file";

async function diffOf(snapshot: Snapshot, path: string, shown: string): Promise<string> {
  const [before, after] = [leaf(snapshot.start.get(path)), leaf(snapshot.files.get(path))];
  const [old, now] = [await textOf(snapshot, before), await textOf(snapshot, after)];
  const names = [before ? `a/${shown}` : "/dev/null", after ? `b/${shown}` : "/dev/null"] as const;
  const note =
    after && kindOf(after) !== (before ? kindOf(before) : "a plain file") ? `${shown} is now ${kindOf(after)}.\n` : "";
  const options = { context: 3, maxEditLength: 4000, headerOptions: FILE_HEADERS_ONLY };
  const diff =
    old !== undefined && now !== undefined && createTwoFilesPatch(...names, old, now, undefined, undefined, options);
  return note + (diff || `${shown} differs, and is binary or too large to compare.\n`);
}

/** Says how the workspace differs from what it began with. */
export const changes: Tool<Record<string, never> | undefined, Changes> = tool({
  name: "changes",
  description: "Shows what has been changed in the workspace, as a list of files and a diff.",
  effect: "read",
  workspace: "read",
  timeout: "10m",
  async run(_: Record<string, never> | undefined, call) {
    const lease = leaseOf(call);
    const { snapshot } = lease;
    const paths = changedFiles(snapshot.start, snapshot.files);
    let diff = "";
    for (const path of paths) if (diff.length <= MAX_DIFF) diff += await diffOf(snapshot, path, lease.shown(path));
    if (diff.length > MAX_DIFF) diff = `${diff.slice(0, MAX_DIFF).toWellFormed()}\n[Cut off.]\n`;
    return { files: lease.describe(paths, snapshot.start, snapshot.files), diff };
  },
});

/** It comes before the branch, so a failure here leaves nothing in doubt. */
async function writePatch(file: string, bytes: Buffer): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(`${file}.tmp`, bytes);
    await rename(`${file}.tmp`, file);
  } catch (cause) {
    throw new ToolFailure(`The patch cannot be written to ${file}`, { code: "PATCH_NOT_WRITTEN", cause });
  }
}

export interface CommitInput {
  message: string;
  /** A file to write the run's changes to, for `git apply` at the top of the checkout. */
  patch?: string;
}

/**
 * Puts the workspace's files on a new branch of the repository that they came from. Uncommitted changes that came with
 * the checkout get a commit of their own first. No existing branch moves, and no hook runs. A patch is also kept among the
 * store's files, as `patchHash`.
 */
export const commit: Tool<CommitInput, { branch: string; commit: string; patchHash?: string }> = tool({
  name: "commit",
  input: z.strictObject({ message: z.string().trim().min(1), patch: z.string().min(1).optional() }),
  effect: "idempotent",
  workspace: "read",
  timeout: "10m",
  production: true,
  async run({ message, patch }, call) {
    const { snapshot, top } = leaseOf(call);
    const { git: base } = snapshot.origin;
    if (!base) throw invalid("The workspace does not come from a git repository. Call checkout first.");
    const publisher = new Publisher(base, snapshot, `${top}.${randomUUID()}.index`);
    const parent =
      changedFiles(snapshot.base, snapshot.start).length === 0
        ? base.commit
        : await publisher.commit(await publisher.tree(snapshot.start), base.commit, "Add uncommitted changes");
    const tree = await publisher.tree(snapshot.files);
    const kept: { patchHash?: string } = {};
    if (patch !== undefined) {
      const flags = ["--patch", "--binary", "--no-ext-diff", "--no-textconv", parent, tree];
      const bytes = await gitBytes(base.gitDir, [`--git-dir=${base.gitDir}`, "diff-tree", ...flags]);
      await writePatch(patch, bytes);
      kept.patchHash = await call.files.put(bytes);
    }
    return { ...(await publisher.branch(await publisher.commit(tree, parent, message), tree)), ...kept };
  },
});
