import { setImmediate as breath } from "node:timers/promises";
import type { Pruned } from "../store.js";
import type { GroupCommit } from "./group-commit.js";
import type { Rows } from "./rows.js";
import { pruneRun } from "./writes.js";

const PAGE = 200;
const HEX = /[0-9a-f]{64,}/g;
/** A blob is stored before whatever names it, so one that was put lately is spared, whatever the cut-off. */
const GRACE_MS = 3_600_000;

/** Rows by their number, a page at a time, so that neither this process's writers nor another's wait for long. */
async function* pages(rows: Rows, query: string, ...values: unknown[]): AsyncGenerator<unknown[][]> {
  for (let after = 0; ; await breath()) {
    const page = rows.lists(`${query} AND rowid > ? ORDER BY rowid LIMIT ${PAGE}`, ...values, after);
    if (page.length === 0) return;
    yield page;
    after = page.at(-1)?.[0] as number;
  }
}

/** The blobs put before a time that no event, cell or kept blob names. Any text that has a hash in it counts as naming it. */
async function unnamedBlobs(rows: Rows, before: number): Promise<Set<string>> {
  const [unnamed, kept] = [new Set<string>(), [] as string[]];
  for await (const page of pages(rows, "SELECT rowid, hash, put_at FROM blobs WHERE true"))
    for (const [, hash, putAt] of page as [number, string, number][]) {
      if (putAt < before) unnamed.add(hash);
      else kept.push(hash);
    }
  const spare = (text: string): void => {
    for (const [hex] of text.matchAll(HEX))
      for (let at = 0; at + 64 <= hex.length; at++)
        if (unnamed.delete(hex.slice(at, at + 64))) kept.push(hex.slice(at, at + 64));
  };
  for (const query of ["SELECT rowid, key, payload, blob FROM cells", "SELECT rowid, data, payload, blob FROM events"])
    for await (const page of pages(rows, `${query} WHERE true`)) {
      if (unnamed.size === 0) break;
      for (const row of page) spare(row.join(" "));
    }
  for (const hash of kept) {
    if (unnamed.size === 0) break;
    spare(rows.blob(hash)?.toString("latin1") ?? "");
    await breath();
  }
  return unnamed;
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
  const cutOff = Date.now() - Math.max(now - before, GRACE_MS);
  for (const hash of await unnamedBlobs(rows, cutOff))
    pruned.files += await group.write(
      false,
      () => rows.run("DELETE FROM blobs WHERE hash = ? AND put_at < ?", hash, cutOff).changes,
    );
  return pruned;
}
