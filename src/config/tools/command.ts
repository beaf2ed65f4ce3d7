import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { ToolFailure } from "../../harness/tool-contract.js";
import { launch } from "../../harness/workspace/process.js";
import { codeOf } from "../../journal/errors.js";
import type { Json } from "../../journal/json.js";
import type { Values } from "../expressions/expression.js";
import type { Scope } from "../expressions/names.js";
import { template, textTemplate } from "../expressions/template.js";
import { say } from "../problems.js";
import type { Command, Spec } from "../reading/format.js";
import type { Source } from "../reading/scalars.js";
import { placeOf } from "../reading/walk.js";
import { useUnder } from "../variables.js";
import { type Action, beforeSending, blanked, DEFAULT_MAX_BYTES, dataIn, type Purpose } from "./action.js";
import { argumentsTemplate } from "./arguments.js";

const INHERITED = /^(?:PATH|HOME|USER|LANG|LC_\w+|TZ|TMPDIR)$/;
/** `launch` may cut this much more than it must from a long output. */
const SLACK_BYTES = 8000;
const SHOWN_CHARACTERS = 1000;

/** A shell's 126 and 127 cannot tell this, since a script gives them too when a later line of it cannot start. */
function canStart(program: string, cwd: string, path: string): boolean {
  return (program.includes("/") ? [""] : path.split(delimiter)).some((folder) => {
    const file = resolve(cwd, folder, program);
    try {
      accessSync(file, constants.X_OK);
      return statSync(file).isFile();
    } catch {
      return false;
    }
  });
}

/** Runs a program with the user's own rights, and no sandbox: the file chooses it, and data cannot. */
export function commandAction(written: Spec<typeof Command>, scope: Scope, source: Source, purpose: Purpose): Action {
  const { problems, variables, folder } = source;
  const { command, maxBytes = DEFAULT_MAX_BYTES, refused = [] } = written;
  const cwd = resolve(folder, written.cwd ?? ".");
  if (!existsSync(cwd) || !statSync(cwd).isDirectory())
    problems.add(placeOf(written, "cwd"), say(`There is no folder ${cwd}.`, `没有 ${cwd} 这个文件夹。`));
  const [program] = [command].flat();
  if (!program?.text.trim())
    problems.add(placeOf(written, "command"), say("It names no program.", "没有写要运行的程序。"));
  const what = program?.text.split(/\s/)[0];
  const argvOf = argumentsTemplate(command, written.stdin, scope, source);
  const stdinOf = written.stdin
    ? template(written.stdin, scope, source, "address")
    : (values: Values) => (values as { input?: Json }).input;
  const own = Object.entries(written.env ?? {}).flatMap(([name, node]) =>
    node ? [{ name, make: textTemplate(node, scope, source, useUnder(name)) }] : [],
  );
  return async (values, { key, signal }) => {
    if (!existsSync("/bin/sh"))
      throw new ToolFailure("Commands need /bin/sh. On Windows, use WSL.", { code: "NO_SHELL" });
    const { argv, env, given } = beforeSending(() => ({
      argv: argvOf(values),
      given: stdinOf(values) ?? "",
      env: Object.fromEntries([
        ...Object.entries(process.env).filter(([name]) => INHERITED.test(name)),
        ["LOOPWRIGHT_KEY", key],
        ...own.map(({ name, make }) => [name, make(values)]),
      ]) as Record<string, string>,
    }));
    if (!canStart(argv[0] ?? "", cwd, env.PATH ?? "/usr/bin:/bin"))
      throw new ToolFailure(`${what} cannot be started: it is not found, or is not executable.`, { code: "COMMAND" });
    const stdin = typeof given === "string" ? given : JSON.stringify(given);
    // The tool's own timeout aborts the signal.
    const limits = { timeoutMs: Number.POSITIVE_INFINITY, maxBytes: maxBytes + SLACK_BYTES };
    const { exitCode, output, errors } = await (async () =>
      launch({ argv, cwd, env, stdin, signal, apart: true, ...limits }))().catch((error) => {
      if (signal.aborted) throw error;
      // Node's own message quotes the arguments.
      throw new ToolFailure(`${what} cannot be started (${codeOf(error)}).`, { code: "COMMAND" });
    });
    const status = exitCode ?? 128;
    const fail = (message: string, uncertain: boolean): ToolFailure =>
      new ToolFailure(`${what} ${message}`.trim(), { code: "COMMAND", uncertain: uncertain && purpose.isEffect });
    if (refused.includes(status) || (status !== 0 && !purpose.accept.includes(status))) {
      const said = variables.blank(errors.trim() || output.trim(), "error").slice(-SHOWN_CHARACTERS);
      // A script that crashes after its effect ends just as one that did nothing.
      throw fail(`ended with ${status}. ${said.toWellFormed()}`, !refused.includes(status));
    }
    if (Buffer.byteLength(output) > maxBytes)
      throw fail(`printed over ${maxBytes} bytes. Raise maxBytes if that is expected.`, true);
    return { status, reply: blanked(dataIn(output.replace(/\r?\n$/, "")), variables) };
  };
}
