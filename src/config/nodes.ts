import { fanOut } from "../graph/fan-out.js";
import type { Arrival, NodeOptions, Work } from "../graph/options.js";
import type { Works } from "../graph/plan.js";
import type { JsonObject } from "../journal/json.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import { approvalNode, questionNode } from "./asking.js";
import { listExpression, type Values } from "./expressions/expression.js";
import { fields, itemsOf, type Scope } from "./expressions/names.js";
import { template, textTemplate } from "./expressions/template.js";
import type { Library, Role } from "./library.js";
import { say } from "./problems.js";
import type { GraphNode, Spec } from "./reading/format.js";
import type { Source } from "./reading/scalars.js";
import type { Scalar } from "./reading/tree.js";
import { placeOf, samePlace } from "./reading/walk.js";
import { shapeOf } from "./shapes.js";
import { given } from "./tools/guards.js";
import { type Placed, workOf } from "./work.js";

type Written = Spec<typeof GraphNode>;
type Come = Arrival<unknown, Works>;

/** A node whose task is known. Its expressions wait until the outputs of all nodes are. */
export interface Resolved extends Placed {
  written: Written;
  summary?: Scalar;
}

const value = (given: unknown): unknown => given;

export function resolveNode(name: string, written: Written, role: Role, library: Library): Resolved {
  if ("approval" in written)
    return { written, task: approvalNode(name, written), input: written.input, summary: written.approval };
  if ("question" in written) {
    const answer = shapeOf(written.answer, library.source);
    const task = questionNode(name, answer, written);
    return { written, task, input: written.input, summary: written.question, output: jsonSchemaOf(answer) };
  }
  // With `each`, a budget is for all the items together. Either way it is the node's.
  const own = "instructions" in written ? samePlace(written, { ...written, budget: undefined }) : written;
  return { written, ...workOf(name, own, role, library) };
}

/** The shape of a node's output, given that of its task's. */
export function outputOf({ written }: Resolved, one: JsonObject | undefined): JsonObject | undefined {
  if (!("each" in written)) return one;
  return fields({ outputs: { type: "array", items: one ?? {} }, missing: { type: "array" } });
}

/** What a graph gives a node that does not say. */
function arrived({ input, from, outputs, failures, missing }: Come): unknown {
  const [only] = from;
  if (only === undefined) return input;
  if (from.length === 1 && missing.length === 0) return only in outputs ? outputs[only] : failures[only];
  return {
    outputs: Object.fromEntries(from.flatMap((node) => (node in outputs ? [[node, outputs[node]]] : []))),
    missing,
  };
}

/** Gives the node's options, and the shape of what one run of its task gives. */
export function nodeOf(
  name: string,
  node: Resolved,
  state: Scope,
  source: Source,
): { options: () => NodeOptions<Work, unknown, Works>; output: JsonObject | undefined } {
  const { written, task } = node;
  const { each, join, concurrency, maxItems, take, budget } =
    "kind" in written ? ({} as Exclude<Written, Scalar>) : written;
  const outer = { ...state, from: { type: "array" }, missing: { type: "array" } };
  const list = each && listExpression(each, outer, source);
  if (maxItems && !each)
    source.problems.add(placeOf(written, "maxItems"), say('"maxItems" needs "each".', "写了“maxItems”就要写“each”。"));
  const scope = list ? { ...outer, item: itemsOf(list.shape), index: { type: "integer" } } : outer;
  const make = node.input && template(node.input, scope, source);
  const words = node.summary && textTemplate(node.summary, scope, source);
  const inputFor = (values: Values, otherwise: () => unknown): unknown => {
    const data = make ? make(values) : otherwise();
    return words ? { summary: words(values).trim() || name, data } : data;
  };
  const work: Work = task ?? value;
  const options = (): NodeOptions<Work, unknown, Works> => {
    if (!list) {
      const input = make || words ? (come: Come) => inputFor(come, () => arrived(come)) as never : undefined;
      return given({ task: work, input, join, concurrency, take, budget });
    }
    const input = (come: Come): never =>
      list(come).map((item, index) => inputFor({ ...come, item, index }, () => item)) as never;
    return given({
      task: fanOut(work, given({ name: `${name}-each`, join, concurrency, maxItems })),
      input,
      take,
      budget,
    });
  };
  return { options, output: task ? node.output : make?.shape };
}
