import { readFileSync } from "node:fs";
import { z } from "zod";
import { isObject } from "../journal/json.js";
import { fileProblem } from "../sources/intake.js";
import { decodeText } from "../sources/tables/decode.js";
import { unreadable } from "../sources/tables/table.js";
import type { Baseline } from "./compare.js";

/** The format of the files that this code writes. */
const FORMAT = 1;
const MAKE_ONE = "Make one with --save.";
const amount = z.number().min(0);
const Figures = z
  .object({
    id: z.string(),
    hash: z.string(),
    scored: z.int().min(0),
    passed: z.int().min(0),
    rounds: amount,
    tokens: amount,
    usd: amount,
    ms: amount,
    judged: z.literal(true).optional(),
  })
  .refine(({ passed, scored }) => passed <= scored, "passed is above scored");
const Saved = z.object({
  loop: z.string(),
  trials: z.int().min(1).max(100),
  cases: z.array(Figures).refine((all) => new Set(all.map(({ id }) => id)).size === all.length, "an id occurs twice"),
});

/** One case to a line, so that a diff shows which changed. It holds counts and ids, and nothing that a loop wrote. */
export function baselineText({ loop, trials, cases }: Baseline): string {
  const rounded = (_: string, value: unknown): unknown =>
    typeof value === "number" ? Number(value.toPrecision(6)) : value;
  const lines = cases.map(
    (each) => `  ${JSON.stringify(Figures.parse({ ...each, ms: Math.round(each.ms) }), rounded)}`,
  );
  return `${JSON.stringify({ loopwright: "baseline", format: FORMAT, loop, trials }).slice(0, -1)},"cases":[\n${lines.join(",\n")}\n]}\n`;
}

/** Reads a file that holds a `baselineText`. It throws `UNREADABLE_INPUT` with the cause. */
export function readBaseline(file: string): Baseline {
  const refuse = (why: string): never => {
    throw unreadable(`${file}: ${why}`);
  };
  let value: unknown;
  try {
    value = JSON.parse(decodeText(readFileSync(file)));
  } catch (error) {
    refuse(`${error instanceof SyntaxError ? "It is not valid JSON." : fileProblem(file, error).message} ${MAKE_ONE}`);
  }
  if (!isObject(value) || value.loopwright !== "baseline") return refuse(`It is not a baseline. ${MAKE_ONE}`);
  if (typeof value.format === "number" && value.format > FORMAT)
    refuse(`It has format ${value.format}, and this version reads format ${FORMAT}. Upgrade Loopwright.`);
  const { data, error } = Saved.safeParse(value);
  return (
    data ?? refuse(`It is damaged at ${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}. ${MAKE_ONE}`)
  );
}
