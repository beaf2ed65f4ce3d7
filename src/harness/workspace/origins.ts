import { existsSync, realpathSync, statSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { z } from "zod";
import { sha256 } from "../../journal/json.js";
import { tool } from "../tool.js";
import { type Tool, ToolFailure } from "../tool-contract.js";
import { storeContent } from "./content.js";
import { git, isGitFolder } from "./git.js";
import { leaseOf } from "./lease.js";
import { type Change, FOLDER, foldersAround, isInside, withChanges } from "./manifest.js";
import { forbidden, invalid } from "./paths.js";
import { changesAt, findRepository } from "./repository.js";
import { scan } from "./scan.js";
import { PLAIN, Snapshot } from "./snapshot.js";

interface Rules {
  /** Globs, as in `.gitignore`, of paths that no tool may change, add or delete. */
  protect?: readonly string[];
  /** Globs of new paths that are kept out of checkpoints, beside `node_modules`, `.venv` and Python's caches. */
  ignore?: readonly string[];
}

export interface PopulateInput extends Rules {
  /** A folder to copy. */
  folder?: string;
  /** Text files to add. */
  files?: readonly { path: string; text: string }[];
}

export interface CheckoutInput extends Rules {
  /** A git checkout, or a folder in one. The workspace is the whole checkout, and relative paths start at this folder. */
  repository: string;
  /** Where `commit` will put the work. Default: `loopwright/` and a hash of the run's id. */
  branch?: string;
  /** Whether uncommitted changes come too. Default: true. */
  uncommitted?: boolean;
  /** More paths that git does not track and commands need, beside `node_modules`, `.venv` and the like. */
  borrow?: readonly string[];
}

export interface CheckedOut {
  commit: string;
  /** The paths, from the top, of the uncommitted changes that came too. */
  uncommitted: string[];
  borrowed: string[];
}

const Paths = z.array(z.string().min(1)).readonly().optional();
const RULES = { protect: Paths, ignore: Paths };
const rulesOf = ({ protect = [], ignore = [] }: Rules): Required<Rules> => ({
  protect,
  ignore: [...PLAIN.ignore, ...ignore],
});

function inside(subfolder: string, given: string): string {
  const path = posix.join(subfolder, given).replace(/\/$/, "");
  const parts = path.split("/");
  if (posix.isAbsolute(given) || path.includes("\0") || parts.some((part) => /^\.\.?$/.test(part) || isGitFolder(part)))
    throw forbidden(`${given} is not a path inside the workspace.`);
  return path;
}

/** Makes the run's workspace a copy of a folder, or of some text files. All of it is kept in the store. */
export const populate: Tool<PopulateInput, { files: number }> = tool({
  name: "populate",
  input: z.strictObject({
    folder: z.string().min(1).optional(),
    files: z
      .array(z.object({ path: z.string(), text: z.string() }))
      .readonly()
      .optional(),
    ...RULES,
  }),
  effect: "workspace",
  timeout: "30m",
  async run(input, call) {
    const lease = leaseOf(call);
    lease.checkWritable();
    const empty = await Snapshot.of(lease.store, { ...PLAIN, ...rulesOf(input) });
    let files = empty.files;
    if (input.folder !== undefined) {
      if (!statSync(input.folder, { throwIfNoEntry: false })?.isDirectory())
        throw new ToolFailure(`There is no folder ${input.folder}.`, { code: "NOT_FOUND" });
      const folder = realpathSync(input.folder);
      const store = relative(folder, realpathSync(join(lease.step.slice.env.store.workspaces, "..")));
      files = await scan(folder, empty.under({ borrowed: [store] }), { as: "user", signal: call.signal });
      await storeContent(lease.store, folder, empty.files, files);
    }
    const texts = (input.files ?? []).map(async ({ path, text }): Promise<Change> => {
      const place = inside("", path);
      return [place, { kind: "file", mode: 0o644, hash: await lease.store.put(Buffer.from(text)) }];
    });
    await lease.replace(await empty.begin(withChanges(files, await Promise.all(texts))));
    return { files: [...lease.snapshot.files.values()].filter(({ kind }) => kind !== "folder").length };
  },
});

/** Makes the run's workspace a work tree of a git repository, on a branch of its own. The user's checkout is only read. */
export const checkout: Tool<CheckoutInput, CheckedOut> = tool({
  name: "checkout",
  input: z.strictObject({
    repository: z.string().min(1),
    branch: z.string().min(1).optional(),
    uncommitted: z.boolean().optional(),
    borrow: Paths,
    ...RULES,
  }),
  effect: "workspace",
  timeout: "30m",
  async run(input, call) {
    const lease = leaseOf(call);
    lease.checkWritable();
    const { top, gitDir, subfolder, commit, uncommitted: dirty, dependencies } = await findRepository(input.repository);
    const { branch = `loopwright/${sha256(call.run).slice(0, 8)}` } = input;
    const ref = `refs/heads/${branch}`;
    if (/^(-|HEAD$)/.test(branch) || (await git(top, ["check-ref-format", "--normalize", ref], { allow: [1] })) !== ref)
      throw invalid(`git does not accept "${branch}" as the name of a branch.`);
    const bare = await Snapshot.of(lease.store, {
      git: { top, gitDir, commit, branch },
      subfolder,
      borrowed: [],
      ...rulesOf(input),
    });
    const extra = (input.borrow ?? []).map((given) => {
      const path = inside(subfolder, given);
      if (!existsSync(join(top, path))) throw invalid(`There is no ${given} in ${input.repository} to borrow.`);
      if (bare.files.has(path)) throw invalid(`git tracks ${given}, so it is in the workspace without being borrowed.`);
      return path;
    });
    const borrowed = [...new Set([...dependencies.filter((path) => !bare.files.has(path)), ...extra])].sort();
    const uncommitted =
      input.uncommitted === false ? [] : dirty.filter((path) => !borrowed.some((each) => isInside(path, each)));
    const folders = borrowed.flatMap(foldersAround).map((path): Change => [path, FOLDER]);
    const start = withChanges(bare.files, [...changesAt(top, uncommitted, bare), ...folders]);
    if (subfolder && !start.has(subfolder)) throw invalid(`git tracks nothing in ${input.repository}.`);
    await storeContent(lease.store, top, bare.files, start);
    await lease.replace(await bare.under({ borrowed }).begin(start));
    return { commit, uncommitted, borrowed };
  },
});
