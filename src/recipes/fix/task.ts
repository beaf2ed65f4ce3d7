import { resolve } from "node:path";
import { loop, type Settings, type Task, task } from "../../index.js";
import { checkout, commit } from "../../workspace.js";
import { checkersFor, describeFailure } from "./checkers.js";
import { baseline, deploy } from "./commands.js";
import { Job } from "./job.js";
import { type Failure, makerFor, type Work } from "./makers.js";

export interface FixResult {
  branch: string;
  /** The absolute path of the patch file. */
  patch: string;
}

function messageFor({ goal = "Make the tests pass", test }: Job): string {
  const [first = ""] = goal.split("\n");
  const subject = first.length > 72 ? `${first.slice(0, 71).toWellFormed()}…` : first;
  return [subject, ...(subject === goal ? [] : [goal]), `Checked with: ${test}`].join("\n\n");
}

export function fixTask({ model, checkerModel, maxRounds, folder }: Settings): Task<Job, FixResult> {
  return task({
    name: "fix",
    input: Job,
    async run(job, ctx) {
      const { repository, branch: wanted, uncommitted, protect, borrow } = job;
      await ctx.call("checkout", checkout, { repository, branch: wanted, uncommitted, protect, borrow });
      const before = await ctx.call("baseline", baseline, { command: job.test, access: job.testAccess });
      const rounds = loop<Failure, Work>({
        name: "fix",
        maker: makerFor(job, model),
        checkers: checkersFor(job, checkerModel),
        rounds: maxRounds,
      });
      await ctx.call("rounds", rounds, describeFailure(job, before));
      const patch = await ctx.step("patch file", () => resolve(folder, `${job.id}.patch`));
      const { patchHash: _, ...made } = await ctx.call("commit", commit, { message: messageFor(job), patch });
      const result = { branch: made.branch, patch };
      if (job.deploy === undefined) return result;
      ctx.report(result);
      await ctx.call("deploy", deploy, { command: job.deploy, repository, ...made, patch });
      return result;
    },
  });
}
