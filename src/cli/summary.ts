import { RUN_STATUSES, type RunStatus } from "../journal/events.js";
import { SELF_ENDING } from "../runtime/parking.js";
import type { Request, Run } from "../runtime/views.js";
import { inLanguage } from "../runtime/wording.js";
import type { Report } from "../sources/recipe.js";
import type { Views } from "../sources/views/declared.js";
import { cellOf } from "../sources/views/values.js";
import type { Config } from "./config.js";
import { command } from "./hints.js";
import { describeRequest, itemOf } from "./listing.js";
import { clip, oneLine, quoted, table } from "./terminal.js";
import { reasonIn } from "./words.js";

/** A pass with more runs than this shows counts alone. */
const LISTED_RUNS = 40;
const LISTED_REQUESTS = 10;
const LISTED_FAILURES = 10;

/** The closing table of a pass. It keeps counts and a few runs, however many there were. */
export class Summary {
  readonly #config: Config;
  readonly #counts = new Map<RunStatus, number>();
  readonly #listed: Run[] = [];
  readonly #failed: Run[] = [];
  readonly #spent = { turns: 0, tokens: 0, usd: 0 };
  readonly #task: string;
  #later = 0;
  total = 0;

  constructor(config: Config, task: string) {
    this.#task = task;
    this.#config = config;
  }

  count(status: RunStatus): number {
    return this.#counts.get(status) ?? 0;
  }

  add(run: Run): void {
    this.#counts.set(run.status, this.count(run.status) + 1);
    if (++this.total <= LISTED_RUNS) this.#listed.push(run);
    if (run.status === "failed" && this.#failed.length < LISTED_FAILURES) this.#failed.push(run);
    if (run.status === "waiting" && [...SELF_ENDING, "daily_spend"].includes(run.reason ?? "")) this.#later++;
    for (const unit of ["turns", "tokens", "usd"] as const) this.#spent[unit] += run.usage[unit];
  }

  /** The columns are about the loop's own results, so the runs of other loops that it started are listed apart. */
  #runTables(views: Views | undefined): string {
    const { words } = this.#config;
    const own = this.#listed.filter(({ task }) => task === this.#task);
    const others = this.#listed
      .filter(({ task }) => task !== this.#task)
      .map((run) => [clip(run.id, 50), words.status[run.status], reasonIn(words, run.reason)]);
    const head = [words.column.item, words.column.status, words.column.reason];
    if (!views?.result?.length) return this.#runTable(this.#listed, views);
    return [own.length > 0 && this.#runTable(own, views), others.length > 0 && table([head, ...others])]
      .filter(Boolean)
      .join("\n\n");
  }

  #runTable(runs: readonly Run[], views: Views | undefined): string {
    const { words, lang } = this.#config;
    const columns = views?.result ?? [];
    const labels = columns.map(({ label }) => inLanguage(label, lang));
    const plain = (run: Run): string =>
      run.reason === "dry_run"
        ? clip(run.detail ?? "", 200)
        : run.result === null
          ? ""
          : clip(JSON.stringify(run.result), 60);
    const rows = runs.map((run) => [
      clip(itemOf(run), 40),
      words.status[run.status],
      reasonIn(words, run.reason),
      ...(columns.length > 0 ? columns.map((column) => clip(cellOf(run.result, column, lang), 28)) : [plain(run)]),
    ]);
    const head = [
      words.column.item,
      words.column.status,
      words.column.reason,
      ...(columns.length > 0 ? labels : [words.result]),
    ];
    return table(
      [head, ...rows],
      columns.flatMap(({ format }, index) => (format === "money" || format === "amount" ? [index + 3] : [])),
    );
  }

  failures(): string[] {
    const config = this.#config;
    return this.#failed.map(
      ({ id, detail, undone, pruned }) =>
        `${config.words.failedRun(id, oneLine(detail ?? ""))}${undone || pruned ? "" : `\n    ${command(config, "retry", quoted(id))}`}`,
    );
  }

  render(
    views: Views | undefined,
    report: Report | undefined,
    requests: readonly Request[],
    hadProblems: boolean,
  ): string {
    const config = this.#config;
    const { words } = config;
    const counts = RUN_STATUSES.filter((status) => this.count(status) > 0).map((status) => [
      words.status[status],
      String(this.count(status)),
    ]);
    const totals = [
      ...counts,
      [words.total, String(this.total)],
      ...(report?.totals ?? []).map(({ label, value }) => [inLanguage(label, config.lang), value]),
    ];
    const { turns, tokens, usd } = this.#spent;
    const asked = requests.slice(0, LISTED_REQUESTS).map((request) => `  ${describeRequest(request, config)}`);
    if (requests.length > asked.length)
      asked.push(`  ${words.more(requests.length - asked.length, command(config, "requests"))}`);
    const notes = [
      ...(turns > 0 ? [words.spent(turns, tokens) + (usd > 0 ? words.cost(usd.toFixed(4)) : "")] : []),
      ...(this.#later > 0 ? [words.stillMoving(this.#later)] : []),
      ...(report?.notes ?? []).map((note) => inLanguage(note, config.lang)),
    ];
    const sections = [
      this.total === 0
        ? hadProblems
          ? ""
          : words.nothingToDo
        : this.total <= LISTED_RUNS && !config.json
          ? this.#runTables(views)
          : "",
      this.total > 0 ? table(totals, [1]) : "",
      requests.length > 0 ? [words.needPerson(requests.length), ...asked].join("\n") : "",
      notes.join("\n"),
    ];
    return sections.filter(Boolean).join("\n\n");
  }
}
