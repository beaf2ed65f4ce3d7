import { createHash } from "node:crypto";
import { rm } from "node:fs/promises";
import { ToolFailure } from "../tool-contract.js";
import { type GitBase, hashAlgorithm, inRepository } from "./git.js";
import { changedFiles, type Entry, isExecutable, leaf, type Manifest } from "./manifest.js";
import { IDENTITY } from "./own-git.js";
import type { Snapshot } from "./snapshot.js";

/** Writes a snapshot into the user's repository as objects and one new branch, by plumbing alone: no work tree is involved. */
export class Publisher {
  readonly #base: GitBase;
  readonly #snapshot: Snapshot;
  readonly #index: string;

  /** `index` is a path for a temporary file. */
  constructor(base: GitBase, snapshot: Snapshot, index: string) {
    [this.#base, this.#snapshot, this.#index] = [base, snapshot, index];
  }

  /** Gives lines for `update-index`. */
  async #writeBlobs(entries: readonly [string, Entry][]): Promise<string[]> {
    const [lines, stream] = [[] as string[], [] as Buffer[]];
    for await (const [[path, entry], bytes] of this.#snapshot.contents(
      entries.map((each) => [each, each[1]] as const),
    )) {
      const id = createHash(hashAlgorithm(this.#base)).update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
      lines.push(`${entry.kind === "link" ? 120000 : isExecutable(entry) ? 100755 : 100644} ${id}\t${path}\0`);
      stream.push(Buffer.from(`blob\ndata ${bytes.length}\n`), bytes, Buffer.from("\n"));
    }
    await inRepository(this.#base, ["fast-import", "--quiet"], { input: Buffer.concat(stream) });
    return lines;
  }

  async tree(files: Manifest): Promise<string> {
    const base = this.#base;
    const paths = changedFiles(this.#snapshot.base, files);
    const present = paths.flatMap((path): [string, Entry][] => {
      const entry = leaf(files.get(path));
      return entry ? [[path, entry]] : [];
    });
    const gone = paths
      .filter((path) => !leaf(files.get(path)))
      .map((path) => `0 ${"0".repeat(base.commit.length)}\t${path}\0`);
    const input = [...gone, ...(await this.#writeBlobs(present))].join("");
    const env = { GIT_INDEX_FILE: this.#index };
    try {
      await inRepository(base, ["read-tree", base.commit], { env });
      await inRepository(base, ["update-index", "-z", "--index-info"], { env, input });
      // git passes over a name that it finds unsafe, and the branch would then not be what was checked.
      const listed = new Set((await inRepository(base, ["ls-files", "-z"], { env })).split("\0"));
      const [refused] = present.find(([path]) => !listed.has(path)) ?? [];
      if (refused) throw new ToolFailure(`git refuses to hold a file named ${refused}.`, { code: "GIT_FAILED" });
      return await inRepository(base, ["write-tree"], { env });
    } finally {
      await rm(this.#index, { force: true });
    }
  }

  /** Commits as the user, or as Loopwright where git knows no user. */
  async commit(tree: string, parent: string, message: string): Promise<string> {
    const env: Record<string, string> = {};
    for (const role of ["AUTHOR", "COMMITTER"]) {
      if (
        await inRepository(this.#base, ["-c", "user.useConfigOnly=true", "var", `GIT_${role}_IDENT`], { allow: [128] })
      )
        continue;
      Object.assign(env, { [`GIT_${role}_NAME`]: IDENTITY.name, [`GIT_${role}_EMAIL`]: IDENTITY.email });
    }
    const input = `${message.replaceAll("\0", "").trim()}\n`;
    return inRepository(this.#base, ["commit-tree", "--no-gpg-sign", "-p", parent, tree], { input, env });
  }

  /**
   * Never moves a branch. One that already holds this work is taken as it is, and otherwise the name gets a number. git
   * cannot have both `a` and `a/b`, so below a branch the name gets dashes, and above one a number.
   */
  async branch(commit: string, tree: string): Promise<{ branch: string; commit: string }> {
    const base = this.#base;
    const find = (revision: string): Promise<string> =>
      inRepository(base, ["rev-parse", "--quiet", "--verify", revision], { allow: [1] });
    const taken = (await inRepository(base, ["for-each-ref", "--format=%(refname:strip=2)", "refs/heads"])).split("\n");
    const name = taken.some((other) => base.branch.startsWith(`${other}/`))
      ? base.branch.replaceAll("/", "-")
      : base.branch;
    for (let number = 1; ; number++) {
      const branch = number === 1 ? name : `${name}-${number}`;
      if (taken.some((other) => other.startsWith(`${branch}/`))) continue;
      const tip = await find(`refs/heads/${branch}`);
      if (!tip) {
        await inRepository(base, ["update-ref", `refs/heads/${branch}`, commit, ""]);
        return { branch, commit };
      }
      const isOnBase = [await find(`${tip}~1`), await find(`${tip}~2`)].includes(base.commit);
      if (isOnBase && (await find(`${tip}^{tree}`)) === tree) return { branch, commit: tip };
    }
  }
}
