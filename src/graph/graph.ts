import { toLimits } from "../runtime/budget.js";
import { conditionsOf } from "../runtime/conditions.js";
import { type Context, IMPLEMENTATION, type Task } from "../runtime/context.js";
import { checkFunction } from "../runtime/definition.js";
import type { Outline } from "../runtime/outline.js";
import { checkDefinition } from "../runtime/task.js";
import type { GraphOptions, Work } from "./options.js";
import { type Plan, toPlan, type Works } from "./plan.js";
import { Topology } from "./topology.js";
import { type Graph, Walk } from "./walk.js";
import { seenIn } from "./work.js";

function outlineOf({ nodes, start }: Plan): Outline {
  return {
    start,
    nodes: [...nodes.values()].map(({ name, work, joins, quorum, concurrency }) => ({
      name,
      ...(typeof work === "function"
        ? { kind: "function" }
        : { kind: work.kind, task: work.name, inside: work.kind === "graph" ? work.outline : undefined }),
      remark:
        [
          typeof work !== "function" && work.outline?.remark,
          joins && `join ${quorum ? `at least ${quorum.atLeast}` : "all"}`,
          concurrency && `${concurrency} at once`,
        ]
          .filter(Boolean)
          .join(", ") || undefined,
    })),
    edges: [...nodes.values()].flatMap(({ name: from, ways }) =>
      ways.flatMap(({ to, on, condition, max, exhausted }) => {
        const failures = on.filter((status) => status !== "done");
        const label =
          [failures.length > 0 && on.join(" or "), condition, max && `at most ${max}`].filter(Boolean).join(", ") ||
          undefined;
        const edges = to.map((target) => ({ from, to: target, label, error: !on.includes("done") }));
        return exhausted === undefined ? edges : [...edges, { from, to: exhausted, label: "exhausted", error: true }];
      }),
    ),
  };
}

/** Defines a graph: tasks as nodes, and edges that say what follows what. Every transition is journaled. */
export function graph<
  Nodes extends Record<string, Work>,
  Input = unknown,
  Returned = unknown,
  Output = Returned,
  Given = Input,
>(options: GraphOptions<Given, Input, Nodes, Returned, Output>): Task<Given, Output> {
  const what = checkDefinition("graph", options, ["output", "budget", "nodes", "start", "edges", "result", "report"]);
  const { name, description, input, output, result, report } = options as GraphOptions<
    unknown,
    unknown,
    Works,
    unknown,
    unknown
  >;
  if (result !== undefined) checkFunction(result, `${what}: result`);
  if (report !== undefined) checkFunction(report, `${what}: report`);
  const plan = toPlan(options, what);
  const whole: Graph = { ...plan, topology: new Topology(plan, what), result, report };
  const limits = toLimits(options.budget, `The budget of ${what}`);
  const body = (value: unknown, ctx: Context): Promise<unknown> => new Walk(whole, value, ctx).run();
  return {
    kind: "graph",
    name,
    description,
    input,
    output,
    ...seenIn([...plan.nodes.values()].map(({ work }) => work)),
    outline: outlineOf(plan),
    [IMPLEMENTATION]: { limits, conditions: conditionsOf(options, what), body },
  };
}
