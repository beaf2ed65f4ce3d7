import type { Remembered } from "../harness/conversation.js";
import type { AnyTask, Context, Task } from "../runtime/context.js";
import { isTask, outputOf, scopeOf } from "../runtime/ctx.js";
import { misuse } from "../runtime/definition.js";
import type { Schema } from "../runtime/schema.js";
import { escalate, type Finding, listFindings, readVerdict, VERDICT, type Verdict } from "./verdict.js";

export interface Brief<Input, Work> {
  input: Input;
  /** The last round's work. */
  previous: Work | undefined;
  findings: Finding[];
  /** From 1. */
  round: number;
  /** The `notes` of the last round's verdicts, if any had some. */
  notes?: unknown[];
}

export interface Review<Input, Work> {
  input: Input;
  work: Work;
}

/** A plain function runs as a step. A schema-less agent, typed for text, is told the rest by the loop. */
export type Checker<Input, Work> =
  ((review: Review<Input, Work>) => Verdict | Promise<Verdict>) | Task<Review<Input, Work>> | Task<string>;

/** How an agent is addressed when it plays a part in a loop or a session. */
export interface Casting {
  render?(input: never): string;
  earlier?: Remembered;
  tools?: readonly AnyTask[];
  /** For an agent that has no limit of its own. */
  contextTokens?: number;
  /** For an agent that has no output schema of its own. */
  output?: Schema;
}

export const RECAST: unique symbol = Symbol.for("loopwright.recast");
export type Recastable = { [RECAST]?: (casting: Casting) => AnyTask; contextTokens?: number };

export const asText = (value: unknown): string =>
  typeof value === "string" ? value : JSON.stringify(value ?? null, null, 1);

const CASTINGS: Record<"maker" | "checker", Casting> = {
  maker: {
    render({ input, previous, findings }: Brief<unknown, unknown>) {
      if (findings.length === 0) return asText(input);
      const ask = "Give the work again, changing only what these findings name:";
      return `${asText(input)}\n\nYour previous work:\n${asText(previous)}\n\n${ask}\n${listFindings(findings)}`;
    },
  },
  checker: {
    render: ({ input, work }: Review<unknown, unknown>) =>
      `The goal:\n${asText(input)}\n\nThe work to check:\n${asText(work)}`,
    output: VERDICT,
  },
};

export interface Player {
  name: string;
  kind: Task["kind"] | "function";
  play(ctx: Context, step: string, input: object): Promise<unknown>;
}

/** Readies a maker or checker. Neither may cause an outside effect: that is refused here if it shows, and on every call. */
export function cast(role: "maker" | "checker", player: unknown, what: string): Player {
  if (typeof player === "function") {
    // It gets a copy, so that it cannot change the work that the next checker, or the act, is given.
    return {
      name: player.name || role,
      kind: "function",
      play: (ctx, step, input) => ctx.step(step, () => player(structuredClone(input)), { pure: true }),
    };
  }
  if (!isTask(player)) throw misuse(`${what}: a ${role} must be an agent, another task or a function.`);
  const readOnly = `The ${role} "${player.name}"`;
  if (player.writes.length > 0) {
    throw misuse(
      `${what}: ${readOnly} can call ${player.writes.join(", ")}, which has an outside effect. Effects belong in act.`,
    );
  }
  const placement = { readOnly, checking: role === "checker" };
  const task = (player as Recastable)[RECAST]?.(CASTINGS[role]) ?? player;
  return {
    name: player.name,
    kind: player.kind,
    play: (ctx, step, input) => outputOf(scopeOf(ctx), scopeOf(ctx).call(step, task, input, placement)),
  };
}

/** A checker's verdict. One that cannot be read is not a pass. */
export async function verdictOf(
  checker: Player,
  ctx: Context,
  step: string,
  review: Review<unknown, unknown>,
): Promise<Verdict & { unreadable?: true }> {
  const given = await checker.play(ctx, step, review);
  const verdict = readVerdict(given);
  if (typeof verdict !== "string") return { ...verdict, notes: (given as Verdict).notes };
  return { ...escalate(`The checker "${checker.name}" gave no readable verdict. ${verdict}`), unreadable: true };
}
