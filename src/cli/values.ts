import { readFile, stat } from "node:fs/promises";
import type { Grant } from "../runtime/answers.js";
import type { Request } from "../runtime/views.js";
import { fileProblem } from "../sources/intake.js";
import { decodeText } from "../sources/tables/decode.js";
import { parseExactly, syntaxProblem } from "../sources/tables/json-rows.js";
import { checkSize, unreadable } from "../sources/tables/table.js";
import { typed, withFields } from "../sources/typed.js";
import { usageError } from "./usage.js";

function pairsOf(given: readonly string[], flag: string): [string, string][] {
  return given.map((pair) => {
    const at = pair.indexOf("=");
    if (at < 1) throw usageError(`${flag} takes name=value, not "${pair}".`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  });
}

export const setsOf = (given: readonly string[] = []): [string, string][] => pairsOf(given, "--set");

/** The value of an answer. One that is not an object is set as `value`. */
export function answerOf({ schema }: Request, base: unknown, pairs: readonly (readonly [string, string])[]): unknown {
  if (pairs.length === 0) return base;
  const [[name, text] = ["", ""]] = pairs;
  const isScalar = schema !== undefined && schema.type !== "object" && pairs.length === 1 && name === "value";
  return isScalar ? typed(text, schema) : withFields(base, pairs, schema);
}

export function grantOf(given: readonly string[] = []): Grant | undefined {
  const pairs = pairsOf(
    given.flatMap((each) => each.split(",")),
    "--grant",
  );
  return pairs.length === 0
    ? undefined
    : Object.fromEntries(pairs.map(([unit, text]) => [unit, /^[\d.]+$/.test(text) ? Number(text) : text]));
}

export async function readBytes(file: string): Promise<Uint8Array> {
  try {
    checkSize((await stat(file)).size);
    return await readFile(file);
  } catch (error) {
    throw unreadable(`${file}: ${fileProblem(file, error).message}`);
  }
}

/** A value from a JSON or YAML file. */
export async function readValue(file: string): Promise<unknown> {
  const bytes = await readBytes(file);
  let text = "";
  try {
    text = decodeText(bytes);
    return /\.ya?ml$/i.test(file) ? (await import("yaml")).parse(text) : parseExactly(text);
  } catch (error) {
    throw unreadable(
      `${file}: ${error instanceof SyntaxError ? syntaxProblem(error, text) : fileProblem(file, error).message}`,
    );
  }
}
