import { z } from "zod";
import { type Lookup, LoopwrightError, ToolFailure } from "../../index.js";
import { bearerHeader, neverConnected, readUpTo } from "../../kit.js";

export interface GatewayBodies {
  refunds: { refund_id: string; order_id: string; amount_minor: number; currency: string; reason: string };
  intercepts: { refund_id: string; order_id: string; logistics_no: string };
  notifications: { refund_id: string; customer: string; message: string };
}
export type GatewayKind = keyof GatewayBodies;

export interface GatewayReply {
  id: string;
  status: "succeeded" | "pending" | "failed";
}

/** The shop's own system. Throw a `ToolFailure` where it is certain that a request had no effect. */
export interface Gateway {
  send<Kind extends GatewayKind>(kind: Kind, body: GatewayBodies[Kind], call: Lookup): Promise<GatewayReply>;
  /** What became of a key; undefined if it was never seen. */
  find(kind: GatewayKind, call: Lookup): Promise<GatewayReply | undefined>;
}

const Reply = z.object({
  id: z
    .union([z.string(), z.number()])
    .nullish()
    .transform((id) => String(id ?? "")),
  status: z.enum(["succeeded", "pending", "failed"]),
});
const MAX_REPLY_BYTES = 65_536;

function replyIn(text: string): GatewayReply | undefined {
  try {
    return Reply.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function failureOf(response: Response, text: string, what: string): ToolFailure {
  const { status, headers } = response;
  // A 409 may mean that the key is being worked on, and a redirect that the request was carried out.
  const refused = status >= 400 && status < 500 && status !== 408 && status !== 409;
  const problem = response.ok ? "with no readable status" : text.slice(0, 200);
  const options = {
    code: "GATEWAY",
    uncertain: !refused,
    retry: status === 429 || status === 425,
    retryAfter: headers.get("retry-after"),
  };
  return new ToolFailure(`${what} answered ${status} ${problem}`.trim(), options);
}

function baseOf(url: string): URL {
  const base = URL.canParse(url) ? new URL(url) : undefined;
  if (base && /^https?:$/.test(base.protocol) && !base.username && !base.password && !base.search) return base;
  const message =
    "The gateway must be an http or https URL with no password or query. Its token goes in LOOPWRIGHT_GATEWAY_TOKEN.";
  throw new LoopwrightError("INVALID_OPTION", message);
}

/** A gateway that is reached over HTTP. */
export function httpGateway(url: string, options: { token?: string } = {}): Gateway {
  const base = baseOf(url).href.replace(/\/+$/, "");
  const headers = { accept: "application/json", ...bearerHeader(options.token, "The gateway's token") };

  async function exchange(path: string, init: RequestInit): Promise<[Response, string]> {
    try {
      const response = await fetch(`${base}/${path}`, { ...init, redirect: "manual" });
      return [response, (await readUpTo(response, MAX_REPLY_BYTES)).bytes.toString()];
    } catch (error) {
      if (!neverConnected(error)) throw error;
      const { code } = (error as Error).cause as { code: string };
      throw new ToolFailure(`${base} cannot be reached (${code})`, { code: "GATEWAY", retry: true });
    }
  }

  return {
    async send(kind, body, { key, signal }) {
      const sending = { ...headers, "content-type": "application/json", "idempotency-key": key };
      const [response, text] = await exchange(kind, {
        method: "POST",
        headers: sending,
        body: JSON.stringify(body),
        signal,
      });
      const reply = response.ok ? replyIn(text) : undefined;
      if (reply) return reply;
      throw failureOf(response, text, `POST /${kind}`);
    },
    async find(kind, { key, signal }) {
      const [response, text] = await exchange(`${kind}/${key}`, { headers, signal });
      const reply = response.ok ? replyIn(text) : undefined;
      if (reply || response.status === 404) return reply;
      throw failureOf(response, text, `GET /${kind}`);
    },
  };
}
