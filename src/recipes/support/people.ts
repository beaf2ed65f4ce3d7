import { z } from "zod";
import { type Context, type Language, type Priority, type Task, ToolFailure, task, tool } from "../../index.js";
import { rejection } from "../../kit.js";
import type { Classified } from "./classify.js";
import { type Duty, type Groups, groupFor } from "./groups.js";
import { queueLine } from "./outbox.js";
import type { Post } from "./post.js";
import { clipped, type Draft, folded, type Referral, type Ticket, type Why, wholeText } from "./ticket.js";
import { WHY } from "./words.js";

/** A ticket on its way to a person. */
export interface Handover extends Referral {
  ticket: Ticket;
  group: string;
  priority: Priority;
  summary: Record<Language, string>;
}

const URGENT: readonly Why[] = ["safety", "legal", "angry", "asked_for_person"];
const ABOUT_REFUNDS = /^(refund_|no_orders|no_matching_row|several_rows|other_customer)/;
/** A spreadsheet's cell holds no more. */
const MAX_CELL = 32_000;

function dutyOf(why: Why): Duty | undefined {
  if (why === "safety" || why === "legal" || why === "angry") return why;
  return ABOUT_REFUNDS.test(why) ? "refund" : undefined;
}

/** Chooses the group and the priority, and words the request. */
export function handoverOf(
  groups: Groups,
  ticket: Ticket,
  { why, detail }: Referral,
  suggested?: Classified["group"],
): Handover {
  const whole = wholeText(ticket);
  const group =
    why === "group_keyword" && suggested ? suggested : groupFor(groups, folded(whole), dutyOf(why), suggested);
  const said = clipped(whole.replace(/\s+/g, " "), 160);
  const more = detail ? clipped(detail.replace(/\s+/g, " "), 200) : "";
  const summary = {
    en: `For ${group}: ${WHY[why].en}${more && ` (${more})`}. “${said}”`,
    zh: `转 ${group}：${WHY[why].zh}${more && `（${more}）`}。“${said}”`,
  };
  return {
    ticket,
    why,
    detail: detail || undefined,
    group,
    priority: URGENT.includes(why) ? "high" : "normal",
    summary,
  };
}

const Answer = z.object({
  reply: z.string().max(MAX_CELL).regex(/\S/, "must not be blank").describe("It goes to the customer word for word."),
});

/** Asks a person for the reply. Their note is for colleagues, and is never sent. */
export const person: Task<Handover, Draft> = task({
  name: "person",
  async run({ summary, priority, ...data }: Handover, ctx): Promise<Draft> {
    const reply = await ctx.ask("reply", { summary, priority, schema: Answer, data });
    if (reply.status === "answered") return { message: reply.value.reply, by: "person", citations: [] };
    return ctx.end(rejection(reply as { by: string }, "needs_input"));
  },
});

function noticeOf({ ticket, group, priority, why, summary }: Handover, run: string, lang: Language) {
  const { id: ticket_id, customer, contact, subject, text } = ticket;
  return {
    ticket_id,
    run,
    group,
    priority,
    why,
    summary: summary[lang],
    customer,
    contact,
    subject,
    text: clipped(text, MAX_CELL),
  };
}
type Notice = ReturnType<typeof noticeOf>;

const ATTEMPTS = 3;

/** Where a group hears of a ticket, if it has a webhook. */
export type Webhooks = (group: string) => Post | undefined;

/** Tells a group once: by its webhook, or by a line in a file if it has none or that fails. */
export function notifier(webhooks: Webhooks, lang: Language): Task<Handover, { via: "http" | "file" }> {
  const webhook = tool({
    name: "notify_group",
    description: "Tells a group of staff that a ticket waits for them.",
    effect: "idempotent",
    production: true,
    key: (notice: Notice) => notice.ticket_id,
    timeout: "30s",
    retry: { attempts: ATTEMPTS },
    preview: (): { unconfirmed?: string } => ({}),
    async run(notice: Notice, { key, signal, attempt }): Promise<{ unconfirmed?: string }> {
      const post = webhooks(notice.group);
      if (!post) return { unconfirmed: "The run went on without its webhook." };
      try {
        await post(notice, { key, signal: AbortSignal.any([signal, AbortSignal.timeout(10_000)]) });
        return {};
      } catch (error) {
        // A notice in doubt is not worth a person's time, nor an urgent one a long wait: the file settles both.
        const isWorthRetry = error instanceof ToolFailure && error.retry && (error.retryAfterMs ?? 0) <= 5000;
        if (isWorthRetry && attempt < ATTEMPTS) throw error;
        return { unconfirmed: (error as Error).message };
      }
    },
  });

  async function notify(handover: Handover, ctx: Context): Promise<{ via: "http" | "file" }> {
    const { notice, hasWebhook } = await ctx.step("notice", () => ({
      notice: noticeOf(handover, ctx.run.id, lang),
      hasWebhook: webhooks(handover.group) !== undefined,
    }));
    const outcome = hasWebhook ? await ctx.try("webhook", webhook, notice) : undefined;
    const error = outcome?.status === "done" ? outcome.output.unconfirmed : outcome?.detail;
    if (outcome && error === undefined) return { via: "http" };
    await queueLine(ctx, `notices-${handover.group}`, { ...notice, webhook_error: error ?? "" });
    return { via: "file" };
  }
  return task({ name: "notify", run: notify });
}
