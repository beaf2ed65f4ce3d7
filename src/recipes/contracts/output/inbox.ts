import { existsSync } from "node:fs";
import { readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { Intake, Pass } from "../../../index.js";
import { type Keepsake, recordKey } from "../previous.js";
import { file, filedAs, hashOf } from "./filing.js";

const LEAVING = /^\.(.+)\.leaving$/;
const leavingName = (path: string): string => join(dirname(path), `.${basename(path)}.leaving`);

/** Gives a file that was on its way out its name back, or a name beside it if a newer file has taken that. */
async function putBack(hidden: string, path: string): Promise<void> {
  await rename(hidden, existsSync(path) ? join(dirname(path), `${Date.now()}-${basename(path)}`) : path);
}

/** The watched folders, from which a draft leaves once its copy is safe. */
export class Inbox {
  /** Taken in, and not yet filed. */
  readonly #waiting = new Map<string, Intake>();

  /** Undoes any move that a crash cut short. The file is then taken in again, and leaves in the usual way. */
  async recover({ watched }: Pass): Promise<void> {
    for (const folder of watched)
      for (const name of await readdir(folder).catch(() => [])) {
        const [, own] = LEAVING.exec(name) ?? [];
        if (own) await putBack(join(folder, name), join(folder, own));
      }
  }

  /** It is hidden first and looked at again, since another version may be saved over it at any moment. */
  async #remove({ path, hash }: Intake): Promise<void> {
    if ((await hashOf(path)) !== hash) return;
    const hidden = leavingName(path);
    await rename(path, hidden);
    await ((await hashOf(hidden)) === hash ? rm(hidden) : putBack(hidden, path));
  }

  /** Writes again any folder that has gone missing, and clears the inbox of what is safely filed. Gives what went wrong. */
  async settle({ runtime, folder, taken, watched, dryRun }: Pass): Promise<string[]> {
    const errors: string[] = [];
    for (const intake of dryRun ? [] : taken) this.#waiting.set(intake.path, intake);
    for (const intake of this.#waiting.values()) {
      const run = await runtime.get(intake.runs[0] ?? "");
      if (run?.status === "queued" || run?.status === "running") continue;
      const { filing } = (run && (await runtime.shared.get<Keepsake>(recordKey(run.id))).value) ?? {};
      if (!run) this.#waiting.delete(intake.path);
      if (!filing) continue;
      try {
        const isSafe = (await hashOf(filedAs(folder, filing).paths.original ?? "")) === intake.hash;
        if (!isSafe) await file(folder, filing, runtime.files);
        if (watched.some((each) => resolve(each) === resolve(dirname(intake.path)))) await this.#remove(intake);
        this.#waiting.delete(intake.path);
      } catch (error) {
        errors.push(`${intake.path} stays where it is: ${(error as Error).message}`);
      }
    }
    return errors;
  }
}
