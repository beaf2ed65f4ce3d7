import {
  appendFileSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { removeAll } from "../../runtime/run-folder.js";
import { type GitBase, git, hashAlgorithm, submodulesOf } from "./git.js";

/** Holds a link to the user's objects. A sandbox mounts them in its place, read-only. */
export const LENT = ".git/lent";
export const IDENTITY = { name: "Loopwright", email: "loopwright@localhost" };

export function hasOwnGit(folder: string): boolean {
  return [".git", LENT].every((path) => lstatSync(join(folder, path), { throwIfNoEntry: false })?.isDirectory());
}

/**
 * Gives a workspace a new repository of its own, on its branch, which reads the user's history and writes nothing there.
 * It is built outside the workspace. Once it is moved in, commands may do anything to it, so Loopwright never uses it again.
 */
export async function renewOwnGit(folder: string, base: GitBase): Promise<void> {
  const draft = `${folder}.git`;
  const gitDir = join(draft, ".git");
  await removeAll(draft);
  const format = hashAlgorithm(base) === "sha1" ? [] : ["--object-format=sha256"];
  await git(dirname(folder), ["init", "--quiet", "--template=", ...format, draft]);
  for (const inner of [LENT, ".git/info", ".git/objects/info"]) mkdirSync(join(draft, inner), { recursive: true });
  symlinkSync(join(base.gitDir, "objects"), join(draft, LENT, "objects"), "junction");
  writeFileSync(join(gitDir, "objects/info/alternates"), "../lent/objects\n");
  appendFileSync(join(gitDir, "config"), `[user]\n\tname = ${IDENTITY.name}\n\temail = ${IDENTITY.email}\n`);
  for (const name of ["shallow", "info/exclude"])
    if (existsSync(join(base.gitDir, name))) copyFileSync(join(base.gitDir, name), join(gitDir, name));
  await git(draft, ["symbolic-ref", "HEAD", `refs/heads/${base.branch}`]);
  await git(draft, ["update-ref", "HEAD", base.commit]);
  await git(draft, ["read-tree", base.commit]);
  // A submodule is borrowed without its repository, and git would stumble over it.
  const input = (await submodulesOf(draft)).map((path) => `${path}\0`).join("");
  if (input) await git(draft, ["update-index", "--skip-worktree", "-z", "--stdin"], { input });
  await removeAll(join(folder, ".git"));
  renameSync(gitDir, join(folder, ".git"));
  await removeAll(draft);
}
