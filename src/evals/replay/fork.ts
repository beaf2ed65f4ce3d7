import { isDeepStrictEqual } from "node:util";
import type { Model } from "../../harness/model.js";
import { isAddressed, modelOn, termsOf } from "../../harness/model-terms.js";
import { LoopwrightError, messageOf } from "../../journal/errors.js";
import { type EventOf, hasEnded } from "../../journal/events.js";
import { dryTask, type Fork, loopOf, type ModelTerms, successorKey } from "../../journal/forks.js";
import { canonical, isObject, type Json } from "../../journal/json.js";
import { ROOT } from "../../journal/paths.js";
import type { AnyTask } from "../../runtime/context.js";
import { checkKeys, checkName, count, misuse } from "../../runtime/definition.js";
import { ENVIRONMENT, type Environment } from "../../runtime/environment.js";
import { TAKE_FORK } from "../../runtime/inheriting.js";
import { parseRecorded } from "../../runtime/recorded.js";
import type { Runtime } from "../../runtime/runtime.js";
import type { Started } from "../../runtime/starting.js";
import { DOOR_VALUES } from "../../runtime/storage.js";
import { lineageOf } from "../../runtime/versions.js";
import type { Run } from "../../runtime/views.js";
import { wholeJournal } from "./export.js";
import { recordEffects, sentAfter } from "./fork-effects.js";
import { agentAt, type ForkPoint, forkPoint, inheritedAt } from "./fork-point.js";
import { lapsOf } from "./laps.js";

export interface ForkOptions {
  /** The first step to do again: its path, or the end of its path. */
  at: string;
  /** Counted from 1. Default: the last lap that has the step. */
  lap?: number;
  /** Lets it make effects, change shared values and ask people. The original must have ended. Default: false. */
  live?: boolean;
  /** For every model call from there on. It must be a `model("provider:id")`, since the store keeps it for any process. */
  model?: Model;
  /** For the checkers' calls. Default: their own. */
  checkerModel?: Model;
  /** In place of the instructions of the agent at that step. */
  instructions?: string;
  /** In place of the lap's input, or a function that changes it. The steps before `at` keep their results. */
  input?: unknown;
  /** Default: the original's, with `~1`, `~2` and so on. The same id is the same fork. */
  id?: string;
}

function keptModel(given: Model | undefined): ModelTerms | undefined {
  if (given === undefined) return undefined;
  try {
    const terms = termsOf(given);
    if (!isAddressed(terms)) throw new Error("Its address has a user or a query, which may hold a key.");
    modelOn(terms);
    return terms;
  } catch (error) {
    throw misuse(`A fork's model is kept in the store, so it must be a model("provider:id"). ${messageOf(error)}`);
  }
}

function instructionsAt(
  task: AnyTask,
  point: ForkPoint,
  text: string | undefined,
  { vault }: Environment,
): Fork["instructions"] {
  if (text === undefined) return undefined;
  if (typeof text !== "string") throw misuse("fork: instructions must be text.");
  const agent = agentAt(point, task);
  if (agent === undefined) throw misuse(`No agent is at "${point.path}" or after it, so nothing takes instructions.`);
  return { agent, text: vault.scrub(text) };
}

function checkMayGoLive({ id, status }: Run, { before }: ForkPoint): void {
  const refuse = (why: string): never => {
    throw new LoopwrightError("NOT_FORKABLE", why);
  };
  if (before.fork?.dry) refuse(`The effects of ${id} were only previewed. Make a live fork of ${before.fork.of}.`);
  if (!hasEnded(status)) refuse(`Run ${id} is ${status}, and could still do what a live fork does. Cancel it first.`);
}

async function inputFor(
  env: Environment,
  task: AnyTask,
  { before }: ForkPoint,
  given: unknown,
): Promise<Json | undefined> {
  const what = `The input of ${task.name}`;
  const own = lineageOf(task.input)?.upgrade(before.input, before.version) ?? before.input;
  if (given === undefined) return own;
  const input = env.vault.encode(typeof given === "function" ? given(structuredClone(own)) : given, what);
  const parsed = (value: Json | undefined) => parseRecorded(env, task.input, value, "INVALID_INPUT", what);
  const taken = await parsed(input);
  // A schema drops a field that it does not know, and the fork would then seem to show that the change is of no account.
  if (isObject(input) && isObject(own) && isObject(taken))
    for (const field of Object.keys(input).filter((key) => !Object.hasOwn(own, key) && !Object.hasOwn(taken, key))) {
      const { [field]: _, ...rest } = input;
      if (isDeepStrictEqual(await parsed(rest).catch(() => undefined), taken))
        throw misuse(`${what} has no field "${field}". It has: ${Object.keys(taken).join(", ")}.`);
    }
  await env.vault.save();
  return input;
}

/** What tells one fork from another. */
function essenceOf({ fork, payload }: EventOf<"run.created">): string {
  return JSON.stringify([{ ...fork, made: undefined, sent: undefined }, canonical(payload)]);
}

async function create(
  env: Environment,
  original: string,
  id: string | undefined,
  event: EventOf<"run.created">,
): Promise<Started> {
  for (let number = 1; ; number++) {
    const name = id ?? `${original}~${number}`;
    checkName(name, "A fork's id");
    const first = await env.store.create(name, event);
    if (!first) {
      env.notify({ run: name, seq: 1, ...event });
      return { id: name, as: "new" };
    }
    if (id === undefined) continue;
    if (essenceOf(first) === essenceOf(event)) return { id, as: "known" };
    throw new LoopwrightError(
      "RUN_CONFLICT",
      `Run ${id} already exists, and is not this fork. Give this one its own id.`,
    );
  }
}

/**
 * Records a new run that goes on from a step of another, which stays as it is. Like `runtime.start`, it does not wait:
 * `runtime.result(id)` does.
 */
export async function fork(runtime: Runtime, task: AnyTask, id: string, options: ForkOptions): Promise<Started> {
  checkKeys(options, ["at", "lap", "live", "model", "checkerModel", "instructions", "input", "id"], "fork");
  const { at, lap, live = false } = options;
  if (typeof at !== "string" || at === "") throw misuse("fork needs at: the step to go on from.");
  if (typeof live !== "boolean") throw misuse("fork: live must be true or false.");
  const env = runtime[ENVIRONMENT];
  // The run is read first, so that if it has ended, the journal that is read next is all of it.
  const original = (await runtime.get(id)) as Run;
  const laps = lapsOf(await wholeJournal(runtime, id, "forked"));
  const loop = loopOf(original.task);
  if (task?.name !== loop) throw misuse(`${id} is a run of the loop "${loop}", and this is "${task?.name}".`);
  const point = forkPoint(id, laps, at, lap === undefined ? undefined : count(lap, "fork: lap"));
  const { before } = point;
  if (live) checkMayGoLive(original, point);
  const payload = await inputFor(env, task, point, options.input);
  const terms: Fork = {
    of: id,
    at: point.path,
    lap: before.lap,
    root: before.fork?.root ?? id,
    createdAt: before.fork?.createdAt ?? original.createdAt,
    dry: !live,
    model: keptModel(options.model) ?? before.fork?.model,
    checkerModel: keptModel(options.checkerModel) ?? before.fork?.checkerModel,
    instructions: instructionsAt(task, point, options.instructions, env) ?? before.fork?.instructions,
    ...(live && { made: await recordEffects(env.store, id, laps, point), sent: sentAfter(laps, point) }),
  };
  const events = inheritedAt(point, options.input !== undefined);
  const history = events.length > 0 ? await env.store.putBlob(Buffer.from(JSON.stringify(events))) : undefined;
  const started = await create(env, id, options.id, {
    type: "run.created",
    task: live ? loop : dryTask(loop),
    role: before.role,
    version: lineageOf(task.input)?.version,
    fork: terms,
    inherits: { history, checkpoint: before.checkpoint, drafts: before.drafts && [...before.drafts] },
    path: ROOT,
    at: env.clock.now(),
    payload,
  });
  // If it were retried, the original would not know of the effects that the fork makes.
  if (live) await runtime[DOOR_VALUES].commit([{ key: successorKey(id), value: started.id, version: 0 }]);
  runtime[TAKE_FORK](started.id, task, !live);
  return started;
}
