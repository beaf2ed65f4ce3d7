import { messageOf } from "../journal/errors.js";
import { fold } from "../journal/fold.js";
import { leftToUndo } from "../journal/undoing.js";
import { checkOpen } from "../runtime/answers.js";
import type { Runtime } from "../runtime/runtime.js";
import { parseExactly } from "../sources/tables/json-rows.js";
import { withFields } from "../sources/typed.js";
import type { Config } from "./config.js";
import { command, commandToAnswer, commandToGoOn } from "./hints.js";
import { findRun } from "./inspect.js";
import { oneLine, print, printJson, quoted, warn } from "./terminal.js";
import { EXIT, usageError } from "./usage.js";
import { answerOf, grantOf, readValue, setsOf } from "./values.js";
import type { Words } from "./words.js";

export interface SteerOptions {
  by?: string;
  note?: string;
  set?: string[];
  grant?: string[];
  file?: string;
  data?: string;
  key?: string;
  stop?: boolean;
}

function tell(config: Config, text: string): void {
  if (!config.quiet) (config.json ? warn : print)(oneLine(text));
}

async function sayHowToGoOn(runtime: Runtime, config: Config, runs: readonly string[]): Promise<void> {
  if (config.dryRun) return tell(config, config.words.dryRun);
  const commands = new Set(await Promise.all(runs.map((run) => commandToGoOn(runtime, run, config))));
  for (const command of commands) tell(config, config.words.goOn(command));
}

async function recorded(
  runtime: Runtime,
  config: Config,
  action: keyof Words["recorded"],
  run: string,
  request?: string,
): Promise<number> {
  if (config.json) printJson({ request, run, action });
  tell(config, `${config.words.recorded[action]}: ${run}`);
  if (action !== "cancel" || config.dryRun) await sayHowToGoOn(runtime, config, [run]);
  return EXIT.ok;
}

export async function approve(
  runtime: Runtime,
  config: Config,
  id: string,
  { by, note, set }: SteerOptions,
): Promise<number> {
  const request = checkOpen(id, await runtime.request(id));
  const edits = set && withFields(request.tool && request.data, setsOf(set), request.schema);
  await runtime.approve(id, { by, note, set: edits });
  return recorded(runtime, config, "approve", request.run, id);
}

export async function reject(
  runtime: Runtime,
  config: Config,
  id: string,
  { by, note, stop }: SteerOptions,
): Promise<number> {
  const request = checkOpen(id, await runtime.request(id));
  await runtime.reject(id, { by, note, stop });
  return recorded(runtime, config, "reject", request.run, id);
}

export async function answer(
  runtime: Runtime,
  config: Config,
  id: string | undefined,
  options: SteerOptions,
): Promise<number> {
  const { by, note, set, grant, file } = options;
  if (id === undefined) {
    if (file === undefined || set || grant || note)
      throw usageError("Give a request, or only --file with a sheet of answers.");
    const { code, runs, blank } = await (await import("./sheet.js")).answerSheet(runtime, config, file, by);
    tell(config, config.words.sheetAnswered(runs.length, blank));
    await sayHowToGoOn(runtime, config, runs);
    return code;
  }
  const request = checkOpen(id, await runtime.request(id));
  if ([note, set, grant, file].every((given) => given === undefined)) {
    if (!process.stdin.isTTY) throw usageError(`Give the answer: ${commandToAnswer(request, config)}`);
    const { interview, lineReader } = await import("./interview.js");
    const { read, reader } = lineReader();
    const action = await interview(runtime, request, config, by, read).finally(() => reader.close());
    return recorded(runtime, config, action, request.run, id);
  }
  const isSheet = file !== undefined && /\.(csv|tsv|xlsx)$/i.test(file);
  const rows = isSheet ? await (await import("./sheet.js")).fieldsInSheet(file, request) : [];
  const value = answerOf(request, file === undefined || isSheet ? undefined : await readValue(file), [
    ...rows,
    ...setsOf(set),
  ]);
  await runtime.answer(id, { by, note, value, grant: grantOf(grant) });
  return recorded(runtime, config, "answer", request.run, id);
}

export async function signal(
  runtime: Runtime,
  config: Config,
  given: string,
  name: string,
  options: SteerOptions,
): Promise<number> {
  const { data, file, set, key } = options;
  if (data !== undefined && file !== undefined)
    throw usageError("Give the signal's value once: as JSON, or with --file.");
  const run = await findRun(runtime, given);
  let value = file === undefined ? undefined : await readValue(file);
  try {
    if (data !== undefined) value = parseExactly(data);
  } catch (error) {
    throw usageError(`A signal's value is JSON, so text needs its quotes: ${messageOf(error)}.`);
  }
  if (await runtime.signal(run.id, name, set ? withFields(value, setsOf(set), undefined) : value, { key })) {
    return recorded(runtime, config, "signal", run.id);
  }
  tell(config, config.words.repeated);
  return EXIT.ok;
}

/** A command that records a decision about a run, for its loop to carry out. */
function onRun(action: "retry" | "rollback") {
  return async (runtime: Runtime, config: Config, given: string, { by, note }: SteerOptions): Promise<number> => {
    const { id } = await findRun(runtime, given);
    await runtime[action](id, { by, note });
    return recorded(runtime, config, action, id);
  };
}

export const retry = onRun("retry");
export const rollback = onRun("rollback");

export async function cancel(
  runtime: Runtime,
  config: Config,
  given: string,
  { by, note }: SteerOptions,
): Promise<number> {
  const { id } = await findRun(runtime, given);
  await runtime.cancel(id, { by, note });
  const standing = leftToUndo(fold(await runtime.events(id)));
  if (standing.length > 0) tell(config, config.words.notUndone(command(config, "rollback", quoted(id))));
  if ((await runtime.get(id))?.status === "cancelled") return recorded(runtime, config, "cancel", id);
  if (config.json) printJson({ run: id, action: "cancel" });
  tell(config, config.words.cancelling(id));
  await sayHowToGoOn(runtime, config, [id]);
  return EXIT.ok;
}
