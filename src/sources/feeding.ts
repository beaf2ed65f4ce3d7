import { setImmediate as breath } from "node:timers/promises";
import { codeOf, messageOf } from "../journal/errors.js";
import { sha256 } from "../journal/json.js";
import { type Clock, systemClock } from "../runtime/clock.js";
import { misuse } from "../runtime/definition.js";
import { DOOR_VALUES } from "../runtime/storage.js";
import { SWITCHBOARD } from "../runtime/switchboard.js";
import { closedError } from "../runtime/worker.js";
import type { Prepared } from "./intake.js";
import { masked, maskedText } from "./masking.js";
import type { Host, Reception } from "./reception.js";
import type { Feed, Inlet, Receipt, Source } from "./source.js";

export interface SourceState {
  name: string;
  kind: string;
  state: "ok" | "paused" | "holding_back" | "failing";
  detail?: string;
  /** When it last gave something new. */
  lastAt?: number;
  nextAt?: number;
  lag?: number;
  /** Messages and files, since this process began. */
  taken: number;
}

/** What the built-in sources have beyond the public interface. */
export interface OwnInlet extends Inlet {
  readonly prepared: Prepared;
  takePaths(paths: readonly string[]): Promise<Receipt[]>;
}

export interface OwnFeed extends Feed {
  /** True while it has not yet given what was there at the start. Nothing executes or holds it back until then. */
  readonly isStarting?: boolean;
  /** It goes on while its loop is paused, since a file may withdraw a run that is queued. */
  readonly bringsNews?: boolean;
  /** When it next expects to give something, where that is not when it next looks. */
  readonly nextAt?: number | null;
}

export interface Surroundings {
  host: Host;
  clock: Clock;
  reception: Reception;
  signal: AbortSignal;
  /** How many more runs the loop can take under this bound. */
  room(bound: number | undefined): Promise<number>;
  /** Hears of the runs that were started. */
  started(runs: number): void;
}

const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [1000, 60_000];
const HOLD_MS = 250;
const LAG_MS = 2000;
const PATIENCE_MS = 10_000;

/** One source at work: it is asked while the loop has room, and given a growing pause while it fails. */
export class Feeding {
  readonly source: Source;
  readonly inlet: OwnInlet;
  readonly #around: Surroundings;
  readonly #seen: Pick<SourceState, "lastAt" | "nextAt" | "lag" | "taken"> = { taken: 0 };
  readonly #taking = new Set<Promise<unknown>>();
  #feed: OwnFeed = {};
  #working: Promise<unknown> | undefined;
  #fault: string | undefined;
  #failures = 0;
  #isFull = false;
  #isPaused = false;
  #isWoken = false;
  #alarm: (() => void) | undefined;

  constructor(source: Source, around: Surroundings) {
    this.source = source;
    this.#around = around;
    const { host, reception, signal } = around;
    const [{ runtime }, task] = [host, host.prepared.task.name];
    const key = `source/${sha256(task).slice(0, 16)}/${source.name}`;
    this.inlet = {
      runtime,
      task,
      prepared: host.prepared,
      signal,
      now: () => host.now(),
      take: async (message) => (await this.#track(async () => [await reception.take(source, message)]))[0] as Receipt,
      takePaths: (paths) => this.#track(() => reception.takePaths(source.name, paths)),
      async recall<Value>() {
        // As text, so that a paging `token` is not masked as a secret field.
        const { value, version } = await runtime[DOOR_VALUES].get<string>(key);
        return {
          value: value === undefined ? undefined : (JSON.parse(value) as Value),
          async keep(next: Value) {
            const text = JSON.stringify(next);
            if ((await masked(runtime, text)) === text)
              return runtime[DOOR_VALUES].commit([{ key, version, value: text }]);
            throw misuse(
              "The cursor has a secret in it, and cannot be kept. Leave that out, or list its field under secrets.except.",
            );
          },
        };
      },
      wake: () => {
        this.#isWoken = true;
        if (this.#failures === 0) this.#alarm?.();
      },
      warn: (text) => host.log("warn", { source: source.name, warning: text }, "source warning"),
    };
  }

  get state(): SourceState {
    const { name, kind } = this.source;
    if (this.#fault !== undefined) return { name, kind, state: "failing", detail: this.#fault, ...this.#seen };
    return { name, kind, state: this.#isPaused ? "paused" : this.#isFull ? "holding_back" : "ok", ...this.#seen };
  }

  async #track(take: () => Promise<Receipt[]>): Promise<Receipt[]> {
    const taking = take();
    this.#taking.add(taking);
    const receipts = await taking.finally(() => this.#taking.delete(taking));
    const runs = receipts.flatMap((receipt) => receipt.runs);
    this.#seen.taken += receipts.length;
    if (runs.some(({ as }) => as !== "known")) this.#seen.lastAt = this.#around.host.now();
    this.#around.started(runs.filter(({ as }) => as === "new").length);
    return receipts;
  }

  async room(): Promise<number> {
    if (this.#around.signal.aborted) throw closedError();
    const room = await this.#around.room(this.source.backlog);
    this.#isFull = room <= 0;
    return room;
  }

  /** What is not fetched stays where it is. What is sent, as to a webhook, might not be sent again, and so is taken. */
  async #roomToFetch(): Promise<number> {
    const switches = this.inlet.runtime[SWITCHBOARD];
    await switches.refresh();
    this.#isPaused = !this.#feed.bringsNews && switches.inForce("intake", this.inlet.task) !== undefined;
    return this.#isPaused ? 0 : this.room();
  }

  async open(): Promise<void> {
    this.#feed = (await this.source.open(this.inlet)) ?? {};
  }

  /** Sets it to work. Resolves once what was there at the start is in, or cannot be had. */
  start(): Promise<void> {
    return new Promise((ready) => {
      if (!this.#feed.isStarting) ready();
      this.#working = Promise.all([this.#keepLooking(ready).finally(ready), this.#keepMeasuring()]);
    });
  }

  /** Ends early when the source stops, and with `wakeable` when it is woken. */
  #pause(ms: number, { timer }: Pick<Clock, "timer">, wakeable = false): Promise<void> {
    const { signal } = this.#around;
    return new Promise((resolve) => {
      if (signal.aborted) return resolve();
      const end = (): void => {
        cancel();
        signal.removeEventListener("abort", end);
        resolve();
      };
      const cancel = timer(ms, end);
      signal.addEventListener("abort", end);
      if (wakeable) this.#alarm = end;
    });
  }

  async #keepLooking(ready: () => void): Promise<void> {
    const { signal, clock } = this.#around;
    const byClock = { timer: clock.timer.bind(clock) };
    while (!signal.aborted && this.#feed.look) {
      this.#isWoken = false;
      try {
        const room = this.#feed.isStarting ? 1 : await this.#roomToFetch();
        if (room <= 0) {
          await this.#pause(HOLD_MS, systemClock);
          continue;
        }
        const next = await this.#feed.look(room);
        if (!Number.isFinite(next)) throw new Error("look must give the time at which to look again.");
        this.#recover();
        if (!this.#feed.isStarting) ready();
        const { nextAt = next > clock.now() ? next : null } = this.#feed;
        this.#seen.nextAt = nextAt ?? undefined;
        const wait = this.#isWoken ? 0 : next - clock.now();
        await (wait > 0 ? this.#pause(wait, byClock, true) : breath());
      } catch (error) {
        if (signal.aborted) return;
        const next = clock.now() + Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** this.#failures++);
        await this.#fail(error, next);
        if (codeOf(error) !== "STORE_UNAVAILABLE" || !this.#feed.isStarting) ready();
        await (next > clock.now() ? this.#pause(next - clock.now(), byClock) : breath());
      }
    }
  }

  /** Lag matters most while the source is held back, so it is measured apart from looking. */
  async #keepMeasuring(): Promise<void> {
    const { signal } = this.#around;
    while (!signal.aborted && (this.#feed.lag || !this.#feed.look)) {
      // A source that is only called from outside would otherwise show as held back until its next call.
      if (!this.#feed.look && this.#isFull) await this.room().catch(() => {});
      this.#seen.lag = await (async () => this.#feed.lag?.())().catch(() => undefined);
      await this.#pause(LAG_MS, systemClock);
    }
  }

  async #fail(error: unknown, nextAt: number): Promise<void> {
    const { host } = this.#around;
    const fault = await maskedText(host.runtime, messageOf(error), 1000).catch(() => "The store cannot be used.");
    if (fault !== this.#fault) host.log("error", { source: this.source.name, error: fault }, "source failed");
    [this.#fault, this.#seen.nextAt] = [fault, nextAt];
  }

  #recover(): void {
    if (this.#failures > 0) this.#around.host.log("info", { source: this.source.name }, "source recovered");
    [this.#fault, this.#failures] = [undefined, 0];
  }

  /** Once the signal has aborted: lets what is being taken reach the disk, and closes the feed. */
  async close(): Promise<void> {
    // A look that ignores the signal is left behind. It has acknowledged nothing that is not on disk.
    let cancel = (): void => {};
    const patience = new Promise<void>((resolve) => {
      cancel = systemClock.timer(PATIENCE_MS, resolve);
    });
    await Promise.race([this.#working, patience]);
    cancel();
    await Promise.allSettled(this.#taking);
    await (async () => this.#feed.close?.())().catch((error) => this.#fail(error, this.#around.clock.now()));
  }
}
