import { LoopwrightError, messageOf } from "../journal/errors.js";
import type { StepKind } from "../journal/events.js";
import type { StepRecord } from "../journal/fold.js";
import { fingerprint, type Json } from "../journal/json.js";
import { childPath, isWithin, ROOT } from "../journal/paths.js";
import { type AnyTask, type Context, IMPLEMENTATION } from "./context.js";
import { checkName } from "./definition.js";
import { failure, type Outcome, outcomeOf } from "./outcome.js";
import type { Receiver } from "./playback.js";
import type { Finale, Slice } from "./slice.js";
import { type Frame, framesAround, type Limits, type Result, Step, type StepSpec } from "./step.js";
import { parseRecorded } from "./waits.js";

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

type Body = (input: unknown, ctx: Context) => unknown;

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
  tried: Frame["tried"];
  reserving = 0;
  readonly #contextOf: (scope: Scope) => Context;
  readonly #names = new Set<string>();
  #record: (result: Result & Pick<Finale, "next">) => void = () => {};
  #ending: (() => void) | undefined;
  #ended = false;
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
    this.#contextOf = contextOf;
  }

  /** Sets a run's top-level task going. */
  static begin(slice: Slice, task: AnyTask, contextOf: (scope: Scope) => Context): void {
    const how = task[IMPLEMENTATION];
    const scope = new Scope(slice, ROOT, task.name, undefined, "body" in how ? how : {}, contextOf);
    scope.#record = ({ next, signal: _, ...ended }) => {
      slice.finale = { ended: next && !("reopenOn" in ended) ? undefined : ended, next };
    };
    const { input } = slice.state;
    if ("body" in how) void scope.#execute(task, how.body, input, true);
    else void scope.#execute({ name: task.name }, (_, ctx) => ctx.call(task.name, task, input as never), input, true);
  }

  get closed(): boolean {
    return this.#ended || (this.parent?.closed ?? false);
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
  #receiver(resolve: (outcome: Outcome<unknown>) => void): Receiver {
    return (event) => {
      if (!this.closed) resolve(outcomeOf(this.slice.run.id, event));
    };
  }

  /** Gives a step's recorded outcome, or carries it out. */
  step(name: string, spec: StepSpec): Promise<Outcome<unknown>> {
    const path = this.#pathOf(name);
    const { slice } = this;
    if (spec.unless !== undefined) checkName(spec.unless, "unless");
    return new Promise((resolve) => {
      const receiver = this.#receiver(resolve);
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
    if ("step" in how) return this.step(name, { ...how.step(input, hash), unless, standsFor, checking });
    const kind: StepKind = round === undefined ? task.kind : "verdict";
    const path = this.#pathOf(name);
    if (placement.unless !== undefined) checkName(placement.unless, "unless");
    return new Promise((resolve) => {
      const receiver = this.#receiver(resolve);
      if (this.closed || !slice.playback.ask(path, kind, undefined, receiver)) return;
      const limits = how.limits || placement.limits ? { ...how.limits, ...placement.limits } : undefined;
      const child = new Scope(slice, path, task.name, this, { ...placement, limits }, this.#contextOf);
      const head = { kind, source: task.name };
      child.#record = ({ payload, ...ended }) => {
        if (this.closed) return;
        const ms = slice.env.clock.now() - (slice.state.steps.get(path)?.startedAt ?? 0);
        const event = slice.event({ type: "step.ended", ...head, ms, round, ...ended }, path, payload);
        slice.inbox.withdrawWithin(path, "its task ended");
        slice.write({ event });
        slice.playback.ticket(receiver).event = event;
      };
      const record = slice.state.steps.get(path);
      if (record) return void child.#execute(task, how.body, input, !record.optional);
      slice.whenLive(() => {
        if (this.closed || slice.stopping) return;
        slice.write({ event: slice.event({ type: "step.started", ...head, hash }, path, input) });
        void child.#execute(task, how.body, input, false);
      });
    });
  }

  async #execute(
    task: Pick<AnyTask, "name" | "input" | "output">,
    body: Body,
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
      } catch (error) {
        const hasHistory = [...slice.state.steps.keys()].some(
          (path) => path !== this.path && isWithin(path, this.path),
        );
        if (!resumed || !hasHistory) throw error;
        return slice.playback.refuse(`began with an input that the code now refuses (${messageOf(error)})`);
      }
      const what = `The output of ${task.name}`;
      let payload = vault.encode(await body(input, this.#contextOf(this)), what);
      if (task.output) {
        payload = vault.encode(
          await slice.hold(parseRecorded(slice.env, task.output, payload, "INVALID_OUTPUT", what)),
          what,
        );
      }
      this.end({ status: "done", payload });
    } catch (error) {
      this.end(failure(error, this.path));
    }
  }

  /** Ends the task. Branches that are still going are dropped, except that effects which began are seen through. */
  end(result: Result & Pick<Finale, "next"> & { reopenOn?: string }): void {
    if (this.#ended) return;
    this.#ended = true;
    const { slice } = this;
    for (const branch of [...slice.branches]) if (isWithin(branch.path, this.path)) branch.stop("orphan");
    if (result.signal) slice.taken.add(result.signal.seq);
    slice.whenLive(() => {
      this.#ending = () => this.#record(result);
      this.#recordIfFree();
    });
    slice.poke();
  }

  pin(): () => void {
    const scopes = framesAround(this) as Scope[];
    for (const scope of scopes) scope.#pins++;
    return () => {
      for (const scope of scopes.reverse()) {
        scope.#pins--;
        scope.#recordIfFree();
      }
    };
  }

  #recordIfFree(): void {
    const ending = this.#ending;
    if (this.#pins > 0 || !ending) return;
    this.#ending = undefined;
    ending();
  }
}
