import type { Message } from "./source.js";
import { parseKeepingLongIds, syntaxProblem } from "./tables/json-rows.js";

/** JSON from outside as a message, which is an unreadable one if the bytes are not JSON. */
export function jsonMessage(bytes: Uint8Array): Message {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return { unreadable: "It is not UTF-8.", text: new TextDecoder().decode(bytes) };
  }
  try {
    return { data: parseKeepingLongIds(text) };
  } catch (error) {
    return { unreadable: text.trim() === "" ? "It is empty." : syntaxProblem(error, text), text };
  }
}
