import { shape } from "../harness/shape.js";
import type { Schema } from "../runtime/schema.js";

export { shape };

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
