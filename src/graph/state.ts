import type { Outcome, Stopped } from "../runtime/outcome.js";
import { copyParsed } from "../runtime/schema.js";
import type { Failure } from "./options.js";
import type { AnyState, Plan } from "./plan.js";

export const failureOf = (node: string, { status, reason, detail }: Stopped): Failure => ({
  node,
  status,
  reason,
  detail,
});

/** The outcomes that the journal has handed to one execution of a graph. A replay builds it again. */
export class Recorded {
  readonly guidance: string[] = [];
  readonly #plan: Plan;
  readonly #input: unknown;
  readonly #last = new Map<string, { outcome: Outcome<unknown>; tick: number }>();
  readonly #visits = new Map<string, { count: number; tick: number }>();
  #ticks = 0;

  constructor(plan: Plan, input: unknown) {
    this.#plan = plan;
    this.#input = input;
  }

  /** Counts a visit, and gives the name of its step. */
  begin(node: string): string {
    const count = (this.#visits.get(node)?.count ?? 0) + 1;
    this.#visits.set(node, { count, tick: ++this.#ticks });
    return this.stepOf(node);
  }

  stepOf(node: string): string {
    const count = this.#visits.get(node)?.count ?? 1;
    return count === 1 ? node : `${node} ${count}`;
  }

  end(node: string, outcome: Outcome<unknown>): void {
    this.#last.set(node, { outcome, tick: ++this.#ticks });
  }

  /** The nodes that were not done since this one last began. */
  stoppedSince(node: string): [string, Stopped][] {
    const since = this.#visits.get(node)?.tick ?? 0;
    return [...this.#last].flatMap(([name, { outcome, tick }]) =>
      outcome.status !== "done" && tick > since && name !== node ? [[name, outcome] as [string, Stopped]] : [],
    );
  }

  /** Each value is copied when it is first read, so nothing that a function does to it is seen by another. */
  view({ sent, onRead }: { sent?: ReadonlyMap<string, Outcome<unknown>>; onRead?(name: string): void } = {}): AnyState {
    const [outputs, failures]: [AnyState["outputs"], AnyState["failures"]] = [Object.create(null), Object.create(null)];
    const onDemand = (name: string, value: unknown): PropertyDescriptor => {
      let copy: unknown;
      const get = (): unknown => {
        onRead?.(name);
        copy ??= copyParsed(value);
        return copy;
      };
      return { enumerable: true, get };
    };
    for (const [node, last] of this.#last) {
      const outcome = sent?.get(node) ?? last.outcome;
      if (outcome.status === "done") Object.defineProperty(outputs, node, onDemand(node, outcome.output));
      else failures[node] = failureOf(node, outcome);
    }
    const visits = Object.fromEntries(
      [...this.#plan.nodes.keys()].map((node) => [node, this.#visits.get(node)?.count ?? 0]),
    );
    const get = (node: string): unknown => {
      if (node in outputs) return outputs[node];
      const failed = failures[node];
      throw new Error(`${node} has no output: ${failed ? `it ended as ${failed.status}` : "it has not run"}.`);
    };
    const state = { outputs, failures, visits, guidance: [...this.guidance], get };
    return Object.defineProperty(state, "input", onDemand("$input", this.#input)) as AnyState;
  }
}
