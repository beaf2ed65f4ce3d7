import { z } from "zod";
import { timeOf, travelDateOf } from "./dates.js";
import { currencyOf, MAX_MINOR } from "./money.js";

export const CABINS = ["economy", "premium", "business", "first"] as const;
export const MAX_PASSENGERS = 9;

/** Text with nothing that could break a line or reorder it. */
export const ONE_LINE = /^[^\p{Cc}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]*$/u;

export const Airport = z.string().regex(/^[A-Z]{3}$/, "must be an airport's code of three letters, such as PEK");
export const Currency = z.string().refine((code) => currencyOf(code) === code, "must be a code such as CNY or USD");
export const Minor = z.number().int().positive().max(MAX_MINOR);
const Time = z.string().refine((time) => timeOf(time) === time, "must be a time of day, as HH:MM");
const detail = z.string().max(300, "must have at most 300 characters").optional();

/** Details may be missing or wrong here: the run then asks a person for them. */
const Traveller = z.strictObject({ name: detail, birth_date: detail, document: detail });

export const Trip = z
  .strictObject({
    id: z.string().min(1).max(100, "must have at most 100 characters").regex(ONE_LINE, "must be one line"),
    from: Airport,
    to: Airport,
    date: z.string().refine((date) => travelDateOf(date) === date, 'must be YYYY-MM-DD, or like "in 14 days"'),
    passengers: z.array(Traveller).min(1).max(MAX_PASSENGERS, `must be at most ${MAX_PASSENGERS}`).default([{}]),
    email: detail,
    cabin: z.enum(CABINS).default("economy"),
    currency: Currency.optional(),
    /** For all passengers together. */
    max_price_minor: Minor.optional(),
    max_stops: z.number().int().min(0).max(9).optional(),
    depart_after: Time.optional(),
    arrive_before: Time.optional(),
    prefer: z.enum(["cheapest", "fastest", "earliest"]).default("cheapest"),
    /** Wishes in words, which only a model reads. */
    notes: z.string().max(2000, "must have at most 2,000 characters").optional(),
    payment_method: z
      .string()
      .max(200)
      .refine((method) => !/^(\d[ -]?){13,19}$/.test(method), "must name a method that the supplier keeps, not a card")
      .optional(),
  })
  .refine(({ from, to }) => from !== to, { path: ["to"], error: "must differ from the airport of departure" })
  .refine((trip) => trip.max_price_minor === undefined || trip.currency !== undefined, {
    path: ["currency"],
    error: "is needed with a price limit",
  });
export type TripInput = z.input<typeof Trip>;
export type Trip = z.output<typeof Trip>;
