import { messageOf } from "../journal/errors.js";
import type { CarriedSignal } from "../journal/events.js";
import { isObject, type Json } from "../journal/json.js";
import { parseRecorded } from "../runtime/recorded.js";
import type { Step } from "../runtime/step.js";
import type { Contract } from "./tool-contract.js";

export const callbackName = (key: string): string => `callback:${key}`;

export type Callback = { signal: CarriedSignal } & ({ output: Json | undefined } | { error: string });

/** The first callback for this key that can be read: `{ output }` or `{ error }`. Any other is dropped on the record. */
export async function takeCallback(step: Step, contract: Contract, key: string): Promise<Callback | undefined> {
  const { env } = step.slice;
  for (let signal = step.slice.signal(callbackName(key)); signal; signal = step.slice.signal(callbackName(key))) {
    const { value } = signal;
    try {
      if (!isObject(value) || !("output" in value || typeof value.error === "string"))
        throw new Error('A callback is { "output": … } or { "error": "…" }.');
      if (typeof value.error === "string") return { signal, error: value.error };
      const what = `The callback for ${contract.name}`;
      return {
        signal,
        output: env.vault.encode(await parseRecorded(env, contract.output, value.output, "INVALID_OUTPUT", what), what),
      };
    } catch (error) {
      await step.checkpoint();
      step.write({ type: "signal.dropped", signal: signal.seq, why: messageOf(error) });
    }
  }
  return undefined;
}
