import { lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { codeOf } from "../../journal/errors.js";
import { fingerprint } from "../../journal/json.js";
import { ToolFailure } from "../tool-contract.js";
import { entryOf } from "./content.js";
import { git, records, submodulesOf } from "./git.js";
import { type Change, foldersAround, isInside } from "./manifest.js";
import { matching } from "./patterns.js";
import { PLAIN, type Snapshot } from "./snapshot.js";

/** A git checkout as it stands. */
export interface Repository {
  /** The real path of its top folder. */
  top: string;
  /** The folder that was asked about, from the top. It is empty for the top itself. */
  subfolder: string;
  /** What `HEAD` names. */
  commit: string;
  /** The paths that differ from that commit, or that git neither tracks nor ignores. */
  uncommitted: string[];
  /** Installed dependencies that git does not track, and submodules that are checked out. */
  dependencies: string[];
  /** It changes when the commit or the content of an uncommitted file does. */
  version: string;
}

const DEPENDENCIES = ["node_modules", ".venv", "venv", "vendor", ".bundle"];
/** Untracked files that are no part of the work: keys, Loopwright's own files, and what a project forgot to ignore. */
const isNoWork = matching([".env", ".env.*", ".loopwright", "loopwright-out", ...PLAIN.ignore]);

const noRepository = (message: string): ToolFailure => new ToolFailure(message, { code: "NO_REPOSITORY" });

/** What is at a path of the checkout, if no link leads there. */
function look(top: string, path: string): Stats | undefined {
  const stat = (each: string): Stats | undefined => lstatSync(join(top, each), { throwIfNoEntry: false });
  const stats = foldersAround(path).every((folder) => stat(folder)?.isDirectory()) ? stat(path) : undefined;
  return stats?.isFile() || stats?.isSymbolicLink() ? stats : undefined;
}

export async function findRepository(path: string): Promise<Omit<Repository, "version"> & { gitDir: string }> {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw noRepository(`There is no folder ${path}.`);
  const folder = realpathSync(path);
  const asked = ["rev-parse", "--show-toplevel", "--git-common-dir", "--show-prefix"];
  const answer = await git(folder, asked).catch((error: Error) => {
    if (codeOf(error) !== "GIT_FAILED" || !/not a git repository|in a work tree/.test(error.message)) throw error;
    throw noRepository(`${folder} is not in a git checkout. Run "git init" there, and commit the files.`);
  });
  const [top = "", gitDir = "", prefix = ""] = answer.split("\n");
  const commit = await git(top, ["rev-parse", "--quiet", "--verify", "HEAD^{commit}"], { allow: [1] });
  if (!commit) throw noRepository(`${top} has no commit yet. Commit the files first.`);
  const status = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"];
  const dependencies = await findDependencies(top);
  const uncommitted = records(await git(top, status))
    .filter((line) => !line.endsWith("/") && !(line.startsWith("??") && isNoWork(line.slice(3))))
    .map((line) => line.slice(3))
    .filter((each) => !dependencies.some((outer) => isInside(each, outer)));
  return {
    top: realpathSync(top),
    gitDir: realpathSync(resolve(folder, gitDir)),
    subfolder: prefix.replace(/\/$/, ""),
    commit,
    uncommitted: [...new Set(uncommitted)].sort(),
    dependencies,
  };
}

/** The entries at these paths of the checkout. */
export function changesAt(top: string, paths: readonly string[], snapshot?: Snapshot): Change[] {
  return paths.map((path) => {
    const stats = look(top, path);
    return [path, stats ? entryOf(top, path, stats, snapshot) : null];
  });
}

/** Looks at the git checkout that a folder is in, and changes nothing. It throws `NO_REPOSITORY` if there is none. */
export async function inspectRepository(folder: string): Promise<Repository> {
  const { gitDir: _, ...found } = await findRepository(folder);
  const content = changesAt(found.top, found.uncommitted).map(([path, entry]) => [path, entry && { ...entry }]);
  return { ...found, version: fingerprint([found.commit, content]) };
}

async function findDependencies(top: string): Promise<string[]> {
  const listed = async (...flags: string[]): Promise<string[]> => records(await git(top, ["ls-files", "-z", ...flags]));
  const untracked = [
    ...(await listed("--others", "--directory")),
    ...(await listed("--others", "--directory", "--ignored", "--exclude-standard")),
  ]
    .map((path) => path.replace(/\/$/, ""))
    .filter((path) => DEPENDENCIES.includes(posix.basename(path)));
  const isFilled = (path: string): boolean =>
    statSync(join(top, path), { throwIfNoEntry: false })?.isDirectory() === true &&
    readdirSync(join(top, path)).length > 0;
  const found = [...new Set([...untracked, ...(await submodulesOf(top))])].filter(isFilled).sort();
  return found.filter((path) => !found.some((outer) => outer !== path && isInside(path, outer)));
}
