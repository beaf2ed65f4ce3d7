import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../journal/json.js";
import { removeAll } from "../../runtime/run-folder.js";
import type { Lease } from "./lease.js";
import { foldersAround } from "./manifest.js";
import { hasOwnGit, LENT, renewOwnGit } from "./own-git.js";

/**
 * Makes what is borrowed from the user's checkout available to a command, so that no write reaches the original. It gives
 * the flags that mount a folder under a throwaway layer, where that can be done, and copies the rest in.
 */
export async function lendBorrowed(
  { top, snapshot, step, mirror, access }: Lease,
  canOverlay: (folder: string) => boolean,
): Promise<string[]> {
  const { git, borrowed } = snapshot.origin;
  if (!git) return [];
  const flags: string[] = [];
  const look = (path: string): ReturnType<typeof lstatSync> => lstatSync(join(top, path), { throwIfNoEntry: false });
  for (const path of borrowed) {
    const [original, place] = [join(git.top, path), join(top, path)];
    // A command may have put a link on the way there.
    if (!existsSync(original) || !foldersAround(path).every((folder) => look(folder)?.isDirectory())) continue;
    const source = realpathSync(original);
    const copied = `${top}.has-${sha256(path).slice(0, 16)}`;
    if (statSync(source).isDirectory() && canOverlay(source)) {
      if (!look(path)?.isDirectory()) await removeAll(place);
      mkdirSync(place, { recursive: true });
      flags.push("--overlay-src", source, "--tmp-overlay", original);
    } else if (access === "copy" || !look(path) || !existsSync(copied)) {
      await mirror.copier.copy(source, place, [git.top, top], step.signal);
      writeFileSync(copied, path);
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
