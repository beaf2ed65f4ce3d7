import { lstatSync, readlinkSync } from "node:fs";
import { isAbsolute, join, sep } from "node:path";
import { codeOf } from "../../journal/errors.js";
import { ToolFailure } from "../tool-contract.js";
import { isGitFolder } from "./git.js";

const MAX_LINKS = 40;
const partsOf = (path: string): string[] => path.split(sep === "/" ? "/" : /[\\/]/);

export const forbidden = (message: string): ToolFailure => new ToolFailure(message, { code: "FORBIDDEN" });
export const invalid = (message: string): ToolFailure => new ToolFailure(message, { code: "INVALID_INPUT" });

function isLink(file: string): boolean {
  try {
    return lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  } catch (error) {
    if (codeOf(error) === "ENOTDIR" || codeOf(error) === "ENAMETOOLONG") return false;
    throw error;
  }
}

/**
 * Where a path leads, from the workspace's top. Each link is followed by hand, so that one whose target does not exist
 * yet cannot lead outside either. With `keepLast`, a link at the end is itself what is meant.
 */
export function locate(top: string, subfolder: string, path: string, keepLast = false): string {
  if (typeof path !== "string" || path.includes("\0")) throw invalid("A path must be text with no NUL in it.");
  if (isAbsolute(path)) throw forbidden(`${path} is an absolute path. Give one that is relative to the workspace.`);
  const reached: string[] = [];
  const ahead = partsOf(`${subfolder}/${path}`).filter((part) => part !== "" && part !== ".");
  for (let links = 0, part = ahead.shift(); part !== undefined; part = ahead.shift()) {
    if (part === "" || part === ".") continue;
    if (isGitFolder(part)) throw forbidden(`${path} is inside .git, which is not part of the workspace.`);
    if (part === "..") {
      if (reached.pop() === undefined) throw forbidden(`${path} leads outside the workspace.`);
      continue;
    }
    const file = join(top, ...reached, part);
    if ((keepLast && ahead.length === 0) || !isLink(file)) {
      reached.push(part);
      continue;
    }
    const target = readlinkSync(file);
    if (isAbsolute(target)) throw forbidden(`${path} leads outside the workspace, by a link.`);
    if (++links > MAX_LINKS) throw invalid(`${path} leads through too many links.`);
    ahead.unshift(...partsOf(target));
  }
  return reached.join("/");
}
