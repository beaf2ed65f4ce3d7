import { setTimeout as delay } from "node:timers/promises";
import { codeOf } from "../journal/errors.js";
import type { Store } from "../journal/store.js";
import type { CapsInForce } from "./caps.js";
import type { Clock } from "./clock.js";
import type { Engine, EngineHooks, Execution } from "./engine.js";
import type { InForce } from "./switchboard.js";

export interface EmbeddedOptions {
  store: Store;
  clock: Clock;
  concurrency: number;
  caps?: CapsInForce;
  /** Gives the function that releases the task's lock, or undefined while another process holds it. */
  lock(task: string): (() => void) | undefined;
}

/** How often the store is asked about work and news from other processes. */
const POLL_MS = 100;
const holdOn = (task: string): string => `hold\n${task}`;
const PAGE = 256;
const REST_AFTER_ERROR_MS = 1000;

interface Slot {
  task: string;
  execution?: Execution;
  done: Promise<void>;
}

interface Due {
  id: string;
  task: string;
}

/** Dispatch for one machine: the store says what is due, and a lock per task says which process executes it. */
export class EmbeddedEngine implements Engine {
  readonly pollMs = POLL_MS;
  readonly #options: EmbeddedOptions;
  readonly #hooks: EngineHooks;
  /** Each task's lock, once held. */
  readonly #tasks = new Map<string, (() => void) | undefined>();
  readonly #lockTriedAt = new Map<string, number>();
  readonly #active = new Map<string, Slot>();
  readonly #restingUntil = new Map<string, number>();
  readonly #poll: NodeJS.Timeout;
  #timer: NodeJS.Timeout | undefined;
  #due: Due[] = [];
  #pass: Promise<void> = Promise.resolve();
  #passQueued = false;
  #closed = false;

  constructor(options: EmbeddedOptions, hooks: EngineHooks) {
    this.#options = options;
    this.#hooks = hooks;
    this.#poll = setInterval(() => {
      for (const { execution } of this.#active.values()) execution?.lookForNews();
      void this.wake();
    }, POLL_MS).unref();
  }

  get active(): number {
    return this.#active.size;
  }

  work(task: string): void {
    if (!this.#tasks.has(task)) this.#tasks.set(task, undefined);
    void this.wake();
  }

  async hold(task: string): Promise<() => void> {
    for (;;) {
      const release = this.#options.lock(holdOn(task));
      if (release) {
        this.#due = [];
        return release;
      }
      await delay(POLL_MS / 5);
    }
  }

  #isHeld(task: string): boolean {
    const release = this.#options.lock(holdOn(task));
    release?.();
    return release === undefined;
  }

  owns(task: string): boolean {
    return this.#tasks.get(task) !== undefined;
  }

  wake(run?: string): Promise<void> {
    if (run !== undefined) this.#active.get(run)?.execution?.lookForNews();
    if (this.#passQueued) return this.#pass;
    this.#passQueued = true;
    this.#pass = this.#pass
      .then(() => {
        this.#passQueued = false;
        return this.#fill();
      })
      .catch((error) => this.#hooks.onError(error));
    return this.#pass;
  }

  async #fill(): Promise<void> {
    if (this.#closed) return;
    await this.#hooks.switches.refresh();
    await this.#takeLocks();
    const free = (): boolean => this.#active.size < this.#options.concurrency && !this.#closed;
    for (const task of this.#tasks.keys()) if (this.#pauseOn(task)) await this.#probe(task, free);
    let refilled = false;
    while (free()) {
      const place = this.#due.findLastIndex(({ task }) => this.#hasPlace(task) && !this.#pauseOn(task));
      if (place >= 0) {
        const [run] = this.#due.splice(place, 1) as [Due];
        if (!this.#active.has(run.id)) this.#start(run);
      } else if (refilled) return;
      else {
        this.#due = await this.#findDue();
        refilled = true;
      }
    }
  }

  #pauseOn(task: string): InForce | undefined {
    return this.#hooks.switches.inForce("intake", task);
  }

  /** Lets the runs of a paused task through that its switch has passes for. */
  async #probe(task: string, free: () => boolean): Promise<void> {
    const [{ store, clock }, { switches }, on] = [this.#options, this.#hooks, this.#pauseOn(task)];
    if (!on?.probe || !this.owns(task) || !switches.hasPass(on) || this.#isHeld(task)) return;
    for (const { id } of await store.upcoming(task, clock.now(), on.probe.count + this.#active.size))
      if (!this.#active.has(id) && free() && this.#hasPlace(task) && switches.takePass(on)) this.#start({ id, task });
  }

  /** Only one process executes a task, so its own count is everyone's. */
  #hasPlace(task: string): boolean {
    let places = this.#hooks.switches.concurrency(task, this.#options.caps?.concurrency(task));
    if (places === undefined) return true;
    for (const slot of this.#active.values()) if (slot.task === task) places--;
    return places > 0;
  }

  async #takeLocks(): Promise<void> {
    const { store, clock, lock } = this.#options;
    for (const [task, held] of this.#tasks) {
      if (held || performance.now() - (this.#lockTriedAt.get(task) ?? -POLL_MS) < POLL_MS / 2) continue;
      this.#lockTriedAt.set(task, performance.now());
      const release = lock(task);
      this.#tasks.set(task, release);
      if (release) await store.wake(task, await this.#hooks.worthAnotherLook(task), clock.now());
    }
  }

  /** The runs that are due, last first. It also sets a timer for one that falls due before the next poll. */
  async #findDue(): Promise<Due[]> {
    const { store, clock } = this.#options;
    const now = clock.now();
    for (const [id, until] of this.#restingUntil) if (until <= performance.now()) this.#restingUntil.delete(id);
    const owned = [...this.#tasks.keys()].filter((task) => this.owns(task) && !this.#pauseOn(task));
    const limit = PAGE + this.#active.size + this.#restingUntil.size;
    const upcoming = async (task: string): Promise<(Due & { wakeAt: number | null })[]> => {
      const found = await store.upcoming(task, now + POLL_MS, limit);
      if (found.some(({ id }) => !this.#active.has(id)) && this.#isHeld(task)) return [];
      return found.map(({ id, wakeAt }) => ({ id, task, wakeAt }));
    };
    const runs = (await Promise.all(owned.map(upcoming)))
      .flat()
      .filter(({ id }) => !this.#active.has(id) && !this.#restingUntil.has(id))
      .sort((a, b) => (a.wakeAt ?? 0) - (b.wakeAt ?? 0));
    const next = runs.find(({ wakeAt }) => (wakeAt ?? 0) > now)?.wakeAt;
    clearTimeout(this.#timer);
    if (next) this.#timer = setTimeout(() => void this.wake(), next - now).unref();
    return runs.filter(({ wakeAt }) => (wakeAt ?? 0) <= now).reverse();
  }

  #start({ id, task }: Due): void {
    const slot: Slot = { task, done: Promise.resolve() };
    this.#active.set(id, slot);
    const execute = async (): Promise<void> => {
      const claim = await this.#options.store.claim(id, this.#options.clock.now());
      if (!claim) return;
      slot.execution = this.#hooks.execute(claim);
      if (this.#closed) slot.execution.stop();
      await slot.execution.done;
    };
    slot.done = execute()
      .catch((error) => {
        this.#restingUntil.set(id, performance.now() + REST_AFTER_ERROR_MS);
        if (codeOf(error) !== "FENCED") this.#hooks.onError(error, id);
      })
      .then(() => {
        this.#active.delete(id);
        void this.wake();
        this.#hooks.onSliceEnd(id);
      });
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#poll);
    await this.#pass;
    clearTimeout(this.#timer);
    const slots = [...this.#active.values()];
    for (const { execution } of slots) execution?.stop();
    await Promise.all(slots.map(({ done }) => done));
    for (const release of this.#tasks.values()) release?.();
    this.#tasks.clear();
  }
}
