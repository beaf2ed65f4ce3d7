import type { Comparison } from "../evals/compare.js";
import type { CaseResult, Evaluation, Figures } from "../evals/evaluation.js";
import type { Estimate } from "../evals/intervals.js";
import type { Fault } from "../evals/scoring.js";
import type { Config } from "./config.js";
import { EVAL_WORDS, type EvalWords } from "./eval-words.js";
import { clip, oneLine, table } from "./terminal.js";
import { reasonIn } from "./words.js";

type Format = (value: number) => string;

/** What is short of everything never shows as 100%. */
export const percent: Format = (share) => `${(share < 1 ? Math.min(99.9, share * 100) : 100).toFixed(1)}%`;
const dollars: Format = (usd) => `$${usd === 0 ? 0 : usd >= 1 ? usd.toFixed(2) : Number(usd.toPrecision(3))}`;
const FORMATS = {
  passRate: percent,
  rounds: (rounds) => rounds.toFixed(2),
  tokens: (tokens) => tokens.toFixed(0),
  usd: dollars,
  ms: (ms) => (ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(2)} s`),
} satisfies Record<string, Format>;
const NAMES = Object.keys(FORMATS) as (keyof typeof FORMATS)[];
const signed =
  (format: Format): Format =>
  (value) =>
    `${value < 0 ? "-" : "+"}${format(Math.abs(value))}`;
const chance = (p: number): string => (p < 0.001 ? "< 0.001" : `= ${Number(p.toPrecision(2))}`);
const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

const SHOWN = { cases: 20, ways: 2, faults: 5, columns: 200 };

/** An eval's results for a person to read. */
export class EvalReport {
  readonly #config: Config;
  readonly #words: EvalWords;

  constructor(config: Config) {
    this.#config = config;
    this.#words = EVAL_WORDS[config.lang];
  }

  #some<Item>(items: readonly Item[], most: number, linesOf: (item: Item) => string[]): string[] {
    const shown = this.#config.verbose ? items : items.slice(0, most);
    return [
      ...shown.flatMap(linesOf),
      ...(shown.length < items.length ? [this.#words.more(items.length - shown.length)] : []),
    ];
  }

  #short(text: string): string {
    return this.#config.verbose ? oneLine(text) : clip(text, SHOWN.columns);
  }

  #range({ low, high }: Estimate, format: Format): string {
    return low === null || high === null ? "" : this.#words.range(format(low), format(high));
  }

  #fault(fault: Fault): string {
    const words = this.#words;
    if ("scorer" in fault) return this.#short(`${fault.scorer}: ${fault.why ?? words.notPassed}`);
    const shown = (value: unknown): string =>
      value === undefined ? words.nothing : this.#short(JSON.stringify(value));
    return words.mismatch(oneLine(fault.path), shown(fault.expected), shown(fault.got));
  }

  #failure({ times, faults, ended: { status, reason, detail } }: CaseResult["failures"][number]): string[] {
    const { words } = this.#config;
    const ending = [words.status[status], reasonIn(words, reason), detail].filter(Boolean).join(", ");
    const lines = [
      ...this.#some(faults, SHOWN.faults, (fault) => [this.#fault(fault)]),
      ...(status === "done" ? [] : [this.#short(`${this.#words.ended}: ${ending}`)]),
      ...(reason === "dry_run" ? [this.#words.noPreview] : []),
    ];
    return lines.map((line, place) => (place === 0 ? `${times}× ` : " ".repeat(`${times}× `.length)) + line);
  }

  failing({ cases }: Evaluation): string[] {
    const failed = cases.filter(({ failures }) => failures.length > 0);
    const lines = this.#some(failed, SHOWN.cases, ({ id, passed, scored, failures }) => [
      `${oneLine(id)}  ${this.#words.passedOf(passed, scored)}`,
      ...indented(this.#some(failures, SHOWN.ways, (failure) => this.#failure(failure))),
    ]);
    return failed.length === 0 ? [] : [this.#words.failing, ...indented(lines), ""];
  }

  /** By cause, since an outage says the same of every case. */
  unscored(evaluations: readonly Evaluation[]): string[] {
    const causes = new Map<string, Set<string>>();
    for (const { id, unscored } of evaluations.flatMap(({ cases }) => cases))
      for (const { kind, message } of unscored.filter((each) => each.kind !== "case")) {
        const cause = this.#short([this.#words.trouble[kind], message].filter(Boolean).join(": "));
        causes.set(cause, (causes.get(cause) ?? new Set<string>()).add(id));
      }
    const lines = this.#some([...causes], SHOWN.faults, ([cause, ids]) => [
      cause,
      `  ${this.#short([...ids].join(", "))}`,
    ]);
    return causes.size === 0 ? [] : [this.#words.unscored, ...indented(lines), ""];
  }

  #table(figures: Figures): string {
    const words = this.#words;
    const row = (label: string, estimate: Estimate, format: Format): string[] => [
      label,
      format(estimate.value),
      this.#range(estimate, format),
    ];
    const [rate, ...rest] = NAMES.map((name) => row(words.figure[name], figures[name], FORMATS[name]));
    rest.at(-1)?.push(`p50 ${FORMATS.ms(figures.ms.p50)}, p95 ${FORMATS.ms(figures.ms.p95)}`);
    const all = figures.passAll
      .slice(1)
      .slice(-1)
      .map((each) => row(`pass^${each.k}`, each, percent));
    return table([["", words.perTrial, words.interval], rate as string[], ...all, ...rest], [1]);
  }

  figures({ loop, cases, trials, figures }: Evaluation): string[] {
    const heading = this.#words.heading(oneLine(loop), cases.length, trials);
    return figures ? [heading, this.#table(figures), ""] : [heading, ""];
  }

  notes(evaluations: readonly Evaluation[]): string[] {
    const words = this.#words;
    const total = (of: (evaluation: Evaluation) => number): number =>
      evaluations.reduce((sum, each) => sum + of(each), 0);
    const [spent, fellBack] = [total(({ spentUsd }) => spentUsd), total((each) => each.fellBack)];
    const [own] = evaluations;
    return [
      own?.figures?.tokens.value === 0 && own.complete && evaluations.length === 1 && words.rulesOnly,
      spent > 0 && words.spent(dollars(spent)),
      evaluations.some(({ figures }) => figures && figures.tokens.value > 0 && figures.usd.value === 0) &&
        words.unpriced,
      fellBack > 0 && words.fellBack(fellBack),
      own?.stopped && words.stopped[own.stopped],
    ].filter((note) => typeof note === "string");
  }

  comparison(comparison: Comparison, what: string): string[] {
    const words = this.#words;
    const { cases, worse, better, leftOut, regression, dropP, passRate } = comparison;
    const rows = NAMES.map((name) => {
      const [shift, format] = [comparison[name], FORMATS[name]];
      return [
        words.figure[name],
        format(shift.before),
        format(shift.after),
        signed(format)(shift.value),
        this.#range(shift, signed(format)),
      ];
    });
    const moved = (label: string, all: readonly (Comparison["better"][number] & { broken?: boolean })[]): string[] => {
      const lines = this.#some(all, SHOWN.cases, ({ id, before, after, broken }) => [
        `${oneLine(id)}  ${before.passed}/${before.trials} → ${after.passed}/${after.trials}${broken ? `  ${words.broken}` : ""}`,
      ]);
      return all.length === 0 ? [] : [label, ...indented(lines)];
    };
    return [
      words.compared(oneLine(what), cases),
      table([["", words.before, words.after, words.change, words.interval], ...rows], [1, 2, 3]),
      words.paired(chance(passRate.p)),
      ...moved(
        words.worse,
        worse.toSorted((a, b) => Number(b.broken) - Number(a.broken)),
      ),
      ...moved(words.better, better),
      ...(leftOut.length > 0 ? [words.leftOut(this.#short(leftOut.join(", ")))] : []),
      ...(worse.length > 0 && !regression ? [words.withinChance(chance(dropP))] : []),
      "",
    ];
  }
}
