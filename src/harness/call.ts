import { codeOf, errorInfo, LoopwrightError, messageOf } from "../journal/errors.js";
import type { AttemptChecked, AttemptEnded } from "../journal/events.js";
import { NO_USAGE } from "../journal/fold.js";
import type { Json } from "../journal/json.js";
import type { StepRecord } from "../journal/state.js";
import { afford, proceed } from "../runtime/budget.js";
import { chargeToday } from "../runtime/daily-spend.js";
import { misuse } from "../runtime/definition.js";
import type { StandIn } from "../runtime/environment.js";
import type { Result } from "../runtime/frame.js";
import { rejection } from "../runtime/outcome.js";
import { awaitSafety, isHeldBack } from "../runtime/safe-mode.js";
import { parse } from "../runtime/schema.js";
import type { Step } from "../runtime/step.js";
import { filesOf } from "../runtime/storage.js";
import { pauseOn, standBack } from "../runtime/switching.js";
import { pause, sleepUntil } from "../runtime/waiting.js";
import { callbackName, takeCallback } from "./callback.js";
import { askWhetherItHappened } from "./doubt.js";
import { EffectKey, pollDelayMs } from "./effect-key.js";
import { type History, historyOf, type Move, nextMove } from "./recovery.js";
import { backoffMs } from "./retry.js";
import { withTimeout } from "./timeout.js";
import {
  actsOutside,
  asToolFailure,
  type Confirmation,
  type Contract,
  MARK,
  type Marked,
  type ToolCall,
} from "./tool-contract.js";
import type { Lease } from "./workspace/lease.js";

/** An effect that stays pending for longer than this goes to a person. */
const MAX_PENDING_MS = 14 * 86_400_000;

export function reuse(output: Json | undefined): Result {
  return { status: "done", payload: output, reused: true, metrics: { attempts: 0 } };
}

/** What switches make of a call. */
interface Routing {
  /** For a fallback in a tool's place: the claim on that tool's effect, and the fallback's name. */
  key?: EffectKey;
  source?: string;
  /** Waits or throws while the tool is off. Gives whether time may have passed. */
  gate?(): Promise<boolean> | undefined;
}

/** Takes an approved call to its end, one recorded move at a time, from wherever its history left it. */
export class Call {
  readonly #step: Step;
  readonly #contract: Contract;
  readonly #args: Json | undefined;
  readonly #input: unknown;
  readonly #key: EffectKey;
  readonly #isEffect: boolean;
  readonly #metrics: Record<string, number> = {};
  readonly #place: number;
  readonly #routing: Routing;
  #charged = false;
  #excused = false;

  constructor(
    step: Step,
    contract: Contract,
    args: Json | undefined,
    input: unknown,
    place: number,
    routing: Routing = {},
  ) {
    this.#routing = routing;
    this.#place = place;
    this.#step = step;
    this.#contract = contract;
    this.#args = args;
    this.#input = input;
    this.#key = routing.key ?? new EffectKey(step, contract, input, args);
    this.#isEffect = actsOutside(contract.effect);
  }

  get #history(): History {
    return historyOf(this.#step.record as StepRecord);
  }

  async complete(): Promise<Result> {
    const { effect, confirm, callbackMs, retry } = this.#contract;
    const terms = {
      effect,
      canConfirm: confirm !== undefined,
      awaitsCallback: callbackMs !== undefined,
      attempts: retry.attempts,
    };
    for (;;) {
      const earlier = await this.#key.look();
      if (earlier) return reuse(earlier.output);
      const history = this.#history;
      const move = nextMove(
        history,
        this.#key.foreign ? { ...terms, effect: "unrepeatable", canConfirm: false } : terms,
      );
      this.#step.unsettled = this.#isEffect && (history.open || move.do !== "run") && history.last !== undefined;
      const result = await this.#make(move, history);
      if (result) return { ...result, metrics: { attempts: this.#history.started, ...this.#metrics } };
    }
  }

  /** Gives nothing when the history has moved on and the next move must be chosen. */
  async #make(move: Move, history: History): Promise<Result | undefined> {
    const step = this.#step;
    if (move.do === "take") return this.#done(move.output);
    if (move.do === "fail") {
      const { error, definite } = move;
      const observed =
        error.code === "TIMEOUT" ? "timeout" : this.#isEffect && history.acknowledged ? "partial" : "failure";
      const set = this.#key.become(definite ? "renewed" : "unsure");
      const how = { reason: error.code.toLowerCase(), detail: error.message, error: { ...error, step: step.path } };
      return { status: "failed", ...how, observed, set };
    }
    if (step.aborted && history.open) {
      const detail = `${this.#contract.name} was cancelled after it had begun, and may have happened.`;
      return { status: "cancelled", reason: "cancelled", detail, set: this.#key.become("unsure") };
    }
    if (move.do === "await") return this.#awaitCallback(history);
    if (move.do === "doubt") return this.#doubt(move.why, history);
    if (this.#excused) {
      this.#excused = false;
      return standBack(step).then(() => undefined);
    }
    if ((move.notBefore ?? 0) > step.now) {
      await sleepUntil(
        step,
        move.notBefore as number,
        "timer",
        `Retrying ${this.#contract.name}. ${history.error?.message}`,
      );
      return undefined;
    }
    if (move.do === "confirm") return this.#confirm(history);
    // An effect whose intent is on record is seen through.
    const gate = this.#isEffect && history.started > 0 ? undefined : this.#routing.gate?.();
    if (gate && (await gate)) return undefined;
    if (this.#isEffect && isHeldBack(step)) return awaitSafety(step).then(() => undefined);
    const standIn = step.slice.env.rehearsal?.standIn(this.#contract.name);
    if (standIn) return this.#take(standIn);
    return this.#isEffect && step.slice.dry ? this.#preview() : this.#run(history);
  }

  async #awaitCallback({ key, pendingSince = 0, refusals }: History): Promise<Result | undefined> {
    const step = this.#step;
    const { name, callbackMs = 0, confirm } = this.#contract;
    await step.checkpoint();
    const callback = await takeCallback(step, this.#contract, key ?? this.#key.value(refusals));
    if (callback && "output" in callback)
      return { ...this.#done(callback.output), signal: { seq: callback.signal.seq, name: callback.signal.name } };
    if (callback)
      return this.#note({
        type: "attempt.checked",
        finding: "failed",
        error: { code: "TOOL_FAILED", message: callback.error },
      });
    const until = pendingSince + callbackMs;
    if (step.now >= until) {
      const error = { code: "TIMEOUT", message: `No callback came for ${name} within ${callbackMs} ms.` };
      return this.#note({ type: "attempt.checked", finding: confirm ? "pending" : "unknown", error });
    }
    await pause(step, { status: "waiting", reason: "signal", detail: `${name} is waiting for its callback.`, until });
    return undefined;
  }

  #done(output: Json | undefined, observed?: "partial"): Result {
    return { status: "done", payload: output, observed, set: this.#key.become("done", output) };
  }

  async #encodeOutput(returned: unknown): Promise<Json | undefined> {
    const what = `The output of ${this.#contract.name}`;
    return this.#step.slice.env.vault.encode(
      await parse(this.#contract.output, returned, "INVALID_OUTPUT", what),
      what,
    );
  }

  async #take(standIn: StandIn): Promise<Result> {
    await proceed(this.#step);
    if (!("error" in standIn)) return this.#done(await this.#encodeOutput(standIn.output));
    const error = { code: "TOOL_FAILED", message: standIn.error };
    return (await this.#make({ do: "fail", error, definite: true }, this.#history)) as Result;
  }

  async #preview(): Promise<Result> {
    const { name, preview } = this.#contract;
    await proceed(this.#step);
    if (preview) return this.#done(await this.#encodeOutput(preview(this.#input)));
    return this.#stopDryRun(`Would call ${name} with ${JSON.stringify(this.#args)}`);
  }

  async #stopDryRun(detail: string): Promise<never> {
    this.#step.onLeave(undefined);
    for (;;) {
      await this.#step.park({ status: "waiting", reason: "dry_run", detail });
      await this.#step.checkpoint();
    }
  }

  async #run(history: History): Promise<Result | undefined> {
    const step = this.#step;
    const { effect, workspace } = this.#contract;
    const cost = { ...NO_USAGE, microUsd: history.started === 0 && !this.#charged ? this.#contract.costMicroUsd : 0 };
    if (cost.microUsd > 0) await chargeToday(step, cost);
    const key = this.#key.value(history.refusals);
    const work = await afford(
      step,
      () => cost,
      () => {
        if (cost.microUsd > 0) step.write({ type: "budget.charged", spent: cost });
        this.#charged = true;
        const go = (lease?: Lease): Promise<Result | undefined> =>
          this.#isEffect ? step.inFlight(() => this.#runEffect(key, lease)) : this.#runRead(key, lease);
        return { going: effect === "workspace" || workspace ? this.#withWorkspace(go) : go() };
      },
    );
    return work.going;
  }

  /** The wait for the workspace comes before the intent and the timeout. It is kept until a new checkpoint is recorded. */
  async #withWorkspace(go: (lease: Lease) => Promise<Result | undefined>): Promise<Result | undefined> {
    const step = this.#step;
    const { borrow } = await import("./workspace/site.js");
    const lease = await borrow(step, this.#contract.workspace ?? (step.checking ? "copy" : "write"), this.#place);
    await step.checkpoint();
    let result = await go(lease);
    if (result?.status === "done") result = { ...result, checkpoint: await lease.keep() };
    if (!result?.checkpoint) step.onLeave(undefined);
    return result;
  }

  async #runRead(key: string, lease: Lease | undefined): Promise<Result | undefined> {
    this.#step.write({ type: "attempt.started", source: this.#routing.source });
    await this.#step.slice.flush();
    await this.#step.checkpoint();
    return this.#attempt(key, lease);
  }

  async #runEffect(key: string, lease: Lease | undefined): Promise<Result | undefined> {
    const step = this.#step;
    if (isHeldBack(step)) return undefined;
    const { inherited, cell } = this.#key;
    const set = this.#key.become("held");
    step.unsettled = true;
    // Record first, so a crash leaves evidence that the call may have happened. Quiet, so that a cancellation or a
    // signal which is already in the store stops it.
    if (
      !(await step.commit(
        { type: "attempt.started", key, cell, source: this.#routing.source },
        { quiet: true, set },
        true,
      ))
    )
      return undefined;
    this.#key.became(set);
    // With only the intent on record, the next move is to find out what became of the earlier call.
    return inherited ? undefined : this.#attempt(key, lease);
  }

  async #attempt(key: string, lease: Lease | undefined): Promise<Result | undefined> {
    const { run, confirm, callback, pollMs = pollDelayMs(0), name } = this.#contract;
    let returned: unknown;
    try {
      const late = (value: unknown): Promise<void> => this.#fileLate(key, value);
      const work = (signal: () => AbortSignal): unknown => run(this.#input, this.#callFor(key, signal, lease));
      const watched = lease ? (signal: () => AbortSignal) => lease.during(() => work(signal)) : work;
      returned = await withTimeout(this.#step, this.#contract, watched, late);
    } catch (thrown) {
      if (this.#step.slice.dry && codeOf(thrown) === "DRY_RUN") return this.#stopDryRun(messageOf(thrown));
      const refusal = asToolFailure(thrown);
      const definite = refusal !== undefined && !refusal.uncertain;
      const verdict = definite
        ? ({ result: "failed", final: !refusal.retry } as const)
        : ({ result: "unknown" } as const);
      return this.#note({
        type: "attempt.ended",
        ...verdict,
        error: errorInfo(thrown),
        retryAt: this.#retryAt(thrown),
      });
    }
    const marked = markOf(returned);
    try {
      if (marked?.[MARK] === "partial") return this.#done(await this.#encodeOutput(marked.output), "partial");
      if (!marked) {
        const [step, output] = [this.#step, await this.#encodeOutput(returned)];
        if (this.#isEffect) step.slice.safeguard(step.path, () => step.fileLate(key, output));
        return this.#done(output);
      }
      if (!confirm && !callback)
        throw new LoopwrightError("INVALID_OUTPUT", `${name} is pending, but has no confirm or callback.`);
    } catch (thrown) {
      const error = errorInfo(thrown);
      if (this.#isEffect) error.message = `${name} ran, but its result cannot be used. ${error.message}`;
      return this.#note({ type: "attempt.ended", result: "unusable", error });
    }
    return this.#note({
      type: "attempt.ended",
      result: "pending",
      ticket: marked.ticket,
      retryAt: this.#step.now + pollMs,
    });
  }

  #callFor(key: string, signal: () => AbortSignal, lease: Lease | undefined): ToolCall {
    const { name } = this.#contract;
    const call: Omit<ToolCall, "workspace"> = {
      key,
      files: filesOf(() => this.#step.slice.env),
      get signal() {
        return signal();
      },
      attempt: this.#history.started,
      run: this.#step.slice.run.id,
      metric: (name, value) => {
        if (Number.isFinite(value)) this.#metrics[name] = value;
      },
      callback: callbackName(key),
      pending: (ticket) => ({ [MARK]: "pending", ticket: ticket === undefined ? undefined : String(ticket) }),
      partial: (output) => ({ [MARK]: "partial", output }),
    };
    const get = (): Lease => {
      if (lease) return lease;
      throw misuse(`${name} has no workspace. Give it effect: "workspace", or the option workspace.`);
    };
    return Object.defineProperty(call, "workspace", { get, enumerable: lease !== undefined }) as ToolCall;
  }

  async #fileLate(key: string, returned: unknown): Promise<void> {
    if (this.#isEffect && !markOf(returned)) await this.#step.fileLate(key, await this.#encodeOutput(returned));
  }

  #retryAt(thrown: unknown): number {
    const { failures, unreachable } = this.#history;
    const backoff = backoffMs(this.#contract.retry, Math.max(failures, unreachable), this.#step.slice.env.random());
    return this.#step.now + Math.max(backoff, asToolFailure(thrown)?.retryAfterMs ?? 0);
  }

  /** Records what was learnt. Whenever nothing is open, the key is let go in the same commit, so a signal may interrupt. */
  async #note(body: AttemptEnded | AttemptChecked): Promise<undefined> {
    const step = this.#step;
    const { attempts, forgiven } = step.record as StepRecord;
    if (body.error && body.retryAt !== undefined && !("final" in body && body.final) && pauseOn(step))
      body.excused = this.#excused = true;
    const after = historyOf({ attempts: [...attempts, { ...body, path: step.path, at: step.now }], forgiven });
    const detached = this.#contract.detachable && after.pendingSince !== undefined;
    const set = after.open && !detached ? undefined : this.#key.become(after.everOpen ? "unsure" : "free");
    if (set) await step.inFlight(() => step.commit(body, { set }, false));
    else step.write(body);
    return undefined;
  }

  async #confirm(history: History): Promise<Result | undefined> {
    const step = this.#step;
    const { confirm, name } = this.#contract;
    const { key = this.#key.value(history.refusals), ticket } = history;
    await step.checkpoint();
    let found: Confirmation<unknown> | undefined;
    try {
      found = await withTimeout(this.#step, this.#contract, (signal) =>
        confirm?.(this.#input, { key, ticket, signal: signal() }),
      );
      if (found?.status === "happened") return this.#done(await this.#encodeOutput(found.output));
    } catch (thrown) {
      const finding = found ? "unknown" : "unreachable";
      return this.#note({ type: "attempt.checked", finding, error: errorInfo(thrown), retryAt: this.#retryAt(thrown) });
    }
    if (found?.status === "failed") {
      return this.#note({
        type: "attempt.checked",
        finding: "failed",
        error: { code: found.code ?? "TOOL_FAILED", message: String(found.message) },
      });
    }
    if (found?.status !== "pending") {
      return this.#note({ type: "attempt.checked", finding: found?.status === "absent" ? "absent" : "unknown" });
    }
    const waitedMs = step.now - (history.pendingSince ?? step.now);
    if (waitedMs >= MAX_PENDING_MS) {
      const error = { code: "STILL_PENDING", message: "It has been pending for 14 days." };
      return this.#note({ type: "attempt.checked", finding: "unknown", error });
    }
    if (history.pendingSince === undefined || history.unreachable > 0)
      await this.#note({ type: "attempt.checked", finding: "pending" });
    if (this.#contract.detachable) step.unsettled = false;
    // The wait is not recorded, so a run that resumes for any reason looks again at once.
    await sleepUntil(
      step,
      step.now + (this.#contract.pollMs ?? pollDelayMs(waitedMs)),
      "pending",
      `${name} was accepted and has not finished.`,
    );
    return undefined;
  }

  async #doubt(why: string, history: History): Promise<Result | undefined> {
    const step = this.#step;
    const lingers = step.slice.env.fleet === true && (history.crashes > 0 || history.last?.type === "attempt.started");
    const facts = { args: this.#args, key: history.key as string, why, lingers };
    const ruling = await askWhetherItHappened(step, this.#contract, facts);
    if (!ruling) return undefined;
    if (ruling.is === "happened") return this.#done(ruling.output);
    if (ruling.is === "rejected") return { ...rejection(ruling.answer, "in_doubt"), set: this.#key.become("unsure") };
    return this.#note({ type: "attempt.checked", finding: ruling.is, by: ruling.answer.by });
  }
}

function markOf(returned: unknown): Marked<unknown> | undefined {
  return typeof returned === "object" && returned !== null && MARK in returned
    ? (returned as Marked<unknown>)
    : undefined;
}
