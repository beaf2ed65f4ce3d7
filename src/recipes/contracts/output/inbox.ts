import { existsSync } from "node:fs";
import { lstat, mkdir, readdir, rename, rm, rmdir } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { Intake, Pass } from "../../../index.js";
import type { Tray } from "../../../kit.js";
import { type Keepsake, recordKey } from "../previous.js";
import { type Filing, file, filedAs, hashOf, sync } from "./filing.js";

const LEAVING = ".leaving";

/** Gives a file that was on its way out its name back, or a name beside it if a newer file has taken that. */
async function putBack(hidden: string, path: string): Promise<void> {
  await rename(hidden, existsSync(path) ? join(dirname(path), `${Date.now()}-${basename(path)}`) : path);
}

/** The watched folders, from which a draft leaves once its copy is safe. */
export class Inbox {
  /** In a fleet, the folders that runs have left to be written here. */
  tray: Tray<Filing> | undefined;
  /** Taken in, and not yet filed. */
  readonly #waiting = new Map<string, Intake>();

  /** Undoes any move that a crash cut short. The file is then taken in again, and leaves in the usual way. */
  async recover({ watched }: Pass): Promise<void> {
    for (const folder of watched) {
      const hall = join(folder, LEAVING);
      for (const name of await readdir(hall).catch(() => [])) await putBack(join(hall, name), join(folder, name));
      await rmdir(hall).catch(() => {});
    }
  }

  /**
   * It is hidden first and looked at again, since another version may be saved over it at any moment. It then takes its
   * copy's place where it can, so that even bytes which a stalled writer adds later are kept.
   */
  async #remove({ path, hash }: Intake, copy: string): Promise<void> {
    if ((await hashOf(path)) !== hash) return;
    const hidden = join(dirname(path), LEAVING, basename(path));
    await mkdir(dirname(hidden), { recursive: true });
    await rename(path, hidden);
    const isFile = (await lstat(hidden)).isFile();
    if ((await hashOf(hidden)) !== hash) await putBack(hidden, path);
    else if (isFile)
      await sync(hidden)
        .then(() => rename(hidden, copy))
        .catch(() => rm(hidden));
    else await rm(hidden);
    await rmdir(dirname(hidden)).catch(() => {});
  }

  /** Writes again any folder that has gone missing, and clears the inbox of what is safely filed. Gives what went wrong. */
  async settle({ runtime, folder, taken, watched, dryRun }: Pass): Promise<string[]> {
    if (dryRun) return [];
    const errors = (await this.tray?.clear((filing) => file(folder, filing, runtime.files))) ?? [];
    for (const intake of taken) this.#waiting.set(intake.path, intake);
    for (const intake of this.#waiting.values()) {
      const run = await runtime.get(intake.runs[0] ?? "");
      if (run?.status === "queued" || run?.status === "running") continue;
      const { filing } = (run && (await runtime.shared.get<Keepsake>(recordKey(run.id))).value) ?? {};
      if (!run) this.#waiting.delete(intake.path);
      if (!filing) continue;
      try {
        const known = filedAs(folder, filing);
        const { paths } =
          (await hashOf(known.paths.original ?? "")) === intake.hash
            ? known
            : await file(folder, filing, runtime.files);
        if (watched.some((each) => resolve(each) === resolve(dirname(intake.path))))
          await this.#remove(intake, paths.original as string);
        this.#waiting.delete(intake.path);
      } catch (error) {
        errors.push(`${intake.path} stays where it is: ${(error as Error).message}`);
      }
    }
    return errors;
  }
}
