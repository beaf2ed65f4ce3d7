import type { Conditions } from "../runtime/conditions.js";
import type { AnyTask, Files, Task } from "../runtime/context.js";
import { type Duration, toMs } from "../runtime/definition.js";
import type { Touched } from "../runtime/permissions.js";
import type { Schema } from "../runtime/schema.js";
import type { Wording } from "../runtime/wording.js";
import { type Retry, type RetryPolicy, retryAfterMs } from "./retry.js";

/**
 * What happens after a crash, a timeout or a lost reply. `read` runs again. `workspace` changes only the run's private
 * files, which are put back as they were before it runs again. `idempotent` runs again with the same key; where it has
 * `confirm`, only once that says the effect is absent. `unrepeatable` takes the result if `confirm` finds one, and
 * otherwise escalates as `in_doubt`.
 */
export type Effect = "read" | "workspace" | "idempotent" | "unrepeatable";

export const actsOutside = (effect: Effect): boolean => effect === "idempotent" || effect === "unrepeatable";

/** A run's private files, for the length of one call. No other call uses them meanwhile. */
export interface Workspace {
  /** The absolute path from which relative paths start. */
  readonly folder: string;
  /** The absolute path for a relative one, with links followed. It throws `FORBIDDEN` for one that leads outside. */
  resolve(path: string): string;
}

export const MARK: unique symbol = Symbol.for("loopwright.result");
export type Marked<Output> = { [MARK]: "pending"; ticket?: string } | { [MARK]: "partial"; output: Output };

export interface Lookup {
  /** 64 letters and digits, the same for every attempt at one effect. Pass it on as the idempotency key. */
  key: string;
  /** Aborted at the timeout, and when the run is cancelled. */
  signal: AbortSignal;
  /** What `pending` was given. It is missing after a crash or a lost reply, when only the key is known. */
  ticket?: string;
}

export interface ToolCall extends Lookup {
  /** From 1. */
  attempt: number;
  /** The id of the run that makes the call. */
  run: string;
  /** Adds a number to the observation. */
  metric(name: string, value: number): void;
  files: Files;
  /** For a tool with `effect: "workspace"`, or with the option `workspace`. */
  readonly workspace: Workspace;
  /** The name of the signal to this run that finishes the call, for a tool with `callback`. */
  callback: string;
  /** Return this when the outside system has accepted the work and not finished it. The wait then holds no worker. */
  pending(ticket?: string): Marked<never>;
  /** Return this for a result that is usable but incomplete. */
  partial<Output>(output: Output): Marked<Output>;
}

/** What the outside system knows of an effect. `failed` means that it was tried and refused for good. */
export type Confirmation<Output> =
  | { status: "happened"; output: Output }
  | { status: "absent" | "pending" | "unknown" }
  | { status: "failed"; message: string; code?: string };

type Awaitable<T> = T | Promise<T>;

/** An effect that happened. */
export interface Done<Input, Output> {
  input: Input;
  output: Output;
  /** The key that the effect was given. The undo has its own, in `call.key`. */
  key: string;
}

/** An undo is an effect too, and is recovered as one. What it leaves out is as for its tool. */
export interface Undo<Input, Output> {
  run: (done: Done<Input, Output>, call: ToolCall) => unknown;
  effect?: "idempotent" | "unrepeatable";
  /** Asks the outside system whether the undo happened. */
  confirm?: (
    done: Done<Input, Output>,
    lookup: Lookup,
  ) => Awaitable<{ status: "happened" | "absent" | "pending" | "unknown" } | { status: "failed"; message: string }>;
  retry?: Retry;
  timeout?: Duration;
}

export interface ToolOptions<Given, Input, Returned, Output> extends Conditions<NoInfer<Input>, NoInfer<Output>> {
  name: string;
  /** What a model is told about it. */
  description?: string;
  input?: Schema<Given, Input>;
  output?: Schema<Returned, Output>;
  /** Required, because it decides recovery. */
  effect: Effect;
  /** Gives the run's files to a tool with another effect: to `read` and not change, or as a `copy` that is thrown away. */
  workspace?: "read" | "copy";
  /** For this tool, the same key in any run is the same effect. Default: each call is its own. */
  key?: (input: Input) => string | number;
  /** For each attempt. Default: `"60s"`. An effect that times out is unknown, not failed. */
  timeout?: Duration;
  retry?: Retry;
  /** Whether a person must approve these exact arguments first. Text counts as yes, and is the line that they read. */
  approval?: boolean | ((input: Input) => Awaitable<boolean | Wording>);
  /** The arguments that the approver may edit. Default: all. */
  editable?: readonly string[];
  /**
   * Throw a `ToolFailure` when it is certain that nothing happened. Any other error from a tool with an effect may hide
   * a lost reply, so it is recovered from as a crash is.
   */
  run: (input: Input, call: ToolCall) => Awaitable<Returned | Marked<Returned>>;
  /** Asks the outside system whether the effect happened. */
  confirm?: (input: Input, lookup: Lookup) => Awaitable<Confirmation<NoInfer<Returned>>>;
  /** Takes the effect back, when its run fails, is rejected or is rolled back. If that fails, a person is asked. */
  undo?: Undo<NoInfer<Input>, NoInfer<Output>>["run"] | Undo<NoInfer<Input>, NoInfer<Output>>;
  /** Once it is done, no failure undoes it or any effect before it. A rollback still does. */
  pivot?: boolean;
  /**
   * While it is pending, a signal given as `unless` may end the call. The effect goes on outside, and the next call with
   * the same `key` picks it up. Default: a call that has begun is seen through.
   */
  detachable?: boolean;
  /** Between looks at work that is pending. Default: as long as it has taken so far, from 200 ms to 5 minutes. */
  poll?: Duration;
  /** Pending work finishes by a signal, `{ output }` or `{ error }`. If none comes in time, it counts as a lost reply. */
  callback?: { timeout: Duration };
  /** An agent switches to this, with the same arguments, once this tool's output has been malformed twice, and a switch can send any call to it. This tool's permissions bind it too. */
  fallback?: Tool<NoInfer<Given>>;
  /** What a result claims, by name. An agent whose tools disagree about a fact diagnoses that, and does not retry. */
  facts?: (output: NoInfer<Output>, input: NoInfer<Given>) => Readonly<Record<string, unknown>>;
  /** The data that a call touches, by kind, for `permissions` to limit: `{ region: "north" }`. */
  scope?: (input: Input) => Touched;
  /** It may have its effect in the `production` environment. Default: false. */
  production?: boolean;
  /** Stands in for the effect in a dry run. Without it, a dry run stops here. */
  preview?: (input: Input) => NoInfer<Returned>;
  /** Dollars per call, charged to the budgets around it. */
  cost?: number;
  category?: string;
  version?: string;
  metadata?: Readonly<Record<string, unknown>>;
}

export interface Tool<Input = unknown, Output = unknown>
  extends Task<Input, Output>,
    Pick<
      ToolOptions<Input, Input, Output, Output>,
      "effect" | "production" | "cost" | "category" | "version" | "metadata"
    > {
  readonly kind: "tool";
  /** @internal Which of `approval` and `scope` it has. */
  readonly guards: readonly string[];
  readonly fallback?: AnyTask;
  readonly facts?: (output: never, input: never) => Readonly<Record<string, unknown>>;
}

/** A tool's options, checked and in inside units. */
export type Contract = Omit<ToolOptions<unknown, unknown, unknown, unknown>, "retry" | "timeout" | "cost"> & {
  retry: RetryPolicy;
  timeoutMs: number;
  pollMs: number | undefined;
  callbackMs: number | undefined;
  costMicroUsd: number;
};

/** Under this, a tool has its contract. */
export const CONTRACT: unique symbol = Symbol.for("loopwright.contract");

export const contractOf = (tool: AnyTask): Contract | undefined => (tool as { [CONTRACT]?: Contract })[CONTRACT];

export interface ToolFailureOptions {
  /** Default: `"TOOL_FAILED"`. An agent is told that `INVALID_INPUT` and `NOT_FOUND` are its own mistake. */
  code?: string;
  /** Another attempt may succeed. Default: only with `retryAfter`. */
  retry?: boolean;
  /** A duration, or the value of a `Retry-After` header. */
  retryAfter?: Duration | string | null;
  /** It may have happened after all: use it to pass on the `retryAfter` of a 503. */
  uncertain?: boolean;
  cause?: unknown;
}

/** Thrown by a tool to say that nothing happened outside, such as for a declined card or a 429. */
export class ToolFailure extends Error {
  override readonly name = "ToolFailure";
  readonly code: string;
  readonly retry: boolean;
  readonly retryAfterMs: number | undefined;
  readonly uncertain: boolean;

  constructor(message: string, options: ToolFailureOptions = {}) {
    super(message, "cause" in options ? { cause: options.cause } : undefined);
    const { code = "TOOL_FAILED", retryAfter, uncertain = false } = options;
    const isDuration = typeof retryAfter === "string" && /^[\d.]+(ms|s|m|h|d)$/.test(retryAfter);
    this.code = code;
    this.retryAfterMs = isDuration ? toMs(retryAfter, "retryAfter") : retryAfterMs(retryAfter, Date.now());
    this.retry = options.retry ?? this.retryAfterMs !== undefined;
    this.uncertain = uncertain;
  }
}

/** By name, because a user's file may have loaded another copy of this module. */
export function asToolFailure(thrown: unknown): ToolFailure | undefined {
  return thrown instanceof Error && thrown.name === "ToolFailure" ? (thrown as ToolFailure) : undefined;
}
