import { LoopwrightError } from "../journal/errors.js";
import { type Json, plain } from "../journal/json.js";
import type { Dated, Effected } from "../journal/state.js";
import { checkFunction, checkKeys, checkOneOf, misuse, positiveMs } from "../runtime/definition.js";
import { parse } from "../runtime/schema.js";
import type { Step, StepSpec, Undoer } from "../runtime/step.js";
import { lineageOf, upgraded } from "../runtime/versions.js";
import { parseArguments } from "./approval.js";
import { Call } from "./call.js";
import { toRetryPolicy } from "./retry.js";
import { actsOutside, type Confirmation, type Contract, type Lookup, type Undo } from "./tool-contract.js";

type Terms = Pick<Contract, "effect" | "retry" | "timeoutMs"> & Pick<Undo<unknown, unknown>, "run" | "confirm">;

function termsOf(contract: Contract, given: NonNullable<Contract["undo"]>, what: string): Terms {
  const undo = typeof given === "function" ? { run: given } : given;
  checkKeys(undo, ["run", "effect", "confirm", "retry", "timeout"], `${what}: undo`);
  const { run, confirm, effect = contract.effect, retry, timeout } = undo;
  checkFunction(run, `${what}: undo.run`);
  if (confirm !== undefined) checkFunction(confirm, `${what}: undo.confirm`);
  checkOneOf(effect, ["idempotent", "unrepeatable"], `${what}: undo.effect`);
  return {
    run,
    confirm,
    effect,
    retry: retry ? toRetryPolicy(retry, `${what}: undo`) : contract.retry,
    timeoutMs: timeout ? positiveMs(timeout, `${what}: undo.timeout`) : contract.timeoutMs,
  };
}

/** A call made about an earlier one. That one's permission and approval cover it. */
function callAbout(
  contract: Contract,
  effect: Effected,
  name: string,
  parts: (input: unknown, step: Step) => Promise<Partial<Contract> & Pick<Contract, "effect" | "run">>,
): StepSpec {
  const { retry, timeoutMs, pollMs } = contract;
  const args = { step: effect.path, input: effect.input.value ?? null };
  return {
    kind: "tool",
    source: name,
    async perform(step) {
      step.begin(args);
      const input = await parseArguments(
        step,
        contract,
        upgraded(contract.input, effect.input.value, effect.input.version),
      );
      const own = {
        name,
        retry,
        timeoutMs,
        pollMs,
        callbackMs: undefined,
        costMicroUsd: 0,
        ...(await parts(input, step)),
      };
      return new Call(step, own, args, effect.key, 0).complete();
    },
  };
}

/** What an undo returns is only for the record, so one that returns a `Response`, say, has not failed. */
function recordable(returned: unknown): unknown {
  try {
    plain(returned, "The result");
    return returned;
  } catch {
    return undefined;
  }
}

function undoing(contract: Contract, terms: Terms, effect: Effected & { output: Dated }): StepSpec {
  return callAbout(contract, effect, `${contract.name}.undo`, async (input, step) => {
    const output = await step.slice.env.vault.reveal(
      upgraded(contract.output, effect.output.value, effect.output.version),
    );
    const done = { input, output, key: effect.key };
    const { run, confirm } = terms;
    return {
      ...terms,
      // One key for every try, so that a try whose reply was lost is looked up before the next.
      key: () => effect.key,
      preview: () => null,
      run: async (_, call) => recordable(await run(done, call)),
      confirm: confirm && (async (_, lookup) => ({ output: null, ...(await confirm(done, lookup)) })),
    };
  });
}

/** Asks the outside system about a call that never learnt its fate, and waits while that is pending. */
function looking(contract: Contract, confirm: NonNullable<Contract["confirm"]>, effect: Effected): StepSpec {
  return callAbout(contract, effect, `${contract.name}.confirm`, async (input) => {
    const look = async ({ signal }: Lookup): Promise<Confirmation<unknown>> => {
      const found = await confirm(input, { key: effect.key, ticket: effect.ticket, signal });
      if (found.status === "pending") return found;
      if (found.status === "absent" || found.status === "failed")
        return { status: "happened", output: { happened: false } };
      if (found.status !== "happened")
        throw new LoopwrightError("IN_DOUBT", "The outside system cannot say whether it happened.");
      const output = (await parse(
        contract.output,
        found.output,
        "INVALID_OUTPUT",
        `The output of ${contract.name}`,
      )) as Json;
      return { status: "happened", output: { happened: true, output, version: lineageOf(contract.output)?.version } };
    };
    return {
      effect: "read",
      confirm: (_, lookup) => look(lookup),
      async run(_, call) {
        const found = await look(call);
        return found.status === "happened" ? found.output : call.pending();
      },
    };
  });
}

/** Checks a tool's `undo` and `pivot`, and gives the steps that carry an undo out. */
export function undoerOf(contract: Contract, what: string): Undoer | undefined {
  const { undo, pivot, confirm } = contract;
  if (undo === undefined && !pivot) return undefined;
  if (!actsOutside(contract.effect)) throw misuse(`${what} has no outside effect, so it has no use for undo or pivot.`);
  const terms = undo === undefined ? undefined : termsOf(contract, undo, what);
  return {
    pivot: pivot === true,
    undo: terms && ((effect) => undoing(contract, terms, effect)),
    look: confirm && ((effect) => looking(contract, confirm, effect)),
  };
}
