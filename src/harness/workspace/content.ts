import { createHash } from "node:crypto";
import { closeSync, lstatSync, openSync, readFileSync, readlinkSync, readSync, type Stats } from "node:fs";
import { join } from "node:path";
import type { Files } from "../../runtime/context.js";
import { ToolFailure } from "../tool-contract.js";
import { hashAlgorithm } from "./git.js";
import { differences, type Entry, IN_GIT, leaf, type Manifest } from "./manifest.js";
import type { Snapshot } from "./snapshot.js";

const MB = 1024 * 1024;
const MAX_FILE = 100 * MB;
const MAX_CHECKPOINT = 1024 * MB;
/** This much content shares one commit. */
const BATCH = 8 * MB;
const scratch = Buffer.allocUnsafe(MB / 4);

function* chunksOf(file: string, stats: Stats): Generator<Buffer> {
  if (stats.isSymbolicLink()) return yield readlinkSync(file, "buffer");
  const descriptor = openSync(file, "r");
  try {
    for (let read = readSync(descriptor, scratch); read > 0; read = readSync(descriptor, scratch))
      yield scratch.subarray(0, read);
  } finally {
    closeSync(descriptor);
  }
}

/** The entry for a file or link. Content that the git commit has at that path gets git's name for it, and is never stored. */
export function entryOf(folder: string, path: string, stats: Stats, snapshot: Snapshot | undefined): Entry {
  const committed = leaf(snapshot?.base.get(path))?.hash;
  const git = snapshot?.origin.git;
  const own = createHash("sha256");
  const gits = git && committed ? createHash(hashAlgorithm(git)).update(`blob ${stats.size}\0`) : undefined;
  for (const chunk of chunksOf(join(folder, path), stats)) {
    own.update(chunk);
    gits?.update(chunk);
  }
  const hash = committed && committed === `${IN_GIT}${gits?.digest("hex")}` ? committed : own.digest("hex");
  return stats.isSymbolicLink() ? { kind: "link", mode: 0, hash } : { kind: "file", mode: stats.mode & 0o777, hash };
}

function tooLarge(what: string): ToolFailure {
  return new ToolFailure(`${what} cannot be kept in a checkpoint. Have it ignored, or keep it elsewhere.`, {
    code: "TOO_LARGE",
  });
}

/** Puts into the store the content that is new in `found`, reading it from the folder in which that was found. */
export async function storeContent(store: Files, folder: string, known: Manifest, found: Manifest): Promise<void> {
  const fresh = differences(known, found).flatMap((path) => {
    const entry = leaf(found.get(path));
    if (!entry || entry.hash.startsWith(IN_GIT) || entry.hash === known.get(path)?.hash) return [];
    return [{ path, entry, size: lstatSync(join(folder, path)).size }];
  });
  const large = fresh.find(({ size }) => size > MAX_FILE);
  if (large) throw tooLarge(`${large.path} is over 100 MB, and`);
  if (fresh.reduce((sum, { size }) => sum + size, 0) > MAX_CHECKPOINT) throw tooLarge("Over 1 GB of new content");
  const put = async ({ path, entry }: (typeof fresh)[number]): Promise<void> => {
    const file = join(folder, path);
    const hash = await store.put(entry.kind === "link" ? readlinkSync(file, "buffer") : readFileSync(file));
    if (hash !== entry.hash) throw new ToolFailure(`${path} changed while it was being read.`, { retry: true });
  };
  let [batch, bytes] = [[] as Promise<void>[], 0];
  for (const each of fresh) {
    batch.push(put(each));
    bytes += each.size + 1024;
    if (bytes < BATCH) continue;
    await Promise.all(batch);
    [batch, bytes] = [[], 0];
  }
  await Promise.all(batch);
}
