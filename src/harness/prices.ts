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

const MILLION = 1e6;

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
  const quote = ({ input, output, cached = 0 }: Tokens): ReturnType<Table["calcPrice"]> =>
    calcPrice({ input_tokens: input, output_tokens: output, cache_read_tokens: Math.min(cached, input) }, modelId, {
      providerId,
    });
  const usd = (tokens: Tokens): number => quote(tokens)?.total_price ?? 0;
  const now = (): Pricing => {
    const nothing = quote({ input: 0, output: 0 });
    const isFlat = Object.values(nothing?.model_price ?? {}).every((price) => typeof price !== "object");
    if (!isFlat || nothing?.total_price !== 0) return (tokens) => Math.ceil(usd(tokens) * MILLION);
    return fixedPricing({
      input: usd({ input: MILLION, output: 0 }),
      output: usd({ input: 0, output: MILLION }),
      cachedInput: usd({ input: MILLION, output: 0, cached: MILLION }),
    });
  };
  if (!quote({ input: 1, output: 1 })) return undefined;
  // A lookup is slow, and some prices change with the time of day, so one serves until the minute ends.
  let known: { minute: number; pricing: Pricing } | undefined;
  return (tokens) => {
    const minute = Math.floor(Date.now() / 60_000);
    if (known?.minute !== minute) known = { minute, pricing: now() };
    return known.pricing({ ...tokens, cached: Math.min(tokens.cached ?? 0, tokens.input) });
  };
}
