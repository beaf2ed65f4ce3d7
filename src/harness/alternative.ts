import type { Json } from "../journal/json.js";
import { parse } from "../runtime/schema.js";
import type { Step } from "../runtime/step.js";
import { applies, wasApplied } from "../runtime/switching.js";
import { isWording, worded } from "../runtime/wording.js";
import { parseArguments, wasAsked } from "./approval.js";
import { EffectKey } from "./effect-key.js";
import { actsOutside, type Contract, contractOf } from "./tool-contract.js";

const DECISION = "fallback";

/**
 * The fallback that a switch may put in a tool's place. Recovery and undoing go by the tool that was called, so the two
 * must be alike in what they touch, and neither may have an undo.
 */
function alternativeOf(contract: Contract): Contract | undefined {
  const other = contract.fallback && contractOf(contract.fallback);
  if (!other || [contract, other].some(({ undo, pivot }) => undo || pivot)) return undefined;
  return other.effect === contract.effect || (actsOutside(other.effect) && actsOutside(contract.effect))
    ? other
    : undefined;
}

/** The fallback, if a switch gives it this call. That is decided once, before anybody is asked or anything is tried. */
export async function switchedTo(
  step: Step,
  contract: Contract,
  input: unknown,
  args: Json | undefined,
): Promise<Contract | undefined> {
  const { slice, path } = step;
  if (wasApplied(slice, "tool", path, DECISION)) {
    const other = alternativeOf(contract);
    if (other) return other;
    // The tool itself knows nothing of what its fallback began.
    if (step.record?.attempts.length) return lost(contract);
  }
  const on = slice.env.switches.inForce("tool", contract.name);
  const other = on?.to === "fallback" ? alternativeOf(contract) : undefined;
  if (!on || !other || step.record?.attempts.length || wasAsked(step)) return undefined;
  if (await new EffectKey(step, contract, input, args).isLeftOpen()) return undefined;
  await step.checkpoint();
  return applies(slice, on, path, DECISION) ? other : undefined;
}

/** In place of a fallback that a deploy has taken away. It can confirm nothing, so an open effect goes to a person. */
function lost(contract: Contract): Contract {
  const effect = actsOutside(contract.effect) ? "unrepeatable" : contract.effect;
  return { ...contract, effect, confirm: undefined };
}

/** The tool, with whatever either of the two asks of a person. */
export function askingForBoth(step: Step, contract: Contract, other: Contract, args: Json | undefined): Contract {
  const needs = ({ approval = false }: Contract, input: unknown) =>
    typeof approval === "function" ? approval(input) : approval;
  const approval: Contract["approval"] = async (input) => {
    const needed = (await needs(contract, input)) || (await needs(other, await parseArguments(step, other, args)));
    if (!needed) return false;
    const shown = JSON.stringify(args ?? null).slice(0, 300);
    const { summary, translations } = worded(isWording(needed) ? needed : shown);
    return {
      ...translations,
      en: `${other.name}, in place of ${contract.name}: ${summary}`,
      zh: `以 ${other.name} 代替 ${contract.name}：${translations?.zh ?? summary}`,
    };
  };
  const [first, second] = [contract.editable, other.editable];
  const editable = first && second ? first.filter((name) => second.includes(name)) : (first ?? second);
  return { ...contract, approval, editable };
}

/** The fallback, held to the tool's output too, since that is what the caller expects. */
export function answeringFor(contract: Contract, other: Contract): Contract {
  const what = `The output of ${other.name}`;
  const validate = async (returned: unknown): Promise<{ value: unknown }> => {
    const own = await parse(other.output, returned, "INVALID_OUTPUT", what);
    if (contract.output === other.output) return { value: own };
    return { value: await parse(contract.output, own, "INVALID_OUTPUT", `${what}, in place of ${contract.name},`) };
  };
  return { ...other, output: { "~standard": { version: 1, vendor: "loopwright", validate } } };
}
