import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import type { Repository } from "../../workspace.js";
import { absolutePathsIn, isFile, scriptsOf } from "./scripts.js";

export const isWithin = (path: string, folder: string): boolean => !/^\.\.(\/|$)/.test(relative(folder, path));

/** Says so if a command names, by a relative path, a script of the user's that the work tree will not have. */
export function scriptOutOfReach(command: string, { top, subfolder }: Repository): string | undefined {
  const folder = join(top, subfolder);
  for (const path of scriptsOf(command, folder).filter((each) => !isAbsolute(each))) {
    const meant = [resolve(folder, path), resolve(path)].find(isFile);
    if (meant && !isWithin(meant, top))
      return `starts in a copy of the repository, which has no ${path}. Name it by its absolute path: ${meant}`;
  }
  return undefined;
}

/**
 * Only bubblewrap makes the checkout's own path lead to the work tree. Elsewhere it leads to the user's files, which tests
 * must not judge and a maker must not work in. A maker may still be a script that is kept there.
 */
export function pathIntoCheckout(
  command: string,
  who: "test" | "maker",
  { top, dependencies }: Repository,
): string | undefined {
  const path = absolutePathsIn(command).find((each) => {
    const real = existsSync(each) ? realpathSync(each) : undefined;
    if (!real || !isWithin(real, top) || dependencies.some((inner) => isWithin(real, join(top, inner)))) return false;
    return who === "test" || statSync(real).isDirectory();
  });
  return (
    path &&
    `names ${path}, which without bubblewrap is your own checkout. The command starts in a copy, so give a relative path.`
  );
}
