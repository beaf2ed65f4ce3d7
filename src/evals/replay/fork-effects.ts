import { keyAt, ownKey } from "../../harness/effect-key.js";
import { LoopwrightError } from "../../journal/errors.js";
import { fold } from "../../journal/fold.js";
import { fingerprint } from "../../journal/json.js";
import type { Effected, RunState } from "../../journal/state.js";
import type { Store } from "../../journal/store.js";
import { effectsOf } from "../../journal/undoing.js";
import type { KeyRecord } from "../../runtime/key-record.js";
import type { ForkPoint } from "./fork-point.js";
import type { Lap } from "./laps.js";

/** The tool that a switch had make the call. */
const fallbackAt = ({ steps }: RunState, path: string): string | undefined =>
  steps.get(path)?.attempts.findLast((event) => event.type === "attempt.started")?.source;

/** The cell and generation of an effect whose tool has no `key`. */
function ownCell(
  store: Store,
  run: string,
  state: RunState,
  { tool, path, key }: Effected,
): [string, number] | undefined {
  const base = ownKey(fallbackAt(state, path) ?? tool, store.id, run, `${state.lap}:${path}`);
  for (let generation = 0; generation <= (state.steps.get(path)?.attempts.length ?? 0); generation++)
    if (keyAt(base, generation) === key) return [base, generation];
  return undefined;
}

/**
 * Gives the effects that a run made after a fork's step the record that a `key` would have given them, so that a live fork
 * takes their results, or asks whether they happened, and does not make them again. Gives their cells by call.
 */
export async function recordEffects(
  store: Store,
  run: string,
  laps: readonly Lap[],
  point: ForkPoint,
): Promise<Record<string, string>> {
  const made: Record<string, string> = { ...point.before.fork?.made };
  const changes = [];
  for (const lap of laps.slice(point.lap.number - 1)) {
    const state = fold(lap.events);
    const settled = lap.undo.length > 0 ? fold([...lap.events, ...lap.undo]).undoing?.settled : undefined;
    for (const effect of effectsOf(state).filter(({ reused }) => !reused)) {
      const { path, tool, input, output } = effect;
      const isUndone = settled?.get(path) === true;
      const isInherited = lap === point.lap && point.before.steps.get(path)?.ended !== undefined;
      if (isInherited && isUndone) {
        const message = `The effect "${path}" of run ${run} was undone, so a live fork cannot build on it. Fork at that step or before.`;
        throw new LoopwrightError("NOT_FORKABLE", message);
      }
      if (isInherited || isUndone) continue;
      const args = fingerprint([tool, input.value ?? null]);
      const [cell, generation] = ownCell(store, run, state, effect) ?? [];
      // A fork's own effects have their cells already.
      if (state.fork) made[args] ??= ownKey(tool, store.id, state.fork.root, `${state.lap}:${path}\n${args}`);
      if (cell === undefined || generation === undefined) continue;
      const known = output ? { state: "done" as const, output: output.value, outputVersion: output.version } : {};
      const value: KeyRecord = {
        state: "unsure",
        generation,
        args,
        run,
        step: `${state.lap}:${path}`,
        inputVersion: input.version,
        via: fallbackAt(state, path),
        ...known,
      };
      made[args] = cell;
      changes.push({ key: cell, version: 0, value });
    }
  }
  // One that an earlier fork recorded is left as it now is.
  for (const change of changes) await store.setCells("effects", [change]);
  return made;
}

/** The likenesses of the shared values that a run set after a fork's step. */
export function sentAfter(laps: readonly Lap[], { lap: first, before }: ForkPoint): string[] {
  const sent = new Set(before.fork?.sent);
  for (const lap of laps.slice(first.number - 1))
    for (const event of lap.events) {
      const isInherited = lap === first && before.steps.get(event.path)?.ended !== undefined;
      if (event.type === "step.ended" && event.kind === "shared" && event.likeness?.exact && !isInherited)
        sent.add(event.likeness.exact);
    }
  return [...sent];
}
