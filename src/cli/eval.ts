import { baselineText, readBaseline } from "../evals/baseline.js";
import { type Baseline, type Comparison, compare } from "../evals/compare.js";
import { evaluateAll, type TrialOptions } from "../evals/evaluate.js";
import type { Evaluation } from "../evals/evaluation.js";
import { sum } from "../evals/intervals.js";
import { type CaseSet, readSet } from "../evals/set.js";
import type { Problem } from "../sources/recipe.js";
import { writeWhole } from "../sources/write-whole.js";
import type { Config } from "./config.js";
import { EvalReport, percent } from "./eval-report.js";
import { checkSavable, configurationsOf, type EvalFlags, minimumOf, trialOptionsOf } from "./eval-setup.js";
import { EVAL_WORDS, type EvalWords } from "./eval-words.js";
import { interruption } from "./interrupt.js";
import { oneLine, print, printJson, warn } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";

interface Findings {
  /** The configuration under test comes first. */
  evaluations: [Evaluation, ...Evaluation[]];
  comparisons: (Comparison & { with: string })[];
}

interface Verdict {
  verdict: "passed" | "regression" | "below_minimum" | "bad_cases" | "incomplete";
  exit: number;
  text: string;
}

const LOG_EVERY_MS = 5000;
/** A mean of shares may fall short of the same number by rounding. */
const ROUNDING = 1e-9;

/** What is unfinished gives no verdict, so an outage neither passes nor is taken for a wrong answer. */
function verdictOn({ evaluations, comparisons }: Findings, least: number | undefined, words: EvalWords): Verdict {
  const [own] = evaluations;
  const bad = new Set(evaluations.flatMap(({ problems }) => problems.map(({ row }) => row))).size;
  if (bad > 0 && own.stopped !== "signal") return { verdict: "bad_cases", exit: EXIT.usage, text: words.badCases(bad) };
  if (evaluations.some(({ complete }) => !complete)) {
    const cases = evaluations.flatMap((each) => each.cases);
    const text = words.incomplete(sum(cases.map(({ scored }) => scored)), cases.length * own.trials);
    return { verdict: "incomplete", exit: own.stopped === "signal" ? EXIT.interrupted : EXIT.unscored, text };
  }
  if (comparisons.some(({ regression }) => regression))
    return { verdict: "regression", exit: EXIT.failed, text: words.regression };
  const rate = own.figures?.passRate.value ?? 0;
  if (least !== undefined && rate < least - ROUNDING)
    return { verdict: "below_minimum", exit: EXIT.failed, text: words.below(percent(rate), percent(least)) };
  return { verdict: "passed", exit: EXIT.ok, text: words.passed };
}

function progressOf({ quiet }: Config, words: EvalWords): TrialOptions["onProgress"] {
  let toldAt = performance.now();
  return ({ finished, all }) => {
    if (quiet) return;
    if (process.stderr.isTTY && process.env.TERM !== "dumb")
      process.stderr.write(`\x1b[K${finished < all ? words.progress(finished, all) : ""}\r`);
    else if (performance.now() - toldAt >= LOG_EVERY_MS) {
      toldAt = performance.now();
      warn(words.progress(finished, all));
    }
  };
}

function baselineFor(file: string, { entries }: CaseSet, words: EvalWords): Baseline {
  const baseline = readBaseline(file);
  const known = new Set(baseline.cases.flatMap(({ hash, scored }) => (scored === baseline.trials ? [hash] : [])));
  if (entries.length > 0 && !entries.some(({ hash }) => known.has(hash))) throw usageError(words.otherCases(file));
  return baseline;
}

function printLines({ evaluations: [own, against], comparisons }: Findings, { verdict, exit }: Verdict): void {
  for (const each of own.cases) printJson({ type: "case", ...each });
  for (const each of comparisons) printJson({ type: "comparison", ...each });
  const brief = ({ cases, ...rest }: Evaluation): object => ({ ...rest, cases: cases.length });
  printJson({ type: "summary", verdict, exit, ...brief(own), against: against && brief(against) });
}

function printReport({ evaluations, comparisons }: Findings, { text }: Verdict, config: Config): void {
  const report = new EvalReport(config);
  const [own] = evaluations;
  const lines = [
    ...report.failing(own),
    ...report.unscored(evaluations),
    ...report.figures(own),
    ...comparisons.flatMap((each) => report.comparison(each, each.with)),
    ...report.notes(evaluations),
  ];
  print([...(config.quiet ? [] : lines), text].join("\n"));
}

/** Tries a loop on a set of cases. It never opens the store or the output folder. */
export async function evalCommand(args: readonly string[], flags: EvalFlags, config: Config): Promise<number> {
  const [loop = "", file = "", ...rest] = args;
  if (loop.startsWith("-") || file.startsWith("-"))
    throw usageError(
      "Name the loop and the cases first, as in: loopwright eval refunds cases.jsonl --approve-above 500",
    );
  const words = EVAL_WORDS[config.lang];
  const least = minimumOf(flags);
  const configurations = await configurationsOf(loop, rest, flags, config);
  const options = await trialOptionsOf(flags, config);
  const set = readSet(file);
  const told = new Set<string>();
  const tell = ({ row, message }: Problem): void => {
    const line = oneLine(`${file}:${row}: ${message}`);
    if (!told.has(line)) warn(line);
    told.add(line);
  };
  set.problems.forEach(tell);
  const baseline = flags.baseline === undefined ? undefined : baselineFor(flags.baseline, set, words);
  if (flags.save !== undefined) checkSavable(flags.save);
  const signal = interruption();
  signal.addEventListener("abort", () => warn(words.stopping));
  const onProgress = progressOf(config, words);
  const evaluations = (await evaluateAll(configurations, set, {
    ...options,
    signal,
    onProgress,
  })) as Findings["evaluations"];
  for (const { problems } of evaluations) problems.forEach(tell);
  const [own, against] = evaluations;
  const others = evaluations.every(({ complete }) => complete)
    ? [[flags.against?.join(" "), against] as const, [flags.baseline, baseline] as const]
    : [];
  const comparisons = others.flatMap(([name = "", other]) => (other ? [{ with: name, ...compare(other, own) }] : []));
  const verdict = verdictOn({ evaluations, comparisons }, least, words);
  if (config.json) printLines({ evaluations, comparisons }, verdict);
  else printReport({ evaluations, comparisons }, verdict, config);
  if (flags.save !== undefined) {
    const saves = verdict.exit === EXIT.ok && !config.dryRun;
    if (saves) await writeWhole(flags.save, [baselineText(own)]);
    if (!saves || !config.quiet) warn(saves ? words.saved(flags.save) : words.notSaved(flags.save));
  }
  return verdict.exit;
}
