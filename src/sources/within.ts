/** Gives up on users' code after a time or at `stop`, even if it ignores its signal. */
export async function within<T>(
  ms: number,
  what: string,
  call: (signal: AbortSignal) => T | Promise<T>,
  stop?: AbortSignal,
): Promise<T> {
  stop?.throwIfAborted();
  const controller = new AbortController();
  const { signal } = controller;
  const timer = setTimeout(() => controller.abort(new Error(`${what} gave no answer within ${ms} ms.`)), ms);
  const abort = (): void => controller.abort(stop?.reason);
  stop?.addEventListener("abort", abort);
  try {
    const ended = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    return await Promise.race([ended, call(signal)]);
  } finally {
    clearTimeout(timer);
    stop?.removeEventListener("abort", abort);
  }
}
