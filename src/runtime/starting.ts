import { LoopwrightError } from "../journal/errors.js";
import type { Origin } from "../journal/events.js";
import { canonical, type Json } from "../journal/json.js";
import { ROOT } from "../journal/paths.js";
import { SUPERVISOR } from "../journal/summary.js";
import type { AnyTask } from "./context.js";
import { checkName, misuse } from "./definition.js";
import { deliver, type Environment } from "./environment.js";
import { lineageOf, upgraded } from "./versions.js";

export interface StartOptions {
  /** The same id resumes the same run; with other input it is an error. Default: the task's name and a new id. */
  id?: string;
  /** Decides, with `permissions`, what the run and those that it starts may call. It is fixed when the run is created. */
  role?: string;
  /** Where the input came from. */
  origin?: Origin;
  /**
   * Makes other input under the same id a signal of this name, not an error. `version` identifies the input, and a
   * version that the run has had before changes nothing.
   */
  changes?: { signal: string; version: string };
}

export interface Started {
  id: string;
  /** `changed`: the run got the input as a signal. `closed`: it has ended for good, and cannot take the change. */
  as: "new" | "known" | "changed" | "closed";
}

export function checkNotSupervisor(name: string): void {
  if (name === SUPERVISOR)
    throw misuse(`The name "${name}" is taken by Loopwright's own. Give this top-level task or run another.`);
}

/** Records a run, unless its id is taken. Other input under that id is then a signal or an error. */
export async function createRun(
  env: Environment,
  { name: task, input: schema }: Pick<AnyTask, "name" | "input">,
  id: string,
  payload: Json | undefined,
  options: StartOptions & { parent?: string },
): Promise<Started> {
  checkName(id, "A run's id");
  if (task !== SUPERVISOR) checkNotSupervisor(id);
  const { store, vault, clock } = env;
  const { role, origin, changes, parent } = options;
  await vault.save();
  const event = {
    type: "run.created",
    task,
    role,
    parent,
    origin,
    version: lineageOf(schema)?.version,
    path: ROOT,
    at: clock.now(),
    payload,
  } as const;
  const first = await store.create(id, event, changes && `${changes.signal}\n${changes.version}`);
  if (!first) {
    env.notify({ run: id, seq: 1, ...event });
    return { id, as: "new" };
  }
  if (first.task === task && canonical(upgraded(schema, first.payload, first.version)) === canonical(payload))
    return { id, as: "known" };
  if (first.task !== task || !changes) {
    const other = first.task === task ? "other input" : `the task ${first.task}`;
    throw new LoopwrightError("RUN_CONFLICT", `Run ${id} already exists with ${other}. Give this one its own id.`);
  }
  const signal = {
    type: "signal.received",
    name: changes.signal,
    origin,
    path: ROOT,
    at: clock.now(),
    payload,
  } as const;
  const delivery = await deliver(env, id, signal, `${changes.signal}\n${changes.version}`);
  return { id, as: delivery === "delivered" ? "changed" : delivery === "closed" ? "closed" : "known" };
}
