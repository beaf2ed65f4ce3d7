import { LoopwrightError } from "../journal/errors.js";
import type { Step } from "../runtime/step.js";

/**
 * Runs a user's function for a limited time. Its abort signal is made only if it is asked for. A value that comes after
 * the timeout goes to `late`; a failure that comes then changes nothing.
 */
export function withTimeout<T>(
  step: Step,
  { name, timeoutMs }: { name: string; timeoutMs: number },
  work: (signal: () => AbortSignal) => T | Promise<T>,
  late?: (value: T) => Promise<void>,
): Promise<T> {
  let controller: AbortController | undefined;
  let timeout: Error | undefined;
  const abort = (): void => controller?.abort(timeout);
  const signal = (): AbortSignal => {
    if (!controller) {
      controller = new AbortController();
      if (timeout || step.signal.aborted) abort();
      else step.signal.addEventListener("abort", abort, { once: true });
    }
    return controller.signal;
  };
  return new Promise<T>((resolve, reject) => {
    const callOff = step.timer(timeoutMs, () => {
      timeout = new LoopwrightError("TIMEOUT", `${name} did not answer within ${timeoutMs} ms.`);
      reject(timeout);
      abort();
    });
    (async () => work(signal))()
      .finally(() => {
        callOff();
        if (controller) step.signal.removeEventListener("abort", abort);
      })
      .then((value) => (timeout ? late?.(value) : resolve(value)))
      .catch(reject);
  });
}
