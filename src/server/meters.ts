import type { Runtime } from "../runtime/runtime.js";
import type { Goals } from "../sources/goals.js";
import { Meter } from "../supervisor/measures/meter.js";

/** They are few, so that callers cannot have the journal read again and again. */
export const WINDOWS = ["5m", "1h", "24h", "7d"] as const;
export type Window = (typeof WINDOWS)[number];

/** A meter for each window, made when someone first asks. It reads only when asked, and then only what is new. */
export class Meters {
  readonly #runtime: Runtime;
  readonly #goals: Record<string, Goals>;
  readonly #made = new Map<Window, Meter>();

  constructor(runtime: Runtime, goals: Record<string, Goals>) {
    this.#runtime = runtime;
    this.#goals = goals;
  }

  async over(window: Window): Promise<Meter> {
    const meter = this.#made.get(window) ?? new Meter(this.#runtime, { keep: window, goals: this.#goals });
    this.#made.set(window, meter);
    await meter.refresh();
    return meter;
  }
}
