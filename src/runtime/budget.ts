import type { Asked, Usage } from "../journal/events.js";
import { NO_USAGE } from "../journal/fold.js";
import { ROOT } from "../journal/paths.js";
import { checkKeys, count, type Duration, positiveMs, toMicroUsd } from "./definition.js";
import { type Frame, framesAround, type Limits } from "./frame.js";
import { rejection } from "./outcome.js";
import { type Step, Unwind } from "./step.js";
import { worded } from "./wording.js";

/** Limits on a task and everything nested in it. A run that reaches one escalates, and a person can grant more. */
export interface Budget {
  /** Model calls. */
  turns?: number;
  /** Input and output together. */
  tokens?: number;
  /** Estimated from a price table, with the `cost` of tools. */
  usd?: number;
  /** Time spent executing. */
  time?: Duration;
  /** Time since the task began, waiting included. */
  deadline?: Duration;
}

export const BUDGET_KEYS = ["turns", "tokens", "usd", "time", "deadline"] as const;

export function toLimits(budget: Budget | undefined, what: string): Limits | undefined {
  if (budget === undefined) return undefined;
  checkKeys(budget, BUDGET_KEYS, what);
  const { turns, tokens, usd, time, deadline } = budget;
  return {
    ...(turns === undefined ? {} : { turns: count(turns, `${what}: turns`) }),
    ...(tokens === undefined ? {} : { tokens: count(tokens, `${what}: tokens`) }),
    ...(usd === undefined ? {} : { microUsd: toMicroUsd(usd, `${what}: usd`) }),
    ...(time === undefined ? {} : { timeMs: positiveMs(time, `${what}: time`) }),
    ...(deadline === undefined ? {} : { deadlineMs: positiveMs(deadline, `${what}: deadline`) }),
  };
}

/** What is left of a budget. A limit that was not set is infinite. */
export type Room = Required<Limits>;

const UNLIMITED = Number.POSITIVE_INFINITY;

function roomIn(frame: Frame, now: number): Room {
  const { state } = frame.slice;
  const limits = frame.limits ?? {};
  const spent = state.spent.get(frame.path) ?? NO_USAGE;
  const record = frame.path === ROOT ? undefined : state.steps.get(frame.path);
  const worked = state.workedMs + Math.max(0, now - state.activeAt) - (record?.workedAt ?? 0);
  const room = {
    turns: (limits.turns ?? UNLIMITED) - spent.turns,
    tokens: (limits.tokens ?? UNLIMITED) - spent.tokens,
    microUsd: (limits.microUsd ?? UNLIMITED) - spent.microUsd,
    timeMs: (limits.timeMs ?? UNLIMITED) - worked,
    deadlineMs: (record?.startedAt ?? state.startedAt ?? now) + (limits.deadlineMs ?? UNLIMITED) - now,
  };
  for (const grant of state.grants.get(frame.path) ?? []) {
    for (const unit of ["turns", "tokens", "microUsd", "timeMs"] as const) room[unit] += grant[unit] ?? 0;
    // More time on a deadline that has passed counts from when it was granted.
    if (grant.deadlineMs) room.deadlineMs = Math.max(room.deadlineMs, grant.at - now) + grant.deadlineMs;
  }
  return room;
}

const budgeted = (step: Step): Frame[] => framesAround(step.frame).filter((frame) => frame.limits);

/** The least that is left of one unit, over every budget around a step. */
export function roomFor(step: Step, unit: keyof Room, now = step.now): number {
  let least = UNLIMITED;
  for (let frame: Frame | undefined = step.frame; frame; frame = frame.parent)
    if (frame.limits?.[unit] !== undefined) least = Math.min(least, roomIn(frame, now)[unit]);
  return least;
}

type Unit = (typeof BUDGET_KEYS)[number];

function shortOf(room: Room, need: Usage): Unit | undefined {
  if (room.deadlineMs <= 0) return "deadline";
  if (room.timeMs <= 0) return "time";
  if (need.turns > 0 && need.turns > room.turns) return "turns";
  if (need.tokens > 0 && need.tokens > room.tokens) return "tokens";
  return need.microUsd > 0 && need.microUsd > room.microUsd ? "usd" : undefined;
}

/** Whether every budget around the step has room for this, right now. */
export function fits(step: Step, need: Usage): boolean {
  return budgeted(step).every((frame) => shortOf(roomIn(frame, step.now), need) === undefined);
}

/** What people have said while granting more budget, since the step's own task began. */
export function notesFor(step: Step): string[] {
  const { grants, steps } = step.slice.state;
  if (grants.size === 0) return [];
  const since = steps.get(step.frame.path)?.startedAt ?? 0;
  const all = [...new Set(framesAround(step.frame).map(({ path }) => path))].flatMap((path) => grants.get(path) ?? []);
  return all
    .sort((a, b) => a.at - b.at)
    .flatMap(({ at, note, rounds }) => (note && at >= since && !rounds ? [note] : []));
}

const triedBy = (step: Step): string[] =>
  framesAround(step.frame)
    .findLast((frame) => frame.tried?.().length)
    ?.tried?.() ?? [];

function askForMore(step: Step, frame: Frame, unit: Unit, need: Usage): Asked {
  const { turns, tokens, microUsd } = step.slice.state.spent.get(frame.path) ?? NO_USAGE;
  // An agent's planner and its other helpers draw on its turns.
  const own = frame === step.frame || (frame === step.frame.parent && step.frame.name.startsWith(`${frame.name}.`));
  const reason = unit === "deadline" ? "deadline" : unit === "turns" && own ? "max_turns" : "budget";
  const tried = triedBy(step).slice(-3).join("; ");
  const usd = need.microUsd / 1e6;
  const [en, zh] = {
    deadline: ["has passed its deadline", "已过期限"],
    time: ["has used its working time", "已用完工作时间"],
    turns: ["has used all its turns", "已用完模型调用次数"],
    tokens: [
      `cannot afford the ${need.tokens} tokens of its next call`,
      `的余额不足以支付下一次调用所需的 ${need.tokens} 个 token`,
    ],
    usd: [`cannot afford the $${usd} of its next call`, `的余额不足以支付下一次调用所需的 ${usd} 美元`],
  }[unit];
  const summary = worded({
    en: `${frame.name} ${en}. Spent so far: ${turns} turns, ${tokens} tokens, about $${microUsd / 1e6}.${tried && ` Last tried: ${tried}`}`,
    zh: `${frame.name} ${zh}。目前已调用 ${turns} 次，用了 ${tokens} 个 token，约 ${microUsd / 1e6} 美元。${tried && `最近尝试：${tried}`}`,
  });
  return { kind: "escalation", reason, priority: "normal", ...summary, needs: unit, retry: true };
}

/**
 * Waits until every budget around the step has room for what is needed, asking a person where one has not. Then it calls
 * `reserve` with no pause in between, so that parallel branches cannot both take the last of it.
 */
export async function afford<T>(step: Step, needed: () => Usage, reserve: (need: Usage) => T): Promise<T> {
  for (;;) {
    const halted = step.checkpoint();
    if (halted) return halted;
    const now = step.now;
    const need = needed();
    const [frame, unit] =
      budgeted(step)
        .map((frame) => [frame, shortOf(roomIn(frame, now), need)] as const)
        .find(([, unit]) => unit !== undefined) ?? [];
    if (!frame || !unit) return reserve(need);
    if (frame.reserving > 0 && unit !== "deadline" && unit !== "time") {
      // A call in flight will give back what it does not use.
      await step.park({ status: "waiting", reason: "budget" });
      continue;
    }
    const asked = askForMore(step, frame, unit, need);
    const key = step.slice.inbox.nextKey(frame.path, `budget ${unit}`);
    const refusal = step.answerTo(frame.path, key);
    if (refusal) throw new Unwind(frame, rejection(refusal, asked.reason));
    await step.park(step.want(frame.path, key, asked, { tried: triedBy(step) }));
  }
}

/** Waits until the step may begin or go on: it was not stopped, and no time limit around it has passed. */
export function proceed(step: Step): Promise<void> {
  return afford(
    step,
    () => NO_USAGE,
    () => {},
  );
}
