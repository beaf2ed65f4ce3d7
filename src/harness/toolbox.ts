import type { LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import { isObject, type Json } from "../journal/json.js";
import type { AnyTask } from "../runtime/context.js";
import { checkTask } from "../runtime/ctx.js";
import { misuse } from "../runtime/definition.js";
import type { Frame } from "../runtime/frame.js";
import type { Outcome } from "../runtime/outcome.js";
import { whyNotAllowed } from "../runtime/permissions.js";
import { jsonSchemaOf } from "../runtime/schema.js";
import type { Scope } from "../runtime/scope.js";
import type { Presenter } from "./observe.js";
import type { CallPart } from "./reply.js";
import type { Tool } from "./tool-contract.js";

const MAX_CALLS_PER_TURN = 64;

interface Entry {
  task: AnyTask;
  /** Providers take only an object as arguments, so any other input goes in the field `input`. */
  wrapped: boolean;
  offer: LanguageModelV3FunctionTool;
}

/** A call that code turned down without running it. */
export function turnedDown(code: string, detail: string): Outcome<never> {
  return { status: "failed", reason: code.toLowerCase(), detail, error: { code, message: detail } };
}

/** Why a model is not told of a task here, if it is not. */
export function whyNotOffered(frame: Frame, task: AnyTask): string | undefined {
  if (task.kind !== "tool") return undefined;
  if (frame.readOnly && task.writes.includes(task.name))
    return `${frame.readOnly} may not call ${task.name}, which has an outside effect.`;
  return whyNotAllowed(frame, task as Tool);
}

function entryOf(task: unknown, what: string): Entry {
  checkTask(task, `Each tool of ${what}`);
  const { name, description } = task;
  if (!/^[\w-]{1,64}$/.test(name))
    throw misuse(`${what}: models accept only letters, digits, _ and - in a tool's name, not "${name}".`);
  const bare = task.kind === "agent" ? { type: "string" } : { type: "object", properties: {} };
  const json = task.input ? jsonSchemaOf(task.input) : bare;
  if (!json) throw misuse(`${what}: the input of ${name} has no JSON Schema form, so a model cannot be told of it.`);
  const { $schema: _, ...schema } = json as Record<string, Json>;
  const wrapped = schema.type !== "object";
  const inputSchema = wrapped
    ? { type: "object" as const, properties: { input: schema }, required: ["input"] }
    : schema;
  return { task, wrapped, offer: { type: "function", name, description, inputSchema } };
}

/** The tasks that an agent may call, as its model sees them. It never changes: `with` and `switched` give another. */
export class Toolbox {
  readonly #entries: ReadonlyMap<string, Entry>;

  private constructor(entries: ReadonlyMap<string, Entry>) {
    this.#entries = entries;
  }

  static of(tasks: readonly AnyTask[], what: string): Toolbox {
    if (!Array.isArray(tasks)) throw misuse(`${what}: tools must be a list.`);
    return new Toolbox(new Map()).with(tasks, what);
  }

  with(tasks: readonly AnyTask[], what: string): Toolbox {
    const entries = new Map(this.#entries);
    for (const entry of tasks.map((task) => entryOf(task, what))) {
      if (entries.has(entry.task.name)) throw misuse(`${what} has two tools named "${entry.task.name}".`);
      entries.set(entry.task.name, entry);
    }
    return new Toolbox(entries);
  }

  without(names: ReadonlySet<string>): Toolbox {
    return new Toolbox(new Map([...this.#entries].filter(([name]) => !names.has(name))));
  }

  /** With a tool's fallback answering to that tool's name, so that the model need not know. */
  switched(name: string): Toolbox {
    const entry = this.#entries.get(name);
    const { fallback } = this.get(name) ?? {};
    return entry && fallback ? new Toolbox(new Map(this.#entries).set(name, { ...entry, task: fallback })) : this;
  }

  get(
    name: string,
  ): (AnyTask & Partial<Pick<Tool, "effect" | "fallback" | "facts"> & { present: Presenter }>) | undefined {
    return this.#entries.get(name)?.task;
  }

  /** A tool that the run may not call is not mentioned. */
  offeredIn(scope: Scope): LanguageModelV3FunctionTool[] {
    const allowed = [...this.#entries.values()].filter(({ task }) => whyNotOffered(scope, task) === undefined);
    const offers = allowed.map(({ offer }) => offer) as unknown as Json;
    return scope.slice.env.vault.scrub(offers) as unknown as LanguageModelV3FunctionTool[];
  }

  /** The arguments as the task gets them. */
  argumentsOf({ name, input }: CallPart): Json | undefined {
    return this.#entries.get(name)?.wrapped && isObject(input) ? input.input : input;
  }

  /** Runs one of a turn's calls. Its step is named by its place, never by the id that the model gave it. */
  async run(scope: Scope, step: string, call: CallPart, index: number): Promise<Outcome<unknown>> {
    const task = this.get(call.name);
    if (!task)
      return turnedDown(
        "UNKNOWN_TOOL",
        `There is no tool "${call.name}". There are: ${
          this.offeredIn(scope)
            .map(({ name }) => name)
            .join(", ") || "none"
        }.`,
      );
    if (call.unreadable !== undefined)
      return turnedDown("INVALID_INPUT", `The arguments are not JSON: ${call.unreadable}`);
    if (index >= MAX_CALLS_PER_TURN)
      return turnedDown("TOO_MANY_CALLS", `A turn may make ${MAX_CALLS_PER_TURN} calls.`);
    return scope.call(step, task, this.argumentsOf(call), { standsFor: call.name });
  }
}
