import { setTimeout as delay } from "node:timers/promises";
import type pg from "pg";
import { checkAddress, shownStore } from "../address.js";
import { LoopwrightError } from "../errors.js";
import type { Drivers } from "./drivers.js";
import { faultOf, isOutage } from "./faults.js";
import { fromStored, toStored } from "./text.js";

const POOL_SIZE = 6;
const CONNECT_MS = 10_000;
/** A server that has vanished sends no error, so a statement is given up after this long. */
export const ANSWER_MS = 60_000;
/** The server would work on at a statement that was given up, for as long as it takes. */
const ABANDONED_MS = ANSWER_MS + 5000;

/**
 * A process frozen in a transaction loses it, well before its runs are taken over. Every commit is synced, since an epoch
 * that a crash forgot could be given out twice. Plans are kept, so one made while a table was small must not scan it.
 */
const SETTINGS = `SET search_path = loopwright; SET idle_in_transaction_session_timeout = '5s';
  SET default_transaction_isolation = 'read committed'; SET enable_seqscan = off; SET jit = off;
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;

const [INT8, NUMERIC, TEXT] = [20, 1700, 25];

const stored = (value: unknown): unknown =>
  typeof value === "string" ? toStored(value) : Array.isArray(value) ? value.map(stored) : value;

export interface Queries {
  /** Prepared once for each connection, so the text must be one of a few. */
  all<Row>(sql: string, values?: readonly unknown[]): Promise<Row[]>;
  /** With each row as a list of values. */
  lists(sql: string, values?: readonly unknown[]): Promise<unknown[][]>;
  /** Planned for its values each time. */
  search<Row>(sql: string, values?: readonly unknown[]): Promise<Row[]>;
}

const names = new Map<string, string>();

function nameOf(sql: string): string {
  if (!names.has(sql)) names.set(sql, `s${names.size}`);
  return names.get(sql) as string;
}

/** One connection. Statements that are not awaited one by one travel together. */
export class Session implements Queries {
  readonly #client: pg.ClientBase;
  readonly #place: string;
  #committing = false;

  constructor(client: pg.ClientBase, place: string) {
    this.#client = client;
    this.#place = place;
  }

  /** Whether its last transaction got as far as its commit. */
  get committing(): boolean {
    return this.#committing;
  }

  async #send<Row>(query: pg.QueryConfig & { rowMode?: "array" }, values: readonly unknown[] = []): Promise<Row[]> {
    try {
      return (await this.#client.query({ ...query, values: values.map(stored) })).rows as Row[];
    } catch (error) {
      throw faultOf(this.#place, error);
    }
  }

  all<Row>(text: string, values?: readonly unknown[]): Promise<Row[]> {
    return this.#send({ text, name: nameOf(text) }, values);
  }

  lists(text: string, values?: readonly unknown[]): Promise<unknown[][]> {
    return this.#send({ text, rowMode: "array" }, values);
  }

  search<Row>(text: string, values?: readonly unknown[]): Promise<Row[]> {
    return this.#send({ text }, values);
  }

  /** Commits what `work` did, unless it throws or `keep` turns its result down. */
  async transaction<T>(work: () => Promise<T>, keep: (result: T) => boolean = () => true): Promise<T> {
    this.#committing = false;
    // It travels with the first statement, and can fail only if that does.
    this.search("BEGIN").catch(() => {});
    const result = await work();
    this.#committing = keep(result);
    await this.search(this.#committing ? "COMMIT" : "ROLLBACK");
    return result;
  }
}

/** The connections to one PostgreSQL database. Its own statements wait out an outage, so they must be safe to repeat. */
export class Database implements Queries {
  /** Its URL without the password. */
  readonly place: string;
  readonly drivers: Drivers;
  readonly settings: pg.ClientConfig;
  readonly #config: pg.ClientConfig;
  readonly #pool: pg.Pool;
  readonly #patienceMs: number;
  #closed: Promise<void> | undefined;

  constructor(drivers: Drivers, url: string, patienceMs: number) {
    checkAddress(url);
    this.place = shownStore(url);
    this.drivers = drivers;
    this.#patienceMs = patienceMs;
    this.settings = {
      connectionString: url,
      application_name: "loopwright",
      connectionTimeoutMillis: CONNECT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MS,
    };
    const getTypeParser = (type: number): ((text: string) => unknown) =>
      type === INT8 || type === NUMERIC ? Number : type === TEXT ? fromStored : drivers.pg.types.getTypeParser(type);
    this.#config = { ...this.settings, pipeline: true, types: { getTypeParser } as pg.CustomTypesConfig };
    // A connection that breaks fails its next statement, which is where that is dealt with.
    const onConnect = (client: pg.ClientBase): Promise<unknown> =>
      client.on("error", () => {}).query(`${SETTINGS}; SET statement_timeout = ${ABANDONED_MS}`);
    this.#pool = new drivers.pg.Pool({ ...this.#config, max: POOL_SIZE, query_timeout: ANSWER_MS, onConnect });
    this.#pool.on("error", () => {});
  }

  /** Gives a failure of the driver or of pg-boss as the store's own. */
  async guarded<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw faultOf(this.place, error);
    }
  }

  /** Tries again while the server is away, for as long as the store's patience lasts. */
  async patiently<T>(work: () => Promise<T>): Promise<T> {
    for (const began = performance.now(); ; ) {
      try {
        return await work();
      } catch (error) {
        const failingMs = performance.now() - began;
        if (!isOutage(error) || failingMs >= this.#patienceMs) throw error;
        await delay(Math.min(250, 5 + failingMs / 4) * (1 + Math.random()));
      }
    }
  }

  /** Lends a connection. One on which anything failed is closed, which also ends its transaction. */
  async lend<T>(work: (session: Session) => Promise<T>): Promise<T> {
    if (this.#closed) throw new LoopwrightError("STORE_UNAVAILABLE", `The store ${this.place} was closed.`);
    const client = await this.guarded(() => this.#pool.connect());
    let failed = true;
    try {
      const result = await work(new Session(client, this.place));
      failed = false;
      return result;
    } finally {
      client.release(failed);
    }
  }

  /** A connection outside the pool and with no time limit, for work that may take long. The caller ends it. */
  connect(): Promise<{ session: Session; end(): Promise<void> }> {
    return this.guarded(async () => {
      const client = new this.drivers.pg.Client(this.#config).on("error", () => {});
      const end = (): Promise<void> => client.end().catch(() => {});
      try {
        await client.connect();
        await client.query(SETTINGS);
      } catch (error) {
        // A refusal to sign in can leave the socket open.
        client.connection.stream.destroy();
        throw error;
      }
      return { session: new Session(client, this.place), end };
    });
  }

  async apart<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const { session, end } = await this.connect();
    return work(session).finally(end);
  }

  all<Row>(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    return this.patiently(() => this.lend((session) => session.all<Row>(sql, values)));
  }

  lists(sql: string, values?: readonly unknown[]): Promise<unknown[][]> {
    return this.patiently(() => this.lend((session) => session.lists(sql, values)));
  }

  search<Row>(sql: string, values?: readonly unknown[]): Promise<Row[]> {
    return this.patiently(() => this.lend((session) => session.search<Row>(sql, values)));
  }

  close(): Promise<void> {
    this.#closed ??= this.#pool.end();
    return this.#closed;
  }
}
