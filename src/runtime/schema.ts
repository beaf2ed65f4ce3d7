import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { LoopwrightError } from "../journal/errors.js";
import { isObject, type JsonObject } from "../journal/json.js";
import { misuse } from "./definition.js";

/** Any Standard Schema: zod, Valibot, ArkType and others. */
export type Schema<Input = unknown, Output = Input> = StandardSchemaV1<Input, Output>;

export function checkSchema(schema: unknown, what: string): void {
  if (schema === undefined || typeof (schema as Schema | null)?.["~standard"]?.validate === "function") return;
  throw misuse(`${what} must be a Standard Schema, such as z.object({ … }).`);
}

function describe(issues: readonly StandardSchemaV1.Issue[]): string {
  const lines = issues.slice(0, 10).map(({ path = [], message }) => {
    const place = path.map((part) => String(typeof part === "object" ? part.key : part)).join(".");
    return place ? `${place}: ${message}` : message;
  });
  return lines.join("; ") + (issues.length > 10 ? `; and ${issues.length - 10} more` : "");
}

/** Gives the parsed value, or throws an error with this code that names each bad field. */
export async function parse<T>(
  schema: Schema<unknown, T> | undefined,
  value: unknown,
  code: string,
  what: string,
): Promise<T> {
  if (!schema) return value as T;
  const result = await schema["~standard"].validate(value);
  if (result.issues) throw new LoopwrightError(code, `${what} is not valid. ${describe(result.issues)}`);
  return result.value;
}

const converted = new WeakMap<object, JsonObject | undefined>();

/** The JSON Schema of what a schema accepts, where it has one. */
export function jsonSchemaOf(schema: Schema | undefined): JsonObject | undefined {
  if (!schema) return undefined;
  if (!converted.has(schema)) {
    try {
      const { jsonSchema } = schema["~standard"] as Partial<StandardJSONSchemaV1.Props>;
      converted.set(schema, jsonSchema && JSON.parse(JSON.stringify(jsonSchema.input({ target: "draft-07" }))));
    } catch {
      // A schema with no JSON form, such as one for a Date, still validates.
      converted.set(schema, undefined);
    }
  }
  return converted.get(schema);
}

/** A deep copy of what a schema gave. Plain data and dates are copied, and instances of other classes are shared. */
export function copyParsed<T>(value: T, finish: (copy: object) => object = (copy) => copy): T {
  if (value instanceof Date) return new Date(value) as T;
  if (Array.isArray(value)) return finish(value.map((item) => copyParsed(item, finish))) as T;
  if (!isObject(value) || ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return value;
  return finish(Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyParsed(item, finish)]))) as T;
}

/** What a schema makes of a value that it has accepted before, if it can say so at once. Otherwise the value itself. */
export function parseAtOnce(schema: Schema | undefined, value: unknown): unknown {
  const result = schema?.["~standard"].validate(value);
  if (result instanceof Promise) result.catch(() => {});
  return !result || result instanceof Promise || result.issues ? value : result.value;
}
