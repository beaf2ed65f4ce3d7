import { LoopwrightError } from "../journal/errors.js";
import { copyOf, type Json } from "../journal/json.js";
import type { Cell } from "../journal/store.js";
import { proceed } from "./budget.js";
import { checkName } from "./definition.js";
import type { Environment } from "./environment.js";
import type { Result } from "./frame.js";
import { likenessOf } from "./likeness.js";
import { awaitSafety } from "./safe-mode.js";
import type { Step, StepSpec } from "./step.js";

/** Refuses an effect inside a maker or checker, however deeply nested. */
export function checkMayWrite(step: Step, what: string): void {
  const role = step.frame.readOnly;
  if (role === undefined) return;
  throw new LoopwrightError("FORBIDDEN", `${role} may not ${what}. Outside effects belong in the loop's act.`);
}

function sharedStep(key: string, writes: boolean, decide: (cell: Cell, step: Step) => Result): StepSpec {
  checkName(key, "A shared key");
  return {
    kind: "shared",
    source: key,
    async perform(step) {
      if (writes) checkMayWrite(step, `change the shared value "${key}"`);
      await proceed(step);
      if (writes) await awaitSafety(step);
      const cell = await step.slice.env.store.cell("shared", key);
      const { fork, drafts } = step.slice.state;
      if (!fork?.dry) return decide(cell, step);
      // A dry fork reads its own changes, and nobody else does.
      const seen = drafts?.get(key) ?? cell;
      const { set, ...result } = decide({ key, version: seen.version, value: copyOf(seen.value) }, step);
      const draft = set && { version: set.version + 1, value: set.value };
      if (draft) drafts?.set(key, draft);
      return { ...result, draft };
    },
  };
}

export function getShared(key: string): StepSpec {
  return sharedStep(key, false, ({ value, version }) => ({
    status: "done",
    payload: { version, ...(value === undefined ? {} : { value }) },
  }));
}

export function setShared(
  key: string,
  next: unknown,
  { version: expected, outgoing }: { version?: number; outgoing?: boolean },
  env: Environment,
): StepSpec {
  const given = (): Json | undefined => env.vault.encode(next, `The shared value "${key}"`);
  const spec = sharedStep(key, true, ({ version }, step) => {
    if (expected !== undefined && expected !== version) return { status: "done", payload: false };
    const value = given();
    const likeness = likenessOf(value);
    if (outgoing && step.slice.state.fork?.sent?.includes(likeness.exact))
      return { status: "done", payload: true, likeness, reused: true };
    return {
      status: "done",
      payload: true,
      likeness,
      set: { space: "shared", key, version, value },
    };
  });
  return { ...spec, given };
}

export function updateShared(key: string, change: (value: never) => unknown): StepSpec {
  return sharedStep(key, true, (cell, step) => {
    const value = step.slice.env.vault.encode(change(cell.value as never), `The shared value "${key}"`);
    return { status: "done", payload: value, set: { space: "shared", key, version: cell.version, value } };
  });
}
