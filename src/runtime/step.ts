import { isStoreFault } from "../journal/errors.js";
import type { Asked, CarriedSignal, EventBody, EventOf } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import { isWithin } from "../journal/paths.js";
import type { Dated, Effected, StepRecord } from "../journal/state.js";
import type { Write } from "../journal/store.js";
import { deliver } from "./environment.js";
import { type Frame, framesAround, type Result } from "./frame.js";
import { failure, rejection } from "./outcome.js";
import { type Wait, wouldAsk } from "./parking.js";
import type { Asking, Receiver } from "./playback.js";
import type { Branch, Slice } from "./slice.js";

/** The steps by which a tool's effect is looked up and undone. */
export interface Undoer {
  pivot: boolean;
  undo?(effect: Effected & { output: Dated }): StepSpec;
  /** Gives `{ happened, output, version }`. */
  look?(effect: Effected): StepSpec;
}

export interface StepSpec extends Asking {
  hash?: string;
  /** Resuming compares its `hash`. */
  isEffect?: boolean;
  unless?: string;
  /** The tool that this call is a fallback for. */
  standsFor?: string;
  /** The step is itself a checker. */
  checking?: boolean;
  undoer?: Undoer;
  /** Carries the step out, or carries on from what its record shows. It never runs for a step that has ended. */
  perform(step: Step): Promise<Result>;
}

export type Answer = EventOf<"request.answered">;

/** Thrown inside `perform`, never through task code: a task around the step must end. */
export class Unwind {
  readonly frame: Frame | Step;
  readonly result: Result;

  constructor(frame: Frame | Step, result: Result) {
    this.frame = frame;
    this.result = result;
  }
}

/** A promise that never settles. A new one each time, so that what awaits it can be collected. */
export const never = (): Promise<never> => new Promise(() => {});

export function bySignal({ seq, name, value }: CarriedSignal): Pick<Result, "signal" | "payload"> {
  return { signal: { seq, name }, payload: value };
}

function beatenBy(signal: CarriedSignal): Result {
  return {
    status: "cancelled",
    reason: "signal",
    detail: `The signal "${signal.name}" came first.`,
    ...bySignal(signal),
  };
}

/** One journaled unit of work while it is being carried out. */
export class Step implements Branch {
  readonly frame: Frame;
  readonly slice: Slice;
  readonly path: string;
  readonly #spec: StepSpec;
  readonly #receiver: Receiver;
  #controller: AbortController | undefined;
  /** Called if the step's result is no longer wanted. It costs less than listening to `signal`. */
  onAbort: (() => void) | undefined;
  #unpin: (() => void) | undefined;
  #callOff: (() => void) | undefined;
  #reserving = false;
  #cleanUp: (() => void) | undefined;
  /** A task around it was aborted while its effect was open. */
  aborted = false;
  #taken: number | undefined;
  #inFlight = false;
  #gone = false;
  #atWork = false;

  constructor(frame: Frame, path: string, spec: StepSpec, receiver: Receiver) {
    this.frame = frame;
    this.slice = frame.slice;
    this.path = path;
    this.#spec = spec;
    this.#receiver = receiver;
  }

  get record(): StepRecord | undefined {
    return this.slice.state.steps.get(this.path);
  }

  get standsFor(): string | undefined {
    return this.#spec.standsFor;
  }

  get checking(): boolean {
    return this.frame.checking || this.#spec.checking === true;
  }

  get now(): number {
    return this.slice.env.clock.now();
  }

  /** Aborted when the step's result is no longer wanted. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.#gone || this.aborted) this.#controller.abort();
    return this.#controller.signal;
  }

  get stopped(): boolean {
    return this.#gone || this.slice.stopping !== undefined;
  }

  /** While an effect's fate is open, no signal interrupts the step and no task around it ends. */
  set unsettled(value: boolean) {
    if (value) this.#unpin ??= this.frame.pin();
    else {
      this.#unpin?.();
      this.#unpin = undefined;
    }
  }

  get unsettled(): boolean {
    return this.#unpin !== undefined;
  }

  /** While it is set, a branch that finds a budget short waits for this step's reservation to be settled. */
  set reserving(value: boolean) {
    if (value === this.#reserving) return;
    this.#reserving = value;
    for (const frame of framesAround(this.frame)) frame.reserving += value ? 1 : -1;
    if (!value) this.slice.parking.stir("budget");
  }

  async execute(): Promise<void> {
    this.slice.branches.add(this);
    if (this.frame.permits.length > 0) await this.#takePermits();
    const began = this.record?.startedAt ?? this.now;
    try {
      while (!(await this.#end(await this.#attempt(), began)));
    } finally {
      this.#leave();
    }
  }

  #count(atWork: boolean): void {
    if (atWork === this.#atWork) return;
    this.#atWork = atWork;
    for (const permit of this.frame.permits) permit.working += atWork ? 1 : -1;
  }

  async #takePermits(): Promise<void> {
    this.#count(true);
    for (const permit of this.frame.permits) {
      this.slice.permits.add(permit);
      await permit.take();
      if (this.#gone) await never();
    }
    this.slice.poke();
  }

  async #attempt(): Promise<Result> {
    try {
      return await this.#spec.perform(this);
    } catch (thrown) {
      if (thrown instanceof Unwind && thrown.frame === this) return thrown.result;
      if (thrown instanceof Unwind) (thrown.frame as Frame).end(thrown.result);
      else if (isStoreFault(thrown)) this.slice.fail(thrown);
      else return failure(thrown, this.path);
      return this.halt();
    }
  }

  async #end({ payload, set, ...how }: Result, began: number): Promise<boolean> {
    if (this.#gone) return true;
    const { slice } = this;
    const { kind, source, hash, input, output } = this.#spec;
    const unhandled = (how.status === "failed" && this.frame.closed) || undefined;
    const editedVersion = how.edited === undefined ? undefined : input?.version;
    const event = slice.event(
      {
        type: "step.ended",
        kind,
        source,
        // The event of its start has that, unless there is none or the step has changed since, as a prompt may.
        hash: hash === this.record?.hash ? undefined : hash,
        ms: this.now - began,
        version: output?.version,
        editedVersion,
        unhandled,
        ...how,
      },
      this.path,
      payload,
    );
    slice.inbox.withdrawWithin(this.path, "its step ended");
    const ticket = slice.playback.ticket(this.#receiver);
    if (set) {
      this.#inFlight = true;
      ticket.event = (await slice.commit({ event, set }, false)) ? event : "refused";
      this.#inFlight = false;
    } else {
      slice.write({ event });
      ticket.event = event;
    }
    return ticket.event === event;
  }

  #leave(): void {
    this.#gone = true;
    this.reserving = false;
    this.#count(false);
    this.onLeave(undefined);
    this.#callOff?.();
    this.slice.branches.delete(this);
    this.slice.parking.forget(this);
    if (this.#taken !== undefined && this.slice.taken.delete(this.#taken)) this.slice.parking.stir();
    // A pin outlasts a slice that is closing: the task around an open effect must not be recorded as ended.
    if (!this.slice.stopping || this.record?.ended) this.unsettled = false;
    this.slice.poke();
  }

  stop(why: "cancel" | "close" | "orphan"): void {
    if (why === "orphan" && this.unsettled) return;
    if (why === "cancel" || !this.#inFlight) this.#abort();
    if (!this.#inFlight) this.#leave();
  }

  #abort(): void {
    this.#controller?.abort();
    this.onAbort?.();
  }

  notice(): void {
    const [owner, name = ""] =
      this.#races().find(([racer, signal]) => racer !== this && this.slice.signal(signal)) ?? [];
    const frame = owner as Frame | undefined;
    if (!frame || (this.unsettled && !frame.aborts)) return;
    const result = beatenBy(this.slice.signal(name) as CarriedSignal);
    for (const step of frame.aborts ? ([...this.slice.branches] as Step[]) : []) {
      if (!isWithin(step.path, frame.path)) continue;
      step.aborted = true;
      step.#abort();
    }
    frame.end(result);
  }

  /** Sets what to let go of when the step is left, first letting go of what was set before. */
  onLeave(cleanUp: (() => void) | undefined): void {
    const earlier = this.#cleanUp;
    this.#cleanUp = cleanUp;
    earlier?.();
  }

  /** Leaves the step as it is recorded, for a later slice or for good. */
  halt(): Promise<never> {
    this.#leave();
    return never();
  }

  /** Work that a slice which is stopping waits for, so that its result is recorded. */
  async inFlight<T>(work: () => Promise<T>): Promise<T> {
    const before = this.#inFlight;
    this.#inFlight = true;
    try {
      return await work();
    } finally {
      this.#inFlight = before;
    }
  }

  /** A timer that goes when the step does, so that work nobody waits for keeps no process alive. */
  timer(delayMs: number, callback: () => void): () => void {
    this.#callOff?.();
    this.#callOff = this.slice.env.clock.timer(delayMs, callback);
    return this.#callOff;
  }

  /** Records that the step began, once. */
  begin(payload?: Json, until?: number): StepRecord {
    const { kind, source, hash, input, undoer } = this.#spec;
    const marks = undoer && { undoable: undoer.undo && (true as const), pivot: undoer.pivot || undefined };
    if (!this.record)
      this.write(
        { type: "step.started", kind, source, hash, until, node: this.frame.node, version: input?.version, ...marks },
        payload,
      );
    return this.record as StepRecord;
  }

  write(body: EventBody, payload?: Json): void {
    if (!this.#gone) this.slice.write({ event: this.slice.event(body, this.path, payload) });
  }

  /** Files a result that came after its attempt was given up, when the slice may be long over. */
  async fileLate(key: string, payload: Json | undefined): Promise<void> {
    const { env, run } = this.slice;
    await env.vault.save();
    await deliver(env, run.id, { type: "attempt.late", key, path: this.path, at: this.now, payload });
  }

  /** Like `write`, and resolves once the event is on disk. */
  writeDurably(body: EventBody): Promise<void> {
    if (this.#gone) return never();
    return new Promise((stored) => this.slice.write({ event: this.slice.event(body, this.path) }, true, stored));
  }

  commit(body: EventBody, conditions: Omit<Write, "event">, sync: boolean): Promise<boolean> {
    return this.#gone ? never() : this.slice.commit({ event: this.slice.event(body, this.path), ...conditions }, sync);
  }

  /** Call it before doing anything new. It does not come back if the step was stopped or a signal has beaten it. */
  checkpoint(): Promise<never> | undefined {
    if (this.stopped) return this.halt();
    if (this.unsettled) return undefined;
    if (this.frame.closed) return this.halt();
    if (this.slice.state.signals.length === 0) return undefined;
    for (const [owner, name] of this.#races()) {
      const signal = this.slice.signal(name);
      if (!signal) continue;
      if (owner === this) this.take(signal);
      throw new Unwind(owner, beatenBy(signal));
    }
    return undefined;
  }

  /** Keeps a signal from parallel branches until this step has ended with it. */
  take(signal: CarriedSignal): void {
    this.#taken = signal.seq;
    this.slice.taken.add(signal.seq);
  }

  #races(): [Frame | Step, string][] {
    const owners: [Frame | Step, string | undefined][] = framesAround(this.frame).map((frame) => [frame, frame.unless]);
    owners.push([this, this.#spec.unless]);
    return owners.filter((race): race is [Frame | Step, string] => race[1] !== undefined);
  }

  /** Waits until something may have changed, so call it in a loop. If the slice ends first, it never resolves. */
  async park(wait: Wait): Promise<void> {
    this.#count(false);
    await (this.stopped ? this.halt() : this.slice.parking.park(this, wait));
    if (this.frame.permits.length > 0) await (this.#gone ? never() : this.#takePermits());
  }

  /** Opens a request, unless it is open already, and says how the run shows the wait for it. */
  want(path: string, key: string, asked: Asked, data: Json | undefined): Wait & { id: string } {
    const unless = this.unsettled ? [] : this.#races().map(([, name]) => name);
    const { vault } = this.slice.env;
    const summary = vault.scrub(asked.summary);
    const translations = asked.translations && vault.scrub(asked.translations);
    if (this.slice.state.fork?.dry) return { id: "", ...wouldAsk(summary) };
    const id = this.slice.inbox.want(
      path,
      key,
      { ...asked, summary, translations, ...(unless.length > 0 ? { unless } : {}) },
      data,
    );
    return { id, status: asked.kind === "approval" ? "waiting" : "escalated", reason: asked.reason, detail: summary };
  }

  /** The answer to a request, if it has one. A rejection with `stop` ends the run instead. */
  answerTo(path: string, key: string): Answer | undefined {
    const { request } = this.slice.inbox.find(path, key);
    if (!request?.answer?.stop) return request?.answer;
    throw new Unwind(framesAround(this.frame)[0] as Frame, rejection(request.answer, request.opened.reason));
  }
}
