import type { Runtime } from "../runtime/runtime.js";
import type { Config } from "./config.js";
import { clip, print, printJson, table, timeOf } from "./terminal.js";
import { EXIT } from "./usage.js";

export async function workers(runtime: Runtime, { json, words }: Config): Promise<number> {
  const listed = await runtime.workers();
  const rows = listed.map((worker) => [
    worker.host,
    String(worker.pid),
    words.workerState[worker.state],
    `${worker.busy}/${worker.slots}`,
    clip(worker.loops.join(", "), 60),
    worker.version,
    timeOf(worker.startedAt),
    timeOf(worker.seenAt),
  ]);
  if (json) for (const worker of listed) printJson(worker);
  else print(rows.length > 0 ? table([words.workerColumns, ...rows], [1, 3]) : words.noWorkers);
  return EXIT.ok;
}
