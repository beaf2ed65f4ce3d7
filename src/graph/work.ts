import { copyOf } from "../journal/json.js";
import type { AnyTask } from "../runtime/context.js";
import { computation } from "../runtime/ctx.js";
import type { Outcome } from "../runtime/outcome.js";
import type { Scope } from "../runtime/scope.js";
import type { Limits } from "../runtime/step.js";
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
    perform(step) {
      step.begin(recorded);
      return spec.perform(step);
    },
  });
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
