/** Lets writes to different things go at once, and keeps those to the same thing in the order of their calls. */
export class Order {
  readonly #last = new Map<string, Promise<unknown>>();

  /** Does `work` once everything earlier under any of these keys is over. */
  after<T>(keys: readonly string[], work: () => Promise<T>): Promise<T> {
    const earlier = keys.flatMap((key) => this.#last.get(key) ?? []);
    return this.note(keys, earlier.length === 0 ? work() : Promise.all(earlier).then(work));
  }

  /** Has everything later under these keys wait for something that is under way. */
  note<T>(keys: readonly string[], result: Promise<T>): Promise<T> {
    const earlier = keys.flatMap((key) => this.#last.get(key) ?? []);
    const over: Promise<void> = Promise.allSettled([result, ...earlier]).then(() => {
      for (const key of keys) if (this.#last.get(key) === over) this.#last.delete(key);
    });
    for (const key of keys) this.#last.set(key, over);
    return result;
  }

  async idle(): Promise<void> {
    while (this.#last.size > 0) await Promise.all(this.#last.values());
  }
}
