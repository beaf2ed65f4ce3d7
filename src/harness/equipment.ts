import { channel } from "node:diagnostics_channel";
import { isStoreFault, LoopwrightError } from "../journal/errors.js";
import { type Json, sha256 } from "../journal/json.js";
import type { AnyTask } from "../runtime/context.js";
import type { Environment } from "../runtime/environment.js";
import type { Slice } from "../runtime/slice.js";
import { never, type Step } from "../runtime/step.js";
import type { Toolbox } from "./toolbox.js";

/** One line of what `doctor` says. */
export interface Diagnosis {
  check: string;
  status: "ok" | "warning" | "fault";
  detail: string;
  /** How to mend it. */
  mend?: string;
}

/** A judge of an agent's output. It should give a verdict. */
export interface Rule {
  name: string;
  judge(review: { agent: string; input: unknown; work: unknown }): unknown;
}

/** What an agent has for its next turn, besides what it was defined with. */
export interface Gear {
  instructions?: string;
  tools: readonly AnyTask[];
  rules?: readonly Rule[];
}

export interface Occasion<Seen> {
  step: Step;
  archive: Archive;
  /** What the last look gave, in this agent or earlier in its session. */
  earlier: Seen | undefined;
  /** False if the step must not wait, because a model's call waits for it. */
  mayWait: boolean;
  goal: string;
  /** The agent's own tools, and the calls that it has made. */
  toolbox: Toolbox;
  calls: readonly { tool: string; input: Json | undefined; status: string }[];
}

/** Something outside the code that equips an agent, and that may change while a run goes on. */
export interface Supply<Seen = unknown> {
  /** Its name in the journal. */
  readonly key: string;
  /** Supplies may share a key only if they are parts of the same thing. */
  readonly origin?: string;
  /** Looks at the world, before each turn. What it gives is journaled, so anything large goes in the archive. */
  look(occasion: Occasion<Seen>): Promise<Seen | undefined>;
  /** Makes gear of what was seen, live and on replay. */
  unpack(seen: Seen, archive: Archive, env: Environment): Promise<Gear>;
  examine(): Promise<Diagnosis[]>;
}

export const SUPPLIES: unique symbol = Symbol.for("loopwright.supplies");

export interface Equipment<Kind extends string = string> {
  readonly kind: Kind;
  readonly [SUPPLIES]: readonly Supply[];
}

export function isEquipment(value: unknown): value is Equipment {
  return typeof value === "object" && value !== null && SUPPLIES in value;
}

// A channel is known by its name, so it also reaches another copy of this module that a user's file has loaded.
const definitions = channel("loopwright:supply");

export function equipment<Kind extends string>(kind: Kind, supplies: readonly Supply[]): Equipment<Kind> {
  for (const supply of supplies) definitions.publish(supply);
  return { kind, [SUPPLIES]: supplies };
}

/** The supplies that are defined while `load` runs. */
export async function suppliesDefinedBy(load: () => Promise<void>): Promise<Supply[]> {
  const supplies: Supply[] = [];
  const hear = (supply: unknown): void => void supplies.push(supply as Supply);
  definitions.subscribe(hear);
  await load().finally(() => definitions.unsubscribe(hear));
  return supplies;
}

const PUT_AGAIN_MS = 600_000;
const MAX_REMEMBERED = 10_000;
const putAt = new WeakMap<Environment["store"], Map<string, number>>();

/** Values that many runs see alike. The store holds each once, and a journal only its hash. */
export class Archive {
  readonly #env: Environment;
  readonly #texts = new Map<string, string>();

  constructor(env: Environment) {
    this.#env = env;
  }

  async keep(value: object): Promise<string> {
    const { store, vault } = this.#env;
    const text = JSON.stringify(vault.scrub(value as Json));
    const hash = sha256(text);
    // Writing waits for the disk, so it is done seldom, but often enough that a prune sees the blob as in use.
    const keptAt = putAt.get(store) ?? new Map<string, number>();
    if (Date.now() - (keptAt.get(hash) ?? 0) > PUT_AGAIN_MS) {
      await store.putBlob(Buffer.from(text));
      if (keptAt.size >= MAX_REMEMBERED) keptAt.clear();
      putAt.set(store, keptAt.set(hash, Date.now()));
    }
    this.#texts.set(hash, text);
    return hash;
  }

  async fetch<Value>(hash: string): Promise<Value> {
    const text = this.#texts.get(hash) ?? (await this.#env.store.blob(hash));
    if (text === undefined)
      throw new LoopwrightError("STORE_DAMAGED", `The blob ${hash} is missing. Restore the store from a backup.`);
    return JSON.parse(typeof text === "string" ? text : Buffer.from(text).toString()) as Value;
  }
}

/** Lets task code await a read of the archive. A fault of the store ends the slice, as anywhere, and not the run. */
export async function outOfStore<T>(slice: Slice, reading: Promise<T>): Promise<T> {
  try {
    return await slice.hold(reading);
  } catch (error) {
    if (!isStoreFault(error)) throw error;
    slice.fail(error);
    return never();
  }
}

const warned = new Set<string>();
const MAX_WARNINGS = 1000;

/** Tells whoever runs this process, once, however many runs meet the same thing. */
export function warnOnce(message: string): void {
  if (warned.has(message) || warned.size >= MAX_WARNINGS) return;
  warned.add(message);
  process.emitWarning(message.replace(/[\p{Cc}\p{Cf}]+/gu, " "), "LoopwrightWarning");
}
