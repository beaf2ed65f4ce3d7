import { codeOf } from "../journal/errors.js";
import { SUPERVISOR } from "../journal/summary.js";
import { decide as answer } from "../runtime/answers.js";
import type { Environment } from "../runtime/environment.js";
import type { Language } from "../runtime/wording.js";
import type { StoredDecision } from "./shapes.js";
import { reasonFor } from "./wording.js";

const PAGE = 500;
const MOST_RETRIED = 20_000;

/** Only these are answered. An effect in doubt is not: the person who was asked may be putting it right by hand. */
async function strandedBy({ store }: Environment, { loops, since }: StoredDecision): Promise<string[]> {
  const ids: string[] = [];
  for (const task of loops)
    for (let after: string | undefined, more = true; more && ids.length < MOST_RETRIED; ) {
      const page = await store.requests({ task, since, after, limit: PAGE });
      ids.push(...page.filter(({ reason, retry }) => retry && reason === "model_unavailable").map(({ id }) => id));
      [after, more] = [page.at(-1)?.id, page.length === PAGE];
    }
  return ids;
}

/** Adds to decisions what only the store knows: who has overridden a switch, and which requests a retry answers. */
export async function completed(env: Environment, decisions: readonly StoredDecision[]): Promise<StoredDecision[]> {
  const [switches, whole, taken] = [await env.switches.list(), [] as StoredDecision[], new Set<string>()];
  for (const decision of decisions) {
    const { action, move } = decision;
    if (action === "retry") {
      const requests = (await strandedBy(env, decision)).filter((id) => !taken.has(id) && taken.add(id));
      if (requests.length > 0) whole.push({ ...decision, requests });
    } else {
      const set = switches.find(({ kind, target }) => kind === move?.kind && target === move.target);
      whole.push({ ...decision, overriddenBy: set?.person?.by });
    }
  }
  return whole;
}

function unlessClosed(error: unknown): void {
  if (!["ALREADY_ANSWERED", "REQUEST_WITHDRAWN", "UNKNOWN_REQUEST"].includes(codeOf(error) ?? "")) throw error;
}

/** Carries a decision out. Doing so again under the same id changes nothing. */
export async function carryOut(env: Environment, decision: StoredDecision, id: string, lang: Language): Promise<void> {
  const { move, requests = [] } = decision;
  // After a long stop, a switch may have lapsed before it was set. The next look sets it anew if it is still wanted.
  if (move && (move.until ?? Number.POSITIVE_INFINITY) > env.clock.now() + 1000) {
    const probe = move.probe && { every: `${move.probe.everyMs}ms` as const, count: move.probe.count };
    await env.switches.supervise({ ...move, probe, why: reasonFor(decision, lang).slice(0, 1000) }, id);
  }
  for (let from = 0; from < requests.length; from += PAGE) {
    const retry = (request: string) => answer(env, request, { decision: "retry", by: SUPERVISOR }).catch(unlessClosed);
    await Promise.all(requests.slice(from, from + PAGE).map(retry));
  }
}
