#!/usr/bin/env node
import { CommanderError } from "commander";
import { codeOf, messageOf } from "../journal/errors.js";
import { buildProgram } from "./program.js";
import { EXIT, exitCodeFor } from "./usage.js";

const program = buildProgram();

async function explain(error: unknown): Promise<number> {
  // Commander has already said what is wrong, or printed the help.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  const [{ warn }, { inspect }] = await Promise.all([import("./terminal.js"), import("node:util")]);
  const code = codeOf(error);
  const message = messageOf(error);
  warn(
    code === undefined || code === "USAGE" || message.startsWith(code) ? `error: ${message}` : `${code}: ${message}`,
  );
  if (program.opts().verbose) warn(inspect(error));
  return exitCodeFor(error);
}

/** Waits for the output, and then exits even if a user's code has left a timer or a socket open. */
async function exit(code: number | string | undefined): Promise<never> {
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((written) => stream.write("", written))),
  );
  process.exit(code);
}

// A reader that has seen enough, such as `head`, must not stop work that is under way.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
// Users' code can throw outside any run. That ends the process as a crash does, so every run stays resumable.
process.on("uncaughtException", (error) => void explain(error).then(() => exit(EXIT.failed)));

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = await explain(error);
}
await exit(process.exitCode);
