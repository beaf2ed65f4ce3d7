import { type Json, plain } from "../journal/json.js";
import type { Vault } from "../journal/secrets.js";
import type { Cell, Store } from "../journal/store.js";
import { SWITCH_KINDS } from "../journal/switch-terms.js";
import type { Clock } from "./clock.js";
import { checkKeys, checkOneOf, count } from "./definition.js";
import {
  checkRelease,
  type Setter,
  type Setting,
  type Switch,
  type SwitchChange,
  type Switches,
  type SwitchKind,
  type SwitchName,
  type SwitchQuery,
  type SwitchRecord,
  type SwitchRelease,
  termsOf,
} from "./switch-terms.js";
import { currentUser } from "./user.js";

/** Under this, a runtime has its switchboard. It is not part of the public API. */
export const SWITCHBOARD: unique symbol = Symbol.for("loopwright.switchboard");

interface Surroundings {
  store: Store;
  vault: Vault;
  clock: Clock;
  dryRun: boolean;
}

type Entry = Omit<Switch, "to">;

/** Every switch is in one cell, so that one read brings them all. Its version numbers the changes. */
interface Board {
  switches: Entry[];
  /** The supervisor's last decisions. */
  decisions: string[];
}

/** A switch that is not at `normal`. */
export type InForce = SwitchName & Setting;

const BOARD = "board";
const HISTORY = "history/";
const FRESH_MS = 500;
const DECISIONS_KEPT = 200;
const HISTORY_PAGE = 500;

const keyOf = ({ kind, target }: SwitchName): string => `${kind} ${target}`;
const boardIn = ({ value }: Cell): Board => (value as Board | undefined) ?? { switches: [], decisions: [] };
/** Counts down, since cells are listed in the order of their keys. */
const historyKey = (id: number): string => `${HISTORY}${String(1e12 - id).padStart(12, "0")}`;

function standing({ kind, target, ...settings }: Entry, now: number): Switch {
  const [person, supervisor] = [settings.person, settings.supervisor].map((setting) =>
    (setting?.until ?? Number.POSITIVE_INFINITY) > now ? setting : undefined,
  );
  const to = (person ?? supervisor)?.to ?? "normal";
  return { kind, target, to, ...(person && { person }), ...(supervisor && { supervisor }) };
}

const isSet = ({ person, supervisor }: Entry): boolean => person !== undefined || supervisor !== undefined;

/** One process's copy of the switches. The engine keeps it fresh, so a step reads it without waiting. */
export class Switchboard {
  /** Hear of the switches that a change has lifted or altered. Whoever made or found the change waits for them. */
  readonly listeners = new Set<(lifted: readonly InForce[]) => unknown>();
  readonly #env: Surroundings;
  #entries = new Map<string, Entry>();
  #version = 0;
  #seen: InForce[] = [];
  #read: { at: number; realAt: number; done: Promise<void> } | undefined;
  /** By switch: the probes that have passed in its latest interval. */
  readonly #probes = new Map<string, { from: number; passed: number }>();

  constructor(env: Surroundings) {
    this.#env = env;
  }

  /** Reads the store, unless that was done a moment ago by both the runtime's clock and the real one. */
  refresh(): Promise<void> {
    const [at, realAt] = [this.#env.clock.now(), performance.now()];
    const last = this.#read;
    if (last && at - last.at < FRESH_MS && realAt - last.realAt < FRESH_MS) return last.done;
    const done = this.#env.store.cell("switches", BOARD).then((cell) => this.#take(cell));
    this.#read = { at, realAt, done };
    done.catch(() => {
      if (this.#read?.done === done) this.#read = undefined;
    });
    return done;
  }

  async #take(cell: Cell): Promise<void> {
    if (cell.version > this.#version) {
      this.#version = cell.version;
      this.#entries = new Map(boardIn(cell).switches.map((entry) => [keyOf(entry), entry]));
    }
    const before = this.#seen;
    this.#seen = [...this.#entries.values()].flatMap(({ kind, target }) => this.inForce(kind, target) ?? []);
    const kept = new Set(this.#seen.map((each) => JSON.stringify(each)));
    const lifted = before.filter((each) => !kept.has(JSON.stringify(each)));
    if (lifted.length > 0) await Promise.all([...this.listeners].map((listener) => listener(lifted)));
  }

  inForce(kind: SwitchKind, target: string): InForce | undefined {
    const entry = this.#entries.size === 0 ? undefined : this.#entries.get(keyOf({ kind, target }));
    // A dry run causes no effect, so it has nothing to wait for.
    if (!entry || (kind === "intake" && this.#env.dryRun)) return undefined;
    const { to, person, supervisor } = standing(entry, this.#env.clock.now());
    return to === "normal" ? undefined : { kind, target, ...((person ?? supervisor) as Setting) };
  }

  /** A loop's concurrency, which is never above its cap. */
  concurrency(task: string, cap: number | undefined): number | undefined {
    const to = this.inForce("concurrency", task)?.to;
    return typeof to === "number" ? Math.min(to, cap ?? to) : cap;
  }

  #interval(on: InForce): { from: number; passed: number } | undefined {
    if (!on.probe) return undefined;
    const { everyMs, count } = on.probe;
    const from = on.at + Math.floor((this.#env.clock.now() - on.at) / everyMs) * everyMs;
    if (from <= on.at) return undefined;
    if (this.#probes.get(keyOf(on))?.from !== from) this.#probes.set(keyOf(on), { from, passed: 0 });
    const interval = this.#probes.get(keyOf(on));
    return interval && interval.passed < count ? interval : undefined;
  }

  hasPass(on: InForce): boolean {
    return this.#interval(on) !== undefined;
  }

  /** Lets one probe through, if this interval has any left. */
  takePass(on: InForce): boolean {
    const interval = this.#interval(on);
    if (interval) interval.passed++;
    return interval !== undefined;
  }

  async list(): Promise<Switch[]> {
    await this.#take(await this.#env.store.cell("switches", BOARD));
    const now = this.#env.clock.now();
    return structuredClone([...this.#entries.values()].map((entry) => standing(entry, now)).filter(isSet));
  }

  async set(change: SwitchChange): Promise<Switch> {
    return this.#change("person", change, termsOf(change, this.#env.clock.now()));
  }

  async release(name: SwitchRelease): Promise<Switch> {
    checkRelease(name);
    return this.#change("person", name, undefined);
  }

  /** Sets the supervisor's side of a switch; `normal` clears it. A repeat of a recent `decision` changes nothing. */
  async supervise(change: SwitchChange, decision: string): Promise<Switch> {
    const terms = termsOf(change, this.#env.clock.now());
    const signed = { ...change, by: change.by ?? "supervisor" };
    return this.#change("supervisor", signed, terms.to === "normal" ? undefined : terms, decision);
  }

  async #change(
    as: Setter,
    { kind, target, by = currentUser(), why }: SwitchRelease,
    terms: Pick<Setting, "to" | "until" | "probe"> | undefined,
    decision?: string,
  ): Promise<Switch> {
    const { store, vault, clock } = this.#env;
    const name = { kind, target };
    for (;;) {
      const cell = await store.cell("switches", BOARD);
      const [{ switches, decisions }, at] = [boardIn(cell), clock.now()];
      const old = standing(switches.find((each) => keyOf(each) === keyOf(name)) ?? name, at);
      if ((decision !== undefined && decisions.includes(decision)) || !(terms || old[as])) {
        await this.#take(cell);
        return old;
      }
      const signed = { by, at, why: why ? vault.scrub(why) : undefined };
      const others = switches.filter((each) => keyOf(each) !== keyOf(name));
      const changed = { ...old, [as]: terms && { ...terms, ...signed } };
      const board: Board = {
        switches: [...others, changed]
          .map((each) => standing(each, at))
          .filter(isSet)
          .map(({ to: _, ...entry }) => entry)
          .sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1)),
        decisions: [decision ?? [], decisions].flat().slice(0, DECISIONS_KEPT),
      };
      const id = cell.version + 1;
      const record: SwitchRecord = { id, ...name, as, to: as === "person" ? "auto" : "normal", ...terms, ...signed };
      const value = plain(board, "The switches") as Json;
      await vault.save();
      const stored = await store.setCells("switches", [
        { key: BOARD, version: cell.version, value },
        { key: historyKey(id), version: 0, value: plain(record, "A switch") },
      ]);
      if (!stored) continue;
      await this.#take({ key: BOARD, version: id, value });
      return plain(standing(changed, at), "A switch") as unknown as Switch;
    }
  }

  async history(query: SwitchQuery = {}): Promise<SwitchRecord[]> {
    checkKeys(query, ["kind", "target", "before", "limit"], "A query for switches");
    const { kind, target, before, limit = 100 } = query;
    if (kind !== undefined) checkOneOf(kind, SWITCH_KINDS, "A switch's kind");
    const page = kind === undefined && target === undefined ? count(limit, "limit") : HISTORY_PAGE;
    const found: SwitchRecord[] = [];
    let after = before === undefined ? undefined : historyKey(Math.min(count(before, "before"), 1e12));
    while (found.length < count(limit, "limit")) {
      const cells = await this.#env.store.cells("switches", HISTORY, { after, limit: page });
      const records = cells.map(({ value }) => value as unknown as SwitchRecord);
      found.push(
        ...records.filter((each) => each.kind === (kind ?? each.kind) && each.target === (target ?? each.target)),
      );
      if (cells.length < page) break;
      after = cells.at(-1)?.key;
    }
    return found.slice(0, limit);
  }
}

export function switchesOf(board: () => Switchboard): Switches {
  return {
    list: async () => board().list(),
    set: async (change) => board().set(change),
    release: async (name) => board().release(name),
    history: async (query) => board().history(query),
  };
}
