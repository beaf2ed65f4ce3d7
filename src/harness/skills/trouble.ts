import { LoopwrightError, messageOf } from "../../journal/errors.js";

/** The stages of loading a skill, in order. */
export type SkillPhase = "discover" | "read" | "parse" | "version" | "dependencies" | "code" | "permissions";

/** A skill that was set aside, and why. */
export interface BrokenSkill {
  /** Its folder's name, if its own could not be read. */
  name: string;
  description: string;
  path: string;
  phase: SkillPhase;
  cause: string;
}

export const whySetAside = ({ phase, cause }: Pick<BrokenSkill, "phase" | "cause">): string =>
  `Set aside in the ${phase} phase: ${cause}`;

/** Why a skill cannot be used. */
export class SkillError extends LoopwrightError {
  readonly phase: SkillPhase;
  declare readonly cause: string;

  constructor(phase: SkillPhase, cause: string, path?: string) {
    const message = `The skill${path ? ` at ${path}` : ""} failed in the ${phase} phase: ${cause}`;
    super("INVALID_OPTION", message, { cause });
    this.phase = phase;
  }
}

export function troubleOf(thrown: unknown, phase: SkillPhase): Pick<BrokenSkill, "phase" | "cause"> {
  return thrown instanceof SkillError
    ? { phase: thrown.phase, cause: thrown.cause }
    : { phase, cause: messageOf(thrown).slice(0, 1000) };
}
