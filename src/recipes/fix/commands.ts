import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { z } from "zod";
import { LoopwrightError, type ToolCall, ToolFailure, tool } from "../../index.js";
import { type CommandOptions, type CommandResult, runCommand } from "../../workspace.js";
import { Access, isSandboxed } from "./job.js";
import { absolutePathsIn, firstScriptsOf, isFile } from "./scripts.js";

const Command = z.object({ command: z.string(), access: Access, stdin: z.string().optional() });
/** Each command has its own timeout. This one is only above any of those. */
const OUTER = "30d";

/** A file that the user's own command names, such as a script, is one that it may read. */
export function optionsOf({ variables, read, ...rest }: Access, command = ""): CommandOptions {
  return {
    ...rest,
    read: [...read, ...absolutePathsIn(command).filter(isFile)],
    env: Object.fromEntries(variables.map((name) => [name, process.env[name]])),
  };
}

function run({ command, access, stdin }: z.output<typeof Command>, call: ToolCall): Promise<CommandResult> {
  const unset = access.variables.find((name) => process.env[name] === undefined);
  if (unset)
    throw new ToolFailure(`The variable ${unset} is not set. Set it, and retry the run.`, { code: "NO_VARIABLE" });
  return runCommand(command, call, { ...optionsOf(access, command), stdin });
}

/** The end of some output, without the stack frames that would push the cause out of it. */
export const lastOf = (output: string): string =>
  output
    .replace(/^[ \t]+at .*\n/gm, "")
    .trim()
    .slice(-600)
    .toWellFormed();

/** The shell's codes for a program that is missing or cannot be executed, and bubblewrap's word for a failed mount. */
const neverStarted = ({ exitCode, output }: CommandResult): boolean =>
  exitCode === 126 || exitCode === 127 || (exitCode === 1 && output.startsWith("bwrap: "));

/** npm, make and Python say this of a script, target or runner that is not there. */
const NO_SUCH_TESTS =
  /^npm (error|ERR!) (Missing script|enoent Could not read package\.json).*|^make: \*\*\* No rule to make target '[^']*'\..*|^\S*python[\d.]*: No module named .*/m;
const NO_SUCH_FILE = /cannot find module|could not find|can('|no)t open|no such file/i;

/** The line of output which says that the tests themselves are missing. A maker could only mend that by writing its own. */
function lackIn(output: string, command: string, folder: string): string | undefined {
  const missing = firstScriptsOf(command, folder).filter((path) => !existsSync(resolve(folder, path)));
  const isLack = (line: string): boolean =>
    NO_SUCH_FILE.test(line) && missing.some((path) => line.includes(basename(path)));
  return NO_SUCH_TESTS.exec(output)?.[0] ?? output.split("\n").find(isLack);
}

function cannotStart(what: string, { command, access }: z.output<typeof Command>, output: string): ToolFailure {
  const hint = isSandboxed(access)
    ? " If it is installed, the sandbox may hide it: see --sandbox-read and --borrow."
    : "";
  return new ToolFailure(`The ${what} command could not be started: ${command} (${lastOf(output)}).${hint}`, {
    code: "COMMAND_NOT_FOUND",
  });
}

/** It fails where there is nothing that a maker could mend, so that `retry` runs it again. */
export const baseline = tool({
  name: "baseline",
  input: Command,
  effect: "read",
  workspace: "copy",
  timeout: OUTER,
  async run(input, call) {
    const result = await run(input, call);
    if (result.exitCode === 0)
      throw new ToolFailure(
        `The tests already pass (${input.command}), so there is nothing to fix. Add a test that fails first.`,
        { code: "ALREADY_PASSING" },
      );
    if (result.timedOut)
      throw new ToolFailure(
        `The tests did not end within ${input.access.timeout} (${input.command}). Make sure that they do not watch or wait, or raise --test-timeout.`,
        { code: "TESTS_TIMED_OUT" },
      );
    const lack = neverStarted(result) ? result.output : lackIn(result.output, input.command, call.workspace.folder);
    if (lack !== undefined) throw cannotStart("test", input, lack);
    return result;
  },
});

export const tests = tool({ name: "tests", input: Command, effect: "read", workspace: "copy", timeout: OUTER, run });

export const makerCommand = tool({
  name: "maker_command",
  input: Command,
  effect: "workspace",
  timeout: OUTER,
  retry: { attempts: 1 },
  async run(input, call) {
    const result = await run(input, call);
    if (neverStarted(result)) throw cannotStart("maker", input, result.output);
    return result;
  },
});

/** It is the user's own command with the user's own rights, in a copy of exactly the files that passed. */
export const deploy = tool({
  name: "deploy",
  input: z.object({
    command: z.string(),
    repository: z.string(),
    branch: z.string(),
    commit: z.string(),
    patch: z.string(),
  }),
  effect: "unrepeatable",
  workspace: "copy",
  production: true,
  timeout: OUTER,
  editable: [],
  approval: ({ command, branch }) => ({
    en: `The tests pass on ${branch}. Deploy it, outside the sandbox, with: ${command}`,
    zh: `测试已在 ${branch} 上通过。是否在沙箱之外部署？命令：${command}`,
  }),
  async run({ command, repository, branch, commit, patch }, call) {
    const told = {
      LOOPWRIGHT_REPOSITORY: repository,
      LOOPWRIGHT_BRANCH: branch,
      LOOPWRIGHT_COMMIT: commit,
      LOOPWRIGHT_PATCH: patch,
    };
    // The copy's repository is new, so this runs nothing of the maker's.
    const onBranch =
      'git symbolic-ref HEAD "refs/heads/$LOOPWRIGHT_BRANCH" && git -c core.hooksPath=/dev/null update-ref HEAD "$LOOPWRIGHT_COMMIT" && git read-tree HEAD';
    const ready = await runCommand(onBranch, call, { sandbox: "none", env: told });
    if (ready.exitCode !== 0)
      throw new ToolFailure(`${branch} cannot be checked out: ${lastOf(ready.output)}`, { code: "GIT_FAILED" });
    const env = { CI: undefined, ...process.env, ...told };
    const { exitCode, output } = await runCommand(command, call, { sandbox: "none", env, timeout: "1h" });
    if (exitCode === null) throw new LoopwrightError("TIMEOUT", "The deploy command was ended after an hour.");
    if (exitCode !== 0)
      throw new ToolFailure(`The deploy command exited with ${exitCode}: ${lastOf(output)}`, { code: "DEPLOY_FAILED" });
    return output;
  },
});
