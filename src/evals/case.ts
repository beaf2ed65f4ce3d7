import { z } from "zod";
import { RUN_STATUSES } from "../journal/events.js";
import { isObject, type Json, type JsonObject, plain } from "../journal/json.js";
import type { Grant } from "../runtime/answers.js";
import { checkName, type Duration, misuse, toMs } from "../runtime/definition.js";
import type { StandIn } from "../runtime/environment.js";
import { faultIn } from "./match.js";

/** A file's content, written into the case. */
export type Content = { text: string } | { base64: string };

/** What the loop is given: an item as its task takes it, or a file for its recipe to read, by its path or in full. */
export interface Given {
  input?: Json;
  file?: string | ({ name: string } & Content);
}

interface Reply {
  /** A pattern for the request. Default: the first that is open. */
  to?: Json;
  /** The trial does not fail if no such request is open. */
  optional?: boolean;
}

/** One thing that happens from outside, once nothing can move. */
export type Move =
  | Given
  | { wait: Duration }
  | { signal: string; value?: Json }
  | (Reply & { approve: { set?: Record<string, Json>; note?: string } })
  | (Reply & { reject: { stop?: boolean; note?: string } })
  | (Reply & { answer: { value?: Json; note?: string; grant?: Grant } })
  | (Reply & { retry: { note?: string } });

/** Patterns for how a trial ends. With none of `status`, `reason`, `asks` and `calls`, its run must be `done`. */
export type Expectation = Partial<Record<"status" | "reason" | "result" | "rounds" | "asks" | "calls", Json>>;

/** One line of a set. */
export interface Case extends Given {
  id: string;
  /** Where the case makes several runs, the id of the item that is scored. */
  item?: string;
  /** The recipe's own options, as in `loopwright.yaml`. They win over flags. */
  options?: Record<string, string | number | boolean>;
  /** When the clock starts. Default: now. */
  now?: string;
  /** Shared values that are there from the start. */
  shared?: Record<string, Json>;
  /** Files that are in the store from the start, for an input that names them by hash. */
  stored?: Content[];
  /** By tool: what its calls come to, in order. The last repeats. */
  tools?: Record<string, StandIn | StandIn[]>;
  script?: Move[];
  expect?: Expectation;
  /** What a model judge must find true of the trial. */
  judge?: string;
  /** Anything, for scorers and readers. */
  data?: Json;
  note?: string;
}

const json = z.custom<Json>((value) => value !== undefined, "is missing");
const note = z.string().optional();
const text = z.string().regex(/\S/, "must not be empty");
const contents = [{ text: z.string() }, { base64: z.base64() }] as const;
const file = z.union([text, ...contents.map((content) => z.strictObject({ name: text, ...content }))], {
  error: 'must be a path, or { "name", "text" } or { "name", "base64" }',
});
const standIn = z.union([z.strictObject({ output: json.optional() }), z.strictObject({ error: text })]);
const reply = { to: json.optional(), optional: z.boolean().optional() };

const MOVES = {
  input: z.strictObject({ input: json }),
  file: z.strictObject({ file }),
  wait: z.strictObject({ wait: z.string() }),
  signal: z.strictObject({ signal: text, value: json.optional() }),
  approve: z.strictObject({ ...reply, approve: z.strictObject({ set: z.record(z.string(), json).optional(), note }) }),
  reject: z.strictObject({ ...reply, reject: z.strictObject({ stop: z.boolean().optional(), note }) }),
  answer: z.strictObject({
    ...reply,
    answer: z.strictObject({ value: json.optional(), note, grant: z.record(z.string(), json).optional() }),
  }),
  retry: z.strictObject({ ...reply, retry: z.strictObject({ note }) }),
};

const optional = <Fields extends z.ZodRawShape>(fields: Fields) => z.strictObject(fields).partial();
const status = z.union([z.enum(RUN_STATUSES), z.looseObject({})], {
  error: `must be one of ${RUN_STATUSES.slice(2).join(", ")}`,
});
const SHAPE = optional({
  id: z.union([text, z.number()], { error: "must be text or a number" }),
  input: json,
  file,
  item: text,
  options: z.record(
    z.string(),
    z.union([z.string(), z.number(), z.boolean()], { error: "must be text, a number, true or false" }),
  ),
  now: z.iso.datetime({ offset: true, error: "must be a time with its zone, such as 2026-06-16T09:00:00+08:00" }),
  shared: z.record(z.string(), json),
  stored: z.array(
    z.union(
      contents.map((content) => z.strictObject(content)),
      { error: 'must be { "text" } or { "base64" }' },
    ),
  ),
  tools: z.record(
    z.string(),
    z.union([standIn, z.array(standIn).min(1)], { error: 'must be { "output" } or { "error" }, or a list of those' }),
  ),
  script: z.array(z.looseObject({})),
  expect: optional({ status, reason: json, result: json, rounds: json, asks: json, calls: json }),
  judge: text,
  data: json,
  note: z.string(),
});

function check(schema: z.ZodType, value: unknown, at: PropertyKey[]): void {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (!issue) return;
  const place = [...at, ...issue.path].join(".") || "The case";
  if (issue.code !== "unrecognized_keys") throw misuse(`${place}: ${issue.message.replace(/^Invalid input: /, "")}.`);
  const owner = issue.path.reduce<z.ZodType>((outer, key) => {
    const inner = (outer as z.ZodObject).shape?.[key as string];
    return inner instanceof z.ZodOptional ? (inner.unwrap() as z.ZodType) : (inner ?? outer);
  }, schema);
  const known = owner instanceof z.ZodObject ? ` It takes: ${Object.keys(owner.shape).join(", ")}.` : "";
  throw misuse(`${place} has no field "${issue.keys[0]}".${known}`);
}

function checkPattern(pattern: Json | undefined, path: string): void {
  const fault = pattern === undefined ? undefined : faultIn(pattern, path);
  if (fault) throw misuse(fault);
}

function checkMove(move: Move, place: number): void {
  const kinds = Object.keys(MOVES) as (keyof typeof MOVES)[];
  const kind = kinds.find((each) => each in move);
  if (!kind) throw misuse(`script.${place} must have one of: ${kinds.join(", ")}.`);
  check(MOVES[kind], move, ["script", place]);
  if ("wait" in move) toMs(move.wait, `script.${place}.wait`);
  if ("to" in move) checkPattern(move.to, `script.${place}.to`);
}

/** Gives the case that a value holds, or throws what is wrong with it. A misspelt field would otherwise test nothing. */
export function toCase(given: unknown, unnamed: (value: JsonObject) => string): Case {
  const value = plain(given, "The case");
  if (!isObject(value)) throw misuse('A case is an object, such as {"id": "a", "input": {…}, "expect": {…}}.');
  check(SHAPE, value, []);
  const read = { ...value, id: String(value.id ?? unnamed(value)) } as Case;
  checkName(read.id, "id");
  if ((read.input === undefined) === (read.file === undefined))
    throw misuse('A case needs "input" or "file", and not both.');
  checkPattern(read.expect, "expect");
  read.script?.forEach(checkMove);
  return read;
}

export const bytesOf = (content: Content): Uint8Array =>
  "text" in content ? Buffer.from(content.text) : Buffer.from(content.base64, "base64");
