import { isDeepStrictEqual } from "node:util";
import { approval, graph, type State } from "../../graph.js";
import { type Language, type LanguageModel, type Model, type Runtime, type Task, task } from "../../index.js";
import { type Choosing, chooser } from "./choose.js";
import { type Comparison, compare, termsOf } from "./compare.js";
import { connector, STAND_IN } from "./connect.js";
import { dayAfter, fixDate } from "./dates.js";
import { type Effects, effectsOf, type Order } from "./effects.js";
import type { Offer } from "./protocol.js";
import { type Amending, amendTrip, type Checking, passengerDetails } from "./questions.js";
import { type BookingResult, resultOf } from "./result.js";
import { type Found, Supplier } from "./supplier.js";
import { Trip, type TripInput } from "./trip.js";
import { type About, approvalOf, confirmationOf, type Deal } from "./words.js";

export interface BookingOptions {
  /** Its base URL. Default: the stand-in, which books nothing real. */
  supplier?: string;
  /** The supplier's bearer token. */
  token?: string;
  /** Where the stand-in keeps its books. Default: `loopwright-out/booking/stand-in.sqlite`. */
  standInFile?: string;
  /** @internal Has the stand-in keep its books in this runtime's store, as several machines need. It is read at the first call. */
  standInStore?: Runtime;
  /** Chooses among the offers that fit. Default: the best by the trip's preference is taken. */
  model?: Model | LanguageModel;
  /** How often a model may name an offer that does not exist. Default: 3. */
  rounds?: number;
  /** Of the e-mail. Default: `"en"`. */
  lang?: Language;
}

/** How often a booking goes back by itself, for each cause. */
const MAX_RETURNS = 5;
const MAX_AMENDMENTS = 20;

interface Begun {
  trip: Trip;
  supplier: string;
  language: Language;
}

/** The settings are recorded, so that a run keeps them whatever flags it is resumed with. */
function beginning(supplier: string, language: Language): Task<Trip, Begun> {
  return task({
    name: "begin",
    run: (trip: Trip, ctx) => ({ trip: { ...trip, date: fixDate(trip.date, ctx.now()) }, supplier, language }),
  });
}

function searching({ search }: Effects): Task<Order<Trip> & About, Found & { past?: true }> {
  return task({
    name: "search",
    async run({ supplier, standIn, body: trip }: Order<Trip> & About, ctx) {
      const { from, to, date, cabin, currency, passengers } = trip;
      const now = ctx.now();
      if (await ctx.step("is past", () => date < dayAfter(now, 0))) return { offers: [], standIn, past: true };
      const body = { from, to, date, passengers: passengers.length, cabin, currency };
      return ctx.call("offers", search, { supplier, body });
    },
  });
}

function worksOf(options: BookingOptions) {
  const { supplier, token, standInFile = "loopwright-out/booking/stand-in.sqlite", lang = "en" } = options;
  const given = supplier === undefined ? undefined : new Supplier(supplier, token);
  const effects = effectsOf(connector(given, standInFile, options));
  return {
    ...effects,
    begin: beginning(given?.url ?? STAND_IN, lang),
    search: searching(effects),
    compare: (all: { trip: Trip; offers: Offer[]; gone: string[] }): Comparison =>
      compare(all.trip, all.offers, all.gone),
    amend: amendTrip,
    choose: chooser(options.model, options.rounds ?? 3),
    passengers: passengerDetails,
    pass_over: (gone: string[]): string[] => gone,
    approve: approval<Deal>({ name: "approve", summary: approvalOf }),
    unconfirmed: (): null => null,
  };
}
type Booking = State<Trip, ReturnType<typeof worksOf>>;

const tripOf = (state: Booking): Trip => state.outputs.amend ?? state.get("begin").trip;

function about(state: Booking): About {
  return { id: state.input.id, standIn: state.get("begin").supplier === STAND_IN || !!state.outputs.search?.standIn };
}

function order<Content>(state: Booking, body: Content): Order<Content & { trip_id: string }> {
  return { supplier: state.get("begin").supplier, body: { trip_id: state.input.id, ...body } };
}

const dealOf = (state: Booking): Deal => ({
  ...about(state),
  ...state.get("passengers"),
  offer: state.get("choose").offer,
});

/** An approval is of a flight, its passengers and its price. It outlives the hold for which it was asked. */
function isApproved({ approve, choose, passengers }: Booking["outputs"]): boolean {
  if (!approve || !choose) return false;
  return (
    termsOf(approve.offer) === termsOf(choose.offer) && isDeepStrictEqual(approve.passengers, passengers?.passengers)
  );
}

function resultSoFar(state: Booking): BookingResult {
  const { choose, compare, passengers: party, hold, pay: payment, ticket, email: mailed } = state.outputs;
  const isOffered = compare?.fitting.some(({ id }) => id === choose?.offer.id);
  const progress = { choice: isOffered ? choose : undefined, party, hold, payment, ticket, mailed };
  return resultOf({
    ...state.get("begin"),
    ...about(state),
    trip: tripOf(state),
    ...progress,
    mailFailure: state.failures.email,
  });
}

type Arriving = Booking & { from: readonly string[] };

/** What each node is given. */
const INPUTS = {
  search: (state: Booking) => ({ ...about(state), supplier: state.get("begin").supplier, body: tripOf(state) }),
  compare: (state: Booking) => ({
    trip: tripOf(state),
    offers: state.get("search").offers,
    gone: state.outputs.pass_over ?? [],
  }),
  amend(state: Arriving): Amending {
    const [{ past, offers }, { ruledOut, nearest }] = [state.get("search"), state.get("compare")];
    const impasse = past ? "past" : state.from.includes("pass_over") ? "too_many_tries" : { ruledOut, nearest };
    return { ...about(state), trip: tripOf(state), impasse, currency: offers[0]?.currency };
  },
  choose(state: Booking): Choosing {
    const { prefer, notes } = tripOf(state);
    return { fitting: state.get("compare").fitting, prefer, notes, earlier: state.outputs.choose };
  },
  passengers(state: Arriving): Checking {
    const { passengers, email } = state.outputs.passengers ?? state.input;
    const refusal = state.from.includes("hold") ? state.failures.hold?.detail : undefined;
    return { ...about(state), passengers, email, refusal };
  },
  hold(state: Booking) {
    const { offer, passengers } = dealOf(state);
    return order(state, { offer_id: offer.id, passengers, amount_minor: offer.amount_minor, currency: offer.currency });
  },
  pass_over: (state: Booking): string[] => [...(state.outputs.pass_over ?? []), termsOf(state.get("choose").offer)],
  approve: dealOf,
  pay(state: Booking) {
    const { amount_minor, currency } = state.get("approve").offer;
    const { payment_method } = state.input;
    return order(state, { hold_id: state.get("hold").id, amount_minor, currency, payment_method });
  },
  ticket: (state: Booking) => order(state, { hold_id: state.get("hold").id, payment_id: state.get("pay").id }),
  email(state: Booking) {
    const deal = dealOf(state);
    return order(state, { to: deal.email, ...confirmationOf(deal, state.get("ticket"), state.get("begin").language) });
  },
};

/** An error edge for some of the supplier's reasons. Each means that no seat is held, so going back leaves none behind. */
function refused<Node extends "hold" | "pay">(from: Node, ...reasons: string[]) {
  const when = ({ failures }: Booking): boolean => reasons.includes(failures[from]?.reason ?? "");
  return { from, on: "failed", when, label: reasons.join(" or ") } as const;
}

/** Books one trip. A failure before the ticket is issued undoes what came before it, and one after it undoes nothing. */
export function bookingTask(options: BookingOptions = {}): Task<TripInput, BookingResult> {
  const works = worksOf(options);
  return graph({
    name: "booking",
    description: "Finds a flight, holds it, pays once that is approved, and confirms the ticket by e-mail.",
    input: Trip,
    nodes: {
      begin: works.begin,
      search: { task: works.search, input: INPUTS.search },
      compare: { task: works.compare, input: INPUTS.compare },
      amend: { task: works.amend, input: INPUTS.amend },
      choose: { task: works.choose, input: INPUTS.choose },
      passengers: { task: works.passengers, input: INPUTS.passengers },
      hold: { task: works.hold, input: INPUTS.hold },
      pass_over: { task: works.pass_over, input: INPUTS.pass_over },
      approve: { task: works.approve, input: INPUTS.approve },
      pay: { task: works.pay, input: INPUTS.pay },
      ticket: { task: works.ticket, input: INPUTS.ticket },
      email: { task: works.email, input: INPUTS.email },
      unconfirmed: works.unconfirmed,
    },
    edges: [
      { from: "begin", to: "search" },
      { from: "search", to: "compare" },
      {
        from: "compare",
        to: "choose",
        when: (state) => state.get("compare").fitting.length > 0,
        label: "an offer fits",
      },
      { from: "compare", to: "amend", otherwise: true },
      { from: "amend", to: "search", max: MAX_AMENDMENTS },
      { from: "choose", to: "passengers" },
      { from: "passengers", to: "hold" },
      { ...refused("hold", "sold_out", "price_changed"), to: "pass_over" },
      { from: "pass_over", to: "search", max: MAX_RETURNS, exhausted: "amend" },
      { ...refused("hold", "invalid_passenger"), to: "passengers", max: MAX_RETURNS },
      { from: "hold", to: "pay", when: ({ outputs }) => isApproved(outputs), label: "approved already" },
      { from: "hold", to: "approve", otherwise: true },
      { from: "approve", to: "pay" },
      { ...refused("pay", "hold_expired"), to: "search", max: MAX_RETURNS },
      { from: "pay", to: "ticket" },
      { from: "ticket", to: "email" },
      { from: "email", to: "unconfirmed", on: ["failed", "rejected"] },
    ],
    invariants: {
      "the amount paid is the one approved": ({ outputs: { pay, approve } }) =>
        !pay || (pay.amount_minor === approve?.offer.amount_minor && pay.currency === approve.offer.currency),
      "the seats paid for are the ones approved": ({ outputs }) => !outputs.pay || isApproved(outputs),
    },
    result: resultSoFar,
    report: resultSoFar,
  });
}
