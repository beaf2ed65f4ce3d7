import { type Reply, textOf } from "../harness/reply.js";
import { messageOf } from "../journal/errors.js";
import type { Json } from "../journal/json.js";
import { parseRecorded } from "../runtime/recorded.js";
import { jsonSchemaOf, type Schema } from "../runtime/schema.js";
import type { Slice } from "../runtime/slice.js";

/** `given` is what the model wrote, and `value` what the schema made of it. */
export type Reading = { given: Json; value: unknown } | { kind: "empty" | "refusal" | "malformed"; problem: string };

/** Asked for in words, since many servers ignore a forced tool or a JSON Schema mode. */
export function outputInstructions(output: Schema | undefined): string {
  if (!output) return "";
  const { $schema: _, ...schema } = jsonSchemaOf(output) ?? {};
  const shape = Object.keys(schema).length > 0 ? ` It must fit this JSON Schema:\n${JSON.stringify(schema)}` : "";
  return `When you have finished, reply with one json value and nothing else.${shape}`;
}

/** The whole text, or else its only code fence. A broken value is never repaired, and none is picked out of prose. */
function jsonIn(written: string): Json {
  // Small models copy the tags that their chat template puts around a tool's result.
  const text = /^<(\w+)>([\s\S]*)<\/\1>$/.exec(written)?.[2]?.trim() ?? written;
  const pieces = text.split("```");
  const isWhole = pieces.length < 3 || /^[{["]/.test(text);
  if (isWhole) return JSON.parse(text) as Json;
  const body = text.slice(text.indexOf("```") + 3, text.lastIndexOf("```"));
  return JSON.parse(body.replace(/^json/i, "")) as Json;
}

/** Reads a reply that makes no calls as the agent's output. */
export async function readAnswer(slice: Slice, reply: Reply, output: Schema | undefined): Promise<Reading> {
  const malformed = (problem: string): Reading => ({ kind: "malformed", problem });
  if (reply.finish === "length") return malformed("The reply was cut off at the length limit. Give a shorter one.");
  if (reply.finish === "content-filter") return { kind: "refusal", problem: "The model's provider refused to answer." };
  if (reply.content.some(({ type }) => type === "tool-call"))
    return malformed("No tool was run. Give your final answer.");
  const text = textOf(reply);
  if (text === "") return { kind: "empty", problem: "The reply was empty." };
  if (!output) return { given: text, value: text };
  try {
    const given = jsonSchemaOf(output)?.type === "string" && !text.startsWith('"') ? text : jsonIn(text);
    return { given, value: await slice.hold(parseRecorded(slice.env, output, given, "INVALID_OUTPUT", "The reply")) };
  } catch (error) {
    const problem = error instanceof SyntaxError ? "The reply is not valid JSON." : messageOf(error);
    return malformed(`${problem} Reply with the json value alone.`);
  }
}
