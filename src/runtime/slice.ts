import { codeOf, type ErrorInfo, LoopwrightError } from "../journal/errors.js";
import type { CarriedSignal, EventBody, JournalEvent, NewEvent } from "../journal/events.js";
import { apply, fold } from "../journal/fold.js";
import type { Json } from "../journal/json.js";
import type { RunState } from "../journal/state.js";
import type { Claim, Write } from "../journal/store.js";
import type { RunSummary } from "../journal/summary.js";
import type { Environment } from "./environment.js";
import { Inbox } from "./inbox.js";
import { type Finale, lastEvents } from "./last-events.js";
import { Parking } from "./parking.js";
import { Playback, type Revisit } from "./playback.js";
import type { Permit } from "./quota.js";
import { removeRunFolder } from "./run-folder.js";
import type { Schema } from "./schema.js";
import type { Treatment } from "./suspects.js";
import { Writer } from "./writer.js";

/** A step that is being carried out. */
export interface Branch {
  readonly path: string;
  /** Tells it to stop. An effect in flight may finish first. */
  stop(why: "cancel" | "close" | "orphan"): void;
  /** Tells it that a signal has come, which may end a task around it while it is at work. */
  notice(): void;
}

/** A short timer is sat out in memory once a history is long enough for replaying it to cost more. */
const LINGER = { steps: 50, ms: 2000 };

/** Resolves once task code can do no more by itself: every promise job that it set off has run. */
const paused = (): Promise<void> => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/** One stretch of a run's execution: from a claim, through replay, until it ends or every branch is waiting. */
export class Slice {
  readonly env: Environment;
  readonly run: RunSummary;
  readonly state: RunState;
  readonly playback: Playback;
  readonly inbox: Inbox;
  readonly parking = new Parking<Branch>();
  readonly branches = new Set<Branch>();
  /** Signals that a step is about to use, which no parallel branch may take as well. */
  readonly taken = new Set<number>();
  /** The places in quotas that its steps hold or wait for. */
  readonly permits = new Set<Permit>();
  /** Broken invariants that no person has ruled on. While there is one, the run is in safe mode. */
  breaches = 0;
  /** A person has rejected one of them, which ends the run. */
  overruled = false;
  /** The tools that its code has asked for, by name. */
  readonly tools = new Map<string, { input?: Schema; output?: Schema }>();
  /** Set once nothing new may begin. */
  stopping: "cancel" | "close" | undefined;
  finale: Finale | undefined;
  /** Where the harness keeps the run's workspace, once a tool has asked for it. */
  workspace: object | undefined;
  readonly #writer: Writer;
  /** New work, kept back until the code is known to match its history. */
  #held: (() => void)[] | undefined = [];
  #holds = 0;
  #holdsEnded = 0;
  /** True from when task code is given something until it pauses. A use of `ctx` at any other time is from a step. */
  listening = true;
  #fatal: { error: unknown } | undefined;
  /** How to file each effect's result that is not stored yet, should the run have been taken over. */
  readonly #unstored = new Map<string, () => Promise<void>>();
  #filing: Promise<unknown> | undefined;
  #treatment: Treatment = "execute";
  #poked = false;
  #over = false;
  #resume: (() => void) | undefined;

  constructor(env: Environment, claim: Claim, revisit?: Revisit) {
    this.env = env;
    this.run = claim.run;
    this.state = fold(claim.events);
    this.playback = new Playback(this.state, revisit);
    const seed = `${env.store.id}\n${this.run.id}\n${this.state.lap}`;
    const emit = (event: NewEvent): void => this.write({ event });
    this.inbox = new Inbox(seed, this.state, emit, () => env.clock.now());
    const fence = { run: this.run.id, epoch: this.run.epoch, seen: this.run.seq };
    this.#writer = new Writer(env.store, env.vault, fence, {
      onNews: (events) => this.#takeNews(events),
      onStored: (event, seq) => {
        if (event.type === "step.ended") this.#unstored.delete(event.path);
        env.notify(Object.assign({ run: this.run.id, task: this.run.task, seq }, event));
      },
      onIdle: () => this.poke(),
      onError: (error) => this.fail(error),
    });
  }

  /** Whether its outside effects are only previewed. */
  get dry(): boolean {
    return this.env.dryRun || this.state.fork?.dry === true;
  }

  /** Completes an event, in place. The payload must come from `vault.encode`; its free text is scrubbed of secrets here. */
  event<Body extends EventBody>(body: Body, path: string, payload?: Json): Body & NewEvent {
    const { vault, clock } = this.env;
    const event: EventBody & { detail?: string; why?: string; error?: ErrorInfo } = body;
    if (event.detail) event.detail = vault.scrub(event.detail);
    if (event.why) event.why = vault.scrub(event.why);
    if (event.error) event.error = { ...event.error, message: vault.scrub(event.error.message) };
    const whole = body as Body & NewEvent;
    whole.path = path;
    whole.at = clock.now();
    whole.payload = payload;
    return whole;
  }

  /** Records an event with the next commit. It counts at once: whatever depends on it is committed after it. */
  write(write: Pick<Write, "event">, sync = false, stored?: () => void): void {
    apply(this.state, write.event);
    this.#writer.add(write, sync, stored);
    this.poke();
  }

  /** Records an event if its conditions hold. */
  commit(write: Write, sync: boolean): Promise<boolean> {
    this.poke();
    return new Promise((resolve) =>
      this.#writer.add(write, sync, (accepted) => {
        if (accepted) apply(this.state, write.event);
        resolve(accepted);
      }),
    );
  }

  flush(): Promise<void> | undefined {
    this.poke();
    return this.#writer.flush();
  }

  whenLive(work: () => void): void {
    if (this.#held) this.#held.push(work);
    else work();
  }

  /** Keeps the slice from taking the code for paused while the runtime itself awaits something, such as a schema. */
  async hold<T>(work: Promise<T>): Promise<T> {
    this.#holds++;
    try {
      return await work;
    } finally {
      this.#holds--;
      this.#holdsEnded++;
      this.listening = true;
      this.poke();
    }
  }

  /** Calls a step's own work, which may not use `ctx`. */
  asWork<T>(work: () => T): T {
    const before = this.listening;
    this.listening = false;
    try {
      return work();
    } finally {
      this.listening = before;
    }
  }

  /** The oldest signal of this name that no step has used. */
  signal(name: string): CarriedSignal | undefined {
    return this.state.signals.find((signal) => signal.name === name && !this.taken.has(signal.seq));
  }

  poke(): void {
    this.#poked = true;
    // Resolving a promise twice is slow: Node is told of it.
    const resume = this.#resume;
    this.#resume = undefined;
    resume?.();
  }

  lookForNews(): void {
    this.#writer.lookForNews();
    this.poke();
  }

  /** Lets effects in flight finish, and begins nothing more. */
  stop(why: "cancel" | "close"): void {
    if (this.stopping !== "cancel") this.stopping = why;
    for (const branch of [...this.branches]) branch.stop(why);
    this.poke();
  }

  /** Gives up the slice as a crash would: the store failed it, or another worker has the run. */
  fail(error: unknown): void {
    this.#fatal ??= { error };
    this.#fileUnstored();
    this.stop("close");
  }

  /** Sees to it that an effect's result reaches the journal, even if this slice may no longer write to it. */
  safeguard(path: string, fileLate: () => Promise<void>): void {
    this.#unstored.set(path, fileLate);
    this.#fileUnstored();
  }

  #fileUnstored(): void {
    if (codeOf(this.#fatal?.error) !== "FENCED") return;
    this.#filing = Promise.allSettled([this.#filing, ...[...this.#unstored.values()].map((file) => file())]);
    this.#unstored.clear();
  }

  #takeNews(events: readonly JournalEvent[]): void {
    for (const event of events) {
      if (event.type === "run.resumed") this.fail(new LoopwrightError("FENCED", `Run ${this.run.id} was taken over.`));
      else apply(this.state, event);
    }
    if (this.state.cancelling) this.stop("cancel");
    else for (const branch of [...this.branches]) branch.notice();
    this.parking.stir();
  }

  /** Replays the history and goes no further, storing nothing. Gives how the code departs from it, if it does. */
  async rehearse(begin: () => void): Promise<string | undefined> {
    begin();
    for (;;) {
      await paused();
      if (this.#holds > 0) await new Promise(setImmediate);
      else if (!this.playback.next()) return this.playback.departure();
    }
  }

  /** Runs the code, which `begin` sets going, until the run ends or nothing in it can move. */
  async drive(begin: () => void, treatment: Treatment = "execute"): Promise<void> {
    this.#treatment = treatment;
    if (this.state.cancelling) this.stopping = "cancel";
    else if (treatment === "execute") begin();
    else this.stopping = "close";
    try {
      await this.#keepGoing();
    } finally {
      for (const permit of this.permits) permit.release();
      if (this.#filing) await this.#filing;
    }
    if (this.#over && (this.workspace || this.state.checkpoint)) await removeRunFolder(this.env.store, this.run.id);
  }

  async #keepGoing(): Promise<void> {
    for (;;) {
      const holdsEnded = this.#holdsEnded;
      await paused();
      if (holdsEnded !== this.#holdsEnded) continue;
      this.#poked = false;
      if (this.#fatal) throw this.#fatal.error;
      this.listening = true;
      if (this.#advance()) continue;
      this.listening = false;
      for (const permit of this.permits) if (permit.working === 0 && this.permits.delete(permit)) permit.release();
      const busy = this.#holds > 0 || this.branches.size > this.parking.size;
      if (busy || this.#worthLingering()) await this.#idle(busy);
      else if (await this.#conclude()) return;
    }
  }

  #advance(): boolean {
    if (this.stopping || (this.#held && this.#holds > 0)) return false;
    if (this.playback.next()) return true;
    if (!this.#held) return this.parking.wake(this.env.clock.now());
    if (this.playback.departure() !== undefined) return false;
    const held = this.#held;
    this.#held = undefined;
    for (const work of held) work();
    return true;
  }

  #worthLingering(): boolean {
    const soon = this.parking.soonest - this.env.clock.now() <= LINGER.ms;
    return soon && !this.stopping && !this.finale && this.state.steps.size >= LINGER.steps;
  }

  async #idle(busy: boolean): Promise<void> {
    const { clock } = this.env;
    const { soonest } = this.parking;
    this.#writer.send();
    if (!busy && clock.skipTo) {
      await new Promise(setImmediate);
      return clock.skipTo(soonest);
    }
    if (this.#poked) return;
    const timed = Number.isFinite(soonest) && !this.stopping;
    const callOff = timed ? clock.timer(soonest - clock.now(), () => this.poke()) : undefined;
    await new Promise<void>((resolve) => {
      this.#resume = resolve;
    });
    callOff?.();
  }

  /** Writes the slice's last events. Gives false if news came first, which may let the run go on. */
  async #conclude(): Promise<boolean> {
    const results: boolean[] = [];
    const events = lastEvents(this, this.#treatment, this.#held !== undefined);
    for (const [index, event] of events.entries()) {
      this.#writer.add({ event, quiet: true, chained: index > 0 }, true, (accepted) => results.push(accepted));
    }
    while (results.length < events.length) {
      if (this.#fatal) throw this.#fatal.error;
      this.#poked = false;
      await this.#idle(true);
    }
    this.#over = events.at(-1)?.type === "run.ended";
    return results[0] === true;
  }
}
