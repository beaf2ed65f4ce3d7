import { type Context, type Task, ToolFailure, task, tool } from "../../index.js";
import { rejection } from "../../kit.js";
import { queueLine } from "./outbox.js";
import type { Post } from "./post.js";
import type { Draft, SupportResult, Ticket } from "./ticket.js";

export interface Outgoing {
  ticket: Ticket;
  draft: Draft;
  language: SupportResult["language"];
}

function bodyOf({ ticket, draft, language }: Outgoing) {
  const { id: ticket_id, customer, contact, subject } = ticket;
  return { ticket_id, customer, contact, subject, language: language ?? "other", message: draft.message, by: draft.by };
}
type Body = ReturnType<typeof bodyOf>;

/** After this many tries by a person, a reply goes to the file. */
const MAX_TRIES = 20;

/** Sends a reply once: to the endpoint, or as a line in a file if there is none or a person says so. */
export function replier(post: Post | undefined): Task<Outgoing, { via: "http" | "file" }> {
  const send = tool({
    name: "send_reply",
    description: "Sends a customer the reply to their ticket.",
    effect: "idempotent",
    production: true,
    key: (body: Body) => body.ticket_id,
    timeout: "30s",
    retry: { attempts: 5 },
    preview: () => ({}),
    async run(body: Body, call) {
      if (!post) throw new ToolFailure("This reply was meant for an endpoint. Run with --reply-url.");
      await post(body, call);
      return {};
    },
  });

  /** Gives false if a person chose the file. */
  async function byEndpoint(body: Body, ctx: Context): Promise<boolean> {
    for (let take = 1; take <= MAX_TRIES; take++) {
      const outcome = await ctx.try(`send ${take}`, send, body);
      if (outcome.status === "done") return true;
      if (outcome.status !== "failed") return ctx.end(outcome);
      const summary = {
        en: `The reply was not sent: ${outcome.detail} Use retry to send it again, or answer with any note to have it written to the replies file.`,
        zh: `回复未能发出：${outcome.detail} 用 retry 重新发送，或用 answer 加任意备注，改为写入回复文件。`,
      };
      const reply = await ctx.ask(`unsent ${take}`, { summary, kind: "escalation", retry: true, data: body });
      if (reply.status === "rejected") return ctx.end(rejection(reply, "needs_input"));
      if (reply.status === "answered") break;
    }
    return false;
  }

  return task({
    name: "reply",
    async run(outgoing: Outgoing, ctx): Promise<{ via: "http" | "file" }> {
      const body = bodyOf(outgoing);
      const hasEndpoint = await ctx.step("route", () => post !== undefined);
      if (hasEndpoint && (await byEndpoint(body, ctx))) return { via: "http" };
      await queueLine(ctx, "replies", body);
      return { via: "file" };
    },
  });
}
