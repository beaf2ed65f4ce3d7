import { askForHelp } from "../loop/escalation.js";
import type { Context } from "../runtime/context.js";
import { contextOf, decided, endAs, scopeOf } from "../runtime/ctx.js";
import type { Outcome, Stopped } from "../runtime/outcome.js";
import { permitFor } from "../runtime/quota.js";
import type { Scope } from "../runtime/scope.js";
import { shortfall } from "./join.js";
import type { Arrival, Missing } from "./options.js";
import type { AnyState, Node, Plan, Way, Works } from "./plan.js";
import { failureOf, Recorded } from "./state.js";
import type { Topology } from "./topology.js";
import { choose, consult, type Joining, stepToAsk, type Transition, type Turning } from "./transition.js";
import { perform } from "./work.js";

export interface Graph extends Plan {
  topology: Topology;
  result?(state: AnyState): unknown;
  report?(state: AnyState): unknown;
}

/** What has come to a node that has not begun, by the node that it came from. */
type Come = Map<string, Outcome<unknown>>;

const doneOf = (come: Come): [string, unknown][] =>
  [...come].flatMap(([from, outcome]) =>
    outcome.status === "done" ? [[from, outcome.output] as [string, unknown]] : [],
  );

/**
 * One execution of a graph. Each node has at most one visit under way, and begins once nothing that is still going on can
 * bring it another branch. Everything here follows from recorded outcomes in their order, so a replay walks the same way.
 */
export class Walk {
  readonly #graph: Graph;
  readonly #ctx: Context;
  readonly #scope: Scope;
  readonly #input: unknown;
  readonly #recorded: Recorded;
  /** Each visit's lane, until its transition is made. */
  readonly #active = new Map<string, Scope>();
  readonly #waiting = new Map<string, Come>();
  /** Joins that went on with these branches, while others may still come and must not set them off again. */
  readonly #goneOn = new Map<string, Set<string>>();
  readonly #tallies = new Map<string, { taken: number; granted: number }>();
  /** Nodes whose last visit was done and led nowhere. */
  readonly #ends = new Set<string>();
  #finish: { resolve(): void; reject(error: unknown): void } | undefined;

  constructor(graph: Graph, input: unknown, ctx: Context) {
    this.#graph = graph;
    this.#ctx = ctx;
    this.#scope = scopeOf(ctx);
    this.#input = input;
    this.#recorded = new Recorded(graph, input);
  }

  async run(): Promise<unknown> {
    const { start, result, topology, name, nodes } = this.#graph;
    await new Promise<void>((resolve, reject) => {
      this.#finish = { resolve, reject };
      for (const node of start) this.#waiting.set(node, new Map());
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

  #node(name: string): Node {
    return this.#graph.nodes.get(name) as Node;
  }

  /** The nodes, under way or waiting, that can still bring a branch to a join. */
  #feeding(join: string, come: Iterable<string>, only?: string): string[] {
    const branches = new Set(come);
    const live = new Set([...this.#active.keys(), ...this.#waiting.keys()]);
    return [...live].filter((node) => node !== join && this.#graph.topology.feeds(node, join, branches, only));
  }

  #isReady(name: string, come: Come): boolean {
    if (this.#active.has(name)) return false;
    const { quorum } = this.#node(name);
    if (quorum && !quorum.wait && doneOf(come).length >= quorum.atLeast) return true;
    return this.#feeding(name, come.keys()).length === 0;
  }

  #advance(): void {
    const { order } = this.#graph.topology;
    for (const name of order) {
      const come = this.#waiting.get(name);
      if (come && this.#isReady(name, come)) this.#begin(this.#node(name), come);
    }
    // Joins in one cycle may wait for each other. The one that comes first then goes on.
    const first = this.#active.size === 0 ? order.find((name) => this.#waiting.has(name)) : undefined;
    if (first !== undefined) this.#begin(this.#node(first), this.#waiting.get(first) as Come);
    for (const [join, come] of this.#goneOn) if (this.#feeding(join, come).length === 0) this.#goneOn.delete(join);
    if (this.#active.size === 0) this.#finish?.resolve();
  }

  #missing(join: string, come: Come, stopped: [string, Stopped][]): Missing[] {
    const { topology } = this.#graph;
    return topology.branchesOf(join).flatMap((node): Missing[] => {
      const outcome = come.get(node);
      if (outcome) return outcome.status === "done" ? [] : [failureOf(node, outcome)];
      if (this.#feeding(join, come.keys(), node).length > 0)
        return [{ node, status: "dropped", reason: "dropped", detail: `${join} went on without it.` }];
      const [at, cause] = stopped.findLast(([name]) => topology.feeds(name, join, new Set(come.keys()), node)) ?? [];
      if (!cause) return [{ node, status: "skipped", reason: "skipped", detail: "" }];
      return [{ ...failureOf(node, cause), detail: at === node ? cause.detail : `${at}: ${cause.detail}` }];
    });
  }

  /** Ends the branches that were going on only for a join which no longer needs them. */
  #dropFor(join: string, come: Come): void {
    for (const node of this.#feeding(join, come.keys())) {
      const served = this.#graph.topology.quorumsAfter(node);
      if (served.length !== 1 || served[0] !== join) continue;
      this.#active.get(node)?.end({ status: "cancelled" });
      this.#active.delete(node);
      this.#waiting.delete(node);
    }
    this.#goneOn.set(join, new Set(come.keys()));
  }

  #begin(node: Node, come: Come): void {
    const { name, quorum, concurrency } = node;
    const { topology } = this.#graph;
    this.#waiting.delete(name);
    this.#ends.delete(name);
    // What comes back round a cycle is no branch, so it does not go through the join again.
    const cameBack = [...come.keys()].some((from) => !topology.branchesOf(name).includes(from));
    const joins = node.joins && !cameBack;
    const stopped = joins ? this.#recorded.stoppedSince(name) : [];
    const missing = joins || come.size > 1 ? this.#missing(name, come, stopped) : [];
    if (joins && quorum) this.#dropFor(name, come);
    const step = this.#recorded.begin(name);
    const permit = concurrency === undefined ? undefined : permitFor(this.#scope.slice.env, node, concurrency);
    const lane = this.#scope.lane({ step, node: name, permit });
    this.#active.set(name, lane);
    const work = async (): Promise<Outcome<unknown>> => {
      const got = doneOf(come).length;
      if (joins && quorum && got < quorum.atLeast) {
        const causes = stopped.filter(([each]) => topology.quorumsAfter(each).includes(name)).map(([, cause]) => cause);
        const lines = missing.map((each) => ({ ...each, name: each.node }));
        return shortfall({ name, path: this.#scope.path, atLeast: quorum.atLeast, got }, lines, causes);
      }
      const input = this.#inputOf(node, come, missing);
      if (joins || come.size > 1) {
        const joining: Joining = { join: name, step, came: doneOf(come).map(([from]) => from), missing };
        await decided(this.#scope, `before ${step}`, "transition", () => joining);
      }
      return perform(lane, step, node.work, input, node.limits);
    };
    this.#visit(node, step, lane, work).catch((error) => this.#finish?.reject(error));
  }

  #inputOf({ name, input, joins }: Node, come: Come, missing: Missing[]): unknown {
    const from = [...this.#graph.nodes.keys()].filter((each) => come.has(each));
    if (input)
      return consult(`The input of ${name}`, () =>
        input({ ...this.#recorded.view(), from, missing } as Arrival<unknown, Works>),
      );
    const outputs = new Map(doneOf(come));
    if (joins || come.size > 1)
      return {
        outputs: Object.fromEntries(from.filter((each) => outputs.has(each)).map((each) => [each, outputs.get(each)])),
        missing,
      };
    const [[source, outcome] = []] = come;
    if (!outcome) return this.#input;
    return outcome.status === "done" ? outcome.output : failureOf(source as string, outcome);
  }

  #tallyOf(from: string, to: readonly string[]): { taken: number; granted: number } {
    const key = [from, ...to].join(" ");
    if (!this.#tallies.has(key)) this.#tallies.set(key, { taken: 0, granted: 0 });
    return this.#tallies.get(key) as { taken: number; granted: number };
  }

  async #visit(node: Node, step: string, lane: Scope, work: () => Promise<Outcome<unknown>>): Promise<void> {
    const { name } = node;
    const began = this.#ctx.now().getTime();
    const outcome = await work();
    const { status } = outcome;
    const ms = Math.max(0, this.#ctx.now().getTime() - began);
    this.#recorded.end(name, outcome);
    const { report } = this.#graph;
    if (report) this.#ctx.report(consult(`The report of ${this.#graph.name}`, () => report(this.#recorded.view())));
    const tally = ({ to, max = Number.POSITIVE_INFINITY }: Way): { taken: number; allowed: number } => {
      const { taken, granted } = this.#tallyOf(name, to);
      return { taken, allowed: max + granted };
    };
    const decide = (): Transition => ({
      from: name,
      step,
      status,
      ms,
      edges: choose(node, status, this.#recorded.view(), tally),
    });
    // A retry may turn a failure into a success, which must then be decided afresh.
    const { edges } = await decided(
      this.#scope,
      `after ${step}${status === "done" ? "" : ` ${status}`}`,
      "transition",
      decide,
    );
    if (lane.closed) return;
    const taken = edges.filter((edge) => edge.taken);
    const gone = taken.flatMap(({ to }) => to).find((to) => !this.#graph.nodes.has(to));
    if (gone !== undefined)
      return this.#scope.slice.playback.refuse(`went from "${name}" to "${gone}", but the graph has no such node`);
    for (const edge of taken) if (edge.exhausted !== undefined) await this.#askToGoOn(node, step, edge, outcome);
    if (taken.length === 0 && outcome.status !== "done" && !this.#tolerate(name)) return endAs(this.#scope, outcome);
    if (taken.length === 0 && outcome.status === "done") this.#ends.add(name);
    this.#active.delete(name);
    for (const { to } of taken) {
      this.#tallyOf(name, to).taken++;
      for (const target of to) this.#send(name, target, outcome);
    }
    this.#advance();
  }

  #send(from: string, to: string, outcome: Outcome<unknown>): void {
    const goneOn = this.#goneOn.get(to);
    if (goneOn && !goneOn.has(from) && this.#graph.topology.branchesOf(to).includes(from)) return;
    this.#waiting.set(to, (this.#waiting.get(to) ?? new Map()).set(from, outcome));
  }

  /** A branch may fail if the joins that it leads to can do without it. They must then find out whether they have enough. */
  #tolerate(name: string): boolean {
    const joins = this.#graph.topology.quorumsAfter(name);
    for (const join of joins) {
      const goneOn = this.#goneOn.get(join);
      const late = goneOn && this.#graph.topology.feeds(name, join, goneOn);
      if (!late && !this.#waiting.has(join)) this.#waiting.set(join, new Map());
    }
    return joins.length > 0;
  }

  async #askToGoOn(
    { name, ways }: Node,
    step: string,
    { to, condition, exhausted = 1 }: Turning,
    outcome: Outcome<unknown>,
  ): Promise<void> {
    const asking = stepToAsk(step, to);
    const lane = this.#scope.lane({ step: asking });
    this.#active.set(name, lane);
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
    const again = ways.find((each) => each.to.join() === to.join() && each.max)?.max ?? 1;
    this.#tallyOf(name, to).granted += help.rounds ?? again;
    if (help.guidance) this.#recorded.guidance.push(help.guidance);
  }
}
