import { z } from "zod";
import type { Lookup } from "../../index.js";
import { Endpoint, type EndpointReply } from "../../kit.js";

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

function replyIn(reply: EndpointReply, what: string): GatewayReply {
  const read = reply.ok ? Reply.safeParse(reply.json).data : undefined;
  if (read) return read;
  const problem = reply.ok ? "with no readable status" : reply.text.slice(0, 200);
  throw reply.failure(`${what} answered ${reply.status} ${problem}`.trim());
}

/** A gateway that is reached over HTTP. */
export function httpGateway(url: string, { token }: { token?: string } = {}): Gateway {
  const endpoint = new Endpoint(url, { name: "--gateway", code: "GATEWAY", token });
  return {
    send: async (kind, body, call) => replyIn(await endpoint.post(kind, body, call), `POST /${kind}`),
    async find(kind, { key, signal }) {
      const reply = await endpoint.get(`${kind}/${key}`, { signal });
      return reply.status === 404 ? undefined : replyIn(reply, `GET /${kind}`);
    },
  };
}
