import type { LanguageModelV3 } from "@ai-sdk/provider";

export interface Connection {
  /** The base URL. Default: the provider's own. */
  url?: string;
  /** Default: the provider's usual variable; `LOOPWRIGHT_MODEL_KEY` for `openai-compatible`. */
  key?: string;
  headers?: Record<string, string>;
}

type Loader = (
  id: string,
  settings: { baseURL?: string; apiKey?: string; headers?: Record<string, string> },
) => Promise<LanguageModelV3>;

const compatible =
  (name: string, defaults: () => { baseURL?: string; apiKey?: string }): Loader =>
  async (id, { baseURL = defaults().baseURL, apiKey = defaults().apiKey, headers }) => {
    const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
    return createOpenAICompatible({ name, baseURL: baseURL as string, apiKey, headers, includeUsage: true }).chatModel(
      id,
    );
  };

/** Each provider's package is loaded on its first call. */
export const PROVIDERS: Readonly<Record<string, Loader>> = {
  deepseek: async (id, settings) => (await import("@ai-sdk/deepseek")).createDeepSeek(settings).chat(id),
  openai: async (id, settings) => (await import("@ai-sdk/openai")).createOpenAI(settings).chat(id),
  anthropic: async (id, settings) => (await import("@ai-sdk/anthropic")).createAnthropic(settings).messages(id),
  ollama: compatible("ollama", () => ({ baseURL: "http://127.0.0.1:11434/v1" })),
  "openai-compatible": compatible("openai-compatible", () => ({ apiKey: process.env.LOOPWRIGHT_MODEL_KEY })),
};
