import type { Offer } from "./protocol.js";
import type { Trip } from "./trip.js";

/** How many offers go on to be chosen from. */
const SHORTLIST = 20;

export type Limit = "mismatch" | "unavailable" | "max_stops" | "depart_after" | "arrive_before" | "max_price";

export interface Comparison {
  /** The offers within every limit, best first. */
  fitting: Offer[];
  /** How many of the others each limit ruled out first. */
  ruledOut: Partial<Record<Limit, number>>;
  /** The cheapest that only its price ruled out. */
  nearest?: Offer;
}

/** The same for the same seats at the same price. An offer's id may be new at each search. */
export function termsOf({ flight, from, to, departs, arrives, stops, cabin, amount_minor, currency }: Offer): string {
  return [flight, from, to, departs, arrives, stops, cabin, amount_minor, currency].join(" ");
}

const ORDER: Record<Trip["prefer"], (offer: Offer) => number> = {
  cheapest: ({ amount_minor }) => amount_minor,
  fastest: ({ minutes }) => minutes,
  earliest: ({ arrives }) => Number(arrives.replace(/\D/g, "")),
};

/** The first of the trip's limits that an offer breaks. */
function brokenLimit(trip: Trip, offer: Offer): Limit | undefined {
  const { date, currency = offer.currency, max_stops, max_price_minor, depart_after, arrive_before } = trip;
  const isAsked = offer.from === trip.from && offer.to === trip.to && offer.cabin === trip.cabin;
  if (!isAsked || !offer.departs.startsWith(date) || offer.currency !== currency) return "mismatch";
  if (max_stops !== undefined && offer.stops > max_stops) return "max_stops";
  if (depart_after && offer.departs < `${date}T${depart_after}`) return "depart_after";
  if (arrive_before && offer.arrives > `${date}T${arrive_before}`) return "arrive_before";
  return max_price_minor !== undefined && offer.amount_minor > max_price_minor ? "max_price" : undefined;
}

/** `unavailable` holds the terms that the supplier has listed and then refused. */
export function compare(given: Trip, offers: readonly Offer[], unavailable: readonly string[]): Comparison {
  // Amounts in two currencies cannot be ranked, so with none named the first offer's counts.
  const trip = { ...given, currency: given.currency ?? offers[0]?.currency };
  const comparison: Comparison = { fitting: [], ruledOut: {} };
  for (const offer of offers) {
    const limit = unavailable.includes(termsOf(offer)) ? "unavailable" : brokenLimit(trip, offer);
    if (!limit) comparison.fitting.push(offer);
    else comparison.ruledOut[limit] = (comparison.ruledOut[limit] ?? 0) + 1;
    if (limit === "max_price" && offer.amount_minor < (comparison.nearest?.amount_minor ?? Number.POSITIVE_INFINITY))
      comparison.nearest = offer;
  }
  const keys = [ORDER[trip.prefer], ORDER.cheapest, ORDER.fastest, ORDER.earliest];
  comparison.fitting.sort((a, b) => keys.map((key) => key(a) - key(b)).find((gap) => gap !== 0) ?? 0);
  comparison.fitting.splice(SHORTLIST);
  return comparison;
}
