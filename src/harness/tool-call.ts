import { LoopwrightError } from "../journal/errors.js";
import { copyOf, type Json } from "../journal/json.js";
import { insist } from "../runtime/conditions.js";
import type { Result } from "../runtime/frame.js";
import { failure } from "../runtime/outcome.js";
import { whyNotAllowed, whyOutOfScope } from "../runtime/permissions.js";
import { checkMayWrite } from "../runtime/shared.js";
import { type Step, Unwind } from "../runtime/step.js";
import { approve, parseArguments, wasAsked } from "./approval.js";
import { Call, reuse } from "./call.js";
import { EffectKey } from "./effect-key.js";
import { historyOf } from "./recovery.js";
import { actsOutside, type Contract } from "./tool-contract.js";

/** Calls take their turns at the workspace in the order in which they were made. */
let callsMade = 0;

function checkAllowed(step: Step, contract: Contract, input: unknown): void {
  // An effect that has begun is seen through, whatever the policy has become.
  if (step.unsettled) return;
  if (actsOutside(contract.effect)) checkMayWrite(step, `call ${contract.name}, which has an outside effect`);
  for (const name of new Set([contract.name, step.standsFor ?? contract.name])) {
    const refusal =
      whyNotAllowed(step.frame, { ...contract, name }) ??
      whyOutOfScope(step.frame, name, () => contract.scope?.(input));
    if (refusal) throw new LoopwrightError("FORBIDDEN", refusal);
  }
  insist("precondition", contract.name, contract.preconditions, { input });
}

/** A call that breaks a postcondition fails. An outside effect keeps its key and its output; a change to files is not kept. */
function checkResult(step: Step, contract: Contract, input: unknown, result: Result): Result {
  if (result.status !== "done" || !contract.postconditions) return result;
  try {
    insist("postcondition", contract.name, contract.postconditions, { input, output: copyOf(result.payload) });
    return result;
  } catch (error) {
    const observed = actsOutside(contract.effect) ? "partial" : "failure";
    return { ...result, ...failure(error, step.path), observed, checkpoint: undefined };
  }
}

/** Validate input, permission, preconditions, approval; then record the intent, run, validate the output and record the result. */
export async function callTool(step: Step, contract: Contract, args: Json | undefined): Promise<Result> {
  const record = step.begin(args);
  const place = ++callsMade;
  step.unsettled = actsOutside(contract.effect) && historyOf(record).open;
  const input = await parseArguments(step, contract, args);
  checkAllowed(step, contract, input);
  if (contract.key && contract.approval && record.attempts.length === 0 && !wasAsked(step)) {
    // Nobody is asked to approve what has already happened.
    const earlier = await new EffectKey(step, contract, input).look();
    if (earlier) return checkResult(step, contract, input, reuse(earlier.output));
  }
  const approved = await approve(step, contract, args, input);
  if ("status" in approved) return approved;
  if (approved.edited !== undefined) checkAllowed(step, contract, approved.input);
  try {
    const result = await new Call(step, contract, approved.edited ?? args, approved.input, place).complete();
    return { ...checkResult(step, contract, approved.input, result), edited: approved.edited };
  } catch (thrown) {
    // A call that a signal ended still says whether it had begun.
    if (thrown instanceof Unwind && thrown.frame === step)
      return { ...thrown.result, metrics: { attempts: historyOf(record).started } };
    throw thrown;
  }
}
