import { copyOf } from "../journal/json.js";
import type { AnyTask } from "../runtime/context.js";
import { computation } from "../runtime/ctx.js";
import type { Limits } from "../runtime/frame.js";
import type { Outcome, Stopped } from "../runtime/outcome.js";
import type { Scope } from "../runtime/scope.js";
import type { Work } from "./options.js";

/** Calls a task, or runs a function as a step. Either way the journal holds its input. */
export function perform(
  scope: Scope,
  name: string,
  work: Work,
  input: unknown,
  limits?: Limits,
): Promise<Outcome<unknown>> {
  if (typeof work !== "function") return scope.call(name, work, input, { limits });
  const recorded = scope.slice.env.vault.encode(input, `The input of "${name}"`);
  const spec = computation((tools) => work(copyOf(recorded) as never, tools));
  return scope.step(name, {
    ...spec,
    given: () => recorded,
    perform(step) {
      step.begin(recorded);
      return spec.perform(step);
    },
  });
}

/** A failure that also names the steps beside it which have failed by now, so that one `retry` goes back to them all. */
export function withOthers(scope: Scope, stopped: Stopped, names: readonly string[]): Stopped {
  const { error } = stopped;
  if (!error) return stopped;
  const errors = [error, ...names.flatMap((name) => scope.recordOf(name)?.ended?.error ?? [])];
  const also = new Set(errors.flatMap(({ step = [], also = [] }) => [step, ...also].flat()));
  also.delete(error.step ?? "");
  return also.size === 0 ? stopped : { ...stopped, error: { ...error, also: [...also] } };
}

/** What a task that is made of these can be seen to do. */
export function seenIn(works: readonly Work[]): Pick<AnyTask, "parts" | "writes" | "starts" | "models"> {
  const parts = [...new Set(works.filter((work) => typeof work !== "function"))];
  const all = <T>(pick: (task: AnyTask) => readonly T[] | undefined): T[] => [
    ...new Set(parts.flatMap((task) => pick(task) ?? [])),
  ];
  return {
    parts,
    writes: all((task) => task.writes),
    starts: all((task) => task.starts),
    models: all((task) => task.models),
  };
}
