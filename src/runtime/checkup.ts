import type { RunStatus } from "../journal/events.js";
import { isDryTask } from "../journal/forks.js";
import { lapOf, type StoredRun } from "../journal/store.js";
import type { AnyTask } from "./context.js";
import type { Environment } from "./environment.js";
import { Slice } from "./slice.js";
import { begin } from "./undo.js";

export interface Checkup {
  /** What is wrong with the storage itself. */
  damage: string[];
  /** How many unfinished runs were replayed. */
  replayed: number;
  /** Runs that would escalate as `changed_code`. */
  changed: { run: string; detail: string }[];
  /** Unfinished runs by task, for tasks whose code this process does not have. */
  unknown: Record<string, number>;
}

const UNFINISHED: readonly RunStatus[] = ["queued", "running", "waiting", "escalated"];
const PAGE = 500;

async function* unfinished({ store }: Environment): AsyncGenerator<StoredRun> {
  for (const status of UNFINISHED) {
    for (let page = await store.runs({ status, limit: PAGE }); page.length > 0; ) {
      yield* page;
      page = await store.runs({ status, after: page.at(-1)?.id, limit: PAGE });
    }
  }
}

export async function checkUp(env: Environment, codeOf: (name: string) => AnyTask | undefined): Promise<Checkup> {
  const checkup: Checkup = { damage: await env.store.check(), replayed: 0, changed: [], unknown: Object.create(null) };
  if (checkup.damage.length > 0) return checkup;
  for await (const run of unfinished(env)) {
    if (isDryTask(run.task)) continue;
    const task = codeOf(run.task);
    if (!task) {
      checkup.unknown[run.task] = (checkup.unknown[run.task] ?? 0) + 1;
      continue;
    }
    const slice = new Slice(env, {
      run,
      events: await lapOf(env.store, run),
    });
    const detail = await slice.rehearse(() => begin(slice, task));
    checkup.replayed++;
    if (detail !== undefined) checkup.changed.push({ run: run.id, detail });
  }
  return checkup;
}
