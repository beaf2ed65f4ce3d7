import { setImmediate as nextTurn } from "node:timers/promises";
import { dataOf, type PayloadColumns } from "../columns.js";
import { codeOf } from "../errors.js";
import { EVENT_FORMAT, type EventOf } from "../events.js";
import { searchText } from "../search-text.js";
import { Parameters } from "./change.js";
import type { Session } from "./database.js";
import { isCutOff } from "./faults.js";
import type { Parts } from "./parts.js";
import { Reads } from "./reads.js";

type Created = EventOf<"run.created">;

interface Creation {
  id: string;
  event: Created;
  dedupe: string | undefined;
  resolve(first: Created | undefined): void;
  reject(error: unknown): void;
}

const BATCH = 250;

/** Gives the numbers of the runs that it made, by their ids. They count up in the order of the calls. */
async function insert(
  session: Session,
  batch: readonly Creation[],
  packed: readonly PayloadColumns[],
): Promise<Map<string, number>> {
  const rows = batch.map(({ id, event, dedupe }, index) => {
    const { payload, blob } = packed[index] as PayloadColumns;
    return [id, event.task, event.at, event.path, dataOf(event), payload, blob, searchText(id, event.payload), dedupe];
  });
  const given = new Parameters();
  const table = given.table(rows, ["text", "text", "bigint", "text", "text", "text", "text", "text", "text"]);
  const made = await session.all<{ id: string; no: number }>(
    `WITH asked AS (SELECT * FROM ${table} WITH ORDINALITY AS each (id, task, at, path, data, payload, blob, text, key, place)),
     numbered AS (INSERT INTO runs (id, task, status, epoch, seq, lap_seq, wake_at, rounds, turns, tokens, micro_usd, created_at,
       updated_at) SELECT id, task, 'queued', 0, 1, 1, at, 0, 0, 0, 0, at, at FROM asked ORDER BY place
       ON CONFLICT (id) DO NOTHING RETURNING no, id),
     made AS (SELECT * FROM numbered JOIN asked USING (id)),
     first AS (INSERT INTO events SELECT no, 1, ${EVENT_FORMAT}, 'run.created', path, at, data, payload, blob FROM made),
     found AS (INSERT INTO search SELECT no, text FROM made),
     once AS (INSERT INTO deliveries SELECT no, key FROM made WHERE key IS NOT NULL)
     SELECT id, no FROM numbered`,
    given.values,
  );
  return new Map(made.map(({ id, no }) => [id, no]));
}

/** Records new runs with their jobs. Those that are asked for together share a transaction. */
export class Creations {
  readonly #parts: Parts;
  readonly #queue: Creation[] = [];
  #busy = false;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  create(id: string, event: Created, dedupe: string | undefined): Promise<Created | undefined> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ id, event, dedupe, resolve, reject });
      if (!this.#busy) void this.#work();
    });
  }

  async #work(): Promise<void> {
    this.#busy = true;
    for (await nextTurn(); this.#queue.length > 0; ) {
      // The second creator of an id waits for the next batch, which finds the first one's run.
      const ids = new Set<string>();
      for (const { id } of this.#queue.slice(0, BATCH)) {
        if (ids.has(id)) break;
        ids.add(id);
      }
      await this.#settle(this.#queue.splice(0, ids.size));
    }
    this.#busy = false;
  }

  async #settle(batch: readonly Creation[]): Promise<void> {
    try {
      const made = await this.#record(batch);
      const reads = new Reads(this.#parts.db, this.#parts.blobs);
      for (const { id, resolve, reject } of batch) {
        if (made.has(id)) resolve(undefined);
        else reads.events(id, 0, 1).then(([first]) => resolve(first as Created), reject);
      }
    } catch (error) {
      if (codeOf(error) === "STORE_UNAVAILABLE")
        for (const { reject } of [...batch, ...this.#queue.splice(0)]) reject(error);
      else if (batch.length === 1) batch[0]?.reject(error);
      // One bad write must not take its neighbours with it, so each is tried alone.
      else for (const creation of batch) await this.#settle([creation]);
    }
  }

  async #record(batch: readonly Creation[]): Promise<Set<string>> {
    const { db, blobs, jobs, notices } = this.#parts;
    const packed = await Promise.all(batch.map(({ event }) => blobs.pack(db, event.payload)));
    const dueOf = (ids: { has(id: string): boolean }) =>
      batch.filter(({ id }) => ids.has(id)).map(({ id, event }) => ({ id, task: event.task, wakeAt: 0 }));
    // A number is never given twice, so it shows whether a commit whose answer was lost made the run.
    const doubted: number[] = [];
    const attempt = async (session: Session): Promise<Set<string>> => {
      let numbers = new Map<string, number>();
      try {
        await session.transaction(async () => {
          numbers = await insert(session, batch, packed);
          await jobs.send(session, dueOf(numbers), 0);
        });
      } catch (error) {
        if (session.committing && isCutOff(error)) doubted.push(...numbers.values());
        throw error;
      }
      const earlier =
        doubted.length > 0 ? await session.lists("SELECT id FROM runs WHERE no = ANY ($1)", [doubted]) : [];
      return new Set([...numbers.keys(), ...(earlier.flat() as string[])]);
    };
    const made = await db.patiently(() => db.lend(attempt));
    notices.post(dueOf(made).map(({ id, task }) => ({ run: id, task, dueInMs: 0 })));
    return made;
  }
}
