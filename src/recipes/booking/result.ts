import type { Language } from "../../index.js";
import type { Choice } from "./choose.js";
import type { Mailed } from "./effects.js";
import { priceOf } from "./money.js";
import type { Party } from "./passengers.js";
import type { Offer, Receipt } from "./protocol.js";
import type { Trip } from "./trip.js";
import { STAND_IN_NOTICE } from "./words.js";

export interface BookingResult {
  /** Its URL, or `stand-in`. */
  supplier: string;
  /** Nothing real was booked. `notice` then says so in words. */
  stand_in: boolean;
  notice: string | null;
  from: string;
  to: string;
  date: string;
  offer: Offer | null;
  /** The offer's price in words: `CNY 1,200.50`. */
  price: string | null;
  chosen_by: "rules" | "model" | null;
  why: string | null;
  passengers: string[];
  /** The latest. */
  hold: { id: string; expires_at: string } | null;
  /** What the supplier took. An undo does not change it: see the run's `undone`. */
  payment: { id: string; amount_minor: number; currency: string } | null;
  ticket: { id: string; reference: string; numbers?: string[] } | null;
  email: "sent" | "queued" | "failed" | "unknown" | null;
  email_error: string | null;
}

/** What a run has recorded so far. */
export interface Progress {
  supplier: string;
  language: Language;
  standIn: boolean;
  trip: Trip;
  choice?: Choice;
  party?: Party;
  hold?: Receipt<"holds">;
  payment?: Receipt<"payments">;
  ticket?: Receipt<"tickets">;
  mailed?: Mailed;
  mailFailure?: { reason: string; detail: string };
}

export function resultOf(progress: Progress): BookingResult {
  const { supplier, language, standIn, trip, choice, party, hold, payment, ticket, mailed, mailFailure } = progress;
  return {
    supplier,
    stand_in: standIn,
    notice: standIn ? STAND_IN_NOTICE[language] : null,
    from: trip.from,
    to: trip.to,
    date: trip.date,
    offer: choice?.offer ?? null,
    price: choice ? priceOf(choice.offer.amount_minor, choice.offer.currency) : null,
    chosen_by: choice?.by ?? null,
    why: choice?.why ?? null,
    passengers: (party ?? trip).passengers.map(({ name = "" }) => name),
    hold: hold ?? null,
    payment: payment ?? null,
    ticket: ticket ?? null,
    email: mailed?.fate ?? (mailFailure ? (mailFailure.reason === "in_doubt" ? "unknown" : "failed") : null),
    email_error: mailFailure?.detail ?? null,
  };
}
