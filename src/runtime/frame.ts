import type { StepEnded } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import type { Write } from "../journal/store.js";
import type { Permit } from "./quota.js";
import type { Slice } from "./slice.js";

/** How a step or a nested task ended, ready for the journal. With `set`, it ends only together with that change. */
export type Result = Omit<StepEnded, "type" | "kind"> & { payload?: Json; set?: Write["set"] };

export interface Limits {
  turns?: number;
  tokens?: number;
  microUsd?: number;
  timeMs?: number;
  deadlineMs?: number;
}

/** A task that is executing, as the steps inside it see it. */
export interface Frame {
  readonly slice: Slice;
  readonly path: string;
  readonly name: string;
  readonly parent: Frame | undefined;
  readonly limits: Limits | undefined;
  /** The signal that ends it, if it was called with `unless`. */
  readonly unless: string | undefined;
  /** Its `unless` also aborts effects in flight, as cancelling a run does. */
  readonly aborts: boolean;
  /** What it has done so far, for a person who is asked about it. */
  tried?: () => string[];
  /** Why nothing in it may cause an outside effect, if that is so. */
  readonly readOnly: string | undefined;
  /** It is part of a checker, so whatever it does to the run's files is done to a copy. */
  readonly checking: boolean;
  /** It, or a task around it, has ended. */
  readonly closed: boolean;
  /** Model calls in flight, whose reservations will be settled. */
  reserving: number;
  /** The node of a graph that its one step is a visit to. */
  readonly node: string | undefined;
  /** Its claims on the quotas around it, outermost first. */
  readonly permits: readonly Permit[];
  end(result: Result): void;
  /** Like `end`, and in place of an ending that is not yet recorded. */
  overrule(result: Result): void;
  /** Keeps it from ending until the returned function is called. */
  pin(): () => void;
}

export function framesAround<Nested extends { readonly parent: Nested | undefined }>(frame: Nested): Nested[] {
  return frame.parent ? [...framesAround(frame.parent), frame] : [frame];
}
