import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Files } from "../../index.js";
import { loadPlaybook, type Playbook } from "./playbook.js";

/** A skill's playbook, read afresh by every step that needs it. */
export class Standard {
  readonly folder: string;
  #last: Playbook;
  /** Why the file cannot be used at present. The last sound one stands in, so that a slip of the editor fails no run. */
  trouble: string | undefined;

  constructor(folder: string) {
    this.folder = folder;
    this.#last = loadPlaybook(folder);
  }

  get hasPlaybook(): boolean {
    return existsSync(join(this.folder, "playbook.yaml"));
  }

  get playbook(): Playbook {
    try {
      [this.#last, this.trouble] = [loadPlaybook(this.folder), undefined];
    } catch (error) {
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
