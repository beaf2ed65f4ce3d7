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
