import type { Rules } from "./rules.js";
import { backedOff, type Cause, type State, type StoredDecision, type Trouble, type View } from "./shapes.js";
import { type Sign, signsIn } from "./signs.js";

/** One look. Its state is a copy, which the rules change in place. */
export interface Look {
  view: View;
  rules: Rules;
  state: State;
  decisions: StoredDecision[];
}

/** Tools of one system fail within this time of each other. */
const TOGETHER_MS = 60_000;

export const causeOf = ({ incident, rule, topic, loops, evidence }: Cause): Cause => ({
  incident,
  rule,
  topic,
  loops,
  evidence,
});

const isOfCalls = ({ rule }: Pick<Cause, "rule">): boolean => rule === "outage" || rule === "failures";

/** Whether an open trouble accounts for a new one: a loop suffers from its tools and models, and those fail together. */
function explains(known: Trouble, fresh: Omit<Cause, "incident">, now: number): boolean {
  if (!isOfCalls(known) || !known.loops.some((loop) => fresh.loops.includes(loop))) return false;
  // Doing without a model or a tool takes other steps.
  if (fresh.rule === "drift") return known.rule === "outage";
  if (fresh.topic.kind === "loop")
    return known.topic.kind !== "loop" && (isOfCalls(fresh) || fresh.rule === "escalations");
  const isAlike = isOfCalls(fresh) && known.topic.kind === fresh.topic.kind;
  return isAlike && (known.rule === "outage" || now - known.since <= TOGETHER_MS);
}

/** Notes a trouble, and raises an alert unless it belongs to an incident that is open. */
export function openTrouble({ view, state, decisions }: Look, key: string, why: Omit<Cause, "incident">): Trouble {
  const known = Object.values(state.troubles).find((each) => explains(each, why, view.now));
  const incident = known?.incident ?? ++state.incidents;
  const cause = { ...causeOf({ ...why, incident }), incident };
  if (!known) {
    state.alerts[incident] = { action: "alert", at: view.now, ...cause, notable: true };
    decisions.push(state.alerts[incident]);
  }
  state.troubles[key] = { ...cause, since: view.now, strikes: (state.past[key]?.strikes ?? -1) + 1 };
  return state.troubles[key];
}

function closeTrouble({ view, state, decisions }: Look, key: string, { incident, strikes }: Trouble): void {
  delete state.troubles[key];
  state.past[key] = { strikes, at: view.now };
  const alert = state.alerts[incident];
  if (!alert || Object.values(state.troubles).some((each) => each.incident === incident)) return;
  delete state.alerts[incident];
  state.acted = state.acted.filter((each) => each !== incident);
  const evidence = { figures: { lastedMs: view.now - alert.at }, failures: [] };
  decisions.push({ ...alert, action: "over", at: view.now, evidence });
}

/** Opens troubles on strong signs, and closes those that have shown none for long enough. */
export function followSigns(look: Look): void {
  const { view, rules, state } = look;
  const signs = new Map<string, Sign>(signsIn(view, rules, state).map((sign) => [sign.key, sign]));
  for (const [key, sign] of signs) if (sign.strong && !state.troubles[key]) openTrouble(look, key, sign);
  for (const [key, trouble] of Object.entries(state.troubles)) {
    const sign = signs.get(key);
    trouble.moves = sign?.moves;
    trouble.calmSince = sign || trouble.outage ? undefined : (trouble.calmSince ?? view.now);
    if (view.now - (trouble.calmSince ?? view.now) >= backedOff(rules.recovery.calm, trouble.strikes))
      closeTrouble(look, key, trouble);
  }
}
