import { existsSync } from "node:fs";
import { z } from "zod";
import { LoopwrightError } from "../../journal/errors.js";
import { MIN_SEARCHED } from "../../journal/secrets.js";
import { checkKeys, count, type Duration, misuse, positiveMs } from "../../runtime/definition.js";
import type { Wording } from "../../runtime/wording.js";
import { tool } from "../tool.js";
import { type Tool, type ToolCall, ToolFailure } from "../tool-contract.js";
import { type FileChange, leaseOf } from "./lease.js";
import { invalid } from "./paths.js";
import { type Exit, launch } from "./process.js";
import { checkSandbox, confine, findSandbox, type SandboxOptions } from "./sandbox.js";

export interface CommandOptions extends SandboxOptions {
  /** Then the command and all that it started are ended, and `exitCode` is null. Default: `"2m"`. */
  timeout?: Duration;
  /** How much of the output is kept. Default: 12,000. */
  maxBytes?: number;
}

export interface CommandResult extends Exit {
  timedOut: boolean;
  /** What it did to protected paths, which has been undone. */
  undone: FileChange[];
}

export interface CommandToolOptions extends CommandOptions {
  /** Default: `"run_command"`. */
  name?: string;
  description?: string;
  /** The one command that the tool runs. Default: the caller gives one. */
  command?: string;
  /** Each command runs on a copy of the files, which is thrown away. In a checker, every command does. */
  readOnly?: boolean;
}

const KEYS = ["sandbox", "network", "read", "write", "env", "timeout", "maxBytes"];
const LOOKS_SECRET = /KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH(?!OR_)/i;
/** Linux takes no longer argument. */
const MAX_COMMAND = 128 * 1024 - 1;
/** For copying dependencies in, beside the command's own time. */
const PREPARATION_MS = 30 * 60_000;

function limitsOf(options: CommandOptions, what: string): { timeoutMs: number; maxBytes: number } {
  checkSandbox(options.sandbox, what);
  for (const list of ["read", "write"] as const) {
    const paths: unknown = options[list] ?? [];
    if (!Array.isArray(paths) || paths.some((path) => typeof path !== "string" || path === ""))
      throw misuse(`${what}: ${list} must be a list of paths.`);
  }
  return {
    timeoutMs: positiveMs(options.timeout ?? "2m", `${what}: timeout`),
    maxBytes: count(options.maxBytes ?? 12_000, `${what}: maxBytes`),
  };
}

function blanked(output: string, { env = {} }: CommandOptions): string {
  const secrets = Object.entries(env).flatMap(([name, value = ""]) =>
    LOOKS_SECRET.test(name) && value.length >= MIN_SEARCHED ? [value] : [],
  );
  return secrets.reduce((text, secret) => text.replaceAll(secret, "[[secret]]"), output);
}

/**
 * Runs a shell command in the workspace of a tool's call. An exit code that is not 0 is a result, not an error. Where no
 * sandbox works it runs with none, so give a tool whose commands a model chooses an `approval`, or use `commandTool`.
 */
export async function runCommand(
  command: string,
  call: Pick<ToolCall, "workspace" | "signal">,
  options: CommandOptions & { stdin?: string } = {},
): Promise<CommandResult> {
  checkKeys(options, [...KEYS, "stdin"], "runCommand");
  const [lease, limits] = [leaseOf(call), limitsOf(options, "runCommand")];
  if (lease.access === "read")
    throw misuse('A command may write, so its tool needs effect: "workspace" or workspace: "copy".');
  if (command.includes("\0") || Buffer.byteLength(command) > MAX_COMMAND)
    throw invalid("A command must be under 128 KB, with no NUL in it.");
  if (!existsSync("/bin/sh"))
    throw new ToolFailure("Commands need /bin/sh. On Windows, use WSL.", { code: "NO_SHELL" });
  const isSealed = findSandbox(options.sandbox).kind === "bubblewrap" && !options.network && !options.write?.length;
  if (lease.step.slice.dry && !isSealed) throw new LoopwrightError("DRY_RUN", `Would run: ${command}`);
  const { argv, env } = await confine(command, lease, options);
  const { exitCode, output } = await launch({
    argv,
    env,
    cwd: lease.folder,
    stdin: options.stdin ?? "",
    signal: call.signal,
    ...limits,
  });
  return {
    exitCode,
    timedOut: exitCode === null,
    output: blanked(output, options),
    undone: await lease.undoProtected(),
  };
}

function approvalFor(command: string): Wording | false {
  const found = findSandbox();
  if (found.kind !== "none") return false;
  return {
    en: `No sandbox works here: ${found.why}. Run this with your own rights? ${command}`,
    zh: `此处没有可用的沙箱（${found.why}）。是否以您本人的权限运行？${command}`,
  };
}

/** Defines a tool that runs shell commands in the workspace. Where no sandbox works, one that the caller chose needs approval. */
export function commandTool(
  options: CommandToolOptions & { command: string },
): Tool<{ command?: never }, CommandResult>;
export function commandTool(options?: CommandToolOptions): Tool<{ command: string }, CommandResult>;
export function commandTool(options: CommandToolOptions = {}): Tool<never, CommandResult> {
  checkKeys(options, [...KEYS, "name", "description", "command", "readOnly"], "commandTool");
  const { name = "run_command", description, command: fixed, readOnly, ...rest } = options;
  const { timeoutMs } = limitsOf(rest, `tool "${name}"`);
  if (fixed !== undefined && (typeof fixed !== "string" || fixed.trim() === ""))
    throw misuse(`tool "${name}": command must be text.`);
  const facts = [
    fixed === undefined ? "Runs a shell command in the workspace." : `Runs: ${fixed}`,
    `It is ended after ${rest.timeout ?? "2m"}, and nothing that it starts outlives it.`,
    ...(readOnly ? ["Its changes to files are thrown away."] : []),
  ];
  return tool<{ command?: string }, CommandResult>({
    name,
    description: description ?? facts.join(" "),
    input: fixed === undefined ? z.object({ command: z.string().min(1) }) : z.object({}),
    ...(readOnly ? { effect: "read", workspace: "copy" } : { effect: "workspace" }),
    category: "commands",
    timeout: `${timeoutMs + PREPARATION_MS}ms`,
    approval: fixed === undefined && rest.sandbox === undefined && (({ command = "" }) => approvalFor(command)),
    run: ({ command = "" }, call) => runCommand(fixed ?? command, call, rest),
  });
}
