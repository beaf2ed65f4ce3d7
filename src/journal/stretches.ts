import type { JournalEvent } from "./events.js";
import type { Stretch } from "./store.js";

/** An event, after the number of its run. */
export type Numbered = [run: number, event: JournalEvent];

/** Gathers events under their runs, each of which is a number, an id and a task. Every store uses it. */
export function toStretches(runs: readonly unknown[][], numbered: readonly Numbered[]): Stretch[] {
  const stretches = new Map(runs.map(([no, run, task]) => [no, { run, task, events: [] } as Stretch]));
  for (const each of numbered) stretches.get(each[0])?.events.push(each[1]);
  for (const { events } of stretches.values()) events.sort((a, b) => a.seq - b.seq);
  return [...stretches.values()];
}

export const runsIn = (rows: readonly unknown[][]): unknown[] => [...new Set(rows.map((row) => row[0]))];
