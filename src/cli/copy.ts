import { isAddress, isPostgres, shownStore } from "../journal/address.js";
import { blobsFor } from "../journal/postgres/blobs-for.js";
import { copyStore } from "../journal/postgres/copy.js";
import type { Config } from "./config.js";
import { tell } from "./upkeep.js";
import { usageError } from "./usage.js";

export async function copy(args: readonly string[], { again }: { again?: boolean }, config: Config): Promise<number> {
  const [folder = "", url = config.store] = args;
  const { dryRun, policy, words } = config;
  if (isAddress(folder) || !isPostgres(url))
    throw usageError(
      "Give a folder and then a database: loopwright copy .loopwright postgres://user@host/database. For the other way, use backup.",
    );
  const copied = await copyStore(folder, url, { blobs: await blobsFor(policy.blobs), again, dryRun });
  const store = shownStore(url);
  const lines = [
    (copied.already ? words.copiedBefore : dryRun ? words.wouldCopy : words.copied)(folder, store),
    words.copiedCounts(copied.runs, copied.events, copied.requests, copied.values, copied.files),
    ...(dryRun ? [] : [words.afterCopy(folder)]),
    ...(copied.sealed ? [words.shareKey] : []),
  ];
  return tell(config, { from: folder, store, ...copied }, lines.join("\n"));
}
