import { hostname } from "node:os";
import { LoopwrightError, type Runtime } from "../../index.js";
import type { Gateway } from "./gateway.js";
import type { Policy } from "./policy.js";

/** What every process that executes a store's refunds must agree on. Of the gateway, only whether there is one counts. */
export interface Terms {
  policy: Policy;
  gateway?: Gateway;
}

const KEY = "refunds/terms";

const recordOf = ({ policy, gateway }: Terms): Record<string, unknown> => ({
  ...policy,
  gateway: gateway !== undefined,
});

async function changesTo(runtime: Runtime, terms: Terms): Promise<{ version: number; changed: string[] }> {
  const { value: kept, version } = await runtime.shared.get<Record<string, unknown>>(KEY);
  const differs = ([name, value]: [string, unknown]): boolean => JSON.stringify(kept?.[name]) !== JSON.stringify(value);
  const changed = Object.entries(recordOf(terms)).filter(differs);
  return { version, changed: changed.map(([name]) => name) };
}

/** In a fleet any process may get any refund, so the terms of those at work cannot be changed from beside them. */
async function checkAlone(runtime: Runtime, changed: readonly string[]): Promise<void> {
  const others = (await runtime.workers())
    .filter(({ state, loops }) => state === "working" && loops.includes("refunds"))
    .filter(({ host, pid }) => host !== hostname() || pid !== process.pid);
  if (others.length === 0) return;
  throw new LoopwrightError(
    "INVALID_OPTION",
    `Other processes are executing this store's refunds with other settings (${changed.join(", ")}); "loopwright workers" lists them. Give the same settings here. To change them, stop those processes, start this again, and then start them with the new ones.`,
  );
}

/** Notes the policy that this store's refunds are decided by, and whether they go through a gateway. */
export async function keepTerms(runtime: Runtime, terms: Terms): Promise<void> {
  const { version, changed } = await changesTo(runtime, terms);
  if (changed.length === 0) return;
  if (runtime.fleet && version > 0) await checkAlone(runtime, changed);
  // Of two that start at once with other terms, the second is refused.
  if (!(await runtime.shared.commit([{ key: KEY, version, value: recordOf(terms) }]))) await checkTerms(runtime, terms);
}

/** For a worker, or a loop that starts refunds and so executes all that are due. Throws if they last ran on other terms. */
export async function checkTerms(runtime: Runtime, terms: Terms): Promise<void> {
  const { version, changed } = await changesTo(runtime, terms);
  if (version === 0 || changed.length === 0) return;
  throw new LoopwrightError(
    "INVALID_OPTION",
    `This store's refunds last ran with other settings (${changed.join(", ")}). Give the same --policy, --skill, --approve-above and --gateway here, or put them under "refunds:" in loopwright.yaml. To change them, stop any workers, and first use "run refunds" or "serve refunds" with the new ones.`,
  );
}
