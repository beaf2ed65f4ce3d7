import { ancestors, ROOT } from "./paths.js";
import type { RunState, StepRecord } from "./state.js";

const isEffect = ({ attempts }: StepRecord): boolean =>
  attempts.some((event) => event.type === "attempt.started" && event.key !== undefined);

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
  // Code that began an effect after a failure has dealt with that failure, and the effect's arguments may rest on it.
  const handled = [...steps.values()].reduce(
    (last, record) => (record.ended && isEffect(record) ? Math.max(last, record.endedBefore) : last),
    0,
  );
  const trailing = order.slice(lastSound + 1).filter((path) => (steps.get(path)?.endedAs ?? 0) > handled);
  const reopened = new Set([...origins, ...trailing].filter(failed));
  const asked = new Set([...state.requests.values()].map(({ opened }) => opened.path));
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
    // A call that was turned down before anybody saw it is forgotten, so that it may come again with other arguments.
    if (record.kind === "tool" && record.attempts.length === 0 && !asked.has(path)) steps.delete(path);
  }
  state.order = order.filter((path) => steps.get(path)?.ended);
  state.ended = undefined;
}
