import { setTimeout as delay } from "node:timers/promises";
import { codeOf } from "../journal/errors.js";
import type { Session } from "../journal/postgres/database.js";
import { isHeld } from "../journal/postgres/holds.js";
import { JOB_LIFE_SECONDS, type Job } from "../journal/postgres/jobs.js";
import type { Notice } from "../journal/postgres/notices.js";
import type { PostgresStore } from "../journal/postgres/store.js";
import type { CapsInForce } from "./caps.js";
import { Chores } from "./chores.js";
import type { Clock } from "./clock.js";
import type { Engine, EngineHooks, Execution } from "./engine.js";
import type { InForce } from "./switchboard.js";

export interface FleetOptions {
  store: PostgresStore;
  clock: Clock;
  concurrency: number;
  caps?: CapsInForce;
}

interface Slot {
  job: Job;
  since: number;
  execution?: Execution;
  done: Promise<void>;
}

/** Notices bring work and news at once. This is for those that were lost. */
const POLL_MS = 1000;
/** pg-boss takes a job away after 10 seconds without one. */
const HEARTBEAT_MS = 2000;
/** After an outage every heartbeat is overdue, so the living get this long to send theirs before anyone is taken for dead. */
const GRACE_MS = 3000;
const SWEEP_MS = 60_000;
const REST_AFTER_ERROR_MS = 1000;
/** A timer that is due sooner than this is fired on time, and any other by the next poll. */
const NEAR_MS = 30_000;
const TIMER_GRAIN_MS = 20;

/** Dispatch for many machines: pg-boss says which worker has which run, and takes it from one whose heartbeat has stopped. */
export class FleetEngine implements Engine {
  readonly pollMs = POLL_MS;
  readonly #options: FleetOptions;
  readonly #parts: PostgresStore["parts"];
  readonly #hooks: EngineHooks;
  readonly #chores: Chores;
  readonly #tasks = new Set<string>();
  /** The tasks that may have jobs waiting, in the order of their turns. */
  readonly #stirred = new Set<string>();
  /** The tasks that were held when they were last looked at. */
  readonly #held = new Set<string>();
  /** The tasks whose waiting runs have not had their other look. */
  readonly #unseen = new Set<string>();
  readonly #slots = new Set<Slot>();
  readonly #alarms = new Map<number, NodeJS.Timeout>();
  #reachableSince: number | undefined = performance.now();
  #pass: Promise<void> = Promise.resolve();
  #passQueued = false;
  #closed = false;

  constructor(options: FleetOptions, hooks: EngineHooks) {
    this.#options = options;
    this.#parts = options.store.parts;
    this.#hooks = hooks;
    this.#chores = new Chores((error) => this.#failed(error));
    this.#parts.notices.on((notices, own) => this.#hear(notices, own));
    // A process that dies just after a commit has told nobody of it.
    this.#chores.every(SWEEP_MS, async () => this.#hooks.onMove());
  }

  get active(): number {
    return this.#slots.size;
  }

  work(task: string): void {
    if (this.#closed || this.#tasks.has(task)) return;
    if (this.#tasks.size === 0) {
      this.#chores.every(POLL_MS, () => this.#poll());
      this.#chores.every(HEARTBEAT_MS, () => this.#beat());
      this.#chores.every(POLL_MS, () => this.#supervise());
      this.#chores.every(SWEEP_MS, () => this.#sweep());
    }
    this.#tasks.add(task);
    this.#unseen.add(task);
    this.#stir([task]);
  }

  hold(task: string): Promise<() => void> {
    return this.#options.store.hold(task);
  }

  owns(): boolean {
    return false;
  }

  /** The store's own notices say what has changed, so there is nothing more to look for. */
  wake(): Promise<void> {
    return this.#pass;
  }

  /** An outage ends by itself, and whoever waits for a run meets it in their own reads if it lasts. */
  #failed(error: unknown, run?: string): void {
    if (codeOf(error) !== "STORE_UNAVAILABLE") this.#hooks.onError(error, run);
    else if (this.#reachableSince !== undefined) {
      this.#reachableSince = undefined;
      this.#hooks.onOutage(error);
    }
  }

  #hear(notices: readonly Notice[] | undefined, own: boolean): void {
    if (!notices) this.#hooks.onMove();
    for (const { run, task, dueInMs, news } of notices ?? []) {
      if (news) for (const { job, execution } of this.#slots) if (job.run === run) execution?.lookForNews();
      if (dueInMs === 0) this.#stir([task]);
      else if (dueInMs !== undefined && own) this.#setAlarm(dueInMs);
      if (run !== undefined) this.#hooks.onMove({ run, task });
    }
  }

  #setAlarm(inMs: number): void {
    const time = Math.ceil((performance.now() + inMs) / TIMER_GRAIN_MS + 0.1) * TIMER_GRAIN_MS;
    if (inMs > NEAR_MS || this.#closed || this.#alarms.has(time)) return;
    const ring = (): void => {
      this.#alarms.delete(time);
      this.#chores.once(() => this.#fireTimers());
    };
    this.#alarms.set(time, setTimeout(ring, time - performance.now()).unref());
  }

  async #fireTimers(): Promise<void> {
    for (let more = true; more && !this.#closed; ) {
      const fired = await this.#parts.jobs.fireTimers();
      this.#parts.notices.post(fired.tasks.map((task) => ({ task, dueInMs: 0 })));
      more = fired.more;
    }
  }

  async #poll(): Promise<void> {
    this.#stir(this.#tasks);
    await this.#fireTimers();
    if (this.#reachableSince !== undefined || this.#closed) return;
    this.#reachableSince = performance.now();
    this.#hooks.onOutage(undefined);
  }

  async #beat(): Promise<void> {
    const slots = [...this.#slots];
    for (const task of new Set(slots.map(({ job }) => job.task)))
      await this.#parts.jobs.touch(
        task,
        slots.map(({ job }) => job).filter((job) => job.task === task),
      );
    for (const { execution, since } of slots) {
      // This is also how a slice that was taken over learns of it, if it has nothing to write.
      execution?.lookForNews();
      if (performance.now() - since > (JOB_LIFE_SECONDS * 1000) / 2) execution?.stop();
    }
  }

  async #supervise(): Promise<void> {
    if (this.#closed || performance.now() - (this.#reachableSince ?? Number.POSITIVE_INFINITY) < GRACE_MS) return;
    await this.#parts.jobs.supervise();
    this.#stir(this.#tasks);
  }

  async #sweep(tasks: Iterable<string> = this.#tasks): Promise<void> {
    for (const task of tasks)
      while (!this.#closed && (await this.#parts.jobs.sweep(task, this.#options.clock.now())))
        this.#parts.notices.post([{ task, dueInMs: 0 }]);
  }

  #stir(tasks: Iterable<string>): void {
    for (const task of tasks) if (this.#tasks.has(task)) this.#stirred.add(task);
    if (this.#passQueued || this.#stirred.size === 0) return;
    this.#passQueued = true;
    this.#pass = this.#pass
      .then(() => {
        this.#passQueued = false;
        return this.#fill();
      })
      .catch((error) => this.#failed(error));
  }

  async #fill(): Promise<void> {
    const { store, clock, concurrency } = this.#options;
    if (!this.#closed) await this.#hooks.switches.refresh();
    for (const task of [...this.#stirred]) {
      const free = concurrency - this.#slots.size;
      if (this.#closed || free <= 0) return;
      if (this.#unseen.has(task)) {
        await store.wake(task, await this.#hooks.worthAnotherLook(task), clock.now());
        this.#unseen.delete(task);
        this.#chores.once(() => this.#sweep([task]));
      }
      this.#stirred.delete(task);
      if (this.#held.has(task) && (await this.#parts.db.lend((session) => isHeld(session, task)))) continue;
      this.#held.delete(task);
      const on = this.#hooks.switches.inForce("intake", task);
      const jobs = await (on ? this.#fetchProbe(task, on) : this.#fetch(task, free));
      for (const job of jobs) this.#start(job);
      if (jobs.length > 0) this.#stir([task]);
    }
  }

  #capOn(task: string): number | undefined {
    return this.#hooks.switches.concurrency(task, this.#options.caps?.concurrency(task));
  }

  /** The jobs of a paused task stay in their queue, but for those that its switch has passes for. */
  async #fetchProbe(task: string, on: InForce): Promise<Job[]> {
    const jobs = this.#hooks.switches.hasPass(on) ? await this.#fetch(task, 1) : [];
    if (jobs.length > 0) this.#hooks.switches.takePass(on);
    return jobs;
  }

  async #fetch(task: string, free: number): Promise<Job[]> {
    const cap = this.#capOn(task);
    if (cap === undefined) return this.#parts.jobs.fetch(task, free);
    const jobs = await this.#parts.jobs.fetchWithin(cap, task, free);
    // The worker that is fetching may have counted before a place was freed, or have too few slots.
    if (!jobs) setTimeout(() => this.#stir([task]), TIMER_GRAIN_MS).unref();
    return jobs ?? [];
  }

  #start(job: Job): void {
    // A worker that was taken for dead may get its own job back, and then the slice in hand goes on.
    const earlier = [...this.#slots].filter((slot) => slot.job.run === job.run).map(({ done }) => done);
    const slot: Slot = { job, since: performance.now(), done: Promise.resolve() };
    this.#slots.add(slot);
    slot.done = Promise.all(earlier)
      .then(() => this.#execute(slot))
      .then(async (done) => {
        const { db, jobs } = this.#parts;
        // Left alone, the job comes back when its heartbeat is missed.
        const settle = (): Promise<void> => (done ? jobs.finish(job) : jobs.giveBack(job));
        await (this.#closed ? settle() : db.patiently(settle));
      })
      .catch((error) => this.#failed(error, job.run))
      .then(() => {
        this.#slots.delete(slot);
        // A place under a cap is anyone's, since this worker may give its slot to another task.
        const capped = this.#capOn(job.task) !== undefined;
        if (this.#closed || capped) this.#parts.notices.post([{ task: job.task, dueInMs: 0 }]);
        else this.#stir([job.task]);
        this.#hooks.onSliceEnd(job.run);
      });
  }

  /** Gives whether the job is done with, as it also is when its run turns out not to be due. */
  async #execute(slot: Slot): Promise<boolean> {
    const { job } = slot;
    let refused = this.#closed;
    // A worker that was frozen since it fetched the job has lost it, and must not fence out the one that has it now.
    const allowed = async (session: Session): Promise<boolean> => {
      const [touched, held] = await Promise.all([
        this.#parts.jobs.touch(job.task, [job], session),
        isHeld(session, job.task),
      ]);
      if (held) this.#held.add(job.task);
      refused = held || touched === 0;
      return !refused;
    };
    try {
      const claim = refused ? undefined : await this.#options.store.claim(job.run, this.#options.clock.now(), allowed);
      if (!claim) return !refused;
      slot.execution = this.#hooks.execute(claim);
      if (this.#closed) slot.execution.stop();
      await slot.execution.done;
      return true;
    } catch (error) {
      if (codeOf(error) === "FENCED") return false;
      this.#hooks.onError(error, job.run);
      // A job that is given back comes first again. So a run that has lost a blob is left to the sweep, and blocks no other.
      if (codeOf(error) === "STORE_DAMAGED") return true;
      await delay(REST_AFTER_ERROR_MS);
      return false;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const alarm of this.#alarms.values()) clearTimeout(alarm);
    for (const { execution } of this.#slots) execution?.stop();
    await this.#pass;
    // The heartbeat goes on while effects finish.
    await Promise.all([...this.#slots].map(({ done }) => done));
    // In a rolling deploy this may be the old code, which could not follow runs that the workers who stay can.
    for (const task of this.#reachableSince === undefined ? [] : this.#tasks)
      this.#chores.once(() => this.#options.store.wake(task, ["changed_code"], this.#options.clock.now()));
    await this.#chores.close();
  }
}
