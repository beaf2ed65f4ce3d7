import type { Pass } from "../../index.js";
import type { RefundCase } from "./case.js";

const UNDER_WAY = ["queued", "running", "waiting", "escalated"];

/**
 * Of an export's unreadable rows, those that must stop their case. One that had no case to stop when the file first came
 * never has: a folder is read whole at each pass, and the case may since have begun from a corrected export.
 */
export async function stopsAmong(
  { runtime, task }: Pass,
  hash: string,
  unreadable: readonly RefundCase[],
): Promise<RefundCase[]> {
  const stops: RefundCase[] = [];
  for (const row of unreadable) {
    const key = `refunds/passed-over/${hash}/${row.refund_id}`;
    if ((await runtime.shared.get(key)).value) continue;
    const run = await runtime.get(`${task}/${row.refund_id}`);
    if (run && UNDER_WAY.includes(run.status)) stops.push(row);
    else await runtime.shared.commit([{ key, value: true, version: 0 }]);
  }
  return stops;
}
