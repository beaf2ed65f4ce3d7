import type { Db } from "pg-boss";
import type { Database } from "./database.js";

/** Something has happened to a task, and with `run`, that run has new events. */
export interface Notice {
  task: string;
  run?: string;
  /** There is a job to fetch, now or once a timer has fired. */
  dueInMs?: number;
  /** The events came from outside. */
  news?: true;
}

/** `notices` is undefined when some may have been missed. */
export type Listener = (notices: readonly Notice[] | undefined, own: boolean) => void;

const CHANNEL = "loopwright";
const MAX_BYTES = 7900;
const GAP_MS = 10;

/**
 * Tells the other processes what has moved, so that they need not ask. A notice is only a hint and may be lost. It is sent after
 * the commit and with others, since PostgreSQL commits the transactions that notify one at a time.
 */
export class Notices {
  readonly #db: Database;
  readonly #sender = Math.random();
  readonly #listeners = new Set<Listener>();
  readonly #unsent = new Map<string, Notice>();
  #sending: Promise<void> | undefined;
  #listening: { close(): Promise<void> } | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** pg-boss keeps the connection alive, and makes it again. */
  async listen(through: Db): Promise<void> {
    const hear = (text: string): void => {
      try {
        const [sender, ...notices] = JSON.parse(text) as [number, ...Notice[]];
        if (sender !== this.#sender) this.#tell(notices, false);
      } catch {
        // Anyone who can connect can notify.
      }
    };
    this.#listening = await this.#db.guarded(async () =>
      through.listen?.(CHANNEL, hear, () => this.#tell(undefined, false)),
    );
  }

  on(listener: Listener): void {
    this.#listeners.add(listener);
  }

  #tell(notices: readonly Notice[] | undefined, own: boolean): void {
    for (const listener of this.#listeners) listener(notices, own);
  }

  post(notices: readonly Notice[]): void {
    if (notices.length === 0) return;
    for (const notice of notices) {
      const key = notice.run ?? `\n${notice.task}`;
      this.#unsent.set(key, { ...this.#unsent.get(key), ...notice });
    }
    this.#sending ??= this.#send();
    this.#tell(notices, true);
  }

  #take(): string[] {
    const texts: string[][] = [];
    let room = 0;
    for (const notice of this.#unsent.values()) {
      const text = JSON.stringify(notice);
      const bytes = Buffer.byteLength(text) + 1;
      if (bytes > room) {
        texts.push([]);
        room = MAX_BYTES;
      }
      room -= bytes;
      texts.at(-1)?.push(text);
    }
    this.#unsent.clear();
    return texts.map((each) => `[${this.#sender},${each.join()}]`);
  }

  async #send(): Promise<void> {
    const query = `SELECT set_config('synchronous_commit', 'off', true), pg_notify('${CHANNEL}', text) FROM unnest($1::text[]) AS text`;
    do {
      const texts = this.#take();
      await this.#db.lend((session) => session.all(query, [texts])).catch(() => {});
      await new Promise((resolve) => setTimeout(resolve, GAP_MS));
    } while (this.#unsent.size > 0);
    this.#sending = undefined;
  }

  async close(): Promise<void> {
    this.#listeners.clear();
    await Promise.all([this.#sending, this.#listening?.close()]);
  }
}
