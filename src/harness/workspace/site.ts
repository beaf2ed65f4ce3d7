import { randomUUID } from "node:crypto";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { openRunFolder } from "../../runtime/run-folder.js";
import type { Step } from "../../runtime/step.js";
import { filesOf } from "../../runtime/storage.js";
import { type Access, Lease } from "./lease.js";
import { Mirror } from "./mirror.js";
import { Snapshot } from "./snapshot.js";

/** How long a tool that was aborted may take to stop, before its folder is given up to it. */
const GRACE_MS = 5000;

/** A run's workspace during one slice. It lends the files to one call at a time, as the journal says that they are. */
class Site {
  readonly #mirrors = new Map<"own" | "copy", Mirror>();
  readonly #line: { place: number; admit(): void }[] = [];
  #snapshot: Snapshot | undefined;
  #suffix = "";
  #taken = false;

  /** It waits a turn of the event loop, so that all the calls of a model's turn are in line before one is admitted. */
  #admitNext(): void {
    setImmediate(() => {
      const next = this.#taken ? undefined : this.#line.sort((a, b) => a.place - b.place).shift();
      if (!next) return;
      this.#taken = true;
      next.admit();
    });
  }

  #release(): void {
    this.#taken = false;
    this.#admitNext();
  }

  async #giveBack(lease: Lease): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise((resolve) => {
      timer = setTimeout(resolve, GRACE_MS, "late").unref();
    });
    if ((await Promise.race([lease.quiet, late])) === "late") {
      this.#mirrors.clear();
      this.#suffix = `-${randomUUID().slice(0, 8)}`;
    }
    clearTimeout(timer);
    this.#snapshot = lease.snapshot;
    this.#release();
  }

  async #prepare(step: Step, access: Access): Promise<Lease> {
    const { env, run, state } = step.slice;
    const known = this.#snapshot;
    const snapshot =
      known && known.id === state.checkpoint
        ? known
        : await Snapshot.load(
            filesOf(() => env),
            state.checkpoint,
          );
    const as = access === "copy" ? "copy" : "own";
    let mirror = this.#mirrors.get(as);
    if (!mirror) {
      mirror = new Mirror(join(realpathSync(await openRunFolder(env.store, run.id)), as + this.#suffix), as);
      this.#mirrors.set(as, mirror);
    }
    await mirror.restore(snapshot, step.signal);
    if (access !== "read") mirror.holds = undefined;
    return new Lease(step, access, mirror, snapshot);
  }

  async lend(step: Step, access: Access, place: number): Promise<Lease> {
    await new Promise<void>((admit) => {
      this.#line.push({ place, admit });
      this.#admitNext();
    });
    try {
      step.signal.throwIfAborted();
      const lease = await this.#prepare(step, access);
      step.onLeave(() => void this.#giveBack(lease));
      return lease;
    } catch (error) {
      this.#release();
      throw error;
    }
  }
}

/** Waits for a step's turn at its run's workspace. The step has it until it is left, or sets another `onLeave`. */
export function borrow(step: Step, access: Access, place: number): Promise<Lease> {
  step.slice.workspace ??= new Site();
  return (step.slice.workspace as Site).lend(step, access, place);
}
