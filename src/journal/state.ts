import type { CarriedSignal, Ended, EventOf, Granted, StepKind, Usage } from "./events.js";
import type { Draft, Fork } from "./forks.js";
import type { Json } from "./json.js";

export type AttemptEvent = EventOf<"attempt.started" | "attempt.ended" | "attempt.checked" | "attempt.late">;

export interface StepRecord {
  kind: StepKind;
  source?: string;
  hash?: string;
  startedAt: number;
  /** The run's working time when the step started. */
  workedAt: number;
  until?: number;
  /** For a tool: its arguments, the version of their schema, and what it said of itself. */
  input?: Json;
  version?: number;
  undoable?: true;
  pivot?: true;
  ended?: EventOf<"step.ended">;
  /** How many steps of the lap had ended when it began, and when it ended. */
  endedBefore: number;
  endedAs?: number;
  attempts: AttemptEvent[];
  /** How many of `attempts` came before a person retried the run. */
  forgiven: number;
  /** It came after a failure that was retried, so the code may no longer reach it. */
  optional?: boolean;
  /** A fork took it over from the original. */
  inherited?: boolean;
}

export interface RequestState {
  opened: EventOf<"request.opened">;
  answer?: EventOf<"request.answered">;
  withdrawn?: boolean;
}

/** What the events of a run's current lap add up to. A lap begins at creation and at each `continueWith`. */
export interface RunState {
  lap: number;
  input: Json | undefined;
  /** Of the input's schema. */
  version?: number;
  role?: string;
  fork?: Fork;
  /** The shared values that a dry fork would have changed. */
  drafts?: Map<string, Draft>;
  /** When the lap first executed. */
  startedAt?: number;
  steps: Map<string, StepRecord>;
  /** The paths of ended steps, in the order in which they ended. */
  order: string[];
  /** How many have ended, those that a retry reopened included. */
  endings: number;
  /** The paths of effects that began, and whose fate is not known. */
  effectsOpen: Set<string>;
  requests: Map<string, RequestState>;
  /** Signals that no step has used yet, oldest first. */
  signals: CarriedSignal[];
  /** By task path, with everything nested in it. */
  spent: Map<string, Usage>;
  grants: Map<string, (Granted & { at: number; note?: string })[]>;
  reports: Map<string, number>;
  patches: Set<string>;
  /** The switches that have touched the lap, as `markOf` gives them. */
  switched: Set<string>;
  /** What the run's workspace holds. It is carried from lap to lap. */
  checkpoint?: string;
  /** Time spent executing, up to `activeAt`. */
  workedMs: number;
  activeAt: number;
  /** A slice has begun and has not said that it is over. */
  executing: boolean;
  /** The slice before this one never did. */
  afterCrash: boolean;
  /** How often that has happened since a step last ended or a person last said to go on. */
  crashes: number;
  cancelling?: EventOf<"run.cancelling">;
  undoing?: Undoing;
  ended?: Ended;
}

/** A recorded value, with the version that its schema then had. */
export interface Dated {
  value: Json | undefined;
  version: number | undefined;
}

/** A call that changed the outside world, or may have. */
export interface Effected {
  path: string;
  tool: string;
  key: string;
  /** The cell of its key, if that spans runs. */
  cell: string | undefined;
  ticket: string | undefined;
  input: Dated;
  /** Missing if the call never learnt what became of it. */
  output: Dated | undefined;
  /** It was looked up and not found, and might yet land. */
  unseen: boolean;
  /** It took the result of an earlier call with its key. */
  reused: boolean;
  undoable: boolean;
  pivot: boolean;
}

/** What a run that is being undone keeps of its history. */
export interface Undoing {
  /** How the run ends afterwards. */
  ending: Ended;
  /** How often a person has asked for it. If they have, it goes back past a pivot. */
  rollbacks: number;
  /** Every effect of the lap, newest first. */
  effects: Effected[];
  /** The paths of those that are dealt with, and whether there was something to undo. */
  settled: Map<string, boolean>;
}

/** A call's arguments as they ran, which is after any edit. */
export function argumentsOf({ ended, input, version }: StepRecord): Dated {
  return ended?.edited === undefined
    ? { value: input, version }
    : { value: ended.edited, version: ended.editedVersion };
}
