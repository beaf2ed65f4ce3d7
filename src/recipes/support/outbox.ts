import { mkdir, readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Context, Pass, Runtime } from "../../index.js";
import { writeWhole } from "../../kit.js";
import { CSV_MARK, toCsv } from "../../tables.js";

/** A row of a file, by column. */
type Line = Record<string, string>;

interface Queued {
  /** The start of the file's name: `replies`, `notices-billing`. */
  stem: string;
  line: Line;
}

const QUEUE = "support/queue/";
const UNWRITTEN = "support/unwritten/";
const COUNTER = "support/batches";
/** Lines are bounded, and this many of the longest still fit in one stored value. */
const BATCH_LINES = 2000;
const BATCH_CHARACTERS = 3_000_000;

/** Queues a line in the same commit as its step, so that it is queued exactly once. */
export async function queueLine(ctx: Context, stem: string, line: Line): Promise<void> {
  await ctx.shared.set("queue", `${QUEUE}${stem}/${ctx.run.id}`, { stem, line } satisfies Queued, { outgoing: true });
}

/** Moves some queued lines into one numbered batch, in one commit. Gives whether there were any. */
async function seal(runtime: Runtime, highestInFolder: number): Promise<boolean> {
  const counter = await runtime.shared.get<number>(COUNTER);
  let room = BATCH_CHARACTERS;
  const queued = (await runtime.shared.list<Queued>(QUEUE, { limit: BATCH_LINES })).filter(({ value }, index) => {
    room -= JSON.stringify(value).length;
    return room > 0 || index === 0;
  });
  if (queued.length === 0) return false;
  const number = Math.max(counter.value ?? 0, highestInFolder) + 1;
  const files = [...new Set(queued.map(({ value }) => value.stem))].map((stem) => ({
    key: `${UNWRITTEN}${stem}-${String(number).padStart(4, "0")}.csv`,
    value: queued.filter(({ value }) => value.stem === stem).map(({ value }) => value.line),
    version: 0,
  }));
  const emptied = queued.map(({ key, version }) => ({ key, version, value: undefined }));
  await runtime.shared.commit([{ key: COUNTER, version: counter.version, value: number }, ...files, ...emptied]);
  return true;
}

/** Writes what is queued to new files, and gives their names. A line is in one file, whenever the process dies. */
export async function writeQueued({ runtime, folder, dryRun }: Pass): Promise<string[]> {
  // The folder may hold another store's files, which must not be overwritten.
  const numbers = (await readdir(folder).catch(() => [])).map((name) =>
    Number(/-(\d{4,9})\.csv$/.exec(name)?.[1] ?? 0),
  );
  const highest = numbers.reduce((a, b) => Math.max(a, b), 0);
  const names: string[] = [];
  do {
    for (const { key, version, value: lines } of await runtime.shared.list<Line[]>(UNWRITTEN)) {
      const name = key.slice(UNWRITTEN.length);
      if (!dryRun) {
        const columns = Object.keys(lines[0] ?? {});
        await mkdir(folder, { recursive: true });
        await writeWhole(join(folder, name), [CSV_MARK, toCsv([columns, ...lines.map(Object.values)])]);
      }
      if (await runtime.shared.commit([{ key, version, value: undefined }])) names.push(name);
    }
  } while (await seal(runtime, highest));
  return names;
}
