import { type Recipe, recipe, type Settings } from "../../index.js";
import { type Job, jobFor, OPTIONS, type Option } from "./job.js";
import { report, sandboxWarning } from "./report.js";
import { fixTask } from "./task.js";
import { outputs, VIEWS } from "./views.js";

export type { FixResult } from "./task.js";

/** `named`: the command was given a repository. */
type Setup = Settings<Option> & { named: boolean };

const fix = recipe<Job, Option, Setup>({
  name: "fix",
  description: {
    en: "Changes a git repository, the input, until its tests pass, and gives a branch and a patch.",
    zh: "修改一个 git 仓库，直到测试通过，并给出分支和补丁。",
  },
  options: OPTIONS,
  setup: (settings) => ({ ...settings, named: false }),
  oneMachine:
    "it reads a repository on this machine and leaves its branch there, where another worker could not reach it.",
  task: fixTask,
  async take(path, setup) {
    const isFirst = !setup.named;
    setup.named = true;
    const job = await jobFor(path, setup);
    const warning = isFirst && sandboxWarning(job, setup.lang);
    if (warning) console.warn(warning);
    return { items: [{ item: job }] };
  },
  report: (pass, { lang, named }) => report(pass, lang, !named),
  views: VIEWS,
  outputs,
});

/** Its items are made from a repository by `take`, and never by hand. */
export default fix as Recipe<unknown, string, unknown>;
