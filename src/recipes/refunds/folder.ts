import { mkdir, readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { LoopwrightError, type Pass, type Runtime } from "../../index.js";
import { writeWhole } from "../../kit.js";
import { CSV_MARK, toCsv } from "../../tables.js";
import { BATCH_COLUMNS, type Batch, type LineKind, linesOf, listBatches, sealBatches } from "./outbox.js";

const OWNER_FILE = ".store";
const BATCH_FILE = /^(payouts|notices|intercepts|stop-payments)-(\d+)\.csv$/;

/** A store that was restored from a backup would use a batch's number again, and take the old file for its own. */
async function checkNotAhead(runtime: Runtime, folder: string): Promise<void> {
  const names = (await readdir(folder, { recursive: true })).map((path) => basename(path));
  const known = (await listBatches(runtime)).length;
  const ahead = names.filter((name) => Number(BATCH_FILE.exec(name)?.[2]) > known).sort();
  if (ahead.length === 0) return;
  throw new LoopwrightError(
    "FOREIGN_OUTPUT",
    `${folder} has ${ahead.slice(0, 8).join(", ")}, which this store knows nothing of, as after a restore. It would issue those refunds again. Use another --out, and strike their ids from its new batches.`,
  );
}

/** Two stores would number their batches alike, and might each pay the same refund, so a folder serves one. */
export async function claimFolder({ runtime, folder, dryRun }: Pass): Promise<void> {
  const owner = await readFile(join(folder, OWNER_FILE), "utf8").catch(() => undefined);
  if (owner?.trim() === runtime.storeId) return checkNotAhead(runtime, folder);
  const hasBatches = (await readdir(folder).catch(() => [])).some((name) => BATCH_FILE.test(name));
  if (owner !== undefined || (hasBatches && (await listBatches(runtime)).length === 0)) {
    const message = `${folder} belongs to another store, whose payouts this one knows nothing of. Use that --store, or another --out.`;
    throw new LoopwrightError("FOREIGN_OUTPUT", message);
  }
  if (dryRun) return;
  await mkdir(folder, { recursive: true });
  await writeWhole(join(folder, OWNER_FILE), [`${runtime.storeId}\n`]);
}

export interface Written {
  fresh: { batch: Batch; files: string[] }[];
  restored: string[];
}

/** Puts the queued lines into new batches, and writes every batch file that is neither in the folder nor filed under it. */
export async function writeBatches({ runtime, folder, dryRun }: Pass): Promise<Written> {
  await sealBatches(runtime);
  const present = new Set((await readdir(folder, { recursive: true }).catch(() => [])).map((path) => basename(path)));
  const written: Written = { fresh: [], restored: [] };
  for (const { key, version, value: batch } of await listBatches(runtime)) {
    const files: string[] = [];
    for (const kind of (Object.keys(BATCH_COLUMNS) as LineKind[]).filter((each) => batch.counts[each])) {
      const name = `${kind}-${String(batch.number).padStart(4, "0")}.csv`;
      files.push(name);
      if (present.has(name) || dryRun) continue;
      const columns = BATCH_COLUMNS[kind];
      const lines = (await linesOf(runtime, batch.number, kind)).map((line) => columns.map((column) => line[column]));
      await writeWhole(join(folder, name), [CSV_MARK, toCsv([columns, ...lines])]);
      if (batch.written) written.restored.push(name);
    }
    if (!batch.written && (await runtime.shared.commit([{ key, version, value: { ...batch, written: true } }]))) {
      written.fresh.push({ batch, files });
    }
  }
  return written;
}
