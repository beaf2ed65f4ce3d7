import { z } from "zod";
import { type Context, task } from "../../index.js";
import { rejection } from "../../kit.js";
import { dayAfter, fixDate } from "./dates.js";
import { FIELDS, readFields } from "./fields.js";
import { checkDetails, type Details, detailsOf, type Party } from "./passengers.js";
import { faultOf } from "./protocol.js";
import { Trip } from "./trip.js";
import { type About, askForDetails, askToAmend, type Impasse } from "./words.js";

/** How often one question is put before the booking is given up. */
const MAX_TAKES = 20;
const LIMITS = ["max_price", "max_stops", "depart_after", "arrive_before"] as const;
const AMENDABLE = ["date", ...LIMITS, "cabin", "from", "to", "currency"] as const;
const NO_LIMIT = /^(none|any|不限)$/i;

const Text = z.string().max(300);

function giveUp(ctx: Context): Promise<never> {
  return ctx.end({ status: "failed", reason: "needs_input", detail: `${MAX_TAKES} answers could not be used.` });
}

export interface Checking extends About, Pick<Trip, "passengers" | "email"> {
  /** What the supplier said against these details. */
  refusal?: string;
}

/** Gives details that are whole and valid, asking for those that are not. Any other may be corrected in the same answer. */
export const passengerDetails = task({
  name: "passenger_details",
  async run(given: Checking, ctx): Promise<Party> {
    let [details, refusal] = [detailsOf(given), given.refusal];
    for (let take = 1; ; take++) {
      // A child born today is born tomorrow somewhere.
      const latest = dayAfter(ctx.now(), 1);
      const { party, faults } = await ctx.step(`check ${take}`, () =>
        checkDetails(details, given.passengers.length, latest),
      );
      if (Object.keys(faults).length === 0 && refusal === undefined) return party;
      if (take > MAX_TAKES) return giveUp(ctx);
      // What is wrong comes first. None is required, so that an answer may give what is at hand.
      const names = [...new Set([...Object.keys(faults), ...Object.keys(details)])];
      const schema = z.object(Object.fromEntries(names.map((name) => [name, Text.optional()])));
      const reply = await ctx.ask(`ask ${take}`, {
        summary: askForDetails(given, faults, refusal),
        schema,
        data: details,
      });
      if (reply.status === "rejected") return ctx.end(rejection(reply, "needs_input"));
      if (reply.status === "answered") [details, refusal] = [{ ...details, ...(reply.value as Details) }, undefined];
    }
  },
});

export interface Amending extends About {
  trip: Trip;
  impasse: Impasse;
  /** That of the offers, for a trip that names none. */
  currency?: string;
}

const Amendment = z.object(
  Object.fromEntries(AMENDABLE.map((name) => [name, Text.optional().describe(FIELDS[name].needs)])),
);

/** The changed trip, or what is wrong with the change. */
function amended({ trip, currency }: Amending, answer: Details, now: Date): Trip | string {
  const lifted: string[] = LIMITS.filter((name) => NO_LIMIT.test(answer[name]?.trim() ?? ""));
  const given = Object.fromEntries(Object.entries(answer).filter(([name]) => !lifted.includes(name)));
  const { values, faults } = readFields(given, trip.currency ?? currency);
  const kept = Object.entries(trip).filter(([name]) => !lifted.includes(name.replace("_minor", "")));
  const changed: Partial<Trip> = { ...Object.fromEntries(kept), ...values };
  if (changed.max_price_minor !== undefined) changed.currency ??= currency;
  if (changed.max_price_minor !== undefined && !given.max_price && changed.currency !== trip.currency)
    faults.push("a new currency needs a new max_price");
  if (faults.length > 0) return faults.join("; ");
  const { data, error } = Trip.safeParse(changed);
  return data ? { ...data, date: fixDate(data.date, now) } : faultOf(error);
}

/** Asks what to do about a trip with nothing to book, and gives the trip to search for next. */
export const amendTrip = task({
  name: "amend_trip",
  async run(given: Amending, ctx): Promise<Trip> {
    for (let take = 1, fault = ""; take <= MAX_TAKES; take++) {
      const summary = askToAmend(given, given.trip, given.impasse, fault);
      const reply = await ctx.ask(`ask ${take}`, { summary, schema: Amendment, data: given.trip, retry: true });
      if (reply.status === "rejected") return ctx.end(rejection(reply, "needs_input"));
      if (reply.status !== "answered") return given.trip;
      const now = ctx.now();
      const trip = await ctx.step(`read ${take}`, () => amended(given, reply.value, now));
      if (typeof trip !== "string") return trip;
      fault = trip;
    }
    return giveUp(ctx);
  },
});
