import type { Asked } from "../journal/events.js";
import type { Json } from "../journal/json.js";
import { proceed, roomFor } from "./budget.js";
import type { Wait } from "./parking.js";
import type { Schema } from "./schema.js";
import type { Answer, Step } from "./step.js";
import { upgraded } from "./versions.js";

/** An answer's value in today's shape. It was given in the shape that its request showed. */
export function answered(step: Step, schema: Schema | undefined, { request, payload }: Answer): Json | undefined {
  return upgraded(schema, payload, step.slice.state.requests.get(request)?.opened.version);
}

/** One pause of a wait. A deadline around the step cuts it short and escalates, unless an effect's fate is open. */
export async function pause(step: Step, wait: Wait): Promise<void> {
  if (step.unsettled) return step.park(wait);
  const now = step.now;
  const until = Math.min(wait.until ?? Number.POSITIVE_INFINITY, now + roomFor(step, "deadlineMs", now));
  if (until > now) await step.park({ ...wait, until });
  if (roomFor(step, "deadlineMs") <= 0) await proceed(step);
}

export async function sleepUntil(step: Step, until: number, reason = "timer", detail?: string): Promise<void> {
  for (;;) {
    await step.checkpoint();
    if (step.now >= until) return;
    await pause(step, { status: "waiting", reason, detail, until });
  }
}

/** Asks a person and waits. With `until`, it gives undefined if nobody has answered by then. */
export function request(step: Step, key: string, asked: Asked, data?: Json): Promise<Answer>;
export function request(
  step: Step,
  key: string,
  asked: Asked,
  data?: Json,
  until?: number,
): Promise<Answer | undefined>;
export async function request(
  step: Step,
  key: string,
  asked: Asked,
  data?: Json,
  until?: number,
): Promise<Answer | undefined> {
  for (;;) {
    // A signal beats an answer that has not been acted on, whichever came first: it is the later word on the facts.
    const halted = step.checkpoint();
    if (halted) return halted;
    const answer = step.answerTo(step.path, key);
    if (answer) return answer;
    if (until === undefined || step.now < until) {
      await pause(step, { ...step.want(step.path, key, asked, data), until });
      continue;
    }
    const { id, request: open } = step.slice.inbox.find(step.path, key);
    // Quiet, so that nobody is told "accepted" about an answer that the timer then beats.
    const withdrawal = { type: "request.withdrawn", request: id, why: "its time ran out" } as const;
    if (!open || (await step.commit(withdrawal, { quiet: true }, false))) return undefined;
  }
}
