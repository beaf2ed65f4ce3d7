import { type EventRow, toEvent } from "./columns.js";
import type { Stretch } from "./store.js";

// Reading many runs' events without their payloads. Every store uses it.

export const BARE_COLUMNS = "run, seq, format, type, path, at, data";

/** Gathers rows that begin with `BARE_COLUMNS` under their runs, each of which is a number, an id and a task. */
export function toStretches(runs: readonly unknown[][], rows: readonly unknown[][]): Stretch[] {
  const stretches = new Map(runs.map(([no, run, task]) => [no, { run, task, events: [] } as Stretch]));
  for (const [no, seq, format, type, path, at, data] of rows)
    stretches.get(no)?.events.push(toEvent({ seq, format, type, path, at, data } as EventRow, undefined));
  for (const { events } of stretches.values()) events.sort((a, b) => a.seq - b.seq);
  return [...stretches.values()];
}

export const runsIn = (rows: readonly unknown[][]): unknown[] => [...new Set(rows.map(([no]) => no))];
