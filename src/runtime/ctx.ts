import { LoopwrightError } from "../journal/errors.js";
import type { StepKind } from "../journal/events.js";
import { ROOT } from "../journal/paths.js";
import { proceed, toLimits } from "./budget.js";
import {
  type AnyTask,
  type CallOptions,
  type Context,
  IMPLEMENTATION,
  type Shared,
  type StepTools,
} from "./context.js";
import { checkFunction, checkKeys, checkName, checkOneOf, misuse } from "./definition.js";
import type { Result } from "./frame.js";
import { likenessOf } from "./likeness.js";
import { failure, type Outcome, type Stopped } from "./outcome.js";
import { parseRecorded } from "./recorded.js";
import { awaitSafety } from "./safe-mode.js";
import { checkSchema, parse, type Schema } from "./schema.js";
import type { Placement, Scope } from "./scope.js";
import { checkMayWrite, getShared, setShared, updateShared } from "./shared.js";
import { never, type Step, type StepSpec } from "./step.js";
import { filesOf } from "./storage.js";
import { applies, wasApplied } from "./switching.js";
import { lineageOf } from "./versions.js";
import { toView } from "./views.js";
import { askStep, sleepStep, waitForStep } from "./wait-steps.js";

const SCOPE = Symbol.for("loopwright.scope");

/** The scope behind a context, for the layers that add their own kinds of step. */
export function scopeOf(ctx: Context): Scope {
  return (ctx as Context & { [SCOPE]: Scope })[SCOPE];
}

export function isTask(value: unknown): value is AnyTask {
  return typeof value === "object" && value !== null && IMPLEMENTATION in value;
}

export function checkTask(value: unknown, what: string): asserts value is AnyTask {
  if (!isTask(value)) throw misuse(`${what} must be a task, made by task(), tool(), agent(), loop() or graph().`);
}

/** Ends a task as its child ended. */
export function endAs(
  scope: Scope,
  { status, reason, detail, error }: Omit<Stopped, "detail"> & { detail?: string },
): Promise<never> {
  scope.end({ status, reason, detail, error });
  return never();
}

/** The output of a child; if it has none, the caller ends as the child did. */
export async function outputOf<Output>(scope: Scope, child: Promise<Outcome<unknown>>): Promise<Output> {
  const outcome = await child;
  return outcome.status === "done" ? (outcome.output as Output) : endAs(scope, outcome);
}

/** The value of a step. A failure is thrown, with the same code and message live and on replay. */
function unwrap<Value>(step: Promise<Outcome<unknown>>, onSignal?: (outcome: Stopped) => unknown): Promise<Value> {
  const value = step.then((outcome) => {
    if (outcome.status === "done") return outcome.output as Value;
    if (outcome.signal && onSignal) return onSignal(outcome) as Value;
    throw new LoopwrightError(outcome.error?.code ?? "ERROR", outcome.detail, { step: outcome.error?.step });
  });
  // The code may await it later, or never. Meanwhile one run's failure must not end the whole process.
  value.catch(() => {});
  return value;
}

export function computation(work: (step: StepTools) => unknown, schema?: Schema, pure?: boolean): StepSpec {
  return {
    kind: "step",
    output: lineageOf(schema),
    pure,
    async redo({ path, tools }) {
      const value = await work(tools as StepTools);
      return schema ? parse(schema, value, "INVALID_OUTPUT", `The result of step "${path}"`) : value;
    },
    async perform(step) {
      // The steps before it are stored first, so that a crash in this one does not repeat them.
      await step.slice.flush();
      await proceed(step);
      try {
        const given = {
          files: filesOf(() => step.slice.env),
          runs: { get: (id: string) => step.slice.env.store.run(id).then((run) => run && toView(run)) },
          get signal() {
            return step.signal;
          },
        };
        const value = await step.slice.asWork(() => work(given));
        const what = `The result of step "${step.path}"`;
        const checked = schema ? await parse(schema, value, "INVALID_OUTPUT", what) : value;
        return { status: "done", payload: step.slice.env.vault.encode(checked, what) };
      } catch (error) {
        return failure(error, step.path);
      }
    },
  };
}

/** Records a decision that the runtime's own code makes at once, at no cost of a commit. A replay takes it as recorded. */
export function decided<Value>(scope: Scope, name: string, kind: StepKind, decide: () => Value): Promise<Value> {
  const perform = async (step: Step): Promise<Result> => ({
    status: "done",
    payload: step.slice.env.vault.encode(decide(), `"${name}"`),
  });
  return outputOf(scope, scope.step(name, { kind, perform, redo: decide, pure: kind !== "observe" }));
}

function startStep(task: AnyTask, given: unknown, id: string | undefined, scope: Scope): StepSpec {
  const { env, run, state } = scope.slice;
  const what = `The input of ${task.name}`;
  const input = env.vault.encode(given, what);
  if (id !== undefined) checkName(id, "A run's id");
  return {
    kind: "start",
    source: task.name,
    given: () => input,
    async perform(step) {
      checkMayWrite(step, "start a run");
      await parseRecorded(env, task.input, input, "INVALID_INPUT", what);
      // What led here is stored first, so that a replay cannot decide otherwise about a run that exists.
      await step.slice.flush();
      await proceed(step);
      await awaitSafety(step);
      // A fork finds the run that its original started here, and does not start a second.
      const started = id ?? `${state.fork?.root ?? run.id}/${state.lap > 0 ? `${state.lap}/` : ""}${step.path}`;
      if (!state.fork?.dry) await env.startRun(task, started, input, { parent: run.id, role: state.role });
      return { status: "done", payload: started, likeness: likenessOf(input) };
    },
  };
}

function placementOf(options: CallOptions): Placement {
  checkKeys(options, ["unless", "budget"], "A call");
  return { unless: options.unless, limits: toLimits(options.budget, "The budget of a call") };
}

function sharedOf(scope: Scope): Shared {
  return {
    get: (name, key) => unwrap(scope.step(name, getShared(key))),
    set: (name, key, value, options) => unwrap(scope.step(name, setShared(key, value, options ?? {}, scope.slice.env))),
    update: (name, key, change) => unwrap(scope.step(name, updateShared(key, change))),
  };
}

function continueWith(
  scope: Scope,
  input: unknown,
  options: { on: string; output?: unknown } | undefined,
): Promise<never> {
  if (scope.path !== ROOT) throw misuse(`Only a run's top-level task may continueWith, and ${scope.name} is nested.`);
  const { vault } = scope.slice.env;
  const next = { input: vault.encode(input, "The input of continueWith") };
  if (options === undefined) scope.end({ status: "done", next });
  else {
    checkKeys(options, ["on", "output"], "ctx.continueWith");
    checkName(options.on, "ctx.continueWith: on");
    scope.end({ status: "done", next, reopenOn: options.on, payload: vault.encode(options.output, "The output") });
  }
  return never();
}

/** `report`, `patched` and `rulesOnly` give no promise, so each keeps its own count of what the journal already has. */
function marksOf(scope: Scope): Pick<Context, "report" | "patched" | "rulesOnly"> {
  const { slice, path } = scope;
  const patches = new Map<string, boolean>();
  const modes = new Map<string, boolean>();
  let reportsOnRecord = slice.state.reports.get(path) ?? 0;
  return {
    report(result) {
      const payload = slice.env.vault.encode(result, "The report");
      if (!scope.closed) slice.playback.revisit?.audit?.reported(payload);
      if (scope.closed || reportsOnRecord-- > 0) return;
      const behind = slice.playback.behind;
      // A report that new code adds to an old stretch of history must not replace a later one.
      if (!behind || slice.run.resultSeq === null)
        slice.whenLive(() => slice.write({ event: slice.event({ type: "run.reported" }, path, payload) }));
    },
    patched(name) {
      checkName(name, "A patch's name");
      if (!patches.has(name)) {
        const onRecord = slice.state.patches.has(`${path}\n${name}`);
        patches.set(name, onRecord || !slice.playback.behind);
        if (!onRecord && patches.get(name)) slice.write({ event: slice.event({ type: "patch.applied", name }, path) });
      }
      return patches.get(name) as boolean;
    },
    rulesOnly(name) {
      checkName(name, "The name given to rulesOnly");
      if (!modes.has(name)) {
        // Where the history goes on past this point with nothing on record, the answer was no.
        const on =
          slice.playback.behind || scope.closed ? undefined : slice.env.switches.inForce("mode", slice.run.task);
        modes.set(name, wasApplied(slice, "mode", path, name) || (on !== undefined && applies(slice, on, path, name)));
      }
      return modes.get(name) as boolean;
    },
  };
}

/** What a task's code is given. */
export function contextOf(scope: Scope): Context {
  const { slice } = scope;
  const attempt = (name: string, task: unknown, input: unknown, options: CallOptions = {}): Promise<Outcome<never>> => {
    checkTask(task, `The task of "${name}"`);
    return scope.call(name, task, input, placementOf(options)) as Promise<Outcome<never>>;
  };
  const ctx: Context = {
    run: { id: slice.run.id, createdAt: slice.state.fork?.createdAt ?? slice.run.createdAt },
    shared: sharedOf(scope),
    step(name, work, options) {
      checkFunction(work, `The work of step "${name}"`);
      if (options !== undefined) checkKeys(options, ["schema", "pure"], "ctx.step");
      checkSchema(options?.schema, "ctx.step: schema");
      return unwrap(scope.step(name, computation(work, options?.schema, options?.pure)));
    },
    call: (name, task, input, options) => outputOf(scope, attempt(name, task, input, options)),
    try: attempt,
    sleep: (name, duration, options = {}) =>
      unwrap(scope.step(name, sleepStep(duration, options)), ({ signal }) => signal),
    waitFor: (name: string, options = {}) => unwrap<never>(scope.step(name, waitForStep(name, options))),
    ask: (name, question) =>
      unwrap(scope.step(name, askStep(question, slice.env)), ({ signal }) => ({ status: "signal", signal })),
    now: () => new Date(slice.playback.time),
    start(name, task, input, options = {}) {
      checkTask(task, `The task of "${name}"`);
      checkKeys(options, ["id"], "ctx.start");
      return unwrap(scope.step(name, startStep(task, input, options.id, scope)));
    },
    continueWith: (input, options) => continueWith(scope, input, options),
    end(outcome) {
      checkOneOf(outcome?.status, ["rejected", "cancelled", "failed"], "ctx.end: status");
      checkName(outcome.reason, "ctx.end: reason");
      return endAs(scope, outcome);
    },
    ...marksOf(scope),
  };
  return Object.assign(ctx, { [SCOPE]: scope });
}
