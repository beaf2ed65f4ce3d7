import { LoopwrightError } from "../journal/errors.js";
import { copyOf, type Json } from "../journal/json.js";
import { insist } from "../runtime/conditions.js";
import type { Result } from "../runtime/frame.js";
import { failure } from "../runtime/outcome.js";
import { whyNotAllowed, whyOutOfScope } from "../runtime/permissions.js";
import { checkMayWrite } from "../runtime/shared.js";
import { type Step, Unwind } from "../runtime/step.js";
import type { InForce } from "../runtime/switchboard.js";
import { applies, awaitSwitch } from "../runtime/switching.js";
import { answeringFor, askingForBoth, switchedTo } from "./alternative.js";
import { approve, parseArguments, wasAsked } from "./approval.js";
import { Call, reuse } from "./call.js";
import { EffectKey } from "./effect-key.js";
import { historyOf } from "./recovery.js";
import { actsOutside, type Contract } from "./tool-contract.js";

/** Calls take their turns at the workspace in the order in which they were made. */
let callsMade = 0;

function checkAllowed(step: Step, contract: Contract, input: unknown, inPlaceOf = contract.name): void {
  // An effect that has begun is seen through, whatever the policy has become.
  if (step.unsettled) return;
  if (actsOutside(contract.effect)) checkMayWrite(step, `call ${contract.name}, which has an outside effect`);
  for (const name of new Set([contract.name, inPlaceOf, step.standsFor ?? contract.name])) {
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

/** While a tool is off, an agent is told so, and code waits. A call that has gone through as a probe is not stopped again. */
function gateOf(step: Step, names: readonly string[]): () => Promise<boolean> | undefined {
  const { slice } = step;
  const find = (): InForce | undefined =>
    names.map((name) => slice.env.switches.inForce("tool", name)).find((on) => on?.to === "off");
  let isProbe = false;
  const hold = async (on: InForce): Promise<boolean> => {
    const what = `${on.target} is switched off`;
    if (step.standsFor === undefined) isProbe = await awaitSwitch(step, find, what);
    else if (applies(slice, on, step.path))
      throw new LoopwrightError("SWITCHED_OFF", `${what} for now, and was not called.`);
    else isProbe = true;
    return true;
  };
  return () => {
    const on = isProbe ? undefined : find();
    return on && hold(on);
  };
}

/** Has a fallback make a tool's call. Where the tool has a key, the two share it, so that one of them acts. */
async function callInstead(
  step: Step,
  [contract, input]: [Contract, unknown],
  other: Contract,
  args: Json | undefined,
  place: number,
  gate: () => Promise<boolean> | undefined,
): Promise<Result> {
  const [source, own] = [other.name, await parseArguments(step, other, args)];
  checkAllowed(step, other, own, contract.name);
  const key =
    contract.key || step.slice.state.fork
      ? new EffectKey(step, contract, input, args, source)
      : new EffectKey(step, other, own, args);
  const result = await new Call(step, answeringFor(contract, other), args, own, place, {
    key,
    source,
    gate,
  }).complete();
  return { ...checkResult(step, other, own, result), source };
}

/** Validate input, permission, preconditions, approval; then record the intent, run, validate the output and record the result. */
export async function callTool(step: Step, contract: Contract, args: Json | undefined): Promise<Result> {
  const record = step.begin(args);
  const place = ++callsMade;
  step.unsettled = actsOutside(contract.effect) && historyOf(record).open;
  const input = await parseArguments(step, contract, args);
  checkAllowed(step, contract, input);
  const other =
    contract.fallback || step.slice.state.switched.size > 0 ? await switchedTo(step, contract, input, args) : undefined;
  if (other) checkAllowed(step, other, await parseArguments(step, other, args), contract.name);
  const gate = gateOf(step, [contract.name, other?.name ?? []].flat());
  const asking = other ? askingForBoth(step, contract, other, args) : contract;
  if ((contract.key || step.slice.state.fork) && asking.approval && record.attempts.length === 0 && !wasAsked(step)) {
    // Nobody is asked to approve what has already happened.
    const earlier = await new EffectKey(step, contract, input, args).look();
    if (earlier) return checkResult(step, contract, input, reuse(earlier.output));
  }
  // Nor to approve an agent's call of a tool that is off.
  if (step.standsFor !== undefined && asking.approval && record.attempts.length === 0 && !wasAsked(step)) await gate();
  const approved = await approve(step, asking, args, input);
  if ("status" in approved) return approved;
  if (approved.edited !== undefined) checkAllowed(step, contract, approved.input);
  try {
    const given = approved.edited ?? args;
    const result = await (other
      ? callInstead(step, [contract, approved.input], other, given, place, gate)
      : new Call(step, contract, given, approved.input, place, { gate }).complete());
    return { ...checkResult(step, contract, approved.input, result), edited: approved.edited };
  } catch (thrown) {
    // A call that a signal ended still says whether it had begun.
    if (thrown instanceof Unwind && thrown.frame === step)
      return { ...thrown.result, metrics: { attempts: historyOf(record).started } };
    throw thrown;
  }
}
