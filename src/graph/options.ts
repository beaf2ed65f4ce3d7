import type { Budget } from "../runtime/budget.js";
import type { Conditions } from "../runtime/conditions.js";
import type { AnyTask, StepTools, Task } from "../runtime/context.js";
import type { Stopped } from "../runtime/outcome.js";
import type { Schema } from "../runtime/schema.js";

/** Any task, or a plain function, which runs as a step. */
export type Work = AnyTask | ((input: never, step: StepTools) => unknown);

export type InputOf<W> =
  W extends Task<infer Input> ? Input : W extends (input: infer Input, step: StepTools) => unknown ? Input : never;

export type OutputOf<W> =
  W extends Task<never, infer Output> ? Output : W extends (...args: never[]) => infer Output ? Awaited<Output> : never;

type Outputs<Works> = { [Name in keyof Works]?: OutputOf<Works[Name]> };

/** How a node ended, when it was not done. */
export interface Failure<Name = string> extends Pick<Stopped, "status" | "reason" | "detail"> {
  node: Name;
}

/** A branch that did not reach a join. `dropped` means that the join went on without it. */
export interface Missing<Name = string> extends Omit<Failure<Name>, "status"> {
  status: Stopped["status"] | "skipped" | "dropped";
}

/** What the graph's steps have recorded so far. It is a view: changing it changes nothing. */
export interface State<Input, Works> {
  input: Input;
  /** The output of each node whose last visit was done. */
  outputs: Outputs<Works>;
  /** Each node whose last visit was not. */
  failures: { [Name in keyof Works]?: Failure<Name> };
  /** How often each node has begun. */
  visits: Record<keyof Works, number>;
  /** What people have said while letting it go past a bound, oldest first. */
  guidance: string[];
  /** The output of a node that must have run. It throws if there is none. */
  get<Name extends keyof Works>(node: Name): OutputOf<Works[Name]>;
}

export interface Arrival<Input, Works> extends State<Input, Works> {
  /** The nodes that led here this time. */
  from: (keyof Works)[];
  /** What it would get by default. */
  given: unknown;
  /** For a node with `join`: the branches that did not come. */
  missing: Missing<keyof Works>[];
}

/** The default input of a node with `join`, and of any node that several branches reach together. */
export interface Joined<Output = unknown> {
  outputs: Record<string, Output>;
  missing: Missing[];
}

/**
 * `all` waits for every branch that can still come. `any` and `atLeast` go on once enough are done, and drop the rest;
 * with `wait` they first hear from all. A branch that leads only to one of those two may fail, and is then missing.
 */
export type Join = "all" | "any" | { atLeast: number; wait?: boolean };

export interface NodeOptions<W, Input, Works> {
  task: W;
  /** Must be pure. Default: the graph's input for a start node, else the output, or the failure, that led here. */
  input?: (state: Arrival<Input, Works>) => InputOf<NoInfer<W>>;
  /** Default: as `all`, without reporting what is missing. */
  join?: Join;
  /** `first` takes only the first edge out of it that holds, as a state machine does. Default: `all`. */
  take?: "all" | "first";
  /** How many runs of this process may be at work in it at once. One that waits gives up its place. Default: any. */
  concurrency?: number;
  budget?: Budget;
}

type OneOrMore<T> = T | readonly T[];

export interface Edge<Input, Works> {
  from: OneOrMore<keyof Works & string>;
  /** Several run in parallel. */
  to: OneOrMore<keyof Works & string>;
  /** Default: `"done"`. The others make it an error edge; without one, the graph ends as the node did. */
  on?: OneOrMore<"done" | Stopped["status"]>;
  /** Its result is recorded, so a run that resumes keeps to the way it took. */
  when?: (state: State<Input, Works>) => boolean;
  /** Taken if no edge with `when` out of the same node was. */
  otherwise?: boolean;
  /** The condition in words, for the journal and for diagrams. Default: the code of `when`. */
  label?: string;
  /** How often it may be taken. Every cycle needs one such edge. Past it, a person is asked. */
  max?: number;
  /** Where to go past `max`, in place of asking. */
  exhausted?: keyof Works & string;
}

export interface GraphOptions<Given, Input, Works, Returned, Output>
  extends Conditions<NoInfer<Input>, NoInfer<Output>, Outputs<NoInfer<Works>>> {
  name: string;
  description?: string;
  input?: Schema<Given, Input>;
  output?: Schema<unknown, Output>;
  budget?: Budget;
  /** A name is letters, digits, `_` and `-`, and begins with a letter. */
  nodes: { [Name in keyof Works]: Works[Name] | NodeOptions<Works[Name], NoInfer<Input>, NoInfer<Works>> };
  /** Default: the first node. */
  start?: OneOrMore<keyof NoInfer<Works> & string>;
  edges?: readonly Edge<NoInfer<Input>, NoInfer<Works>>[];
  /** The output, once no node is active. Default: that of the node it ended at; if there are several, theirs by name. */
  result?: (state: State<NoInfer<Input>, NoInfer<Works>>) => Returned;
  /** Published as the run's result so far, after each node. */
  report?: (state: State<NoInfer<Input>, NoInfer<Works>>) => unknown;
}
