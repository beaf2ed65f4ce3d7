import { hasEnded } from "../journal/events.js";
import { isObject } from "../journal/json.js";
import { ancestors } from "../journal/paths.js";
import type { Activity } from "../runtime/environment.js";
import type { Config } from "./config.js";
import { clip, oneLine, safe } from "./terminal.js";
import { reasonIn } from "./words.js";

interface Live {
  round?: number;
  doing: string;
  /** Which agent is at each path. */
  agents: Map<string, string>;
}

const REDRAW_MS = 100;
const LOG_EVERY_MS = 5000;
const SHOWN_RUNS = 8;

/**
 * What is going on, on standard error. A terminal gets a few lines that are redrawn, a log gets a count now and then,
 * and `--verbose` gets every step and the models' text.
 */
export class Progress {
  readonly #config: Config;
  readonly #redraws: boolean;
  readonly #live = new Map<string, Live>();
  readonly #handled = new Set<string>();
  readonly #timer: NodeJS.Timeout | undefined;
  #drawn = 0;
  /** The step whose text is being streamed. */
  #streaming: string | undefined;

  constructor(config: Config) {
    this.#config = config;
    this.#redraws = process.stderr.isTTY && process.env.TERM !== "dumb" && !config.verbose;
    // What a task logs must go above the live lines, or the next redraw would wipe it out.
    for (const method of this.#redraws ? (["log", "info", "warn", "error"] as const) : []) {
      const original = console[method];
      console[method] = (...parts: unknown[]): void => {
        this.clear();
        original(...parts);
      };
    }
    if (!config.quiet && !config.verbose)
      this.#timer = setInterval(() => this.#draw(), this.#redraws ? REDRAW_MS : LOG_EVERY_MS).unref();
  }

  hear(activity: Activity): void {
    const { quiet, verbose } = this.#config;
    if (quiet || activity.type === "run.created") return;
    const live = this.#live.get(activity.run) ?? { doing: "", agents: new Map() };
    if (activity.type === "text") {
      if (verbose) this.#stream(activity);
      return;
    }
    const line = this.#describe(activity, live);
    if (["run.ended", "run.suspended", "run.continued"].includes(activity.type)) {
      this.#live.delete(activity.run);
      this.#handled.add(activity.run);
    } else this.#live.set(activity.run, live);
    if (line === undefined) return;
    live.doing = line;
    if (verbose) this.say(`${this.#heading(activity.run, live)}  ${oneLine(line)}`);
  }

  #heading(run: string, { round }: Live): string {
    return round === undefined ? run : `${run}  ${this.#config.words.round(round)}`;
  }

  #describe(event: Exclude<Activity, { type: "text" }>, live: Live): string | undefined {
    const { words } = this.#config;
    const round = /(?:^|\/)(?:make|check) (\d+)(?:\/|$)/.exec(event.path)?.[1];
    if (round) live.round = Number(round);
    if (event.type === "step.started") {
      if (event.kind === "agent") live.agents.set(event.path, event.source ?? "");
      if (event.kind === "tool") return words.calling(event.source ?? "");
      const agent = live.agents.get(ancestors(event.path)[0] ?? "");
      return event.kind === "model"
        ? words.speaking(agent ? `${agent} (${event.source})` : (event.source ?? ""))
        : undefined;
    }
    if (event.type === "step.ended" && event.kind === "verdict" && isObject(event.payload)) {
      const { verdict, findings } = event.payload;
      const fixes = Array.isArray(findings)
        ? findings.map((finding) => (isObject(finding) ? finding.fix : "")).join(" ")
        : "";
      return `${words.verdict[String(verdict)]}${fixes && `: ${fixes}`}`;
    }
    if (event.type === "attempt.ended" && event.error) return event.error.message;
    if (event.type !== "run.ended" && event.type !== "run.suspended") return undefined;
    live.round = undefined;
    const detail = hasEnded(event.status) ? (event.detail ?? "") : reasonIn(words, event.reason ?? null);
    return `${words.status[event.status]} ${detail}`.trim();
  }

  #stream({ run, path, source, text }: Extract<Activity, { type: "text" }>): void {
    const step = `${run}\n${path}`;
    if (this.#streaming !== step) {
      this.clear();
      process.stderr.write(`${oneLine(`${run}  ${source}`)}> `);
    }
    this.#streaming = step;
    process.stderr.write(safe(text).replaceAll("\n", "\n    "));
  }

  #draw(): void {
    this.clear();
    if (this.#live.size === 0) return;
    const count = this.#config.words.progress(this.#handled.size, this.#live.size);
    if (!this.#redraws) {
      this.say(count);
      return;
    }
    const runs = [...this.#live].slice(0, Math.min(SHOWN_RUNS, (process.stderr.rows || 24) - 2));
    const lines = [...runs.map(([run, live]) => `${this.#heading(run, live)}  ${live.doing}`), count];
    process.stderr.write(lines.map((line) => `${clip(line, (process.stderr.columns || 80) - 1)}\n`).join(""));
    this.#drawn = lines.length;
  }

  /** Takes the live lines off the screen, so that something else can be printed. */
  clear(): void {
    if (this.#drawn > 0) process.stderr.write(`\x1b[${this.#drawn}A\x1b[J`);
    if (this.#streaming !== undefined) process.stderr.write("\n");
    [this.#drawn, this.#streaming] = [0, undefined];
  }

  say(text: string): void {
    this.clear();
    process.stderr.write(`${safe(text)}\n`);
  }

  /** Starts the count again, after a summary. */
  reset(): void {
    this.clear();
    this.#handled.clear();
  }

  stop(): void {
    clearInterval(this.#timer);
    this.clear();
  }
}
