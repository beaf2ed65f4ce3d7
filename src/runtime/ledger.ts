import { loopOf } from "../journal/forks.js";
import { Counter } from "./counter.js";
import { endOfDay } from "./days.js";
import type { Environment } from "./environment.js";
import { heldBy } from "./held.js";

/** What one loop has spent in one day, in millionths of a dollar. */
interface Day {
  endsAt: number;
  /** Reservations included. */
  spent: number;
  /** The part that is reserved and not settled. What a crash leaves here stands. */
  reserved: number;
  changedAt: number;
  /** The cheapest call for which a run was set aside; 0 if none was. */
  wanted: number;
  /** The lowest cap under which one was, today or before; 0 if none was. */
  refusedUnder: number;
}

/** Whether a call fits now, may once the calls in flight are settled, or must wait for the day to end. */
type Room = "now" | "soon" | { endsAt: number };

/** Gives back what a reservation did not use. Without a cost, it stands. */
export type Settle = (microUsd?: number) => void;

export const DAILY_SPEND = "daily_spend";
/** Reservations of other processes that have not moved for this long may be those of a dead one. */
const STALE_MS = 30_000;
const LOOK_MS = 5000;
const POLL_MS = 250;

/** One loop's spending today, over all processes. */
export class Ledger {
  readonly #env: Environment;
  readonly #task: string;
  readonly #counter: Counter<Day>;
  readonly #waiters = new Set<() => void>();
  #endsAt = 0;
  /** This process's calls in flight. */
  #open = 0;
  #looking: NodeJS.Timeout | undefined;
  #wakeAgain = false;

  constructor(env: Environment, task: string) {
    this.#env = env;
    this.#task = task;
    this.#counter = new Counter(env.store, `spend/${task}`, { ...newDay(0), refusedUnder: 0 });
  }

  get cap(): number {
    return this.#env.caps?.microUsdPerDay(this.#task) ?? Number.POSITIVE_INFINITY;
  }

  #today<Result>(apply: (day: Day, now: number) => Result): Promise<Result> {
    return this.#counter.change((day) => {
      const now = this.#env.clock.now();
      if (now >= this.#endsAt) this.#endsAt = endOfDay(now, this.#env.caps?.timeZone ?? "UTC");
      if (now >= day.endsAt) Object.assign(day, newDay(this.#endsAt));
      return apply(day, now);
    });
  }

  room(need: number): Promise<Room> {
    return this.#today((day, now) => {
      if (day.spent + need <= this.cap) return "now";
      const moving = this.#open > 0 || now - day.changedAt < STALE_MS;
      if (moving && day.spent - day.reserved + need <= this.cap) return "soon";
      day.wanted = Math.min(day.wanted || need, need);
      day.refusedUnder = Math.min(day.refusedUnder || this.cap, this.cap);
      return { endsAt: day.endsAt };
    });
  }

  /** Gives nothing if there is no room. A call counts towards the day on which it was reserved. */
  async reserve(need: number): Promise<Settle | undefined> {
    const endsAt = await this.#today((day, now) => {
      if (day.spent + need > this.cap) return undefined;
      Object.assign(day, { spent: day.spent + need, reserved: day.reserved + need, changedAt: now });
      return day.endsAt;
    });
    if (endsAt === undefined) return undefined;
    this.#open++;
    return (cost = need) => {
      const settled = this.#today((day, now) => {
        if (day.endsAt === endsAt)
          Object.assign(day, { spent: day.spent + cost - need, reserved: day.reserved - need, changedAt: now });
      });
      // If the store is out of reach, the reservation stands.
      void settled
        .catch(() => {})
        .then(() => {
          this.#open--;
          for (const waiter of this.#waiters) waiter();
        });
    };
  }

  /** Resolves when a call was settled here, or may have been elsewhere. */
  movement(): Promise<void> {
    return new Promise((resolve) => {
      const waiter = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(waiter);
        resolve();
      };
      const timer = setTimeout(waiter, POLL_MS);
      this.#waiters.add(waiter);
    });
  }

  /** Wakes the runs that were set aside whenever there is room after all: a slow call was settled, or the cap has risen. */
  watch(): void {
    this.#looking ??= setInterval(() => void this.#look().catch(() => {}), LOOK_MS).unref();
  }

  /** Whether a run that was set aside might now go on. */
  hasMoreRoom(): Promise<boolean> {
    return this.#counter.change(
      ({ spent, wanted, refusedUnder }) =>
        (wanted > 0 && spent + wanted <= this.cap) || (refusedUnder > 0 && this.cap > refusedUnder),
    );
  }

  async #look(): Promise<void> {
    const freed = await this.hasMoreRoom();
    if (!this.#looking || !(freed || this.#wakeAgain)) return;
    await this.#env.store.wake(this.#task, [DAILY_SPEND], this.#env.clock.now());
    if (freed) await this.#counter.change((day) => Object.assign(day, { wanted: 0, refusedUnder: 0 }));
    // The second time is for a run that was refused meanwhile, or was not yet recorded as waiting.
    this.#wakeAgain = freed;
  }

  close(): Promise<void> {
    clearInterval(this.#looking);
    this.#looking = undefined;
    return this.#counter.close();
  }
}

const newDay = (endsAt: number): Omit<Day, "refusedUnder"> => ({
  endsAt,
  spent: 0,
  reserved: 0,
  changedAt: 0,
  wanted: 0,
});

/** Nothing for a loop with no daily cap, whose spending is not counted. */
export function ledgerOf(env: Environment, filedUnder: string): Ledger | undefined {
  if (env.rehearsal) {
    const { payer } = env.rehearsal;
    return payer && ledgerOf(payer.env, payer.loop);
  }
  // A dry fork's models cost real money.
  const task = loopOf(filedUnder);
  if (env.caps?.microUsdPerDay(task) === undefined) return undefined;
  return heldBy(env, `ledger\n${task}`, () => new Ledger(env, task));
}
