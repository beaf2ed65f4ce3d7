import type { RunFile } from "./evals/replay/file.js";
import type { Replayed, ReplayOptions } from "./evals/replay/replay.js";
import { LoopwrightError } from "./journal/errors.js";
import type { TaskOrRecipe } from "./sources/task-or-recipe.js";

export { type TestClock, testClock } from "./testing/clock.js";
export {
  type ScriptedModel,
  type ScriptedReply,
  type ScriptedRequest,
  type ScriptedTurn,
  scriptedModel,
} from "./testing/scripted-model.js";
/** Replays an exported run against today's code, and throws `REPLAY_DIFFERS` with the first difference. */
export async function assertReplays(loop: TaskOrRecipe, file: RunFile, options?: ReplayOptions): Promise<Replayed> {
  const replayed = await (await import("./evals/replay/replay.js")).replay(loop, file, options);
  if (!replayed.difference) return replayed;
  throw new LoopwrightError("REPLAY_DIFFERS", replayed.message, { step: replayed.difference.step });
}
