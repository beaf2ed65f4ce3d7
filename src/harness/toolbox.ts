import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { isObject, type Json } from "../journal/json.js";
import type { AnyTask } from "../runtime/context.js";
import { checkTask } from "../runtime/ctx.js";
import { misuse } from "../runtime/definition.js";
import type { Outcome } from "../runtime/outcome.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import type { Scope } from "../runtime/scope.js";
import type { ToolResult } from "./conversation.js";
import type { CallPart } from "./reply.js";

/** The model sees this much of a result. The journal keeps it whole. */
const MAX_RESULT_CHARS = 16_000;
const MAX_CALLS_PER_TURN = 64;

function bounded(text: string): string {
  if (text.length <= MAX_RESULT_CHARS) return text.toWellFormed();
  return `${text.slice(0, MAX_RESULT_CHARS).toWellFormed()}\n[Cut off: ${text.length - MAX_RESULT_CHARS} more characters.]`;
}

const error = (text: string): ToolResult => ({ text: bounded(text), isError: true });

function toResult(outcome: Outcome<unknown>): ToolResult {
  const { edited, reused, status } = outcome.observation ?? {};
  const notes = [
    edited === undefined ? "" : `A person changed the arguments to ${JSON.stringify(edited)} before approving.\n`,
    reused ? "This was already done, and was not done again. Its result was:\n" : "",
    status === "partial" && outcome.status === "done" ? "This result is incomplete.\n" : "",
  ].join("");
  if (outcome.status !== "done")
    return error(`${notes}${outcome.error?.code ?? outcome.status.toUpperCase()}: ${outcome.detail}`);
  const { output } = outcome;
  return {
    text: bounded(notes + (typeof output === "string" ? output : JSON.stringify(output ?? null))),
    isError: false,
  };
}

/** The tasks that an agent may call, as its model sees them. */
export class Toolbox {
  readonly offered: LanguageModelV3FunctionTool[] = [];
  readonly #tasks = new Map<string, { task: AnyTask; wrapped: boolean }>();

  constructor(tasks: readonly AnyTask[], what: string) {
    if (!Array.isArray(tasks)) throw misuse(`${what}: tools must be a list.`);
    for (const task of tasks as unknown[]) {
      checkTask(task, `Each tool of ${what}`);
      const { name, description } = task;
      if (!/^[\w-]{1,64}$/.test(name))
        throw misuse(`${what}: models accept only letters, digits, _ and - in a tool's name, not "${name}".`);
      if (this.#tasks.has(name)) throw misuse(`${what} has two tools named "${name}".`);
      const bare = task.kind === "agent" ? { type: "string" } : { type: "object", properties: {} };
      const json = task.input ? jsonSchemaOf(task.input) : bare;
      if (!json)
        throw misuse(`${what}: the input of ${name} has no JSON Schema form, so a model cannot be told of it.`);
      const { $schema: _, ...schema } = json as Record<string, Json>;
      // Providers take only an object as arguments.
      const wrapped = schema.type !== "object";
      const inputSchema = wrapped
        ? { type: "object" as const, properties: { input: schema }, required: ["input"] }
        : schema;
      this.#tasks.set(name, { task, wrapped });
      this.offered.push({ type: "function", name, description, inputSchema });
    }
  }

  /** Runs a turn's calls side by side. Each is a step named by its place, never by the id that the model gave it. */
  run(scope: Scope, turn: number, calls: readonly CallPart[]): Promise<ToolResult[]> {
    return Promise.all(
      calls.map(async ({ name, input, unreadable }, index) => {
        const { task, wrapped } = this.#tasks.get(name) ?? {};
        if (!task)
          return error(
            `UNKNOWN_TOOL: there is no tool "${name}". There are: ${[...this.#tasks.keys()].join(", ") || "none"}.`,
          );
        if (unreadable !== undefined) return error(`INVALID_INPUT: the arguments are not JSON: ${unreadable}`);
        if (index >= MAX_CALLS_PER_TURN) return error(`TOO_MANY_CALLS: a turn may make ${MAX_CALLS_PER_TURN}.`);
        const args = wrapped && isObject(input) ? input.input : input;
        return toResult(await scope.call(`call ${turn}.${index + 1}`, task, args, {}));
      }),
    );
  }
}
