import { checkKeys, type Duration } from "../../runtime/definition.js";
import type { Runtime } from "../../runtime/runtime.js";
import type { Goals } from "../../sources/goals.js";
import { Meter } from "./meter.js";
import type { Load, Measures } from "./shapes.js";

export interface MeasureOptions {
  /** How far back to look. Default: `"1h"`. */
  window?: Duration;
  /** Default: all. */
  loop?: string;
  /** By loop: the rewards and objectives to judge. */
  goals?: Readonly<Record<string, Goals>>;
}

export interface Measured {
  since: number;
  until: number;
  /** Loops, nodes, tools and models, in that order. */
  measures: Measures[];
  load: Load[];
}

/** How loops, nodes, tools and models have done. Each call reads the runs that moved within the window. */
export async function measures(runtime: Runtime, options: MeasureOptions = {}): Promise<Measured> {
  checkKeys(options, ["window", "loop", "goals"], "measures");
  const { window, loop, goals } = options;
  const meter = new Meter(runtime, { keep: window, only: loop, goals });
  await meter.refresh();
  return { since: meter.since, until: meter.now, measures: meter.measures({ loop }), load: await meter.load() };
}
