import type { Database, Queries } from "./database.js";
import { Order } from "./order.js";
import type { Parts } from "./parts.js";

const KEY = "hashtextextended('loopwright hold ' || $1::text, 0)";
const RENEW_MS = 2000;
/** A process that is frozen loses its hold after this long. */
const SILENCE = "30s";

type Connection = Awaited<ReturnType<Database["connect"]>>;

/** Within a transaction, a hold that is asked for later waits for its end. */
export async function isHeld(db: Queries, task: string): Promise<boolean> {
  const [lock] = await db.all<{ free: boolean }>(`SELECT pg_try_advisory_xact_lock_shared(${KEY}) AS free`, [task]);
  return !lock?.free;
}

/** A hold on a task is an advisory lock on a connection of its own, so it goes when its process does. */
export class Holds {
  readonly #parts: Parts;
  readonly #order = new Order();
  readonly #releases = new Set<() => void>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async #lock(task: string): Promise<Connection> {
    const connection = await this.#parts.db.connect();
    try {
      await connection.session.search(`SET idle_session_timeout = '${SILENCE}'`);
      await connection.session.search(`SELECT pg_advisory_lock(${KEY})`, [task]);
      return connection;
    } catch (error) {
      await connection.end();
      throw error;
    }
  }

  /** Keeps the lock until it is released, and takes it again if the server has restarted. */
  async #keep(task: string, first: Connection, released: Promise<true>): Promise<void> {
    let connection: Connection | undefined = first;
    for (;;) {
      let timer: NodeJS.Timeout | undefined;
      const renewal = new Promise<false>((resolve) => {
        timer = setTimeout(resolve, RENEW_MS, false);
      });
      if (await Promise.race([released, renewal]).finally(() => clearTimeout(timer))) break;
      if (await connection?.session.search("SELECT").catch(() => undefined)) continue;
      await connection?.end();
      connection = await this.#lock(task).catch(() => undefined);
    }
    await connection?.session.search("SELECT pg_advisory_unlock_all()").catch(() => {});
    await connection?.end();
    this.#parts.notices.post([{ task, dueInMs: 0 }]);
  }

  /** Gives the function that releases it. This process's holds on one task take turns, on one connection at a time. */
  take(task: string): Promise<() => void> {
    return new Promise((resolve, reject) => {
      const hold = async (): Promise<void> => {
        const connection = await this.#parts.db.patiently(() => this.#lock(task));
        const released = new Promise<true>((done) => {
          const release = (): void => {
            this.#releases.delete(release);
            done(true);
          };
          this.#releases.add(release);
          resolve(release);
        });
        await this.#keep(task, connection, released);
      };
      this.#order.after([task], hold).catch(reject);
    });
  }

  /** Releases what is still held. */
  async close(): Promise<void> {
    for (const release of this.#releases) release();
    await this.#order.idle();
  }
}
