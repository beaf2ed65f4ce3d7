import { readUpTo } from "../sources/http.js";
import { parseExactly, syntaxProblem } from "../sources/tables/json-rows.js";
import { refusal } from "./refusal.js";

const MAX_DEPTH = 100;

/** A request's body, which is never read past the limit. */
export async function bytesOf(request: Request, limit: number): Promise<Uint8Array<ArrayBuffer>> {
  const tooLarge = (): Error => refusal("TOO_LARGE", `The body has more than ${limit} bytes, which is the limit.`);
  const declared = request.headers.has("transfer-encoding") ? null : request.headers.get("content-length");
  if (Number(declared) > limit) throw tooLarge();
  const cutOff = (): never => {
    throw refusal("BAD_REQUEST", "The body did not arrive whole.");
  };
  // With a length to go by, reading it at once is several times as quick as a stream.
  const bytes =
    declared === null
      ? (await readUpTo(request, limit).catch(cutOff)).bytes
      : await request.arrayBuffer().catch(cutOff);
  if (bytes.byteLength > limit) throw tooLarge();
  return new Uint8Array(bytes);
}

function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

/** No body is read as `{}`. */
export function jsonOf(bytes: Uint8Array): unknown {
  let [text, value]: [string, unknown] = ["", undefined];
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    value = parseExactly(text.trim() === "" ? "{}" : text);
  } catch (error) {
    throw refusal("BAD_REQUEST", `The body cannot be read. ${text ? syntaxProblem(error, text) : "It is not UTF-8."}`);
  }
  if (isTooDeep(value)) throw refusal("BAD_REQUEST", `The body is nested more than ${MAX_DEPTH} deep.`);
  return value;
}
