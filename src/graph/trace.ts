import type { EndStatus, JournalEvent } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import { ancestors, childPath, ROOT } from "../journal/paths.js";
import { type Joining, stepToAsk, type Transition, type Turning } from "./transition.js";

/** One visit to a node, as the journal has it. */
export interface Visit {
  node: string;
  /** The path of its step. */
  step: string;
  input: Json | undefined;
  /** Missing until it has ended. */
  status?: EndStatus;
  output?: Json;
  detail?: string;
  ms?: number;
  /** The steps of the visits that led here. */
  after: string[];
  missing?: Joining["missing"];
  /** The edges out of it, with their conditions. */
  edges?: Turning[];
}

/** The way that a run took through its graphs, nested ones included, in its latest lap. Give it `runtime.events(id)`. */
export function trace(events: readonly JournalEvent[]): Visit[] {
  const visits = new Map<string, Visit>();
  const sent = new Map<string, Set<string>>();
  const visit = (graph: string, node: string, step: string): Visit => {
    const known = visits.get(step);
    if (known) return known;
    const fresh: Visit = { node, step, input: undefined, after: [...(sent.get(childPath(graph, node)) ?? [])] };
    sent.delete(childPath(graph, node));
    visits.set(step, fresh);
    return fresh;
  };
  for (const event of events.slice(
    Math.max(
      0,
      events.findLastIndex(({ type }) => type === "run.continued"),
    ),
  )) {
    if (event.type === "run.undoing") break;
    if (event.type !== "step.started" && event.type !== "step.ended") continue;
    const graph = ancestors(event.path)[0] ?? ROOT;
    if (event.type === "step.started") {
      if (event.node !== undefined) visit(graph, event.node, event.path).input = event.payload;
    } else if (event.kind !== "transition") {
      const { status, payload: output, detail, ms } = event;
      Object.assign(visits.get(event.path) ?? {}, { status, output, detail, ms });
    } else if (event.status === "done") {
      const record = event.payload as unknown as Transition | Joining;
      const step = childPath(graph, record.step);
      if ("join" in record) visit(graph, record.join, step).missing = record.missing;
      else {
        Object.assign(visit(graph, record.from, step), { status: record.status, ms: record.ms, edges: record.edges });
        for (const to of record.edges.flatMap((edge) => (edge.taken ? edge.to : [])))
          sent.set(childPath(graph, to), (sent.get(childPath(graph, to)) ?? new Set()).add(step));
      }
    }
  }
  return [...visits.values()];
}

/** The visits that led to a step, oldest first, with those that it is inside. */
export function leadingTo(visits: readonly Visit[], step: string): Visit[] {
  const byStep = new Map(visits.map((visit) => [visit.step, visit]));
  const asksHere = ({ step: own, edges = [] }: Visit): boolean => edges.some(({ to }) => stepToAsk(own, to) === step);
  const found = new Set([step, ...ancestors(step), ...visits.filter(asksHere).map((visit) => visit.step)]);
  for (const path of found) for (const before of byStep.get(path)?.after ?? []) found.add(before);
  return visits.filter((visit) => found.has(visit.step));
}
