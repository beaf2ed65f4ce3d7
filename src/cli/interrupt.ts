import { EXIT } from "./usage.js";

/** The first Ctrl-C or SIGTERM aborts the signal, so that effects in flight can finish; the second exits at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  const interrupt = (): void => {
    // npm and npx pass on the signal that the terminal has already sent to the whole group.
    const isEcho = process.env.npm_execpath !== undefined && performance.now() - firstAt < 100;
    if (controller.signal.aborted && isEcho) return;
    if (controller.signal.aborted) process.exit(EXIT.interrupted);
    firstAt = performance.now();
    controller.abort();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  return controller.signal;
}
