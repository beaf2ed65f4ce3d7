import { graph } from "../graph/graph.js";
import type { Edge as EdgeOptions, GraphOptions } from "../graph/options.js";
import type { Works } from "../graph/plan.js";
import type { JsonObject } from "../journal/json.js";
import type { AnyTask } from "../runtime/context.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import { conditionsOf, shapesOf } from "./described.js";
import { condition, locate } from "./expressions/expression.js";
import { fields, type Scope } from "./expressions/names.js";
import { template } from "./expressions/template.js";
import { given } from "./given.js";
import type { Library, Role } from "./library.js";
import { nodeOf, outputOf, resolveNode } from "./nodes.js";
import { both, type Offset, say, suggestion } from "./problems.js";
import type { Edge, Graph, Spec } from "./reading/format.js";
import type { Source } from "./reading/scalars.js";
import type { Scalar } from "./reading/tree.js";
import { placeOf } from "./reading/walk.js";

type Written = Spec<typeof Graph>;
type Way = EdgeOptions<unknown, Works>;

const TEXT = { type: "string" };
const FAILURE = fields({ node: TEXT, status: TEXT, reason: TEXT, detail: TEXT });
const ARROW = /-{1,2}>|=>|→/;

/** Reads what names nodes, and notes each name that is none. */
class Ways {
  readonly #state: Scope;
  readonly #shapes: Record<string, JsonObject>;
  readonly #source: Source;

  constructor(state: Scope, source: Source) {
    this.#state = state;
    this.#shapes = state.outputs?.properties as Record<string, JsonObject>;
    this.#source = source;
  }

  /** No node's name has a comma in it, so "a, b" is two. */
  names(written: readonly Scalar[]): string[] {
    return written.flatMap((node) => this.#namesIn(node.text, node));
  }

  #namesIn(text: string, within: Scalar): string[] {
    const names = text
      .replace(/^\s*\[|\]\s*$/g, "")
      .split(/[,，、]/)
      .map((name) => name.trim());
    for (const name of names.filter((each) => !Object.hasOwn(this.#shapes, each))) {
      const cause = say(`There is no node "${name}".`, `没有名为“${name}”的节点。`);
      const hint = /^(?:end|start|done|结束|开始)$/i.test(name)
        ? say(
            "A graph begins at its first node, and ends where no edge leads on.",
            "图从第一个节点开始，没有边可走时就结束。",
          )
        : suggestion(name, Object.keys(this.#shapes));
      this.#source.problems.add(locate(name, within, this.#source), both(cause, hint));
    }
    return names;
  }

  /** `a -> b, c -> d`. */
  #chain(written: Scalar): Way[] {
    const stops = written.text.split(ARROW);
    if (stops.length < 2) {
      const en = 'An edge is "a -> b", or has "from" and "to" on lines of their own.';
      this.#source.problems.add(written.at, say(en, "边要写成“a -> b”，或者分行写“from”和“to”。"));
      return [];
    }
    const names = stops.map((stop) => this.#namesIn(stop, written));
    return names.slice(1).map((to, index) => ({ from: names[index] as string[], to }));
  }

  of(written: Scalar | Spec<typeof Edge>): Way[] {
    if ("kind" in written) return this.#chain(written);
    const { otherwise, max, exhausted } = written;
    const from = this.names(written.from);
    const [only, other] = from;
    const hasOne = only !== undefined && other === undefined;
    const holds =
      written.when &&
      condition(written.when, hasOne ? { ...this.#state, output: this.#shapes[only] } : this.#state, this.#source);
    if (written.when && hasOne && holds?.used.has("output") && written.on && !written.on.includes("done")) {
      const en = `A node that is not done has no output. Look at failures.${only}, as in failures.${only}.reason.`;
      this.#source.problems.add(
        locate("output", written.when, this.#source),
        say(en, `没有完成的节点没有 output。请用 failures.${only}，例如 failures.${only}.reason。`),
      );
    }
    return [
      given({
        ...{ from, to: this.names(written.to), otherwise, max, exhausted: exhausted && this.names([exhausted])[0] },
        on: written.on?.map((status) => (status === "error" ? "failed" : status)),
        // The journal notes what a condition reads, so the state is not copied.
        when: holds && ((state) => holds(Object.create(state, { output: { get: () => state.outputs[only ?? ""] } }))),
        label: written.label ?? holds?.text,
      }),
    ];
  }
}

export function graphOf(name: string, written: Written, role: Role, library: Library): () => AnyTask {
  const { source } = library;
  const shapes = shapesOf(written, source);
  const names = Object.keys(written.nodes);
  const resolved = Object.entries(written.nodes).flatMap(([key, node]) =>
    node ? [{ key, node: resolveNode(key, node, role, library) }] : [],
  );
  const forAll = (shape: JsonObject | undefined): JsonObject =>
    fields(Object.fromEntries(names.map((node) => [node, shape])), "nodes");
  const outputs = forAll(undefined);
  const known = outputs.properties as JsonObject;
  for (const { key, node } of resolved) known[key] = outputOf(node, node.output) ?? {};
  const input = jsonSchemaOf(shapes.input);
  const state = {
    input,
    outputs,
    failures: forAll(FAILURE),
    visits: forAll({ type: "integer" }),
    guidance: { type: "array" },
  };
  const nodes = resolved.map(({ key, node }) => {
    const { options, output } = nodeOf(key, node, state, source);
    known[key] = outputOf(node, output) ?? {};
    return { key, options };
  });
  const ways = new Ways(state, source);
  const parts = given({
    ...{ name, ...shapes, ...conditionsOf(written, { input, outputs, output: jsonSchemaOf(shapes.output) }, source) },
    start: written.start && ways.names(written.start),
    edges: written.edges?.flatMap((edge) => ways.of(edge)),
    result: written.result && template(written.result, state, source),
    report: written.report && template(written.report, state, source),
  });
  return () => {
    const made = Object.fromEntries(nodes.map(({ key, options }) => [key, options()]));
    return graph({ ...parts, nodes: made } as GraphOptions<unknown, unknown, Works, unknown, unknown>);
  };
}

/** The edge or the node that one of the library's refusals is about. */
export function placeInGraph(message: string, { nodes, edges = [] }: Written): Offset | undefined {
  const cause = message.replace(/^graph ".*?": /, "");
  const spelt = edges.flatMap((edge) => {
    if (!("kind" in edge))
      return [{ at: placeOf(edge), from: edge.from.map(({ text }) => text), to: edge.to.map(({ text }) => text) }];
    const stops = edge.text.split(ARROW);
    return stops.slice(1).map((to, index) => ({ at: edge.at, from: [stops[index] ?? ""], to: [to] }));
  });
  const [, number] = /^edge (\d+)/.exec(cause) ?? [];
  if (number) return spelt[Number(number) - 1]?.at;
  const [, from = "", to = ""] = /(\S+) → (\S+) has no bound/.exec(cause) ?? [];
  const names = (texts: string[], node: string): boolean =>
    texts
      .join()
      .split(/[\s,，、[\]]+/)
      .includes(node);
  if (from) return spelt.find((edge) => names(edge.from, from) && names(edge.to, to))?.at;
  const [, node] = /"(.*?)"/.exec(cause) ?? [];
  return node !== undefined && Object.hasOwn(nodes, node) ? placeOf(nodes, node) : undefined;
}
