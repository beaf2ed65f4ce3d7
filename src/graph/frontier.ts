import type { Outcome, Stopped } from "../runtime/outcome.js";
import type { Missing } from "./options.js";
import type { Node, Plan } from "./plan.js";
import { failureOf } from "./state.js";
import type { Topology } from "./topology.js";

/** One visit that is to come, or under way. */
export interface Ticket {
  /** What has come for it, by the node that it came from. */
  come: Map<string, Outcome<unknown>>;
  /** Joins that went on without the branch that it is part of, and that it must not set off again. */
  late: Set<string>;
}

export const doneIn = ({ come }: Ticket): string[] =>
  [...come].flatMap(([from, { status }]) => (status === "done" ? [from] : []));

/** Which nodes are under way or waiting, and which may begin. A node has one visit under way at a time. */
export class Frontier {
  readonly #plan: Plan;
  readonly #topology: Topology;
  readonly #active = new Map<string, Ticket>();
  /** Never an empty list. */
  readonly #waiting = new Map<string, Ticket[]>();

  readonly #setOff = new Set<string>();

  constructor(plan: Plan, topology: Topology) {
    this.#plan = plan;
    this.#topology = topology;
    for (const node of plan.start) this.#expect(node);
  }

  get idle(): boolean {
    return this.#active.size === 0;
  }

  get underWay(): string[] {
    return [...this.#active.keys()];
  }

  #node(name: string): Node {
    return this.#plan.nodes.get(name) as Node;
  }

  #expect(node: string): void {
    if (!this.#waiting.has(node)) this.#waiting.set(node, [{ come: new Map(), late: new Set() }]);
  }

  #ticketsAt(node: string): Ticket[] {
    return [this.#active.get(node) ?? [], this.#waiting.get(node) ?? []].flat();
  }

  /** The other nodes that are under way or waiting, and are still of use to a join. */
  #live(join: string): string[] {
    const nodes = [...new Set([...this.#active.keys(), ...this.#waiting.keys()])];
    return nodes.filter((node) => node !== join && this.#ticketsAt(node).some(({ late }) => !late.has(join)));
  }

  /** Those that can still bring a join one of the branches that it lacks, or this one. */
  #feeding(join: string, { come }: Ticket, only?: string): string[] {
    const branches = new Set(come.keys());
    return this.#live(join).filter((node) => this.#topology.feeds(node, join, branches, only));
  }

  #isReady(name: string, ticket: Ticket): boolean {
    const { quorum, joins } = this.#node(name);
    if (quorum && !quorum.wait) {
      const done = doneIn(ticket).length;
      const possible = this.#topology
        .branchesOf(name)
        .filter((branch) => this.#feeding(name, ticket, branch).length > 0);
      if (done >= quorum.atLeast || done + possible.length < quorum.atLeast) return true;
    }
    if (joins && this.#live(name).some((node) => this.#topology.leadsTo(node, name))) return false;
    return this.#feeding(name, ticket).length === 0;
  }

  /** Takes a visit that may begin, if there is one. Joins in one cycle may wait for each other, and then the first goes. */
  next(): [Node, Ticket] | undefined {
    const free = this.#topology.order.filter((name) => this.#waiting.has(name) && !this.#active.has(name));
    const ready = free.find((name) => this.#isReady(name, this.#waiting.get(name)?.[0] as Ticket));
    const name = ready ?? (this.idle ? free[0] : undefined);
    if (name === undefined) return undefined;
    const queue = this.#waiting.get(name) as Ticket[];
    const ticket = queue.shift() as Ticket;
    if (queue.length === 0) this.#waiting.delete(name);
    this.#active.set(name, ticket);
    return [this.#node(name), ticket];
  }

  /** The branches that a join lacks, and why. `stopped` are the nodes that were not done since it last began. */
  missing(join: string, ticket: Ticket, stopped: [string, Stopped][]): Missing[] {
    const come = new Set(ticket.come.keys());
    return this.#topology.branchesOf(join).flatMap((node): Missing[] => {
      const outcome = ticket.come.get(node);
      if (outcome) return outcome.status === "done" ? [] : [failureOf(node, outcome)];
      if (this.#feeding(join, ticket, node).length > 0)
        return [{ node, status: "dropped", reason: "dropped", detail: "" }];
      const [at, cause] = stopped.findLast(([name]) => this.#topology.feeds(name, join, come, node)) ?? [];
      if (!cause) return [{ node, status: "skipped", reason: "skipped", detail: "" }];
      return [{ ...failureOf(node, cause), detail: at === node ? cause.detail : `${at}: ${cause.detail}` }];
    });
  }

  /** A join goes on without some branches. Gives the nodes that were there only for it, which are now gone. */
  goOnWithout(join: string, ticket: Ticket): string[] {
    const feeding = this.#feeding(join, ticket);
    for (const { late } of feeding.flatMap((node) => this.#ticketsAt(node))) late.add(join);
    const dropped = feeding.filter((node) => this.#topology.servesOnly(node, join));
    for (const node of dropped) {
      this.#active.delete(node);
      this.#waiting.delete(node);
    }
    return dropped;
  }

  /**
   * A node may fail if the joins that it leads to can do without it, and they must then find out whether they have enough.
   * That takes no edge, so no `max` counts it. It therefore sets a join off only once until a bounded edge is taken.
   */
  tolerates(name: string): boolean {
    const joins = this.#topology.quorumsAfter(name);
    for (const join of joins) {
      if (this.#active.get(name)?.late.has(join) || this.#waiting.has(join)) continue;
      if (this.#setOff.has(`${name} ${join}`)) return false;
      this.#setOff.add(`${name} ${join}`);
      this.#expect(join);
    }
    return joins.length > 0;
  }

  tookBoundedEdge(): void {
    this.#setOff.clear();
  }

  /** Ends a visit, and sends its outcome along the edges that it took. */
  leave(from: string, targets: readonly string[], outcome: Outcome<unknown>): void {
    const { late } = this.#active.get(from) as Ticket;
    this.#active.delete(from);
    for (const to of new Set(targets)) {
      if ([...late].some((join) => join === to || this.#topology.servesOnly(to, join))) continue;
      const queue = this.#waiting.get(to) ?? [];
      // A join runs once, on the latest from each branch. Any other node is visited each time that an edge comes.
      const ticket = queue.find(({ come }) => this.#node(to).joins || !come.has(from));
      if (!ticket) {
        const stillLate = [...late].filter((join) => this.#topology.leadsTo(to, join));
        this.#waiting.set(to, [...queue, { come: new Map([[from, outcome]]), late: new Set(stillLate) }]);
        continue;
      }
      ticket.come.set(from, outcome);
      for (const join of ticket.late) if (!late.has(join)) ticket.late.delete(join);
    }
  }
}
