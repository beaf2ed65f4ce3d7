import { createInterface, type Interface } from "node:readline";
import { codeOf, messageOf } from "../journal/errors.js";
import type { Runtime } from "../runtime/runtime.js";
import type { Request } from "../runtime/views.js";
import { summaryIn } from "../runtime/wording.js";
import { typed } from "../sources/typed.js";
import type { Config } from "./config.js";
import { choicesOf, type Field, fieldsOf } from "./fields.js";
import { oneLine, warn } from "./terminal.js";
import { usageError } from "./usage.js";
import { answerOf, grantOf } from "./values.js";

/** Gives the next line that is typed, or undefined at the end of the input. */
export type ReadLine = (prompt: string) => Promise<string | undefined>;
type Ask = (prompt: string) => Promise<string>;

export function lineReader(): { read: ReadLine; reader: Interface } {
  const reader = createInterface({ input: process.stdin, output: process.stderr, terminal: process.stdin.isTTY });
  const lines = reader[Symbol.asyncIterator]();
  const read: ReadLine = async (prompt) => {
    reader.setPrompt(prompt);
    if (process.stdin.isTTY) reader.prompt();
    const { done, value } = await lines.next();
    return done ? undefined : value.trim();
  };
  return { read, reader };
}

async function askOnce(
  runtime: Runtime,
  request: Request,
  { words, lang }: Config,
  by: string | undefined,
  ask: Ask,
): Promise<"approve" | "reject" | "answer"> {
  const note = async (): Promise<string | undefined> => (await ask(`${words.note} (${words.optional})`)) || undefined;
  if (request.kind === "approval") {
    let yes: unknown;
    while (typeof yes !== "boolean") yes = typed(await ask(words.approveOrReject), { type: "boolean" });
    const action = yes ? "approve" : "reject";
    await runtime[action](request.id, { by, note: await note() });
    return action;
  }
  const { schema, needs } = request;
  const fields: Field[] =
    schema && schema.type !== "object" ? [{ name: "value", required: true, schema }] : fieldsOf(request);
  const pairs: [string, string][] = [];
  for (const field of fields) {
    if (typeof field.schema.description === "string") warn(`  ${oneLine(field.schema.description)}`);
    const { enum: choices } = field.schema;
    const fits = (typedIn: string): boolean =>
      typedIn === "" ? !field.required : !Array.isArray(choices) || choices.includes(typed(typedIn, field.schema));
    let text: string;
    do text = await ask(`${field.name} (${choicesOf(field, lang)}${field.required ? "" : `, ${words.optional}`})`);
    while (!fits(text));
    if (text !== "") pairs.push([field.name, text]);
  }
  const grant = needs ? grantOf([`${needs}=${await ask(words.grantHowMuch(needs))}`]) : undefined;
  await runtime.answer(request.id, { by, grant, value: answerOf(request, undefined, pairs), note: await note() });
  return "answer";
}

/** Asks for an answer on the terminal, field by field, and again if it does not fit. */
export async function interview(
  runtime: Runtime,
  request: Request,
  config: Config,
  by: string | undefined,
  read: ReadLine,
): Promise<"approve" | "reject" | "answer"> {
  const ask: Ask = async (prompt) =>
    (await read(`${oneLine(prompt)}: `)) ?? Promise.reject(usageError("No answer was given, so nothing changed."));
  warn(`${request.run}\n${summaryIn(request, config.lang)}\n`);
  for (;;) {
    try {
      return await askOnce(runtime, request, config, by, ask);
    } catch (error) {
      if (codeOf(error) !== "INVALID_ANSWER" && codeOf(error) !== "INVALID_OPTION") throw error;
      warn(messageOf(error));
    }
  }
}
