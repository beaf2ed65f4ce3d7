import type { Json } from "../journal/json.js";
import { checkFunction, count, misuse, shown } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Started } from "../runtime/starting.js";

/** One thing that came from outside. */
export type Message = {
  /** The same for a repeat. It names the run of an item that has no id, and is a signal's key. Default: a hash. */
  key?: string;
  /** What came beside it, for `map`. */
  headers?: Record<string, string>;
} & (
  | { /** An item, or a list of them. */ data: unknown }
  | { file: { name: string; bytes: Uint8Array } }
  | { /** Why it cannot be read. It goes straight to the dead letters. */ unreadable: string; text?: string }
);

/** What a message stands for: an item of the loop, or news for one of its runs. */
export type Meaning = { item: unknown } | { signal: string; run: string; value?: unknown };

/** One or several, or nothing for a message that is ignored. */
export type Meanings = Meaning | readonly Meaning[] | undefined;

export interface SourceOptions<Data = Json> {
  /** Letters, digits, `-` and `_`. What the source remembers is kept under it. Default: its kind. */
  name?: string;
  /** It takes nothing while this many of the loop's runs wait for a worker. Default: 10,000; for a folder, 100,000. */
  backlog?: number;
  /** Called for a message's data, or for each entry of a list. `undefined` ignores it. Default: it is an item. */
  map?(data: Data, message: { key?: string; headers: Record<string, string> }): Meanings | Promise<Meanings>;
}

/** What became of a message. All of it is on disk. */
export interface Receipt {
  runs: Started[];
  /** What went to the dead letters. */
  problems: { row?: number; message: string }[];
}

/** What a source is given. */
export interface Inlet {
  readonly runtime: Runtime;
  /** The name of the loop. */
  readonly task: string;
  /** Aborts when the source must stop. */
  readonly signal: AbortSignal;
  /** By the runtime's clock. */
  now(): number;
  /** Records a message as runs, signals or dead letters. It rejects only if that could not be done: offer it again. */
  take(message: Message): Promise<Receipt>;
  /** What the source last kept in the store. `keep` replaces it, and gives false if another process has meanwhile. */
  recall<Value = Json>(): Promise<{ value: Value | undefined; keep(value: Value): Promise<boolean> }>;
  /** Has `look` called without waiting for its time. */
  wake(): void;
  /** Writes a line to the log. */
  warn(text: string): void;
}

/** A source at work. */
export interface Feed {
  /**
   * Takes what is there, of which the loop has `room` for so many, and gives the time at which to look again. If it throws,
   * the source shows as failing, and is called again after 1 s, 2 s, 4 s and so on up to a minute.
   */
  look?(room: number): Promise<number>;
  /** How many messages wait outside. */
  lag?(): Promise<number | undefined>;
  close?(): void | Promise<void>;
}

/** Something that turns files, rows, ticks or messages into runs and signals. */
export interface Source extends SourceOptions<never> {
  name: string;
  kind: string;
  /** The environment variables that hold its secrets. */
  secrets?: readonly string[];
  /** Called once. Throw for a mistake in the settings, which stops the start; connect in `look`, which is tried again. */
  open(inlet: Inlet): Feed | Promise<Feed>;
}

export const SOURCE_KEYS = ["name", "backlog", "map"];

/** What every source has, from its options. */
export function baseOf<Data>(kind: string, { name = kind, backlog, map }: SourceOptions<Data>): Omit<Source, "open"> {
  return { name, kind, backlog, map };
}

export function checkSources(sources: unknown, loop: string): asserts sources is readonly Source[] {
  if (!Array.isArray(sources)) throw misuse(`The sources of ${loop} must be a list.`);
  const names = new Set<string>();
  for (const source of sources as (Partial<Source> | undefined)[]) {
    if (typeof source?.open !== "function" || typeof source.kind !== "string")
      throw misuse(`Each of the sources of ${loop} must have a name, a kind and open().`);
    const { name, backlog, map } = source;
    if (typeof name !== "string" || !/^[\p{L}\p{N}_-]{1,64}$/u.test(name))
      throw misuse(`A source's name has 1 to 64 letters, digits, - and _, which ${shown(name)} of ${loop} has not.`);
    if (names.has(name)) throw misuse(`Two of the sources of ${loop} are named "${name}". Give each its own name.`);
    names.add(name);
    if (backlog !== undefined) count(backlog, `The backlog of the source ${name}`);
    if (map !== undefined) checkFunction(map, `The map of the source ${name}`);
  }
}

/** The names of environment variables. What is wrong is not shown, since it may be the secret itself. */
export function variablesIn(given: unknown, what: string): string[] {
  const names: unknown[] = [given].flat();
  if (names.length > 0 && names.every((name) => typeof name === "string" && /^[A-Z_][A-Z0-9_]*$/.test(name)))
    return names as string[];
  throw misuse(`${what} must be the name of an environment variable, in capitals, and not its value.`);
}
