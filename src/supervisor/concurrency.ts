import type { Look } from "./incidents.js";
import type { Load } from "./measures/shapes.js";
import type { Rules } from "./rules.js";
import { backedOff, type Cause, HOUR_MS, keyOf, type Limit, type Move } from "./shapes.js";
import { easyMemory } from "./signs.js";

type Rule = NonNullable<Rules["concurrency"]>;

const LEAST_REFUSALS = 3;
/** Runs that have been due for this long are short of places. */
const WAITING_MS = 1000;

function causeFor(rule: Cause["rule"], loop: string, figures: Record<string, number>): Cause {
  return {
    incident: null,
    rule,
    topic: { kind: "loop", name: loop },
    loops: [loop],
    evidence: { figures, failures: [] },
  };
}

/** Why a loop should have fewer places; or whether there is no hint of a reason, so that it may have more. */
function pressureOn({ view }: Look, rule: Rule, { loop, memoryShare, busy }: Load, changedAt: number): Cause | boolean {
  const since = Math.max(view.now - 3 * rule.every, changedAt + 1);
  const callees = (["model", "tool"] as const).flatMap((kind) => view.measures({ kind, loop, since }));
  const refusing = callees.find(
    ({ calls, rateLimited }) => rateLimited >= LEAST_REFUSALS && rateLimited > calls * rule.rateLimited,
  );
  if (refusing) return causeFor("rate_limited", loop, { calls: refusing.calls, rateLimited: refusing.rateLimited });
  const share = memoryShare ?? 0;
  if (share > rule.memory && busy > 0) return causeFor("memory", loop, { share });
  const isEasy = callees.every(({ calls, rateLimited }) => rateLimited <= (calls * rule.rateLimited) / 2);
  return isEasy && share <= easyMemory(rule.memory);
}

/** Down by half and up by a quarter, and it waits twice as long to go up each time that doing so was too much. */
function nextLimit(look: Look, rule: Rule, load: Load, known: Limit | undefined): Limit {
  const [{ now }, { loop, backlog, backlogMs }] = [look.view, load];
  const own = look.rules.loops.get(loop)?.concurrency;
  const most = Math.min(load.slots, own?.max ?? load.slots);
  const rest = Math.min(own?.min ?? most, most);
  const cause = causeFor("backlog", loop, { backlog, backlogMs });
  const fresh = { to: rest, at: 0, neededAt: 0, pressed: false, raised: false, strikes: 0, cause };
  const limit = { ...(known ?? fresh), ...(backlogMs >= WAITING_MS ? { neededAt: now } : {}) };
  limit.to = own || limit.pressed ? Math.min(limit.to, most) : rest;
  const [waitedMs, pressure] = [now - limit.at, pressureOn(look, rule, load, limit.at)];
  if (waitedMs >= HOUR_MS) Object.assign(limit, { raised: false, strikes: 0 });
  if (waitedMs < rule.every || pressure === false) return limit;
  if (pressure !== true) {
    const [to, strikes] = [Math.max(1, Math.floor(limit.to / 2)), limit.strikes + Number(limit.raised)];
    return to < limit.to ? { ...limit, to, at: now, pressed: true, raised: false, strikes, cause: pressure } : limit;
  }
  if (limit.pressed && waitedMs < backedOff(3 * rule.every, limit.strikes)) return limit;
  const isIdle = now - Math.max(limit.neededAt, limit.at) >= 30 * rule.every;
  const higher = Math.min(most, limit.pressed ? Math.ceil(limit.to * 1.25) : 2 * limit.to);
  const to = limit.neededAt === now ? higher : isIdle ? rest : limit.to;
  if (to === limit.to) return { ...limit, pressed: limit.pressed && !isIdle && to < most };
  return { ...limit, to, at: now, pressed: limit.pressed && !isIdle && to < most, raised: to > limit.to, cause };
}

export function followLoads(look: Look): void {
  const { view, rules, state } = look;
  // A loop whose workers are restarting keeps its limit.
  const kept = Object.entries(state.limits).filter(([, { at }]) => rules.concurrency && view.now - at < HOUR_MS);
  const limits = Object.fromEntries(kept);
  for (const load of view.loads) {
    const key = keyOf({ kind: "loop", name: load.loop });
    // A paused loop's backlog and its probes' 429s say nothing of how many places it should have.
    const isStill = load.slots === 0 || state.moves[keyOf({ kind: "intake", name: load.loop })];
    const limit =
      rules.concurrency && (isStill ? state.limits[key] : nextLimit(look, rules.concurrency, load, state.limits[key]));
    if (limit) limits[key] = limit;
  }
  state.limits = limits;
}

/** A loop that has all its places needs no switch. */
export function limitMoves({ state, rules }: Look): [Move, Cause][] {
  return Object.values(state.limits)
    .filter(({ pressed, cause }) => pressed || rules.loops.get(cause.topic.name)?.concurrency)
    .map(({ to, cause }) => [{ kind: "concurrency", target: cause.topic.name, to }, cause]);
}
