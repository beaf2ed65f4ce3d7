import { ancestors, ROOT } from "./paths.js";
import type { RunState, StepRecord } from "./state.js";

function reopen(path: string, record: StepRecord): void {
  const { ended, attempts } = record;
  const { key } = attempts.findLast((event) => event.type === "attempt.started") ?? {};
  // An effect that only broke its postcondition has happened, so its result is checked again and it is not made again.
  if (ended?.error?.code === "POSTCONDITION" && key !== undefined)
    attempts.push({ type: "attempt.late", key, path, at: ended.at, payload: ended.payload });
  record.ended = undefined;
  record.forgiven = attempts.length;
}

/**
 * Reopens the steps whose failure ended the run: those that its error names, the tasks around them, and the last. What
 * came after the first of them, or never ended, is optional from now on, since the code may take another way.
 */
export function forgetFailure(state: RunState): void {
  if (state.ended?.status !== "failed") return;
  const { steps, order } = state;
  const { step = ROOT, also = [] } = state.ended.error ?? {};
  const origins = [step, ...also].flatMap((path) => [path, ...ancestors(path)]);
  const failed = (path: string): boolean => steps.get(path)?.ended?.status === "failed";
  const lastSound = order.findLastIndex((path) => !failed(path) && !steps.get(path)?.ended?.unhandled);
  const reopened = new Set([...origins, ...order.slice(lastSound + 1)].filter(failed));
  for (const record of steps.values()) record.optional ||= !record.ended;
  let afterFailure = false;
  for (const path of order) {
    const record = steps.get(path) as StepRecord;
    record.optional ||= afterFailure;
    const unhandled = afterFailure && record.ended?.unhandled;
    if (unhandled && record.kind === "transition") steps.delete(path);
    else if (!unhandled && !reopened.has(path)) continue;
    afterFailure = true;
    record.optional ||= record.attempts.length === 0;
    reopen(path, record);
  }
  state.order = order.filter((path) => steps.get(path)?.ended);
  state.ended = undefined;
}
