import { setTimeout as delay } from "node:timers/promises";
import { sendJson, serve } from "./http.js";

/**
 * A shop's system on loopback, with its own ledger of what really happened. `mood(request)` picks a misbehaviour:
 * "429", "503" (before acting), "500" (after acting), "drop" (the reply), "pending", "failed" or "slow".
 */
export async function testGateway({
  mood = () => undefined,
  forgetsKeys = false,
  token = undefined,
  pendingPolls = 2,
} = {}) {
  const ledger = { refunds: [], intercepts: [], notifications: [] };
  const known = new Map();
  const heard = [];
  const gateway = { ledger, heard, pendingPolls, onEffect: () => {}, url: "" };
  gateway.url = await serve(async (request, body, response) => {
    const [, kind, lookedUp] = request.url.split("/");
    const key = lookedUp ?? request.headers["idempotency-key"];
    const now = mood({ method: request.method, kind, body, key });
    heard.push({ method: request.method, kind, key, at: Date.now(), mood: now });
    if (token && request.headers.authorization !== `Bearer ${token}`)
      return sendJson(response, 401, { error: "who are you" });
    if (now === "429") return sendJson(response, 429, {}, { "retry-after": "1" });
    if (now === "503") return sendJson(response, 503, {});
    let entry = known.get(key);
    if (request.method === "GET") {
      if (entry?.status === "pending" && ++entry.polls >= gateway.pendingPolls) entry.status = "succeeded";
      return entry ? sendJson(response, 200, { id: entry.id, status: entry.status }) : sendJson(response, 404, {});
    }
    if (!entry || forgetsKeys) {
      entry = { id: `g${heard.length}`, status: now === "pending" || now === "failed" ? now : "succeeded", polls: 0 };
      known.set(key, entry);
      if (now !== "failed")
        ledger[kind].push({
          ...body,
          entry,
          after: ledger.refunds.filter((paid) => paid.refund_id === body.refund_id).map((paid) => paid.entry.status),
        });
      gateway.onEffect();
    }
    if (now === "drop") return request.socket.destroy();
    if (now === "slow") await delay(30);
    return now === "500"
      ? sendJson(response, 500, {})
      : sendJson(response, 200, { id: entry.id, status: entry.status });
  });
  return gateway;
}
