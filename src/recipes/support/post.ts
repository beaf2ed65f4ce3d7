import type { Lookup } from "../../index.js";
import { Endpoint } from "../../kit.js";

/** Sends one JSON body under an idempotency key. It throws unless the other side accepted it. */
export type Post = (body: object, call: Lookup) => Promise<void>;

export function poster(url: string, name: string, token?: string): Post {
  const endpoint = new Endpoint(url, { name, code: "ENDPOINT", token, allowsQuery: true });
  return async (body, call) => {
    const reply = await endpoint.post("", body, call);
    if (!reply.ok) throw reply.failure(`${endpoint.host} answered ${reply.status}.`);
  };
}
