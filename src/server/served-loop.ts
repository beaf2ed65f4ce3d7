import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../journal/errors.js";
import { type Clock, systemClock } from "../runtime/clock.js";
import { HEARSAY, type Move } from "../runtime/hearsay.js";
import type { Runtime } from "../runtime/runtime.js";
import { watchedBy } from "../sources/folder.js";
import type { Offered, Prepared, Taken } from "../sources/intake.js";
import { LoopSources } from "../sources/loop-sources.js";
import { familyOf, Passes } from "../sources/passes.js";
import type { Host } from "../sources/reception.js";
import type { Report } from "../sources/recipe.js";
import type { Log } from "../telemetry/log.js";
import type { SetUpLoop } from "./loop-options.js";

const TICK_MS = 100;
/** Work has come to rest once nothing has moved for this long. */
const REST_MS = 300;
/** A report may read every run, so the rest after one is this many times as long as it took. */
const REST_PER_REPORT = 9;

/** One recipe in a service: it has its sources, takes files in, and has the recipe write its own whenever the work comes to rest. */
export class ServedLoop {
  readonly prepared: Prepared;
  /** This recipe's own folder under `out`. */
  readonly folder: string;
  readonly sources: LoopSources;
  report: (Report & { at: number }) | undefined;
  readonly #passes: Passes;
  readonly #log: Log;
  #movedAt = 0;
  /** Runs may have moved in another process without our hearing of it. */
  #missed = false;

  constructor(
    runtime: Runtime,
    { prepared, folder, sources }: SetUpLoop,
    { log, clock = systemClock, backlog }: { log: Log; clock?: Clock; backlog: number },
  ) {
    this.prepared = prepared;
    this.folder = folder;
    this.#log = log;
    const watched = watchedBy(sources);
    this.#passes = new Passes(runtime, prepared, { folder, dryRun: false, inputs: watched, watched });
    const host: Host = {
      runtime,
      prepared,
      passes: this.#passes,
      now: () => clock.now(),
      takeFiles: (files) => this.takeIn(files),
      log: (level, fields, message) => log[level]({ task: this.name, ...fields }, message),
    };
    this.sources = new LoopSources(host, sources, clock, backlog);
    const family = familyOf(prepared.task);
    const hear = (move: Move | undefined): void => {
      if (move && !family.includes(move.task)) return;
      if (move) this.#passes.note(move.run);
      else this.#missed = true;
      this.#movedAt = performance.now();
    };
    runtime.watch(hear);
    runtime[HEARSAY].moves.add(hear);
  }

  get name(): string {
    return this.prepared.task.name;
  }

  /** Throws if the recipe refuses to go on. */
  prepare(): Promise<void> {
    return this.#passes.inTurn(() => this.#passes.prepare());
  }

  takeIn(files: readonly Offered[]): Promise<Taken[]> {
    return this.#passes.inTurn(async () => {
      await this.#passes.prepare();
      return this.#passes.takeIn(files);
    });
  }

  /** How many of its runs wait for a worker, as of a moment ago. */
  backlog(): Promise<number> {
    return this.sources.backlog();
  }

  /** Ends a pass. With `always`, the recipe reports even if nothing has moved. */
  closePass(always = false): Promise<void> {
    return this.#passes.inTurn(async () => {
      let report: Report | undefined;
      try {
        await this.#passes.prepare();
        // A report that failed, such as on a file that was open in a spreadsheet, is tried again.
        if (!always && !this.#missed && !this.#passes.eventful && !this.report?.errors?.length) return;
        this.#missed = false;
        report = (await this.#passes.close()).report;
      } catch (error) {
        report = { errors: [messageOf(error)] };
      }
      for (const error of report?.errors ?? [])
        if (!this.report?.errors?.includes(error)) this.#log.error({ task: this.name, error }, "report failed");
      this.report = report && { ...report, at: Date.now() };
    });
  }

  /** Closes a pass when the work has come to rest, and at each interval, until the signal aborts. */
  async keepReporting(intervalMs: number, signal: AbortSignal): Promise<void> {
    for (let first = true; !signal.aborted; first = false) {
      const began = performance.now();
      await this.closePass(first);
      const ended = performance.now();
      const isDue = (now: number): boolean =>
        now - ended >= REST_PER_REPORT * (ended - began) &&
        (now - ended >= intervalMs || (this.#movedAt >= began && now - this.#movedAt >= REST_MS));
      do await delay(TICK_MS, undefined, { signal }).catch(() => {});
      while (!signal.aborted && !isDue(performance.now()));
    }
  }
}
