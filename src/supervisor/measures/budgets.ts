import { LEAST_OUTPUT } from "../../harness/model-call.js";
import { checkKeys, type Duration, positiveMs } from "../../runtime/definition.js";
import { ENVIRONMENT } from "../../runtime/environment.js";
import type { Runtime } from "../../runtime/runtime.js";
import { historiesOf } from "./follower.js";
import { isMeasured } from "./meter.js";
import { UNITS, type Unit, type Use, usesIn } from "./uses.js";

/** One budget for one task. Its counts are of runs, and a run that executes the task many times counts by the most it used. */
export interface Suggestion {
  loop: string;
  /** The loop itself, or a task inside it. */
  task: string;
  unit: Unit;
  /** The runs in which it used any. */
  runs: number;
  /** Those in which it came to a good end. The figures and the suggestion come from these alone. */
  finished: number;
  p50: number | null;
  p99: number | null;
  max: number | null;
  /** Null with fewer than 20 finished runs. */
  suggested: number | null;
  /** The runs that it would have stopped, and how many of those had finished. */
  wouldCut: number | null;
  wouldCutFinished: number | null;
  /** The runs that a budget stopped before they finished. What they needed is not known. */
  alreadyCut: number;
}

export const LEAST_HISTORY = 20;
const HEADROOM = 1.25;

type Sample = Pick<Use, "used" | "finished" | "cut">;
type Group = Pick<Suggestion, "loop" | "task" | "unit"> & { samples: Sample[] };

function suggest({ samples, ...of }: Group): Suggestion {
  const sorted = samples.flatMap(({ used, finished }) => (finished ? used : [])).sort((a, b) => a - b);
  const percentile = (percent: number): number | null => sorted[Math.ceil((percent * sorted.length) / 100) - 1] ?? null;
  // A call is made only if there is room for a short reply, however short the reply then is.
  const [spare, step] = of.unit === "tokens" ? [LEAST_OUTPUT, 100] : [0, 1];
  const enough = Math.ceil(((percentile(99) ?? 0) * HEADROOM + spare) / step) * step;
  const isThin = sorted.length < LEAST_HISTORY;
  const over = samples.filter(({ used, cut }) => used + spare > enough || (cut && used + spare === enough));
  return {
    ...of,
    runs: samples.length,
    finished: sorted.length,
    p50: percentile(50),
    p99: percentile(99),
    max: percentile(100),
    suggested: isThin ? null : enough,
    wouldCut: isThin ? null : over.length,
    wouldCutFinished: isThin ? null : over.filter(({ finished }) => finished).length,
    alreadyCut: samples.filter(({ cut }) => cut).length,
  };
}

/** Adds one sample for each task and unit of a run. */
function gather(groups: Map<string, Group>, loop: string, uses: readonly Use[]): void {
  const own = new Map<Group, Sample>();
  for (const { task = loop, unit, used, finished, cut } of uses) {
    const key = `${loop}\n${task === loop ? "" : task}\n${UNITS.indexOf(unit)}`;
    const group = groups.get(key) ?? { loop, task, unit, samples: [] };
    const was = own.get(group) ?? { used, finished, cut };
    groups.set(key, group);
    own.set(group, { used: Math.max(was.used, used), finished: was.finished && finished, cut: was.cut || cut });
  }
  for (const [group, sample] of own) group.samples.push(sample);
}

/**
 * Proposes turn, round and token budgets from the runs that moved within `window` (default: all). `pruned` counts, by loop,
 * the runs that were left out because their history is gone.
 */
export async function suggestBudgets(
  runtime: Runtime,
  options: { loop?: string; window?: Duration } = {},
): Promise<{ suggestions: Suggestion[]; pruned: Record<string, number> }> {
  checkKeys(options, ["loop", "window"], "suggestBudgets");
  const { store, clock } = runtime[ENVIRONMENT];
  const since = options.window === undefined ? 0 : clock.now() - positiveMs(options.window, "A window");
  const wants = (task: string): boolean => (options.loop === undefined ? isMeasured(task) : task === options.loop);
  const runs = (await store.moved(since)).flatMap(({ run, task }) => (wants(task) ? run : []));
  const [groups, pruned] = [new Map<string, Group>(), new Map<string, number>()];
  for await (const page of historiesOf(store, runs))
    for (const { task, events } of page) {
      if (events.length < (events.at(-1)?.seq ?? 0)) pruned.set(task, (pruned.get(task) ?? 0) + 1);
      // A fork did not pay for the steps that it began with.
      else if (!events.some((event) => "inherited" in event)) gather(groups, task, usesIn(task, events));
    }
  const inOrder = [...groups].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    suggestions: inOrder.map(([, group]) => suggest(group)),
    pruned: Object.fromEntries(pruned),
  };
}
