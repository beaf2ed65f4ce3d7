import { ROOT } from "../paths.js";
import { blobCutOff, isPrunable, keptFrom, type Names, unnamedBlobs } from "../pruning.js";
import type { Pruned } from "../store.js";
import { Change } from "./change.js";
import type { Session } from "./database.js";
import { pages } from "./pages.js";
import type { Parts } from "./parts.js";
import { lockRun } from "./writes.js";

const PAGE = 50;

/** Gives how many events went, or nothing if the run has moved since. */
async function pruneRun(session: Session, id: string, before: number, now: number): Promise<number | undefined> {
  const run = await lockRun(session, id);
  if (!run || !isPrunable(run, before)) return undefined;
  const change = new Change(run);
  change.add({ type: "run.pruned", path: ROOT, at: now });
  // PostgreSQL cannot read every JSON text, so an intent is told by its field. Inside a string the quotes would be escaped.
  const [, , gone] = await Promise.all([
    change.store(session),
    session.all("DELETE FROM requests WHERE run = $1", [run.no]),
    session.all(
      `DELETE FROM events WHERE run = $1 AND seq < $2 AND seq NOT IN (1, $3, $4)
       AND NOT (type = 'attempt.started' AND data ~ '[{,]"key":"') RETURNING 1`,
      [run.no, keptFrom(run), run.lapSeq, run.resultSeq ?? 1],
    ),
  ]);
  return gone.length;
}

export async function prune(
  { db, blobs }: Parts,
  before: number,
  now: number,
  task: string | undefined,
): Promise<Pruned> {
  const pruned: Pruned = { runs: 0, events: 0, files: 0 };
  const old = `SELECT no, id FROM runs WHERE no > $1 AND ended_at < $2 AND pruned = 0 AND ($3::text IS NULL OR task = $3)
    ORDER BY no LIMIT ${PAGE}`;
  for (let after: unknown = 0; after !== undefined; ) {
    const page = await db.lists(old, [after, Math.ceil(before), task]);
    const attempt = (session: Session): Promise<(number | undefined)[]> =>
      session.transaction(() => Promise.all(page.map(([, id]) => pruneRun(session, id as string, before, now))));
    for (const events of (await db.patiently(() => db.lend(attempt))).filter((count) => count !== undefined)) {
      pruned.runs++;
      pruned.events += events;
    }
    after = page.at(-1)?.[0];
  }
  const names: Names = {
    blobs: () => pages(db, "blobs", ["hash"], ["put_at"]),
    async *rows() {
      yield* pages(db, "cells", ["space", "key"], ["payload", "blob"]);
      yield* pages(db, "events", ["run", "seq"], ["data", "payload", "blob"]);
    },
    blob: (hash) => blobs.get(db, hash),
  };
  const cutOff = Math.floor(blobCutOff(before, now));
  for (const hash of await unnamedBlobs(names, cutOff)) pruned.files += Number(await blobs.remove(db, hash, cutOff));
  await blobs.sweep(db);
  return pruned;
}
