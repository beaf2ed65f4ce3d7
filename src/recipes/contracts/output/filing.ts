import { existsSync } from "node:fs";
import { mkdir, open, readdir, readFile, rename, rm } from "node:fs/promises";
import { dirname, extname, join } from "node:path";
import { type Files, LoopwrightError } from "../../../index.js";
import { type Tray, writeWhole } from "../../../kit.js";
import type { ContractResult, FileRole } from "../case.js";
import { sha256 } from "../reading/recent.js";

export type Shelf = "completed" | "escalated" | "checked";

/** What a run's folder holds. The bytes are among the store's files. */
export interface Filing {
  run: string;
  shelf: Shelf;
  /** The name that the folder should have, or has had. */
  name: string;
  files: Partial<Record<FileRole, { name: string; hash: string }>>;
}

export interface Filed {
  name: string;
  paths: ContractResult["files"];
}

const LEFT_BY_A_CRASH = /^\..+\.[0-9a-f]{8}\.tmp$/;
const LABEL = ".filing.json";

export async function hashOf(path: string): Promise<string | undefined> {
  const bytes = await readFile(path).catch(() => undefined);
  return bytes && sha256(bytes);
}

export async function sync(path: string): Promise<void> {
  // Windows cannot open a folder, and needs no such thing.
  const handle = await open(path, "r").catch(() => undefined);
  await handle?.sync().catch(() => {});
  await handle?.close();
}

const labelIn = (folder: string): Promise<(Filing & { known?: string[] }) | undefined> =>
  readFile(join(folder, LABEL), "utf8")
    .then(JSON.parse)
    .catch(() => undefined);

/** The folder that is already this run's, or else a hidden one to build under the first name that is free. */
async function findFolder(root: string, { run, shelf, name }: Filing): Promise<{ name: string; folder: string }> {
  const shelves: Shelf[] = shelf === "checked" ? [shelf] : ["escalated", "completed"];
  for (let number = 1; ; number++) {
    const tried = number === 1 ? name : `${name}-${number}`;
    const hidden = join(root, `.${shelves[0]}-${tried}.partial`);
    const taken = shelves.map((each) => join(root, each, tried)).filter(existsSync);
    for (const folder of taken) if ((await labelIn(folder))?.run === run) return { name: tried, folder };
    if (taken.length === 0 && ((await labelIn(hidden))?.run ?? run) === run) return { name: tried, folder: hidden };
  }
}

/** A file that someone has changed since we wrote it is theirs, so it gets another name and stays. */
async function makeRoom(path: string, ours: readonly string[]): Promise<void> {
  const hash = await hashOf(path);
  if (hash === undefined || ours.includes(hash)) return;
  const ending = extname(path);
  await rename(path, `${path.slice(0, path.length - ending.length)}.edited-${hash.slice(0, 6)}${ending}`);
}

async function write(root: string, filing: Filing, files: Files): Promise<Filed> {
  const { name, folder } = await findFolder(root, filing);
  await mkdir(folder, { recursive: true });
  for (const left of await readdir(folder)) if (LEFT_BY_A_CRASH.test(left)) await rm(join(folder, left));
  const old = await labelIn(folder);
  const [had, has] = [Object.values(old?.files ?? {}), Object.values(filing.files)];
  const known = [...new Set([...(old?.known ?? []), ...has.map(({ hash }) => hash)])];
  await writeWhole(join(folder, LABEL), [
    JSON.stringify({ ...filing, files: { ...old?.files, ...filing.files }, known }),
  ]);
  for (const { name: file, hash } of has) {
    const path = join(folder, file);
    if ((await hashOf(path)) === hash) continue;
    const bytes = await files.get(hash);
    if (!bytes) throw new LoopwrightError("STORE_DAMAGED", `The store has lost ${file}. Restore it from a backup.`);
    await makeRoom(path, known);
    await writeWhole(path, [bytes]);
  }
  for (const { name: file } of had.filter((each) => !has.some((kept) => kept.name === each.name))) {
    await makeRoom(join(folder, file), known);
    await rm(join(folder, file), { force: true });
  }
  await sync(folder);
  // It comes to its shelf last and at one stroke, so a folder there is always whole.
  const shelved = join(root, filing.shelf, name);
  await mkdir(dirname(shelved), { recursive: true });
  if (folder !== shelved) await rename(folder, shelved);
  await Promise.all([dirname(shelved), root].map(sync));
  return filedAs(root, { ...filing, name });
}

export function filedAs(root: string, { shelf, name, files }: Filing): Filed {
  return {
    name,
    paths: Object.fromEntries(Object.entries(files).map(([role, file]) => [role, join(root, shelf, name, file.name)])),
  };
}

let queue: Promise<unknown> = Promise.resolve();

/** Writes a run's folder, and may be repeated. One goes at a time, so that two drafts of one name get a folder each. */
export function file(root: string, filing: Filing, files: Files): Promise<Filed> {
  const filed = queue.then(() => write(root, filing, files));
  queue = filed.catch(() => {});
  return filed;
}

/** Leaves a run's folder for the machine that has them all. Which names are free there is unknown, so it gets one of its own. */
export async function fileLater(root: string, filing: Filing, tray: Tray<Filing>): Promise<Filed> {
  const mark = `-${sha256(Buffer.from(filing.run)).slice(0, 6)}`;
  const named = { ...filing, name: filing.name.endsWith(mark) ? filing.name : filing.name + mark };
  await tray.leave(named.name, named);
  return filedAs(root, named);
}
