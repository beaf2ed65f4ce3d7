import { LoopwrightError, type Runtime } from "../../index.js";
import type { RefundOptions } from "./task.js";

type Setup = Pick<RefundOptions, "policy" | "gateway">;

const KEY = "refunds/terms";

const termsOf = ({ policy, gateway }: Setup): Record<string, unknown> => ({
  ...policy,
  gateway: gateway !== undefined,
});

async function changesTo(runtime: Runtime, setup: Setup): Promise<{ version: number; changed: string[] }> {
  const { value: kept, version } = await runtime.shared.get<Record<string, unknown>>(KEY);
  const differs = ([name, value]: [string, unknown]): boolean => JSON.stringify(kept?.[name]) !== JSON.stringify(value);
  const changed = Object.entries(termsOf(setup)).filter(differs);
  return { version, changed: changed.map(([name]) => name) };
}

/** Notes the policy that this store's refunds are decided by, and whether they go through a gateway. */
export async function keepTerms(runtime: Runtime, setup: Setup): Promise<void> {
  const { version, changed } = await changesTo(runtime, setup);
  if (changed.length > 0) await runtime.shared.commit([{ key: KEY, version, value: termsOf(setup) }]);
}

/** For a worker, or a loop that starts refunds and so executes all that are due. Throws if they last ran on other terms. */
export async function checkTerms(runtime: Runtime, setup: Setup): Promise<void> {
  const { version, changed } = await changesTo(runtime, setup);
  if (version === 0 || changed.length === 0) return;
  throw new LoopwrightError(
    "INVALID_OPTION",
    `This store's refunds last ran with other settings (${changed.join(", ")}). Give the same --policy, --skill, --approve-above and --gateway here, or put them under "refunds:" in loopwright.yaml. To change them, first use "run refunds" or "serve refunds" with the new ones.`,
  );
}
