import { LoopwrightError, messageOf } from "../journal/errors.js";
import { isObject, type Json } from "../journal/json.js";
import { checkFunction, checkName, misuse } from "./definition.js";

/** Each is a sentence that says what must hold, with a pure function that gives whether it does. */
export type Rules<Facts> = Readonly<Record<string, (facts: Facts) => boolean>>;

/** A tool call that is done. */
export interface DoneCall {
  tool: string;
  input: Json;
  output: Json;
}

/** What a task has recorded so far. */
interface Progress<Input, Output, Outputs> {
  input: Input;
  /** Of its own steps by name; for a graph, of its nodes. */
  outputs: Outputs;
  /** The tool calls anywhere inside it, oldest first. */
  calls: readonly DoneCall[];
  /** Its own, once it has one. */
  output: Output | undefined;
}

export interface Conditions<Input, Output, Outputs = Readonly<Record<string, Json | undefined>>> {
  /** If one does not hold, the task fails as `precondition` and does nothing. */
  preconditions?: Rules<{ input: Input }>;
  /** If one does not hold, the task fails as `postcondition`. */
  postconditions?: Rules<{ input: Input; output: Output }>;
  /**
   * Checked after every step inside it. If one does not hold, the run is in safe mode: it begins no write, and a person
   * is asked. One that throws over an output that is not there yet holds.
   */
  invariants?: Rules<Progress<Input, Output, Outputs>>;
}

export type AnyConditions = Conditions<unknown, unknown>;

export const CONDITION_KEYS = ["preconditions", "postconditions", "invariants"] as const;

/** Checks the conditions among a definition's options, and gives them if there are any. */
export function conditionsOf(
  options: Partial<Record<(typeof CONDITION_KEYS)[number], unknown>>,
  what: string,
): AnyConditions | undefined {
  const given = CONDITION_KEYS.filter((key) => options[key] !== undefined);
  for (const key of given) {
    const rules = options[key];
    if (!isObject(rules)) throw misuse(`${what}: ${key} must give a function for each sentence: { "it is paid": … }.`);
    for (const [sentence, rule] of Object.entries(rules)) {
      checkName(sentence, `${what}: each sentence in ${key}`);
      checkFunction(rule, `${what}: "${sentence}"`);
    }
  }
  return given.length > 0 ? Object.fromEntries(given.map((key) => [key, options[key]])) : undefined;
}

/** Undefined if a rule holds. Otherwise a remark, which is empty if it simply said no. Only `true` is a yes. */
export function objection<Facts>(
  rule: (facts: Facts) => boolean,
  facts: Facts,
): { remark: string; threw: boolean } | undefined {
  try {
    const said: unknown = rule(facts);
    if (said === true) return undefined;
    if (said instanceof Promise) said.catch(() => {});
    const kind = said instanceof Promise ? "a promise" : said === undefined ? "nothing" : `a ${typeof said}`;
    return { remark: said === false ? "" : ` (it gave ${kind}, and must give true or false)`, threw: false };
  } catch (error) {
    return { remark: ` (it threw: ${messageOf(error)})`, threw: true };
  }
}

/** Throws, naming every rule that does not hold. */
export function insist<Facts>(
  kind: "precondition" | "postcondition",
  task: string,
  rules: Rules<Facts> | undefined,
  facts: Facts,
): void {
  const broken = Object.entries(rules ?? {}).flatMap(([sentence, rule]) => {
    const found = objection(rule, facts);
    return found ? [`"${sentence}"${found.remark}`] : [];
  });
  if (broken.length > 0)
    throw new LoopwrightError(kind.toUpperCase(), `A ${kind} of ${task} does not hold: ${broken.join("; ")}.`);
}
