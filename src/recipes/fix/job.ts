import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { type Duration, LoopwrightError, type Settings } from "../../index.js";
import { findSandbox, inspectRepository, type Repository } from "../../workspace.js";
import { protectedPaths } from "./protected.js";
import { pathIntoCheckout, scriptOutOfReach } from "./reach.js";
import { expanded } from "./scripts.js";

export const OPTIONS = {
  test: { value: "COMMAND", description: "the tests; only its exit status ends the loop" },
  goal: { value: "TEXT", description: "what the maker should do (default: make the tests pass)" },
  makerCommand: {
    value: "COMMAND",
    description: "the maker, in place of --model; it gets the goal and findings on standard input",
  },
  review: { description: "have the checker model judge the diff, once the tests pass" },
  deploy: { value: "COMMAND", description: "run it once on the fixed files, after a person approves" },
  branch: { value: "NAME", description: "the branch to make (default: loopwright/fix-<hash>)" },
  committed: { description: "start from HEAD, without uncommitted changes" },
  protect: { value: "GLOBS", list: true, description: "more paths that the maker may not change" },
  unprotect: { value: "GLOBS", list: true, description: "protected paths that it may change after all" },
  borrow: { value: "PATHS", list: true, description: "more ignored paths of the checkout that commands need" },
  testTimeout: { value: "DURATION", description: "for each run of the tests (default: 10m)" },
  testNetwork: { description: "let the tests use the network" },
  testEnv: { value: "NAMES", list: true, description: "variables to pass to the tests" },
  makerTimeout: { value: "DURATION", description: "for the maker, in each round (default: 30m)" },
  makerNetwork: { description: "let the maker's commands use the network" },
  makerEnv: { value: "NAMES", list: true, description: "variables to pass to the maker's commands, such as its key" },
  makerWrite: { value: "PATHS", list: true, description: "paths outside the workspace that they may change" },
  sandboxRead: { value: "PATHS", list: true, description: "more paths that all commands may read" },
  sandboxWrapper: { value: "COMMAND", description: "a sandbox of your own, in place of bubblewrap" },
  unsandboxed: { description: "run every command with no sandbox, and without asking" },
};
export type Option = keyof typeof OPTIONS;

const DURATION = /^(?=.*[1-9])\d{1,7}(\.\d+)?(ms|s|m|h)$/;
const Texts = z.array(z.string());

/** A command's limits. Variables go by name, so that no value is stored. */
export const Access = z.object({
  timeout: z.custom<Duration>((value) => typeof value === "string" && DURATION.test(value)),
  sandbox: z.union([z.literal("none"), z.object({ wrapper: z.string() })]).optional(),
  network: z.boolean(),
  variables: Texts,
  read: Texts,
  write: Texts,
});
export type Access = z.output<typeof Access>;

export const isSandboxed = (access: Access): boolean => findSandbox(access.sandbox).kind === "bubblewrap";

/** All that a run needs but a model, so that it resumes without its flags. */
export const Job = z.object({
  id: z.string(),
  repository: z.string(),
  branch: z.string(),
  goal: z.string().optional(),
  test: z.string(),
  makerCommand: z.string().optional(),
  review: z.boolean(),
  deploy: z.string().optional(),
  uncommitted: z.boolean(),
  protect: Texts,
  borrow: Texts,
  testAccess: Access,
  makerAccess: Access,
});
export type Job = z.output<typeof Job>;

const wrong = (message: string): LoopwrightError => new LoopwrightError("INVALID_OPTION", message);
const flag = (name: Option): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

type Flags = Settings<Option>["options"];

/** Commas part the items, except within braces. */
const listOf = (flags: Flags, name: Option): string[] =>
  (flags[name] ?? "").split(/,(?![^{]*\})/).flatMap((item) => item.trim() || []);

function pathsOf(flags: Flags, name: Option): string[] {
  return listOf(flags, name).map((given) => {
    if (existsSync(expanded(given))) return resolve(expanded(given));
    throw wrong(`${flag(name)}: there is no ${given}.`);
  });
}

function accessOf(flags: Flags, who: "test" | "maker"): Access {
  const written = flags[`${who}Timeout`] ?? (who === "test" ? "10m" : "30m");
  const timeout = /^[\d.]+$/.test(written) ? `${written}s` : written;
  if (!DURATION.test(timeout)) throw wrong(`--${who}-timeout must be a duration such as 90s or 10m, not "${written}".`);
  const variables = listOf(flags, `${who}Env`);
  const unset = variables.find((name) => process.env[name] === undefined);
  if (unset)
    throw wrong(
      `--${who}-env takes the names of variables, and ${unset.split("=")[0]} is not ${unset.includes("=") ? "given by name alone" : "set"}.`,
    );
  return {
    timeout: timeout as Duration,
    sandbox: flags.unsandboxed ? "none" : flags.sandboxWrapper ? { wrapper: flags.sandboxWrapper } : undefined,
    network: flags[`${who}Network`] !== undefined,
    variables,
    read: pathsOf(flags, "sandboxRead"),
    write: who === "maker" ? pathsOf(flags, "makerWrite") : [],
  };
}

function checkFlags({ options: flags, model, checkerModel }: Settings<Option>): string {
  for (const name of ["test", "makerCommand", "deploy", "sandboxWrapper", "branch"] as const)
    if (flags[name]?.trim() === "") throw wrong(`${flag(name)} is empty.`);
  if (flags.test === undefined) throw wrong('Give the command that runs the tests, as in --test "npm test".');
  if (!model && !flags.makerCommand)
    throw wrong('Give a maker: --model <provider:id>, or --maker-command "<command>".');
  if (flags.review && !checkerModel) throw wrong("--review needs a model. Give --model.");
  if (flags.unsandboxed && flags.sandboxWrapper) throw wrong("Give --unsandboxed or --sandbox-wrapper, not both.");
  if (flags.sandboxWrapper) findSandbox({ wrapper: flags.sandboxWrapper });
  return flags.test;
}

function checkPaths(flags: Flags, repository: Repository, sandboxed: boolean): void {
  for (const name of ["test", "makerCommand", "deploy"] as const) {
    const command = flags[name] ?? "";
    const fault =
      scriptOutOfReach(command, repository) ??
      (sandboxed || name === "deploy"
        ? undefined
        : pathIntoCheckout(command, name === "test" ? name : "maker", repository));
    if (fault) throw wrong(`${flag(name)} ${fault}`);
  }
}

/** The same flags on the same files are the same job, and so the same run. */
export async function jobFor(path: string, settings: Settings<Option>): Promise<Job> {
  const repository = await inspectRepository(path);
  const { top, subfolder, commit, dependencies, version } = repository;
  const { options: flags } = settings;
  const test = checkFlags(settings);
  const folder = join(top, subfolder);
  const terms = {
    repository: folder,
    goal: flags.goal?.trim() || undefined,
    test,
    makerCommand: flags.makerCommand,
    review: flags.review !== undefined,
    deploy: flags.deploy,
    uncommitted: flags.committed === undefined,
    protect: protectedPaths(
      [test, flags.deploy ?? ""],
      repository,
      listOf(flags, "protect"),
      listOf(flags, "unprotect"),
    ),
    borrow: listOf(flags, "borrow"),
    testAccess: accessOf(flags, "test"),
    makerAccess: accessOf(flags, "maker"),
  };
  checkPaths(flags, repository, isSandboxed(terms.testAccess));
  const identity = JSON.stringify([terms, flags.branch, terms.uncommitted ? version : commit, dependencies]);
  const hash = createHash("sha256").update(identity).digest("hex").slice(0, 8);
  const id = `${basename(folder).replace(/[^\p{L}\p{N}._-]+/gu, "-")}-${hash}`;
  return { id, branch: flags.branch ?? `loopwright/fix-${hash}`, ...terms };
}
