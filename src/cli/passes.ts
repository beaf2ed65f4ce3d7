import { join } from "node:path";
import { messageOf } from "../journal/errors.js";
import { hasEnded, PRIORITIES } from "../journal/events.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Run } from "../runtime/views.js";
import type { Scan } from "../sources/folder.js";
import { type FileProblem, type Prepared, takeFile } from "../sources/intake.js";
import type { Intake, Pass } from "../sources/recipe.js";
import type { Config } from "./config.js";
import { runLine } from "./listing.js";
import type { Progress } from "./progress.js";
import { Summary } from "./summary.js";
import { oneLine, print, printJson } from "./terminal.js";
import { EXIT } from "./usage.js";

const LISTED_PROBLEMS = 1000;

type Given = Pick<Pass, "inputs" | "watched">;

/** The passes of one `run` command: what each took in and moved, and how it is closed with files and a summary. */
export class Passes {
  readonly #runtime: Runtime;
  readonly #prepared: Prepared;
  readonly #config: Config;
  readonly #progress: Progress;
  /** The items in this pass's inputs, and every other run that it moved. */
  #runs = new Set<string>();
  #taken: Intake[] = [];
  #problems = 0;
  readonly #given: Given;

  constructor(runtime: Runtime, prepared: Prepared, config: Config, progress: Progress, given: Given) {
    this.#given = given;
    this.#runtime = runtime;
    this.#prepared = prepared;
    this.#config = config;
    this.#progress = progress;
    runtime.watch((activity) => {
      this.#runs.add(activity.run);
      progress.hear(activity);
    });
  }

  get #pass(): Pass {
    const { name } = this.#prepared.recipe;
    const { out, dryRun } = this.#config;
    const seen = { ...this.#given, taken: this.#taken, runs: [...this.#runs] };
    return { runtime: this.#runtime, task: name, folder: join(out, name), dryRun, ...seen };
  }

  /** Whether anything has happened since the last summary. */
  get eventful(): boolean {
    return this.#runs.size > 0;
  }

  async prepare(): Promise<void> {
    await this.#prepared.recipe.prepare?.(this.#pass, this.#prepared.setup);
  }

  #complain(problems: readonly FileProblem[]): void {
    const { words } = this.#config;
    for (const { file, row, message } of problems.slice(0, LISTED_PROBLEMS)) {
      this.#progress.say(oneLine(`${file}${row === undefined ? "" : `, ${words.row(row)}`}: ${message}`));
    }
    if (problems.length > LISTED_PROBLEMS)
      this.#progress.say(words.more(problems.length - LISTED_PROBLEMS, problems[0]?.file ?? ""));
    this.#problems += problems.length;
  }

  /** A later file may overrule an earlier one, so nothing executes until all are in. */
  async takeIn(scan: Scan): Promise<void> {
    if (scan.files.length === 0) return this.#take(scan);
    await this.#runtime.holding(this.#prepared.task.name, () => this.#take(scan));
  }

  async #take({ files, problems, ignored }: Scan): Promise<void> {
    const { words, quiet } = this.#config;
    this.#complain(problems);
    for (const file of quiet ? [] : ignored) this.#progress.say(oneLine(words.ignored(file)));
    for (const file of files) {
      const taken = await takeFile(this.#runtime, this.#prepared, file);
      this.#complain(taken.problems);
      if (taken.hash) this.#taken.push({ path: file, hash: taken.hash, runs: taken.runs.map(({ id }) => id) });
      for (const { id, as } of taken.runs) {
        this.#runs.add(id);
        if (as === "closed") this.#progress.say(words.closed(id));
      }
    }
  }

  /** Writes the recipe's files, prints the summary, and gives the exit code. */
  async close(resumesOnly = false): Promise<number> {
    const [runtime, config] = [this.#runtime, this.#config];
    const { recipe, setup } = this.#prepared;
    const [pass, problems] = [this.#pass, this.#problems];
    [this.#runs, this.#taken, this.#problems] = [new Set(), [], 0];
    const report = await (async () => recipe.report?.(pass, setup))().catch((error) => ({
      errors: [messageOf(error)],
    }));
    const known = [...new Set([this.#prepared.task, ...(this.#prepared.task.starts ?? [])].map(({ name }) => name))];
    const requests = (await Promise.all(known.map((task) => runtime.requests({ task }))))
      .flat()
      .sort((a, b) => PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority));
    const summary = new Summary(config, this.#prepared.task.name);
    this.#progress.reset();
    for (const id of pass.runs) {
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
