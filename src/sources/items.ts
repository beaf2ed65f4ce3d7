import type { JsonObject } from "../journal/json.js";
import type { AnyTask } from "../runtime/context.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import type { AnyRecipe, InputFile, Reading } from "./recipe.js";
import { readTableItems } from "./table-items.js";
import { decodeText } from "./tables/decode.js";
import { parseExactly, readJsonLines, syntaxProblem } from "./tables/json-rows.js";
import { unreadable } from "./tables/table.js";

const JSON_EXTENSIONS = [".json", ".jsonl"];
const ALL_EXTENSIONS = [...JSON_EXTENSIONS, ".csv", ".tsv", ".xlsx"];

/** The endings of the files that a loop takes from a folder, or nothing for any. A table needs fields to be known by. */
export function extensionsOf({ recipe, task }: { recipe: AnyRecipe; task: AnyTask }): readonly string[] | undefined {
  if (recipe.extensions || recipe.read) return recipe.extensions;
  return jsonSchemaOf(task.input)?.properties ? ALL_EXTENSIONS : JSON_EXTENSIONS;
}

function jsonItems(text: string, schema: JsonObject | undefined): Reading<unknown> {
  try {
    const whole = parseExactly(text);
    const isList = Array.isArray(whole) && schema?.type === "object";
    return { items: isList ? whole.map((item, index) => ({ item, row: index + 1 })) : [{ item: whole }] };
  } catch (error) {
    throw unreadable(syntaxProblem(error, text));
  }
}

function lineItems(text: string): Reading<unknown> {
  const records = readJsonLines(text, parseExactly);
  return {
    items: records.flatMap(({ number, value, problem }) => (problem ? [] : [{ item: value, row: number }])),
    problems: records.flatMap(({ number, problem }) => (problem ? [{ row: number, message: problem }] : [])),
  };
}

/**
 * How a loop with no reader of its own reads: a `.json` file is one item, or a list of them if the task takes an object; a
 * `.jsonl` file has one to a line, and a table one to a row.
 */
export async function readItems({ name, bytes }: InputFile, task: AnyTask): Promise<Reading<unknown>> {
  const schema = jsonSchemaOf(task.input);
  if (/\.json$/i.test(name)) return jsonItems(decodeText(bytes), schema);
  if (/\.(jsonl|ndjson)$/i.test(name)) return lineItems(decodeText(bytes));
  if (/\.(csv|tsv|xlsx?)$/i.test(name)) return readTableItems(bytes, schema);
  throw unreadable(`This loop reads ${ALL_EXTENSIONS.join(", ")} files.`);
}
