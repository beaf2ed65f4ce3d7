import { codeOf, messageOf } from "../journal/errors.js";
import { HEARSAY } from "../runtime/hearsay.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Log } from "../telemetry/log.js";

const REPEAT_MS = 10_000;

/** Logs what keeps the engine from executing runs, which no caller may be waiting to hear. */
export function logFaults(runtime: Runtime, log: Log): void {
  let last: { code: string | undefined; at: number } | undefined;
  runtime[HEARSAY].faults.add((error, run) => {
    const [code, at] = [codeOf(error), performance.now()];
    if (error && last && last.code === code && at - last.at < REPEAT_MS) return;
    last = error ? { code, at } : undefined;
    if (!error) log.info({}, "store is back");
    // This message is ours and the server's, and quotes nobody's data.
    else if (code === "STORE_UNAVAILABLE") log.error({ run, code, cause: messageOf(error) }, "store unavailable");
    else log.error({ run, code, error: messageOf(error) }, "execution failed");
  });
}
