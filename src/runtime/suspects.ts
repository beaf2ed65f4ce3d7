import type { RunState } from "../journal/state.js";
import type { Wording } from "./wording.js";

/** After this many crashes with no step ended, a run may be their cause. */
const SUSPECT_FROM = 3;
/** A tool call has ten crashes of its own, and says more about them, so this comes after that. */
const MAX_CRASHES = 10;
export const STAND_ASIDE_MS = 1000;

export type Treatment = "execute" | "stand aside" | "escalate";

/**
 * The runs of one process that may be killing it. A crash counts against every run that was executing, so suspects let other
 * work go first and then execute one at a time: only the guilty one goes on to the limit.
 */
export class Suspects {
  #onTrial: RunState | undefined;

  treat(state: RunState): Treatment {
    if (state.crashes < SUSPECT_FROM || state.cancelling) return "execute";
    if (state.crashes > MAX_CRASHES) return "escalate";
    if (state.afterCrash || (this.#onTrial?.crashes ?? 0) >= SUSPECT_FROM) return "stand aside";
    this.#onTrial = state;
    return "execute";
  }

  release(state: RunState): void {
    if (this.#onTrial === state) this.#onTrial = undefined;
  }
}

export function crashing(run: string, crashes: number): Wording {
  return {
    en: `The process died ${crashes} times in a row while it executed run ${run}, which is now set aside. Mend the cause, such as an input too large for memory, and retry; or reject it.`,
    zh: `执行 ${run} 时进程连续崩溃 ${crashes} 次，该任务已被搁置。请排除原因（例如输入过大、内存不足）后重试，或予以驳回。`,
  };
}
