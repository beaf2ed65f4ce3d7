import { z } from "zod";
import { Airport, CABINS, Currency, MAX_PASSENGERS, Minor, ONE_LINE } from "./trip.js";

const line = (most: number): z.ZodString =>
  z
    .string()
    .min(1)
    .max(most)
    .refine((text) => ONE_LINE.test(text), "must be one line");
const Id = line(2000);
/** On the clock of the airport. Seconds and an offset may follow, and are dropped. */
const LocalTime = z
  .string()
  .regex(/^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?([+-]\d\d:\d\d)?$/, "must be a local time, as YYYY-MM-DDTHH:MM")
  .transform((time) => time.slice(0, 16));
const price = { amount_minor: Minor, currency: Currency };

/** One address, in a form that can hold no second one and no header. */
export const Address = z.email({ pattern: z.regexes.html5Email }).max(254).regex(/@.+\./);

export const Search = z.object({
  from: Airport,
  to: Airport,
  date: z.iso.date(),
  passengers: z.coerce.number<number | string>().int().min(1).max(MAX_PASSENGERS),
  cabin: z.enum(CABINS),
  currency: Currency.optional(),
});
export type Search = z.output<typeof Search>;

export const Offer = z.object({
  id: Id,
  flight: z.string().regex(/^[A-Z\d][A-Z\d +/-]{1,59}$/, "must be flight numbers, such as ZZ101 or ZZ101+ZZ202"),
  from: Airport,
  to: Airport,
  departs: LocalTime,
  arrives: LocalTime,
  minutes: z.int().positive(),
  stops: z.int().min(0),
  cabin: z.enum(CABINS),
  ...price,
});
export type Offer = z.output<typeof Offer>;

export const Passenger = z.object({ name: line(100), birth_date: z.iso.date(), document: line(30) });
export type Passenger = z.output<typeof Passenger>;

const trip_id = line(100);

/** What each POST carries. */
export const BODIES = {
  holds: z.object({ trip_id, offer_id: Id, passengers: z.array(Passenger).min(1).max(MAX_PASSENGERS), ...price }),
  payments: z.object({ trip_id, hold_id: Id, ...price, payment_method: z.string().optional() }),
  tickets: z.object({ trip_id, hold_id: Id, payment_id: Id }),
  emails: z.object({ trip_id, to: Address, subject: line(300), text: z.string().max(20_000) }),
  releases: z.object({ trip_id, hold_id: Id }),
  refunds: z.object({ trip_id, payment_id: Id, ...price }),
  voids: z.object({ trip_id, ticket_id: Id }),
};
export type Kind = keyof typeof BODIES;
export type Body<K extends Kind> = z.output<(typeof BODIES)[K]>;

const anything = z.object({});

/** What a reply holds beside its status, once that is `succeeded`. */
export const RECEIPTS = {
  holds: z.object({ id: Id, expires_at: z.iso.datetime({ offset: true }) }),
  payments: z.object({ id: Id, amount_minor: z.int().min(0), currency: Currency }),
  tickets: z.object({ id: Id, reference: line(60), numbers: z.array(line(60)).max(100).optional() }),
  emails: anything,
  releases: anything,
  refunds: anything,
  voids: anything,
};
export type Receipt<K extends Kind> = z.output<(typeof RECEIPTS)[K]>;

/** The first thing that is wrong, in a line. */
export function faultOf({ issues: [issue] }: z.ZodError): string {
  return [issue?.path.join("."), issue?.message].filter(Boolean).join(": ");
}
