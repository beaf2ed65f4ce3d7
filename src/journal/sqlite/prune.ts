import { setImmediate as breath } from "node:timers/promises";
import { blobCutOff, type Names, unnamedBlobs } from "../pruning.js";
import type { Pruned } from "../store.js";
import type { GroupCommit } from "./group-commit.js";
import type { Rows } from "./rows.js";
import { pruneRun } from "./writes.js";

const PAGE = 200;

/** Rows by their number, a page at a time, so that neither this process's writers nor another's wait for long. */
async function* pages(rows: Rows, query: string, ...values: unknown[]): AsyncGenerator<unknown[][]> {
  for (let after = 0; ; await breath()) {
    const page = rows.lists(`${query} AND rowid > ? ORDER BY rowid LIMIT ${PAGE}`, ...values, after);
    if (page.length === 0) return;
    yield page;
    after = page.at(-1)?.[0] as number;
  }
}

function namesIn(rows: Rows): Names {
  return {
    blobs: () => pages(rows, "SELECT rowid, hash, put_at FROM blobs WHERE true"),
    async *rows() {
      yield* pages(rows, "SELECT rowid, key, payload, blob FROM cells WHERE true");
      yield* pages(rows, "SELECT rowid, data, payload, blob FROM events WHERE true");
    },
    blob: async (hash) => rows.blob(hash),
  };
}

export async function prune(
  rows: Rows,
  group: GroupCommit,
  before: number,
  now: number,
  task: string | undefined,
): Promise<Pruned> {
  const pruned: Pruned = { runs: 0, events: 0, files: 0 };
  const old = "SELECT rowid, id FROM runs WHERE updated_at < ? AND NOT pruned AND (? IS NULL OR task = ?)";
  for await (const page of pages(rows, old, before, task ?? null, task ?? null)) {
    const counts = await Promise.all(
      page.map(([, id]) => group.write(false, () => pruneRun(rows, id as string, before, now))),
    );
    for (const events of counts.filter((count) => count !== undefined)) {
      pruned.runs++;
      pruned.events += events;
    }
  }
  const cutOff = blobCutOff(before, now);
  for (const hash of await unnamedBlobs(namesIn(rows), cutOff))
    pruned.files += await group.write(
      false,
      () => rows.run("DELETE FROM blobs WHERE hash = ? AND put_at < ?", hash, cutOff).changes,
    );
  return pruned;
}
