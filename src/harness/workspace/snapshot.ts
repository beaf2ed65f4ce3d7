import { LoopwrightError } from "../../journal/errors.js";
import type { Files } from "../../runtime/context.js";
import { type GitBase, ignoredByGit, readBlobs, readTree } from "./git.js";
import { type Change, differences, type Entry, IN_GIT, isInside, type Manifest, withChanges } from "./manifest.js";
import { matching } from "./patterns.js";

/** Where a workspace comes from, and the rules that hold in it. */
export interface Origin {
  git?: GitBase;
  /** The folder, from the top, in which relative paths and commands start. */
  subfolder: string;
  protect: readonly string[];
  ignore: readonly string[];
  /** What commands get from the user's checkout, because git does not have it. */
  borrowed: readonly string[];
}

/** A checkpoint as a blob in the store: what has changed since the one before. The first has the origin instead. */
interface Checkpoint {
  format: 1;
  parent?: string;
  origin?: Origin;
  changes: Change[];
}

/** What all the snapshots of one workspace share. */
interface Lineage {
  origin: Origin;
  /** The files of the git commit. */
  base: Manifest;
  /** The files that the run began with. */
  start: Manifest;
}

export const PLAIN: Origin = {
  subfolder: "",
  protect: [],
  ignore: ["node_modules", ".venv", "__pycache__", ".pytest_cache"],
  borrowed: [],
};

async function blob(store: Files, hash: string): Promise<Buffer> {
  const bytes = await store.get(hash);
  if (bytes) return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  throw new LoopwrightError(
    "MISSING_BLOB",
    `The workspace's blob ${hash} is missing. Restore the store from a backup.`,
  );
}

/** What a workspace holds at one checkpoint. It never changes. */
export class Snapshot {
  readonly #store: Files;
  readonly #lineage: Lineage;
  readonly #protects: (path: string) => boolean;
  readonly #ignores: (path: string) => boolean;
  /** Undefined until something is stored. */
  readonly id: string | undefined;
  readonly files: Manifest;

  private constructor(store: Files, lineage: Lineage, id: string | undefined, files: Manifest) {
    [this.#store, this.#lineage, this.id, this.files] = [store, lineage, id, files];
    this.#protects = matching(lineage.origin.protect);
    this.#ignores = matching(lineage.origin.ignore);
  }

  /** A workspace that holds only what its origin gives. */
  static async of(store: Files, origin: Origin): Promise<Snapshot> {
    const base = origin.git ? await readTree(origin.git) : new Map<string, Entry>();
    return new Snapshot(store, { origin, base, start: base }, undefined, base);
  }

  static async load(store: Files, id: string | undefined): Promise<Snapshot> {
    const chain: Checkpoint[] = [];
    for (let next = id; next !== undefined; next = chain.at(-1)?.parent)
      chain.push(JSON.parse((await blob(store, next)).toString()) as Checkpoint);
    if (chain.some(({ format }) => format !== 1))
      throw new LoopwrightError("STORE_TOO_NEW", "A checkpoint has a newer format. Upgrade Loopwright to read it.");
    const first = chain.pop();
    const bare = await Snapshot.of(store, first?.origin ?? PLAIN);
    const start = withChanges(bare.files, first?.changes ?? []);
    const latest = new Map(chain.reverse().flatMap(({ changes }) => changes));
    return new Snapshot(store, { ...bare.#lineage, start }, id, withChanges(start, [...latest]));
  }

  get origin(): Origin {
    return this.#lineage.origin;
  }

  get base(): Manifest {
    return this.#lineage.base;
  }

  get start(): Manifest {
    return this.#lineage.start;
  }

  /** The same, under other rules. */
  under(rules: Partial<Origin>): Snapshot {
    return new Snapshot(this.#store, { ...this.#lineage, origin: { ...this.origin, ...rules } }, this.id, this.files);
  }

  #record(link: Pick<Checkpoint, "parent" | "origin">, files: Manifest): Promise<string> {
    const changes = differences(this.files, files).map((path): Change => [path, files.get(path) ?? null]);
    return this.#store.put(Buffer.from(JSON.stringify({ format: 1, ...link, changes } satisfies Checkpoint)));
  }

  /** Stores the first checkpoint, whose files are what later changes are measured from. Their content must be stored. */
  async begin(start: Manifest): Promise<Snapshot> {
    const id = await this.#record({ origin: this.origin }, start);
    return new Snapshot(this.#store, { ...this.#lineage, start }, id, start);
  }

  /** Stores the next checkpoint. The content of its files must be stored. */
  async next(files: Manifest): Promise<Snapshot> {
    const parent = this.id ?? (await this.begin(this.files)).id;
    return new Snapshot(this.#store, this.#lineage, await this.#record({ parent }, files), files);
  }

  /** Inside the subfolder, patterns count from there. */
  #local(path: string): string {
    const { subfolder } = this.origin;
    return subfolder && path.startsWith(`${subfolder}/`) ? path.slice(subfolder.length + 1) : path;
  }

  protects(path: string): boolean {
    return this.#protects(this.#local(path));
  }

  /** Which of these new paths in a folder are kept out of checkpoints. */
  async ignored(folder: string, paths: readonly string[]): Promise<Set<string>> {
    const { git, borrowed } = this.origin;
    const own = new Set(
      paths.filter((path) => this.#ignores(this.#local(path)) || borrowed.some((each) => isInside(path, each))),
    );
    const rest = paths.filter((path) => !own.has(path));
    return git && rest.length > 0 ? new Set([...own, ...(await ignoredByGit(git, folder, rest))]) : own;
  }

  /** The content of entries, each with its key, in no particular order. */
  async *contents<Key>(wanted: readonly (readonly [Key, Entry])[]): AsyncGenerator<[Key, Buffer]> {
    const inGit = wanted.filter(([, { hash }]) => hash.startsWith(IN_GIT));
    for (const [key, { hash }] of wanted) if (!hash.startsWith(IN_GIT)) yield [key, await blob(this.#store, hash)];
    if (!this.origin.git || inGit.length === 0) return;
    const ids = inGit.map(([, { hash }]) => hash.slice(IN_GIT.length));
    let index = 0;
    for await (const bytes of readBlobs(this.origin.git, ids)) yield [inGit[index++]?.[0] as Key, bytes];
  }
}
