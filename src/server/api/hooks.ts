import { z } from "zod";
import { isWebhook } from "../../sources/webhook.js";
import { bytesOf } from "../body.js";
import { refusal } from "../refusal.js";
import { route } from "./route.js";
import * as shapes from "./shapes.js";

const receive = route({
  name: "receiveWebhook",
  method: "post",
  path: "/hooks/{loop}/{source}",
  role: "anyone",
  summary: "Takes a signed message for a webhook source. It is on disk before the answer is sent.",
  headers: {
    "webhook-id": "Standard Webhooks: the message's id, the same for a repeat.",
    "webhook-timestamp": "Standard Webhooks: seconds since 1970.",
    "webhook-signature": "Standard Webhooks: `v1,` and the HMAC in base64.",
    "X-Hub-Signature-256": "For the scheme `sha256`: `sha256=` and the HMAC of the body.",
  },
  body: ["application/json", "application/x-www-form-urlencoded", "application/x-ndjson", "text/csv"],
  reply: z.object({
    runs: z.array(shapes.Started),
    deadLetters: z.number().describe("How much of it could not be taken in. Sending that again would not help."),
  }),
  async answer({ parts, request, param }) {
    // A caller without the secret gets the same answers whether or not the loop and the source exist.
    const body = await bytesOf(request, parts.limits.bodyBytes);
    const feeding = parts.loops.get(param("loop"))?.sources.named(param("source"));
    const source = feeding?.source;
    const message =
      feeding && source && isWebhook(source) && source.verified(request.headers, body, feeding.inlet.now());
    if (!message) throw refusal("UNAUTHENTICATED", "The signature is missing, wrong or too old for this address.");
    if ((await feeding.room()) <= 0)
      throw refusal("BACKLOG_FULL", "Too many runs are waiting for a worker. Send it again later.");
    const { runs, problems } = await feeding.inlet.take(message);
    return { runs, deadLetters: problems.length };
  },
});

export const HOOK_ROUTES = [receive];
