import type { LanguageModelV3CallOptions, LanguageModelV3FunctionTool, LanguageModelV3Prompt } from "@ai-sdk/provider";
import { LoopwrightError } from "../journal/errors.js";
import type { JsonObject } from "../journal/json.js";
import { roomFor } from "../runtime/budget.js";
import type { Step } from "../runtime/step.js";
import { sendWithImages } from "./images.js";
import type { Model } from "./model.js";
import { Disguise } from "./personal.js";
import { signsOfLife } from "./providers.js";
import { callsInText, type Reply, readReply } from "./reply.js";

export interface Prompt {
  /** Chained from the last turn's, so that its cost does not grow with the conversation. */
  hash: string;
  /** An estimate, chained likewise. */
  tokens: number;
  /** Called only if a model is, so that a replay builds no prompts. Opaque fields go only to the endpoint that made them. */
  messages(endpoint: string): LanguageModelV3Prompt;
  tools: LanguageModelV3FunctionTool[];
  /** Set when only a value of this shape will do, so that the server's JSON mode is worth trying. */
  json?: JsonObject;
  /** How many notes from people's grants the conversation already holds. */
  notesHeard: number;
}

export interface Terms {
  maxOutputTokens: number;
  jsonMode: boolean;
  /** What people said while granting more budget. */
  guidance: string[];
}

export const guidanceText = (note: string): string => `A person adds: ${note}`;

function optionsFor(
  model: Model,
  prompt: Prompt,
  terms: Terms,
  disguise: Disguise | undefined,
): LanguageModelV3CallOptions {
  const messages = prompt.messages(model.endpoint);
  for (const note of terms.guidance)
    messages.push({ role: "user", content: [{ type: "text", text: guidanceText(note) }] });
  const { temperature, providerOptions } = model;
  const options = {
    prompt: disguise?.hide(messages) ?? messages,
    maxOutputTokens: terms.maxOutputTokens,
    temperature,
    providerOptions,
  };
  // The tools stay on offer in JSON mode, since taking them out would change the prompt's cached prefix.
  const format = terms.jsonMode ? ({ responseFormat: { type: "json", schema: prompt.json } } as const) : {};
  return { ...options, ...format, ...(prompt.tools.length > 0 ? { tools: prompt.tools } : {}) };
}

/** Rejects when the stream has been silent, or has gone on, for too long. A budget's time counts too. */
function watchdog(step: Step, model: Model): { heard(): void; expired: Promise<never>; stop(): void } {
  const began = step.now;
  const allowedMs = Math.max(1, Math.min(model.timeoutMs, roomFor(step, "timeMs"), roomFor(step, "deadlineMs")));
  let heardAt = began;
  let callOff = (): void => {};
  const expired = new Promise<never>((_, reject) => {
    const watch = (): void => {
      const [idleLeft, totalLeft] = [heardAt + model.idleTimeoutMs - step.now, began + allowedMs - step.now];
      const problem = totalLeft > 0 ? `It was silent for ${model.idleTimeoutMs} ms.` : `It took over ${allowedMs} ms.`;
      if (idleLeft > 0 && totalLeft > 0) callOff = step.timer(Math.min(idleLeft, totalLeft), watch);
      else reject(new LoopwrightError("TIMEOUT", problem));
    };
    watch();
  });
  const heard = (): void => {
    heardAt = step.now;
  };
  return { heard, expired, stop: () => callOff() };
}

/** An estimate is seldom twice the truth, so a server that counts far fewer tokens has dropped some. */
function checkWhole({ contextTokens, name }: Model, prompt: Prompt, { usage }: Reply): void {
  if (!contextTokens || !usage || usage.input > contextTokens || prompt.tokens <= contextTokens) return;
  if (usage.input < contextTokens - 8 && usage.input > prompt.tokens / 2) return;
  const hint = "Give the server a larger window, and say so with the model's contextTokens.";
  throw new LoopwrightError(
    "PROMPT_CUT",
    `${name} read ${usage.input} tokens of a prompt of about ${prompt.tokens}. ${hint}`,
  );
}

/** Sends one prompt, and streams the reply to whoever is watching. */
export async function exchange(step: Step, model: Model, prompt: Prompt, terms: Terms): Promise<Reply> {
  const { env, run } = step.slice;
  for (const key of model.credentials()) env.vault.withhold(key);
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const dog = watchdog(step, model);
  const disguise = model.mask.length > 0 ? new Disguise(model.mask, env.store.id) : undefined;
  const shown = env.vault.stream((text) =>
    env.notify({ type: "text", run: run.id, task: run.task, path: step.path, source: step.frame.name, text }),
  );
  step.onAbort = abort;
  signsOfLife.set(controller.signal, dog.heard);
  const read = async (): Promise<Reply> => {
    const [loaded, options] = [await model.load(), optionsFor(model, prompt, terms, disguise)];
    const { stream } = await sendWithImages(options.prompt, model, env.store, (messages) =>
      loaded.doStream({ ...options, prompt: messages, abortSignal: controller.signal }),
    );
    return readReply(stream, terms.maxOutputTokens, (text) => {
      dog.heard();
      if (text) shown.write(text);
    });
  };
  try {
    const reply = callsInText(await Promise.race([read(), dog.expired]), prompt.tools);
    shown.end();
    checkWhole(model, prompt, reply);
    return disguise?.restore(reply, prompt.tools) ?? reply;
  } catch (error) {
    abort();
    throw error;
  } finally {
    dog.stop();
    step.onAbort = undefined;
  }
}
