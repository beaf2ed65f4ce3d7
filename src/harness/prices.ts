import { createRequire } from "node:module";

/** Dollars per million tokens, which is also millionths of a dollar per token. */
export interface Price {
  input: number;
  output: number;
  /** Default: the price of other input. */
  cachedInput?: number;
}

export interface Tokens {
  /** Cached tokens included. */
  input: number;
  output: number;
  cached?: number;
}

/** Gives a call's estimated cost in millionths of a dollar. */
export type Pricing = (tokens: Tokens) => number;

type Table = typeof import("@pydantic/genai-prices");

export function fixedPricing({ input, output, cachedInput = input }: Price): Pricing {
  return ({ input: all, output: out, cached = 0 }) =>
    Math.ceil((all - cached) * input + cached * cachedInput + out * output);
}

/** The published price of a provider's model, if there is one. The table is large, so it is loaded when first needed. */
export function listedPricing(provider: string, modelId: string): Pricing | undefined {
  const { calcPrice } = createRequire(import.meta.url)("@pydantic/genai-prices") as Table;
  // AI SDK models name their API too: "openai.chat".
  const providerId = provider.split(".")[0] as string;
  const usd = ({ input, output, cached = 0 }: Tokens): number | undefined =>
    calcPrice({ input_tokens: input, output_tokens: output, cache_read_tokens: Math.min(cached, input) }, modelId, {
      providerId,
    })?.total_price;
  if (usd({ input: 1, output: 1 }) === undefined) return undefined;
  return (tokens) => Math.ceil((usd(tokens) ?? 0) * 1e6);
}
