import type { ModelTerms } from "../journal/forks.js";
import { plain } from "../journal/json.js";
import { ABSENT_MODEL } from "./absent-model.js";
import { type Model, type ModelOptions, model } from "./model.js";

/** An address with a user or a query may hold a key. */
export const mayHoldKey = (text: string): boolean => /:\/\/.*[@?]/.test(text);

/** A model as the store may keep it. Keys and headers are left out, and so is an address that may hold one. */
export function termsOf(given: Model): ModelTerms {
  const { name, contextTokens, maxOutputTokens, temperature, providerOptions, mask, fallbacks } = given;
  const { url, price } = given.written();
  const address = url === undefined || mayHoldKey(url) ? { unaddressed: url && true } : { url };
  const terms = { name, contextTokens, maxOutputTokens, temperature, providerOptions, mask, price, ...address };
  return plain({ ...terms, fallback: fallbacks.map(termsOf) }, "A model's options") as ModelTerms;
}

const fallbacksIn = ({ fallback }: ModelTerms): ModelTerms[] => (fallback ?? []) as ModelTerms[];

/** Whether the terms say where each of their models is. */
export const isAddressed = (terms: ModelTerms): boolean => !terms.unaddressed && fallbacksIn(terms).every(isAddressed);

/** The model again. Its key comes from this process's environment. */
export function modelOn(terms: ModelTerms): Model {
  const { name, unaddressed: _, ...options } = terms;
  return model(name, { ...(options as ModelOptions), fallback: fallbacksIn(terms).map(modelOn) });
}

/** A model of the same name and window that reaches no server. */
export function standInFor(terms: ModelTerms): Model {
  const { contextTokens, maxOutputTokens } = terms as ModelOptions;
  const options = { contextTokens, maxOutputTokens, price: { input: 0, output: 0 } };
  return { ...model(ABSENT_MODEL, { ...options, fallback: fallbacksIn(terms).map(standInFor) }), name: terms.name };
}
