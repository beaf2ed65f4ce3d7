import type { LanguageModelV3 } from "@ai-sdk/provider";
import { codeOf } from "../journal/errors.js";

export interface Connection {
  /** The base URL. Default: the provider's own. */
  url?: string;
  /** Default: the provider's usual variable; `LOOPWRIGHT_MODEL_KEY` for `openai-compatible`. */
  key?: string;
  headers?: Record<string, string>;
}

interface Settings {
  baseURL?: string;
  apiKey?: string;
  headers?: Record<string, string>;
  fetch: typeof fetch;
}

export interface Provider {
  load(id: string, settings: Settings): Promise<LanguageModelV3>;
  /** It has a JSON mode that can be tried when a reply did not fit. */
  jsonMode?: boolean;
  /** Its window, where it cuts a longer prompt short without saying so. */
  contextTokens?: number;
}

/** For each call in flight, by its abort signal: what to tell when any bytes arrive. */
export const signsOfLife = new WeakMap<AbortSignal, () => void>();

/** Providers drop keep-alive comments, which are how a queued call differs from a stalled one. */
export const listeningFetch: typeof fetch = async (url, init) => {
  // llama.cpp closes a connection after each stream without saying so, and the next call may still be sent on it.
  const response = await fetch(url, init).catch((error: Error) =>
    codeOf(error.cause) === "UND_ERR_SOCKET" ? fetch(url, init) : Promise.reject(error),
  );
  const heard = init?.signal && signsOfLife.get(init.signal);
  if (!heard || !response.ok || !response.body) return response;
  const transform = (chunk: Uint8Array, controller: TransformStreamDefaultController<Uint8Array>): void => {
    heard();
    controller.enqueue(chunk);
  };
  return new Response(response.body.pipeThrough(new TransformStream({ transform })), response);
};

const compatible =
  (name: string, defaults: () => Pick<Settings, "baseURL" | "apiKey">): Provider["load"] =>
  async (id, { baseURL = defaults().baseURL as string, apiKey = defaults().apiKey, ...rest }) => {
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    return createOpenAICompatible({
      name,
      baseURL,
      apiKey,
      ...rest,
      includeUsage: true,
      supportsStructuredOutputs: true,
    }).chatModel(id);
  };

/** The package sends `reasoning_content` back on every turn only for ids that it knows, so an alias goes in as one. */
const deepseek: Provider["load"] = async (id, settings) => {
  const { createDeepSeek } = await import("@ai-sdk/deepseek");
  if (/deepseek-v4|^deepseek-(flash|pro)/.test(id)) return createDeepSeek(settings).chat(id);
  const renamed: typeof fetch = (url, init) =>
    settings.fetch(url, { ...init, body: JSON.stringify({ ...JSON.parse(String(init?.body)), model: id }) });
  return createDeepSeek({ ...settings, fetch: renamed }).chat("deepseek-v4-pro");
};

/** Each provider's package is loaded on its first call. */
export const PROVIDERS: Readonly<Record<string, Provider>> = {
  deepseek: { load: deepseek, jsonMode: true },
  openai: {
    load: async (id, settings) => (await import("@ai-sdk/openai")).createOpenAI(settings).chat(id),
    jsonMode: true,
  },
  anthropic: {
    load: async (id, settings) => (await import("@ai-sdk/anthropic")).createAnthropic(settings).messages(id),
  },
  ollama: {
    load: compatible("ollama", () => ({ baseURL: "http://127.0.0.1:11434/v1" })),
    jsonMode: true,
    contextTokens: 4096,
  },
  "openai-compatible": {
    load: compatible("openai-compatible", () => ({ apiKey: process.env.LOOPWRIGHT_MODEL_KEY })),
    jsonMode: true,
  },
};
