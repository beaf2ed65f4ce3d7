import type { Priority, RequestKind } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import type { Budget } from "./budget.js";
import type { AnyConditions } from "./conditions.js";
import type { Duration } from "./definition.js";
import type { Limits } from "./frame.js";
import type { Outcome, Signal, Stopped } from "./outcome.js";
import type { Outline } from "./outline.js";
import type { Schema } from "./schema.js";
import type { StepSpec, Undoer } from "./step.js";
import type { Lineage } from "./versions.js";
import type { Run } from "./views.js";
import type { Wording } from "./wording.js";

/** How the runtime executes a task. It is not part of the public API. */
export type Implementation = { conditions?: AnyConditions } & (
  | {
      limits?: Limits;
      /** For an output with no schema of its own. */
      lineage?: Lineage;
      body(input: unknown, ctx: Context): unknown;
    }
  | { undoer?: Undoer; step(input: Json | undefined, hash: string): StepSpec }
);

export const IMPLEMENTATION: unique symbol = Symbol.for("loopwright.implementation");

/** A definition with typed input and output. Tools, agents, loops and graphs are all tasks, so they nest. */
export interface Task<Input = unknown, Output = unknown> {
  readonly kind: "task" | "tool" | "agent" | "loop" | "graph";
  readonly name: string;
  readonly description?: string;
  readonly input?: Schema;
  readonly output?: Schema;
  /** @internal The tools with an outside effect that it can be seen to call. */
  readonly writes: readonly string[];
  /** @internal The tasks that it, or anything in it, starts as separate runs. */
  readonly starts?: readonly AnyTask[];
  /** @internal The tasks that it can be seen to call. */
  readonly parts?: readonly AnyTask[];
  /** @internal Its shape, if it has one to draw. */
  readonly outline?: Outline;
  /** @internal The models that it can be seen to use, for `doctor`. */
  readonly models?: readonly unknown[];
  readonly [IMPLEMENTATION]: Implementation;
  /** @internal For the type checker only. */
  readonly "~types"?: (input: Input) => Output;
}

export type AnyTask = Task<never, unknown>;

/** The tool of this name among some tasks, or in what they can be seen to call. */
export function toolAmong(tasks: readonly AnyTask[] | undefined, name: string): AnyTask | undefined {
  const all = new Set(tasks);
  for (const task of all) for (const part of task.parts ?? []) all.add(part);
  return [...all].find((task) => task.kind === "tool" && task.name === name);
}

export interface Race {
  /** A signal that ends the wait, withdraws its request and is used up by it. */
  unless?: string;
}

export interface CallOptions extends Race {
  /** Limits for this call, in place of the same limits in the task's own budget. */
  budget?: Budget;
}

export interface WaitOptions<Value> {
  /** Default: the step's name. */
  signal?: string;
  /** A signal that does not fit is recorded as dropped, and the wait goes on. */
  schema?: Schema<unknown, Value>;
}

export interface Question<Value> extends Race {
  /** One line that tells a person what is needed and why. */
  summary: Wording;
  /** Default: `"question"`. With `"approval"` the run is `waiting`; with the others it is `escalated`. */
  kind?: RequestKind;
  /** Default: `"approval"` for an approval, else `"needs_input"`. */
  reason?: string;
  /** Default: `"normal"`. */
  priority?: Priority;
  /** What the answer's value must look like. Without it, a note is answer enough. */
  schema?: Schema<unknown, Value>;
  /** Whatever the person needs in order to decide. */
  data?: unknown;
  timeout?: Duration;
  /** Lets `retry` answer it, with the status `"retry"`. */
  retry?: boolean;
}

export type Reply<Value> =
  | { status: "answered"; value: Value; by: string; note?: string; rounds?: number }
  | { status: "rejected" | "retry"; by: string; note?: string }
  | { status: "timeout" }
  | { status: "signal"; signal: Signal };

/** Files kept in the store. The journal holds only their hashes. */
export interface Files {
  /** Keeps bytes once, and gives their SHA-256. */
  put(bytes: Uint8Array): Promise<string>;
  get(hash: string): Promise<Uint8Array | undefined>;
}

/** What the work of a step is given. */
export interface StepTools {
  signal: AbortSignal;
  files: Files;
  /** Other runs as they stand, such as one that `ctx.start` began. */
  runs: { get(id: string): Promise<Run | undefined> };
}

export interface Versioned<Value> {
  value: Value | undefined;
  /** 0 if the key was never set. */
  version: number;
}

/** Values that span runs. Each call is a step, so a replay sees what the run saw. */
export interface Shared {
  get<Value = Json>(name: string, key: string): Promise<Versioned<Value>>;
  /**
   * Sets the value; with `version`, only if nobody changed it since. `undefined` empties it. Gives whether it did.
   * `outgoing` says that the value will leave the store, as a line in an outbox does, so a live fork does not set it again.
   */
  set(name: string, key: string, value: unknown, options?: { version?: number; outgoing?: boolean }): Promise<boolean>;
  /** Changes the value atomically, and gives the new one. `change` must be pure: it runs again if it loses a race. */
  update<Value = Json>(name: string, key: string, change: (value: Value | undefined) => Value): Promise<Value>;
}

/**
 * What task code may await. Every `name` identifies a step, and may be used once within its task. A wait never throws:
 * when the run must pause its promise stays unsettled, as in a crash, so clean-up belongs inside steps.
 */
export interface Context {
  /** `createdAt` is in milliseconds since 1970. A fork has its own id, and the original's time. */
  readonly run: { readonly id: string; readonly createdAt: number };
  readonly shared: Shared;

  /**
   * Records a computation or a read, and gives it back as plain data. It may run again after a crash, so writes to the
   * outside belong in tools. If it throws, the same error is thrown on every replay. A `schema` checks the value, and
   * may carry a version. `pure` says that the value follows from the run's data and the code alone, so `replay` works it
   * out again and compares.
   */
  step<Value>(
    name: string,
    work: (step: StepTools) => Value | Promise<Value>,
    options?: { schema?: Schema<unknown, Value>; pure?: boolean },
  ): Promise<Value>;

  /** Runs a nested task and gives its output. If that ends any other way, the caller ends the same way. */
  call<Input, Output>(
    name: string,
    task: Task<Input, Output>,
    input: NoInfer<Input>,
    options?: CallOptions,
  ): Promise<Output>;

  /** Runs a nested task and gives its outcome as a value. */
  try<Input, Output>(
    name: string,
    task: Task<Input, Output>,
    input: NoInfer<Input>,
    options?: CallOptions,
  ): Promise<Outcome<Output>>;

  /** Waits, holding no memory. Gives the signal if one cut it short. */
  sleep(name: string, duration: Duration, options?: Race): Promise<Signal | undefined>;

  /** Waits for a signal and gives its value, or undefined at the timeout. A signal that came early was kept. */
  waitFor<Value = Json>(name: string, options: WaitOptions<Value> & { timeout: Duration }): Promise<Value | undefined>;
  waitFor<Value = Json>(name: string, options?: WaitOptions<Value>): Promise<Value>;

  /** Asks a person, and waits for the reply. */
  ask<Value = undefined>(name: string, question: Question<Value>): Promise<Reply<Value>>;

  /** The time at which the last awaited step ended. It is the same on every replay. */
  now(): Date;

  /** Publishes the run's result so far. */
  report(result: unknown): void;

  /** Starts a separate run, once, and gives its id. Default id: this run's id and the step's path. */
  start<Input>(name: string, task: Task<Input>, input: NoInfer<Input>, options?: { id?: string }): Promise<string>;

  /**
   * Goes on from `input` with a fresh history and budget; only the top-level task may. With `on`, the run is `done`
   * with `output` for now, and goes on only if that signal comes. Signals that were not used are carried over.
   */
  continueWith(input: unknown, options?: { on: string; output?: unknown }): Promise<never>;

  /** True, unless this run passed this point before the change was deployed. It lets old and new paths coexist. */
  patched(name: string): boolean;

  /**
   * Whether this loop is switched to rules only, and should do without its models. The answer under one name is the same on
   * every replay, so ask once for each run or round. A run that is told yes has that on record.
   */
  rulesOnly(name: string): boolean;

  /** Ends this task as rejected, cancelled or failed, such as with an outcome from `try` after some clean-up. */
  end(outcome: Pick<Stopped, "status" | "reason" | "error"> & { detail?: string }): Promise<never>;
}
