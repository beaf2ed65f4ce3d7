import { messageOf } from "../journal/errors.js";
import { isObject, sha256 } from "../journal/json.js";
import { misuse, shown } from "../runtime/definition.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Started } from "../runtime/starting.js";
import { isOutage, type Prepared, runIdOf, takeReading } from "./intake.js";
import { hashOf } from "./masking.js";
import { familyOf, type Passes } from "./passes.js";
import type { Problem, Reading } from "./recipe.js";
import type { Meaning, Message, Receipt, Source } from "./source.js";
import { checkShape } from "./tables/table.js";
import { within } from "./within.js";

/** A loop as its sources see it. */
export interface Target {
  runtime: Runtime;
  prepared: Prepared;
  passes: Pick<Passes, "inTurn">;
}

export type DataMessage = Extract<Message, { data: unknown }> & {
  /** The entries of its list that count, when only some are retried. */
  rows?: number[];
  /** It is a tick: the key names the run even if the item has an id, and text goes to a recipe's `take`. */
  namesRun?: boolean;
};
type Named = Pick<Source, "name" | "map">;
/** `row` is the place in the message's list, and `key` tells it from the rest of the message. */
type Placed<What> = What & { row?: number; key?: string };

type KeyedReading = Reading<unknown> & { keys: (string | undefined)[] };

const MAP_MS = 30_000;

/** A key of any length and with any characters, as part of a run's id. */
const tidyKey = (key: string): string => (/^[^\p{Cc}\p{Cs}]{1,200}$/u.test(key) ? key : sha256(key).slice(0, 32));

export const entriesOf = (data: unknown): unknown[] | undefined => (Array.isArray(data) ? data : undefined);

function checkMeaning(meaning: unknown): asserts meaning is Meaning {
  const isSignal = isObject(meaning) && typeof meaning.signal === "string" && typeof meaning.run === "string";
  if (!isObject(meaning) || isSignal === "item" in meaning)
    throw misuse("map must give { item } or { signal, run, value }, a list of those, or undefined.");
}

async function meaningsOf(
  runtime: Runtime,
  source: Named,
  { data, key, rows, headers = {} }: DataMessage,
  problems: Problem[],
): Promise<Placed<Meaning>[]> {
  const entries = entriesOf(data);
  checkShape(entries?.length ?? 0);
  const all: Placed<Meaning>[] = [];
  for (const [index, entry] of (entries ?? [data]).entries()) {
    const row = entries && (rows?.[index] ?? index + 1);
    try {
      const given = source.map ? source.map(entry as never, { key, headers }) : { item: entry };
      const meant = given instanceof Promise ? await within(MAP_MS, "It", () => given) : given;
      const meanings: unknown[] = meant === undefined ? [] : [meant].flat();
      const hash =
        key || meanings.every((each) => !isObject(each) || "item" in each) ? undefined : await hashOf(runtime, entry);
      const placed = meanings.map((meaning, place) => {
        checkMeaning(meaning);
        const parts = key ? [tidyKey(key), row, meanings.length > 1 ? place + 1 : undefined] : [];
        // Without a key, an item goes by its own hash, and a signal by that of the entry that it came from.
        const own = parts.filter(Boolean).join("/") || ("item" in meaning ? undefined : `${hash}/${place}`);
        return { ...meaning, row, key: own };
      });
      for (const each of placed) all.push(each);
    } catch (error) {
      problems.push({ row, message: `The source's map failed: ${messageOf(error)}` });
    }
  }
  return all;
}

/** Items go through the recipe's own reader of JSON together, as the rows of one export. */
async function readingOf(
  { prepared: { recipe, setup }, passes }: Target,
  source: Named,
  items: readonly Placed<{ item: unknown }>[],
): Promise<KeyedReading> {
  const { read, extensions = [".json"] } = recipe;
  const asLines = extensions.includes(".jsonl");
  if (!read || items.length === 0 || !(asLines || extensions.includes(".json")))
    return { items: [...items], keys: items.map(({ key }) => key) };
  const lines = items.map(({ item }) => JSON.stringify(item ?? null));
  const isOne = lines.length === 1 && (items[0]?.row === undefined || asLines);
  const bytes = Buffer.from(isOne || asLines ? lines.join("\n") : `[${lines.join(",\n")}]`);
  const file = { name: `${source.name}.${asLines ? "jsonl" : "json"}`, bytes, hash: sha256(bytes) };
  const reading = await passes.inTurn(() => read(file, setup));
  const at = (row = 0): Placed<object> | undefined => items[lines.length === 1 ? 0 : row - 1];
  const keys = reading.items.map(({ row }, place) => {
    const { key } = at(row) ?? items[0] ?? {};
    const isAlone = at(row) !== undefined && (lines.length > 1 || reading.items.length === 1);
    return key && (isAlone ? key : `${key}/${place + 1}`);
  });
  const placed = <Each extends { row?: number }>(each: Each): Each => ({ ...each, row: at(each.row)?.row ?? each.row });
  return { ...reading, items: reading.items.map(placed), problems: reading.problems?.map(placed), keys };
}

/** A tick's text is what the command line would be given. No other message's is, since it may name any path. */
async function argumentOf(
  { runtime, prepared: { recipe, setup }, passes }: Target,
  { namesRun }: DataMessage,
  [first, other]: readonly Placed<{ item: unknown }>[],
): Promise<KeyedReading | undefined> {
  const [{ take }, { item, key } = {}] = [recipe, first];
  if (!take || !namesRun || other || typeof item !== "string") return undefined;
  const reading = await passes.inTurn(() => take(item, setup, { files: runtime.files }));
  return { ...reading, keys: reading.items.map((_, place) => (place === 0 ? key : `${key}/${place + 1}`)) };
}

async function signalRun(
  { runtime, prepared }: Target,
  source: Named,
  { signal, run, value, key }: Placed<Extract<Meaning, { signal: string }>>,
): Promise<Started> {
  const task = (await runtime.get(run))?.task;
  if (task !== undefined && !familyOf(prepared.task).includes(task))
    throw misuse(`Run ${shown(run)} belongs to ${task}, which a source of ${prepared.task.name} may not signal.`);
  const isNews = await runtime.signal(run, signal, value, { key: `${source.name}/${key}` });
  return { id: run, as: isNews ? "changed" : "known" };
}

/** Starts a message's items, then delivers its signals in their order. It rejects only if the store fails. */
export async function takeData(target: Target, source: Named, message: DataMessage): Promise<Receipt> {
  const { runtime, prepared } = target;
  const receipt: Receipt = { runs: [], problems: [] };
  const blame = (error: unknown, row?: number): void => {
    if (isOutage(error)) throw error;
    receipt.problems.push({ row, message: messageOf(error) });
  };
  const meanings = (await meaningsOf(runtime, source, message, receipt.problems).catch(blame)) ?? [];
  try {
    const items = meanings.filter((each) => "item" in each);
    const { keys, ...reading } = (await argumentOf(target, message, items)) ?? (await readingOf(target, source, items));
    // A recipe that takes changes finds a run by its item, so nothing else may name it.
    const namesRun = message.namesRun && !prepared.recipe.changes;
    const hashes = await Promise.all(
      reading.items.map(({ item }, place) => (keys[place] ? undefined : hashOf(runtime, item))),
    );
    const idOf = (item: unknown, place: number): string => {
      const own = keys[place] && `${source.name}/${keys[place]}`;
      return namesRun && own ? `${prepared.task.name}/${own}` : runIdOf(prepared, item, own ?? hashes[place]);
    };
    const taken = await takeReading(runtime, prepared, reading, { file: source.name }, idOf);
    receipt.runs = taken.runs;
    for (const { row, message: text } of taken.problems) receipt.problems.push({ row, message: text });
  } catch (error) {
    blame(error);
  }
  for (const signal of meanings.filter((each) => "signal" in each)) {
    try {
      receipt.runs.push(await signalRun(target, source, signal));
    } catch (error) {
      blame(error, signal.row);
    }
  }
  return receipt;
}
