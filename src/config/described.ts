import type { JsonObject } from "../journal/json.js";
import type { Budget } from "../runtime/budget.js";
import type { AnyConditions, Rules } from "../runtime/conditions.js";
import { jsonSchemaOf, type Schema } from "../runtime/schema.js";
import { condition, type Expression } from "./expressions/expression.js";
import { fields, type Scope } from "./expressions/names.js";
import { given } from "./given.js";
import type { Loop, Spec } from "./reading/format.js";
import type { Source } from "./reading/scalars.js";
import { shapeOf } from "./shapes.js";

type Written = Pick<
  Spec<typeof Loop>,
  "description" | "input" | "output" | "budget" | "preconditions" | "postconditions" | "invariants"
>;
type Options = AnyConditions & { description?: string; input?: Schema; output?: Schema; budget?: Budget };

const CALLS = { type: "array", items: fields({ tool: { type: "string" }, input: undefined, output: undefined }) };

/** With no sentence of its own, a rule is known by its expression. */
function rulesOf<Facts extends object>(
  written: Written["invariants"],
  scope: Scope,
  source: Source,
  judge = (holds: Expression<boolean>, facts: Facts): boolean => holds(facts),
): Rules<Facts> | undefined {
  if (!written) return undefined;
  const rules = Object.entries(written).flatMap(([sentence, node]) => {
    if (!node) return [];
    const holds = condition(node, scope, source);
    return [[Array.isArray(written) ? holds.text.slice(0, 500) : sentence, (facts: Facts) => judge(holds, facts)]];
  });
  return Object.fromEntries(rules);
}

/**
 * An invariant holds while an output that it needs is not there yet. The runtime tells that by what is read of
 * `outputs`, and CEL asks whether a field exists, and for `constructor`, before it reads.
 */
function judgeInvariant(holds: Expression<boolean>, facts: { outputs: object; output: unknown }): boolean {
  if (holds.used.has("output") && facts.output === undefined) return true;
  const outputs = new Proxy(facts.outputs, {
    get: (all, name) => (name === "constructor" ? Object : Reflect.get(all, name)),
    getOwnPropertyDescriptor: (all, name) =>
      Reflect.get(all, name) === undefined ? undefined : Reflect.getOwnPropertyDescriptor(all, name),
  });
  return holds(Object.create(facts, { outputs: { value: outputs } }) as object);
}

export function conditionsOf(written: Written, { input, output, outputs }: Scope, source: Source): AnyConditions {
  return given({
    preconditions: rulesOf(written.preconditions, { input }, source),
    postconditions: rulesOf(written.postconditions, { input, output }, source),
    invariants: rulesOf(written.invariants, { input, output, outputs, calls: CALLS }, source, judgeInvariant),
  });
}

export function shapesOf(written: Written, source: Source): Omit<Options, keyof AnyConditions> {
  const { description, budget } = written;
  return given({ description, budget, input: shapeOf(written.input, source), output: shapeOf(written.output, source) });
}

/** The options that every kind of task has, and the shape of its input. */
export function describedBy(written: Written, source: Source): { options: Options; input: JsonObject | undefined } {
  const shapes = shapesOf(written, source);
  const [input, output] = [jsonSchemaOf(shapes.input), jsonSchemaOf(shapes.output)];
  return { options: { ...shapes, ...conditionsOf(written, { input, output }, source) }, input };
}
