import { isObject } from "../journal/json.js";
import { toLimits } from "../runtime/budget.js";
import { isTask } from "../runtime/ctx.js";
import { checkFunction, checkKeys, checkOneOf, count, misuse, shown } from "../runtime/definition.js";
import type { Limits } from "../runtime/frame.js";
import { type Quorum, toQuorum } from "./join.js";
import type { Arrival, Edge, NodeOptions, State, Work } from "./options.js";

export type Works = Record<string, Work>;
export type AnyState = State<unknown, Works>;

export interface Node {
  name: string;
  work: Work;
  input: ((state: Arrival<unknown, Works>) => unknown) | undefined;
  /** It was given `join`. */
  joins: boolean;
  quorum: Quorum | undefined;
  takesFirst: boolean;
  concurrency: number | undefined;
  limits: Limits | undefined;
  ways: Way[];
}

/** An edge out of one node. */
export interface Way {
  to: string[];
  /** Tells it from earlier edges between the same nodes, if there are any. */
  twin: number | undefined;
  on: string[];
  when: ((state: AnyState) => boolean) | undefined;
  otherwise: boolean;
  /** In words. */
  condition: string | undefined;
  max: number | undefined;
  exhausted: string | undefined;
}

/** A graph's options, checked. */
export interface Plan {
  name: string;
  nodes: Map<string, Node>;
  start: string[];
}

const NODE_NAME = /^\p{L}[\p{L}\p{M}\p{N}_-]{0,99}$/u;
const MAX_CONDITION = 200;

const listOf = <T>(given: T | readonly T[]): T[] => [...new Set(Array.isArray(given) ? given : [given])];

export function checkWork(work: unknown, what: string): asserts work is Work {
  if (!isTask(work) && typeof work !== "function")
    throw misuse(`${what} must be a task or a function, not ${shown(work)}.`);
}

function toNode(name: string, given: unknown, graph: string): Node {
  const what = `${graph}: node "${name}"`;
  if (!NODE_NAME.test(name))
    throw misuse(`${what} must be named with letters, digits, _ and -, beginning with a letter.`);
  const options = (isObject(given) && !isTask(given) ? given : { task: given }) as unknown as NodeOptions<
    Work,
    unknown,
    Works
  >;
  checkKeys(options, ["task", "input", "join", "take", "concurrency", "budget"], what);
  const { task, input, join, take = "all", concurrency, budget } = options;
  checkWork(task, what);
  if (input !== undefined) checkFunction(input, `${what}: input`);
  checkOneOf(take, ["all", "first"], `${what}: take`);
  if (budget !== undefined && (typeof task === "function" || task.kind === "tool"))
    throw misuse(`${what} is a single step, so it has no use for a budget.`);
  return {
    name,
    work: task,
    input,
    joins: join !== undefined,
    quorum: toQuorum(join, 1, what),
    takesFirst: take === "first",
    concurrency: concurrency === undefined ? undefined : count(concurrency, `${what}: concurrency`),
    limits: toLimits(budget, `The budget of ${what}`),
    ways: [],
  };
}

/** The body of a short function, on one line. */
function sourceOf(when: (...args: never[]) => unknown): string {
  const code = String(when)
    .replace(/\s+/g, " ")
    .replace(/^(\([^()]*\)|\w+) ?=> ?/, "");
  return code.length > MAX_CONDITION ? `${code.slice(0, MAX_CONDITION).toWellFormed()}…` : code;
}

function namesIn(nodes: Plan["nodes"], given: unknown, what: string): string[] {
  const names = listOf(given);
  const stranger = names.findIndex((name) => !nodes.has(name as string));
  if (stranger >= 0)
    throw misuse(
      `${what} names ${shown(names[stranger])}, which is no node. There are: ${[...nodes.keys()].join(", ")}.`,
    );
  if (names.length === 0) throw misuse(`${what} names no node.`);
  return names as string[];
}

function addEdge(nodes: Plan["nodes"], edge: Edge<unknown, Works>, what: string): void {
  checkKeys(edge, ["from", "to", "on", "when", "otherwise", "label", "max", "exhausted"], what);
  const { when, otherwise = false, label, max, exhausted } = edge;
  const on = listOf(edge.on ?? "done");
  for (const status of on.length > 0 ? on : [undefined])
    checkOneOf(status, ["done", "failed", "rejected", "cancelled"], `${what}: on`);
  if (when !== undefined) checkFunction(when, `${what}: when`);
  if (typeof otherwise !== "boolean")
    throw misuse(`${what}: otherwise must be true or false, not ${shown(otherwise)}.`);
  if (label !== undefined && typeof label !== "string") throw misuse(`${what}: label must be text.`);
  if (when && otherwise) throw misuse(`${what} has both when and otherwise. Give one.`);
  if (exhausted !== undefined && max === undefined) throw misuse(`${what} has exhausted, and so needs max.`);
  const way: Omit<Way, "twin"> = {
    to: namesIn(nodes, edge.to, `${what}: to`),
    on,
    when,
    otherwise,
    condition: label ?? (when ? sourceOf(when) : otherwise ? "otherwise" : undefined),
    max: max === undefined ? undefined : count(max, `${what}: max`),
    exhausted: exhausted === undefined ? undefined : namesIn(nodes, [exhausted], `${what}: exhausted`)[0],
  };
  for (const from of namesIn(nodes, edge.from, `${what}: from`)) {
    const { ways } = nodes.get(from) as Node;
    ways.push({ ...way, twin: ways.filter(({ to }) => to.join() === way.to.join()).length || undefined });
  }
}

export function toPlan(
  options: { name: string; nodes: unknown; start?: unknown; edges?: unknown },
  what: string,
): Plan {
  const { name, start, edges = [] } = options;
  if (!isObject(options.nodes) || Object.keys(options.nodes).length === 0)
    throw misuse(`${what} needs nodes: a task or function for each name.`);
  if (!Array.isArray(edges)) throw misuse(`${what}: edges must be a list.`);
  const nodes = new Map(Object.entries(options.nodes).map(([key, given]) => [key, toNode(key, given, what)]));
  for (const [index, edge] of edges.entries()) addEdge(nodes, edge, `${what}: edge ${index + 1}`);
  return { name, nodes, start: namesIn(nodes, start ?? [...nodes.keys()][0], `${what}: start`) };
}
