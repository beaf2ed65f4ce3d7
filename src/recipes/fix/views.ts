import type { OutputsOf, RunOutput, Views } from "../../index.js";

const BRANCH = { en: "Branch", zh: "分支" };
const PATCH = { en: "Patch", zh: "补丁" };
const FILE = "fix.patch";

export const VIEWS: Views = {
  result: [{ field: "branch", label: BRANCH }],
  panels: [
    {
      title: { en: "To deploy, outside the sandbox", zh: "在沙箱之外部署" },
      only: { reason: ["approval"], tool: ["deploy"] },
      fields: [
        { field: "data.command", label: { en: "Command", zh: "命令" }, strong: true },
        { field: "data.commit", label: { en: "Commit", zh: "提交" } },
      ],
    },
    {
      title: { en: "Job", zh: "任务" },
      fields: [
        { field: "input.goal", label: { en: "Goal", zh: "目标" } },
        { field: "input.repository", label: { en: "Repository", zh: "仓库" } },
        { field: "input.test", label: { en: "Test command", zh: "测试命令" } },
        { field: "input.makerCommand", label: { en: "Maker command", zh: "修改代码的命令" } },
        { field: "result.branch", label: BRANCH },
      ],
    },
    {
      title: { en: "Still to mend", zh: "尚未解决的问题" },
      table: "data.findings",
      columns: [
        { field: "problem", label: { en: "Problem", zh: "问题" } },
        { field: "fix", label: { en: "What the maker was told", zh: "修改要求" } },
      ],
    },
    {
      title: { en: "Files changed so far", zh: "已改动的文件" },
      table: "data.work.files",
      columns: [{ field: "path", label: { en: "File", zh: "文件" } }],
    },
    { title: PATCH, text: { output: FILE } },
  ],
};

/** The patch as the commit left it in the store. The file that the result names may be on another machine. */
export async function outputs({ runtime, run }: OutputsOf): Promise<RunOutput[]> {
  if (run.result === null) return [];
  const made = (await runtime.observations(run.id)).findLast(
    ({ source, type }) => source === "commit" && type === "result",
  );
  const { patchHash: hash } = (made?.payload ?? {}) as { patchHash?: string };
  return hash ? [{ name: FILE, label: PATCH, hash }] : [];
}
