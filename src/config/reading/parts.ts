import { z } from "zod";
import { readChoice, readFlag, readText } from "./scalars.js";
import { leaf } from "./walk.js";

/** An optional key, with what an editor says of it. */
export const may = <Schema extends z.ZodType>(schema: Schema, about: string): z.ZodOptional<Schema> =>
  schema.optional().describe(about);
/** A part that the editors' schema defines once. */
export function named<Schema extends z.ZodType>(id: string, schema: Schema, description?: string): Schema {
  z.globalRegistry.add(schema, { id, ...(description ? { description } : {}) });
  return schema;
}
export const byName = <Schema extends z.ZodType>(each: Schema) => z.record(z.string(), each);
export const choice = <const Choice extends string>(
  choices: readonly Choice[],
  synonyms?: Record<string, NoInfer<Choice>>,
) => leaf(z.enum(choices), readChoice(choices, synonyms));
export const orVariable = (schema: z.ZodType): z.ZodType => z.union([schema, z.string().regex(/^\$\{.+\}$/)]);
export const text = leaf(z.string(), readText);
export const flag = named("flag", leaf(orVariable(z.boolean()), readFlag));
