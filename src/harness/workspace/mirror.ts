import { chmodSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../journal/errors.js";
import { removeAll } from "../../runtime/run-folder.js";
import { Copier } from "./copier.js";
import { differences, type Entry, type Manifest } from "./manifest.js";
import { hasOwnGit, renewOwnGit } from "./own-git.js";
import { Hashes, pacer, scan } from "./scan.js";
import type { Snapshot } from "./snapshot.js";

/** Putting back one `.gitignore` can bring another to light. */
const MAX_PASSES = 10;

/** Makes something new. Whatever is in its way, such as an ignored link, is removed and never followed. */
async function create(path: string, make: () => void): Promise<void> {
  try {
    make();
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
    await removeAll(path);
    make();
  }
}

/** A folder on disk that is kept equal to a snapshot, by writing only what differs. */
export class Mirror {
  readonly folder: string;
  readonly copier = new Copier();
  readonly #as: "own" | "copy";
  #hashes = new Hashes();
  #origin: Snapshot["origin"] | undefined;
  /** The snapshot that it is known to hold. */
  holds: Snapshot | undefined;

  /** In a `copy` nothing outlasts a call, not even what is ignored. */
  constructor(folder: string, as: "own" | "copy") {
    this.folder = folder;
    this.#as = as;
  }

  scan(snapshot: Snapshot, signal: AbortSignal): Promise<Map<string, Entry>> {
    if (this.#origin !== snapshot.origin) [this.#origin, this.#hashes] = [snapshot.origin, new Hashes()];
    return scan(this.folder, snapshot, { as: this.#as, hashes: this.#hashes, signal });
  }

  async restore(snapshot: Snapshot, signal: AbortSignal): Promise<void> {
    if (this.holds === snapshot && existsSync(this.folder)) return;
    mkdirSync(this.folder, { recursive: true });
    let changed = this.#as === "copy";
    for (let pass = 0, again = true; again && pass < MAX_PASSES; pass++) {
      const found = await this.scan(snapshot, signal);
      const paths = await this.write(snapshot, found, snapshot.files, signal);
      changed ||= paths.length > 0;
      again = this.#as === "own" && found.size > 0 && paths.some((path) => path.endsWith(".gitignore"));
    }
    const { git } = snapshot.origin;
    if (git && (changed || !hasOwnGit(this.folder))) await renewOwnGit(this.folder, git);
    if (!git && this.#as === "copy") await removeAll(join(this.folder, ".git"));
    this.holds = snapshot;
  }

  /** Turns what was found in the folder into what is wanted, and gives the paths that differed. */
  async write(snapshot: Snapshot, found: Manifest, wanted: Manifest, signal: AbortSignal): Promise<string[]> {
    const pace = pacer(signal);
    const paths = differences(found, wanted);
    for (const path of paths.toReversed()) if (found.has(path)) await removeAll(join(this.folder, path));
    const leaves: [[string, Entry], Entry][] = [];
    for (const path of paths) {
      const [file, entry] = [join(this.folder, path), wanted.get(path)];
      if (entry?.kind === "folder") await create(file, () => mkdirSync(file));
      else if (entry) leaves.push([[file, entry], entry]);
      await pace();
    }
    const links: [file: string, target: Buffer][] = [];
    for await (const [[file, { kind, mode }], bytes] of snapshot.contents(leaves)) {
      await pace();
      if (kind === "link") links.push([file, bytes]);
      else await create(file, () => writeFileSync(file, bytes, { flag: "wx" })).then(() => chmodSync(file, mode));
    }
    // Last, so that where names differ only in case, no file is written through one.
    for (const [file, target] of links) await create(file, () => symlinkSync(target, file));
    return paths;
  }
}
