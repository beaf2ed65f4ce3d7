import { askForHelp } from "../loop/escalation.js";
import type { Context } from "../runtime/context.js";
import { contextOf, decided, endAs, outputOf, scopeOf } from "../runtime/ctx.js";
import type { Result } from "../runtime/frame.js";
import type { Outcome } from "../runtime/outcome.js";
import { permitFor } from "../runtime/quota.js";
import type { Scope } from "../runtime/scope.js";
import type { StepSpec } from "../runtime/step.js";
import { doneIn, Frontier, type Ticket } from "./frontier.js";
import { shortfall } from "./join.js";
import type { Arrival, Missing } from "./options.js";
import type { AnyState, Node, Plan, Way, Works } from "./plan.js";
import { failureOf, Recorded } from "./state.js";
import type { Topology } from "./topology.js";
import { choose, consult, type Joining, stepToAsk, type Transition, type Turning } from "./transition.js";
import { perform, withOthers } from "./work.js";

export interface Graph extends Plan {
  topology: Topology;
  result?(state: AnyState): unknown;
  report?(state: AnyState): unknown;
}

const wayOf = ({ ways }: Node, { to, twin }: Turning): Way | undefined =>
  ways.find((way) => way.to.join() === to.join() && way.twin === twin);

/** One execution of a graph. All of it follows from recorded outcomes in their order, so a replay walks the same way. */
export class Walk {
  readonly #graph: Graph;
  readonly #ctx: Context;
  readonly #scope: Scope;
  readonly #recorded: Recorded;
  readonly #frontier: Frontier;
  /** Of each node's latest visit. */
  readonly #lanes = new Map<string, Scope>();
  readonly #tallies = new Map<string, { taken: number; granted: number }>();
  /** Nodes whose last visit was done and led nowhere. */
  readonly #ends = new Set<string>();
  /** Nodes whose last failure led on to other work. A retry must not make them a second way to the same end. */
  readonly #takenUp = new Set<string>();
  #finish: { resolve(): void; reject(error: unknown): void } | undefined;

  constructor(graph: Graph, input: unknown, ctx: Context) {
    this.#graph = graph;
    this.#ctx = ctx;
    this.#scope = scopeOf(ctx);
    this.#recorded = new Recorded(graph, input);
    this.#frontier = new Frontier(graph, graph.topology);
  }

  async run(): Promise<unknown> {
    const { result, topology, name, nodes } = this.#graph;
    await new Promise<void>((resolve, reject) => {
      this.#finish = { resolve, reject };
      this.#advance();
    });
    const state = this.#recorded.view();
    if (result) return consult(`The result of ${name}`, () => result(state));
    const reached = [...nodes.keys()].filter((node) => this.#ends.has(node));
    const ends = reached.some((node) => topology.isEnd(node))
      ? reached.filter((node) => topology.isEnd(node))
      : reached;
    return ends.length === 1
      ? state.get(ends[0] as string)
      : Object.fromEntries(ends.map((node) => [node, state.get(node)]));
  }

  #advance(): void {
    for (let next = this.#frontier.next(); next; next = this.#frontier.next()) this.#begin(...next);
    if (this.#frontier.idle) this.#finish?.resolve();
  }

  #begin(node: Node, ticket: Ticket): void {
    const { name, quorum, concurrency } = node;
    const { topology } = this.#graph;
    this.#ends.delete(name);
    this.#takenUp.delete(name);
    // What comes back round a cycle is no branch, so it does not go through the join again.
    const joins = node.joins && [...ticket.come.keys()].every((from) => topology.branchesOf(name).includes(from));
    const gathers = joins || ticket.come.size > 1;
    const stopped = gathers ? this.#recorded.stoppedSince(name) : [];
    const missing = gathers ? this.#frontier.missing(name, ticket, stopped) : [];
    if (joins && quorum)
      for (const dropped of this.#frontier.goOnWithout(name, ticket))
        this.#lanes.get(dropped)?.end({ status: "cancelled" });
    const step = this.#recorded.begin(name);
    const permit = concurrency === undefined ? undefined : permitFor(this.#scope.slice.env, node, concurrency);
    const lane = this.#scope.lane({ step, node: name, permit });
    this.#lanes.set(name, lane);
    const work = async (): Promise<Outcome<unknown>> => {
      const came = doneIn(ticket);
      if (joins && quorum && came.length < quorum.atLeast) {
        const causes = stopped
          .filter(([each]) => topology.leadsTo(each, name) && !this.#takenUp.has(each))
          .map(([, cause]) => cause);
        const lines = missing.map((each) => ({ ...each, name: each.node }));
        return shortfall({ name, path: this.#scope.path, atLeast: quorum.atLeast, got: came.length }, lines, causes);
      }
      const input = this.#inputOf(node, ticket, missing);
      if (gathers)
        await decided(
          this.#scope,
          `before ${step}`,
          "transition",
          (): Joining => ({ join: name, step, came, missing }),
        );
      return perform(lane, step, node.work, input, node.limits);
    };
    this.#visit(node, step, lane, work).catch((error) => this.#finish?.reject(error));
  }

  #inputOf({ name, input, joins }: Node, { come }: Ticket, missing: Missing[]): unknown {
    const from = [...this.#graph.nodes.keys()].filter((each) => come.has(each));
    // A visit that had to wait its turn sees what was sent to it, and not what came after.
    const state = this.#recorded.view({ sent: come });
    const [source] = from;
    const outputs = (): object =>
      Object.fromEntries(from.filter((each) => each in state.outputs).map((each) => [each, state.get(each)]));
    const given = (): unknown => {
      if (joins || come.size > 1) return { outputs: outputs(), missing };
      return source === undefined ? state.input : (state.failures[source] ?? state.get(source));
    };
    if (!input) return given();
    const arrival = Object.defineProperty(Object.assign(state, { from, missing }), "given", { get: given });
    return consult(`The input of ${name}`, () => input(arrival as Arrival<unknown, Works>));
  }

  #tallyOf(from: string, { to, twin = 0 }: Pick<Turning, "to" | "twin">): { taken: number; granted: number } {
    const key = [from, ...to, twin].join(" ");
    if (!this.#tallies.has(key)) this.#tallies.set(key, { taken: 0, granted: 0 });
    return this.#tallies.get(key) as { taken: number; granted: number };
  }

  /** Records the way out of a visit, or gives the one on record. */
  async #transition(node: Node, visit: Omit<Transition, "edges">): Promise<Turning[]> {
    const { step, status } = visit;
    const tally = (way: Way): { taken: number; allowed: number } => {
      const { taken, granted } = this.#tallyOf(node.name, way);
      return { taken, allowed: (way.max ?? Number.POSITIVE_INFINITY) + granted };
    };
    const chosen = (): Turning[] => choose(node, status, (onRead) => this.#recorded.view({ onRead }), tally);
    const redo: StepSpec["redo"] = ({ recorded }) => ({ ...(recorded as object), edges: chosen() });
    const perform = async (): Promise<Result> => {
      const edges = chosen();
      const unhandled = (status !== "done" && !edges.some(({ taken }) => taken)) || undefined;
      return {
        status: "done",
        payload: this.#scope.slice.env.vault.encode({ ...visit, edges }, "The transition"),
        unhandled,
      };
    };
    const name = `after ${step}${status === "done" ? "" : ` ${status}`}`;
    return (
      await outputOf<Transition>(this.#scope, this.#scope.step(name, { kind: "transition", perform, redo, pure: true }))
    ).edges;
  }

  async #visit(node: Node, step: string, lane: Scope, work: () => Promise<Outcome<unknown>>): Promise<void> {
    const { name } = node;
    const began = this.#ctx.now().getTime();
    const outcome = await work();
    const ms = Math.max(0, this.#ctx.now().getTime() - began);
    this.#recorded.end(name, outcome);
    const { report, nodes } = this.#graph;
    if (report) this.#ctx.report(consult(`The report of ${this.#graph.name}`, () => report(this.#recorded.view())));
    const taken = (await this.#transition(node, { from: name, step, status: outcome.status, ms })).filter(
      (edge) => edge.taken,
    );
    if (lane.closed) return;
    const targets = taken.flatMap(({ to }) => to);
    const gone = targets.find((to) => !nodes.has(to));
    if (gone !== undefined)
      return this.#scope.slice.playback.refuse(`went from "${name}" to "${gone}", but the graph has no such node`);
    for (const edge of taken) if (edge.exhausted !== undefined) await this.#askToGoOn(node, step, edge, outcome);
    if (taken.length === 0 && outcome.status === "done") this.#ends.add(name);
    else if (taken.length === 0 && outcome.status !== "done" && !this.#frontier.tolerates(name)) {
      return endAs(
        this.#scope,
        withOthers(
          this.#scope,
          outcome,
          this.#frontier.underWay.map((other) => this.#recorded.stepOf(other)),
        ),
      );
    }
    for (const edge of taken) if (!edge.instead) this.#tallyOf(name, edge).taken++;
    if (taken.some((edge) => wayOf(node, edge)?.max)) this.#frontier.tookBoundedEdge();
    if (outcome.status !== "done" && targets.some((to) => !nodes.get(to)?.quorum)) this.#takenUp.add(name);
    this.#frontier.leave(name, targets, outcome);
    this.#advance();
  }

  async #askToGoOn(node: Node, step: string, edge: Turning, outcome: Outcome<unknown>): Promise<void> {
    const { name } = node;
    const { to, condition, exhausted = 1 } = edge;
    const asking = stepToAsk(step, edge);
    const lane = this.#scope.lane({ step: asking });
    this.#lanes.set(name, lane);
    const [way, why] = [`${name} → ${to.join(", ")}`, condition ? ` (${condition})` : ""];
    const summary = {
      en: `${this.#graph.name} has gone ${way}${why} ${exhausted} times, which is its bound. Let it go on, or reject it.`,
      zh: `${this.#graph.name} 的 ${way}${why} 已走了 ${exhausted} 次，达到上限。请决定继续还是驳回。`,
    };
    const last = outcome.status === "done" ? { output: outcome.output } : { failure: failureOf(name, outcome) };
    const help = await askForHelp(
      { ...contextOf(lane), end: this.#ctx.end },
      asking,
      { reason: "max_rounds", summary },
      { node: name, ...last },
    );
    const again = wayOf(node, edge)?.max ?? 1;
    this.#tallyOf(name, edge).granted += help.rounds ?? again;
    if (help.guidance) this.#recorded.guidance.push(help.guidance);
  }
}
