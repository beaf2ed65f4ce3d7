import { LoopwrightError, messageOf } from "../journal/errors.js";
import type { EndStatus } from "../journal/events.js";
import type { Missing } from "./options.js";
import type { AnyState, Node, Way } from "./plan.js";

/** One edge, as a transition found it. */
export interface Turning {
  to: string[];
  /** Counts the earlier edges between the same nodes. */
  twin?: number;
  condition?: string;
  /** The nodes whose outputs the condition read, and `$input` for the graph's input. */
  read?: string[];
  taken: boolean;
  /** Its condition held, and it had already been taken this often, which is its bound. */
  exhausted?: number;
  /** It is no edge of its own, and was taken in place of one at its bound. */
  instead?: true;
}

/** What the journal holds of the way out of a node. */
export interface Transition {
  from: string;
  /** The name of the visit's step: the node's, with a number from the second on. */
  step: string;
  status: EndStatus;
  /** From the node's start to its end, waits included. */
  ms: number;
  edges: Turning[];
}

/** What the journal holds of the way into a join. */
export interface Joining {
  join: string;
  step: string;
  came: string[];
  missing: Missing[];
}

/** The step in which a person is asked about an edge at its bound. It sits beside the visit that the edge leaves. */
export const stepToAsk = (visit: string, { to, twin }: Turning): string =>
  `${visit} again to ${to.join(", ")}${twin ? ` (${twin + 1})` : ""}`;

/** Calls a function that the graph was given, and names it if it throws. */
export function consult<T>(what: string, call: () => T): T {
  try {
    const value = call();
    if (!(value instanceof Promise)) return value;
    value.catch(() => {});
    throw new Error("It gave a promise. Work that waits belongs in a node.");
  } catch (error) {
    throw new LoopwrightError("GRAPH_ERROR", `${what} failed: ${messageOf(error)}`);
  }
}

/** Decides the edges out of a node. `tally` says how often an edge was taken, and how often it may be. */
export function choose(
  node: Node,
  status: EndStatus,
  view: (onRead: (name: string) => void) => AnyState,
  tally: (way: Way) => { taken: number; allowed: number },
): Turning[] {
  const ways = node.ways.filter(({ on }) => on.includes(status));
  const held = new Set<Way>();
  const looked = new Map<Way, Set<string>>();
  for (const way of ways) {
    if (way.otherwise || (node.takesFirst && held.size > 0)) continue;
    const { when, to } = way;
    const read = new Set<string>();
    looked.set(way, read);
    if (
      !when ||
      consult(`The condition from ${node.name} to ${to.join(", ")}`, () => when(view((name) => read.add(name))))
    )
      held.add(way);
  }
  const matched = [...held].some(({ when }) => when || node.takesFirst);
  for (const way of ways.filter(({ otherwise }) => otherwise && !matched)) held.add(way);
  return ways.flatMap((way): Turning[] => {
    const { to, twin, condition, exhausted } = way;
    const read = looked.get(way);
    const edge = { to, twin, condition, read: read?.size ? [...read] : undefined };
    if (!held.has(way)) return read ? [{ ...edge, taken: false }] : [];
    const { taken, allowed } = tally(way);
    if (taken < allowed) return [{ ...edge, taken: true }];
    const spent = { ...edge, taken: exhausted === undefined, exhausted: taken };
    return exhausted === undefined
      ? [spent]
      : [spent, { to: [exhausted], condition: "exhausted", taken: true, instead: true }];
  });
}
