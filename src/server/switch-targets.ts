import { nearest } from "../config/problems.js";
import { chainOf, type Model, toModel } from "../harness/model.js";
import type { AnyTask } from "../runtime/context.js";
import type { Runtime } from "../runtime/runtime.js";
import type { SwitchName } from "../runtime/switch-terms.js";

export type Targets = Record<"loops" | "models" | "tools", string[]>;

const [RUNS_EACH, EVENTS_EACH] = [20, 500];

/** What a switch can be seen to apply to: the parts of these tasks, and what the store's workers and latest runs show. */
export async function targetsOf(runtime: Runtime, tasks: readonly AnyTask[] = []): Promise<Targets> {
  const [stats, workers] = await Promise.all([runtime.stats(), runtime.workers()]);
  const ran = new Set(stats.map(({ task }) => task));
  const loops = new Set([...tasks.map(({ name }) => name), ...ran, ...workers.flatMap((worker) => worker.loops)]);
  const parts = new Set(tasks);
  for (const task of parts) for (const part of task.parts ?? []) parts.add(part);
  const chains = tasks.flatMap(({ models = [] }) => (models as Model[]).flatMap((each) => chainOf(toModel(each))));
  const seen = {
    model: new Set(chains.map(({ name }) => name)),
    tool: new Set([...parts].flatMap(({ kind, name }) => (kind === "tool" ? name : []))),
  };
  for (const task of ran) {
    // Not the newest alone, which during an outage have not begun.
    const pages = (["done", "waiting", "escalated", "failed", "running"] as const).map((status) =>
      runtime.runs({ task, status, newestFirst: true, limit: status === "done" ? RUNS_EACH : RUNS_EACH / 4 }),
    );
    for (const { id } of (await Promise.all(pages)).flat())
      for (const event of await runtime.events(id, { limit: EVENTS_EACH }))
        if ("source" in event && "kind" in event && event.source && (event.kind === "model" || event.kind === "tool"))
          seen[event.kind].add(event.source);
  }
  return { loops: [...loops].sort(), models: [...seen.model].sort(), tools: [...seen.tool].sort() };
}

/** For a target that is not known: the name that was probably meant, if there is one. */
export async function doubtAbout(
  runtime: Runtime,
  { kind, target }: SwitchName,
  tasks?: readonly AnyTask[],
): Promise<{ meant: string | undefined } | undefined> {
  const set = (await runtime.switches.list()).flatMap((each) => (each.kind === kind ? each.target : []));
  if (set.includes(target)) return undefined;
  const known = (await targetsOf(runtime, tasks))[kind === "model" ? "models" : kind === "tool" ? "tools" : "loops"];
  return known.includes(target) ? undefined : { meant: nearest(target, [...known, ...set]) };
}
