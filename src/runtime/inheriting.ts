import { LoopwrightError } from "../journal/errors.js";
import type { NewEvent } from "../journal/events.js";
import { ROOT } from "../journal/paths.js";
import type { Claim } from "../journal/store.js";
import type { Environment } from "./environment.js";

/** Under this, a runtime takes on a fork. It is not part of the public API. */
export const TAKE_FORK: unique symbol = Symbol.for("loopwright.takeFork");

/** The blob with the history that a fork has yet to take over, if it has any. */
export function historyDue({ events }: Claim): string | undefined {
  const [first] = events;
  if (first?.type !== "run.created" || !first.inherits?.history) return undefined;
  return events.some(({ type }) => type === "run.suspended") ? undefined : first.inherits.history;
}

/** A fork's first slice: it appends that history in one commit, so no process can execute half of it. */
export async function inherit({ store, clock }: Environment, { run }: Claim, history: string): Promise<void> {
  const bytes = await store.blob(history);
  if (!bytes)
    throw new LoopwrightError("STORE_DAMAGED", `The history of the fork ${run.id} is missing. Fork it again.`);
  const events = JSON.parse(Buffer.from(bytes).toString()) as NewEvent[];
  events.push({ type: "run.suspended", status: "queued", path: ROOT, at: 0 });
  // Their time is now, or a deadline that began with the original would be over at once.
  const writes = events.map((event) => ({ event: { ...event, at: clock.now() } }));
  await store.append({ run: run.id, epoch: run.epoch, seen: run.seq }, writes, true);
}
