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
  /** The values that those conditions read. */
  read?: Record<string, Json | undefined>;
}

/** The way that a run took through its graphs, nested ones included, in its latest lap. Give it `runtime.events(id)`. */
export function trace(events: readonly JournalEvent[]): Visit[] {
  const visits = new Map<string, Visit>();
  /** These three are by the path of a node. */
  const [sent, latest, outputs] = [
    new Map<string, string[]>(),
    new Map<string, Visit>(),
    new Map<string, Json | undefined>(),
  ];
  const visit = (graph: string, node: string, step: string): Visit => {
    const place = childPath(graph, node);
    if (!visits.has(step)) {
      // Visits that had to wait their turn share what led to the first of them.
      latest.set(place, { node, step, input: undefined, after: sent.get(place) ?? latest.get(place)?.after ?? [] });
      visits.set(step, latest.get(place) as Visit);
      sent.delete(place);
    }
    return visits.get(step) as Visit;
  };
  const leave = (graph: string, { from, step: name, status, ms, edges }: Transition): void => {
    const step = childPath(graph, name);
    const read = edges.flatMap((edge) => edge.read ?? []).map((each) => [each, outputs.get(childPath(graph, each))]);
    Object.assign(visit(graph, from, step), { status, ms, edges, read: Object.fromEntries(read) });
    for (const to of edges.flatMap((edge) => (edge.taken ? edge.to : [])))
      sent.set(childPath(graph, to), [...(sent.get(childPath(graph, to)) ?? []), step]);
  };
  const lap = events.findLastIndex(({ type }) => type === "run.continued" || type === "run.created");
  outputs.set("$input", events[lap]?.payload);
  for (const event of events.slice(lap + 1)) {
    if (event.type === "run.undoing") break;
    const graph = ancestors(event.path)[0] ?? ROOT;
    if (event.type === "step.started") {
      if (event.kind === "graph") outputs.set(childPath(event.path, "$input"), event.payload);
      if (event.node !== undefined) visit(graph, event.node, event.path).input = event.payload;
    } else if (event.type === "step.ended" && event.kind !== "transition") {
      const { status, payload: output, detail, ms } = event;
      const ended = visits.get(event.path);
      if (ended) outputs.set(childPath(graph, Object.assign(ended, { status, output, detail, ms }).node), output);
    } else if (event.type === "step.ended" && event.status === "done") {
      const record = event.payload as unknown as Transition | Joining;
      if ("join" in record) visit(graph, record.join, childPath(graph, record.step)).missing = record.missing;
      else leave(graph, record);
    }
  }
  return [...visits.values()];
}

/** The visits that led to a step, oldest first, with those that it is inside. */
export function leadingTo(visits: readonly Visit[], step: string): Visit[] {
  const byStep = new Map(visits.map((visit) => [visit.step, visit]));
  const asksHere = ({ step: own, edges = [] }: Visit): boolean => edges.some((edge) => stepToAsk(own, edge) === step);
  const found = new Set([step, ...ancestors(step), ...visits.filter(asksHere).map((visit) => visit.step)]);
  for (const path of found) for (const before of byStep.get(path)?.after ?? []) found.add(before);
  return visits.filter((visit) => found.has(visit.step));
}
