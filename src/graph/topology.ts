import { misuse } from "../runtime/definition.js";
import type { Node, Plan, Way } from "./plan.js";

const targetsOf = (way: Way): string[] => (way.exhausted === undefined ? way.to : [...way.to, way.exhausted]);

/** Everything that can be reached from some nodes, themselves included. */
function closure(from: Iterable<string>, next: (name: string) => Iterable<string>): Set<string> {
  const found = new Set(from);
  for (const name of found) for (const each of next(name)) found.add(each);
  return found;
}

/** Goes depth first, and tells of each edge that leads back to a node on the way. Gives the nodes, each before those it leads to. */
function search(
  roots: Iterable<string>,
  next: (name: string) => string[],
  back: (trail: string[], to: string) => void,
): string[] {
  const [trail, left] = [[] as string[], new Set<string>()];
  const visit = (name: string): void => {
    if (left.has(name)) return;
    trail.push(name);
    for (const to of next(name)) {
      if (trail.includes(to)) back(trail, to);
      else visit(to);
    }
    left.add(trail.pop() as string);
  };
  for (const root of roots) visit(root);
  return [...left].reverse();
}

/** For one way into a node: the nodes from which it can be reached, without and with going round a cycle. */
interface Upstream {
  directly: Set<string>;
  atAll: Set<string>;
}

/** What leads where. It refuses nodes that cannot be reached, cycles with no bound and joins that cannot be met. */
export class Topology {
  /** Each node before those that it leads to, cycles apart. */
  readonly order: readonly string[];
  readonly #plan: Plan;
  readonly #before = new Map<string, string[]>();
  readonly #branches = new Map<string, string[]>();
  readonly #upstream = new Map<string, Upstream>();
  readonly #quorums = new Map<string, string[]>();

  constructor(plan: Plan, what: string) {
    this.#plan = plan;
    const { nodes, start } = plan;
    const next = (name: string): string[] => [...new Set(this.#node(name).ways.flatMap(targetsOf))];
    const backward = new Set<string>();
    this.order = search(start, next, (trail, to) => backward.add(`${trail.at(-1)} ${to}`));
    const lost = [...nodes.keys()].filter((name) => !this.order.includes(name));
    if (lost.length > 0)
      throw misuse(
        `${what}: nothing leads from ${start.join(", ")} to ${lost.map((name) => `"${name}"`).join(", ")}. Add an edge, or remove the node.`,
      );
    const unbounded = (name: string): string[] =>
      this.#node(name).ways.flatMap((way) => (way.max === undefined ? way.to : (way.exhausted ?? [])));
    search(nodes.keys(), unbounded, (trail, to) => {
      throw misuse(
        `${what}: the cycle ${[...trail.slice(trail.indexOf(to)), to].join(" → ")} has no bound. Give one of its edges max.`,
      );
    });
    for (const [name, { quorum }] of nodes) {
      const before = [...nodes.keys()].filter((from) => next(from).includes(name));
      const branches = before.filter((from) => !backward.has(`${from} ${name}`));
      this.#before.set(name, before);
      this.#branches.set(name, branches);
      if (quorum && quorum.atLeast > branches.length)
        throw misuse(
          `${what}: node "${name}" joins at least ${quorum.atLeast}, and only ${branches.length} lead to it.`,
        );
    }
  }

  #node(name: string): Node {
    return this.#plan.nodes.get(name) as Node;
  }

  /** The nodes that lead to this one, but for those that come back to it round a cycle. */
  branchesOf(name: string): readonly string[] {
    return this.#branches.get(name) ?? [];
  }

  #upstreamOf(join: string, branch: string): Upstream {
    const key = `${join} ${branch}`;
    const along = (edges: Map<string, string[]>): Set<string> =>
      closure([branch], (name) => (edges.get(name) ?? []).filter((from) => from !== join));
    if (!this.#upstream.has(key))
      this.#upstream.set(key, { directly: along(this.#branches), atAll: along(this.#before) });
    return this.#upstream.get(key) as Upstream;
  }

  /**
   * Whether work at a node can still bring one of a join's branches that has not come. Work that gets there only round a
   * cycle which also brings the others again belongs to the join's next time.
   */
  feeds(node: string, join: string, come: ReadonlySet<string>, only?: string): boolean {
    const upstream = (wanted: boolean): Upstream[] =>
      this.branchesOf(join)
        .filter((branch) => come.has(branch) === wanted && (wanted || only === undefined || branch === only))
        .map((branch) => this.#upstreamOf(join, branch));
    const absent = upstream(false);
    if (absent.some(({ directly }) => directly.has(node))) return true;
    return absent.some(({ atAll }) => atAll.has(node)) && !upstream(true).some(({ atAll }) => atAll.has(node));
  }

  /** Whether a node comes before another, cycles apart. */
  leadsTo(node: string, join: string): boolean {
    return this.branchesOf(join).some((branch) => this.#upstreamOf(join, branch).directly.has(node));
  }

  /** Whether a node is before the fork of a join's branches: on the way to them all, or on a cycle beside that way. */
  #precedesAll(node: string, join: string): boolean {
    const how = this.leadsTo(node, join) ? "directly" : "atAll";
    return this.branchesOf(join).every((branch) => this.#upstreamOf(join, branch)[how].has(node));
  }

  /** Goes on from a node that is done until it meets these joins. Gives those that it meets, if it cannot end elsewhere. */
  #endsOnlyAt(name: string, isJoin: (node: string) => boolean): string[] {
    const next = (from: string): string[] =>
      this.#node(from)
        .ways.filter(({ on }) => on.includes("done"))
        .flatMap(targetsOf);
    const ahead = [...closure(next(name), (each) => (isJoin(each) ? [] : next(each)))];
    return ahead.some((each) => !isJoin(each) && next(each).length === 0) ? [] : ahead.filter(isJoin);
  }

  /** Whether all that follows a node leads into this join. */
  servesOnly(name: string, join: string): boolean {
    return this.#endsOnlyAt(name, (each) => each === join).length > 0;
  }

  /** If all that follows a node leads into joins that can do without it: those joins. */
  quorumsAfter(name: string): readonly string[] {
    if (!this.#quorums.has(name)) {
      // A join is no help to a node that follows it, or that all its branches follow. Nor may two joins that both fall
      // short hand that to and fro.
      const earliest = this.#node(name).quorum ? this.order.indexOf(name) + 1 : 0;
      const helps = (join: string): boolean =>
        this.#node(join).quorum !== undefined &&
        this.order.indexOf(join) >= earliest &&
        !this.leadsTo(join, name) &&
        !this.#precedesAll(name, join);
      this.#quorums.set(name, this.#endsOnlyAt(name, helps));
    }
    return this.#quorums.get(name) as string[];
  }

  /** Whether a graph may end here by design: only error edges and ways back lead out of it. */
  isEnd(name: string): boolean {
    const onward = (to: string): boolean => this.branchesOf(to).includes(name);
    return !this.#node(name).ways.some((way) => way.on.includes("done") && way.to.some(onward));
  }
}
