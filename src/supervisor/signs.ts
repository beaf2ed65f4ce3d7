import type { Measures } from "./measures/shapes.js";
import type { Rules } from "./rules.js";
import { type Cause, keyOf, type Move, type State, type Topic, type View } from "./shapes.js";

/** What one rule sees. A sign that is not `strong` keeps a trouble open and opens none, so a figure near its line is calm. */
export interface Sign extends Omit<Cause, "incident"> {
  key: string;
  strong: boolean;
  moves?: Move[];
}

type Reading = (view: View, rules: Rules, state: State) => Sign[];
type Comparison = NonNullable<Rules["drift"]>;

/** In standard errors. The test is made thousands of times a day, so the usual 2 would cry wolf hourly. */
const SIGNIFICANT = 4;
const LEAST_ESCALATIONS = 5;
const ALL: Topic = { kind: "all", name: "" };

function about(rule: Sign["rule"], loop: string, strong: boolean, figures: Record<string, number>): Sign {
  const topic = { kind: "loop", name: loop } as const;
  return { key: `${rule} ${loop}`, rule, topic, loops: [loop], strong, evidence: { figures, failures: [] } };
}

/** The same measures, without what an outage that has ended left in them. */
function aboveFloor(view: View, { floors }: State, measures: Measures, since: number): [Measures | undefined, number] {
  const [{ kind, name }, floor = since] = [measures, floors[keyOf(measures)]];
  return floor > since ? [view.measures({ kind, name, since: floor })[0], floor] : [measures, since];
}

const failures: Reading = (view, { failures: rule }, state) => {
  if (!rule) return [];
  return (["model", "tool", "loop"] as const).flatMap((kind) =>
    view.measures({ kind, since: view.now - rule.window }).flatMap((whole): Sign[] => {
      const [measures, since] = aboveFloor(view, state, whole, view.now - rule.window);
      const { calls = 0, failures: failed = 0 } = measures ?? {};
      if (calls <= rule.calls || failed <= (calls * rule.above) / 2) return [];
      const topic = { kind, name: whole.name };
      const last = view.failures(topic, since);
      const evidence = { figures: { calls, failures: failed, windowMs: rule.window }, failures: last };
      const loops = kind === "loop" ? [whole.name] : [...new Set(last.map(({ loop }) => loop))];
      return [{ key: keyOf(topic), rule: "failures", topic, loops, strong: failed / calls > rule.above, evidence }];
    }),
  );
};

function compared(view: View, state: State, rule: Comparison | undefined): [recent: Measures, before: Measures][] {
  if (!rule) return [];
  const since = view.now - rule.window;
  const earlier = view.measures({ kind: "loop", since: since - rule.baseline, until: since });
  return view.measures({ kind: "loop", since }).flatMap((whole): [Measures, Measures][] => {
    const [[recent], before] = [aboveFloor(view, state, whole, since), earlier.find(({ name }) => name === whole.name)];
    return recent && before ? [[recent, before]] : [];
  });
}

const drift: Reading = (view, { drift: rule }, state) =>
  compared(view, state, rule).flatMap(([{ name, steps: now }, { steps: before }]) => {
    if (!rule || !now || !before || Math.min(now.count, before.count) < rule.runs) return [];
    const [low, high] = [Math.min(now.mean, before.mean), Math.max(now.mean, before.mean)];
    if (high - low < 1 || high < (low * (1 + rule.factor)) / 2) return [];
    // A few runs may by chance be all alike, so they are taken to vary at least as the baseline does.
    const error = Math.sqrt(
      Math.max(now.deviation, before.deviation) ** 2 / now.count + before.deviation ** 2 / before.count,
    );
    const strong = high >= low * rule.factor && high - low >= SIGNIFICANT * error;
    return [about("drift", name, strong, { steps: now.mean, before: before.mean, runs: now.count })];
  });

const escalations: Reading = (view, { escalations: rule }, state) =>
  compared(view, state, rule).flatMap((pair) => {
    const [now, before] = pair.map(({ started, calls, escalations }) => {
      const runs = Math.max(started, calls, escalations);
      return { runs, escalations, share: escalations / runs };
    }) as Record<"runs" | "escalations" | "share", number>[];
    if (!rule || !now || !before || Math.min(now.runs, before.runs) < rule.runs) return [];
    if (now.escalations < LEAST_ESCALATIONS || now.share < (before.share * (1 + rule.factor)) / 2) return [];
    // The arcsine makes the error the same at any share, where the plain formula overrates a few rare events.
    const [high = 0, low = 0] = [now, before].map(({ share }) => 2 * Math.asin(Math.sqrt(share)));
    const error = Math.sqrt(1 / now.runs + 1 / before.runs);
    const strong = now.share >= before.share * rule.factor && high - low >= SIGNIFICANT * error;
    const figures = { escalations: now.escalations, runs: now.runs, before: before.share };
    return [about("escalations", pair[0].name, strong, figures)];
  });

const objectives: Reading = (view, { objectives: rule }) =>
  (rule ? view.measures({ kind: "loop", since: view.now - rule.window }) : []).flatMap(({ name: loop, objectives }) =>
    objectives
      .filter(({ status }) => status === "missed")
      .map(({ name, target, runs, met }) => ({
        ...about("objectives", loop, true, { target, runs, met }),
        key: `objective ${loop}\n${name}`,
        topic: { kind: "objective", name },
      })),
  );

const audit: Reading = ({ audited }, { audit: rule }, { troubles }) => {
  // Until this process has made an audit, the last one's findings stand.
  const standing = Object.entries(troubles).filter(([, trouble]) => rule && trouble.rule === "audit");
  if (!audited) return standing.map(([key, trouble]) => ({ ...trouble, key, strong: false }));
  return [...audited].map(([name, found]) => ({
    key: `audit ${name}`,
    rule: "audit",
    topic: { kind: "tool", name },
    loops: [...new Set(found.map(({ loop }) => loop))],
    strong: true,
    evidence: { figures: { calls: found.length }, failures: found.slice(0, 10) },
  }));
};

const spend: Reading = ({ spentToday, dayEndsAt: until, loads }, { spend: rule }, { troubles }) => {
  if (!rule) return [];
  const evidence = { figures: { usd: spentToday / 1e6, usdPerDay: rule.usdPerDay / 1e6 }, failures: [] };
  // A loop whose workers are away must stay stopped.
  const stoppedBefore = (troubles.spend?.moves ?? []).map(({ target }) => target);
  const loops = [...new Set([...stoppedBefore, ...loads.map(({ loop }) => loop)])];
  const sign = (name: "spend" | "cheaper", moves: Move[]): Sign[] => [
    { key: name, rule: name, topic: ALL, loops, strong: true, evidence, moves },
  ];
  const cheaper = rule.cheaper.map((target): Move => ({ kind: "tool", target, to: "fallback", until }));
  const stopped = loops.map((target): Move => ({ kind: "spend", target, to: "stopped", until }));
  return [
    ...(cheaper.length > 0 && spentToday >= rule.usdPerDay * rule.cheaperFrom ? sign("cheaper", cheaper) : []),
    ...(spentToday >= rule.usdPerDay ? sign("spend", stopped) : []),
  ];
};

const caps: Reading = ({ capped }) => capped.map((loop) => about("cap", loop, true, {}));

/** Below this, memory that was short is no longer. */
export const easyMemory = (line: number): number => line * 0.9;

const memory: Reading = ({ loads }, { concurrency: rule }) => {
  const share = Math.max(0, ...loads.map(({ memoryShare }) => memoryShare ?? 0));
  if (!rule || share <= easyMemory(rule.memory)) return [];
  const loops = loads.filter(({ memoryShare }) => memoryShare === share).map(({ loop }) => loop);
  const evidence = { figures: { share }, failures: [] };
  return [{ key: "memory", rule: "memory", topic: ALL, loops, strong: share > rule.memory, evidence }];
};

/** Causes come before their symptoms, so that an alert names the cause. */
export const signsIn: Reading = (view, rules, state) =>
  [failures, escalations, drift, objectives, audit, spend, caps, memory].flatMap((read) => read(view, rules, state));
