import type { EventOf, NewEvent } from "./events.js";
import { ROOT } from "./paths.js";
import type { OutsideEvent, StoredRequest } from "./store.js";
import type { RunSummary } from "./summary.js";

export function cancelledBy({ by, note }: { by: string; note?: string }, effectOpen: boolean): string {
  const warning = effectOpen ? " An effect had begun, and may have happened." : "";
  return `Cancelled by ${by}${note ? `: ${note}` : "."}${warning}`;
}

/** What a person's rollback turns into, once nothing executes. */
export function rollbackBy({ by, note }: { by: string; note?: string }): Omit<EventOf<"run.undoing">, "path" | "at"> {
  const detail = `Rolled back by ${by}${note ? `: ${note}` : "."}`;
  return { type: "run.undoing", ending: { status: "cancelled", reason: "rolled_back", detail }, rollback: true };
}

function withdraw(requests: readonly StoredRequest[], at: number, why: string): NewEvent[] {
  return requests.map(({ id, step }) => ({ type: "request.withdrawn", request: id, why, path: step, at }));
}

/** The events that must share a commit with one from outside, given the run's open requests. Every store uses it. */
export function consequences(run: RunSummary, event: OutsideEvent, open: readonly StoredRequest[]): NewEvent[] {
  const { at } = event;
  if (event.type === "signal.received") {
    const racing = open.filter((request) => request.unless?.includes(event.name));
    return withdraw(racing, at, `the signal "${event.name}" arrived`);
  }
  if (event.type !== "run.cancelling") return [];
  const events = withdraw(open, at, "the run was cancelled");
  // A run that is executing may have an effect in flight, so its own slice ends it.
  if (run.status === "running") return events;
  if (event.rollback) return [...events, { ...rollbackBy(event), path: ROOT, at }];
  const detail = cancelledBy(event, run.reason === "in_doubt" || run.reason === "pending");
  return [...events, { type: "run.ended", status: "cancelled", reason: "cancelled", detail, path: ROOT, at }];
}
