import { codeOf, LoopwrightError, messageOf } from "../journal/errors.js";
import type { StepKind } from "../journal/events.js";
import { canonical, copyOf, fingerprint, isObject, type Json } from "../journal/json.js";
import { childPath, isWithin, ROOT } from "../journal/paths.js";
import { argumentsOf, type StepRecord } from "../journal/state.js";
import { type AnyConditions, insist } from "./conditions.js";
import { type AnyTask, type Context, IMPLEMENTATION } from "./context.js";
import { checkName } from "./definition.js";
import { type Frame, framesAround, type Limits, type Result } from "./frame.js";
import type { Finale } from "./last-events.js";
import { failure, type Outcome, outcomeOf } from "./outcome.js";
import type { Receiver } from "./playback.js";
import type { Permit } from "./quota.js";
import { parseRecorded } from "./recorded.js";
import { Sentry } from "./safe-mode.js";
import { parseAtOnce } from "./schema.js";
import type { Slice } from "./slice.js";
import { Step, type StepSpec } from "./step.js";
import { type Lineage, lineageOf } from "./versions.js";

export interface Placement {
  unless?: string;
  aborts?: boolean;
  standsFor?: string;
  limits?: Limits;
  /** Forbids outside effects, and says who is forbidden: `The checker "audit"`. */
  readOnly?: string;
  checking?: boolean;
  /** Records the task as the verdict of this round. */
  round?: number;
}

/** What a lane is for: one call, which may be dropped. */
export interface LaneOptions {
  /** The name of the call. */
  step: string;
  /** The node of a graph that it visits. */
  node?: string;
  permit?: Permit;
}

type Code = { body(input: unknown, ctx: Context): unknown; conditions?: AnyConditions };
type Finish = Result & Pick<Finale, "next"> & { reopenOn?: string };

/** One task executing within a run: the parent of its steps, and the holder of its budget. */
export class Scope implements Frame {
  readonly slice: Slice;
  readonly path: string;
  readonly name: string;
  readonly parent: Scope | undefined;
  readonly limits: Limits | undefined;
  readonly unless: string | undefined;
  readonly readOnly: string | undefined;
  readonly checking: boolean;
  readonly aborts: boolean;
  permits: readonly Permit[];
  tried: Frame["tried"];
  reserving = 0;
  readonly #contextOf: (scope: Scope) => Context;
  readonly #names = new Set<string>();
  #lane: LaneOptions | undefined;
  #sentry: Sentry | undefined;
  #record: (result: Finish) => void = () => {};
  #result: Finish | undefined;
  #toRecord = false;
  #pins = 0;

  private constructor(
    slice: Slice,
    path: string,
    name: string,
    parent: Scope | undefined,
    placement: Placement,
    contextOf: (scope: Scope) => Context,
  ) {
    this.slice = slice;
    this.path = path;
    this.name = name;
    this.parent = parent;
    this.limits = placement.limits;
    this.unless = placement.unless;
    this.aborts = placement.aborts ?? false;
    this.readOnly = parent?.readOnly ?? placement.readOnly;
    this.checking = parent?.checking || (placement.checking ?? false);
    this.permits = parent?.permits ?? [];
    this.#contextOf = contextOf;
  }

  /** Sets a run's top-level task going. */
  static begin(slice: Slice, task: AnyTask, contextOf: (scope: Scope) => Context): void {
    const how = task[IMPLEMENTATION];
    const lineage = lineageOf(task.input);
    const scope = new Scope(slice, ROOT, task.name, undefined, "body" in how ? how : {}, contextOf);
    scope.#record = ({ next, signal: _, ...ended }) => {
      slice.finale = {
        ended: next && !("reopenOn" in ended) ? undefined : ended,
        next: next && { ...next, version: lineage?.version },
      };
    };
    const input = scope.#upgrade(lineage, slice.state.input, slice.state.version, "its input");
    if (slice.playback.refused !== undefined) return;
    if ("body" in how) void scope.#execute(task, how, input, true);
    else
      void scope.#execute(
        { name: task.name },
        { body: (_, ctx) => ctx.call(task.name, task, input as never) },
        input,
        true,
      );
  }

  get closed(): boolean {
    return this.#result !== undefined || (this.parent?.closed ?? false);
  }

  get node(): string | undefined {
    return this.#lane?.node;
  }

  /** A scope for one call of this task's. It has no record of its own, and ending it drops that call alone. */
  lane(options: LaneOptions): Scope {
    const lane = new Scope(this.slice, this.path, this.name, this, {}, this.#contextOf);
    lane.#lane = options;
    if (options.permit) lane.permits = [...this.permits, options.permit];
    lane.#record = () => this.slice.inbox.withdrawWithin(childPath(this.path, options.step), "its branch was dropped");
    return lane;
  }

  /** A recorded value in today's shape. Code that cannot read it does not match the history. */
  #upgrade(
    lineage: Lineage | undefined,
    value: Json | undefined,
    from: number | undefined,
    what: string,
  ): Json | undefined {
    try {
      return lineage ? lineage.upgrade(value, from) : value;
    } catch (error) {
      this.slice.playback.refuse(`recorded ${what} in a shape that the code cannot read (${messageOf(error)})`);
      return undefined;
    }
  }

  #pathOf(name: string): string {
    checkName(name, "A step's name");
    if (!this.slice.listening && !this.closed) {
      const message = `"${name}" was asked for inside a step or tool, or after awaiting something other than ctx, and could not be replayed.`;
      throw new LoopwrightError(
        "FOREIGN_AWAIT",
        `${message} Use ctx only in a task's own code; to nest steps, call a task.`,
      );
    }
    if (this.#names.has(name)) {
      const message = `${this.name} uses the step name "${name}" twice. Give each its own, such as \`${name} \${index}\`.`;
      throw new LoopwrightError("DUPLICATE_STEP", message);
    }
    this.#names.add(name);
    return childPath(this.path, name);
  }

  /** The code of a task that has ended is never resumed. */
  #receiver(name: string, lineage: Lineage | undefined, resolve: (outcome: Outcome<unknown>) => void): Receiver {
    return (recorded) => {
      let event = recorded;
      if (event.status === "done" && lineage && event.version !== lineage.version) {
        event = { ...event, payload: this.#upgrade(lineage, event.payload, event.version, `"${event.path}"`) };
        if (this.slice.playback.refused !== undefined) return;
      }
      if (event.status === "done" && event.kind !== "transition") this.#tellSentries(name, event.payload);
      if (!this.closed) resolve(outcomeOf(this.slice.run.id, event));
    };
  }

  #tellSentries(name: string, output: Json | undefined): void {
    (this.#lane ? (this.parent as Scope) : this).#sentry?.note(this.node ?? name, output);
    for (let scope: Scope | undefined = this; scope; scope = scope.parent) scope.#sentry?.check();
  }

  /** Gives a step's recorded outcome, or carries it out. */
  step(name: string, spec: StepSpec): Promise<Outcome<unknown>> {
    const path = this.#pathOf(name);
    const { slice } = this;
    if (spec.unless !== undefined) checkName(spec.unless, "unless");
    return new Promise((resolve) => {
      const receiver = this.#receiver(name, spec.output, resolve);
      slice.playback.revisit?.met.set(path, spec);
      if (!this.closed) slice.playback.revisit?.audit?.asked(path, spec, this);
      if (this.closed || !slice.playback.ask(path, spec.kind, spec.isEffect ? spec.hash : undefined, receiver)) return;
      const step = new Step(this, path, spec, receiver);
      // Until the effect says otherwise, an attempt on record may have happened.
      step.unsettled = spec.isEffect === true && (step.record?.attempts.length ?? 0) > 0;
      slice.whenLive(() => {
        if (!slice.stopping && (step.unsettled || !this.closed)) step.execute().catch((error) => slice.fail(error));
      });
    });
  }

  /** What the journal holds of one of its steps. */
  recordOf(name: string): StepRecord | undefined {
    return this.slice.state.steps.get(childPath(this.path, name));
  }

  /** Gives a nested task's recorded outcome, or executes it. */
  call(name: string, task: AnyTask, given: unknown, placement: Placement): Promise<Outcome<unknown>> {
    const { slice } = this;
    const how = task[IMPLEMENTATION];
    const masked = slice.env.vault.mask(given, `The input of ${task.name}`);
    const hash = fingerprint([task.name, masked ?? null]);
    const input = masked === undefined ? undefined : slice.env.vault.scrub(masked);
    const { round, unless, standsFor, checking } = placement;
    if ("step" in how) {
      const spec = how.step(input, this.#hashOnRecord(name, task, input) ?? hash);
      spec.unless = unless;
      spec.standsFor = standsFor;
      spec.checking = checking;
      spec.given = () => input;
      slice.tools.set(task.name, task);
      slice.env.toolsSeen?.note(slice.run.task, task);
      return this.#watching(this.step(name, spec), name, task);
    }
    const lineage = how.lineage ?? lineageOf(task.output);
    const kind: StepKind = round === undefined ? task.kind : "verdict";
    const path = this.#pathOf(name);
    if (placement.unless !== undefined) checkName(placement.unless, "unless");
    return new Promise((resolve) => {
      const receiver = this.#receiver(name, lineage, resolve);
      if (this.closed) return;
      const head = { kind, source: task.name };
      const audit = slice.playback.revisit?.audit;
      audit?.asked(path, { ...head, given: () => input, input: lineageOf(task.input), output: lineage }, this);
      if (!slice.playback.ask(path, kind, undefined, receiver) && !slice.playback.revisit?.inside.has(path)) return;
      const limits = how.limits || placement.limits ? { ...how.limits, ...placement.limits } : undefined;
      const child = new Scope(slice, path, task.name, this, { ...placement, limits }, this.#contextOf);
      child.#record = ({ payload, ...ended }) => {
        if (this.closed) return;
        const ms = slice.env.clock.now() - (slice.state.steps.get(path)?.startedAt ?? 0);
        const passed = (round !== undefined && isObject(payload) && payload.verdict === "pass") || undefined;
        const event = slice.event(
          { type: "step.ended", ...head, ms, round, passed, version: lineage?.version, ...ended },
          path,
          payload,
        );
        slice.inbox.withdrawWithin(path, "its task ended");
        slice.write({ event });
        slice.playback.ticket(receiver).event = event;
      };
      const record = slice.state.steps.get(path);
      if (record) return void child.#execute(task, how, input, !record.optional);
      slice.whenLive(() => {
        if (this.closed || slice.stopping) return;
        slice.write({
          event: slice.event(
            { type: "step.started", ...head, hash, node: this.node, version: lineageOf(task.input)?.version },
            path,
            input,
          ),
        });
        void child.#execute(task, how, input, false);
      });
    });
  }

  /** A call recorded under an older version of its schema is the same call if its arguments migrate to these. */
  #hashOnRecord(name: string, task: AnyTask, input: Json | undefined): string | undefined {
    const lineage = lineageOf(task.input);
    const record = lineage?.version === undefined ? undefined : this.recordOf(String(name));
    if (!record || record.version === lineage?.version) return undefined;
    const before = this.#upgrade(lineage, record.input, record.version, `the arguments of "${name}"`);
    return canonical(before) === canonical(input) ? record.hash : undefined;
  }

  /** A tool has no steps inside it, so its invariants are checked once it is done. */
  #watching(call: Promise<Outcome<unknown>>, name: string, task: AnyTask): Promise<Outcome<unknown>> {
    const invariants = task[IMPLEMENTATION].conditions?.invariants;
    if (!invariants) return call;
    return call.then((outcome) => {
      if (outcome.status !== "done") return outcome;
      const { value, version } = argumentsOf(this.recordOf(name) as StepRecord);
      const given = this.#upgrade(lineageOf(task.input), value, version, `the arguments of "${name}"`);
      const input = parseAtOnce(task.input, given);
      new Sentry(this, { task, path: childPath(this.path, name), input }, invariants).finish(outcome.output as Json);
      return outcome;
    });
  }

  async #execute(
    task: Pick<AnyTask, "name" | "input" | "output" | "parts">,
    { body, conditions }: Code,
    recorded: Json | undefined,
    resumed: boolean,
  ): Promise<void> {
    const { slice } = this;
    const { vault } = slice.env;
    try {
      let input: unknown;
      try {
        input = await slice.hold(
          parseRecorded(slice.env, task.input, recorded, "INVALID_INPUT", `The input of ${task.name}`),
        );
        if (conditions) insist("precondition", task.name, conditions.preconditions, { input });
      } catch (error) {
        const hasHistory = [...slice.state.steps.keys()].some(
          (path) => path !== this.path && isWithin(path, this.path),
        );
        if (!resumed || !hasHistory || (slice.playback.revisit?.audit && !slice.state.fork)) throw error;
        // A precondition is about beginning, and this task has begun.
        if (codeOf(error) !== "PRECONDITION")
          return slice.playback.refuse(`began with an input that the code now refuses (${messageOf(error)})`);
      }
      if (conditions?.invariants) {
        this.#sentry = new Sentry(this, { task, path: this.path, input }, conditions.invariants);
        this.#sentry.check();
      }
      const what = `The output of ${task.name}`;
      let payload = vault.encode(await body(input, this.#contextOf(this)), what);
      if (task.output) {
        payload = vault.encode(
          await slice.hold(parseRecorded(slice.env, task.output, payload, "INVALID_OUTPUT", what)),
          what,
        );
      }
      if (conditions) insist("postcondition", task.name, conditions.postconditions, { input, output: copyOf(payload) });
      this.#sentry?.finish(payload);
      this.end({ status: "done", payload });
    } catch (error) {
      this.end(failure(error, this.path));
    }
  }

  /** Ends the task. Branches that are still going are dropped, except that effects which began are seen through. */
  end(result: Finish): void {
    if (this.#result) return;
    this.#result = result;
    const { slice } = this;
    if (!this.#lane) slice.playback.revisit?.audit?.ended(this.path, result);
    const own = this.#lane ? childPath(this.path, this.#lane.step) : this.path;
    for (const branch of [...slice.branches]) if (isWithin(branch.path, own)) branch.stop("orphan");
    if (result.signal) slice.taken.add(result.signal.seq);
    slice.whenLive(() => {
      this.#toRecord = true;
      this.#recordIfFree();
    });
    slice.poke();
  }

  overrule(result: Result): void {
    this.end(result);
    this.#result = result;
  }

  pin(): () => void {
    const scopes = framesAround<Frame>(this) as Scope[];
    for (const scope of scopes) scope.#pins++;
    return () => {
      for (const scope of scopes.reverse()) {
        scope.#pins--;
        scope.#recordIfFree();
      }
    };
  }

  #recordIfFree(): void {
    if (this.#pins > 0 || !this.#toRecord) return;
    this.#toRecord = false;
    this.#record(this.#result as Finish);
  }
}
