import { isObject, type Json } from "../journal/json.js";
import { blameFor, type Outcome } from "../runtime/outcome.js";
import { PAGING_TOOL } from "../runtime/permissions.js";
import type { ToolResult } from "./conversation.js";
import type { Attachment } from "./images.js";
import { cutCleanly } from "./personal.js";

/** An output as a model should see it, where that is not its JSON. */
export interface Shown {
  text: string;
  files?: readonly Attachment[];
}
export type Presenter = (output: never) => Shown;

const asJson = (output: unknown): Shown => ({
  text: typeof output === "string" ? output : JSON.stringify(output ?? null),
});

/** A call's outcome in words, whole. An error says whose fault it is and what to do. */
export function resultOf(outcome: Outcome<unknown>, present: Presenter = asJson): ToolResult {
  const { edited, reused, status } = outcome.observation ?? {};
  const notes = [
    edited === undefined ? "" : `A person changed the arguments to ${JSON.stringify(edited)} before approving.\n`,
    reused ? "This was already done, and was not done again. Its result was:\n" : "",
    status === "partial" && outcome.status === "done" ? "This result is incomplete.\n" : "",
  ].join("");
  if (outcome.status === "done") {
    const { text, files } = present(outcome.output as never);
    return { text: notes + text, files, isError: false };
  }
  const code = outcome.error?.code ?? outcome.status.toUpperCase();
  const { cause, hint } = blameFor(code, status);
  return { text: `${notes}${code} (cause: ${cause}): ${outcome.detail}\n${hint}`, isError: true };
}

function shapeOf(value: Json, depth: number): string {
  if (Array.isArray(value))
    return `a list of ${value.length}${value.length > 0 && depth > 0 ? `, the first being ${shapeOf(value[0] as Json, depth - 1)}` : ""}`;
  if (!isObject(value)) return value === null ? "null" : typeof value;
  const fields = Object.entries(value).slice(0, 12);
  return `{ ${fields.map(([key, inner]) => (depth > 0 && typeof inner === "object" && inner ? `${key}: ${shapeOf(inner, depth - 1)}` : key)).join(", ")} }`;
}

/** What a large result is, so that the model can tell which part it wants. JSON is parsed, even if it came as text. */
function outlineOf(text: string): string {
  try {
    if (/^\s*[[{]/.test(text)) return `JSON: ${shapeOf(JSON.parse(text) as Json, 2).slice(0, 200)}`;
  } catch {
    // Then it is only text.
  }
  return `${text.split("\n").length} lines`;
}

/** The longest start of a text that fits in so many bytes, which is what tokens are estimated from. */
export function head(text: string, bytes: number): string {
  const fitting = Buffer.from(text.slice(0, bytes))
    .subarray(0, bytes)
    .toString()
    .replace(/\uFFFD$/, "");
  return cutCleanly(text, fitting.length);
}

export const isLarge = (text: string, bytes: number): boolean => text.length > bytes || Buffer.byteLength(text) > bytes;

export function pagingNote(text: string, id: string, offset: number): string {
  return `[Cut off. The whole has ${text.length} characters (${outlineOf(text)}). For more: ${PAGING_TOOL}({"result":"${id}","offset":${offset}})]`;
}

/** The start of a result and a little of its end, where errors and totals are, with how to read the rest. */
export function truncated(text: string, id: string | undefined, bytes: number): string {
  if (!isLarge(text, bytes)) return text.toWellFormed();
  const start = head(text, Math.max(0, Math.floor(bytes * 0.85) - 300));
  const end = head(text.slice(-Math.max(1, Math.floor(bytes * 0.05))), bytes).replace(/^[\w@.+ ()-]{1,80}/, "");
  return `${start}\n${id ? pagingNote(text, id, start.length) : "[Cut off.]"}\n…${end}`.toWellFormed();
}
