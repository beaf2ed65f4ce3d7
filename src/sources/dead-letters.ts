import { LoopwrightError } from "../journal/errors.js";
import { sha256 } from "../journal/json.js";
import type { Runtime } from "../runtime/runtime.js";
import { DOOR_VALUES, type SharedValues } from "../runtime/storage.js";

/** What could not be taken in, as people are shown it. */
export interface DeadLetter {
  id: string;
  task: string;
  source: string;
  at: number;
  what: string;
  message: string;
  excerpt?: string;
  retriable: boolean;
}

/** Where it can be had again: on disk, or in a blob that holds a masked message or a file. */
export type Original =
  { path: string } | { key?: string; message: string } | { key?: string; name: string; file: string };

export interface StoredLetter extends DeadLetter {
  /** The file or message that it is part of. */
  origin: string;
  original?: Original;
}

/** A letter that may be stored already, so that its text is made only if it is not. */
export interface Draft {
  /** The same each time that it is seen. */
  identity: string;
  write(): Promise<Pick<StoredLetter, "what" | "message" | "excerpt" | "original">>;
}

interface Count {
  task: string;
  letters: number;
  /** How many made way for newer ones. */
  dropped: number;
}

type Change = Parameters<SharedValues["commit"]>[0][number];
/** A letter that was discarded keeps its mark, without `listed`, so that seeing it again does not bring it back. */
type Mark = { listed?: string };

export const MAX_LETTERS = 10_000;
const short = (text: string): string => sha256(text).slice(0, 16);
const listOf = (task: string): string => `dead/${short(task)}/`;
const markOf = (id: string): string => `dead-mark/${id}`;
const COUNTS = "dead-count/";

/** A letter's place in the order of arrival, which is also where the next page begins. */
export const placeOf = ({ at, id }: DeadLetter): string => `${at.toString(36).padStart(9, "0")}${id}`;

const turns = new WeakMap<Runtime, Promise<unknown>>();

/** Commits a plan's changes, and plans again if another process got in first. Within a process, plans take turns. */
function amend(runtime: Runtime, plan: (values: SharedValues) => Promise<Change[]>): Promise<void> {
  const values = runtime[DOOR_VALUES];
  const done = (turns.get(runtime) ?? Promise.resolve()).then(async () => {
    for (let changes = await plan(values); changes.length > 0 && !(await values.commit(changes)); )
      changes = await plan(values);
  });
  turns.set(
    runtime,
    done.catch(() => {}),
  );
  return done;
}

async function emptying(values: SharedValues, key: string): Promise<Change> {
  return { key, version: (await values.get(key)).version, value: undefined };
}

/** Counts what a plan adds and removes. Past the bound, the oldest letters make way. */
async function counting(values: SharedValues, task: string, changes: Change[]): Promise<Change[]> {
  const key = COUNTS + short(task);
  const { value: { letters = 0, dropped = 0, after } = {}, version } = await values.get<Count & { after?: string }>(
    key,
  );
  const listed = changes.filter((change) => change.key.startsWith(listOf(task)));
  const total = listed.reduce((sum, { value }) => sum + (value ? 1 : -1), letters);
  const over = Math.max(0, total - MAX_LETTERS);
  // A flood would otherwise walk over the empty cells of all that went before, for each letter.
  const first = over > 0 ? await values.list<StoredLetter>(listOf(task), { after, limit: over + listed.length }) : [];
  const oldest = first.filter((cell) => !listed.some((change) => change.key === cell.key)).slice(0, over);
  for (const cell of oldest)
    changes.push({ ...cell, value: undefined }, { ...(await emptying(values, markOf(cell.value.id))), value: {} });
  const count = { task, letters: total - oldest.length, dropped: dropped + oldest.length };
  return [...changes, { key, version, value: { ...count, after: oldest.at(-1)?.key } }];
}

/**
 * Makes these the dead letters of one file or message: those that it had and no longer has are cleared. Gives the ones
 * that were not there before.
 */
export async function settleLetters(
  runtime: Runtime,
  { task, source, origin, at }: Pick<StoredLetter, "task" | "source" | "origin" | "at">,
  drafts: readonly Draft[],
): Promise<StoredLetter[]> {
  const key = `dead-from/${short(`${task}\n${origin}`)}`;
  if (drafts.length === 0 && !(await runtime[DOOR_VALUES].get(key)).value) return [];
  const byId = new Map(drafts.map((draft) => [short(`${task}\n${draft.identity}`), draft]));
  let added: StoredLetter[] = [];
  await amend(runtime, async (values) => {
    const { value: had = [], version } = await values.get<string[]>(key);
    const changes: Change[] = [];
    for (const id of had.filter((each) => !byId.has(each))) {
      const mark = await values.get<Mark>(markOf(id));
      changes.push({ key: markOf(id), version: mark.version, value: undefined });
      if (mark.value?.listed) changes.push(await emptying(values, mark.value.listed));
    }
    added = [];
    for (const [id, draft] of byId) {
      const mark = await values.get<Mark>(markOf(id));
      if (mark.value) continue;
      const text = await draft.write();
      // Rows of one file stay in their order.
      const letter = { id, task, source, origin, at: at + added.length, ...text, retriable: !!text.original };
      const listed = listOf(task) + placeOf(letter);
      changes.push({ ...(await emptying(values, listed)), value: letter });
      changes.push({ key: markOf(id), version: mark.version, value: { listed } });
      added.push(letter);
    }
    if (changes.length === 0) return [];
    const has = [...had.filter((id) => byId.has(id)), ...added.map(({ id }) => id)];
    return counting(values, task, [...changes, { key, version, value: has.length > 0 ? has : undefined }]);
  });
  return added;
}

export async function deadLetter(runtime: Runtime, id: string): Promise<StoredLetter> {
  const values = runtime[DOOR_VALUES];
  const listed = (await values.get<Mark>(markOf(id))).value?.listed;
  const letter = listed && (await values.get<StoredLetter>(listed)).value;
  if (letter) return letter;
  throw new LoopwrightError("NOT_FOUND", `There is no dead letter ${id.slice(0, 80)} in this store.`);
}

export function discardLetter(runtime: Runtime, id: string): Promise<void> {
  return amend(runtime, async (values) => {
    const mark = await emptying(values, markOf(id));
    const letter = await deadLetter(runtime, id);
    const listed = await emptying(values, listOf(letter.task) + placeOf(letter));
    return counting(values, letter.task, [listed, { ...mark, value: {} }]);
  });
}

/** For each loop that has ever had one. */
export async function deadLetterCounts(runtime: Runtime): Promise<Count[]> {
  return (await runtime[DOOR_VALUES].list<Count>(COUNTS)).map(({ value: { task, letters, dropped } }) => ({
    task,
    letters,
    dropped,
  }));
}

/** Oldest first. `after` is the place of the last letter of the page before. */
export async function deadLetters(
  runtime: Runtime,
  { task, after, limit = Number.MAX_SAFE_INTEGER }: { task?: string; after?: string; limit?: number } = {},
): Promise<DeadLetter[]> {
  const lists = (task === undefined ? await deadLetterCounts(runtime) : [{ task }]).map((each) => listOf(each.task));
  const pages = await Promise.all(
    lists.map((list) => runtime[DOOR_VALUES].list<StoredLetter>(list, { after: after && list + after, limit })),
  );
  return pages
    .flat()
    .map(({ value: { origin: _origin, original: _original, ...letter } }) => letter)
    .sort((a, b) => (placeOf(a) < placeOf(b) ? -1 : 1))
    .slice(0, limit);
}
