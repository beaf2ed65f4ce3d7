import { join } from "node:path";
import { type Language, type Recipe, recipe } from "../../index.js";
import { checkSupplier } from "./connect.js";
import { readTrips } from "./read.js";
import { report } from "./report.js";
import { Supplier, TOKEN_VARIABLE } from "./supplier.js";
import { type BookingOptions, bookingTask } from "./task.js";
import { TRANSLATIONS } from "./translations.js";
import type { TripInput } from "./trip.js";
import { VIEWS } from "./views.js";

export type { Offer } from "./protocol.js";
export type { BookingResult } from "./result.js";
export { type StandIn, type StandInOptions, serveStandIn } from "./stand-in/server.js";
export { type BookingOptions, bookingTask } from "./task.js";
export type { TripInput } from "./trip.js";

const booking = recipe<TripInput, "supplier", BookingOptions & { lang: Language }>({
  name: "booking",
  description: {
    en: "Finds each trip a flight, holds it, pays once that is approved, and undoes it all if no ticket comes.",
    zh: "为每个行程查找并预留航班，批准后付款；如果没有出票，则全部撤销。",
  },
  translations: TRANSLATIONS,
  options: {
    supplier: {
      value: "URL",
      description: `the supplier, with its token in ${TOKEN_VARIABLE} (default: a stand-in that books nothing real)`,
    },
  },
  setup: ({ options, folder, model, maxRounds, lang }) => ({
    supplier: options.supplier === undefined ? undefined : new Supplier(options.supplier).url,
    token: process.env[TOKEN_VARIABLE],
    standInFile: join(folder, "stand-in.sqlite"),
    model,
    rounds: maxRounds,
    lang,
  }),
  task: bookingTask,
  extensions: [".csv", ".tsv", ".txt", ".xlsx", ".xls", ".json", ".jsonl", ".ndjson"],
  read: ({ bytes }) => readTrips(bytes),
  async attach({ runtime, worker }, setup) {
    if (runtime.fleet) setup.standInStore = runtime;
    if (worker) await checkSupplier({ runtime, task: "booking" }, setup.supplier);
  },
  prepare: (pass, { supplier }) => checkSupplier(pass, supplier),
  report,
  views: VIEWS,
  secrets: { env: [TOKEN_VARIABLE] },
});

export default booking as Recipe<TripInput, string, unknown>;
