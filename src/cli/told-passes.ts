import { join } from "node:path";
import { hasEnded, PRIORITIES } from "../journal/events.js";
import { HEARSAY } from "../runtime/hearsay.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Run } from "../runtime/views.js";
import type { FileProblem, Offered, Prepared, Taken } from "../sources/intake.js";
import { familyOf, Passes } from "../sources/passes.js";
import type { Pass } from "../sources/recipe.js";
import type { Scan } from "../sources/scanner.js";
import { translate } from "../sources/translate.js";
import type { Config } from "./config.js";
import { runLine } from "./listing.js";
import type { Progress } from "./progress.js";
import { Summary } from "./summary.js";
import { describeSwitches } from "./switches.js";
import { oneLine, print, printJson } from "./terminal.js";
import { EXIT } from "./usage.js";

const LISTED_PROBLEMS = 1000;

/** The passes of one `run` command as the terminal is told of them: problems, a summary and an exit code. */
export class ToldPasses {
  readonly #runtime: Runtime;
  readonly #prepared: Prepared;
  readonly #config: Config;
  readonly #progress: Progress;
  readonly passes: Passes;
  #problems = 0;

  constructor(
    runtime: Runtime,
    prepared: Prepared,
    config: Config,
    progress: Progress,
    given: Pick<Pass, "inputs" | "watched">,
  ) {
    this.#runtime = runtime;
    this.#prepared = prepared;
    this.#config = config;
    this.#progress = progress;
    const folder = join(config.out, prepared.recipe.name);
    this.passes = new Passes(runtime, prepared, { folder, dryRun: config.dryRun, ...given });
    runtime.watch((activity) => {
      if (activity.type !== "run.created") this.passes.note(activity.run);
      progress.hear(activity);
    });
    const family = familyOf(prepared.task);
    runtime[HEARSAY].moves.add((move) => move && family.includes(move.task) && this.passes.note(move.run));
  }

  #complain(problems: readonly FileProblem[]): void {
    const { words, lang } = this.#config;
    for (const { file, row, message: english } of problems.slice(0, LISTED_PROBLEMS)) {
      const message = translate(english, lang, this.#prepared.recipe.translations);
      this.#progress.say(oneLine(`${file}${row === undefined ? "" : `, ${words.row(row)}`}: ${message}`));
    }
    if (problems.length > LISTED_PROBLEMS)
      this.#progress.say(words.more(problems.length - LISTED_PROBLEMS, problems[0]?.file ?? ""));
    this.#problems += problems.length;
  }

  /** Names what a scan left out. */
  tell({ problems, ignored }: Scan): void {
    const { words, quiet } = this.#config;
    this.#complain(problems);
    for (const file of quiet ? [] : ignored) this.#progress.say(oneLine(words.ignored(file)));
  }

  async takeIn(files: readonly Offered[]): Promise<Taken[]> {
    const all = await this.passes.takeIn(files);
    for (const taken of all) {
      this.#complain(taken.problems);
      for (const { id, as } of taken.runs) if (as === "closed") this.#progress.say(this.#config.words.closed(id));
    }
    return all;
  }

  /** Says which switches hold the loop back or change its results. */
  async tellSwitches(): Promise<void> {
    if (this.#config.quiet) return;
    for (const line of await describeSwitches(this.#runtime, this.#config, familyOf(this.#prepared.task)))
      this.#progress.say(line);
  }

  /** Writes the recipe's files, prints the summary, and gives the exit code. */
  async close(resumesOnly = false): Promise<number> {
    const [runtime, config, problems] = [this.#runtime, this.#config, this.#problems];
    const { recipe } = this.#prepared;
    this.#problems = 0;
    const { runs, report } = await this.passes.close();
    const known = familyOf(this.#prepared.task);
    const requests = (await Promise.all(known.map((task) => runtime.requests({ task }))))
      .flat()
      .sort((a, b) => PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority));
    const summary = new Summary(config, this.#prepared.task.name);
    this.#progress.reset();
    for (const id of runs) {
      const run = (await runtime.get(id)) as Run;
      summary.add(run);
      if (config.json) printJson(runLine(run));
    }
    const tell = config.json ? (text: string): void => this.#progress.say(text) : print;
    if (!config.quiet) {
      this.#progress.clear();
      const text = summary.render(recipe.views, report, requests, problems > 0);
      if (text) tell(text);
      if (config.dryRun) tell(config.words.dryRun);
    }
    await this.tellSwitches();
    const strangers = (await runtime.runs({ status: "queued", limit: 1000 })).filter(
      ({ task }) => !known.includes(task),
    );
    for (const task of config.quiet ? [] : new Set(strangers.map((run) => run.task)))
      this.#progress.say(config.words.otherTask(task));
    const errors = [...summary.failures(), ...(report?.errors ?? [])];
    for (const error of errors) this.#progress.say(error);
    if (problems > 0) this.#progress.say(config.words.problems(problems));
    if (errors.length > 0) return EXIT.failed;
    if (problems > 0) return EXIT.usage;
    return config.strict && (summary.count("done") < summary.total || (resumesOnly && (await this.#hasUnfinished())))
      ? EXIT.notDone
      : EXIT.ok;
  }

  /** With no inputs, `--strict` is about the loop's unfinished runs, whether or not they moved. */
  async #hasUnfinished(): Promise<boolean> {
    const stats = await this.#runtime.stats({ task: this.#prepared.recipe.name });
    return stats.some(({ status }) => !hasEnded(status));
  }
}
