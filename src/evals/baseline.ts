import { readFileSync } from "node:fs";
import { z } from "zod";
import { fileProblem } from "../sources/intake.js";
import { decodeText } from "../sources/tables/decode.js";
import { unreadable } from "../sources/tables/table.js";
import type { Baseline } from "./compare.js";

const FORMAT = 1;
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
  })
  .refine(({ passed, scored }) => passed <= scored, "passed is above scored");
const Saved = z.object({
  baseline: z.literal(FORMAT),
  loop: z.string(),
  trials: z.int().min(1).max(100),
  cases: z.array(Figures),
});

/** One case to a line, so that a diff shows which changed. It holds counts and ids, and nothing that a loop wrote. */
export function baselineText({ loop, trials, cases }: Baseline): string {
  const rounded = (_: string, value: unknown): unknown =>
    typeof value === "number" ? Number(value.toPrecision(6)) : value;
  const lines = cases.map(
    (each) => `  ${JSON.stringify(Figures.parse({ ...each, ms: Math.round(each.ms) }), rounded)}`,
  );
  return `${JSON.stringify({ baseline: FORMAT, loop, trials }).slice(0, -1)},"cases":[\n${lines.join(",\n")}\n]}\n`;
}

export function readBaseline(file: string): Baseline {
  let problem: string;
  try {
    const { data, error } = Saved.safeParse(JSON.parse(decodeText(readFileSync(file))));
    if (data) return data;
    problem = `It is not a baseline that this version saved (${error.issues[0]?.path.join(".")}: ${error.issues[0]?.message}).`;
  } catch (error) {
    problem = error instanceof SyntaxError ? "It is not valid JSON." : fileProblem(file, error).message;
  }
  throw unreadable(`${file}: ${problem} Make one with --save.`);
}
