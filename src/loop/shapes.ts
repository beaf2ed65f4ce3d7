import type { StandardJSONSchemaV1 } from "@standard-schema/spec";
import { isObject, type JsonObject } from "../journal/json.js";
import type { Schema } from "../runtime/schema.js";

/** A schema written by hand, so that the root entry need not load a schema library. `read` gives text for a bad value. */
export function shape<Value extends object>(
  json: JsonObject,
  read: (value: Record<string, unknown>) => Value | string,
): Schema<unknown, Value> & StandardJSONSchemaV1 {
  return {
    "~standard": {
      version: 1,
      vendor: "loopwright",
      validate(given) {
        const value = isObject(given) ? read(given) : "It must be an object.";
        return typeof value === "string" ? { issues: [{ message: value }] } : { value };
      },
      jsonSchema: { input: () => json, output: () => json },
    },
  };
}

export const hasText = (value: unknown): value is string => typeof value === "string" && value.trim() !== "";

/** An object whose fields are all text, and all required. */
export function texts<Field extends string>(fields: Record<Field, string>): Schema<unknown, Record<Field, string>> {
  const names = Object.keys(fields) as Field[];
  const properties = Object.fromEntries(names.map((name) => [name, { type: "string", description: fields[name] }]));
  return shape({ type: "object", properties, required: names }, (value) => {
    const missing = names.find((name) => !hasText(value[name]));
    return missing
      ? `"${missing}" must be text.`
      : (Object.fromEntries(names.map((name) => [name, value[name]])) as Record<Field, string>);
  });
}
