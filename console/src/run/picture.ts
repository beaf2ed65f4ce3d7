import type { Outline, Way } from "../api/shapes.js";
import { type Entry, nameOf, parentOf } from "./entries.js";

/** One visit to a box. */
export interface Stop {
  node: string;
  step: string;
  /** Missing until it has ended. */
  status?: string;
  ms?: number;
  /** The boxes that led here. */
  from: string[];
}

/** One level of a run: what could have happened there, and what did. */
export interface Picture {
  nodes: (Outline["nodes"][number] & { stops: Stop[] })[];
  edges: (Outline["edges"][number] & { taken: number })[];
  stops: Stop[];
  /** It has no outline, and is drawn from its steps. */
  derived: boolean;
  /** It is a maker-checker loop, whose boxes and arrows have fixed names. */
  isLoop?: true;
  /** The boxes that were left out. */
  more: number;
}

const MAX_NODES = 60;
const uncounted = (name: string): string => name.replace(/[ #-]?\d+$/, "") || name;

const stopAt = (node: string, { first, ended }: Entry): Stop => ({
  node,
  step: first.path,
  status: ended?.status,
  ms: ended?.ms,
  from: [],
});

const inOrder = (stops: Stop[]): Stop[] =>
  stops.map((stop, index) => ({ ...stop, from: index > 0 ? [(stops[index - 1] as Stop).node] : [] }));

/** The steps of a maker-checker loop, as visits to the boxes of its outline. */
function stopsOfLoop(steps: Entry[], level: string, outline: Outline, isDone: boolean): Stop[] {
  const last = outline.nodes.some(({ name }) => name === "act") ? "act" : "done";
  const stops = steps.flatMap((entry): Stop[] => {
    const [parent, name] = [parentOf(entry.first.path), nameOf(entry.first.path)];
    if (parent !== level) return parentOf(parent) === level && /^checker \d+$/.test(name) ? [stopAt(name, entry)] : [];
    if (/^check \d+$/.test(name)) return [];
    return [stopAt(/^make \d+$/.test(name) ? "maker" : /^help \d+$/.test(name) ? "person" : last, entry)];
  });
  if (isDone && stops.at(-1)?.node !== last) stops.push({ node: last, step: "", status: "done", from: [] });
  // All that `act` does is one visit.
  return inOrder(stops.filter((stop, index) => stop.node !== last || stops[index + 1]?.node !== last));
}

function drawn(outline: Outline, stops: Stop[], derived: boolean): Picture {
  const nodes = new Map(
    outline.nodes
      .slice(0, derived ? MAX_NODES : undefined)
      .map((node) => [node.name, { ...node, stops: [] as Stop[] }]),
  );
  const edges = new Map<string, Picture["edges"][number]>();
  for (const edge of outline.edges) {
    const key = JSON.stringify([edge.from, edge.to]);
    const label = [edges.get(key)?.label, edge.label].filter(Boolean).join(" / ");
    edges.set(key, { ...edge, label, taken: 0 });
  }
  for (const stop of stops) {
    nodes.get(stop.node)?.stops.push(stop);
    for (const from of new Set(stop.from)) {
      const key = JSON.stringify([from, stop.node]);
      const edge = edges.get(key) ?? { from, to: stop.node, taken: 0 };
      edges.set(key, { ...edge, taken: edge.taken + 1 });
    }
  }
  const between = [...edges.values()].filter(({ from, to }) => nodes.has(from) && nodes.has(to));
  return { nodes: [...nodes.values()], edges: between, stops, derived, more: outline.nodes.length - nodes.size };
}

/** The latest lap that has steps. A run may begin one more only to end. */
function latestLap(entries: Entry[]): Entry[] {
  const lastStep = entries.findLastIndex(({ kind }) => kind);
  return entries.slice(
    entries.findLastIndex(({ first }, index) => index < lastStep && first.type === "run.continued") + 1,
  );
}

/** `level` is the path of the step that is looked into, and `outline` that step's own, if it has one. */
export function pictureOf(level: string, outline: Outline | null, way: Way, entries: Entry[]): Picture {
  const lap = latestLap(entries);
  const steps = lap.filter(({ kind, source }) => kind && kind !== "transition" && source !== "equipment");
  const visits = way.visits.filter(({ step }) => parentOf(step) === level);
  const nodeAt = new Map(visits.map(({ step, node }) => [step, node]));
  const visited = visits.map((visit) => ({ ...visit, from: visit.after.flatMap((step) => nodeAt.get(step) ?? []) }));
  if (outline && visits.length === 0 && outline.start[0] === "maker") {
    const isDone = lap.some(({ first }) => first.type === "run.ended" && first.status === "done");
    return { ...drawn(outline, stopsOfLoop(steps, level, outline, isDone), false), isLoop: true };
  }
  const here = steps.filter(({ first }) => parentOf(first.path) === level);
  if (outline && (visits.length > 0 || here.length === 0)) return drawn(outline, visited, false);
  const stops =
    visits.length > 0 ? visited : inOrder(here.map((entry) => stopAt(uncounted(nameOf(entry.first.path)), entry)));
  const kinds = new Map(here.map(({ first, kind }) => [first.path, kind]));
  const nodes = new Map(stops.map(({ node, step }) => [node, { name: node, kind: kinds.get(step) ?? "step" }]));
  return drawn({ start: [], nodes: [...nodes.values()], edges: [] }, stops, visits.length === 0);
}
