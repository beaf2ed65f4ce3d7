import type { JournalEvent, StepKind } from "../../journal/events.js";
import { fold, NO_USAGE } from "../../journal/fold.js";
import { ancestors, isWithin, ROOT } from "../../journal/paths.js";
import type { RunState } from "../../journal/state.js";

export const UNITS = ["turns", "rounds", "tokens"] as const;
export type Unit = (typeof UNITS)[number];

/** What one execution of a task used of one unit. */
export interface Use {
  /** Missing for the top-level task. */
  task: string | undefined;
  unit: Unit;
  used: number;
  /** It came to a good end, so this is all that it needed. */
  finished: boolean;
  /** A budget of this unit stopped it short of that, so it needed more, by an unknown amount. */
  cut: boolean;
}

const BUDGETED: ReadonlySet<StepKind> = new Set(["task", "agent", "loop", "graph"]);

/** A budget starts afresh with each lap. Steps that undo a run are left out. */
function lapsOf(events: readonly JournalEvent[]): JournalEvent[][] {
  const laps: JournalEvent[][] = [];
  for (const event of events) {
    if (event.type === "run.undoing") break;
    if (event.type === "run.created" || event.type === "run.continued") laps.push([]);
    laps.at(-1)?.push(event);
  }
  return laps;
}

/** By a loop's path: its last round, and whether that passed. */
function lastRounds({ steps }: RunState): Map<string, { round: number; passed: boolean }> {
  const rounds = new Map<string, { round: number; passed: boolean }>();
  for (const [path, { ended }] of steps)
    if (ended?.round !== undefined && ended.status === "done")
      rounds.set(ancestors(path)[0] as string, { round: ended.round, passed: ended.passed === true });
  return rounds;
}

function usesInLap(state: RunState, loop: string, isLast: boolean): Use[] {
  const requests = [...state.requests.values()].map(({ opened }) => opened);
  const short = requests.filter(({ needs }) => needs !== undefined);
  const nameAt = (path: string): string => (path === ROOT ? loop : (state.steps.get(path)?.source ?? ""));
  // An agent's planner and other helpers draw on its budget, and have none of their own.
  const isHelper = (path: string): boolean => nameAt(path).startsWith(`${nameAt(ancestors(path)[0] as string)}.`);
  const nested = [...state.steps].filter(([path, { kind }]) => BUDGETED.has(kind) && !isHelper(path));
  const rounds = lastRounds(state);
  const outOfRounds = new Set(
    requests.filter(({ reason }) => reason === "max_rounds").map(({ path }) => ancestors(path)[0]),
  );
  return [ROOT, ...nested.map(([path]) => path)].flatMap((path): Use[] => {
    const task = path === ROOT ? undefined : nameAt(path);
    const finished =
      path === ROOT ? !isLast || state.ended?.status === "done" : state.steps.get(path)?.ended?.status === "done";
    const spent = state.spent.get(path) ?? NO_USAGE;
    const uses = (["turns", "tokens"] as const).flatMap((unit): Use[] => {
      // A budget inside it or around it stops it as surely as its own.
      const stops = (request: (typeof short)[number]): boolean =>
        request.needs === unit && (isWithin(path, request.path) || isWithin(request.path, path));
      const cut = !finished && short.some(stops);
      return spent.turns > 0 || cut ? [{ task, unit, used: spent[unit], finished, cut }] : [];
    });
    const last = rounds.get(path);
    if (!last) return uses;
    // A loop that takes over at an impasse asks nobody, so there its rounds are taken to have run out.
    const cut = !last.passed && (finished || outOfRounds.has(path));
    return [...uses, { task, unit: "rounds", used: last.round, finished: last.passed, cut }];
  });
}

/** What each task in a run used, each time that it was executed. */
export function usesIn(loop: string, events: readonly JournalEvent[]): Use[] {
  const laps = lapsOf(events);
  return laps.flatMap((lap, index) => usesInLap(fold(lap), loop, index === laps.length - 1));
}
