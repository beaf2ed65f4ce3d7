import type { InputFile, Reading } from "./recipe.js";
import { decodeText } from "./tables/decode.js";
import { parseExactly, readJsonLines, syntaxProblem } from "./tables/json-rows.js";
import { unreadable } from "./tables/table.js";

export const JSON_EXTENSIONS = [".json", ".jsonl"];

/** How a bare task's inputs are read: a `.json` file is one item, and a `.jsonl` file one per line. */
export function readJsonItems({ name, bytes }: InputFile): Reading<unknown> {
  if (!/\.(jsonl?|ndjson)$/i.test(name)) throw unreadable("This loop reads .json and .jsonl files.");
  const text = decodeText(bytes);
  if (/\.json$/i.test(name)) {
    try {
      return { items: [{ item: parseExactly(text) }] };
    } catch (error) {
      throw unreadable(syntaxProblem(error, text));
    }
  }
  const records = readJsonLines(text, parseExactly);
  return {
    items: records.flatMap(({ number, value, problem }) => (problem ? [] : [{ item: value, row: number }])),
    problems: records.flatMap(({ number, problem }) => (problem ? [{ row: number, message: problem }] : [])),
  };
}
