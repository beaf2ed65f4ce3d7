import { randomBytes, randomInt } from "node:crypto";
import { BODIES, type Body, type Kind, type Offer, type Search } from "../protocol.js";
import type { Books, Entry } from "./books.js";
import { offerNow, offersFor } from "./flights.js";

type Ruling = { parent?: string; receipt?: object } | { reason: string; message: string };

const refuse = (reason: string, message: string): Ruling => ({ reason, message });

/** The stand-in's rules: what it does with each request, given its books and the time. */
export class Desk {
  readonly #books: Books;
  readonly #now: number;
  readonly #holdMs: number;

  constructor(books: Books, now: number, holdMs: number) {
    this.#books = books;
    this.#now = now;
    this.#holdMs = holdMs;
  }

  #made(kind: Kind, id: string): Entry | undefined {
    return this.#books.find({ kind, id }).find(({ reply }) => reply.status === "succeeded");
  }

  #hasLive(kind: Kind, parent: string): boolean {
    return this.#books.find({ kind, parent }).some(({ live }) => live);
  }

  /** A hold that is paid for does not run out. */
  #holdsSeats({ id, live, reply }: Entry): boolean {
    return live && (Date.parse(reply.expires_at as string) > this.#now || this.#hasLive("payments", id));
  }

  readonly #taken = (offer: string): number =>
    this.#books
      .find({ kind: "holds", parent: offer })
      .filter((hold) => this.#holdsSeats(hold))
      .reduce((seats, { body }) => seats + (body.passengers as unknown[]).length, 0);

  /** Something that a later step rests on cannot be undone first. */
  #undo(kind: Kind, id: string, later?: Kind): Ruling {
    if (!this.#made(kind, id)) return refuse("not_found", `${id} is not among the ${kind}.`);
    if (later && this.#hasLive(later, id)) return refuse("in_use", `One of the ${later} still rests on ${id}.`);
    this.#books.undo(id);
    return { parent: id };
  }

  readonly #rules: { [K in Kind]: (body: Body<K>) => Ruling } = {
    holds: ({ offer_id, passengers, amount_minor, currency }) => {
      const offer = offerNow(offer_id, passengers.length, currency, this.#taken);
      if (!offer) return refuse("sold_out", "There are not enough seats.");
      if (offer.amount_minor !== amount_minor) return refuse("price_changed", "The fare is no longer that.");
      return { parent: offer_id, receipt: { expires_at: new Date(this.#now + this.#holdMs).toISOString() } };
    },
    payments: ({ hold_id, amount_minor, currency, payment_method }) => {
      const hold = this.#made("holds", hold_id);
      if (!hold) return refuse("not_found", `${hold_id} is not among the holds.`);
      if (!this.#holdsSeats(hold)) return refuse("hold_expired", "The seats are no longer held.");
      if (this.#hasLive("payments", hold_id)) return refuse("already_paid", "The hold has been paid for.");
      if (hold.body.amount_minor !== amount_minor || hold.body.currency !== currency)
        return refuse("wrong_amount", "That is not the price of the hold.");
      if (payment_method === "declined") return refuse("declined", "The card was declined.");
      return { parent: hold_id, receipt: { amount_minor, currency } };
    },
    tickets: ({ hold_id, payment_id }) => {
      const payment = this.#made("payments", payment_id);
      if (!payment?.live || payment.parent !== hold_id) return refuse("not_paid", "The hold is not paid for.");
      if (this.#hasLive("tickets", payment_id)) return refuse("already_issued", "The ticket has been issued.");
      const passengers = this.#made("holds", hold_id)?.body.passengers as unknown[];
      const numbers = passengers.map(() => `000-${randomInt(1e9, 1e10)}`);
      const reference = `STAND-IN-${randomBytes(3).toString("hex").toUpperCase()}`;
      return { parent: payment_id, receipt: { reference, numbers } };
    },
    emails: ({ to }) => (to.endsWith(".invalid") ? refuse("undeliverable", "There is no such mailbox.") : {}),
    releases: ({ hold_id }) => this.#undo("holds", hold_id, "payments"),
    refunds: ({ payment_id }) => this.#undo("payments", payment_id, "tickets"),
    voids: ({ ticket_id }) => this.#undo("tickets", ticket_id),
  };

  offers(search: Search): Offer[] {
    return offersFor(search, this.#taken);
  }

  /** Carries a request out or refuses it, and keeps the reply under its key. */
  enter<K extends Kind>(kind: K, key: string, body: Body<K>): Entry["reply"] {
    const ruling = this.#rules[kind](body);
    const id = `${kind.slice(0, -1)}_${randomBytes(8).toString("hex")}`;
    const live = !("reason" in ruling);
    const reply = live ? { id, status: "succeeded", ...ruling.receipt } : { id, status: "failed", ...ruling };
    this.#books.add({ kind, key, id, parent: (live && ruling.parent) || "", body, reply, live });
    return reply;
  }

  /** Every request by kind, with `live` for a seat that is held, money that is kept and a ticket that is valid. */
  statement(): Record<string, object[]> {
    const linesOf = (kind: Kind): object[] =>
      this.#books.find({ kind }).map((entry) => ({
        ...entry.body,
        ...entry.reply,
        live: kind === "holds" ? this.#holdsSeats(entry) : entry.live,
      }));
    return Object.fromEntries((Object.keys(BODIES) as Kind[]).map((kind) => [kind, linesOf(kind)]));
  }
}
