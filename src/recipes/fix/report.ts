import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Language, Pass, Report, Run } from "../../index.js";
import { findSandbox } from "../../workspace.js";
import { Job } from "./job.js";
import type { FixResult } from "./task.js";

const WORDS = {
  en: {
    noSandbox: (why: string) =>
      `No sandbox works here: ${why}. The tests, with the maker's changes, and any maker command will run with your own rights. ` +
      "A command that a model chooses will wait for approval. See --sandbox-wrapper and --unsandboxed.",
    fixed: ({ branch, patch }: FixResult, repository: string) =>
      `The tests pass on the branch ${branch} of ${repository}.\nPatch: ${patch}`,
    uncommitted: (count: number) =>
      `${count} uncommitted file(s) came too, and are in a commit of their own on that branch. The patch applies on top of them.`,
    earlier: (id: string) =>
      `${id} ended earlier, with the same flags and files. For a new attempt, give a new --branch.`,
    noRepository: 'Name the repository, as in: loopwright run fix . --test "npm test"',
  },
  zh: {
    noSandbox: (why: string) =>
      `此处没有可用的沙箱（${why}）。测试（含改动后的代码）和 maker 命令将以您本人的权限运行；模型自选的命令须经批准。参见 --sandbox-wrapper 和 --unsandboxed。`,
    fixed: ({ branch, patch }: FixResult, repository: string) =>
      `测试已在 ${repository} 的分支 ${branch} 上通过。\n补丁：${patch}`,
    uncommitted: (count: number) => `另有 ${count} 个未提交的文件，已在该分支上单独提交。补丁以它们为基础。`,
    earlier: (id: string) => `${id} 此前已以相同的参数和文件结束。如需重新尝试，请用 --branch 指定新的分支。`,
    noRepository: '请指明仓库，例如：loopwright run fix . --test "npm test"',
  },
};

/** What to say before anything runs, where no sandbox works and the user has not said that none is wanted. */
export function sandboxWarning({ testAccess: { sandbox } }: Job, lang: Language): string | undefined {
  const found = findSandbox(sandbox);
  return found.kind === "none" && sandbox === undefined ? WORDS[lang].noSandbox(found.why) : undefined;
}

export async function report(
  { runtime, runs, folder, dryRun }: Pass,
  lang: Language,
  lacksRepository: boolean,
): Promise<Report> {
  const words = WORDS[lang];
  if (lacksRepository && (await runtime.runs({ task: "fix", limit: 1 })).length === 0)
    return { errors: [words.noRepository] };
  // The folder is often inside the checkout, where patches must not show up as changes.
  if (!dryRun && existsSync(folder)) writeFileSync(join(folder, ".gitignore"), "*.patch\n.gitignore\n");
  const notes: string[] = [];
  for (const id of runs) {
    const { status, reason, detail, result, updatedAt } = (await runtime.get(id)) as Run;
    if (["done", "rejected", "cancelled"].includes(status) && updatedAt < performance.timeOrigin)
      notes.push(words.earlier(id));
    if (reason === "dry_run") notes.push(`${id}: ${detail}`);
    if (!result) continue;
    const [created, ...events] = await runtime.events(id, { limit: 50 });
    const checkedOut = events.find(({ type, path }) => type === "step.ended" && path === "checkout")?.payload;
    const { uncommitted = [] } = (checkedOut ?? {}) as { uncommitted?: string[] };
    notes.push(words.fixed(result as Record<keyof FixResult, string>, Job.parse(created?.payload).repository));
    if (uncommitted.length > 0) notes.push(words.uncommitted(uncommitted.length));
  }
  return { notes };
}
