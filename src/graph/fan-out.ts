import { LoopwrightError } from "../journal/errors.js";
import type { Json } from "../journal/json.js";
import { CONDITION_KEYS, type Conditions, conditionsOf } from "../runtime/conditions.js";
import { type Context, IMPLEMENTATION, type Task } from "../runtime/context.js";
import { endAs, scopeOf } from "../runtime/ctx.js";
import { checkKeys, checkName, count } from "../runtime/definition.js";
import type { Outcome, Stopped } from "../runtime/outcome.js";
import type { Scope } from "../runtime/scope.js";
import { lineageAround, lineageOf } from "../runtime/versions.js";
import { type Quorum, shortfall, toQuorum } from "./join.js";
import type { InputOf, Join, Missing, OutputOf, Work } from "./options.js";
import { checkWork } from "./plan.js";
import { perform, seenIn, withOthers } from "./work.js";

export interface FanOutOptions<Input = unknown, Output = unknown>
  extends Conditions<readonly Input[], Gathered<Output>> {
  /** Default: the task's name with `-each`. */
  name?: string;
  /** How many items are under way at once, waiting or not. Default: 8. */
  concurrency?: number;
  /** Default: `all`, with which the first item that is not done ends it. With `atLeast: 0` it takes whatever comes. */
  join?: Join;
  /** A longer list fails before any item begins. Default: 10,000. */
  maxItems?: number;
}

export interface Gathered<Output> {
  /** Of the items that are done, in the list's order. */
  outputs: Output[];
  /** The others, by their index from 0. */
  missing: (Omit<Missing, "node"> & { index: number })[];
}

interface FanOut {
  name: string;
  work: Work;
  concurrency: number;
  quorum: Quorum | undefined;
  maxItems: number;
}

const stepOf = (index: number): string => `#${index + 1}`;

/** Keeps a window of items under way, until the join is met or cannot be. */
function spread(
  { work, concurrency, quorum }: FanOut,
  items: readonly unknown[],
  scope: Scope,
): Promise<Map<number, Outcome<unknown>>> {
  const ended = new Map<number, Outcome<unknown>>();
  let [next, done] = [0, 0];
  const isOver = (): boolean => {
    if (ended.size === items.length) return true;
    if (!quorum) return done < ended.size;
    return (!quorum.wait && done >= quorum.atLeast) || items.length - (ended.size - done) < quorum.atLeast;
  };
  return new Promise((resolve, reject) => {
    const keepBusy = async (): Promise<void> => {
      while (next < items.length && !isOver()) {
        const index = next++;
        const outcome = await perform(scope, stepOf(index), work, items[index]);
        if (isOver()) return;
        ended.set(index, outcome);
        if (outcome.status === "done") done++;
      }
      if (isOver()) resolve(ended);
    };
    for (let lane = 0; lane < Math.max(1, Math.min(concurrency, items.length)); lane++) keepBusy().catch(reject);
  });
}

async function gather(fan: FanOut, items: unknown, ctx: Context): Promise<Gathered<unknown>> {
  const { name, quorum, maxItems } = fan;
  const scope = scopeOf(ctx);
  if (!Array.isArray(items))
    throw new LoopwrightError(
      "INVALID_INPUT",
      `The input of ${name} must be a list, not ${JSON.stringify(items)?.slice(0, 80)}.`,
    );
  if (items.length > maxItems)
    throw new LoopwrightError(
      "TOO_MANY_ITEMS",
      `${name} was given ${items.length} items, and its maxItems is ${maxItems}.`,
    );
  const ended = await spread(fan, items, scope);
  const end = (stopped: Stopped): Promise<never> =>
    endAs(
      scope,
      withOthers(
        scope,
        stopped,
        items.map((_, index) => stepOf(index)),
      ),
    );
  const causes = [...ended.values()].filter((outcome): outcome is Stopped => outcome.status !== "done");
  const gathered: Gathered<unknown> = { outputs: [], missing: [] };
  for (const index of items.keys()) {
    const outcome = ended.get(index) ?? ({ status: "dropped", reason: "dropped", detail: "" } as const);
    if (outcome.status === "done") gathered.outputs.push(outcome.output);
    else if (!quorum && outcome.status !== "dropped")
      return end({ ...outcome, detail: `Item ${index + 1} of ${items.length}: ${outcome.detail}` });
    else gathered.missing.push({ index, status: outcome.status, reason: outcome.reason, detail: outcome.detail });
  }
  const got = gathered.outputs.length;
  if (!quorum || got >= quorum.atLeast) return gathered;
  const missing = gathered.missing.map((each) => ({ ...each, name: `item ${each.index + 1}` }));
  return end(shortfall({ name, path: scope.path, atLeast: quorum.atLeast, got }, missing, causes));
}

/** A task that does another for each item of a list, and joins the results. */
export function fanOut<W extends Work>(
  work: W,
  options: FanOutOptions<InputOf<W>, OutputOf<W>> = {},
): Task<readonly InputOf<W>[], Gathered<OutputOf<W>>> {
  checkWork(work, "The work of fanOut");
  checkKeys(options, ["name", "concurrency", "join", "maxItems", ...CONDITION_KEYS], "fanOut");
  const { name = `${work.name || "work"}-each`, concurrency = 8, join, maxItems = 10_000 } = options;
  checkName(name, "fanOut: name");
  const what = `fanOut "${name}"`;
  const fan: FanOut = {
    name,
    work,
    concurrency: count(concurrency, `${what}: concurrency`),
    quorum: toQuorum(join, 0, what),
    maxItems: count(maxItems, `${what}: maxItems`),
  };
  const inner = typeof work === "function" ? undefined : lineageOf(work.output);
  const lineage = lineageAround(inner, (recorded, upgrade) => {
    const gathered = recorded as { outputs: Json[] };
    return { ...gathered, outputs: gathered.outputs.map((output) => upgrade(output) ?? null) };
  });
  const remark = `for each, ${concurrency} at a time`;
  const node = {
    name: work.name || "work",
    kind: typeof work === "function" ? "function" : work.kind,
    remark,
  } as const;
  return {
    kind: "task",
    name,
    ...seenIn([work]),
    outline: { start: [node.name], nodes: [node], edges: [], remark },
    [IMPLEMENTATION]: {
      lineage,
      conditions: conditionsOf(options, what),
      body: (items, ctx) => gather(fan, items, ctx),
    },
  };
}
