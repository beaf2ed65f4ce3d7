/** Work in the background, which keeps no process alive. A chore never overlaps itself, and one that fails comes again. */
export class Chores {
  readonly #onError: (error: unknown) => void;
  readonly #timers: NodeJS.Timeout[] = [];
  readonly #underWay = new Set<Promise<void>>();

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError;
  }

  once(work: () => Promise<void>): void {
    const done: Promise<void> = work()
      .catch(this.#onError)
      .finally(() => this.#underWay.delete(done));
    this.#underWay.add(done);
  }

  every(intervalMs: number, work: () => Promise<void>): void {
    let busy = false;
    const chore = async (): Promise<void> => {
      if (busy) return;
      busy = true;
      await work().finally(() => {
        busy = false;
      });
    };
    this.#timers.push(setInterval(() => this.once(chore), intervalMs).unref());
  }

  async close(): Promise<void> {
    for (const timer of this.#timers) clearInterval(timer);
    await Promise.all(this.#underWay);
  }
}
