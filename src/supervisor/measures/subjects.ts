import { Buckets, type Grid } from "./buckets.js";
import { type Failure, type MeasureQuery, SUBJECT_KINDS, type Subject, type SubjectKind } from "./shapes.js";
import { Sums } from "./sums.js";

/** Users' code may make up names without end. Beyond this many of a kind in one loop, they are counted together. */
const MAX_NAMES = 200;
const OTHERS = "(others)";
export const MAX_FAILURES = 10;

export interface Kept {
  subject: Required<Subject>;
  buckets: Buckets;
  /** Oldest first. */
  failures: Failure[];
}

/** Adds to a list of the newest few, oldest first. Runs are read one by one, so not everything comes in order. */
export function keepNewest<Item extends { at: number }>(list: Item[], item: Item, most: number): void {
  let place = list.length;
  while (place > 0 && (list[place - 1] as Item).at > item.at) place--;
  if (place === 0 && list.length >= most) return;
  if (place === list.length) list.push(item);
  else list.splice(place, 0, item);
  if (list.length > most) list.shift();
}

const order = (a: string, b: string): number => (a < b ? -1 : Number(a > b));

const inOrder = (a: Subject, b: Subject): number =>
  SUBJECT_KINDS.indexOf(a.kind) - SUBJECT_KINDS.indexOf(b.kind) ||
  order(a.loop ?? "", b.loop ?? "") ||
  order(a.name, b.name);

/** What is kept for each subject within each loop. */
export class Subjects {
  readonly #grid: Grid;
  readonly #byLoop = new Map<string, Record<SubjectKind, Map<string, Kept>>>();

  constructor(grid: Grid) {
    this.#grid = grid;
  }

  get loops(): string[] {
    return [...this.#byLoop.keys()];
  }

  of(kind: SubjectKind, given: string, loop: string): Kept {
    const known = this.#byLoop.get(loop)?.[kind].get(given);
    if (known) return known;
    const kinds = this.#byLoop.get(loop) ?? { loop: new Map(), node: new Map(), tool: new Map(), model: new Map() };
    const name = kinds[kind].size < MAX_NAMES ? given : OTHERS;
    const kept = kinds[kind].get(name) ?? {
      subject: { kind, name, loop },
      buckets: new Buckets(this.#grid),
      failures: [],
    };
    kinds[kind].set(name, kept);
    this.#byLoop.set(loop, kinds);
    return kept;
  }

  *matching({ kind, name, loop }: MeasureQuery): Generator<Kept> {
    for (const [each, kinds] of this.#byLoop)
      if (each === (loop ?? each))
        for (const of of kind ? [kind] : SUBJECT_KINDS)
          for (const kept of kinds[of].values()) if (kept.subject.name === (name ?? kept.subject.name)) yield kept;
  }

  age(): void {
    for (const [loop, kinds] of this.#byLoop) {
      for (const names of Object.values(kinds))
        for (const [name, { buckets }] of names) {
          buckets.age();
          if (buckets.isEmpty) names.delete(name);
        }
      if (Object.values(kinds).every((names) => names.size === 0)) this.#byLoop.delete(loop);
    }
  }

  /** The subjects that have anything in a window, in order. */
  total(query: MeasureQuery, since: number, until: number): { subject: Subject; sums: Sums }[] {
    const totals = new Map<string, { subject: Subject; sums: Sums }>();
    for (const { subject: own, buckets } of this.matching(query)) {
      const { kind, name } = own;
      const subject = query.loop === undefined && (kind === "tool" || kind === "model") ? { kind, name } : own;
      const key = JSON.stringify(subject);
      const total = totals.get(key) ?? { subject, sums: new Sums() };
      if (buckets.addTo(total.sums, since, until)) totals.set(key, total);
    }
    return [...totals.values()].sort((a, b) => inOrder(a.subject, b.subject));
  }
}
