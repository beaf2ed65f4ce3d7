import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { codeOf, isStoreFault, messageOf } from "../journal/errors.js";
import { hasEnded, type Origin } from "../journal/events.js";
import { fingerprint, isObject, plain, sha256 } from "../journal/json.js";
import type { Task } from "../runtime/context.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Started } from "../runtime/starting.js";
import { readJsonItems } from "./json-items.js";
import type { AnyRecipe, InputFile, Problem, Reading } from "./recipe.js";
import { checkSize } from "./tables/table.js";

/** A recipe that has been set up. */
export interface Prepared {
  recipe: AnyRecipe;
  setup: unknown;
  task: Task;
  role?: string;
}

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

function defaultId(item: unknown): string {
  const id = isObject(item) ? item.id : undefined;
  return (typeof id === "string" && id !== "") || typeof id === "number"
    ? String(id)
    : fingerprint(plain(item, "An item")).slice(0, 16);
}

const runIdOf = ({ recipe: { id = defaultId }, task }: Prepared, item: unknown): string => `${task.name}/${id(item)}`;

function start(runtime: Runtime, prepared: Prepared, item: unknown, origin: Origin): Promise<Started> {
  const { recipe, task, role } = prepared;
  const { changes } = recipe;
  const version = changes && fingerprint(plain(changes.version ? changes.version(item) : item, "An item"));
  const change = changes && version ? { signal: changes.signal, version } : undefined;
  return runtime.start(task, item, { id: runIdOf(prepared, item), role, origin, changes: change });
}

/** Turns a file's items into runs, or into signals to the runs that they already have. It keeps the file in the store. */
export async function takeFile(runtime: Runtime, prepared: Prepared, file: string): Promise<Taken> {
  const { read = readJsonItems, take } = prepared.recipe;
  const name = basename(file);
  let input: InputFile | undefined;
  let reading: Reading<unknown>;
  try {
    if (take) reading = await take(file, prepared.setup, { files: runtime.files });
    else {
      checkSize((await stat(file)).size);
      const bytes = await readFile(file);
      input = { name, bytes, hash: sha256(bytes) };
      reading = await read(input, prepared.setup);
    }
  } catch (error) {
    return { runs: [], problems: [fileProblem(file, error)] };
  }
  const taken: Taken = {
    hash: input?.hash,
    runs: [],
    problems: (reading.problems ?? []).map((problem) => ({ file, ...problem })),
  };
  // A JSON item is its own record, with its secrets masked, which a copy of the file would undo.
  const blob =
    input && prepared.recipe.read && prepared.recipe.keepsFiles !== false && reading.items.length > 0
      ? await runtime.files.put(input.bytes)
      : undefined;
  for (let from = 0; from < reading.items.length; from += CHUNK) {
    const chunk = reading.items.slice(from, from + CHUNK);
    const results = await Promise.allSettled(
      chunk.map(async ({ item, row }) => start(runtime, prepared, item, { file: name, row, blob })),
    );
    for (const [index, result] of results.entries()) {
      if (result.status === "fulfilled") taken.runs.push(result.value);
      else if (isStoreFault(result.reason) || codeOf(result.reason) === "CLOSED") throw result.reason;
      else taken.problems.push({ file, row: chunk[index]?.row, message: messageOf(result.reason) });
    }
  }
  for (const item of prepared.recipe.changes ? (reading.changes ?? []) : []) {
    const run = await runtime.get(runIdOf(prepared, item));
    if (run && !hasEnded(run.status)) taken.runs.push(await start(runtime, prepared, item, { file: name }));
  }
  taken.problems.sort((a, b) => (a.row ?? 0) - (b.row ?? 0));
  return taken;
}
