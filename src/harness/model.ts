import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import { checkKeys, count, type Duration, misuse, positiveMs, shown } from "../runtime/definition.js";
import { fixedPricing, listedPricing, type Price, type Pricing } from "./prices.js";
import { type Connection, PROVIDERS } from "./providers.js";
import { type Retry, type RetryPolicy, toRetryPolicy } from "./retry.js";

/** A model from any AI SDK provider, of specification v3 or v4. */
export interface LanguageModel {
  readonly specificationVersion: "v3" | "v4";
  readonly provider: string;
  readonly modelId: string;
  doStream(options: never): PromiseLike<unknown>;
}

export interface ModelOptions extends Connection {
  /** In place of the price table, which may be wrong or may not know the model. */
  price?: Price;
  /** Default: 4,096. It is what a call reserves from the budget for its output. */
  maxOutputTokens?: number;
  temperature?: number;
  /** Passed to the provider as they are, such as a thinking switch. */
  providerOptions?: SharedV3ProviderOptions;
  /** For a whole reply. Default: `"10m"`. */
  timeout?: Duration;
  /** For a stream that has gone silent. Default: `"2m"`. */
  idleTimeout?: Duration;
  /** Default: 3 attempts. After them, the run escalates as `model_unavailable`. */
  retry?: Retry;
}

/** A model with its limits and price. */
export interface Model extends Pick<ModelOptions, "temperature" | "providerOptions"> {
  /** `provider:id`. */
  readonly name: string;
  readonly maxOutputTokens: number;
  readonly timeoutMs: number;
  readonly idleTimeoutMs: number;
  readonly retry: RetryPolicy;
  pricing(): Pricing | undefined;
  load(): Promise<LanguageModelV3>;
}

const KEYS = [
  "url",
  "key",
  "headers",
  "price",
  "maxOutputTokens",
  "temperature",
  "providerOptions",
  "timeout",
  "idleTimeout",
  "retry",
];

function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

function named(
  spec: string,
  { url, key, headers }: Connection,
): Pick<LanguageModel, "provider" | "modelId"> & Pick<Model, "load"> {
  const [, provider = "", modelId = ""] = /^([^:]+):(.+)$/.exec(spec) ?? [];
  const loader = Object.hasOwn(PROVIDERS, provider) ? PROVIDERS[provider] : undefined;
  if (!loader) {
    throw misuse(
      `A model is written provider:id, not ${shown(spec)}. Providers: ${Object.keys(PROVIDERS).join(", ")}.`,
    );
  }
  if (url === undefined && provider === "openai-compatible")
    throw misuse(`The model ${spec} needs the URL of its server.`);
  if (url !== undefined && !(URL.canParse(url) && /^https?:/i.test(url))) {
    throw misuse(`The URL of the model ${spec} must begin with http:// or https://, not ${shown(url)}.`);
  }
  return { provider, modelId, load: once(() => loader(modelId, { baseURL: url, apiKey: key, headers })) };
}

function given(source: LanguageModel): ReturnType<typeof named> {
  if (!["v3", "v4"].includes(source?.specificationVersion) || typeof source.doStream !== "function") {
    throw misuse(`A model must be model("provider:id"), or an AI SDK model of specification v3 or v4.`);
  }
  // For text and tools, which is all that is sent, the two specifications have the same shape.
  return { provider: source.provider, modelId: source.modelId, load: async () => source as unknown as LanguageModelV3 };
}

function pricingOf(provider: string, modelId: string, price: Price | undefined, what: string): Model["pricing"] {
  if (price === undefined) {
    // A server of one's own has no list price, whatever its model is called.
    if (["ollama", "openai-compatible", "scripted"].includes(provider)) return () => undefined;
    return once(() => listedPricing(provider, modelId));
  }
  checkKeys(price, ["input", "output", "cachedInput"], `${what}: price`);
  if (![price.input, price.output, price.cachedInput ?? 0].every((usd) => Number.isFinite(usd) && usd >= 0)) {
    throw misuse(`${what}: price needs input and output, in dollars per million tokens.`);
  }
  return once(() => fixedPricing(price));
}

/** Names a model as `provider:id`, or gives an AI SDK model limits and a price. Nothing is loaded or sent until a call. */
export function model(source: string | LanguageModel, options: ModelOptions = {}): Model {
  checkKeys(options, KEYS, "model");
  const { provider, modelId, load } = typeof source === "string" ? named(source, options) : given(source);
  const name = `${provider}:${modelId}`;
  const what = `model "${name}"`;
  return {
    name,
    load,
    pricing: pricingOf(provider, modelId, options.price, what),
    maxOutputTokens: count(options.maxOutputTokens ?? 4096, `${what}: maxOutputTokens`),
    temperature: options.temperature,
    providerOptions: options.providerOptions,
    timeoutMs: positiveMs(options.timeout ?? "10m", `${what}: timeout`),
    idleTimeoutMs: positiveMs(options.idleTimeout ?? "2m", `${what}: idleTimeout`),
    retry: toRetryPolicy(options.retry, what),
  };
}

export function toModel(source: Model | LanguageModel): Model {
  return typeof source === "object" && source !== null && "load" in source ? source : model(source);
}
