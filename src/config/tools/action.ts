import { type Lookup, ToolFailure } from "../../harness/tool-contract.js";
import { messageOf } from "../../journal/errors.js";
import { type Json, mapStrings } from "../../journal/json.js";
import { parseKeepingLongIds } from "../../sources/tables/json-rows.js";
import type { Values } from "../expressions/expression.js";
import type { Variables } from "../variables.js";

export const DEFAULT_MAX_BYTES = 1_000_000;

export interface Answer {
  reply: Json;
  /** The HTTP status, or the exit code. */
  status: number;
}

/** A request, a command or a function: what a tool, its `confirm` or its `undo` does. */
export type Action = (values: Values, call: Lookup) => Promise<Answer>;

export interface Purpose {
  /** It changes something outside, so a failure that may hide a success is a lost reply. */
  isEffect: boolean;
  /** The statuses that are answers to it, beside those of success. */
  accept: readonly number[];
}

/** Works out what to send. If that fails, nothing was sent. */
export function beforeSending<Value>(make: () => Value): Value {
  try {
    return make();
  } catch (error) {
    throw new ToolFailure(messageOf(error), { code: "INVALID_INPUT" });
  }
}

/** A list or an object if the text is one, else the text. */
export function dataIn(text: string): Json {
  try {
    return /^\s*[[{]/.test(text) ? parseKeepingLongIds(text) : text;
  } catch {
    return text;
  }
}

export const blanked = (reply: Json, variables: Variables): Json =>
  mapStrings(reply, (text) => variables.blank(text, "reply"));
