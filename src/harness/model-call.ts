import type { LanguageModelV3FunctionTool, LanguageModelV3Prompt } from "@ai-sdk/provider";
import { errorInfo, LoopwrightError } from "../journal/errors.js";
import type { AttemptEnded, Usage } from "../journal/events.js";
import { addUsage, NO_USAGE, type StepRecord } from "../journal/fold.js";
import { afford, roomFor } from "../runtime/budget.js";
import { framesAround, type Result, rejection, type Step, type StepSpec, Unwind } from "../runtime/step.js";
import { request, sleepUntil } from "../runtime/waiting.js";
import { worded } from "../runtime/wording.js";
import type { Model } from "./model.js";
import type { Tokens } from "./prices.js";
import { historyOf } from "./recovery.js";
import { type Reply, readReply } from "./reply.js";
import { backoffMs, retryAfterMs } from "./retry.js";

export interface Prompt {
  /** Chained from the last turn's, so that its cost does not grow with the conversation. */
  hash: string;
  /** An estimate, chained likewise. */
  tokens: number;
  /** Called only if the model is, so that a replay builds no prompts. */
  messages(): LanguageModelV3Prompt;
  tools: LanguageModelV3FunctionTool[];
}

/** With less room than this for its output, a call is not worth making. */
const LEAST_OUTPUT = 256;

export function noPrice(model: Model): LoopwrightError {
  const hint = "Give it one: model(…, { price: { input, output } }), in dollars per million tokens.";
  return new LoopwrightError(
    "NO_PRICE",
    `${model.name} has no known price, so it cannot be held to a dollar budget. ${hint}`,
  );
}

function usageOf(model: Model, tokens: Tokens): Usage {
  return { turns: 1, tokens: tokens.input + tokens.output, microUsd: model.pricing()?.(tokens) ?? 0 };
}

/** The output to allow: the model's own limit, or less where a budget that nothing else is drawing on has less left. */
function outputAllowance(step: Step, model: Model, input: number): number {
  const least = Math.min(LEAST_OUTPUT, model.maxOutputTokens);
  if (framesAround(step.frame).some((frame) => frame.limits && frame.reserving > 0)) return model.maxOutputTokens;
  let output = Math.min(model.maxOutputTokens, roomFor(step, "tokens") - input);
  const microUsd = roomFor(step, "microUsd");
  while (output > least && Number.isFinite(microUsd) && usageOf(model, { input, output }).microUsd > microUsd)
    output >>= 1;
  return Math.max(least, output);
}

async function stream(step: Step, model: Model, prompt: Prompt, maxOutputTokens: number): Promise<Reply> {
  const { env, run } = step.slice;
  const controller = new AbortController();
  step.signal.addEventListener("abort", () => controller.abort(), { once: true, signal: controller.signal });
  const began = step.now;
  const allowedMs = Math.max(1, Math.min(model.timeoutMs, roomFor(step, "timeMs"), roomFor(step, "deadlineMs")));
  let heardAt = began;
  let callOff = (): void => {};
  const timeout = new Promise<never>((_, reject) => {
    const watch = (): void => {
      const [idleLeft, totalLeft] = [heardAt + model.idleTimeoutMs - step.now, began + allowedMs - step.now];
      if (idleLeft > 0 && totalLeft > 0) callOff = step.timer(Math.min(idleLeft, totalLeft), watch);
      else
        reject(
          new LoopwrightError(
            "TIMEOUT",
            totalLeft > 0 ? `It was silent for ${model.idleTimeoutMs} ms.` : `It took over ${allowedMs} ms.`,
          ),
        );
    };
    watch();
  });
  const read = async (): Promise<Reply> => {
    const { temperature, providerOptions } = model;
    const tools = prompt.tools.length > 0 ? prompt.tools : undefined;
    const options = { prompt: prompt.messages(), tools, maxOutputTokens, temperature, providerOptions };
    const response = await (await model.load()).doStream({ ...options, abortSignal: controller.signal });
    return readReply(response.stream, (text) => {
      heardAt = step.now;
      if (text)
        env.notify({
          type: "text",
          run: run.id,
          path: step.path,
          source: step.frame.name,
          text: env.vault.scrub(text),
        });
    });
  };
  try {
    return await Promise.race([read(), timeout]);
  } catch (error) {
    controller.abort();
    throw error;
  } finally {
    callOff();
  }
}

function failedAttempt(step: Step, model: Model, thrown: unknown, reserved: Usage): AttemptEnded {
  const { name, statusCode, isRetryable, responseHeaders } = (thrown ?? {}) as {
    name?: string;
    statusCode?: number;
    isRetryable?: boolean;
    responseHeaders?: Record<string, string>;
  };
  const error = errorInfo(thrown);
  if (statusCode) error.message = `HTTP ${statusCode}: ${error.message}`;
  const noKey = name === "AI_LoadAPIKeyError";
  // A call that was turned away cost nothing. One that broke off may have cost everything, so its reservation stands.
  const turnedAway = noKey || (statusCode ?? 0) >= 400 || /ECONNREFUSED|ENOTFOUND/.test(error.message);
  const backoff = backoffMs(model.retry, historyOf(step.record as StepRecord).failures, step.slice.env.random());
  return {
    type: "attempt.ended",
    result: "failed",
    error,
    final: noKey || ((statusCode ?? 0) >= 400 && isRetryable === false),
    retryAt: step.now + Math.max(backoff, retryAfterMs(responseHeaders?.["retry-after"], step.now) ?? 0),
    spent: turnedAway ? addUsage(NO_USAGE, reserved, -1) : undefined,
  };
}

async function attempt(step: Step, model: Model, prompt: Prompt): Promise<Result | undefined> {
  let output = 0;
  const need = (): Usage => {
    output = outputAllowance(step, model, prompt.tokens);
    return usageOf(model, { input: prompt.tokens, output });
  };
  const { reserved, stored } = await afford(step, need, (reserved) => {
    step.reserving = true;
    return { reserved, stored: step.writeDurably({ type: "attempt.started", spent: reserved }) };
  });
  try {
    await stored;
    await step.checkpoint();
    const reply = await stream(step, model, prompt, output);
    const spent = reply.usage && addUsage(usageOf(model, reply.usage), reserved, -1);
    return { status: "done", payload: step.slice.env.vault.encode(reply, "The model's reply"), spent };
  } catch (thrown) {
    if (thrown instanceof Unwind || (thrown as { code?: string })?.code === "SCRIPT_MISMATCH") throw thrown;
    step.write(failedAttempt(step, model, thrown, reserved));
    step.reserving = false;
    return undefined;
  }
}

/** One model call: reserve, stream, settle. After its retries it escalates, so the run resumes once the cause is mended. */
export function modelStep(model: Model, prompt: Prompt): StepSpec {
  return {
    kind: "model",
    source: model.name,
    hash: prompt.hash,
    async perform(step) {
      if (!model.pricing() && Number.isFinite(roomFor(step, "microUsd"))) throw noPrice(model);
      const record = step.begin();
      for (;;) {
        const { last, failures, error } = historyOf(record);
        if (last?.type === "attempt.ended" && (last.final || failures >= model.retry.attempts)) {
          const reason = "model_unavailable";
          const summary = worded({
            en: `${model.name} did not answer. ${error?.message}`,
            zh: `${model.name} 没有响应。${error?.message}`,
          });
          const asked = { kind: "escalation", reason, priority: "high", ...summary, retry: true } as const;
          const answer = await request(step, `${reason} ${record.attempts.length}`, asked);
          if (answer.decision === "reject") return rejection(answer, reason);
          step.write({ type: "attempt.checked", finding: "again", by: answer.by });
        } else if (last?.type === "attempt.ended") {
          await sleepUntil(step, last.retryAt ?? 0, "timer", `Retrying ${model.name}. ${error?.message}`);
        }
        const result = await attempt(step, model, prompt);
        if (result) return result;
      }
    },
  };
}
