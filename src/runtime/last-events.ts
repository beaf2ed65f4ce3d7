import { cancelledBy, rollbackBy } from "../journal/deliveries.js";
import { LoopwrightError } from "../journal/errors.js";
import type { CarriedSignal, Ended, EventBody, NewEvent } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import { ROOT } from "../journal/paths.js";
import type { RunState } from "../journal/state.js";
import { afterUndo, effectsOf, toUndo } from "../journal/undoing.js";
import type { Environment } from "./environment.js";
import type { Inbox } from "./inbox.js";
import { failure, rejection } from "./outcome.js";
import { type Parking, type Wait, wouldAsk } from "./parking.js";
import type { Playback } from "./playback.js";
import { crashing, STAND_ASIDE_MS, type Treatment } from "./suspects.js";
import { type Wording, worded } from "./wording.js";

/** How the top-level task ended. With `next`, a new lap follows: at once, or when the signal `reopenOn` comes. */
export interface Finale {
  ended?: Ended & { payload?: Json; reopenOn?: string };
  next?: { input: Json | undefined; version?: number };
}

/** A slice in which nothing can move. */
interface Concluding {
  readonly env: Environment;
  readonly run: { id: string };
  readonly state: RunState;
  readonly playback: Playback;
  readonly inbox: Inbox;
  readonly parking: Pick<Parking<never>, "foremost" | "earliest">;
  readonly stopping: "cancel" | "close" | undefined;
  readonly finale: Finale | undefined;
  event<Body extends EventBody>(body: Body, path: string, payload?: Json): Body & NewEvent;
  signal(name: string): CarriedSignal | undefined;
}

/** How a slice ends. With `replaying`, its code has not yet caught up with its history. */
export function lastEvents(slice: Concluding, treatment: Treatment, replaying: boolean): NewEvent[] {
  const { cancelling } = slice.state;
  if (cancelling?.rollback) {
    slice.inbox.withdrawWithin(ROOT, "the run was rolled back");
    return [slice.event(rollbackBy(cancelling), ROOT)];
  }
  if (cancelling)
    return ending(slice, {
      ended: {
        status: "cancelled",
        reason: "cancelled",
        detail: cancelledBy(cancelling, slice.state.effectsOpen.size > 0),
      },
    });
  if (treatment !== "execute") return asSuspect(slice, treatment);
  if (slice.stopping && (replaying || !slice.finale))
    return [slice.event({ type: "run.suspended", status: "queued" }, ROOT)];
  const departure = replaying ? slice.playback.departure() : slice.playback.refused;
  if (departure !== undefined) return changedCode(slice, departure);
  if (slice.finale) return ending(slice, slice.finale);
  const wait = slice.parking.foremost();
  if (wait) {
    slice.inbox.withdrawUnwanted();
    return [suspension(slice, wait, slice.parking.earliest())];
  }
  const message = "The task awaits something other than ctx, which could not be replayed. Move it into ctx.step().";
  return ending(slice, { ended: failure(new LoopwrightError("FOREIGN_AWAIT", message), ROOT) });
}

function suspension(slice: Concluding, { status, reason, detail }: Wait, earliest?: Wait): NewEvent {
  const wakeFor = earliest?.reason === reason ? undefined : earliest?.reason;
  const timer = earliest?.until === undefined ? {} : { wakeAt: Math.ceil(earliest.until), wakeFor };
  return slice.event({ type: "run.suspended", status, reason, detail, ...timer }, ROOT);
}

function asSuspect(slice: Concluding, treatment: Treatment): NewEvent[] {
  if (treatment === "escalate") return escalation(slice, "crashing", crashing(slice.run.id, slice.state.crashes));
  const until = slice.env.clock.now() + STAND_ASIDE_MS;
  const wait: Wait = {
    status: "waiting",
    reason: "timer",
    detail: "It may be what keeps killing its process.",
    until,
  };
  return [suspension(slice, wait, wait)];
}

function changedCode(slice: Concluding, departure: string): NewEvent[] {
  const detail = `CHANGED_CODE: run ${slice.run.id} ${departure}. Restore the step until the run has ended, or fork the run.`;
  return escalation(slice, "changed_code", detail);
}

/** Asks a person about the run as a whole, whose code cannot go on. */
function escalation(slice: Concluding, reason: string, summary: Wording): NewEvent[] {
  const key = slice.inbox.nextKey(ROOT, reason);
  const answer = slice.inbox.find(ROOT, key).request?.answer;
  if (answer) return ending(slice, { ended: rejection(answer, reason) });
  const asked = { kind: "escalation", reason, priority: "high", ...worded(summary), retry: true } as const;
  if (slice.state.fork?.dry) return [suspension(slice, wouldAsk(asked.summary))];
  slice.inbox.want(ROOT, key, asked, undefined);
  return [suspension(slice, { status: "escalated", reason, detail: asked.summary })];
}

function ending(slice: Concluding, { ended, next }: Finale): NewEvent[] {
  slice.inbox.withdrawWithin(ROOT, "the run ended");
  const events: NewEvent[] = [];
  const { lap, role, signals, checkpoint, undoing, fork, drafts = [] } = slice.state;
  if (undoing) return [slice.event({ type: "run.ended", ...afterUndo(undoing, lap, ended?.detail) }, ROOT)];
  if (ended?.status === "failed" || ended?.status === "rejected") {
    const { status, reason, detail, error } = slice.event({ type: "run.ended", ...ended }, ROOT);
    if (toUndo({ effects: effectsOf(slice.state), rollbacks: 0 }).length > 0)
      return [slice.event({ type: "run.undoing", ending: { status, reason, detail, error } }, ROOT)];
  }
  const forked = fork && { fork, drafts: [...drafts] };
  if (next)
    events.push(
      slice.event(
        {
          type: "run.continued",
          lap: lap + 1,
          role,
          signals: [...signals],
          checkpoint,
          version: next.version,
          ...forked,
        },
        ROOT,
        next.input,
      ),
    );
  if (ended) {
    const { payload, ...how } = ended;
    // If the signal that would reopen the run is already here, its new lap begins at once.
    const reopened = how.reopenOn !== undefined && slice.signal(how.reopenOn);
    events.push(slice.event(reopened ? { type: "run.reported" } : { type: "run.ended", ...how }, ROOT, payload));
  }
  return events;
}
