import { dirname, isAbsolute } from "node:path";
import { agent, type Brief, type Context, type LanguageModel, type Model, type Task, task } from "../../index.js";
import { ABSENT_MODEL } from "../../kit.js";
import { changes, commandTool, type FileChange, fileTools } from "../../workspace.js";
import { lastOf, makerCommand, optionsOf } from "./commands.js";
import { isSandboxed, type Job } from "./job.js";
import { isWithin } from "./reach.js";
import { scriptsOf } from "./scripts.js";

/** A round's work, as code found it. What the maker says of it counts for nothing. */
export interface Work {
  files: FileChange[];
  /** Protected files that a maker command edited or deleted, and that were put back. */
  tampered?: string[];
  /** How a maker command went wrong. */
  trouble?: string;
}

/** A round's input: how the tests failed at the start. */
export type Failure = string;

const RULES =
  "Mend the cause in the code, with the smallest change that is right. Tests and their configuration are protected: " +
  "changes to them are undone. Only the test command's exit status counts.";

export const goalOf = ({ goal }: Job): string => goal ?? "Make the failing tests pass.";

function briefing(job: Job, { input, previous, findings }: Brief<Failure, Work>): string {
  const listed = findings.map(({ number, problem, fix }) => `${number}. ${problem ? `${problem}\n` : ""}${fix}`);
  const changed = previous?.files.slice(0, 50).map(({ path }) => path) ?? [];
  return [
    `Goal: ${goalOf(job)}`,
    `Test command: ${job.test}`,
    RULES,
    ...(changed.length > 0 ? [`Changed in earlier rounds, and still in place: ${changed.join(", ")}`] : []),
    ...(listed.length > 0 ? [`Findings:\n${listed.join("\n")}`] : []),
    `Before any change: ${input}\n`,
  ].join("\n\n");
}

function coder(job: Job, model: Model | LanguageModel): Task<string, string> {
  return agent({
    name: "coder",
    model,
    instructions:
      "You fix code in a repository. Read before you edit, and run the tests after. End by saying in a line what you changed.",
    tools: [
      ...fileTools(),
      commandTool({ ...optionsOf(job.testAccess, job.test), name: "run_tests", command: job.test, readOnly: true }),
      commandTool({ ...optionsOf(job.makerAccess), timeout: job.testAccess.timeout }),
    ],
    budget: { turns: 50, time: job.makerAccess.timeout },
    // Most models' windows are not known, and a long round must not outgrow one.
    ...("contextTokens" in model && model.contextTokens ? {} : { context: { tokens: 60_000 } }),
  });
}

function sandboxHint(command: string, { repository, makerAccess: { read, write } }: Job): string {
  const isShown = (path: string): boolean => [repository, ...read, ...write].some((each) => isWithin(path, each));
  const alone = scriptsOf(command, repository).find((path) => isAbsolute(path) && !isShown(path));
  const beside = alone ? ` To read the files beside ${alone}, it needs --sandbox-read ${dirname(alone)}` : "";
  return ` (It is sandboxed: see --maker-network, --maker-env, --maker-write and --sandbox-read.${beside})`;
}

async function runMaker(command: string, job: Job, stdin: string, ctx: Context): Promise<Omit<Work, "files">> {
  const access = job.makerAccess;
  const { exitCode, output, undone } = await ctx.call("command", makerCommand, { command, access, stdin });
  const tampered = undone.filter(({ change }) => change !== "added").map(({ path }) => path);
  const ending = exitCode === null ? `was ended after ${access.timeout}` : `exited with ${exitCode}`;
  const hint = exitCode !== null && isSandboxed(access) ? sandboxHint(command, job) : "";
  const added = undone.filter(({ change }) => change === "added").map(({ path }) => path);
  const troubles = [
    ...(exitCode === 0 ? [] : [`The maker command ${ending}.${hint} ${lastOf(output)}`.trim()]),
    ...(added.length > 0 ? [`New files at protected paths were removed: ${added.slice(0, 20).join(", ")}.`] : []),
  ];
  return { tampered, trouble: troubles.join("\n") || undefined };
}

export function makerFor(job: Job, model: Model | LanguageModel = ABSENT_MODEL): Task<Brief<Failure, Work>, Work> {
  return task({
    name: "maker",
    async run(brief: Brief<Failure, Work>, ctx): Promise<Work> {
      const text = briefing(job, brief);
      let conduct = {};
      if (job.makerCommand) conduct = await runMaker(job.makerCommand, job, text, ctx);
      else await ctx.call("coder", coder(job, model), text);
      return { files: (await ctx.call("changes", changes, {})).files, ...conduct };
    },
  });
}
