import type { Asked, Usage } from "../journal/events.js";
import { loopOf } from "../journal/forks.js";
import { afford, fits, proceed } from "./budget.js";
import { DAILY_SPEND, ledgerOf } from "./ledger.js";
import { rejection } from "./outcome.js";
import { type Step, Unwind } from "./step.js";
import { awaitSwitch } from "./switching.js";
import { pause } from "./waiting.js";
import { worded } from "./wording.js";

/** No day would have room for this call, so a person is asked. */
async function askForHigherCap(step: Step, need: number, cap: number): Promise<void> {
  const { task } = step.slice.run;
  const summary = worded({
    en: `One call may cost $${need / 1e6}, and ${task} may spend only $${cap / 1e6} in a whole day. Raise its usdPerDay, or lower the model's maxOutputTokens, and restart.`,
    zh: `一次调用最多可能花费 ${need / 1e6} 美元，而 ${task} 每日的花费上限只有 ${cap / 1e6} 美元。请调高 usdPerDay，或调低模型的 maxOutputTokens，然后重启。`,
  });
  const asked: Asked = { kind: "escalation", reason: DAILY_SPEND, priority: "normal", ...summary, retry: true };
  const key = step.slice.inbox.nextKey(step.path, DAILY_SPEND);
  const refusal = step.answerTo(step.path, key);
  if (refusal) throw new Unwind(step, rejection(refusal, DAILY_SPEND));
  await pause(step, step.want(step.path, key, asked, undefined));
}

/** Waits while a switch has stopped the loop's spending, which includes that of its dry forks. */
export async function awaitSpending(step: Step): Promise<void> {
  const { env, run } = step.slice;
  const loop = loopOf(run.task);
  await awaitSwitch(step, () => env.switches.inForce("spend", loop), `The spending of ${loop} is stopped`);
}

/** Waits until the loop's daily cap has room for a call. It reserves nothing. */
export async function affordToday(step: Step, need: number): Promise<void> {
  const { env, run } = step.slice;
  for (;;) {
    await proceed(step);
    const ledger = ledgerOf(env, run.task);
    if (!ledger) return;
    const { cap } = ledger;
    const room = await ledger.room(need);
    await step.checkpoint();
    if (room === "now") return;
    if (room === "soon") await ledger.movement();
    else if (need > cap) await askForHigherCap(step, need, cap);
    else {
      const detail = `${run.task} has too little left of its $${cap / 1e6} a day. It goes on at ${new Date(room.endsAt).toISOString()}, or when the cap is raised.`;
      await pause(step, { status: "waiting", reason: DAILY_SPEND, detail, until: room.endsAt });
    }
  }
}

/** Counts a tool's fixed cost towards the day, once both the day and the budgets have room for it. */
export async function chargeToday(step: Step, cost: Usage): Promise<void> {
  await awaitSpending(step);
  const ledger = ledgerOf(step.slice.env, step.slice.run.task);
  while (ledger) {
    await afford(
      step,
      () => cost,
      () => {},
    );
    await affordToday(step, cost.microUsd);
    const settle = await ledger.reserve(cost.microUsd);
    const goes = settle !== undefined && !step.stopped && fits(step, cost);
    settle?.(goes ? cost.microUsd : 0);
    if (goes) return;
  }
}
