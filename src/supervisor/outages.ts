import { causeOf, type Look, openTrouble } from "./incidents.js";
import {
  backedOff,
  type Evidence,
  HOUR_MS,
  keyOf,
  type Move,
  type Outage,
  type Streak,
  type Trouble,
} from "./shapes.js";

/** A streak whose last failure is older than this says nothing of now. */
const FRESH_MS = 60_000;
const QUICK_MS = 1000;

/** Whether a loop has lost most of its runs since a time, and so cannot do without the tool that failed. */
function isLosingRuns({ view, rules }: Look, name: string, since: number): boolean {
  const [measures] = view.measures({ kind: "loop", name, since: Math.floor(since / 1000) * 1000 });
  const { calls = 0, failures = 0, escalations = 0 } = measures ?? {};
  return failures + escalations >= Math.max(rules.outage?.runs ?? 1, (calls + escalations) / 2);
}

const isLong = ({ rules: { outage } }: Look, { length, runs }: Streak): boolean =>
  outage !== undefined && length >= outage.failures && runs >= outage.runs;

function movesFor(look: Look, streak: Streak): Move[] {
  const [{ models, tools, loops }, target] = [look.rules, streak.name];
  const pause = (loop: string): Move => ({ kind: "intake", target: loop, to: "paused" });
  if (streak.kind === "model") {
    if (models.get(target)?.whenDown === "alert") return [];
    const without = (isLong(look, streak) ? streak.bare : []).flatMap((loop): Move[] => {
      const then = loops.get(loop)?.withoutModel ?? "pause";
      return then === "alert" ? [] : [then === "pause" ? pause(loop) : { kind: "mode", target: loop, to: then }];
    });
    return [...(streak.backed ? [{ kind: "model", target, to: "fallback" } as const] : []), ...without];
  }
  const then = tools.get(target)?.whenDown;
  if (then === "alert") return [];
  if (then === "off" || then === "fallback") return [{ kind: "tool", target, to: then }];
  return streak.loops
    .filter((loop) => loops.get(loop)?.withoutTool !== "alert")
    .filter((loop) => then === "pause" || streak.effect || isLosingRuns(look, loop, streak.since))
    .map(pause);
}

function evidenceOf({ view }: Look, streak: Streak): Evidence {
  if (streak.ok) return { figures: { successes: streak.length }, failures: [] };
  const failures = view.failures({ kind: streak.kind, name: streak.name }, streak.since);
  return { figures: { failures: streak.length, runs: streak.runs }, failures };
}

function isDown(look: Look, streak: Streak): boolean {
  const { view, rules, state } = look;
  if (!rules.outage || streak.ok) return false;
  // Its callers soon pass such a model over by themselves, and a long streak would then take minutes to build.
  const isPassedOver = streak.kind === "model" && streak.backed && streak.length >= rules.outage.withFallback;
  if (!isPassedOver && !isLong(look, streak)) return false;
  return streak.lastAt >= Math.max(view.now - FRESH_MS, state.floors[keyOf(streak)] ?? 0);
}

function engage(look: Look, streak: Streak): void {
  const [{ view, rules, state }, key] = [look, keyOf(streak)];
  const topic = { kind: streak.kind, name: streak.name };
  const [known, evidence] = [state.troubles[key], evidenceOf(look, streak)];
  const trouble = known ?? openTrouble(look, key, { rule: "outage", topic, loops: [...streak.loops], evidence });
  if (known?.rule === "outage") known.strikes++;
  const restMs = Math.min(backedOff(rules.recovery.probe, trouble.strikes), rules.recovery.maxProbe);
  trouble.outage = { since: view.now, moves: [], restMs, quick: false, pacedAt: view.now };
  Object.assign(trouble, { rule: "outage", since: Math.min(trouble.since, streak.since), calmSince: undefined });
}

/** More loops may come to suffer as an outage goes on. No switch is taken back before it ends. */
function widen(look: Look, trouble: Trouble, { moves }: Outage, streak: Streak): void {
  trouble.loops = [...new Set([...trouble.loops, ...streak.loops])];
  trouble.evidence = evidenceOf(look, streak);
  const isNew = ({ kind, target }: Move): boolean =>
    !moves.some((move) => move.kind === kind && move.target === target);
  moves.push(...movesFor(look, streak).filter(isNew));
}

function probesOf({ recovery }: Look["rules"], { quick, restMs }: Outage): NonNullable<Move["probe"]> {
  if (!quick) return { everyMs: restMs, count: 1 };
  return { everyMs: Math.min(QUICK_MS, recovery.probe), count: recovery.successes };
}

/** A model that shows signs of life is called only by runs that pass the pause, so that must be probed as quickly. */
export function outageMoves({ rules, state }: Look, { incident, outage }: Trouble): Move[] {
  if (!outage) return [];
  const reviving = Object.values(state.troubles).find((each) => each.incident === incident && each.outage?.quick);
  const paceOf = ({ kind }: Move): Outage => (kind === "intake" && reviving?.outage) || outage;
  return outage.moves.map((move) => ({ ...move, probe: probesOf(rules, paceOf(move)) }));
}

/** A probe that fails doubles the rest, and one that succeeds is quickly followed by more. */
function pace(look: Look, trouble: Trouble, outage: Outage, streak: Streak): void {
  const { now } = look.view;
  const restMs = Math.min(2 * outage.restMs, look.rules.recovery.maxProbe);
  const hasRested = (streak.ok ? now : streak.lastAt) - outage.pacedAt >= outage.restMs;
  if (streak.ok ? outage.quick || !hasRested : !outage.quick && (!hasRested || restMs === outage.restMs)) return;
  Object.assign(outage, { quick: streak.ok, pacedAt: now }, streak.ok ? {} : { restMs });
  trouble.evidence = evidenceOf(look, streak);
}

function lift({ view, rules, state, decisions }: Look, key: string, trouble: Trouble, evidence: Evidence): void {
  Object.assign(trouble, { outage: undefined, evidence, calmSince: view.now });
  for (const each of [key, ...trouble.loops.map((name) => keyOf({ kind: "loop", name }))])
    state.floors[each] = view.now;
  if (trouble.topic.kind === "model" && rules.act && rules.recovery.retry)
    decisions.push({ action: "retry", at: view.now, ...causeOf(trouble), since: trouble.since });
}

const pauses = ({ moves }: Outage): boolean => moves.some(({ kind }) => kind === "intake");

/** Gives the evidence on which an outage is taken to have ended, if it is. */
function endOf(look: Look, trouble: Trouble, outage: Outage, streaks: Map<string, Streak>): Evidence | undefined {
  const [{ view, rules, state }, streak] = [look, streaks.get(keyOf(trouble.topic))];
  const isBack = (each: Streak | undefined): boolean => each?.ok === true && each.length >= rules.recovery.successes;
  if (!rules.outage) return { figures: {}, failures: [] };
  if (view.now - outage.since < backedOff(rules.recovery.probe, trouble.strikes)) return undefined;
  if (streak && isBack(streak)) return evidenceOf(look, streak);
  // A pause stops the sources too, so its probes may run dry, or never reach a tool that few runs call. Then it tries.
  const silentMs = view.now - Math.max(streak?.lastAt ?? 0, outage.pacedAt);
  const onTrial = { figures: { silentMs }, failures: [] };
  if (!rules.act || !pauses(outage)) return silentMs >= HOUR_MS ? onTrial : undefined;
  const kin = Object.values(state.troubles).filter(({ incident }) => incident === trouble.incident);
  const failedAt = streak && !streak.ok ? streak.lastAt : 0;
  const isKinBack = kin
    .map(({ topic }) => streaks.get(keyOf(topic)))
    .some((each) => each && isBack(each) && each.since > failedAt);
  // While nothing ran, nothing could probe.
  const watchedMs = Math.min(silentMs, view.now - view.watchedSince);
  return isKinBack || watchedMs >= 3 * outage.restMs + 2 * (streak?.lastMs ?? 0) ? onTrial : undefined;
}

/** Notices the tools and models that are down, paces their probes, and sees when they are back. */
export function followOutages(look: Look): void {
  const streaks = new Map(look.view.streaks.map((streak) => [keyOf(streak), streak]));
  for (const [key, streak] of streaks)
    if (!look.state.troubles[key]?.outage && isDown(look, streak)) engage(look, streak);
  for (const [key, trouble] of Object.entries(look.state.troubles)) {
    const [{ outage }, streak] = [trouble, streaks.get(key)];
    if (!outage) continue;
    const ended = endOf(look, trouble, outage, streaks);
    if (ended) lift(look, key, trouble, ended);
    else if (streak) {
      if (isDown(look, streak)) widen(look, trouble, outage, streak);
      pace(look, trouble, outage, streak);
    }
  }
}
