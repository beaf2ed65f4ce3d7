import { copyOf, type Json } from "../journal/json.js";
import { hasReferences } from "../journal/secrets.js";
import type { Environment } from "./environment.js";
import { parse, type Schema } from "./schema.js";

/** Validates recorded data with its secrets in place, and gives the result with references again. */
export async function parseRecorded(
  { vault, replaying }: Environment,
  schema: Schema | undefined,
  value: Json | undefined,
  code: string,
  what: string,
): Promise<unknown> {
  if (!schema || !hasReferences(value)) return parse(schema, copyOf(value), code, what);
  // An exported run has no secrets to reveal, and a schema may refuse what stands in for one.
  if (replaying) return parse(schema, copyOf(value), code, what).catch(() => copyOf(value));
  return vault.encode(await parse(schema, await vault.reveal(value), code, what), what);
}
