import type { ErrorInfo } from "../../journal/errors.js";
import type { EventOf, JournalEvent, StepKind, Usage } from "../../journal/events.js";
import { addUsage, NO_USAGE } from "../../journal/fold.js";
import { ancestors } from "../../journal/paths.js";
import type { Call, EndedCall, SubjectKind } from "./shapes.js";
import type { Sums } from "./sums.js";

type Stored<Type extends JournalEvent["type"]> = EventOf<Type> & { seq: number };
export type Ending = Stored<"run.ended" | "step.ended">;

/** A run since it began or was reopened, or one visit to a node. */
export class Span {
  steps = 0;
  wasted = 0;
  rounds = 0;
  usage: Usage = NO_USAGE;
  escalations = 0;
  approvals = 0;
  helped = false;
  /** Some of its events were pruned, or are a fork's copies of work that another run did. */
  partial = false;
  /** The objectives that it missed before it ended. */
  missed: Set<string> | undefined;
  readonly kind: "loop" | "node";
  readonly name: string;
  readonly beganAt: number;

  constructor(kind: Span["kind"], name: string, beganAt: number) {
    this.kind = kind;
    this.name = name;
    this.beganAt = beganAt;
  }
}

/** Whoever counts what a run's events show. */
export interface Listener {
  sums(kind: SubjectKind, name: string, loop: string, at: number): Sums;
  called(call: Call): void;
  toolEnded(call: EndedCall): void;
  spent(loop: string, microUsd: number, at: number): void;
  ended(reading: Reading, span: Span, event: Ending): void;
  /** It is told of old events too, so that a run misses an objective only once. */
  suspended(loop: string, span: Span, at: number, isNew: boolean): void;
}

/** A tool or model call that has not ended. */
interface Open {
  kind: Call["kind"];
  name: string;
  hash: string | undefined;
  attempt?: EventOf<"attempt.started">;
  /** Its last attempt or lookup failed. */
  failing?: boolean;
  effect?: boolean;
}

const NESTED: ReadonlySet<StepKind> = new Set(["agent", "loop", "graph"]);
const OPENING: ReadonlySet<string> = new Set(["run.created", "signal.received", "run.retried", "run.cancelling"]);
const RATE_LIMITED = /\b(?:HTTP|status|answered)\W{1,3}429\b|too many requests/i;

const isRateLimit = (error: ErrorInfo | undefined): boolean =>
  error !== undefined && (error.code === "RATE_LIMITED" || RATE_LIMITED.test(error.message));

/** Follows one run through its events, which need no payloads, and tells a listener what they add to the measures. */
export class Reading {
  readonly run: string;
  readonly loop: string;
  /** The last event that it took. */
  seq = 0;
  /** Nothing once the run has ended. */
  #whole: Span | undefined;
  #nodes: Map<string, Span> | undefined;
  #open: Map<string, Open> | undefined;
  /** The hashes of this lap's calls. */
  #made: Set<string> | undefined;

  constructor(run: string, loop: string) {
    this.run = run;
    this.loop = loop;
  }

  get hasEnded(): boolean {
    return this.#whole === undefined;
  }

  /** An event that is too old, or was counted before, only brings the reading up to date. */
  take(event: JournalEvent, listener: Listener, isNew: boolean): void {
    const to = isNew ? listener : undefined;
    if (this.#whole && event.seq !== this.seq + 1) this.#whole.partial = true;
    this.seq = event.seq;
    if (OPENING.has(event.type)) this.#whole ??= this.#begin("loop", this.loop, event.at, to);
    if (!this.#whole) return;
    if ("inherited" in event) {
      this.#whole.partial = true;
      return;
    }
    switch (event.type) {
      case "step.started":
        this.#stepStarted(event, to);
        break;
      case "step.ended":
        this.#stepEnded(event, to);
        break;
      case "attempt.started":
      case "attempt.ended":
      case "attempt.checked":
        this.#attempted(event, to);
        break;
      case "budget.charged":
        this.#spend(event, this.#open?.get(event.path), event.spent, to);
        break;
      case "request.opened":
      case "run.retried":
      case "run.cancelling":
        this.#personCame(event, to);
        break;
      case "run.suspended":
        listener.suspended(this.loop, this.#whole, event.at, isNew);
        break;
      case "run.continued":
        this.#endLap(event, to);
        break;
      case "run.ended":
        this.#endLap(event, to);
        this.#end(this.#whole, event, to);
        this.#whole = undefined;
        break;
    }
  }

  #begin(kind: Span["kind"], name: string, at: number, to: Listener | undefined): Span {
    if (to) to.sums(kind, name, this.loop, at).started++;
    return new Span(kind, name, at);
  }

  #around(path: string): Span[] {
    const spans = [this.#whole as Span];
    const nodes = this.#nodes;
    if (nodes?.size)
      for (const each of [path, ...ancestors(path)]) if (nodes.has(each)) spans.push(nodes.get(each) as Span);
    return spans;
  }

  #stepStarted({ kind, source = "", hash, node, path, at }: EventOf<"step.started">, to: Listener | undefined): void {
    if (kind === "tool" || kind === "model") {
      this.#open ??= new Map();
      this.#open.set(path, { kind, name: source, hash });
    }
    if (node === undefined && !NESTED.has(kind)) return;
    this.#nodes ??= new Map();
    this.#nodes.set(path, this.#begin("node", node ?? source, at, to));
  }

  #stepEnded(event: Stored<"step.ended">, to: Listener | undefined): void {
    const { kind, source, status, path, at, seq, round } = event;
    const open = this.#open?.get(path);
    if (open) this.#callEnded(open, event, to);
    if (kind === "tool")
      to?.toolEnded({ run: this.run, loop: this.loop, step: path, seq, at, tool: source ?? "", status });
    // An agent's look at its own equipment is not work that anyone asked for.
    if (kind === "tool" || kind === "model" || (kind === "step" && source !== "equipment")) this.#count(event, open);
    if (round !== undefined && status === "done")
      for (const span of this.#around(path)) {
        span.rounds = Math.max(span.rounds, round);
        if (round > 1 || !to) continue;
        const sums = to.sums(span.kind, span.name, this.loop, at);
        sums.firstRounds++;
        if (event.passed) sums.firstPasses++;
      }
    const node = this.#nodes?.get(path);
    if (!node) return;
    this.#end(node, event, to);
    this.#nodes?.delete(path);
  }

  #count(event: Stored<"step.ended">, open: Open | undefined): void {
    const { hash = open?.hash, status, path } = event;
    const wasted = status === "failed" || (hash !== undefined && this.#made?.has(hash) === true);
    if (hash !== undefined && status === "done") {
      this.#made ??= new Set();
      this.#made.add(hash);
    }
    for (const span of this.#around(path)) {
      span.steps++;
      if (wasted) span.wasted++;
    }
  }

  #attempted(event: Stored<"attempt.started" | "attempt.ended" | "attempt.checked">, to: Listener | undefined): void {
    const open = this.#open?.get(event.path);
    if (!open) return;
    if (event.type === "attempt.ended") {
      this.#call(open, event, event.result === "pending" ? "ok" : event.final ? "refused" : "failed", to);
      this.#settle(open, event, event.spent, to);
      return;
    }
    // An attempt that a crash cut short says nothing of the other side, but its reservation stands.
    this.#settle(open, event, undefined, to);
    if (event.type === "attempt.started") {
      open.attempt = event;
      open.name = event.source ?? open.name;
      open.effect = event.key !== undefined;
    } else if (event.finding === "unreachable" || (event.finding === "failed" && event.by === undefined))
      this.#call(open, event, event.finding === "failed" ? "refused" : "failed", to);
  }

  #callEnded(open: Open, event: Stored<"step.ended">, to: Listener | undefined): void {
    const { status, reused } = event;
    if (status === "done" ? !reused && (open.attempt || open.failing) : status === "failed" && open.attempt)
      this.#call(open, event, status === "done" ? "ok" : "refused", to);
    this.#settle(open, event, event.spent, to);
    this.#open?.delete(event.path);
  }

  #call(
    open: Open,
    { path, at, error, fallback }: Pick<Call, "path" | "at" | "error" | "fallback">,
    how: "ok" | "failed" | "refused",
    to: Listener | undefined,
  ): void {
    const ok = how === "ok";
    const final = how === "refused";
    open.failing = !ok;
    if (!to) return;
    const { kind, name, attempt, effect } = open;
    const { run, loop } = this;
    const sums = to.sums(kind, name, loop, at);
    sums.calls++;
    if (ok) sums.done++;
    else sums.failures++;
    if (!ok && isRateLimit(error)) sums.rateLimited++;
    else if (final) sums.refused++;
    if (attempt) sums.latency.note(at - attempt.at);
    to.called({ kind, name, loop, run, path, at, startedAt: attempt?.at ?? at, ok, error, final, fallback, effect });
  }

  /** A reservation is counted with its correction, so that no window has the one without the other. */
  #settle(open: Open, event: JournalEvent, correction: Usage | undefined, to: Listener | undefined): void {
    const reserved = open.attempt?.spent;
    open.attempt = undefined;
    if (reserved) this.#spend(event, open, addUsage(reserved, correction ?? NO_USAGE), to);
  }

  #spend({ path, at }: JournalEvent, open: Open | undefined, usage: Usage, to: Listener | undefined): void {
    const spans = this.#around(path);
    for (const span of spans) span.usage = addUsage(span.usage, usage);
    if (!to) return;
    for (const { kind, name } of open ? [...spans, open] : spans) {
      const sums = to.sums(kind, name, this.loop, at);
      sums.tokens += usage.tokens;
      sums.microUsd += usage.microUsd;
    }
    to.spent(this.loop, usage.microUsd, at);
  }

  #personCame(event: Stored<"request.opened" | "run.retried" | "run.cancelling">, to: Listener | undefined): void {
    const asked = event.type !== "request.opened" ? undefined : event.kind === "approval" ? "approvals" : "escalations";
    for (const span of this.#around(event.path)) {
      const sums = to?.sums(span.kind, span.name, this.loop, event.at);
      if (sums && !span.helped) sums.helped++;
      if (sums && asked === "escalations" && span.escalations === 0) sums.escalated++;
      if (sums && asked) sums[asked]++;
      if (asked) span[asked]++;
      span.helped = true;
    }
  }

  /** Calls that were dropped on the way have no end of their own, and their reservations stand. */
  #endLap(event: JournalEvent, to: Listener | undefined): void {
    for (const [path, open] of this.#open ?? []) this.#settle(open, { ...event, path }, undefined, to);
    this.#nodes = this.#open = this.#made = undefined;
  }

  #end(span: Span, event: Ending, to: Listener | undefined): void {
    if (!to) return;
    const sums = to.sums(span.kind, span.name, this.loop, event.at);
    sums.calls++;
    if (event.status === "done") sums.done++;
    if (event.status === "failed") sums.failures++;
    sums.latency.note(event.at - span.beganAt);
    to.ended(this, span, event);
    if (span.partial) return;
    if (!span.helped) sums.unaided++;
    sums.steps.note(span.steps);
    if (span.rounds > 0) sums.rounds.note(span.rounds);
    sums.allSteps += span.steps;
    sums.wastedSteps += span.wasted;
  }
}
