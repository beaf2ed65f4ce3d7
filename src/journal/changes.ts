import type { JournalEvent } from "./events.js";
import { isObject, type Json, sha256 } from "./json.js";
import { ancestors, childPath, ROOT } from "./paths.js";

/** One place where two values differ. `path` is a JSON Pointer. Something added has no `before`, and something removed no `after`. */
export interface Difference {
  path: string;
  before?: Json;
  after?: Json;
}

/** Something that a run recorded, set against what it had recorded under that name before. */
export interface Change {
  id: string;
  /** That of the run's trace. */
  traceId: string;
  /** Its event. */
  seq: number;
  at: number;
  step: string;
  /** `$input`, `$result`, or the path of a step or node, without the number of its visit or round. */
  name: string;
  diff: Difference[];
}

export function diff(before: Json | undefined, after: Json | undefined, path = ""): Difference[] {
  if (!(Array.isArray(before) && Array.isArray(after)) && !(isObject(before) && isObject(after))) {
    if (before === after) return [];
    return [{ path, ...(before === undefined ? {} : { before }), ...(after === undefined ? {} : { after }) }];
  }
  const [old, next] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...next.keys()])].flatMap((key) =>
    diff(old.get(key), next.get(key), `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`),
  );
}

const NO_STATE = new Set(["transition", "sleep", "undo"]);
const uncounted = (path: string): string => path.replace(/ \d+(?=\/|$)/g, "");

/** A run's state is its input, its result, and what its top-level steps and its graphs' nodes gave. These are the changes to it. */
export function changesOf(run: string, traceId: string, events: readonly JournalEvent[]): Change[] {
  const state = new Map<string, Json | undefined>();
  const nodes = new Map<string, string>();
  const nameOf = (event: JournalEvent): string | undefined => {
    const parent = ancestors(event.path)[0];
    if (event.type === "run.created" || event.type === "run.continued") return "$input";
    if (event.type === "run.reported" || (event.type === "run.ended" && event.status === "done")) return "$result";
    if (event.type === "step.started" && event.node !== undefined)
      nodes.set(event.path, childPath(uncounted(parent ?? ROOT), event.node));
    if (event.type !== "step.ended" || event.status !== "done" || NO_STATE.has(event.kind)) return undefined;
    return nodes.get(event.path) ?? (parent === ROOT ? uncounted(event.path) : undefined);
  };
  return events.flatMap((event) => {
    const name = nameOf(event);
    const differences = name === undefined ? [] : diff(state.get(name), event.payload);
    if (name === undefined || differences.length === 0) return [];
    state.set(name, event.payload);
    const { seq, at, path: step } = event;
    return [{ id: `c${sha256(`${run}\n${seq}`).slice(0, 15)}`, traceId, seq, at, step, name, diff: differences }];
  });
}
