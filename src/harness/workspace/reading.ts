import { isUtf8 } from "node:buffer";
import { lstatSync, readFileSync, type Stats } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { z } from "zod";
import { codeOf, messageOf } from "../../journal/errors.js";
import { tool } from "../tool.js";
import { ToolFailure } from "../tool-contract.js";
import { type Lease, leaseOf } from "./lease.js";
import { isInside } from "./manifest.js";
import { invalid } from "./paths.js";
import { matching } from "./patterns.js";
import { pacer } from "./scan.js";

const MAX_TEXT = 10 * 1024 * 1024;
/** Under what an agent is shown of one result by default. */
const PAGE_BYTES = 14_000;
const MAX_LISTED = 300;
const MAX_MATCHES = 100;
const MATCH_MS = 3000;

export const Path = z.string().min(1).describe("Relative to the workspace.");
const Where = {
  path: z.string().optional().describe("A folder or file. Default: the whole workspace."),
  glob: z.string().optional().describe("Only files that match, such as *.ts or src/**/*.py."),
};
const READS = { effect: "read", workspace: "read", category: "files" } as const;

/** What a call touches, for permissions: the path as given, from where relative paths start. */
export const scope = ({ path }: { path?: string }): { path: string } => ({ path: path || "." });

export function statOf(lease: Lease, path: string): Stats | undefined {
  try {
    return lstatSync(join(lease.top, path), { throwIfNoEntry: false });
  } catch (error) {
    throw codeOf(error) === "ENOTDIR"
      ? invalid(`A part of ${lease.shown(path)} is a file, not a folder.`)
      : invalid(`${lease.shown(path)} cannot be used: ${codeOf(error)}.`);
  }
}

export const notFound = (path: string): ToolFailure => new ToolFailure(`There is no ${path}.`, { code: "NOT_FOUND" });
const isText = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.includes(0);

export function readText(lease: Lease, path: string): string {
  const [stats, shown] = [statOf(lease, path), lease.shown(path)];
  if (!stats) throw notFound(shown);
  if (!stats.isFile()) throw invalid(`${shown} is not a file.`);
  if (stats.size > MAX_TEXT) throw invalid(`${shown} is over 10 MB.`);
  const bytes = readFileSync(join(lease.top, path));
  if (!isText(bytes)) throw invalid(`${shown} is not UTF-8 text (${bytes.length} bytes).`);
  return bytes.toString();
}

/** The checkpointed files under a path, the shallowest first. */
function filesUnder(lease: Lease, { path = ".", glob }: { path?: string; glob?: string }): string[] {
  const outer = lease.locate(path);
  if (!statOf(lease, outer)) throw notFound(path);
  const fits = glob ? matching([glob]) : () => true;
  const found: [depth: number, path: string][] = [];
  for (const [each, { kind }] of lease.snapshot.files) {
    if (kind === "folder" || (outer !== "" && !isInside(each, outer))) continue;
    if (!glob || fits(lease.shown(each)) || fits(each.slice(outer.length + 1)))
      found.push([each.split("/").length, each]);
  }
  return found.sort(([a, x], [b, y]) => a - b || (x < y ? -1 : 1)).map(([, each]) => each);
}

export const readFile = tool({
  name: "read_file",
  description: "Reads a text file. A long one comes in pages.",
  input: z.object({
    path: Path,
    offset: z.number().int().min(1).optional().describe("The first line to read, from 1."),
    limit: z.number().int().min(1).optional().describe("How many lines."),
  }),
  ...READS,
  scope,
  run({ path, offset = 1, limit = Number.POSITIVE_INFINITY }, call) {
    const lease = leaseOf(call);
    const lines = readText(lease, lease.locate(path)).split(/(?<=\n)/);
    if (offset > lines.length) throw invalid(`${path} has only ${lines.length} lines.`);
    let [end, bytes] = [offset - 1, 0];
    for (const line of lines.slice(offset - 1, offset - 1 + limit)) {
      bytes += Buffer.byteLength(line);
      if (bytes > PAGE_BYTES && end >= offset) break;
      end++;
    }
    const text = lines.slice(offset - 1, end).join("");
    return end < lines.length
      ? `${text}[Lines ${offset} to ${end} of ${lines.length}. Go on with offset ${end + 1}.]`
      : text;
  },
});

export const listFiles = tool({
  name: "list_files",
  description: "Lists files at any depth, leaving out those that are ignored.",
  input: z.object(Where),
  ...READS,
  scope,
  run(where, call) {
    const lease = leaseOf(call);
    const paths = filesUnder(lease, where);
    const lines = paths
      .slice(0, MAX_LISTED)
      .sort()
      .map((path) => lease.shown(path) + (lease.snapshot.protects(path) ? " (protected)" : ""));
    if (paths.length > MAX_LISTED) lines.push(`[${paths.length - MAX_LISTED} more. Give a path or a glob.]`);
    return lines.join("\n") || "No files.";
  },
});

function toRegExp(pattern: string, regex: boolean, ignoreCase: boolean): RegExp {
  try {
    return new RegExp(regex ? pattern : pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), ignoreCase ? "i" : "");
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

/** A regular expression can take for ever, and only a script can be interrupted. */
function matchesIn(texts: readonly [string, string][], expression: RegExp): string[] {
  const find = (): string[] =>
    texts.flatMap(([path, text]) =>
      text
        .split(/\r?\n/)
        .flatMap((line, index) =>
          expression.test(line) ? [`${path}:${index + 1}: ${line.slice(0, 300).toWellFormed()}`] : [],
        ),
    );
  try {
    return runInNewContext("find()", { find }, { timeout: MATCH_MS }) as string[];
  } catch (error) {
    throw codeOf(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT"
      ? invalid("The pattern takes too long to match. Make it simpler.")
      : error;
  }
}

export const searchFiles = tool({
  name: "search_files",
  description: "Finds the lines of text files that hold a pattern.",
  input: z.object({
    pattern: z.string().min(1),
    regex: z
      .boolean()
      .optional()
      .describe("The pattern is a JavaScript regular expression. Default: it is plain text."),
    ignore_case: z.boolean().optional(),
    ...Where,
  }),
  ...READS,
  scope,
  async run({ pattern, regex = false, ignore_case = false, ...where }, call) {
    const [lease, pace] = [leaseOf(call), pacer(call.signal)];
    const expression = toRegExp(pattern, regex, ignore_case);
    const paths = filesUnder(lease, where);
    let [found, batch, held] = [[] as string[], [] as [string, string][], 0];
    for (const [index, path] of paths.entries()) {
      const stats = statOf(lease, path);
      const bytes = stats?.isFile() && stats.size <= MAX_TEXT ? readFileSync(join(lease.top, path)) : undefined;
      if (bytes && isText(bytes)) batch.push([lease.shown(path), bytes.toString()]);
      held += bytes?.length ?? 0;
      await pace();
      if (held < 1_000_000 && index < paths.length - 1) continue;
      [found, batch, held] = [found.concat(matchesIn(batch, expression)), [], 0];
      if (found.length > MAX_MATCHES)
        return `${found.slice(0, MAX_MATCHES).join("\n")}\n[There are more. Narrow the search.]`;
    }
    return found.join("\n") || "No matches.";
  },
});
