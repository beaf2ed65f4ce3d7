import type { Usage } from "./events.js";
import { NO_USAGE } from "./fold.js";
import type { Interval, TrendFilter } from "./store.js";

/** `place` counts intervals from 0. */
type Placed = { task: string; place: number };
export type Starts = Placed & Pick<Interval, "started" | "escalated"> & Usage;
export type Ends = Placed & Pick<Interval, "ended" | "done" | "rounds" | "p50Ms" | "p95Ms">;

const NOTHING = { started: 0, escalated: 0, usage: NO_USAGE, ended: 0, done: 0, rounds: 0, p50Ms: null, p95Ms: null };

/** Puts what a store has counted by start together with what it has counted by end. Every store uses it. */
export function joinIntervals({ since, stepMs }: TrendFilter, starts: Starts[], ends: Ends[]): Interval[] {
  const intervals = new Map<string, Interval>();
  const add = (task: string, place: number, counts: Partial<Interval>): void => {
    const key = `${place} ${task}`;
    intervals.set(key, { task, from: since + place * stepMs, ...NOTHING, ...intervals.get(key), ...counts });
  };
  for (const { task, place, started, escalated, ...usage } of starts) add(task, place, { started, escalated, usage });
  for (const { task, place, ...counts } of ends) add(task, place, counts);
  return [...intervals.values()].sort((a, b) => (a.task === b.task ? a.from - b.from : a.task < b.task ? -1 : 1));
}
