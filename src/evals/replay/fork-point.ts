import type { JournalEvent, NewEvent } from "../../journal/events.js";
import { fold } from "../../journal/fold.js";
import { ancestors, ROOT } from "../../journal/paths.js";
import type { RunState } from "../../journal/state.js";
import type { AnyTask } from "../../runtime/context.js";
import { misuse } from "../../runtime/definition.js";
import type { Lap } from "./laps.js";

/** The step that a fork goes on from, and the run as it stood just before that began. */
export interface ForkPoint {
  lap: Lap;
  path: string;
  history: JournalEvent[];
  before: RunState;
}

const LISTED = 12;

const pathsIn = ({ events }: Lap): string[] => [
  ...new Set(events.flatMap(({ type, path }) => (type === "step.started" || type === "step.ended" ? [path] : []))),
];

const pairsIn = (text: string): Set<string> =>
  new Set(Array.from(text.toLowerCase(), (_, at) => text.toLowerCase().slice(at, at + 2)));

/** The steps whose names are most like this one, in the run's order. */
function near(wanted: string, paths: readonly string[]): string[] {
  const own = pairsIn(wanted);
  const likeness = (text: string): number => {
    const other = pairsIn(text);
    return [...own].filter((pair) => other.has(pair)).length / (own.size + other.size);
  };
  const scored = paths.map((path) => ({
    path,
    score: Math.max(likeness(path), likeness(path.split("/").at(-1) ?? "")),
  }));
  const best = new Set(scored.toSorted((a, b) => b.score - a.score).slice(0, LISTED));
  return scored.filter((each) => best.has(each)).map(({ path }) => path);
}

const listed = (paths: readonly string[]): string => paths.map((path) => `\n  ${path}`).join("");

/** Finds a step by its path, or by the end of it, in the last lap that has one. */
export function forkPoint(run: string, laps: readonly Lap[], at: string, number: number | undefined): ForkPoint {
  const among = number === undefined ? laps : laps.filter((lap) => lap.number === number);
  if (among.length === 0) throw misuse(`Run ${run} has no lap ${number}. Its laps are 1 to ${laps.length}.`);
  for (const lap of among.toReversed()) {
    const paths = pathsIn(lap);
    const [path, ...others] = paths.includes(at) ? [at] : paths.filter((each) => each.endsWith(`/${at}`));
    if (path === undefined) continue;
    if (others.length > 0)
      throw misuse(
        `Run ${run} has several steps named "${at}". Give one of:${listed([path, ...others].slice(0, LISTED))}`,
      );
    const history = lap.events.slice(
      0,
      lap.events.findIndex((event) => event.path === path && event.type.startsWith("step.")),
    );
    return { lap, path, history, before: fold(history) };
  }
  const all = [...new Set(among.flatMap(pathsIn))];
  if (all.length === 0) throw misuse(`Run ${run} has no steps yet, so there is nothing to fork.`);
  throw misuse(`Run ${run} has no step "${at}". The nearest are:${listed(near(at, all))}`);
}

/** The agent that a step belongs to, or else the first that began after it. */
export function agentAt({ lap, path }: ForkPoint, top: AnyTask): string | undefined {
  const started = lap.events.filter((event) => event.type === "step.started");
  const agents = started.filter(({ kind }) => kind === "agent");
  const around = [path, ...ancestors(path)].map((outer) => agents.find((agent) => agent.path === outer)).find(Boolean);
  // The top-level task is no step, so the journal does not say what it is.
  if (!around && top.kind === "agent") return top.name;
  const from = lap.events.find((event) => event.path === path)?.seq ?? 0;
  return (around ?? agents.find(({ seq }) => seq > from))?.source;
}

/**
 * What a fork takes over: the steps that had ended, the tasks around them, and the signals not yet used. Attempts, spending
 * and requests stay with the original, so the fork has no effect to undo and no approval to lean on.
 */
export function inheritedAt({ history, before }: ForkPoint, checksEffects: boolean): NewEvent[] {
  const needed = new Set(before.order.flatMap((path) => [path, ...ancestors(path)]));
  const starts = new Map(history.flatMap((event) => (event.type === "step.started" ? [[event.path, event]] : [])));
  const lastEnd = history.findLast(({ type }) => type === "step.ended")?.seq ?? 0;
  const copy = (event: JournalEvent): NewEvent[] => {
    const { seq, ...body } = event;
    // A choice that no step has acted on yet is made afresh.
    if (body.type === "patch.applied" || (body.type === "switch.applied" && body.kind === "mode"))
      return seq < lastEnd ? [body] : [];
    const record = before.steps.get(event.path);
    if (!needed.has(event.path) || (event !== record?.ended && event !== starts.get(event.path))) return [];
    const inherited = record?.optional ? "optional" : true;
    // An effect's arguments may hold the run's id, so they are compared only when the input has changed.
    if (body.type === "step.started") return [{ ...body, inherited, hash: checksEffects ? body.hash : undefined }];
    if (body.type !== "step.ended") return [];
    return [
      { ...body, inherited, hash: undefined, spent: undefined, signal: body.signal && { ...body.signal, seq: 0 } },
    ];
  };
  const signals = before.signals.map(
    ({ name, value }): NewEvent => ({ type: "signal.received", name, path: ROOT, at: 0, payload: value }),
  );
  return [...history.flatMap(copy), ...signals];
}
