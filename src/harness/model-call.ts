import { codeOf, errorInfo, LoopwrightError } from "../journal/errors.js";
import type { AttemptEnded, Usage } from "../journal/events.js";
import { addUsage, NO_USAGE } from "../journal/fold.js";
import type { StepRecord } from "../journal/state.js";
import { afford, fits, notesFor, roomFor } from "../runtime/budget.js";
import { affordToday, awaitSpending } from "../runtime/daily-spend.js";
import { framesAround, type Result } from "../runtime/frame.js";
import { ledgerOf, type Settle } from "../runtime/ledger.js";
import { rejection } from "../runtime/outcome.js";
import { type Step, type StepSpec, Unwind } from "../runtime/step.js";
import type { InForce } from "../runtime/switchboard.js";
import { applies, pauseOn, standBack } from "../runtime/switching.js";
import { request, sleepUntil } from "../runtime/waiting.js";
import { worded } from "../runtime/wording.js";
import { exchange, type Prompt } from "./exchange.js";
import { chainOf, type Model } from "./model.js";
import type { Tokens } from "./prices.js";
import { type Release, rateOf } from "./rate.js";
import type { Reply } from "./reply.js";
import { backoffMs, retryAfterMs } from "./retry.js";
import { trafficOf } from "./traffic.js";

/** With less room than this for its output, a call is not worth making. */
export const LEAST_OUTPUT = 256;

/** Refuses a limit in dollars over a model, or a fallback, whose price is not known. */
export function checkPriced(first: Model, limit = "a dollar budget"): void {
  const unpriced = chainOf(first).find((model) => !model.pricing());
  if (!unpriced) return;
  const hint = "Give it one: model(…, { price: { input, output } }), in dollars per million tokens.";
  throw new LoopwrightError(
    "NO_PRICE",
    `${unpriced.name} has no known price, so it cannot be held to ${limit}. ${hint}`,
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

/** One model of the chain, with how it has failed in this step since a person last stepped in. */
interface Candidate {
  model: Model;
  place: number;
  hasFallback: boolean;
  failures: number;
  last?: AttemptEnded;
  /** No other is left to try. */
  isLast?: boolean;
}

function candidatesOf(first: Model, { attempts }: StepRecord): Candidate[] {
  const candidates: Candidate[] = chainOf(first).map((model, place) => ({
    model,
    place,
    hasFallback: place < first.fallbacks.length,
    failures: 0,
  }));
  let current: Candidate | undefined;
  for (const event of attempts.slice(attempts.findLastIndex(({ type }) => type === "attempt.checked") + 1)) {
    if (event.type === "attempt.started") current = candidates[event.place ?? 0];
    else if (event.type === "attempt.ended" && current)
      Object.assign(current, { failures: current.failures + (event.excused ? 0 : 1), last: event });
  }
  return candidates;
}

/** The switch that passes a model over. A chain in which every model has one is used as it is. */
function switchOn(step: Step, { model }: Candidate, chain: readonly Candidate[]): InForce | undefined {
  const { switches } = step.slice.env;
  const on = switches.inForce("model", model.name);
  return on && chain.some((other) => !switches.inForce("model", other.model.name)) ? on : undefined;
}

/** The first model that has attempts left, and is neither switched off nor resting. If all rest, the last of them. */
function choose(step: Step, candidates: readonly Candidate[]): Candidate | undefined {
  const left = candidates.filter(({ model, failures, last }) => !last?.final && failures < model.retry.attempts);
  const last = left.findLast((candidate) => !switchOn(step, candidate, candidates));
  if (!last) return undefined;
  last.isLast = true;
  return left.find((candidate) => {
    const on = switchOn(step, candidate, candidates);
    // A probe goes even while the breaker rests, or recovery might never be seen.
    if (on) return !applies(step.slice, on, step.path);
    return candidate === last || trafficOf(step.slice.env).breaker(candidate.model).allows(step.now);
  });
}

function failedAttempt(step: Step, { model, failures }: Candidate, thrown: unknown, reserved: Usage): AttemptEnded {
  const {
    name,
    statusCode = 0,
    isRetryable,
    responseHeaders,
  } = (thrown ?? {}) as {
    name?: string;
    statusCode?: number;
    isRetryable?: boolean;
    responseHeaders?: Record<string, string>;
  };
  const error = errorInfo(thrown);
  if (statusCode >= 400) error.message = `HTTP ${statusCode}: ${error.message}`;
  const noKey = name === "AI_LoadAPIKeyError";
  // A call that was turned away cost nothing. One that broke off may have cost everything, so its reservation stands.
  const turnedAway = noKey || statusCode >= 400 || /ECONNREFUSED|ENOTFOUND/.test(error.message);
  const backoff = backoffMs(model.retry, failures, step.slice.env.random());
  return {
    type: "attempt.ended",
    result: "failed",
    error,
    final: noKey || error.code === "PROMPT_CUT" || (statusCode >= 400 && isRetryable === false),
    retryAt: step.now + Math.max(backoff, retryAfterMs(responseHeaders?.["retry-after"], step.now) ?? 0),
    spent: turnedAway ? addUsage(NO_USAGE, reserved, -1) : undefined,
  };
}

/** A server that refuses JSON mode is asked again without it, and is not asked for it again. */
async function send(step: Step, model: Model, prompt: Prompt, maxOutputTokens: number): Promise<Reply> {
  const { noJsonMode } = trafficOf(step.slice.env);
  const guidance = notesFor(step).slice(prompt.notesHeard);
  const attempt = async (jsonMode: boolean): Promise<Reply> => {
    const reply = await exchange(step, model, prompt, { maxOutputTokens, jsonMode, guidance });
    return { ...reply, from: model.endpoint, ...(guidance.length > 0 ? { guidance } : {}) };
  };
  if (!prompt.json || !model.jsonMode || noJsonMode.has(model.endpoint)) return attempt(false);
  return attempt(true).catch((error) => {
    if (![400, 422, 500, 501].includes(error?.statusCode)) throw error;
    noJsonMode.add(model.endpoint);
    return attempt(false);
  });
}

/** Waits for a place at the provider, and then for its rate. Gives undefined if the step is stopped or its time runs out. */
async function takePlace(step: Step, model: Model, tokens: number): Promise<Release | undefined> {
  const env = step.slice.env.rehearsal?.commons ?? step.slice.env;
  const leftMs = Math.min(roomFor(step, "timeMs"), roomFor(step, "deadlineMs"));
  const late = Number.isFinite(leftMs) ? new AbortController() : undefined;
  const callOff = late && step.timer(leftMs, () => late.abort());
  const signal = (): AbortSignal => (late ? AbortSignal.any([step.signal, late.signal]) : step.signal);
  const rate = rateOf(env, model);
  const leave = await trafficOf(env).limiter(model.endpoint).acquire(model.concurrency, signal);
  let release: Release | undefined;
  try {
    if (leave) release = rate ? await rate.acquire(tokens, signal()) : () => {};
  } finally {
    callOff?.();
    if (!release) leave?.();
  }
  if (!release) return undefined;
  return (used) => {
    release(used);
    leave?.();
  };
}

/** What a call holds until it is over. */
interface Clearance {
  reserved: Usage;
  release: Release;
  settle?: Settle;
}

/** The budgets and the day are asked first and reserved last, so that neither a place nor money is held while waiting. */
async function clear(step: Step, model: Model, prompt: Prompt): Promise<Clearance | undefined> {
  const need = (): Usage =>
    usageOf(model, { input: prompt.tokens, output: outputAllowance(step, model, prompt.tokens) });
  const { tokens, microUsd } = await afford(step, need, (needed) => needed);
  if (microUsd > 0 || !model.pricing()) await awaitSpending(step);
  const ledger = microUsd > 0 ? ledgerOf(step.slice.env, step.slice.run.task) : undefined;
  if (ledger) await affordToday(step, microUsd);
  const release = await takePlace(step, model, tokens);
  if (!release) return undefined;
  const reserved = need();
  if (!ledger) return { reserved, release };
  let settle: Settle | undefined;
  try {
    if (!step.stopped) settle = await ledger.reserve(reserved.microUsd);
  } finally {
    if (!settle) release("unsent");
  }
  return settle && { reserved, release, settle };
}

async function attempt(step: Step, candidate: Candidate, prompt: Prompt): Promise<Result | undefined> {
  const { model, place } = candidate;
  const traffic = trafficOf(step.slice.env);
  const clearance = await clear(step, model, prompt);
  if (!clearance) return step.checkpoint();
  const { reserved, release, settle } = clearance;
  let used: Partial<Usage> | "unsent" = "unsent";
  let excused = false;
  step.onLeave(() => {
    release(used === "unsent" ? used : used.tokens);
    settle?.(used === "unsent" ? 0 : used.microUsd);
  });
  try {
    if (step.stopped || !fits(step, reserved)) return undefined;
    step.reserving = true;
    await step.writeDurably({
      type: "attempt.started",
      source: model.name,
      place: place || undefined,
      spent: reserved,
    });
    await step.checkpoint();
    used = {};
    const reply = await send(step, model, prompt, reserved.tokens - prompt.tokens);
    const real = reply.usage && usageOf(model, reply.usage);
    used = real ?? {};
    traffic.breaker(model).record(true, step.now);
    const payload = step.slice.env.vault.encode(reply, "The model's reply");
    return { status: "done", source: model.name, payload, spent: real && addUsage(real, reserved, -1) };
  } catch (thrown) {
    if (thrown instanceof Unwind || codeOf(thrown) === "SCRIPT_MISMATCH") throw thrown;
    if (!step.stopped) traffic.breaker(model).record(false, step.now);
    const failed = failedAttempt(step, candidate, thrown, reserved);
    if (candidate.hasFallback) failed.fallback = true;
    if (failed.spent) used = { microUsd: 0 };
    excused = candidate.isLast === true && !failed.final && pauseOn(step) !== undefined;
    step.write(excused ? { ...failed, excused } : failed);
    step.reserving = false;
  } finally {
    step.onLeave(undefined);
  }
  if (excused) await standBack(step);
  return undefined;
}

async function askForRepair(
  step: Step,
  record: StepRecord,
  candidates: readonly Candidate[],
): Promise<Result | undefined> {
  const reason = "model_unavailable";
  const causes = candidates
    .map(({ model, last }) => `${model.name}: ${last?.error?.message ?? "It is switched off."}`)
    .join(" ");
  const summary = worded({ en: `No model answered. ${causes}`, zh: `模型没有响应。${causes}` });
  const asked = { kind: "escalation", reason, priority: "high", ...summary, retry: true } as const;
  const answer = await request(step, `${reason} ${record.attempts.length}`, asked);
  if (answer.decision === "reject") return rejection(answer, reason);
  step.write({ type: "attempt.checked", finding: "again", by: answer.by });
  return undefined;
}

/** One model call: reserve, stream, settle. When the whole chain has failed it escalates, and resumes once that is mended. */
export function modelStep(first: Model, prompt: Prompt): StepSpec {
  return {
    kind: "model",
    source: first.name,
    hash: prompt.hash,
    async perform(step) {
      if (Number.isFinite(roomFor(step, "microUsd"))) checkPriced(first);
      const { env, run } = step.slice;
      if (ledgerOf(env, run.task)) checkPriced(first, `the usdPerDay of ${run.task}`);
      const record = step.begin();
      for (;;) {
        const candidates = candidatesOf(first, record);
        const chosen = choose(step, candidates);
        if (chosen?.last)
          await sleepUntil(
            step,
            chosen.last.retryAt ?? 0,
            "timer",
            `Retrying ${chosen.model.name}. ${chosen.last.error?.message}`,
          );
        const result = await (chosen ? attempt(step, chosen, prompt) : askForRepair(step, record, candidates));
        if (result) return result;
      }
    },
  };
}
