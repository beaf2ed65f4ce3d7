import {
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
} from "node:fs";
import { cp, rename } from "node:fs/promises";
import { join } from "node:path";
import { removeAll } from "../../runtime/run-folder.js";
import type { Lease } from "./lease.js";
import { foldersAround } from "./manifest.js";
import { hasOwnGit, LENT, renewOwnGit } from "./own-git.js";

/**
 * Makes what is borrowed from the user's checkout available to a command, so that no write reaches the original. With
 * `overlays` it gives the flags that mount each folder under a throwaway layer; anything else is copied in, once.
 */
export async function lendBorrowed({ top, snapshot, step }: Lease, overlays: boolean): Promise<string[]> {
  const { git, borrowed } = snapshot.origin;
  if (!git) return [];
  const flags: string[] = [];
  const look = (path: string): ReturnType<typeof lstatSync> => lstatSync(join(top, path), { throwIfNoEntry: false });
  for (const path of borrowed) {
    const [original, place] = [join(git.top, path), join(top, path)];
    // A command may have put a link on the way there.
    if (!existsSync(original) || !foldersAround(path).every((folder) => look(folder)?.isDirectory())) continue;
    const [source, isFolder] = [realpathSync(original), statSync(original).isDirectory()];
    if (overlays && isFolder) {
      if (!look(path)?.isDirectory()) await removeAll(place);
      mkdirSync(place, { recursive: true });
      flags.push("--overlay-src", source, "--tmp-overlay", original);
    } else if (!(isFolder && look(path)?.isDirectory() && readdirSync(place).length > 0)) {
      const draft = `${top}.borrowed`;
      const filter = (): boolean => step.signal.throwIfAborted() ?? true;
      await removeAll(draft);
      await cp(source, draft, {
        recursive: true,
        verbatimSymlinks: true,
        preserveTimestamps: true,
        mode: constants.COPYFILE_FICLONE,
        filter,
      });
      await removeAll(place);
      await rename(draft, place);
    }
  }
  return flags;
}

/** The flags that let git, inside the sandbox, read the user's history. */
export async function lendHistory({ top, snapshot }: Lease): Promise<{ flags: string[]; read: string[] }> {
  const { git } = snapshot.origin;
  if (!git) return { flags: [], read: [] };
  if (!hasOwnGit(top)) await renewOwnGit(top, git);
  const [objects, lent] = [join(git.gitDir, "objects"), join(git.top, LENT)];
  const alternates = join(objects, "info/alternates");
  const read = existsSync(alternates)
    ? readFileSync(alternates, "utf8")
        .split("\n")
        .filter((line) => line.startsWith("/"))
    : [];
  return { flags: ["--tmpfs", lent, "--ro-bind", objects, join(lent, "objects")], read };
}
