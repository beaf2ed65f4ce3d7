import { setImmediate as breath } from "node:timers/promises";
import { hasEnded } from "./events.js";
import type { RunSummary } from "./summary.js";

// What pruning takes and what it leaves. Every store uses it.

const HEX = /[0-9a-f]{64,}/g;
/** A blob is stored before whatever names it, so one that was put lately is spared, whatever the cut-off. */
export const GRACE_MS = 3_600_000;

export function isPrunable(run: RunSummary, before: number): boolean {
  return !run.pruned && hasEnded(run.status) && run.updatedAt < before;
}

/** Events from this one on stay. A run that a signal can reopen goes on from its last lap, so that stays whole. */
export function keptFrom(run: RunSummary): number {
  return run.reopenOn === null ? run.seq : run.lapSeq;
}

export function blobCutOff(before: number, now: number): number {
  return Date.now() - Math.max(now - before, GRACE_MS);
}

/** A store's blobs and whatever may name them, a page at a time. */
export interface Names {
  /** Each row ends with a hash and the time at which it was put. */
  blobs(): AsyncIterable<unknown[][]>;
  /** Cells and events. */
  rows(): AsyncIterable<unknown[][]>;
  blob(hash: string): Promise<Buffer | undefined>;
}

/** The blobs put before a time that no event, cell or kept blob names. Any text that has a hash in it counts as naming it. */
export async function unnamedBlobs(names: Names, before: number): Promise<Set<string>> {
  const [unnamed, kept] = [new Set<string>(), [] as string[]];
  for await (const page of names.blobs())
    for (const row of page) {
      const [hash, putAt] = row.slice(-2) as [string, number];
      if (putAt < before) unnamed.add(hash);
      else kept.push(hash);
    }
  const spare = (text: string): void => {
    for (const [hex] of text.matchAll(HEX))
      for (let at = 0; at + 64 <= hex.length; at++)
        if (unnamed.delete(hex.slice(at, at + 64))) kept.push(hex.slice(at, at + 64));
  };
  for await (const page of names.rows()) {
    if (unnamed.size === 0) break;
    for (const row of page) spare(row.join(" "));
  }
  for (const hash of kept) {
    if (unnamed.size === 0) break;
    spare((await names.blob(hash))?.toString("latin1") ?? "");
    await breath();
  }
  return unnamed;
}
