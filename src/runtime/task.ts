import { type Budget, toLimits } from "./budget.js";
import { CONDITION_KEYS, type Conditions, conditionsOf } from "./conditions.js";
import { type AnyTask, type Context, IMPLEMENTATION, type Task } from "./context.js";
import { checkFunction, checkKeys, checkName } from "./definition.js";
import { checkSchema, type Schema } from "./schema.js";

export interface TaskOptions<Given, Input, Returned, Output> extends Conditions<NoInfer<Input>, NoInfer<Output>> {
  name: string;
  description?: string;
  input?: Schema<Given, Input>;
  output?: Schema<Returned, Output>;
  /** Shared by everything nested in it. Default: no limits but those of the agents inside. */
  budget?: Budget;
  /** The tasks that it, or anything in it, gives to `ctx.start`. Whoever executes this one then resumes their runs too. */
  starts?: readonly AnyTask[];
  /** It runs again from the top whenever the run resumes, so outside steps it awaits only `ctx`. */
  run: (input: Input, ctx: Context) => Returned | Promise<Returned>;
}

/** Checks what every kind of definition has, and gives the words that name it in errors. */
export function checkDefinition(
  kind: Task["kind"],
  options: Pick<Task, "name" | "input" | "output">,
  keys: readonly string[],
): string {
  const what = `${kind} "${options?.name}"`;
  checkKeys(options, ["name", "description", "input", ...keys, ...CONDITION_KEYS], what);
  checkName(options.name, `The name of this ${kind}`);
  checkSchema(options.input, `${what}: input`);
  checkSchema(options.output, `${what}: output`);
  return what;
}

/** Defines a task in code. */
export function task<Input = unknown, Returned = unknown, Given = Input, Output = Returned>(
  options: TaskOptions<Given, Input, Returned, Output>,
): Task<Given, Output> {
  const what = checkDefinition("task", options, ["output", "budget", "starts", "run"]);
  checkFunction(options.run, `${what}: run`);
  const { name, description, input, output, budget, starts, run } = options;
  const limits = toLimits(budget, `The budget of ${what}`);
  const body = (value: unknown, ctx: Context): unknown => run(value as Input, ctx);
  return {
    kind: "task",
    name,
    description,
    input,
    output,
    starts,
    writes: [],
    [IMPLEMENTATION]: { limits, conditions: conditionsOf(options, what), body },
  };
}
