import { spawnSync } from "node:child_process";
import { dirname, join } from "node:path";
import { desk, inRepo } from "./command.js";
import { scratch } from "./rig.js";
import { git, repository } from "./workspaces.js";

export const TEST = "node --test";
export const MEND = {
  name: "edit_file",
  input: { path: "src/token.js", old_text: "= 1000;", new_text: "= 3600 * 1000;" },
};

/** The sample project in a repository, and the command to use on it. The user has a home with no git identity in it. */
export function fixing({ files = {}, under = "", env = {} } = {}) {
  const top = repository(files, inRepo("samples/fix"), under);
  const { start: launch, cwd } = desk();
  const variables = { PATH: `${process.env.PATH}:${dirname(process.execPath)}`, HOME: scratch(), ...env };
  const start = (...args) => launch(args, variables);
  const begin = (...flags) =>
    start("run", "fix", join(top, under), "--json", ...(flags.includes("--test") ? [] : ["--test", TEST]), ...flags);
  return {
    top,
    cwd,
    home: variables.HOME,
    begin,
    run: (...args) => start(...args).ended,
    fix: (...flags) => begin(...flags).ended,
    branches: () => git(top, "for-each-ref", "--format=%(refname:short)", "refs/heads/loopwright"),
    /** Whether the tests pass in a new clone of a branch. */
    passes(branch) {
      const clone = join(scratch(), "clone");
      git(top, "clone", "--quiet", "--branch", branch, top, clone);
      return spawnSync(process.execPath, ["--test"], { cwd: join(clone, under), env: {} }).status === 0;
    },
  };
}

export const modelFlags = ({ url }) => ["--model", "openai-compatible:scripted", "--model-url", url];
