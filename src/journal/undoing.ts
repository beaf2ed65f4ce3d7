import type { Ended } from "./events.js";
import { argumentsOf, type Effected, type RunState, type StepRecord, type Undoing } from "./state.js";

/** What is known of a call that gave no output. `unseen`: a reply was lost and no trace was found, so it might yet land. */
function fateOf({ attempts }: StepRecord): "none" | "unseen" | "open" {
  let fate = "none" as "none" | "unseen" | "open";
  let inFlight = false;
  for (const event of attempts) {
    if (event.type === "attempt.late") return "open";
    if (event.type === "attempt.started") fate = inFlight ? "open" : fate;
    else if (event.type === "attempt.ended")
      fate = event.result !== "failed" ? "open" : event.final && fate !== "open" ? "none" : fate;
    else if (event.finding === "absent") fate = event.by === undefined ? "unseen" : "none";
    else fate = event.finding === "failed" ? "none" : "open";
    inFlight = event.type === "attempt.started";
  }
  return inFlight ? "open" : fate;
}

function effectOf(path: string, record: StepRecord): Effected | undefined {
  const { attempts, ended, source = "", undoable = false, pivot = false } = record;
  const intent = attempts.findLast((event) => event.type === "attempt.started");
  const reused = ended?.reused === true && intent === undefined;
  const key = reused && pivot ? path : intent?.key;
  if (key === undefined || record.kind !== "tool") return undefined;
  const known = ended?.status === "done" || ended?.error?.code === "POSTCONDITION";
  const fate = known ? undefined : fateOf(record);
  if (fate === "none") return undefined;
  const { ticket } = attempts.findLast((event) => event.type === "attempt.ended") ?? {};
  const input = argumentsOf(record);
  const output = known ? { value: ended.payload, version: ended.version } : undefined;
  return {
    path,
    tool: source,
    key,
    cell: intent?.cell,
    reused,
    ticket,
    input,
    output,
    unseen: fate === "unseen",
    undoable,
    pivot,
  };
}

/** The lap's effects, newest first. A call that only reused another's result had none, but a pivot is passed all the same. */
export function effectsOf(state: RunState): Effected[] {
  const unfinished = [...state.steps].filter(([, record]) => !record.ended).map(([path]) => path);
  const byKey = new Map<string, Effected>();
  for (const path of [...state.order, ...unfinished].reverse()) {
    const effect = effectOf(path, state.steps.get(path) as StepRecord);
    if (effect && !byKey.has(effect.key)) byKey.set(effect.key, effect);
  }
  return [...byKey.values()];
}

/** Those to undo. A pivot that is done shields itself and all before it from a failure, and not from a rollback. */
export function toUndo({ effects, rollbacks }: Pick<Undoing, "effects" | "rollbacks">): Effected[] {
  const rollback = rollbacks > 0;
  const shield = rollback ? -1 : effects.findIndex(({ pivot, output }) => pivot && output);
  const due = (shield < 0 ? effects : effects.slice(0, shield)).filter(
    ({ undoable, pivot, reused }) => (undoable || pivot) && !reused,
  );
  // A run whose calls never got through has nothing to undo, and can be retried.
  return rollback || due.some(({ unseen }) => !unseen) ? due : [];
}

/** What a rollback would undo, or look for again. */
export function leftToUndo(state: RunState): Effected[] {
  const { effects = effectsOf(state), settled } = state.undoing ?? {};
  return toUndo({ effects, rollbacks: 1 }).filter(
    ({ path, output }) => !(output ? settled?.has(path) : settled?.get(path)),
  );
}

function listed(effects: readonly Effected[]): string {
  const counts = new Map<string, number>();
  for (const { tool } of effects) counts.set(tool, (counts.get(tool) ?? 0) + 1);
  return [...counts].map(([tool, count]) => (count > 1 ? `${tool} (${count})` : tool)).join(", ");
}

/** How a run ends once its undo is over, or was stopped for the reason given. */
export function afterUndo(undoing: Undoing, lap: number, stopped?: string): Ended {
  const { ending, effects, settled } = undoing;
  const undone = effects.filter(({ path }) => settled.get(path));
  const left = effects.filter(({ path, unseen }) => !settled.has(path) && !unseen);
  const lost = effects.filter(
    ({ path, unseen, output }) => !output && (settled.get(path) === false || (unseen && !settled.has(path))),
  );
  const detail = [
    ending.detail,
    stopped && `The undo was stopped. ${stopped}`,
    undone.length > 0 && `Undone: ${listed(undone)}.`,
    left.length > 0 && `Not undone: ${listed(left)}.`,
    lost.length > 0 && `Not found, and might yet land: ${listed(lost)}.`,
    lap > 0 && "What it did before it last began afresh, with continueWith, is not undone.",
  ];
  return { ...ending, detail: detail.filter(Boolean).join(" ") };
}
