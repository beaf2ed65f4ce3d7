import { isObject } from "../journal/json.js";
import { wordsOf } from "../sources/typed.js";

export interface Field {
  name: string;
  required: boolean;
  schema: Record<string, unknown>;
}

/** The fields of a request's answer. Those of an object within it have dotted names. */
export function fieldsOf({ schema }: { schema?: Record<string, unknown> }): Field[] {
  if (!isObject(schema?.properties)) return [];
  const needed = Array.isArray(schema.required) ? schema.required : [];
  return Object.entries(schema.properties).flatMap(([name, given]) => {
    const field = { name, required: needed.includes(name), schema: isObject(given) ? given : {} };
    if (!isObject(field.schema.properties)) return [field];
    return fieldsOf(field).map((inner) => ({
      ...inner,
      name: `${name}.${inner.name}`,
      required: field.required && inner.required,
    }));
  });
}

/** What to write in a field: its choices, or the kind of value. */
export function choicesOf({ schema }: Field, lang = "en"): string {
  if (Array.isArray(schema.enum)) return schema.enum.map((value) => wordsOf(schema, lang)[value] ?? value).join("|");
  return schema.type === "boolean" ? "true|false" : typeof schema.type === "string" ? schema.type : "value";
}
