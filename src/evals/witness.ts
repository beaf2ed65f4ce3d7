import { addUsage, NO_USAGE } from "../journal/fold.js";
import type { Json } from "../journal/json.js";
import type { Activity } from "../runtime/environment.js";
import { type Spent, toSpent } from "../runtime/views.js";

/** Something that a person was asked. */
export type Ask = { kind: string; reason: string; tool: string | null; summary: string; data: Json };

/** A call to a tool, with its arguments as they were proposed. It is `waiting` if it never ended. */
export type ToolUse = { tool: string; input: Json; status: string };

export const askOf = (asked: Omit<Ask, "tool" | "data"> & { tool?: string }, data: Json = null): Ask => {
  const { kind, reason, tool = null, summary } = asked;
  return { kind, reason, tool, summary, data };
};

const OUTAGES = ["model_unavailable", "server_unavailable"];

/** Follows the events of one trial's runs. */
export class Witness {
  readonly asks: Ask[] = [];
  readonly calls: ToolUse[] = [];
  /** When failed attempts are to be made again. Those waits are real, since a provider may have asked for them. */
  readonly retries = new Set<number>();
  /** A fallback answered in place of its model. */
  fellBack = false;
  /** A model with no price was refused, as it cannot be held to a limit. A loop may have gone on without it. */
  unpriced: string | undefined;
  #usage = NO_USAGE;
  #unavailable: string | undefined;
  readonly #open = new Map<string, ToolUse>();
  /** The model calls that have no reply yet, each with its last error. */
  readonly #unanswered = new Map<string, string | undefined>();

  get usage(): Spent {
    return toSpent(this.#usage);
  }

  /** Why a model or a server gave no answer. It counts even if the loop went on without one. */
  get outage(): string | undefined {
    return this.#unavailable ?? [...this.#unanswered.values()].find((error) => error !== undefined);
  }

  hear(event: Activity): void {
    const step = `${event.run}\n${event.path}`;
    if ("spent" in event && event.spent) this.#usage = addUsage(this.#usage, event.spent);
    switch (event.type) {
      case "request.opened":
        this.asks.push(askOf(event, event.payload));
        if (OUTAGES.includes(event.reason)) this.#unavailable ??= event.summary;
        break;
      case "step.started":
        if (event.kind === "model") this.#unanswered.set(step, undefined);
        if (event.kind !== "tool") break;
        this.calls.push({ tool: event.source ?? "", input: event.payload ?? null, status: "waiting" });
        this.#open.set(step, this.calls.at(-1) as ToolUse);
        break;
      case "attempt.started":
        this.fellBack ||= event.place !== undefined;
        break;
      case "attempt.ended":
        if (event.retryAt !== undefined) this.retries.add(event.retryAt);
        if (this.#unanswered.has(step)) this.#unanswered.set(step, event.error?.message);
        break;
      case "step.ended":
        if (event.status === "done") this.#unanswered.delete(step);
        if (event.error?.code === "NO_PRICE") this.unpriced ??= event.source;
        Object.assign(this.#open.get(step) ?? {}, { status: event.status });
        break;
    }
  }
}
