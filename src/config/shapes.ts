import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import { z } from "zod";
import { messageOf } from "../journal/errors.js";
import { isObject, type Json, type JsonObject } from "../journal/json.js";
import type { Schema } from "../runtime/schema.js";
import { literalOf } from "./expressions/template.js";
import { both, say, suggestion } from "./problems.js";
import { colonSlip } from "./reading/lines.js";
import { type Source, slipIn } from "./reading/scalars.js";
import { entryOf, type List, type Mapping, type Node, type Scalar } from "./reading/tree.js";

const TYPES: readonly [names: string[], JsonObject][] = [
  [["text", "string", "str", "文本", "字符串"], { type: "string" }],
  [["number", "float", "double", "decimal", "数字"], { type: "number" }],
  [["integer", "int", "整数"], { type: "integer" }],
  [["boolean", "bool", "布尔"], { type: "boolean" }],
  [["date", "日期"], { type: "string", format: "date" }],
  [["list", "array", "列表"], { type: "array" }],
  [["object", "map"], { type: "object" }],
  [["any"], {}],
];
const JSON_TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const ONE_SCHEMA = "items additionalItems additionalProperties contains propertyNames not if then else".split(" ");
const SCHEMA_LISTS = "anyOf oneOf allOf prefixItems".split(" ");
const SCHEMAS_BY_NAME = "properties patternProperties $defs definitions dependentSchemas".split(" ");
const KEYWORDS = [
  ...ONE_SCHEMA,
  ...SCHEMA_LISTS,
  ...SCHEMAS_BY_NAME,
  ..."$schema $id $ref $comment type enum const required title description default examples format pattern".split(" "),
  ..."minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems".split(" "),
  ..."uniqueItems minProperties maxProperties dependentRequired deprecated readOnly writeOnly".split(" "),
];

const typeNamed = (name: string): JsonObject | undefined =>
  TYPES.find(([names]) => names.includes(name.normalize("NFKC").trim().toLowerCase()))?.[1];

/** Its description is in brackets at the end, and a "?" before that makes it optional. */
function partsOf(text: string): { type: string; isOptional: boolean; description?: string } {
  const [, bare = "", description] = /^(.*?)(?:[(（](.*)[)）])?$/s.exec(text.trim()) ?? [];
  const type = bare.trim().replace(/^optional |[?？]$/i, "");
  return { type, isOptional: type !== bare.trim(), description };
}

function shortType(type: string): JsonObject | undefined {
  const [, inner] = /^(?:list|array) of (.+?)s?$/i.exec(type) ?? /^(.+)\[\]$/.exec(type) ?? [];
  if (inner !== undefined) {
    const items = shortType(inner);
    return items && { type: "array", items };
  }
  const choices = type.split(/[|｜]/).map((each) => each.trim());
  return choices.length > 1 && !choices.includes("") ? choicesOf(choices.map(literalOf)) : typeNamed(type);
}

function choicesOf(choices: Json[]): JsonObject {
  const types = choices.map((each) => (each === null ? { type: "null" } : typeNamed(String(each))));
  if (types.every((each) => each !== undefined)) return { anyOf: types };
  return { ...(choices.every((each) => typeof each === "string") ? { type: "string" } : {}), enum: choices };
}

function dataOf(node: Node): Json {
  if (node.kind === "scalar") return node.plain ? literalOf(node.text) : node.text;
  if (node.kind === "list") return node.items.map(dataOf);
  return Object.fromEntries(node.entries.map(({ key, value }) => [key.text, dataOf(value)]));
}

/** `{ type: string, description: string }` is two fields, and `{ type: string, description: Its name }` a schema. */
function isJsonSchema(node: Mapping): boolean {
  const isType = (value: Node): boolean => value.kind === "scalar" && !!shortType(partsOf(value.text).type);
  const has = (key: string, kind: Node["kind"]): boolean => entryOf(node, key)?.kind === kind;
  if (has("$schema", "scalar") || has("$ref", "scalar") || SCHEMA_LISTS.some((key) => has(key, "list"))) return true;
  const type = entryOf(node, "type");
  const types = type ? [dataOf(type)].flat().map(String) : [];
  if (types.length === 0) return node.entries.length === 1 && has("enum", "list");
  if (!types.every((each) => JSON_TYPES.includes(each))) return false;
  if ((types[0] === "object" && has("properties", "mapping")) || (types[0] === "array" && has("items", "mapping")))
    return true;
  return node.entries.some(
    ({ key, value }) => KEYWORDS.includes(key.text) && !isType(value) && value.kind !== "mapping",
  );
}

class Translation {
  readonly #source: Source;
  hasJsonSchema = false;

  constructor(source: Source) {
    this.#source = source;
  }

  of(node: Node): JsonObject {
    if (node.kind === "scalar") return this.#type(node);
    if (node.kind === "list") return this.#list(node);
    if (!isJsonSchema(node)) return this.#fields(node);
    this.hasJsonSchema = true;
    this.#checkKeywords(node);
    return dataOf(node) as JsonObject;
  }

  #type(node: Scalar): JsonObject {
    const { type, description } = partsOf(node.text);
    const schema = shortType(type);
    if (schema) return description ? { ...schema, description } : schema;
    if (slipIn(node, this.#source)) return {};
    const cause = say(`"${type}" is not a type.`, `“${type}”不是类型。`);
    const choices = say('Choices are written "a | b | c".', "可选值请写成“a | b | c”。");
    const known = TYPES.flatMap(([names]) => names.slice(0, names[0] === "text" ? 2 : 1));
    this.#source.problems.add(node.at, both(cause, /[,，、/]/.test(type) ? choices : suggestion(type, known)));
    return {};
  }

  #list({ at, items }: List): JsonObject {
    const [first] = items;
    if (items.length <= 1) return { type: "array", ...(first ? { items: this.of(first) } : {}) };
    if (items.every(({ kind }) => kind === "scalar")) return choicesOf(items.map(dataOf));
    const en = 'A list has one shape for all of its items. If these are fields, leave out the "-" signs.';
    this.#source.problems.add(at, say(en, "列表只能写一种形状。如果这些是字段，请去掉各行开头的“-”。"));
    return {};
  }

  #fields({ at, entries }: Mapping): JsonObject {
    const { problems } = this.#source;
    const [first] = entries;
    if (entries.length === 1 && first?.key.text === "type" && JSON_TYPES.includes(String(dataOf(first.value)))) {
      const type = dataOf(first.value);
      const en = `This could be JSON Schema, or a field named "type". Write just ${type}; or for a field, "type: ${type} (what it is)".`;
      problems.add(
        at,
        say(
          en,
          `分不清这是 JSON Schema 还是名为 type 的字段。请直接写 ${type}；若是字段，请写“type: ${type} (说明)”。`,
        ),
      );
    }
    const fields = entries.map(({ key, value }) => {
      const slip = key.plain ? colonSlip(key.text) : undefined;
      if (slip) problems.add(key.at + slip.index, slip.words);
      const name = key.text.replace(/[?？]$/, "");
      const schema = this.of(value);
      const isOptional =
        name !== key.text || "default" in schema || (value.kind === "scalar" && partsOf(value.text).isOptional);
      return { name, schema, isOptional };
    });
    return {
      type: "object",
      properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])),
      required: fields.flatMap(({ name, isOptional }) => (isOptional ? [] : [name])),
    };
  }

  /** A validator passes over a keyword that it does not know, so a misspelt limit would be no limit. */
  #checkKeywords(node: Node): void {
    if (node.kind === "list") for (const item of node.items) this.#checkKeywords(item);
    if (node.kind !== "mapping") return;
    for (const { key, value } of node.entries) {
      const { text } = key;
      if (!KEYWORDS.includes(text) && !text.startsWith("x-")) {
        const cause = say(`JSON Schema has no keyword "${text}".`, `JSON Schema 里没有“${text}”。`);
        this.#source.problems.add(key.at, both(cause, suggestion(text, KEYWORDS)));
      } else if (SCHEMAS_BY_NAME.includes(text) && value.kind === "mapping")
        for (const entry of value.entries) this.#checkSchema(entry.value);
      else if (ONE_SCHEMA.includes(text) || SCHEMA_LISTS.includes(text)) this.#checkSchema(value);
    }
  }

  #checkSchema(node: Node): void {
    if (node.kind !== "scalar" || typeof dataOf(node) === "boolean") this.#checkKeywords(node);
    else {
      const en = `Inside JSON Schema, write "{ type: ${node.text} }".`;
      this.#source.problems.add(node.at, say(en, `在 JSON Schema 里要写成“{ type: ${node.text} }”。`));
    }
  }
}

/** Models and servers give null for an optional field that they have nothing for. */
function withoutNulls(value: unknown, schema: unknown): unknown {
  if (!isObject(schema)) return value;
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, schema.items));
  const { properties, required } = schema;
  if (!isObject(value) || !isObject(properties)) return value;
  const isAbsent = ([name, field]: [string, unknown]): boolean =>
    field === null &&
    typeof (properties[name] as JsonObject | undefined)?.type === "string" &&
    !(Array.isArray(required) && required.includes(name));
  const kept = Object.entries(value).filter((entry) => !isAbsent(entry));
  return Object.fromEntries(kept.map(([name, field]) => [name, withoutNulls(field, properties[name])]));
}

/** zod words its messages better and fills in defaults. It knows only a part of JSON Schema, so Ajv has the last word. */
function toSchema(json: JsonObject, isExact: boolean): Schema & StandardJSONSchemaV1 {
  const exact = isExact ? new AjvJsonSchemaValidator().getValidator(json) : undefined;
  let first: z.ZodType;
  try {
    first = z.fromJSONSchema(json);
  } catch (error) {
    if (!exact) throw error;
    first = z.unknown();
  }
  const validate = (given: unknown): StandardSchemaV1.Result<unknown> => {
    const { data: value, error } = first.safeParse(withoutNulls(given, json));
    const message = error ? undefined : exact?.(value).errorMessage;
    return error ? { issues: error.issues } : message ? { issues: [{ message }] } : { value };
  };
  return {
    "~standard": { version: 1, vendor: "loopwright", validate, jsonSchema: { input: () => json, output: () => json } },
  };
}

/** A shape in the short form or in JSON Schema. Fields that it does not name are let through. */
export function shapeOf(node: Node | undefined, source: Source): Schema | undefined {
  if (!node) return undefined;
  const [translation, before] = [new Translation(source), source.problems.count];
  const json = translation.of(node);
  try {
    return source.problems.count > before ? undefined : toSchema(json, translation.hasJsonSchema);
  } catch (error) {
    const cause = messageOf(error);
    return source.problems.add(
      node.at,
      say(`This is not valid JSON Schema: ${cause}`, `这不是有效的 JSON Schema：${cause}`),
    );
  }
}
