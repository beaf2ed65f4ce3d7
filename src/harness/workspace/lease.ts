import { dirname, isAbsolute, join, normalize, posix, relative } from "node:path";
import type { Files } from "../../runtime/context.js";
import { misuse } from "../../runtime/definition.js";
import type { Step } from "../../runtime/step.js";
import { filesOf } from "../../runtime/storage.js";
import type { Workspace } from "../tool-contract.js";
import { storeContent } from "./content.js";
import { type Change, changedFiles, differences, isInside, leaf, type Manifest, withChanges } from "./manifest.js";
import type { Mirror } from "./mirror.js";
import { forbidden, invalid, locate } from "./paths.js";
import type { Snapshot } from "./snapshot.js";

/** `write`: changes are checkpointed. `copy`: they are thrown away. `read`: there are none. */
export type Access = "read" | "write" | "copy";

export interface FileChange {
  path: string;
  change: "added" | "edited" | "deleted";
}

/** One call's use of the workspace. Users' tools see it as a `Workspace`. */
export class Lease implements Workspace {
  readonly step: Step;
  readonly access: Access;
  readonly mirror: Mirror;
  readonly store: Files;
  snapshot: Snapshot;
  /** Settles once nothing that was begun under this lease is still at work. */
  quiet: Promise<unknown> = Promise.resolve();
  readonly #began: Snapshot;

  constructor(step: Step, access: Access, mirror: Mirror, snapshot: Snapshot) {
    [this.step, this.access, this.mirror, this.snapshot, this.#began] = [step, access, mirror, snapshot, snapshot];
    this.store = filesOf(() => step.slice.env);
  }

  get top(): string {
    return this.mirror.folder;
  }

  get folder(): string {
    return this.resolve(".");
  }

  readonly resolve = (path: string): string => join(this.top, this.locate(path));

  /** From a path as a tool is given it, to one from the top. */
  locate(path: string, keepLast = false): string {
    const meant = typeof path === "string" && isAbsolute(path) ? this.#asCommandsSee(normalize(path)) : undefined;
    // Models copy such paths from a command's output. It is a slip to correct, where any other is a refusal to respect.
    if (meant !== undefined) throw invalid(`${path} is an absolute path. Give it as ${this.shown(meant)}.`);
    return locate(this.top, this.snapshot.origin.subfolder, path, keepLast);
  }

  /** The path from the top, if this is where commands find the workspace: in one of the run's folders, or the checkout's place. */
  #asCommandsSee(path: string): string | undefined {
    const [run, { git }] = [dirname(this.top), this.snapshot.origin];
    if (isInside(path, run)) return relative(run, path).replace(/^[^/]*\/?/, "");
    return git && isInside(path, git.top) ? relative(git.top, path) : undefined;
  }

  /** From a path from the top, to one as a tool shows it. */
  shown(path: string): string {
    return posix.relative(`/${this.snapshot.origin.subfolder}`, `/${path}`) || ".";
  }

  describe(paths: readonly string[], before: Manifest, after: Manifest): FileChange[] {
    return paths.map((path) => ({
      path: this.shown(path),
      change: !leaf(before.get(path)) ? "added" : leaf(after.get(path)) ? "edited" : "deleted",
    }));
  }

  during<T>(work: () => T | Promise<T>): Promise<T> {
    const going = (async () => work())();
    this.quiet = Promise.allSettled([this.quiet, going]);
    return going;
  }

  checkWritable(): void {
    if (this.access !== "write") throw forbidden("A checker may not change the workspace's files.");
  }

  /** Makes the workspace another one altogether. */
  async replace(snapshot: Snapshot): Promise<void> {
    this.snapshot = snapshot;
    await this.mirror.restore(snapshot, this.step.signal);
  }

  #protectedAmong(found: Manifest): string[] {
    return changedFiles(this.snapshot.files, found).filter((path) => this.snapshot.protects(path));
  }

  /** Puts back each protected path whose hash has changed, and says which. */
  async undoProtected(): Promise<FileChange[]> {
    const { snapshot, mirror, step } = this;
    if (this.access !== "write" || snapshot.origin.protect.length === 0) return [];
    const found = await mirror.scan(snapshot, step.signal);
    const paths = this.#protectedAmong(found);
    const undoing = paths.map((path): Change => [path, snapshot.files.get(path) ?? null]);
    if (paths.length > 0) await mirror.write(snapshot, found, withChanges(found, undoing), step.signal);
    return this.describe(paths, snapshot.files, found);
  }

  /** Stores what the call has changed, and gives the new checkpoint if there is one. */
  keep(): Promise<string | undefined> {
    return this.during(async () => {
      const { snapshot, mirror, step } = this;
      if (this.access !== "write") return undefined;
      const found = await mirror.scan(snapshot, step.signal);
      const touched = this.#protectedAmong(found).map((path) => this.shown(path));
      if (touched.length > 0)
        throw forbidden(
          `The call changed what is protected (${touched.slice(0, 10).join(", ")}), so all of it was undone.`,
        );
      if (differences(snapshot.files, found).length > 0) {
        await storeContent(this.store, this.top, snapshot.files, found);
        this.snapshot = await snapshot.next(found);
      }
      mirror.holds = this.snapshot;
      return this.snapshot === this.#began ? undefined : this.snapshot.id;
    });
  }
}

/** By shape, because a user's file may have loaded another copy of this module. */
export function leaseOf({ workspace }: { workspace: Workspace }): Lease {
  if (typeof workspace === "object" && "undoProtected" in workspace) return workspace as Lease;
  throw misuse("This needs the second argument of a tool's run, with its workspace.");
}
