import { fanOut } from "../graph/fan-out.js";
import type { Arrival, NodeOptions, Work } from "../graph/options.js";
import type { Works } from "../graph/plan.js";
import type { JsonObject } from "../journal/json.js";
import { type AnyConditions, CONDITION_KEYS } from "../runtime/conditions.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import { approvalNode, questionNode } from "./asking.js";
import { conditionsOf } from "./described.js";
import { listExpression, type Values } from "./expressions/expression.js";
import { fields, itemsOf, type Scope } from "./expressions/names.js";
import { template, textTemplate } from "./expressions/template.js";
import { given } from "./given.js";
import type { Library, Role } from "./library.js";
import { say } from "./problems.js";
import type { GraphNode, Spec } from "./reading/format.js";
import { flagIn, type Source } from "./reading/scalars.js";
import type { Scalar } from "./reading/tree.js";
import { placeOf, samePlace } from "./reading/walk.js";
import { shapeOf } from "./shapes.js";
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
  if ("approval" in written) {
    const { approval: summary, input } = written;
    if (summary.plain && flagIn(summary.text) !== undefined) {
      const en = 'On a node, "approval" is the line that a person reads. To ask only at times, put "when" on the edge.';
      const zh = "节点上的“approval”是给人看的那句话。如果只在某些情况下审批，请在边上写“when”。";
      library.source.problems.add(summary.at, say(en, zh));
    }
    return { written, task: approvalNode(name, written, conditionsOf(written, {}, library.source)), input, summary };
  }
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

/** An approval and an agent have their own. Those of any other node are about its whole list. */
function listConditions({ written }: Resolved, output: JsonObject | undefined, source: Source): AnyConditions {
  if (!("task" in written || "value" in written)) return {};
  if (written.each) return conditionsOf(written, { input: { type: "array" }, output }, source);
  for (const key of CONDITION_KEYS.filter((each) => each in written)) {
    const en = `On a node, "${key}" needs "each". Otherwise put it on the task itself, or on the graph.`;
    source.problems.add(
      placeOf(written, key),
      say(en, `节点上的“${key}”要和“each”一起用。否则请写在任务本身或整个图上。`),
    );
  }
  return {};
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
  const output = task ? node.output : make?.shape;
  const conditions = listConditions(node, outputOf(node, output), source);
  const work: Work = task ?? value;
  const options = (): NodeOptions<Work, unknown, Works> => {
    if (!list) {
      const input = make || words ? (come: Come) => inputFor(come, () => come.given) as never : undefined;
      return given({ task: work, input, join, concurrency, take, budget });
    }
    const input = (come: Come): never =>
      list(come).map((item, index) => inputFor({ ...come, item, index }, () => item)) as never;
    return given({
      task: fanOut(work, given({ name: `${name}-each`, join, concurrency, maxItems, ...conditions })),
      input,
      take,
      budget,
    });
  };
  return { options, output };
}
