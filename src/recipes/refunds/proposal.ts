import { z } from "zod";
import {
  type AnyTask,
  agent,
  type LanguageModel,
  loop,
  type Model,
  pass,
  type Review,
  revise,
  type Task,
  tool,
  type Verdict,
} from "../../index.js";
import { ABSENT_MODEL, GIVE_UP } from "../../kit.js";
import type { Skills } from "../../skills.js";
import { refundable } from "./case.js";
import { toMinor } from "./money.js";
import { noticeFixes, writeNotice } from "./notices.js";
import { type Due, type Facts, isIntercepted, windowOf } from "./rules.js";

const Proposal = z.object({
  decision: z.enum(["refund", "intercept", "await_return", "refuse"]),
  amount_minor: z.number().int(),
  notice: z.string(),
});
type Proposal = z.output<typeof Proposal>;

/** The work that passed, or why none did. */
export type Proposed = Proposal | { impasse: string };

export interface Models {
  maker: Model | LanguageModel;
  checker: Model | LanguageModel;
  skills?: Skills;
}

export const NO_MODELS: Models = { maker: ABSENT_MODEL, checker: ABSENT_MODEL };

function orderOf({ row, memory }: Omit<Facts, "today">): object {
  const { refund_id, order_id, product, customer, order_status, reason } = row;
  const state = { intercepted: isIntercepted(row, memory), returned: row.returned === "yes" };
  return { refund_id, order_id, product, customer, order_status, reason, ...state, refundable_minor: refundable(row) };
}

/** It holds the order, because a small model that has to ask for it tends to guess. */
export function goalOf(facts: Omit<Facts, "today">): string {
  return `Decide this refund request:\n${JSON.stringify(orderOf(facts))}`;
}

/** The three things that a model may read. They take no arguments, so no text in an order can point them elsewhere. */
function toolsFor(facts: Omit<Facts, "today">): AnyTask[] {
  const { row, memory, policy } = facts;
  const reading = (name: string, description: string, run: () => object): AnyTask =>
    tool({ name, description, effect: "read", run });
  return [
    reading("read_order", "The order that this refund is about.", () => orderOf(facts)),
    reading("read_policy", "The shop's refund policy.", () => ({
      currency: policy.currency,
      fee_minor: toMinor(policy.fee),
      window_days: policy.window_days,
      working_days: policy.working_days,
      language: policy.language,
      contact: policy.contact[policy.language],
    })),
    reading("check_window", "Whether a delivered order was requested within the return window.", () => {
      const window = windowOf(facts);
      return window
        ? { signed: row.sign_date, requested: memory.requestedAt, day: window.day, in_window: window.inWindow }
        : { delivered: false };
    }),
  ];
}

/** The maker-checker loop for one case. The code checker is always first, so no model can pass a wrong amount. */
export function proposalLoop(
  facts: Omit<Facts, "today">,
  due: Due,
  rounds: number,
  models: Models | undefined,
): Task<string, Proposed> {
  const { row, policy } = facts;
  const byRules = (): Proposal => ({
    decision: due.decision,
    amount_minor: due.amount,
    notice: writeNotice(policy, row, due),
  });

  function policyCheck({ work }: Review<string, Proposal>): Verdict {
    const wording = noticeFixes(policy, row, due, work.notice);
    const fixes = [
      ...(work.decision === due.decision ? [] : [`Set decision to "${due.decision}".`]),
      ...(work.amount_minor === due.amount ? [] : [`Set amount_minor to ${due.amount}.`]),
      ...wording,
      ...(wording.length > 0 ? [`This notice would pass: ${byRules().notice}`] : []),
    ];
    return fixes.length === 0 ? pass() : revise(fixes);
  }

  const common = { name: "proposal", rounds, onImpasse: ({ summary }: { summary: string }) => ({ impasse: summary }) };
  if (!models) return loop<string, Proposal, Proposed>({ ...common, maker: byRules, checkers: [policyCheck] });
  const shared = {
    skills: models.skills,
    tools: toolsFor(facts),
    budget: { turns: 10 },
    recovery: GIVE_UP,
  };
  const maker = agent({ name: "maker", model: models.maker, output: Proposal, ...shared });
  const checker = agent({
    name: "checker",
    model: models.checker,
    ...shared,
    instructions: "You check a proposal.",
  });
  return loop<string, Proposal, Proposed>({ ...common, maker, checkers: [policyCheck, checker] });
}
