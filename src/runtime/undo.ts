import { LoopwrightError } from "../journal/errors.js";
import { type Asked, hasEnded } from "../journal/events.js";
import { fold } from "../journal/fold.js";
import type { Json, JsonObject } from "../journal/json.js";
import { ancestors } from "../journal/paths.js";
import type { Effected, Undoing } from "../journal/state.js";
import { lapOf } from "../journal/store.js";
import type { RunSummary } from "../journal/summary.js";
import { leftToUndo, toUndo } from "../journal/undoing.js";
import { type AnyTask, type Context, IMPLEMENTATION, toolAmong } from "./context.js";
import { contextOf, outputOf, scopeOf } from "./ctx.js";
import type { Environment } from "./environment.js";
import type { Result } from "./frame.js";
import type { KeyRecord } from "./key-record.js";
import { rejection } from "./outcome.js";
import { Scope } from "./scope.js";
import { Slice } from "./slice.js";
import { type Step, type StepSpec, type Undoer, Unwind } from "./step.js";
import { request } from "./waiting.js";
import { worded } from "./wording.js";

const ANSWER: JsonObject = {
  type: "object",
  properties: { undone: { type: "boolean", description: "true: nothing of it is left. false: try again." } },
  required: ["undone"],
};

function undoerAmong(task: AnyTask, name: string): Undoer | undefined {
  const how = toolAmong([task], name)?.[IMPLEMENTATION];
  return how && "step" in how ? how.undoer : undefined;
}

/**
 * Finds the code of each effect's tool. A tool can be made anywhere in a task, so the history is replayed, storing nothing,
 * into the tasks that called them. Where changed code no longer gets there, the tool is looked for by its name.
 */
async function findUndoers(slice: Slice, task: AnyTask, effects: readonly Effected[]): Promise<Map<string, Undoer>> {
  const { env, run } = slice;
  const lap = await lapOf(env.store, run);
  const events = lap.slice(
    0,
    lap.findIndex(({ type }) => type === "run.undoing"),
  );
  const revisit = { inside: new Set(effects.flatMap(({ path }) => ancestors(path))), met: new Map<string, StepSpec>() };
  const rehearsal = new Slice(env, { run, events }, revisit);
  await rehearsal.rehearse(() => Scope.begin(rehearsal, task, contextOf));
  const found = new Map<string, Undoer>();
  for (const { path, tool } of effects) {
    const spec = revisit.met.get(path);
    const undoer = spec?.source === tool ? spec.undoer : undoerAmong(task, tool);
    if (undoer) found.set(path, undoer);
  }
  return found;
}

/** A step that changes the effect's key, if that spans runs and is still this run's. It gives whether it is. */
function keyStep(effect: Effected, change: (record: KeyRecord) => KeyRecord, ending: Partial<Result> = {}): StepSpec {
  const perform = async ({ slice }: Step): Promise<Result> => {
    if (effect.cell === undefined) return { status: "done", payload: true, ...ending };
    const { key, version, value } = await slice.env.store.cell("effects", effect.cell);
    const record = value as KeyRecord | undefined;
    if (record?.run !== slice.run.id) return { status: "done", payload: false, ...ending };
    return { status: "done", payload: true, set: { space: "effects", key, version, value: change(record) }, ...ending };
  };
  return { kind: "undo", source: effect.tool, perform };
}

/** While it is being undone, another run with its key waits, and does not reuse a result that is about to be gone. */
const holding = (effect: Effected): StepSpec => keyStep(effect, (record) => ({ ...record, state: "held" }));

/** Only an effect that happened gets a new generation. One that was never found might still land under the old key. */
const settling = (effect: Effected, undone: boolean): StepSpec =>
  keyStep(
    effect,
    ({ output: _, ...record }) => ({
      ...record,
      state: undone ? "free" : "unsure",
      generation: record.generation + (undone ? 1 : 0),
    }),
    { settles: { path: effect.path, undone } },
  );

/** Asks a person to step in. It gives whether they undid the effect themselves; a rejection ends the undo. */
function askToStepIn({ tool, path, key, input, output }: Effected, why: string): StepSpec {
  const summary = worded({
    en: `${tool} could not be undone, and what came before it waits. Undo it by hand, or have it tried again. Cause: ${why}`,
    zh: `无法撤销 ${tool}，更早的操作也在等待撤销。请手工撤销，或让系统重试。原因：${why}`,
  });
  const asked: Asked = {
    kind: "escalation",
    reason: "undo_failed",
    priority: "high",
    ...summary,
    schema: ANSWER,
    retry: true,
  };
  const data = { tool, step: path, key, arguments: input.value ?? null, output: output?.value ?? null };
  const perform = async (step: Step): Promise<Result> => {
    step.begin();
    const answer = await request(step, "undo", asked, data);
    if (answer.decision === "reject") throw new Unwind(step.frame, rejection(answer, "undo_failed"));
    return { status: "done", payload: (answer.payload as { undone?: boolean } | undefined)?.undone === true };
  };
  return { kind: "ask", perform };
}

/** Stands in for an undo that cannot be made, so that the journal says why. */
const impossible = (source: string, detail: string): StepSpec => ({
  kind: "tool",
  source,
  perform: async () => ({ status: "failed", reason: "undo_failed", detail }),
});

/** One try at one effect. Gives whether there was something to undo, or why it failed. */
async function tryOnce(
  scope: Scope,
  effect: Effected,
  undoer: Undoer | undefined,
  name: string,
): Promise<boolean | string> {
  const { tool, undoable } = effect;
  let { output } = effect;
  if (!output) {
    const spec = undoer?.look?.(effect) ?? impossible(tool, `It may have happened, and ${tool} has no confirm to ask.`);
    const looked = await scope.step(`look before ${name}`, spec);
    if (looked.status !== "done") return looked.detail;
    const found = looked.output as { happened: boolean; output?: Json; version?: number };
    if (!found.happened) return false;
    output = { value: found.output, version: found.version };
  }
  const missing = undoable
    ? "The code of its undo was not found. Restore the code that made the call."
    : "It is a pivot, and has no undo.";
  const outcome = await scope.step(name, undoer?.undo?.({ ...effect, output }) ?? impossible(tool, missing));
  return outcome.status === "done" || outcome.detail;
}

async function undoAll(task: AnyTask, ctx: Context): Promise<void> {
  const scope = scopeOf(ctx);
  const undoing = scope.slice.state.undoing as Undoing;
  const effects = toUndo(undoing);
  const undoers = await scope.slice.hold(findUndoers(scope.slice, task, effects)).catch((error: unknown) => {
    scope.slice.fail(error);
    return new Map<string, Undoer>();
  });
  const notFound = new Map<string, Effected>();
  const settle = async (
    effect: Effected,
    label: string,
    beforeRetry?: (label: string) => Promise<void>,
  ): Promise<boolean> => {
    const ours =
      effect.cell === undefined || (await outputOf<boolean>(scope, scope.step(`hold ${label}`, holding(effect))));
    let result: boolean | string = false;
    for (let take = 1; ours; take++) {
      const name = take > 1 ? `${label}, try ${take}` : label;
      if (take > 1) await beforeRetry?.(name);
      result = await tryOnce(scope, effect, undoers.get(effect.path), name);
      if (typeof result === "boolean") break;
      if (await outputOf<boolean>(scope, scope.step(`help with ${name}`, askToStepIn(effect, result)))) break;
    }
    await outputOf(scope, scope.step(`settle ${label}`, settling(effect, result !== false)));
    return result !== false;
  };
  // An undo may be refused because a later effect, which was not found, has landed since.
  const lookAgain = async (before: string): Promise<void> => {
    for (const [label, effect] of notFound)
      if (await settle(effect, `${label} before ${before}`)) notFound.delete(label);
  };
  for (const [index, effect] of effects.entries()) {
    const label = `undo ${index + 1} ${effect.tool}`;
    if (!(await settle(effect, label, lookAgain)) && !effect.output) notFound.set(label, effect);
  }
  for (let rollback = 1; rollback <= undoing.rollbacks; rollback++) await lookAgain(`the end of rollback ${rollback}`);
}

/** Refuses to roll back a run that has ended with nothing left to undo. */
export async function checkUndoable({ store }: Environment, run: RunSummary): Promise<void> {
  if (!hasEnded(run.status)) return;
  const state = fold(await lapOf(store, run));
  if (leftToUndo(state).length > 0) return;
  const why = state.undoing
    ? "It was undone already"
    : `It made no call that has an undo${state.lap > 0 ? " since its last continueWith" : ""}`;
  throw new LoopwrightError("NOTHING_TO_UNDO", `Run ${run.id} has nothing to undo. ${why}.`);
}

/** What executes in a slice: the run's task, or, once the run is being undone, the undoing of its effects, newest first. */
export function begin(slice: Slice, task: AnyTask): void {
  const body = (_: unknown, ctx: Context): Promise<void> => undoAll(task, ctx);
  const undoing: AnyTask = { kind: "task", name: task.name, writes: [], [IMPLEMENTATION]: { body } };
  Scope.begin(slice, slice.state.undoing ? undoing : task, contextOf);
}
