import { setImmediate as breath } from "node:timers/promises";
import type { Store, Stretch } from "../../journal/store.js";
import { type Listener, Reading } from "./reading.js";

const PAGE_EVENTS = 2000;
const PAGE_RUNS = 100;
/** Beyond these, a run that has not ended is forgotten, and read again when it next moves. */
const MAX_READINGS = 20_000;

/** The whole histories of runs, a page at a time, with room in between for other work. */
export async function* historiesOf(store: Store, runs: readonly string[]): AsyncGenerator<Stretch[]> {
  for (let from = 0; from < runs.length; from += PAGE_RUNS) {
    yield await store.histories(runs.slice(from, from + PAGE_RUNS));
    await breath();
  }
}

/** Hands each event of a store, from some time on, to the reading of its run: once, and in the run's order. */
export class Follower {
  readonly #store: Store;
  readonly #since: number;
  readonly #wants: (task: string) => boolean;
  readonly #listener: Listener;
  readonly #readings = new Map<string, Reading>();
  /** How far ended runs were read. A history can be ahead of the tail, so they are kept until that has caught up. */
  readonly #ended = new Map<string, number>();
  #cursor: string | undefined;
  #rebuilt = false;

  constructor(store: Store, since: number, wants: (task: string) => boolean, listener: Listener) {
    this.#store = store;
    this.#since = since;
    this.#wants = wants;
    this.#listener = listener;
  }

  /** If it fails on the way, the next call goes on with nothing counted twice. */
  async catchUp(afterPage: () => Promise<void>): Promise<void> {
    this.#cursor ??= (await this.#store.tail(undefined, 0)).cursor;
    if (!this.#rebuilt) {
      const runs = (await this.#store.moved(this.#since)).flatMap(({ run, task }) => (this.#wants(task) ? run : []));
      for await (const page of historiesOf(this.#store, runs)) {
        for (const history of page) this.#read(history, this.#ended.get(history.run) ?? 0);
        await afterPage();
      }
      this.#rebuilt = true;
    }
    for (;;) {
      const { stretches, cursor, more } = await this.#store.tail(this.#cursor, PAGE_EVENTS);
      await this.#follow(stretches);
      this.#cursor = cursor;
      await afterPage();
      if (!more) break;
      await breath();
    }
    this.#ended.clear();
    for (const run of this.#readings.keys()) {
      if (this.#readings.size <= MAX_READINGS) break;
      this.#readings.delete(run);
    }
  }

  async #follow(stretches: readonly Stretch[]): Promise<void> {
    const broken = new Map<string, { counted: number; last: number }>();
    for (const stretch of stretches) {
      const { run, task, events } = stretch;
      const [first, last] = [events[0], events.at(-1)];
      if (!first || !last || !this.#wants(task) || (first === last && first.type === "run.pruned")) continue;
      const read = this.#readings.get(run)?.seq;
      const counted = read ?? this.#ended.get(run) ?? first.seq - 1;
      if (last.seq <= counted) continue;
      if (first.seq <= (read ?? 0) + 1 && last.seq - first.seq === events.length - 1) this.#read(stretch, counted);
      else broken.set(run, { counted, last: last.seq });
    }
    for await (const page of historiesOf(this.#store, [...broken.keys()]))
      for (const history of page) {
        const { counted, last } = broken.get(history.run) as { counted: number; last: number };
        this.#read({ ...history, events: history.events.filter(({ seq }) => seq <= last) }, counted);
      }
  }

  #read({ run, task, events }: Stretch, counted: number): void {
    const reading = this.#readings.get(run) ?? new Reading(run, task);
    for (const event of events)
      if (event.seq > reading.seq) reading.take(event, this.#listener, event.seq > counted && event.at >= this.#since);
    // Put last, so that those which have been still for longest are forgotten first.
    this.#readings.delete(run);
    if (reading.hasEnded) this.#ended.set(run, reading.seq);
    else this.#readings.set(run, reading);
  }
}
