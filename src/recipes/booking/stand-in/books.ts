import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import Database from "better-sqlite3";
import type { Runtime } from "../../../index.js";
import type { Kind } from "../protocol.js";

/** One request that was carried out or refused. */
export interface Entry {
  kind: Kind;
  key: string;
  id: string;
  /** The offer of a hold, the hold of a payment, the payment of a ticket. */
  parent: string;
  body: Record<string, unknown>;
  reply: Record<string, unknown>;
  /** It succeeded, and has not been undone. */
  live: boolean;
}

type Stored = Omit<Entry, "body" | "reply" | "live"> & { body: string; reply: string; live: number };

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS entries (
    kind TEXT, key TEXT, id TEXT UNIQUE, parent TEXT, body TEXT, reply TEXT, live INTEGER, PRIMARY KEY (kind, key));
  CREATE INDEX IF NOT EXISTS by_parent ON entries (kind, parent);`;

type Search = Pick<Entry, "kind"> & Partial<Pick<Entry, "key" | "id" | "parent">>;

/** The stand-in's own records, for the length of one request. */
export interface Books {
  find(where: Search): Entry[];
  add(entry: Entry): void;
  undo(id: string): void;
}

const STORED = "booking/stand-in";

/** In a fleet the books are one shared value, so that every worker's stand-in has the same. */
export async function useStoredBooks<T>({ shared }: Runtime, work: (books: Books) => T): Promise<T> {
  for (;;) {
    const { value: before = [], version } = await shared.get<Entry[]>(STORED);
    let entries = before;
    const result = work({
      find: (where) =>
        entries.filter((entry) =>
          Object.entries(where).every(([field, value]) => entry[field as keyof Entry] === value),
        ),
      add(entry) {
        entries = [...entries, entry];
      },
      undo(id) {
        entries = entries.map((entry) => (entry.id === id ? { ...entry, live: false } : entry));
      },
    });
    if (entries === before || (await shared.commit([{ key: STORED, value: entries, version }]))) return result;
  }
}

export class FileBooks implements Books {
  readonly #db: Database.Database;

  private constructor(db: Database.Database) {
    this.#db = db;
  }

  /** One transaction, so several processes may share the file. Reading makes no file, as a dry run needs. */
  static use<T>(file: string, mode: "read" | "write", work: (books: Books) => T): T {
    if (mode === "write") mkdirSync(dirname(file), { recursive: true });
    const db = new Database(mode === "write" || existsSync(file) ? file : ":memory:");
    try {
      // Safe when a process is killed. Nothing here is real enough to be kept through a power cut.
      db.pragma("synchronous = OFF");
      const whole = db.transaction(() => work(new FileBooks(db.exec(SCHEMA))));
      return whole.immediate();
    } finally {
      db.close();
    }
  }

  find(where: Search): Entry[] {
    const tests = Object.keys(where).map((column) => `${column} = @${column}`);
    const rows = this.#db.prepare(`SELECT * FROM entries WHERE ${tests.join(" AND ")} ORDER BY rowid`).all(where);
    return (rows as Stored[]).map(({ body, reply, live, ...entry }) => ({
      ...entry,
      body: JSON.parse(body),
      reply: JSON.parse(reply),
      live: live === 1,
    }));
  }

  add({ body, reply, live, ...entry }: Entry): void {
    this.#db
      .prepare("INSERT INTO entries VALUES (@kind, @key, @id, @parent, @body, @reply, @live)")
      .run({ ...entry, body: JSON.stringify(body), reply: JSON.stringify(reply), live: Number(live) });
  }

  undo(id: string): void {
    this.#db.prepare("UPDATE entries SET live = 0 WHERE id = ?").run(id);
  }
}
