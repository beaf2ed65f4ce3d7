import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type Files, LoopwrightError } from "../../index.js";
import { loadPlaybook, type Playbook, SKILL_FOLDER } from "./playbook.js";

/** A skill's playbook, read afresh by every step that needs it. */
export class Standard {
  readonly folder: string;
  #last: Playbook | undefined;
  /** Why the file cannot be used at present. The last sound one stands in, so that a slip of the editor fails no run. */
  trouble: string | undefined;

  constructor(folder: string, first?: Playbook) {
    [this.folder, this.#last] = [folder, first];
  }

  get hasPlaybook(): boolean {
    return existsSync(join(this.folder, "playbook.yaml"));
  }

  /** Throws if there has never been a sound one. */
  get playbook(): Playbook {
    try {
      if (!existsSync(this.folder))
        throw new LoopwrightError(
          "INVALID_INPUT",
          `The skill folder ${this.folder} is gone. Put it back and retry the run, or start afresh with --previous and another --skill.`,
        );
      [this.#last, this.trouble] = [loadPlaybook(this.folder), undefined];
    } catch (error) {
      if (!this.#last) throw error;
      this.trouble = (error as Error).message;
    }
    return this.#last;
  }

  /** Gives the playbook, and the hash under which the store keeps it for the journal. */
  async read(files: Files): Promise<{ playbook: Playbook; hash: string }> {
    const { playbook } = this;
    return { playbook, hash: await files.put(Buffer.from(JSON.stringify(playbook))) };
  }

  /** The playbook that an earlier step read. */
  static async kept(files: Files, hash: string): Promise<Playbook> {
    return JSON.parse(Buffer.from((await files.get(hash)) ?? []).toString()) as Playbook;
  }
}

/** This process's standard, and those with which the runs that it resumes began. */
export class Standards {
  readonly own: Standard;
  readonly #byFolder = new Map<string, Standard>();

  constructor(folder: string) {
    // A slip in our own playbook is reported at once, and not by the first run.
    this.own = new Standard(resolve(folder), loadPlaybook(folder));
    this.#byFolder.set(this.own.folder, this.own);
  }

  get all(): Standard[] {
    return [...this.#byFolder.values()];
  }

  /** Takes a run's `skill`. */
  of(skill: string | null | undefined): Standard {
    if (skill === undefined) return this.own;
    const folder = resolve(skill ?? SKILL_FOLDER);
    // On another machine the same skill may be at another path. The built-in one never stands in for a team's copy of it.
    const { folder: own } = this.own;
    if (basename(folder) === basename(own) && own !== resolve(SKILL_FOLDER) && !existsSync(folder)) return this.own;
    const standard = this.#byFolder.get(folder) ?? new Standard(folder);
    this.#byFolder.set(folder, standard);
    return standard;
  }
}
