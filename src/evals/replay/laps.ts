import type { Ended, JournalEvent } from "../../journal/events.js";
import type { Json } from "../../journal/json.js";

/** How a top-level task's lap came to its end. */
export type LapEnding = Ended & { payload?: Json; next?: { input: Json | undefined } };

export interface Lap {
  /** Counted from 1, as people are told. */
  number: number;
  /** Its events, up to any undo. */
  events: JournalEvent[];
  /** Its undo, if it had one. */
  undo: JournalEvent[];
  ending: LapEnding | undefined;
}

function endingOf(events: readonly JournalEvent[]): LapEnding | undefined {
  const last = events.findLast(({ type }) => ["run.ended", "run.undoing", "run.retried"].includes(type));
  // A rollback may come long after the run ended.
  if (last?.type === "run.undoing") return (last.rollback && endingOf(events.slice(0, -1))) || last.ending;
  return last?.type === "run.ended" ? last : undefined;
}

/** A run's journal, lap by lap. */
export function lapsOf(journal: readonly JournalEvent[]): Lap[] {
  const groups: JournalEvent[][] = [];
  for (const event of journal) {
    if (event.type === "run.created" || event.type === "run.continued") groups.push([]);
    groups.at(-1)?.push(event);
  }
  // The output of a lap that a signal may reopen is written just after the next lap's first event.
  const outputs = groups.map((group, index) =>
    index > 0 && (group[1]?.type === "run.reported" || (group[1]?.type === "run.ended" && group[1].reopenOn))
      ? group.splice(1, 1)[0]
      : undefined,
  );
  return groups.map((group, index) => {
    const next = groups[index + 1]?.[0];
    const undoAt = group.findIndex(({ type }) => type === "run.undoing");
    const [events, undo] = undoAt < 0 ? [group, []] : [group.slice(0, undoAt), group.slice(undoAt)];
    const ending: LapEnding | undefined = next
      ? { status: "done", payload: outputs[index + 1]?.payload, next: { input: next.payload } }
      : endingOf([...events, ...undo.slice(0, 1)]);
    return { number: index + 1, events, undo, ending };
  });
}
