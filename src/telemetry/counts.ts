import type { Attributes, Counter, Histogram, Meter } from "@opentelemetry/api";
import type { Reply } from "../harness/reply.js";
import type { EventOf, Usage } from "../journal/events.js";
import { addUsage, NO_USAGE } from "../journal/fold.js";
import type { Runtime } from "../runtime/runtime.js";
import { clipped } from "../sources/views/values.js";
import { chatWith } from "./gen-ai.js";
import type { Heard } from "./lines.js";

export interface HttpAnswer {
  method: string;
  /** Its pattern, never its path. */
  route: string;
  status: number;
  ms: number;
  by?: string;
}

const COUNTERS = {
  "loopwright.runs.started": "Runs created.",
  "loopwright.runs.ended": "Runs that ended. One that is reopened or retried ends again.",
  "loopwright.rounds": "Rounds of making and checking.",
  "loopwright.tokens": "Tokens, as budgets count them.",
  "loopwright.spend.usd": "Estimated spending, in dollars.",
  "loopwright.model.calls": "Requests to models.",
  "loopwright.tool.calls": "Tool calls that ended.",
  "loopwright.attempts.failed": "Attempts at a tool or model call that failed, or whose result is unknown.",
  "loopwright.requests.opened": "Requests to people.",
  "loopwright.requests.answered": "Decisions by people.",
  "loopwright.telemetry.failures": "Times that spans, metrics or a notice could not be sent.",
};
const DOUBLING = Array.from({ length: 14 }, (_, power) => 0.01 * 2 ** power);
const UP_TO_DAYS = [0.005, 0.025, 0.1, 0.5, 1, 5, 15, 60, 300, 1800, 3600, 14_400, 86_400, 604_800];
const HISTOGRAMS = {
  "loopwright.run.duration": ["From a run's creation to its end, waits included.", "s", UP_TO_DAYS],
  "loopwright.run.rounds": ["The round in which a run's last loop ended.", "{round}", [1, 2, 3, 4, 5, 10, 20]],
  "loopwright.step.duration": ["From a step's start to its end, waits included.", "s", UP_TO_DAYS],
  "gen_ai.client.operation.duration": ["One request to a model.", "s", DOUBLING],
  "gen_ai.client.token.usage": ["Tokens of one request to a model.", "{token}", DOUBLING.map((_, power) => 4 ** power)],
  "gen_ai.execute_tool.duration": ["The last attempt of a tool call.", "s", DOUBLING],
  "http.server.request.duration": [
    "Until an answer's headers.",
    "s",
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
  ],
} satisfies Record<string, [description: string, unit: string, bounds: number[]]>;

const METHODS = new Set(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]);
const MAX_VALUES = 100;
const MAX_IN_FLIGHT = 20_000;

interface Attempt {
  at: number;
  model: string | undefined;
  reserved: Usage;
}

/** Counts what this process does. */
export class Counts {
  readonly #runtime: Runtime;
  readonly #counters: Record<keyof typeof COUNTERS, Counter>;
  readonly #histograms: Record<keyof typeof HISTOGRAMS, Histogram>;
  readonly #values = new Map<string, Set<string>>();
  readonly #inFlight = new Map<string, Attempt>();
  readonly #reading = new Set<Promise<unknown>>();

  constructor(runtime: Runtime, meter: Meter) {
    this.#runtime = runtime;
    this.#counters = Object.fromEntries(
      Object.entries(COUNTERS).map(([name, description]) => [name, meter.createCounter(name, { description })]),
    ) as Record<string, Counter>;
    this.#histograms = Object.fromEntries(
      Object.entries(HISTOGRAMS).map(([name, [description, unit, explicitBucketBoundaries]]) => [
        name,
        meter.createHistogram(name, { description, unit, advice: { explicitBucketBoundaries } }),
      ]),
    ) as Record<string, Histogram>;
  }

  /** Users' code chooses names and reasons, so a label keeps its first values and calls the rest `other`. */
  #label(label: string, value: string): string {
    const seen = this.#values.get(label) ?? new Set();
    if (!seen.has(value) && seen.size >= MAX_VALUES) return "other";
    this.#values.set(label, seen.add(value));
    return clipped(value, 100);
  }

  #add(name: keyof typeof COUNTERS, labels: Attributes, amount = 1): void {
    if (amount > 0) this.#counters[name].add(amount, labels);
  }

  #time(name: keyof typeof HISTOGRAMS, ms: number, labels: Attributes): void {
    this.#histograms[name].record(Math.max(0, ms) / 1000, labels);
  }

  hear(event: Heard): void {
    const task = this.#label("task", event.task);
    switch (event.type) {
      case "run.created":
        this.#add("loopwright.runs.started", { task });
        break;
      case "run.ended":
        this.#runEnded(task, event);
        break;
      case "attempt.started":
        this.#inFlight.set(`${event.run}\n${event.path}`, {
          at: event.at,
          model: event.source,
          reserved: event.spent ?? NO_USAGE,
        });
        if (this.#inFlight.size > MAX_IN_FLIGHT) this.#inFlight.delete(this.#inFlight.keys().next().value as string);
        break;
      case "attempt.ended":
        this.#settle(task, event);
        if (event.result !== "pending") this.#add("loopwright.attempts.failed", { task, result: event.result });
        break;
      case "step.ended":
        this.#stepEnded(task, event);
        break;
      case "budget.charged":
        this.#spend(task, event.spent);
        break;
      case "request.opened":
        this.#add("loopwright.requests.opened", {
          task,
          kind: event.kind,
          reason: this.#label("reason", event.reason),
        });
        break;
      case "request.answered":
        this.#add("loopwright.requests.answered", { task, decision: event.decision });
        break;
    }
  }

  #runEnded(task: string, { run, status, reason = "none", at }: Heard & EventOf<"run.ended">): void {
    this.#add("loopwright.runs.ended", { task, status, reason: this.#label("reason", reason) });
    // Another process may have created it, so its age is in the store alone.
    const reading = this.#runtime.get(run).then(
      (stored) => {
        if (stored) this.#time("loopwright.run.duration", at - stored.createdAt, { task, status });
        if (stored?.rounds) this.#histograms["loopwright.run.rounds"].record(stored.rounds, { task });
      },
      () => {},
    );
    this.#reading.add(reading);
    void reading.then(() => this.#reading.delete(reading));
  }

  #stepEnded(task: string, event: Heard & EventOf<"step.ended">): void {
    const { kind, status, source = "", at, ms = 0 } = event;
    this.#time("loopwright.step.duration", ms, { task, kind });
    if (kind === "verdict") this.#add("loopwright.rounds", { task });
    const attempt = kind === "tool" || kind === "model" || event.spent ? this.#settle(task, event) : undefined;
    if (kind !== "tool") return;
    const tool = this.#label("tool", source);
    this.#add("loopwright.tool.calls", { task, tool, status });
    if (attempt) this.#time("gen_ai.execute_tool.duration", at - attempt.at, { "gen_ai.tool.name": tool });
  }

  #spend(task: string, { tokens, microUsd }: Usage): void {
    this.#add("loopwright.tokens", { task }, tokens);
    this.#add("loopwright.spend.usd", { task }, microUsd / 1e6);
  }

  /** A counter cannot go down, so a reservation is counted only with its correction. */
  #settle(task: string, event: Heard & EventOf<"attempt.ended" | "step.ended">): Attempt | undefined {
    const key = `${event.run}\n${event.path}`;
    const attempt = this.#inFlight.get(key);
    this.#inFlight.delete(key);
    this.#spend(task, addUsage(attempt?.reserved ?? NO_USAGE, event.spent ?? NO_USAGE));
    if (!attempt?.model) return attempt;
    const [model, status] = [
      this.#label("model", attempt.model),
      event.type === "step.ended" ? event.status : "failed",
    ];
    const chat = chatWith(model);
    const error = status === "done" ? {} : { "error.type": this.#label("error", event.error?.code ?? status) };
    this.#add("loopwright.model.calls", { task, model, status });
    this.#time("gen_ai.client.operation.duration", event.at - attempt.at, { ...chat, ...error });
    const usage = status === "done" ? (event.payload as unknown as Reply).usage : undefined;
    for (const type of ["input", "output"] as const)
      if (usage)
        this.#histograms["gen_ai.client.token.usage"].record(usage[type], { ...chat, "gen_ai.token.type": type });
    return attempt;
  }

  answered({ method, route, status, ms }: HttpAnswer): void {
    this.#time("http.server.request.duration", ms, {
      "http.request.method": METHODS.has(method) ? method : "_OTHER",
      "http.route": route,
      "http.response.status_code": status,
    });
  }

  failed(what: string): void {
    this.#add("loopwright.telemetry.failures", { what });
  }

  /** Resolves once all that was heard is counted. */
  async settled(): Promise<void> {
    await Promise.all(this.#reading);
  }
}
