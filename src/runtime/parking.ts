/** Why a branch cannot move. */
export interface Wait {
  status: "waiting" | "escalated";
  reason: string;
  detail?: string;
  until?: number;
}

/** The reasons of a run that a switch keeps waiting: between tries in a paused loop, and before a call that is not to be made. */
export const [PAUSED, SWITCHED_OFF] = ["paused", "switched_off"];

/** Waits that end by themselves, which a caller may sit out. */
export const SELF_ENDING: readonly string[] = ["timer", "pending", PAUSED];

/** A run shows the wait that most needs attention. */
function urgency(wait: Wait): number {
  if (wait.status === "escalated") return 4;
  return wait.reason === "approval" ? 3 : SELF_ENDING.includes(wait.reason) ? 1 : 2;
}

/** The branches of a slice that are waiting. */
export class Parking<Owner> {
  readonly #parked = new Map<Owner, { wait: Wait; wake: () => void }>();
  #soonest = Number.POSITIVE_INFINITY;
  #stirred = false;
  readonly #ended: { endedAt: number; place: number; go: () => void }[] = [];
  #turns = 0;
  readonly #reasons = new Set<string>();

  get size(): number {
    return this.#parked.size;
  }

  /** When the first timer is due; infinite if there is none. */
  get soonest(): number {
    return this.#soonest;
  }

  park(owner: Owner, wait: Wait): Promise<void> {
    this.#soonest = Math.min(this.#soonest, wait.until ?? Number.POSITIVE_INFINITY);
    this.#reasons.add(wait.reason);
    return new Promise((wake) => this.#parked.set(owner, { wait, wake }));
  }

  forget(owner: Owner): void {
    if (this.#parked.delete(owner)) this.#stirred = true;
  }

  /** Something changed, so every branch looks again at what it waits for; with a reason, only if some wait has it. */
  stir(reason?: string): void {
    this.#stirred ||= reason === undefined || this.#reasons.has(reason);
  }

  /** Wakes the branches that may be able to move. */
  wake(now: number): boolean {
    if (!this.#stirred && now < this.#soonest) return false;
    const before = this.#parked.size;
    this.#soonest = Number.POSITIVE_INFINITY;
    for (const [owner, { wait, wake }] of this.#parked) {
      const until = wait.until ?? Number.POSITIVE_INFINITY;
      if (this.#stirred || until <= now) {
        this.#parked.delete(owner);
        wake();
      } else this.#soonest = Math.min(this.#soonest, until);
    }
    if (this.#stirred) this.#reasons.clear();
    this.#stirred = false;
    return this.#parked.size < before;
  }

  /** Waits that ended while nothing executed are all found at once. This lets them go on in the order in which they ended. */
  inTurn(endedAt: number): Promise<void> {
    const next = (): void => {
      this.#ended
        .sort((a, b) => b.endedAt - a.endedAt || b.place - a.place)
        .pop()
        ?.go();
      if (this.#ended.length > 0) setImmediate(next);
    };
    if (this.#ended.length === 0) setImmediate(next);
    return new Promise((go) => this.#ended.push({ endedAt, place: this.#turns++, go }));
  }

  /** The wait whose timer is due first. */
  earliest(): Wait | undefined {
    let earliest: Wait | undefined;
    const due = (wait?: Wait): number => wait?.until ?? Number.POSITIVE_INFINITY;
    for (const { wait } of this.#parked.values()) if (due(wait) < due(earliest)) earliest = wait;
    return earliest;
  }

  foremost(): Wait | undefined {
    let foremost: Wait | undefined;
    for (const { wait } of this.#parked.values()) if (!foremost || urgency(wait) > urgency(foremost)) foremost = wait;
    return foremost;
  }
}

/** A dry fork stops where it would ask a person, and puts nothing in their inbox. */
export const wouldAsk = (summary: string): Wait => ({
  status: "waiting",
  reason: "dry_run",
  detail: `Would ask: ${summary}`,
});
