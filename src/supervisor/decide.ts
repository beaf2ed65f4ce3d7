import { followLoads, limitMoves } from "./concurrency.js";
import { causeOf, followSigns, type Look } from "./incidents.js";
import { followOutages, outageMoves } from "./outages.js";
import { type Rules, reachOf } from "./rules.js";
import { type Cause, HOUR_MS, keyOf, type Move, type State, type StoredDecision, type View } from "./shapes.js";

/** Its switches lapse unless they are renewed, so that none stays set for good once nothing supervises. */
const LEASE_MS = 30 * 60_000;

const switchOf = ({ kind, target }: Move): string => keyOf({ kind, name: target });

/** Where several troubles want one switch, the first has its way, with the quickest probes of them all. */
function wantedMoves(look: Look): State["moves"] {
  const { rules, state } = look;
  const wanted: State["moves"] = {};
  const troubles = Object.values(state.troubles);
  const all: [Move, Cause][] = [
    ...troubles.flatMap((trouble) => outageMoves(look, trouble).map((move): [Move, Cause] => [move, trouble])),
    ...troubles.flatMap((trouble) => (trouble.moves ?? []).map((move): [Move, Cause] => [move, trouble])),
    ...limitMoves(look),
  ];
  for (const [move, cause] of rules.act ? all : []) {
    const first = wanted[switchOf(move)]?.move;
    if (!first || (move.probe && first.probe && move.probe.everyMs < first.probe.everyMs))
      wanted[switchOf(move)] = { move, cause: causeOf(cause) };
  }
  return wanted;
}

function changeTo(move: Move, set: Move | undefined, now: number): StoredDecision["action"] | undefined {
  if (set?.to !== move.to) return "switch";
  if (set.probe?.everyMs !== move.probe?.everyMs || set.probe?.count !== move.probe?.count) return "probe";
  const isDue = move.until === undefined ? (set.until ?? 0) - now < LEASE_MS / 3 : move.until !== set.until;
  return isDue ? "renew" : undefined;
}

/** The decisions that take the switches from where it left them to where it would have them. */
function moveSwitches(look: Look): StoredDecision[] {
  const [{ view, state }, wanted, decisions] = [look, wantedMoves(look), [] as StoredDecision[]];
  const at = view.now;
  for (const [key, { move, cause }] of Object.entries(state.moves)) {
    if (wanted[key]) continue;
    delete state.moves[key];
    const about = keyOf(cause.topic);
    const isOutage = cause.rule === "outage" && !state.troubles[about]?.outage;
    const ended = move.kind === "concurrency" ? state.limits[about]?.cause : isOutage && state.troubles[about];
    const why = ended ? causeOf(ended) : { ...cause, evidence: { figures: {}, failures: [] } };
    decisions.push({ action: "switch", at, ...why, move: { kind: move.kind, target: move.target, to: "normal" } });
  }
  for (const [key, { move, cause }] of Object.entries(wanted)) {
    const action = changeTo(move, state.moves[key]?.move, at);
    if (!action) continue;
    const brief = { ...cause, evidence: { ...cause.evidence, failures: [] } };
    state.moves[key] = { move: { ...move, until: move.until ?? at + LEASE_MS }, cause: brief };
    const decision: StoredDecision = {
      action,
      at,
      ...(action === "switch" ? cause : brief),
      move: state.moves[key].move,
    };
    const isFirst = action === "switch" && cause.incident !== null && !state.acted.includes(cause.incident);
    if (isFirst) state.acted.push(cause.incident as number);
    decisions.push(isFirst ? { ...decision, notable: true } : decision);
  }
  return decisions;
}

function forget({ view: { now }, rules, state: { past, floors } }: Look): void {
  for (const [key, { at }] of Object.entries(past)) if (now - at > HOUR_MS) delete past[key];
  for (const [key, at] of Object.entries(floors)) if (now - at > reachOf(rules)) delete floors[key];
}

/** What to do, from what is seen and what was done before. It reads no clock and changes nothing that it is given. */
export function decide(view: View, before: State, rules: Rules): { state: State; decisions: StoredDecision[] } {
  const look: Look = { view, rules, state: structuredClone(before), decisions: [] };
  forget(look);
  followOutages(look);
  if (view.thorough) {
    followSigns(look);
    followLoads(look);
  }
  const [alerts, rest] = [true, false].map((first) =>
    look.decisions.filter(({ action }) => (action === "alert") === first),
  ) as [StoredDecision[], StoredDecision[]];
  return { state: look.state, decisions: [...alerts, ...moveSwitches(look), ...rest] };
}
