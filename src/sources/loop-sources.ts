import { setMaxListeners } from "node:events";
import type { Clock } from "../runtime/clock.js";
import type { StoredLetter } from "./dead-letters.js";
import { Feeding, type SourceState } from "./feeding.js";
import { type Host, Reception } from "./reception.js";
import type { Receipt, Source } from "./source.js";

const USUAL_BACKLOG = 10_000;
/** Counting a long backlog takes a while, so a count serves for this long, with what was started since. */
const COUNT_MS = 200;

/** The sources of one loop, at work in `serve` or `run --watch`. */
export class LoopSources {
  readonly #host: Host;
  readonly #reception: Reception;
  readonly #feedings: Feeding[];
  readonly #stopping = new AbortController();
  #counted: { at: number; runs: Promise<number>; since: number } | undefined;

  /** `ceiling` is the door's own bound on the backlog, which no source may pass. */
  constructor(host: Host, sources: readonly Source[], clock: Clock, ceiling = Number.POSITIVE_INFINITY) {
    this.#host = host;
    this.#reception = new Reception(host);
    const { signal } = this.#stopping;
    setMaxListeners(0, signal);
    const room = async (bound = USUAL_BACKLOG): Promise<number> => Math.min(bound, ceiling) - (await this.backlog());
    const started = (runs: number): void => {
      if (this.#counted) this.#counted.since += runs;
    };
    const around = { host, clock, reception: this.#reception, signal, room, started };
    this.#feedings = sources.map((source) => new Feeding(source, around));
  }

  /** How many of the loop's runs wait for a worker, as of a moment ago. */
  async backlog(): Promise<number> {
    const [at, { runtime, prepared }] = [performance.now(), this.#host];
    if (!this.#counted || at - this.#counted.at > COUNT_MS)
      this.#counted = { at, runs: runtime.backlog(prepared.task.name).then(({ runs }) => runs), since: 0 };
    const counted = this.#counted;
    return (await counted.runs) + counted.since;
  }

  states(): SourceState[] {
    return this.#feedings.map(({ state }) => state);
  }

  named(name: string): Feeding | undefined {
    return this.#feedings.find(({ source }) => source.name === name);
  }

  /** Throws if a source's settings are wrong. */
  async open(): Promise<void> {
    for (const feeding of this.#feedings) await feeding.open();
  }

  /** Sets them to work. Resolves once the files that were there at the start, which may hold news for waiting runs, are in. */
  async start(): Promise<void> {
    await Promise.all(this.#feedings.map((feeding) => feeding.start()));
  }

  retry(letter: StoredLetter): Promise<Receipt> {
    return this.#reception.retry(
      letter,
      this.#feedings.map(({ source }) => source),
    );
  }

  /** Takes nothing more. What was taken is on disk when it resolves. */
  async close(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#feedings.map((feeding) => feeding.close()));
  }
}
