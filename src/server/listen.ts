import type { Server } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { createAdaptorServer } from "@hono/node-server";
import { codeOf, LoopwrightError, messageOf } from "../journal/errors.js";
import { misuse } from "../runtime/definition.js";

/** How long the requests in hand get once the service closes. */
const GRACE_MS = 10_000;
const HINTS: Readonly<Record<string, string>> = {
  EADDRINUSE: "Another program has that port. Stop it, or choose another.",
  EACCES: "This user may not use that port. Choose one above 1023.",
  EADDRNOTAVAIL: "This machine has no such address.",
};

export interface Listener {
  url: string;
  /** Takes no more connections, and lets the requests in hand finish. */
  close(): Promise<void>;
}

export function checkAddress(host: string, port: number): void {
  if (!Number.isInteger(port) || port < 0 || port > 65_535)
    throw misuse("The port must be a whole number from 0 to 65535.");
  if (typeof host !== "string" || host === "") throw misuse("The host must be a name or an address.");
}

export async function listen(
  fetch: (request: Request, env: object) => Promise<Response>,
  host: string,
  port: number,
): Promise<Listener> {
  // The adaptor would otherwise replace Request and Response for the whole process, users' tools included.
  const server = createAdaptorServer({ fetch, overrideGlobalObjects: false }) as Server;
  let inHand = 0;
  server.on("request", (_, response) => {
    inHand++;
    response.once("close", () => inHand--);
  });
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(port, host, resolve)).catch(
    (cause) => {
      const message = `Cannot listen on ${host}, port ${port}. ${HINTS[codeOf(cause) ?? ""] ?? messageOf(cause)}`;
      throw new LoopwrightError("CANNOT_LISTEN", message);
    },
  );
  const shown = host === "0.0.0.0" || host === "::" ? "127.0.0.1" : isIPv6(host) ? `[${host}]` : host;
  return {
    url: `http://${shown}:${(server.address() as AddressInfo).port}/`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const began = performance.now(); inHand > 0 && performance.now() - began < GRACE_MS; ) await delay(20);
      // Browsers open connections ahead of need, and Node does not count those as idle.
      server.closeAllConnections();
      await closed;
    },
  };
}
