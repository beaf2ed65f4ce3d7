import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Claim, Store } from "../store.js";
import { Blobs } from "./blobs.js";
import * as counts from "./counts.js";
import { Creations } from "./creations.js";
import { Database, type Session } from "./database.js";
import { loadDrivers } from "./drivers.js";
import { Holds } from "./holds.js";
import { Jobs } from "./jobs.js";
import { formatOf, migrate } from "./migrations.js";
import { Notices } from "./notices.js";
import { Order } from "./order.js";
import type { Parts } from "./parts.js";
import { prune } from "./prune.js";
import { Reads } from "./reads.js";
import { readHistories, readMoved, readTail } from "./tail.js";
import { Writes } from "./writes.js";

export interface PostgresOptions {
  /** How long a read or write waits out a server that is away before it fails. Default: 30 seconds. */
  patienceMs?: number;
  /** The id of a store that does not exist yet. Default: a random one. */
  newId?: string;
  /** Default: blobs are kept in their table. */
  blobs?: Blobs;
}

export interface PostgresStore extends Store {
  readonly parts: Parts;
  /** Has `isHeld` say so in every process, until the function that it gives is called or this process dies. */
  hold(task: string): Promise<() => void>;
  /** `allowed` has the last word, within the claim's transaction. */
  claim(run: string, now: number, allowed?: (session: Session) => Promise<boolean>): Promise<Claim | undefined>;
}

/** Looks at a database without making a store in it. `use` is called only if it has one. */
export async function visit<T>(url: string, use: (db: Database) => Promise<T>): Promise<T | undefined> {
  const db = new Database(await loadDrivers(), url, 0);
  try {
    return (await db.apart((session) => formatOf(session, db.place))) > 0 ? await use(db) : undefined;
  } finally {
    await db.close();
  }
}

/** Whether this user could make a store in a database that has none. */
export async function mayCreate(url: string): Promise<boolean> {
  const db = new Database(await loadDrivers(), url, 0);
  const rows = await db.lists("SELECT has_database_privilege(current_database(), 'CREATE')").finally(() => db.close());
  return rows[0]?.[0] === true;
}

/** PostgreSQL looks after its own pages, so this checks what only we can: that rows agree with each other. */
async function check(session: Session): Promise<string[]> {
  await session.search("SET enable_seqscan = on");
  const findings = await session.lists(
    `(SELECT 'Run ' || id || ' lacks its last event.' FROM runs
      WHERE NOT EXISTS (SELECT FROM events WHERE run = no AND events.seq = runs.seq) LIMIT 5)
     UNION ALL (SELECT 'The blob ' || blob || ' is missing.' FROM (SELECT blob FROM events UNION SELECT blob FROM cells) AS named
      WHERE blob IS NOT NULL AND NOT EXISTS (SELECT FROM blobs WHERE hash = blob) LIMIT 5)`,
  );
  return findings.flat() as string[];
}

function storeOf(id: string, parts: Parts, letGo: () => Promise<void>): PostgresStore {
  const { db, blobs } = parts;
  const [reads, writes, creations, order] = [
    new Reads(db, blobs),
    new Writes(parts),
    new Creations(parts),
    new Order(),
  ];
  const holds = new Holds(parts);
  const workspaces = join(tmpdir(), `loopwright-${randomUUID()}`, "workspaces");
  const cellsOf = (space: string, changes: readonly { key: string }[]): string[] =>
    changes.map(({ key }) => `\n${space}\n${key}`);
  return {
    id,
    parts,
    workspaces,
    hold: (task) => holds.take(task),

    create: (run, event, dedupe) => order.note([run], creations.create(run, event, dedupe)),
    claim: (run, now, allowed) => order.after([run], () => writes.claim(run, now, allowed)),
    append: (fence, batch) => order.after([fence.run], () => writes.append(fence, batch)),
    deliver: (run, event, dedupe) => order.after([run], () => writes.deliver(run, event, dedupe)),
    wake: (task, reasons, now) => order.note(["\n"], writes.wake(task, reasons, now)),

    upcoming: (task, until, limit) =>
      db.all(
        `SELECT id, wake_at AS "wakeAt", wake_for AS "wakeFor" FROM runs WHERE task = $1 AND wake_at <= $2
         ORDER BY wake_at LIMIT $3`,
        [task, Math.floor(until), limit],
      ),
    run: (run) => reads.run(run),
    runs: (filter) => reads.runs(filter),
    events: (run, after, limit) => reads.events(run, after, limit),
    request: (request) => reads.request(request),
    requests: (filter) => reads.requests(filter),
    requestCounts: () => counts.readRequestCounts(db),
    tally: (task) => counts.readTally(db, task),
    backlog: (task, now) => counts.readBacklog(db, task, now),
    trend: (filter) => counts.readTrend(db, filter),
    tail: (cursor, limit) => readTail(db, cursor, limit),
    moved: (since) => readMoved(db, since),
    histories: (runs) => readHistories(db, runs),

    cell: (space, key) => reads.cell(space, key),
    cells: (space, prefix, page) => reads.cells(space, prefix, page),
    setCells: (space, changes) => order.after(cellsOf(space, changes), () => writes.setCells(space, changes)),

    putBlob: (bytes) => order.note(["\n"], blobs.put(db, bytes)),
    blob: (hash) => blobs.get(db, hash),

    prune: (before, now, task) => prune(parts, before, now, task),
    async backup(to) {
      const [{ backUp }, { snapshot }] = await Promise.all([import("../sqlite/backup.js"), import("./snapshot.js")]);
      await backUp(to, (draft) => snapshot(db, blobs, draft));
    },
    check: async () => [...(await db.apart(check)), ...(await blobs.check(db))],
    async close() {
      await order.idle();
      await holds.close();
      await letGo();
      await rm(dirname(workspaces), { recursive: true, force: true }).catch(() => {});
    },
  };
}

/** Opens the store in a PostgreSQL database, creating or migrating it as needed. */
export async function openPostgresStore(url: string, options: PostgresOptions = {}): Promise<PostgresStore> {
  const { patienceMs = 30_000, newId = randomUUID(), blobs = new Blobs() } = options;
  const db = new Database(await loadDrivers(), url, patienceMs);
  const [jobs, notices] = [new Jobs(db), new Notices(db)];
  const letGo = async (): Promise<void> => {
    await notices.close();
    await Promise.all([jobs.stop(), db.close()]);
  };
  try {
    const id = await db.apart((session) => migrate(session, db.place, newId));
    await blobs.open(db);
    await jobs.start();
    await notices.listen(jobs.boss.getDb());
    return storeOf(id, { db, jobs, notices, blobs }, letGo);
  } catch (error) {
    await letGo();
    throw error;
  }
}
