import type { CarriedSignal, EventOf, JournalEvent, NewEvent, Usage } from "./events.js";
import type { Json } from "./json.js";
import { ancestors, ROOT } from "./paths.js";
import { forgetFailure } from "./retrying.js";
import type { AttemptEvent, RunState, StepRecord } from "./state.js";
import { markOf } from "./switch-terms.js";
import { effectsOf } from "./undoing.js";

export const NO_USAGE: Readonly<Usage> = { turns: 0, tokens: 0, microUsd: 0 };

export function addUsage(a: Usage, b: Usage, sign: 1 | -1 = 1): Usage {
  return {
    turns: a.turns + sign * b.turns,
    tokens: a.tokens + sign * b.tokens,
    microUsd: a.microUsd + sign * b.microUsd,
  };
}

function newLap(lap: number, input: Json | undefined, signals: CarriedSignal[]): RunState {
  return {
    lap,
    input,
    steps: new Map(),
    order: [],
    endings: 0,
    effectsOpen: new Set(),
    requests: new Map(),
    signals: [...signals],
    spent: new Map(),
    grants: new Map(),
    reports: new Map(),
    patches: new Set(),
    switched: new Set(),
    workedMs: 0,
    activeAt: 0,
    executing: false,
    afterCrash: false,
    crashes: 0,
  };
}

/** The state after these events. Pure: it reads no clock and no store. */
export function fold(events: readonly JournalEvent[]): RunState {
  let state = newLap(0, undefined, []);
  for (const event of events) {
    if (event.type === "run.created")
      state = {
        ...newLap(event.fork?.lap ?? 0, event.payload, []),
        checkpoint: event.inherits?.checkpoint,
        version: event.version,
      };
    else if (event.type === "run.continued")
      state = {
        ...newLap(event.lap, event.payload, event.signals),
        checkpoint: event.checkpoint,
        version: event.version,
      };
    else apply(state, event);
    if ("role" in event) state.role = event.role;
    if ("fork" in event && event.fork) {
      state.fork = event.fork;
      state.drafts = new Map(event.type === "run.created" ? event.inherits?.drafts : event.drafts);
    }
  }
  return state;
}

/** Events that can be written while nothing executes, and so say nothing about working time. */
const FROM_OUTSIDE = new Set<NewEvent["type"]>([
  "signal.received",
  "request.answered",
  "request.withdrawn",
  "run.retried",
  "run.pruned",
  "run.cancelling",
  "attempt.late",
]);

/** Adds one event to a state, in place, at a cost that does not grow with the history. */
export function apply(state: RunState, event: NewEvent & { seq?: number }): void {
  if (!FROM_OUTSIDE.has(event.type)) {
    if (event.type === "run.resumed") state.startedAt ??= event.at;
    else if (state.startedAt !== undefined) state.workedMs += Math.max(0, event.at - state.activeAt);
    state.activeAt = event.at;
  }
  if ("spent" in event && event.spent) {
    for (const path of ancestors(event.path)) {
      state.spent.set(path, addUsage(state.spent.get(path) ?? NO_USAGE, event.spent));
    }
  }
  applyToSteps(state, event);
  applyToEffects(state, event);
  applyToRequests(state, event);
  applyToRun(state, event);
  applyToCrashes(state, event);
}

function applyToCrashes(state: RunState, event: NewEvent): void {
  const { type } = event;
  if (type === "run.resumed") {
    state.afterCrash = state.executing;
    if (state.afterCrash) state.crashes++;
    state.executing = true;
  } else if (type === "run.suspended" || type === "run.ended" || type === "run.undoing") state.executing = false;
  if (type === "step.ended" || type === "run.undoing" || (type === "request.answered" && event.decision !== "reject"))
    state.crashes = 0;
}

function applyToSteps(state: RunState, event: NewEvent): void {
  if (event.type === "step.started") {
    const record = recordOf(state, event);
    record.until = event.until;
    if (event.kind !== "tool") return;
    record.input = event.payload;
    record.version = event.version;
    record.undoable = event.undoable;
    record.pivot = event.pivot;
  } else if (event.type === "step.ended") {
    if (event.settles) state.undoing?.settled.set(event.settles.path, event.settles.undone);
    const record = recordOf(state, event);
    record.ended = event;
    record.endedAs = ++state.endings;
    state.order.push(event.path);
    state.checkpoint = event.checkpoint ?? state.checkpoint;
    if (event.draft) state.drafts?.set(event.source as string, event.draft);
    if (event.signal) useSignal(state, event.signal.seq);
  } else if (event.type.startsWith("attempt.")) state.steps.get(event.path)?.attempts.push(event as AttemptEvent);
}

function applyToEffects({ effectsOpen }: RunState, event: NewEvent): void {
  if (event.type === "attempt.started" && event.key !== undefined) effectsOpen.add(event.path);
  else if (
    event.type === "step.ended" ||
    (event.type === "attempt.ended" && event.result === "failed") ||
    (event.type === "attempt.checked" && (event.finding === "absent" || event.finding === "failed"))
  ) {
    effectsOpen.delete(event.path);
  }
}

function recordOf(state: RunState, event: EventOf<"step.started" | "step.ended">): StepRecord {
  let record = state.steps.get(event.path);
  if (!record) {
    const { kind, source, hash, at } = event;
    record = {
      kind,
      source,
      hash,
      startedAt: at,
      workedAt: state.workedMs,
      endedBefore: state.endings,
      attempts: [],
      forgiven: 0,
    };
    if (event.inherited) Object.assign(record, { inherited: true, optional: event.inherited === "optional" });
    state.steps.set(event.path, record);
  }
  return record;
}

function applyToRequests(state: RunState, event: NewEvent): void {
  if (!("request" in event)) return;
  const request = state.requests.get(event.request);
  if (event.type === "request.opened") state.requests.set(event.request, { opened: event });
  else if (!request || request.answer || request.withdrawn) return;
  else if (event.type === "request.withdrawn") request.withdrawn = true;
  else {
    request.answer = event;
    if (!event.grant) return;
    // A budget's own request sits at its task; any other sits at a step, and its grant goes to the task around that.
    const owner = request.opened.needs ? event.path : (ancestors(event.path)[0] ?? ROOT);
    state.grants.set(owner, [...(state.grants.get(owner) ?? []), { ...event.grant, at: event.at, note: event.note }]);
  }
}

function applyToRun(state: RunState, event: NewEvent & { seq?: number }): void {
  switch (event.type) {
    case "signal.received":
      state.signals.push({ seq: event.seq ?? 0, name: event.name, at: event.at, value: event.payload ?? null });
      break;
    case "signal.dropped":
      useSignal(state, event.signal);
      break;
    case "run.reported":
      state.reports.set(event.path, (state.reports.get(event.path) ?? 0) + 1);
      break;
    case "patch.applied":
      state.patches.add(`${event.path}\n${event.name}`);
      break;
    case "switch.applied":
      state.switched.add(markOf(event, event.path));
      break;
    case "run.cancelling":
      state.cancelling = event;
      break;
    case "run.ended":
      state.ended = event;
      break;
    case "run.retried":
      forgetFailure(state);
      break;
    case "run.undoing":
      beginUndoing(state, event);
      break;
  }
}

/** From here on the run's steps are those of its undo. An undo that was stopped goes on, and asks its question again. */
function beginUndoing(state: RunState, { ending, rollback }: EventOf<"run.undoing">): void {
  const { effects = effectsOf(state), settled = new Map(), rollbacks = 0 } = state.undoing ?? {};
  if (!state.undoing) Object.assign(state, { steps: new Map(), order: [], effectsOpen: new Set() });
  Object.assign(state, {
    undoing: { ending, rollbacks: rollbacks + (rollback ? 1 : 0), effects, settled },
    cancelling: undefined,
    ended: undefined,
  });
  for (const request of state.requests.values()) if (request.answer?.decision === "reject") request.withdrawn = true;
}

function useSignal(state: RunState, seq: number): void {
  const index = state.signals.findIndex((signal) => signal.seq === seq);
  if (index >= 0) state.signals.splice(index, 1);
}
