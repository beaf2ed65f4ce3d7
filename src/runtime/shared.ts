import { LoopwrightError } from "../journal/errors.js";
import type { Cell } from "../journal/store.js";
import { proceed } from "./budget.js";
import { checkName } from "./definition.js";
import type { Result } from "./frame.js";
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
      return decide(await step.slice.env.store.cell("shared", key), step);
    },
  };
}

export function getShared(key: string): StepSpec {
  return sharedStep(key, false, ({ value, version }) => ({
    status: "done",
    payload: { version, ...(value === undefined ? {} : { value }) },
  }));
}

export function setShared(key: string, next: unknown, expected: number | undefined): StepSpec {
  return sharedStep(key, true, ({ version }, step) => {
    if (expected !== undefined && expected !== version) return { status: "done", payload: false };
    const value = step.slice.env.vault.encode(next, `The shared value "${key}"`);
    return { status: "done", payload: true, set: { space: "shared", key, version, value } };
  });
}

export function updateShared(key: string, change: (value: never) => unknown): StepSpec {
  return sharedStep(key, true, (cell, step) => {
    const value = step.slice.env.vault.encode(change(cell.value as never), `The shared value "${key}"`);
    return { status: "done", payload: value, set: { space: "shared", key, version: cell.version, value } };
  });
}
