import { type Lookup, LoopwrightError, ToolFailure } from "../../index.js";
import { bearerHeader, neverConnected } from "../../kit.js";

/** Sends one JSON body under an idempotency key. It throws unless the other side accepted it. */
export type Post = (body: object, call: Lookup) => Promise<void>;

/** A webhook's path or query is often its secret, so messages name only the host. */
export function poster(url: string, what: string, token?: string): Post {
  const target = URL.canParse(url) ? new URL(url) : undefined;
  if (!target || !/^https?:$/.test(target.protocol) || target.username || target.password)
    throw new LoopwrightError("INVALID_OPTION", `${what} must be an http or https URL with no user or password.`);
  const signed = bearerHeader(token, `The token for ${what}`);

  return async (body, { key, signal }) => {
    const headers = { ...signed, "content-type": "application/json", "idempotency-key": key };
    const request = { method: "POST", headers, body: JSON.stringify(body), redirect: "manual", signal } as const;
    const response = await fetch(target, request).catch((error: Error) => {
      const code = (error.cause as { code?: string } | undefined)?.code ?? error.name;
      const uncertain = !neverConnected(error);
      throw new ToolFailure(`${target.host} gave no answer (${code}).`, { code: "ENDPOINT", retry: true, uncertain });
    });
    await response.body?.cancel().catch(() => {});
    const { ok, status } = response;
    if (ok) return;
    // A 409 may mean that the key is being worked on, and a redirect that the request was carried out.
    const uncertain = status < 400 || status >= 500 || status === 408 || status === 409;
    throw new ToolFailure(`${target.host} answered ${status}.`, {
      code: "ENDPOINT",
      uncertain,
      retry: uncertain || status === 429,
      retryAfter: response.headers.get("retry-after"),
    });
  };
}
