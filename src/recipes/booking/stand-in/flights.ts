import { createHash } from "node:crypto";
import { decimalsOf } from "../money.js";
import { type Offer, Search } from "../protocol.js";

/** A made-up airline, which flies these between any two airports on every day. */
const TIMETABLE = [
  { flight: "ZZ101", departs: "06:40", minutes: 135, stops: 0, fare: 780 },
  { flight: "ZZ205", departs: "09:30", minutes: 125, stops: 0, fare: 1120 },
  { flight: "ZZ311+ZZ312", departs: "11:15", minutes: 310, stops: 1, fare: 560 },
  { flight: "ZZ417", departs: "15:05", minutes: 140, stops: 0, fare: 890 },
  { flight: "ZZ523", departs: "22:20", minutes: 130, stops: 0, fare: 640 },
];
const CABIN_FACTORS = { economy: 1, premium: 2, business: 3, first: 5 };
const SEATS = 9;
const LAST_SEATS = 3;
const NOWHERE = "XXX";

/** How many of an offer's seats are taken. */
export type Taken = (offer: string) => number;

/** A fare goes up by a fifth for the last seats, so prices change and flights sell out as they would anywhere. */
export function offersFor(search: Search, taken: Taken): Offer[] {
  const { from, to, date, cabin, passengers, currency = "CNY" } = search;
  const surcharge = createHash("sha256").update(`${from} ${to}`).digest().readUInt8() % 10;
  return (from === NOWHERE || to === NOWHERE ? [] : TIMETABLE).flatMap(({ flight, minutes, stops, fare, ...times }) => {
    const id = [flight, from, to, date, cabin].join("/");
    const left = SEATS - taken(id);
    if (left < passengers) return [];
    const each = (fare + 10 * surcharge) * CABIN_FACTORS[cabin] * (left <= LAST_SEATS ? 1.2 : 1);
    const amount_minor = Math.round(each) * passengers * 10 ** decimalsOf(currency);
    const departs = `${date}T${times.departs}`;
    const arrives = new Date(Date.parse(`${departs}Z`) + minutes * 60_000).toISOString().slice(0, 16);
    return [{ id, flight, from, to, departs, arrives, minutes, stops, cabin, amount_minor, currency }];
  });
}

/** An offer as it stands now, if it still has the seats. */
export function offerNow(id: string, passengers: number, currency: string, taken: Taken): Offer | undefined {
  const [, from, to, date, cabin] = id.split("/");
  const { data } = Search.safeParse({ from, to, date, cabin, passengers, currency });
  return data && offersFor(data, taken).find((offer) => offer.id === id);
}
