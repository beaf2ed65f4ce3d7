import type { Task } from "../runtime/context.js";
import { type Duration, toMs } from "../runtime/definition.js";
import type { Schema } from "../runtime/schema.js";
import type { Wording } from "../runtime/wording.js";
import { type Retry, type RetryPolicy, retryAfterMs } from "./retry.js";

/**
 * What happens after a crash, a timeout or a lost reply. `read` runs again. `idempotent` runs again with the same key;
 * where it has `confirm`, only once that says the effect is absent. `unrepeatable` takes the result if `confirm` finds
 * one, and otherwise escalates as `in_doubt`.
 */
export type Effect = "read" | "idempotent" | "unrepeatable";

export const MARK: unique symbol = Symbol.for("loopwright.result");
export type Marked<Output> = { [MARK]: "pending" } | { [MARK]: "partial"; output: Output };

export interface Lookup {
  /** 64 letters and digits, the same for every attempt at one effect. Pass it on as the idempotency key. */
  key: string;
  /** Aborted at the timeout, and when the run is cancelled. */
  signal: AbortSignal;
}

export interface ToolCall extends Lookup {
  /** From 1. */
  attempt: number;
  /** The id of the run that makes the call. */
  run: string;
  /** Adds a number to the observation. */
  metric(name: string, value: number): void;
  /** Return this when the outside system accepted the effect and has not finished it. `confirm` is then polled. */
  pending(): Marked<never>;
  /** Return this for a result that is usable but incomplete. */
  partial<Output>(output: Output): Marked<Output>;
}

/** What the outside system knows of an effect. `failed` means that it was tried and refused for good. */
export type Confirmation<Output> =
  | { status: "happened"; output: Output }
  | { status: "absent" | "pending" | "unknown" }
  | { status: "failed"; message: string };

type Awaitable<T> = T | Promise<T>;

export interface ToolOptions<Given, Input, Returned, Output> {
  name: string;
  /** What a model is told about it. */
  description?: string;
  input?: Schema<Given, Input>;
  output?: Schema<Returned, Output>;
  /** Required, because it decides recovery. */
  effect: Effect;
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
  /**
   * While it is pending, a signal given as `unless` may end the call. The effect goes on outside, and the next call with
   * the same `key` picks it up. Default: a call that has begun is seen through.
   */
  detachable?: boolean;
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
    Pick<ToolOptions<Input, Input, Output, Output>, "effect" | "cost" | "category" | "version" | "metadata"> {
  readonly kind: "tool";
}

/** A tool's options, checked and in inside units. */
export type Contract = Omit<ToolOptions<unknown, unknown, unknown, unknown>, "retry" | "timeout" | "cost"> & {
  retry: RetryPolicy;
  timeoutMs: number;
  costMicroUsd: number;
};

export interface ToolFailureOptions {
  /** Default: `"TOOL_FAILED"`. */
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
