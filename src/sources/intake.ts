import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { codeOf, isStoreFault, messageOf } from "../journal/errors.js";
import { hasEnded, type Origin } from "../journal/events.js";
import { fingerprint, isObject, plain, sha256 } from "../journal/json.js";
import type { Task } from "../runtime/context.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Started, StartOptions } from "../runtime/starting.js";
import { readItems } from "./items.js";
import type { AnyRecipe, InputFile, Problem, Reading } from "./recipe.js";
import type { KeptSettings } from "./settings-log.js";
import { checkSize, unreadable } from "./tables/table.js";

/** A recipe that has been set up. */
export interface Prepared {
  recipe: AnyRecipe;
  setup: unknown;
  task: Task;
  role?: string;
  /** How it was set up, if a door did that. */
  settings?: KeptSettings;
}

/** A file to take in: its path, or one that came without touching the disk. */
export type Offered = string | Pick<InputFile, "name" | "bytes">;

export interface FileProblem extends Problem {
  file: string;
}

export interface Taken {
  hash?: string;
  runs: Started[];
  problems: FileProblem[];
}

/** This many starts share a commit. */
const CHUNK = 500;

export function fileProblem(file: string, error: unknown): FileProblem {
  const known: Record<string, string> = {
    ENOENT: "There is no such file or folder.",
    EACCES: "There is no permission to read it.",
  };
  return { file, message: known[codeOf(error) ?? ""] ?? messageOf(error) };
}

/** The id of an item's run. `otherwise` names an item that neither its recipe nor its `id` field does. Default: its hash. */
export function runIdOf({ recipe, task }: Prepared, item: unknown, otherwise?: string): string {
  const own = recipe.id ? recipe.id(item) : isObject(item) ? item.id : undefined;
  if ((typeof own === "string" && own !== "") || typeof own === "number") return `${task.name}/${own}`;
  return `${task.name}/${otherwise ?? fingerprint(plain(item, "An item")).slice(0, 16)}`;
}

/** For a recipe that takes changes: what tells one version of an item from the next. */
export function changeOf({ recipe: { changes } }: Prepared, item: unknown): StartOptions["changes"] {
  if (!changes) return undefined;
  return {
    signal: changes.signal,
    version: fingerprint(plain(changes.version ? changes.version(item) : item, "An item")),
  };
}

/** Starts an item's run, or gives the change to the run that it has. */
export function startItem(
  runtime: Runtime,
  prepared: Prepared,
  item: unknown,
  { id = runIdOf(prepared, item), origin }: Pick<StartOptions, "id" | "origin">,
): Promise<Started> {
  return runtime.start(prepared.task, item, { id, role: prepared.role, origin, changes: changeOf(prepared, item) });
}

async function contentOf(file: Offered): Promise<InputFile> {
  checkSize(typeof file === "string" ? (await stat(file)).size : file.bytes.length);
  const { name, bytes } = typeof file === "string" ? { name: basename(file), bytes: await readFile(file) } : file;
  return { name, bytes, hash: sha256(bytes) };
}

/** Whether the store is at fault, and not the input, which must then be offered again. */
export const isOutage = (error: unknown): boolean => isStoreFault(error) || codeOf(error) === "CLOSED";

/** Whether a file is kept in the store. A JSON item is its own record, with its secrets masked, which a copy would undo. */
export const keepsFiles = ({ recipe }: Prepared): boolean => recipe.read !== undefined && recipe.keepsFiles !== false;

/** Starts the runs of what was read, and gives its changes to the runs that are under way. */
export async function takeReading(
  runtime: Runtime,
  prepared: Prepared,
  reading: Reading<unknown>,
  { file, blob }: Pick<Origin, "file" | "blob">,
  idOf: (item: unknown, place: number) => string = (item) => runIdOf(prepared, item),
): Promise<Taken> {
  const name = basename(file);
  const taken: Taken = { runs: [], problems: (reading.problems ?? []).map((problem) => ({ file, ...problem })) };
  for (let from = 0; from < reading.items.length; from += CHUNK) {
    const chunk = reading.items.slice(from, from + CHUNK);
    const results = await Promise.allSettled(
      chunk.map(async ({ item, row }, index) =>
        startItem(runtime, prepared, item, { id: idOf(item, from + index), origin: { file: name, row, blob } }),
      ),
    );
    for (const [index, result] of results.entries()) {
      if (result.status === "fulfilled") taken.runs.push(result.value);
      else if (isOutage(result.reason)) throw result.reason;
      else taken.problems.push({ file, row: chunk[index]?.row, message: messageOf(result.reason) });
    }
  }
  for (const item of prepared.recipe.changes ? (reading.changes ?? []) : []) {
    const run = await runtime.get(runIdOf(prepared, item));
    if (run && !hasEnded(run.status))
      taken.runs.push(await startItem(runtime, prepared, item, { origin: { file: name } }));
  }
  taken.problems.sort((a, b) => (a.row ?? 0) - (b.row ?? 0));
  return taken;
}

/** Turns a file's items into runs, or into signals to the runs that they already have. It keeps the file in the store. */
export async function takeFile(runtime: Runtime, prepared: Prepared, offered: Offered): Promise<Taken> {
  const { read, take } = prepared.recipe;
  const file = typeof offered === "string" ? offered : offered.name;
  let input: InputFile | undefined;
  let reading: Reading<unknown>;
  try {
    if (take && typeof offered !== "string") throw unreadable("This loop does not read files.");
    if (take) reading = await take(file, prepared.setup, { files: runtime.files });
    else {
      input = await contentOf(offered);
      reading = await (read ? read(input, prepared.setup) : readItems(input, prepared.task));
    }
  } catch (error) {
    return { runs: [], problems: [fileProblem(file, error)] };
  }
  const blob =
    input && keepsFiles(prepared) && reading.items.length > 0 ? await runtime.files.put(input.bytes) : undefined;
  return { hash: input?.hash, ...(await takeReading(runtime, prepared, reading, { file, blob })) };
}
