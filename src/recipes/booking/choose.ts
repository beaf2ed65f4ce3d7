import { z } from "zod";
import { agent, type LanguageModel, loop, type Model, pass, revise, type Task, task } from "../../index.js";
import { ABSENT_MODEL, GIVE_UP } from "../../kit.js";
import { termsOf } from "./compare.js";
import { priceOf } from "./money.js";
import type { Offer } from "./protocol.js";
import type { Trip } from "./trip.js";

export interface Choosing extends Pick<Trip, "prefer" | "notes"> {
  /** At least one, best first, each within the trip's limits. */
  fitting: Offer[];
  /** An offer whose hold ran out. It is taken again if it still stands. */
  earlier?: Choice;
}

export interface Choice {
  offer: Offer;
  by: "rules" | "model";
  /** The model's reason, in its own words. */
  why?: string;
}

const Picked = z.object({ option: z.number().int(), why: z.string() });
type Picked = z.output<typeof Picked>;

const INSTRUCTIONS =
  "Choose one flight for a traveller, by its option number, and say why in one sentence. Every option is within " +
  "their limits, and they are listed in order of the preference. Take option 1 unless the notes favour another.";

/** It holds no passenger's details, and no offer's id: a model can only point at a line of it. */
function goalOf({ fitting, prefer, notes }: Choosing): string {
  const options = fitting.map(({ flight, departs, arrives, minutes, stops, amount_minor, currency }, place) =>
    JSON.stringify({
      option: place + 1,
      flight,
      departs,
      arrives,
      minutes,
      stops,
      price: priceOf(amount_minor, currency),
    }),
  );
  return [`Preference: ${prefer}`, `Notes: ${JSON.stringify(notes ?? "")}`, ...options].join("\n");
}

function advice(model: Model | LanguageModel, options: number, rounds: number): Task<string, Picked | null> {
  const budget = { turns: 10 };
  const maker = agent({
    name: "chooser",
    model,
    instructions: INSTRUCTIONS,
    output: Picked,
    budget,
    recovery: GIVE_UP,
  });
  return loop<string, Picked, Picked | null>({
    name: "advice",
    maker,
    checkers: [
      ({ work }) => (work.option >= 1 && work.option <= options ? pass() : revise(`Choose from 1 to ${options}.`)),
    ],
    rounds,
    onImpasse: () => null,
  });
}

/** A model may choose among the offers that code has checked. If it cannot, the best by the preference is taken. */
export function chooser(model: Model | LanguageModel | undefined, rounds: number): Task<Choosing, Choice> {
  return task({
    name: "choose",
    async run(choosing: Choosing, ctx): Promise<Choice> {
      const { fitting, earlier } = choosing;
      const again = earlier && fitting.find((offer) => termsOf(offer) === termsOf(earlier.offer));
      if (again) return { ...earlier, offer: again };
      const best: Choice = { offer: fitting[0] as Offer, by: "rules" };
      if (fitting.length === 1 || !(await ctx.step("has a model", () => model !== undefined))) return best;
      if (ctx.rulesOnly("advice")) return best;
      const outcome = await ctx.try("advice", advice(model ?? ABSENT_MODEL, fitting.length, rounds), goalOf(choosing));
      if (outcome.status !== "done" || !outcome.output) return best;
      const { option, why } = outcome.output;
      return { offer: fitting[option - 1] as Offer, by: "model", why: why.slice(0, 300).toWellFormed() };
    },
  });
}
