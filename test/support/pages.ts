import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { inRepo } from "./command.js";

export const read = (path: string): string => readFileSync(inRepo(path), "utf8");

/** Every file under a folder, by its path from the top of the repository. */
export const filesIn = (folder: string, ending: RegExp): string[] =>
  readdirSync(inRepo(folder), { recursive: true, encoding: "utf8" })
    .map((name) => posix.join(folder, name.replaceAll("\\", "/")))
    .filter((path) => ending.test(path));

export const PAGES = [".", "docs", "bench"].flatMap((folder) =>
  readdirSync(inRepo(folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => posix.join(folder, name)),
);

export const within = (node: Nodes): Nodes[] => [node, ...("children" in node ? node.children.flatMap(within) : [])];

/** All the nodes of a page, in reading order. */
export const nodesOf = (page: string): Nodes[] =>
  within(fromMarkdown(read(page), { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));

export const textOf = (node: Nodes): string =>
  within(node)
    .map((each) => ("value" in each ? each.value : ""))
    .join("");

/** Where these nodes of a page link to within the repository. */
export function linksIn(page: string, nodes: Nodes[]): { path: string; anchor?: string }[] {
  return nodes.flatMap((node) => {
    if (!("url" in node) || /^[a-z]+:/.test(node.url)) return [];
    const [path, anchor] = decodeURI(node.url).split("#");
    return [{ path: path ? posix.join(posix.dirname(page), path) : page, anchor }];
  });
}
