import type { LanguageModelV3, SharedV3ProviderOptions } from "@ai-sdk/provider";
import { sha256 } from "../journal/json.js";
import { checkKeys, checkOneOf, count, type Duration, misuse, positiveMs, shown } from "../runtime/definition.js";
import { PERSONAL_KINDS, type PersonalKind } from "./personal.js";
import { fixedPricing, listedPricing, type Price, type Pricing } from "./prices.js";
import { type Connection, listeningFetch, PROVIDERS } from "./providers.js";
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
  /** Default: 4,096, or a quarter of `contextTokens`. It is what a call reserves from the budget for its output. */
  maxOutputTokens?: number;
  /** Its window. An agent with no `context` of its own keeps within it. Default: 4,096 for Ollama, else unknown. */
  contextTokens?: number;
  temperature?: number;
  /** Passed to the provider as they are, such as a thinking switch. */
  providerOptions?: SharedV3ProviderOptions;
  /** For a whole reply. Default: `"10m"`. */
  timeout?: Duration;
  /** For a stream that has gone silent. Default: `"2m"`. */
  idleTimeout?: Duration;
  /** Default: 3 attempts. After them comes the fallback, or else the run escalates as `model_unavailable`. */
  retry?: Retry;
  /** Tried in order when this one fails. After 5 failures in a row it is passed over, and probed every 30 seconds. */
  fallback?: Model | LanguageModel | readonly (Model | LanguageModel)[];
  /** Calls at once from one process, shared by the models at its provider and address. Default: 10. For a rate, see `caps`. */
  concurrency?: number;
  /** Personal data that it and its fallbacks see only as placeholders. `true` means every kind. Default: none. */
  mask?: boolean | readonly PersonalKind[];
}

/** A model with its limits and price, as `model()` gives it. */
export interface Model extends ModelParts {
  /** `provider:id`. */
  readonly name: string;
  readonly contextTokens?: number;
  readonly maxOutputTokens: number;
}

/** @internal */
interface ModelParts extends Pick<ModelOptions, "temperature" | "providerOptions" | "concurrency"> {
  /** The provider at one address. `concurrency` is shared within it, and opaque fields never leave it. */
  readonly endpoint: string;
  /** The names under which `caps.providers` may list it. */
  readonly provider: string;
  readonly origin?: string;
  readonly timeoutMs: number;
  readonly idleTimeoutMs: number;
  readonly retry: RetryPolicy;
  readonly mask: readonly PersonalKind[];
  readonly jsonMode?: boolean;
  readonly fallbacks: readonly Model[];
  /** The keys that it was given in code, which a server may repeat in an error. */
  credentials(): string[];
  /** Those of its options that it does not show otherwise. */
  written(): Pick<ModelOptions, "url" | "price">;
  pricing(): Pricing | undefined;
  load(): Promise<LanguageModelV3>;
}

type Source = Pick<LanguageModel, "provider" | "modelId"> & Pick<Model, "load" | "jsonMode" | "contextTokens">;

const CALLING = ["url", "key", "headers", "timeout", "idleTimeout", "retry", "fallback", "concurrency"];
const PROMPTING = ["price", "maxOutputTokens", "contextTokens", "temperature", "providerOptions", "mask"];

function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

function named(spec: string, { url, key, headers }: Connection): Source {
  const [, provider = "", modelId = ""] = /^([^:]+):(.+)$/.exec(spec) ?? [];
  const known = Object.hasOwn(PROVIDERS, provider) ? PROVIDERS[provider] : undefined;
  if (!known)
    throw misuse(
      `A model is written provider:id, not ${shown(spec)}. Providers: ${Object.keys(PROVIDERS).join(", ")}.`,
    );
  if (url === undefined && provider === "openai-compatible")
    throw misuse(`The model ${spec} needs the URL of its server.`);
  if (url !== undefined && !(URL.canParse(url) && /^https?:/i.test(url))) {
    throw misuse(`The URL of the model ${spec} must begin with http:// or https://, not ${shown(url)}.`);
  }
  return {
    ...known,
    provider,
    modelId,
    load: once(() => known.load(modelId, { baseURL: url, apiKey: key, headers, fetch: listeningFetch })),
  };
}

function given(source: LanguageModel): Source {
  if (!["v3", "v4"].includes(source?.specificationVersion) || typeof source.doStream !== "function") {
    throw misuse(`A model must be model("provider:id"), or an AI SDK model of specification v3 or v4.`);
  }
  // For text and tools, which is all that is sent, the two specifications have the same shape.
  return { provider: source.provider, modelId: source.modelId, load: async () => source as unknown as LanguageModelV3 };
}

function pricingOf({ provider, modelId }: Source, price: Price | undefined, what: string): Model["pricing"] {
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

function credentialsIn({ key = "", headers = {} }: Connection): string[] {
  const signed = Object.entries(headers).filter(([name]) => /auth|key|token|secret/i.test(name));
  return [key, ...signed.map(([, value]) => value.replace(/^\w+ /, ""))];
}

/** Names a model as `provider:id`, or gives an AI SDK model limits and a price. Nothing is loaded or sent until a call. */
export function model(which: string | LanguageModel, options: ModelOptions = {}): Model {
  checkKeys(options, [...CALLING, ...PROMPTING], "model");
  const source = typeof which === "string" ? named(which, options) : given(which);
  const name = `${source.provider}:${source.modelId}`;
  const what = `model "${name}"`;
  const { url, concurrency, mask = false, fallback = [], contextTokens = source.contextTokens } = options;
  const kinds = mask === true ? PERSONAL_KINDS : mask === false ? [] : [mask].flat();
  for (const kind of kinds) checkOneOf(kind, PERSONAL_KINDS, `${what}: mask`);
  if (contextTokens !== undefined) count(contextTokens, `${what}: contextTokens`);
  const usualOutput = Math.min(4096, Math.ceil((contextTokens ?? Number.POSITIVE_INFINITY) / 4));
  const origin = url === undefined ? undefined : new URL(url).origin;
  return {
    name,
    // AI SDK models name their API too: "openai.chat".
    provider: source.provider.split(".")[0] as string,
    origin,
    // The address is hashed because this goes into the journal, and a URL may hold a key.
    endpoint: origin === undefined ? source.provider : `${source.provider}@${sha256(origin).slice(0, 8)}`,
    load: source.load,
    credentials: () => credentialsIn(options),
    written: () => ({ url, price: options.price }),
    jsonMode: source.jsonMode,
    pricing: pricingOf(source, options.price, what),
    maxOutputTokens: count(options.maxOutputTokens ?? usualOutput, `${what}: maxOutputTokens`),
    contextTokens,
    temperature: options.temperature,
    providerOptions: options.providerOptions,
    timeoutMs: positiveMs(options.timeout ?? "10m", `${what}: timeout`),
    idleTimeoutMs: positiveMs(options.idleTimeout ?? "2m", `${what}: idleTimeout`),
    retry: toRetryPolicy(options.retry, what),
    concurrency: concurrency === undefined ? undefined : count(concurrency, `${what}: concurrency`),
    mask: kinds,
    fallbacks: [fallback]
      .flat()
      .flatMap((each) => chainOf(toModel(each)))
      .map((each) => masking(each, kinds)),
  };
}

export function toModel(source: Model | LanguageModel): Model {
  return typeof source === "object" && source !== null && "load" in source ? source : model(source);
}

/** A model that, with its fallbacks, also masks these kinds. */
export function masking(base: Model, kinds: readonly PersonalKind[]): Model {
  return { ...base, mask: [...base.mask, ...kinds], fallbacks: base.fallbacks.map((each) => masking(each, kinds)) };
}

/** A model and its fallbacks, in the order in which they are tried. */
export const chainOf = (first: Model): Model[] => [first, ...first.fallbacks];
