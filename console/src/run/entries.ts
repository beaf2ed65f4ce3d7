import type { Event } from "../api/shapes.js";

type Of<Type> = Extract<Event, { type: Type }>;

/** One line of a timeline: a step from its start to its end, or something else that happened. */
export interface Entry {
  /** Its first event. */
  first: Event;
  depth: number;
  /** For a step: its kind. */
  kind?: string;
  source?: string;
  started?: Of<"step.started">;
  ended?: Of<"step.ended">;
  /** A step that has not ended, in a run that may still end it. */
  open: boolean;
  /** With everything inside it. */
  tokens: number;
  microUsd: number;
  events: Event[];
}

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const nameOf = (path: string): string =>
  path
    .slice(path.lastIndexOf("/") + 1)
    .replaceAll("%2F", "/")
    .replaceAll("%25", "%");

const depthOf = (path: string): number => (path === "" ? 0 : path.split("/").length - 1);
const UNSHOWN = ["run.resumed", "attempt.started", "step.started", "step.ended"];

/** A run's entries, which grow as its events arrive. Each event costs the same, however long the run. */
export class Entries {
  readonly all: Entry[] = [];
  readonly #open = new Map<string, Entry>();

  add(event: Event): void {
    const isOfStep = event.type.startsWith("step.") || event.type === "attempt.started";
    const step = this.#open.get(event.path) ?? (isOfStep ? this.#begin(event) : undefined);
    step?.events.push(event);
    this.#charge(event);
    if (step && (event.type === "step.started" || event.type === "step.ended")) {
      step.kind = event.kind;
      step.source = event.source ?? step.source;
      if (event.type === "step.started") step.started = event;
      else this.#end(step, event);
    }
    if (step && event.type === "attempt.started") step.source ??= event.source;
    if (event.type === "run.ended" || event.type === "run.continued" || event.type === "run.undoing")
      for (const each of this.#open.values()) each.open = false;
    if (event.type === "run.retried") for (const each of this.#open.values()) each.open = true;
    if (event.type === "run.continued") this.#open.clear();
    if (UNSHOWN.includes(event.type) || (step && event.type === "budget.charged")) return;
    const depth = depthOf(event.path) + (step ? 1 : 0);
    this.all.push({ first: event, depth, open: false, tokens: 0, microUsd: 0, events: [event] });
  }

  #begin(first: Event): Entry {
    const entry = { first, depth: depthOf(first.path), kind: "step", open: true, tokens: 0, microUsd: 0, events: [] };
    this.#open.set(first.path, entry);
    this.all.push(entry);
    return entry;
  }

  #end(step: Entry, event: Of<"step.ended">): void {
    step.ended = event;
    step.open = false;
    this.#open.delete(event.path);
  }

  /** `spent` is a difference: a reservation, or the correction that settles one. */
  #charge(event: Event): void {
    if (!("spent" in event) || !event.spent) return;
    for (let path = event.path; path !== ""; path = parentOf(path)) {
      const step = this.#open.get(path);
      if (!step) continue;
      step.tokens += event.spent.tokens;
      step.microUsd += event.spent.microUsd;
    }
  }
}

/** A clipped payload is the beginning of its JSON, where the verdict comes first. */
export function verdictOf({ kind, ended }: Entry): string | undefined {
  if (kind !== "verdict" || !ended) return undefined;
  return /"verdict":"(\w+)"/.exec(ended.clipped ? String(ended.payload) : JSON.stringify(ended.payload ?? null))?.[1];
}
