import { z } from "zod";
import type { Language, Priority } from "../../index.js";

const text = z.string().default("");

/** What a customer wrote, and what the help desk knows of them. */
export const Ticket = z
  .object({
    id: z.string().min(1).max(200),
    subject: text,
    text,
    customer: text,
    /** Where the reply goes: an e-mail address, a phone number or an account. */
    contact: text,
    order_id: text,
  })
  .refine((ticket) => `${ticket.subject}${ticket.text}`.trim() !== "", "a ticket needs a subject or a text");
export type Ticket = z.output<typeof Ticket>;
export type TicketInput = z.input<typeof Ticket>;

/** Matters that always go to a person, gravest first. */
export const ALARMS = ["safety", "legal", "angry", "asked_for_person"] as const;
export type Alarm = (typeof ALARMS)[number];

/** Why a ticket goes to a person. */
export type Why =
  | Alarm
  | "group_keyword"
  | "language"
  | "too_long"
  | "unclear"
  | "needs_action"
  | "no_answer"
  | "failed_checks"
  | "refund_unclear"
  | "no_orders"
  | "no_matching_row"
  | "several_rows"
  | "other_customer"
  | "refund_closed"
  | "error";

/** What a node gives when it cannot go on without a person. */
export interface Referral {
  why: Why;
  detail?: string;
}

export interface CitedPassage {
  /** As it stands in the reply: 1 for `[1]`. */
  number: number;
  /** The file, within the knowledge folder. */
  file: string;
  heading: string;
  text: string;
}

export interface Draft {
  message: string;
  by: "rules" | "model" | "person";
  citations: CitedPassage[];
}

/** What a run gives, or has reported so far. */
export interface SupportResult {
  route: "answer" | "refund" | "person" | null;
  language: Language | "other" | null;
  classified_by: "rules" | "model" | null;
  reply: string | null;
  reply_by: "rules" | "model" | "person" | null;
  /** `http`: the endpoint accepted it. `file`: it is a line for staff to send. */
  reply_via: "http" | "file" | null;
  citations: CitedPassage[];
  refund_run: string | null;
  why: Why | null;
  group: string | null;
  priority: Priority | null;
  notice_via: "http" | "file" | null;
}

/** The subject and the text as one. A subject that the text begins with, as help desks make them, counts once. */
export function wholeText({ subject, text }: Pick<Ticket, "subject" | "text">): string {
  return text.startsWith(subject) ? text : `${subject}\n${text}`.trim();
}

/** Case, width and the kind of apostrophe do not matter. */
export function folded(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Cf}/gu, "")
    .replace(/[‘’`]/g, "'")
    .replace(/[^\S\n]+/g, " ");
}

export function clipped(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).toWellFormed()}…`;
}
