import { z } from "zod";
import { agent, type Context, type LanguageModel, type Model, type Task } from "../../index.js";
import { GIVE_UP } from "../../kit.js";
import type { Skills } from "../../skills.js";
import { type Edit, Edits } from "./editing/proposals.js";
import type { Remark } from "./opinions.js";
import { RULE_IDS } from "./rules/check.js";

const Remarks = z.object({
  findings: z
    .array(
      z.object({
        rule: z.string().describe(`One of ${RULE_IDS.join(", ")}; or else a dimension with ".other".`),
        severity: z.enum(["error", "warning"]),
        paragraph: z.number().int().nullish().describe("The number in square brackets."),
        quote: z.string().describe("Words that stand once in that paragraph, copied exactly."),
        problem: z.string(),
        fix: z.string().nullish(),
        needs_fact: z.boolean().nullish().describe("True if only a person can know the answer."),
        favours: z.string().nullish().describe("The party that gains by it, if one does."),
      }),
    )
    .max(100),
});

export interface Agents {
  editor: Task<string, { edits: Edit[] }>;
  reviewer: Task<string, { findings: Remark[] }>;
}

const AT_ONCE = 4;

export function agentsOf(editor: Model | LanguageModel, reviewer: Model | LanguageModel, skills: Skills): Agents {
  const shared = { skills, budget: { turns: 12 }, recovery: GIVE_UP };
  return {
    editor: agent({ name: "editor", model: editor, output: Edits, ...shared }),
    reviewer: agent({ name: "reviewer", model: reviewer, output: Remarks, ...shared }),
  };
}

/** Puts each brief to an agent, a few at a time. One on which it gave up has no reply. */
export async function consult<Output>(
  ctx: Context,
  name: string,
  who: Task<string, Output>,
  briefs: readonly string[],
): Promise<(Output | undefined)[]> {
  const ask = async (brief: string, number: number): Promise<Output | undefined> => {
    const outcome = await ctx.try(`${name} ${number}`, who, brief);
    if (outcome.status === "done") return outcome.output;
    return outcome.status === "failed" && outcome.reason === "stuck" ? undefined : ctx.end(outcome);
  };
  const replies: (Output | undefined)[] = [];
  for (let from = 0; from < briefs.length; from += AT_ONCE)
    replies.push(
      ...(await Promise.all(briefs.slice(from, from + AT_ONCE).map((brief, index) => ask(brief, from + index + 1)))),
    );
  return replies;
}
